#include "read/merge.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "kernels/compiled.hpp"
#include "kernels/names.hpp"
#include "kernels/target.hpp"

namespace smfit::inspect {
namespace {

auto build_key(const KernelRow& row) {
  const CompiledKernel& kernel = row.kernel;
  return std::tuple(kernel.name, target_label(kernel), row.gpu_index, kernel.registers_per_thread,
                    kernel.static_shared_bytes);
}

void take_from_log(const CompiledKernel& logged, CompiledKernel& kernel) {
  kernel.spills = kernel.spills == true || !logged.spills ? kernel.spills : logged.spills;
  if (logged.spills == kernel.spills) {
    kernel.spill_store_bytes = logged.spill_store_bytes;
    kernel.spill_load_bytes = logged.spill_load_bytes;
  }
  kernel.bound_ignored |= logged.bound_ignored;
  if (logged.stack_unknown) {
    kernel.stack_unknown = true;
    kernel.stack_bytes.reset();
  }
}

void merge_logs(std::vector<KernelRow>& rows) {
  using Key = decltype(build_key(rows[0]));
  std::multimap<Key, const CompiledKernel*> logged;
  for (const KernelRow& row : rows) {
    if (row.origin == InputKind::log) {
      logged.emplace(build_key(row), &row.kernel);
    }
  }
  std::set<const CompiledKernel*> merged;
  for (KernelRow& row : rows) {
    const auto [first, last] = logged.equal_range(build_key(row));
    for (auto entry = first; entry != last && row.origin == InputKind::binary; ++entry) {
      // Capped at the same registers, two builds differ only in their stacks.
      const std::optional<std::int64_t> stack_bytes = entry->second->stack_bytes;
      if (!stack_bytes || !row.kernel.stack_bytes || stack_bytes == row.kernel.stack_bytes) {
        take_from_log(*entry->second, row.kernel);
        merged.insert(entry->second);
      }
    }
  }
  std::erase_if(rows, [&](const KernelRow& row) { return merged.contains(&row.kernel); });
}

/// PTX adds nothing to a row that has the kernel's figures.
void drop_compiled_ptx(std::vector<KernelRow>& rows) {
  std::set<std::pair<std::string, std::optional<std::size_t>>> compiled;
  for (const KernelRow& row : rows) {
    if (!row.kernel.resources_unknown && !row.kernel.profile) {
      compiled.emplace(row.kernel.name, row.gpu_index);
    }
  }
  std::erase_if(rows, [&](const KernelRow& row) {
    return row.kernel.resources_unknown && !row.kernel.profile &&
           compiled.contains({row.kernel.name, row.gpu_index});
  });
}

bool is_same_build(const CompiledKernel& seen, const CompiledKernel& compiled) {
  // Profilers report the registers that a thread is given, which are never fewer.
  constexpr int least_given_registers = 16;
  const std::optional<ComputeCapability> gpu = seen.profile->compute_capability;
  return !compiled.resources_unknown &&
         (!gpu || !compiled.target || cubin_runs_on(*compiled.target, *gpu)) &&
         (seen.resources_unknown ||
          std::max(compiled.registers_per_thread, least_given_registers) ==
              std::max(seen.registers_per_thread, least_given_registers));
}

/// Of the rows that share its bare name, the one that was profiled; null unless that is certain.
const CompiledKernel* profiled_kernel(const CompiledKernel& seen,
                                      std::vector<const CompiledKernel*> rivals,
                                      bool pairs_other_builds) {
  NameFit best = NameFit::doubtful;
  for (const CompiledKernel* one : rivals) {
    best = std::max(best, name_fit(seen, *one));
  }
  std::erase_if(rivals, [&](const CompiledKernel* one) {
    const bool is_confirmed = !seen.resources_unknown && is_same_build(seen, *one);
    const bool name_suffices =
        pairs_other_builds || one->resources_unknown || is_same_build(seen, *one);
    const bool is_likely = name_suffices && best > NameFit::doubtful;
    return name_fit(seen, *one) < best || (!is_confirmed && !is_likely);
  });
  const auto keep_if_any = [&](const auto& is_kept) {
    if (std::ranges::any_of(rivals, is_kept)) {
      std::erase_if(rivals, std::not_fn(is_kept));
    }
  };
  keep_if_any([&](const CompiledKernel* one) { return one->file == seen.profile->module; });
  keep_if_any([&](const CompiledKernel* one) { return is_same_build(seen, *one); });
  keep_if_any([&](const CompiledKernel* one) {
    return one->target && one->target->compute_capability == seen.profile->compute_capability;
  });
  const bool is_one = std::ranges::all_of(
      rivals, [&](const CompiledKernel* one) { return one->demangled == rivals[0]->demangled; });
  return is_one && !rivals.empty() ? rivals[0] : nullptr;
}

CompiledKernel launched_as(CompiledKernel kernel, const CompiledKernel& seen) {
  const bool has_own_figures = is_same_build(seen, kernel);
  kernel.profile = seen.profile;
  if (!kernel.resources_unknown) {
    split_shared_memory(kernel, kernel.static_shared_bytes);
  }
  if (!has_own_figures && !seen.resources_unknown) {
    kernel.registers_per_thread = seen.registers_per_thread;
    if (!seen.profile->includes_static) {
      kernel.static_shared_bytes = seen.static_shared_bytes;
    }
    kernel.resources_unknown = false;
    kernel.stack_bytes = kernel.spill_store_bytes = kernel.spill_load_bytes = std::nullopt;
    kernel.spills.reset();
  }
  return kernel;
}

void merge_profiles(std::vector<KernelRow>& rows, bool pairs_other_builds) {
  std::map<std::pair<std::string_view, std::optional<std::size_t>>,
           std::vector<const CompiledKernel*>>
      by_name;
  for (const KernelRow& row : rows) {
    if (!row.kernel.profile) {
      by_name[{bare_name(row.kernel.demangled), row.gpu_index}].push_back(&row.kernel);
    }
  }
  std::set<const CompiledKernel*> merged;
  for (KernelRow& row : rows) {
    const CompiledKernel& seen = row.kernel;
    const auto rivals =
        seen.profile ? by_name.find({bare_name(seen.demangled), row.gpu_index}) : by_name.end();
    const CompiledKernel* compiled =
        rivals == by_name.end() ? nullptr
                                : profiled_kernel(seen, rivals->second, pairs_other_builds);
    if (compiled != nullptr) {
      row.kernel = launched_as(*compiled, seen);
      merged.insert(compiled);
    }
  }
  std::erase_if(rows, [&](const KernelRow& row) { return merged.contains(&row.kernel); });
}

}  // namespace

void merge_rows(std::vector<KernelRow>& rows, bool pairs_other_builds) {
  merge_logs(rows);
  drop_compiled_ptx(rows);
  merge_profiles(rows, pairs_other_builds);
}

}  // namespace smfit::inspect

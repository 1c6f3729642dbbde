#include "builds/comparison.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "builds/pairing.hpp"
#include "kernels/names.hpp"

namespace smfit {
namespace {

using Gpu = std::optional<std::size_t>;
using Kernels = std::vector<const AssessedKernel*>;

/// A figure that only one of the inputs gives has not changed.
template <typename Value>
bool known_to_differ(const std::optional<Value>& a, const std::optional<Value>& b) {
  return a && b && *a != *b;
}

bool differs(const AssessedKernel& before, const AssessedKernel& after) {
  const CompiledKernel& a = before.kernel;
  const CompiledKernel& b = after.kernel;
  return a.registers_per_thread != b.registers_per_thread ||
         a.static_shared_bytes != b.static_shared_bytes || a.stack_unknown != b.stack_unknown ||
         a.debug != b.debug || known_to_differ(a.barriers, b.barriers) ||
         known_to_differ(a.stack_bytes, b.stack_bytes) || known_to_differ(a.spills, b.spills) ||
         known_to_differ(a.spill_store_bytes, b.spill_store_bytes) ||
         known_to_differ(a.spill_load_bytes, b.spill_load_bytes) ||
         before.fit.block != after.fit.block ||
         before.fit.dynamic_shared_bytes != after.fit.dynamic_shared_bytes ||
         before.fit.launchable() != after.fit.launchable() ||
         before.fit.occupancy->blocks_per_sm != after.fit.occupancy->blocks_per_sm;
}

/// Without the bytes, as in a binary, the stack of a kernel that spills stands for them.
bool spills_more(const CompiledKernel& before, const CompiledKernel& after) {
  if (after.spills != true || before.spills == false) {
    return after.spills == true;
  }
  if (before.spill_store_bytes && after.spill_store_bytes) {
    const auto moved_bytes = [](const CompiledKernel& kernel) {
      return *kernel.spill_store_bytes + kernel.spill_load_bytes.value_or(0);
    };
    return after.spill_store_bytes > before.spill_store_bytes ||
           moved_bytes(after) > moved_bytes(before);
  }
  return before.stack_bytes && after.stack_bytes > before.stack_bytes;
}

/// Whether they do, matched heaviest spills against heaviest. If not, some only changed places.
bool any_spills_more(Kernels before, Kernels after) {
  for (Kernels* kernels : {&before, &after}) {
    std::ranges::sort(*kernels, std::greater{}, [](const AssessedKernel* one) {
      return std::tuple(one->kernel.spills, one->kernel.spill_store_bytes, one->kernel.stack_bytes);
    });
  }
  for (std::size_t i = 0; i < std::min(before.size(), after.size()); ++i) {
    if (spills_more(before[i]->kernel, after[i]->kernel)) {
      return true;
    }
  }
  return false;
}

KernelChange judge(const AssessedKernel& before, const AssessedKernel& after, bool more_spill) {
  KernelChange change{ChangeKind::changed, before, after, {}};
  const int gained_warps = after.fit.occupancy->warps_per_sm - before.fit.occupancy->warps_per_sm;
  if (before.fit.launchable() && !after.fit.launchable()) {
    change.regressions.push_back(Regression::cannot_launch);
  } else if (gained_warps < 0) {
    change.regressions.push_back(Regression::lost_occupancy);
  }
  const std::optional<bool> spilled = before.kernel.spills;
  const std::optional<bool> spills = after.kernel.spills;
  if (more_spill && spills_more(before.kernel, after.kernel)) {
    change.regressions.push_back(spilled == false ? Regression::starts_to_spill
                                                  : Regression::spills_more);
  }
  if (after.kernel.debug && !before.kernel.debug) {
    change.regressions.push_back(Regression::debug_build);
  }
  change.may_spill = !spills && after.kernel.stack_bytes > before.kernel.stack_bytes.value_or(0);

  if (!change.regressions.empty()) {
    change.kind = ChangeKind::regressed;
  } else if (gained_warps > 0 || (spilled == true && spills == false)) {
    change.kind = ChangeKind::improved;
  }
  return change;
}

bool may_have_regressed(const Namesakes& unpaired) {
  return std::ranges::any_of(unpaired.before, [&](const AssessedKernel* before) {
    return std::ranges::any_of(unpaired.after, [&](const AssessedKernel* after) {
      return judge(*before, *after, true).kind == ChangeKind::regressed;
    });
  });
}

/// A bound says nothing of the block that the host uses, so a new one must not move the block at
/// which the two are compared. Both allow the least of their bounds.
void share_block(AssessedKernel& before, AssessedKernel& after, const AssessAt& assess_at) {
  const auto is_guess = [](const AssessedKernel& one) {
    return one.fit.block_source == LaunchSource::assumed ||
           one.fit.block_source == LaunchSource::bound;
  };
  if (is_guess(before) && is_guess(after) &&
      before.kernel.max_threads_per_block != after.kernel.max_threads_per_block) {
    const bool is_before_tighter = before.kernel.max_threads_per_block.value_or(INT32_MAX) <
                                   after.kernel.max_threads_per_block.value_or(INT32_MAX);
    AssessedKernel& looser = is_before_tighter ? after : before;
    looser.fit = assess_at(looser, (is_before_tighter ? before : after).fit.block);
  }
}

void pair_off(Namesakes& namesakes, const AssessAt& assess_at, Comparison& comparison) {
  auto& [before, after, by_name_only] = namesakes;
  for (Kernels* kernels : {&before, &after}) {
    std::ranges::stable_sort(*kernels, [](auto* a, auto* b) { return is_worse(*a, *b); });
  }
  const bool more_spill = any_spills_more(before, after);
  for (std::size_t i = 0; i < std::max(before.size(), after.size()); ++i) {
    if (i >= before.size()) {
      comparison.changes.push_back({ChangeKind::added, {}, *after[i], {}});
    } else if (i >= after.size()) {
      comparison.changes.push_back({ChangeKind::removed, *before[i], {}, {}});
    } else if (!by_name_only && !differs(*before[i], *after[i])) {
      ++comparison.unchanged_count;
    } else {
      AssessedKernel old_kernel = *before[i];
      AssessedKernel new_kernel = *after[i];
      share_block(old_kernel, new_kernel, assess_at);
      comparison.changes.push_back(judge(old_kernel, new_kernel, more_spill));
      comparison.changes.back().paired_by_name = by_name_only;
    }
  }
}

/// Code that a GPU cannot load is never unpacked, so its kernels look removed. They are taken as
/// stranded if the new build has more files with such code than the old one.
void mark_stranded(const Build& before, const Build& after, std::vector<KernelChange>& changes) {
  std::map<Gpu, int> new_gaps;
  for (const auto& [build, sign] : {std::pair(&before, -1), std::pair(&after, 1)}) {
    for (const InputWarning& warning : build->warnings) {
      new_gaps[warning.gpu_index] += warning.code == InputWarningCode::no_code_for_gpu ? sign : 0;
    }
  }
  std::set<std::pair<std::string, Gpu>> still_loaded;
  for (const AssessedKernel& assessed : after.kernels) {
    still_loaded.emplace(inspect::without_build_tags(assessed.kernel.demangled),
                         assessed.gpu_index);
  }
  for (KernelChange& change : changes) {
    const AssessedKernel& assessed = change.latest();
    if (change.kind == ChangeKind::removed && new_gaps[assessed.gpu_index] > 0 &&
        !still_loaded.contains(
            {inspect::without_build_tags(assessed.kernel.demangled), assessed.gpu_index})) {
      change.kind = ChangeKind::regressed;
      change.regressions = {Regression::cannot_launch};
    }
  }
}

}  // namespace

std::string_view name(Regression regression) {
  switch (regression) {
    case Regression::cannot_launch: return "cannot_launch";
    case Regression::lost_occupancy: return "lost_occupancy";
    case Regression::starts_to_spill: return "starts_to_spill";
    case Regression::spills_more: return "spills_more";
    case Regression::debug_build: return "debug_build";
  }
  return {};
}

std::string_view name(ChangeKind kind) {
  switch (kind) {
    case ChangeKind::regressed: return "regressed";
    case ChangeKind::improved: return "improved";
    case ChangeKind::changed: return "changed";
    case ChangeKind::added: return "added";
    case ChangeKind::removed: return "removed";
  }
  return {};
}

std::size_t Comparison::count(ChangeKind kind) const {
  return static_cast<std::size_t>(std::ranges::count(changes, kind, &KernelChange::kind));
}

bool Comparison::has_pairs() const {
  return unchanged_count > 0 ||
         count(ChangeKind::added) + count(ChangeKind::removed) < changes.size();
}

Comparison compare(const Build& before, const Build& after, const AssessAt& assess_at) {
  Pairing pairing = pair_kernels(before.kernels, after.kernels);
  Comparison comparison;
  for (const Namesakes& unpaired : pairing.ambiguous) {
    const std::string label = inspect::kernel_label(unpaired.after[0]->kernel);
    if (std::ranges::count(comparison.ambiguous_names, label) == 0) {
      comparison.ambiguous_names.push_back(label);
    }
    if (may_have_regressed(unpaired)) {
      comparison.undecided_names.push_back(label);
    }
  }
  for (Namesakes& namesakes : pairing.groups) {
    pair_off(namesakes, assess_at, comparison);
  }
  mark_stranded(before, after, comparison.changes);
  std::ranges::stable_sort(comparison.changes, [](const KernelChange& a, const KernelChange& b) {
    if (a.kind != b.kind) {
      return a.kind < b.kind;
    }
    return is_worse(a.latest(), b.latest()) ||
           (!is_worse(b.latest(), a.latest()) &&
            a.latest().kernel.demangled < b.latest().kernel.demangled);
  });
  return comparison;
}

}  // namespace smfit

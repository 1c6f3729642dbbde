#include <fmt/format.h>

#include "model/advice.hpp"
#include "model/cliffs.hpp"
#include "model/geometry.hpp"
#include "model/repair.hpp"
#include "model/rules.hpp"
#include "support/text.hpp"

namespace smfit {
namespace {

constexpr const char* assumption = " if each thread's work follows from its global index alone";
constexpr const char* cluster_assumption = ", if the kernel does not depend on its cluster's size";

double threads_launched(const Query& query) {
  return real_volume(query.launch.block) * real_volume(grid_of(query).value_or(Dim3{}));
}

/// Whether blocks moved from one axis of the grid to another.
bool moves_blocks(const Query& broken, const Query& fixed) {
  if (fixed.work) {
    return is_flat(fixed.work->size) && is_flat(*grid_of(broken)) && !is_flat(*grid_of(fixed));
  }
  const auto threads = [](const Query& query) {
    return per_axis(query.launch.block, *grid_of(query), detail::capped_product);
  };
  return !fits_within(threads(broken), threads(fixed));
}

std::string block_fix(const Query& broken, const Query& fixed) {
  const std::string block = "Use a block of " + text::dims(fixed.launch.block);
  const std::optional<Dim3> grid = grid_of(fixed);
  if (!grid) {
    return block + ", and more blocks to cover the same work" + assumption;
  }
  return fmt::format(
      "{} and a grid of {}, {}", block, text::dims(*grid),
      needs_loop(broken, fixed) ? std::string("with a grid-stride loop over the rest,") + assumption
      : moves_blocks(broken, fixed) ? "and change the kernel's indexing to match"
                                    : std::string("which covers the same work") + assumption);
}

std::string grid_fix(const Query& broken, const Query& fixed) {
  return fmt::format("Use a grid of {}, {}", text::dims(grid_of(fixed).value()),
                     needs_loop(broken, fixed) ? "with a grid-stride loop over the rest"
                                               : "and change the kernel's indexing to match");
}

std::string register_alternative(const Architecture& arch, const Query& broken) {
  const std::int64_t threads = volume(broken.launch.block);
  const int registers = most_registers(arch, broken.kernel, threads, 1);
  return registers == unreachable || broken.kernel.spills ||
                 is_drastic_cut(broken.kernel.registers_per_thread, registers)
             ? ""
             : fmt::format(
                   ". Or keep the block: {} cuts the kernel to {} registers, which can spill",
                   register_cap_declaration(broken.kernel, threads, 1, registers), registers);
}

std::string specific_target_alternative(const Architecture& arch, Kernel kernel) {
  kernel.architecture_specific = true;
  return kernel.static_shared_bytes > static_shared_limit(arch, kernel)
             ? ""
             : fmt::format(". Or compile for sm_{}{}a, which accepts it and needs no opt-in",
                           arch.compute_capability.major, arch.compute_capability.minor);
}

std::string shared_size_fix(const Query& broken, const Query& fixed) {
  const DynamicShared& shared = fixed.launch.dynamic_shared;
  const std::string block_bytes = text::bytes(shared_bytes_of(fixed));
  if (shared.bytes_per_thread > broken.launch.dynamic_shared.bytes_per_thread) {
    return fmt::format(
        "That is {0} for each thread of the whole grid, but shared memory is per block: ask for "
        "{0} a thread ({1}), and index it within the block",
        text::bytes(shared.bytes_per_thread), block_bytes);
  }
  if (fixed.launch.block != broken.launch.block &&
      (shared.bytes_per_thread > 0 || shared.bytes_per_warp > 0)) {
    return fmt::format("{}. That needs {} of shared memory a block", block_fix(broken, fixed),
                       block_bytes);
  }
  return fmt::format("Use at most {} a block, with smaller tiles or fewer stages", block_bytes);
}

/// The fix where the usual one would change a block or cluster that is compiled in; else empty.
std::string rebuild_fix(ProblemCode code, const Query& broken, const Query& fixed) {
  using enum ProblemCode;
  const Kernel& kernel = fixed.kernel;
  if (required_cluster(kernel) && (code == cluster_unsupported || code == cluster_too_large)) {
    return code == cluster_unsupported ? "Rebuild without a cluster"
                                       : "Rebuild with a smaller cluster";
  }
  if (broken.launch.block != required_block(kernel)) {
    return "";
  }
  if (code == registers_per_block) {
    return fmt::format(
        "Cut the kernel to {} registers, which can spill, or rebuild it for a smaller block",
        kernel.registers_per_thread);
  }
  return code == too_many_threads || code == block_dimension || code == launch_bounds
             ? "Rebuild the kernel for a smaller block, and change its grid to match"
             : "";
}

}  // namespace

bool needs_loop(const Query& broken, const Query& fixed) {
  return fixed.work ? cover(*fixed.work, fixed.launch.block, *grid_of(fixed)).reached_fraction < 1
                    : threads_launched(fixed) < threads_launched(broken);
}

bool concerns_block_or_grid(ProblemCode code) {
  using enum ProblemCode;
  return code == too_many_threads || code == block_dimension || code == launch_bounds ||
         code == registers_per_block || code == no_block_fits || code == shared_memory_too_large ||
         code == grid_dimension || code == cooperative_grid_too_large ||
         code == cluster_does_not_divide_grid;
}

std::string describe_cure(const Launch& wrong, const Launch& cure) {
  std::vector<std::string> changes;
  if (cure.block != wrong.block) {
    changes.push_back("a block of " + text::dims(cure.block));
  }
  if (cure.grid && (cure.grid != wrong.grid || cure.block != wrong.block)) {
    changes.push_back("a grid of " + text::dims(*cure.grid));
  }
  if (const std::int64_t bytes = total_bytes(cure.dynamic_shared, volume(cure.block));
      bytes != total_bytes(wrong.dynamic_shared, volume(wrong.block))) {
    changes.push_back(text::bytes(bytes) + " of dynamic shared memory");
  }
  if (cure.cooperative && !wrong.cooperative) {
    changes.emplace_back("a cooperative launch");
  }
  return "Use " + text::list(changes, "and");
}

bool needs_opt_in(const Architecture& arch, const Query& query) {
  return query.kernel.static_shared_bytes <= arch.default_shared_bytes_per_block &&
         shared_bytes_of(query) > arch.default_shared_bytes_per_block;
}

std::string opt_in_call(std::int64_t dynamic_shared_bytes) {
  return fmt::format(
      "cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, {})",
      dynamic_shared_bytes);
}

std::string describe_fix(ProblemCode code, const Architecture& arch, const Query& broken,
                         const Query& fixed) {
  for (const std::string& own :
       {triton_fix(code, arch, broken.kernel), rebuild_fix(code, broken, fixed)}) {
    if (!own.empty()) {
      return own;
    }
  }
  const Launch& launch = fixed.launch;
  const std::int64_t dynamic_bytes = total_bytes(launch.dynamic_shared, volume(launch.block));
  const std::int64_t broken_threads = volume(broken.launch.block);
  const bool opts_in = needs_opt_in(arch, fixed);
  switch (code) {
    case ProblemCode::too_many_threads:
    case ProblemCode::block_dimension:
    case ProblemCode::no_block_fits:
    case ProblemCode::no_code_for_gpu:
    case ProblemCode::no_candidate: return block_fix(broken, fixed);
    case ProblemCode::launch_bounds:
      return block_fix(broken, fixed) +
             (broken_threads <= arch.max_threads_per_block
                  ? fmt::format(". Or rebuild with __launch_bounds__({})", broken_threads)
                  : "");
    case ProblemCode::registers_per_thread:
      return fmt::format("Build for this architecture, which cuts the kernel to {} registers",
                         arch.max_registers_per_thread);
    case ProblemCode::registers_per_block:
      return block_fix(broken, fixed) + register_alternative(arch, broken);
    case ProblemCode::static_shared_memory:
      return fmt::format(
          "Declare it extern __shared__{} and launch with {} of dynamic shared memory{}{}",
          dynamic_bytes < broken.kernel.static_shared_bytes ? ", shrink it," : "",
          text::bytes(dynamic_bytes),
          opts_in ? ", after calling " + opt_in_call(dynamic_bytes) : "",
          specific_target_alternative(arch, broken.kernel));
    case ProblemCode::shared_memory_opt_in:
      return opts_in ? fmt::format("Call {} before the launch", opt_in_call(dynamic_bytes))
                     : block_fix(broken, fixed);
    case ProblemCode::shared_memory_too_large:
      return shared_size_fix(broken, fixed) +
             (opts_in ? ". Call " + opt_in_call(dynamic_bytes) + " first" : "");
    case ProblemCode::grid_dimension: return grid_fix(broken, fixed);
    case ProblemCode::cooperative_grid_too_large:
      return launch.block == broken.launch.block ? grid_fix(broken, fixed)
                                                 : block_fix(broken, fixed);
    case ProblemCode::cooperative_unsupported:
      return "Launch normally, and split the kernel at each grid-wide synchronisation";
    case ProblemCode::cluster_unsupported:
      return "Launch without a cluster, if the kernel's blocks do not cooperate";
    case ProblemCode::cluster_not_portable:
      return fmt::format(
          "Call cudaFuncSetAttribute(kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1), "
          "or use at most {} blocks a cluster{}",
          arch.max_portable_cluster_blocks, cluster_assumption);
    case ProblemCode::cluster_too_large:
      return fmt::format("Use a cluster of {}{}{}", text::dims(launch.cluster.value()),
                         launch.non_portable_cluster ? ", with a non-portable size allowed" : "",
                         cluster_assumption);
    case ProblemCode::cluster_does_not_divide_grid:
      return needs_loop(broken, fixed)
                 ? grid_fix(broken, fixed)
                 : fmt::format("Use a grid of {}, and let any extra blocks skip their work",
                               text::dims(grid_of(fixed).value()));
  }
  return {};
}

}  // namespace smfit

#include "model/rules.hpp"

#include <algorithm>
#include <string>

#include <fmt/format.h>

#include "devices/names.hpp"
#include "devices/records.hpp"
#include "model/clusters.hpp"
#include "model/geometry.hpp"
#include "model/resources.hpp"
#include "support/text.hpp"

namespace smfit {
namespace {

using Problems = std::vector<Problem>;

std::vector<CudaError> errors_of(ProblemCode code) {
  using enum CudaError;
  switch (code) {
    case ProblemCode::too_many_threads:
    case ProblemCode::block_dimension:
    case ProblemCode::grid_dimension: return {invalid_value, invalid_configuration};
    case ProblemCode::launch_bounds: return {invalid_value, launch_out_of_resources};
    case ProblemCode::registers_per_block:
    case ProblemCode::no_block_fits: return {launch_out_of_resources};
    case ProblemCode::shared_memory_opt_in:
    case ProblemCode::shared_memory_too_large: return {invalid_value};
    case ProblemCode::cooperative_unsupported: return {not_supported};
    case ProblemCode::cooperative_grid_too_large: return {cooperative_launch_too_large};
    case ProblemCode::cluster_unsupported:
    case ProblemCode::cluster_not_portable:
    case ProblemCode::cluster_too_large:
    case ProblemCode::cluster_does_not_divide_grid: return {invalid_cluster_size};
    case ProblemCode::no_code_for_gpu: return {no_kernel_image};
    case ProblemCode::registers_per_thread:
    case ProblemCode::static_shared_memory:
    case ProblemCode::no_candidate: break;
  }
  return {};
}

void report(Problems& problems, ProblemCode code, std::string message) {
  problems.push_back({code, std::move(message), "", errors_of(code)});
}

/// "z is 65, above the limit of 64"
std::string axes_over(const Dim3& extents, const Dim3& limit) {
  std::vector<std::string> faults;
  for (std::size_t index = 0; index < axes.size(); ++index) {
    const auto axis = axes.at(index);
    if (extents.*axis > limit.*axis) {
      faults.push_back(fmt::format("{} is {}, above the limit of {}", "xyz"[index],
                                   text::number(extents.*axis), text::number(limit.*axis)));
    }
  }
  return text::list(faults, "and");
}

void check_block(const Architecture& arch, const Query& query, Problems& problems) {
  const Dim3& block = query.launch.block;
  const std::int64_t threads = volume(block);
  const bool too_many = threads > arch.max_threads_per_block;
  if (too_many) {
    report(problems, ProblemCode::too_many_threads,
           fmt::format("The block has {} threads; the limit is {}", text::number(threads),
                       text::number(arch.max_threads_per_block)));
  }
  if (!fits_within(block, arch.max_block) && !(too_many && is_flat(block))) {
    report(problems, ProblemCode::block_dimension,
           "The block's " + axes_over(block, arch.max_block));
  }
  const int bound = query.kernel.max_threads_per_block;
  if (const Dim3 required = required_block(query.kernel).value_or(block); block != required) {
    problems.push_back({ProblemCode::launch_bounds,
                        fmt::format("The block is {}, but the kernel was compiled for exactly {}",
                                    text::dims(block), text::dims(required)),
                        "Use a block of " + text::dims(required),
                        {CudaError::invalid_value}});
  } else if (bound > 0 && bound < arch.max_threads_per_block && threads > bound) {
    report(problems, ProblemCode::launch_bounds,
           fmt::format("The block has {} threads, but the kernel's launch bound is {}",
                       text::number(threads), text::number(bound)));
  }
}

void check_registers(const Architecture& arch, const Query& query, Problems& problems) {
  Kernel kernel = query.kernel;
  if (kernel.registers_per_thread > arch.max_registers_per_thread) {
    report(problems, ProblemCode::registers_per_thread,
           fmt::format("The kernel has {} registers per thread; the limit is {}",
                       text::number(kernel.registers_per_thread), arch.max_registers_per_thread));
    kernel.registers_per_thread = arch.max_registers_per_thread;
  }
  // An oversized block is judged at the largest size that it could shrink to.
  const std::int64_t threads =
      std::min<std::int64_t>(volume(query.launch.block), arch.max_threads_per_block);
  if (occupancy(arch, kernel, threads).limits.registers > 0) {
    return;
  }
  const int charged = detail::registers_charged(
      arch, kernel.registers_per_thread, static_cast<int>(detail::divide_up(threads, warp_size)));
  const std::string limit = charged > arch.max_registers_per_block
                                ? "a block may have " + text::number(arch.max_registers_per_block)
                                : "forced partitioned caching leaves a block half an SM";
  report(problems, ProblemCode::registers_per_block,
         fmt::format("{} threads with {} registers each take {} registers after rounding; {}",
                     text::number(threads), kernel.registers_per_thread, text::number(charged),
                     limit));
}

/// One GPU of each architecture whose blocks may have `bytes`.
std::string where_it_fits(std::int64_t bytes) {
  static const DeviceRecords builtin = builtin_records();
  std::vector<std::string> places;
  for (const Device& architecture : builtin.architectures) {
    const ComputeCapability capability = architecture.architecture.compute_capability;
    const auto gpu = std::ranges::find_if(builtin.gpus, [&](const Device& device) {
      return device.architecture.compute_capability == capability;
    });
    if (architecture.architecture.max_shared_bytes_per_block >= bytes &&
        gpu != builtin.gpus.end()) {
      places.push_back(fmt::format("{} ({})", text::capability(capability),
                                   gpu->aliases.empty() ? short_name(*gpu) : gpu->aliases.front()));
    }
  }
  return places.empty() ? "No known GPU allows that much"
                        : "It would fit on " + text::list(places, "and");
}

void check_shared_memory(const Architecture& arch, const Query& query, Problems& problems) {
  const Kernel& kernel = query.kernel;
  const std::int64_t bytes = shared_bytes_of(query);
  if (kernel.static_shared_bytes > static_shared_limit(arch, kernel)) {
    report(problems, ProblemCode::static_shared_memory,
           fmt::format("The kernel has {} of static shared memory; the compiler allows {}",
                       text::bytes(kernel.static_shared_bytes),
                       text::bytes(static_shared_limit(arch, kernel))));
  }
  if (bytes > arch.max_shared_bytes_per_block) {
    report(problems, ProblemCode::shared_memory_too_large,
           fmt::format("The block needs {} of shared memory; this GPU allows {}. {}",
                       text::bytes(bytes), text::bytes(arch.max_shared_bytes_per_block),
                       where_it_fits(bytes)));
  } else if (bytes > detail::shared_bytes_allowed(arch, kernel)) {
    report(problems, ProblemCode::shared_memory_opt_in,
           fmt::format("The block needs {} of shared memory; without opting in it may have {}",
                       text::bytes(bytes), text::bytes(arch.default_shared_bytes_per_block)));
  }
}

/// Returns whether the cluster's size is legal.
bool check_cluster_size(const Device& device, const Query& query, int blocks_per_sm,
                        Problems& problems) {
  const Launch& launch = query.launch;
  const Architecture& arch = device.architecture;
  const std::int64_t size = volume(*launch.cluster);
  const std::string subject = "The cluster has " + text::count(size, "block");
  if (arch.max_cluster_blocks == 0) {
    report(problems, ProblemCode::cluster_unsupported,
           fmt::format("Compute capability {} has no thread-block clusters; they came with 9.0",
                       text::capability(arch.compute_capability)));
  } else if (const auto required = required_cluster(query.kernel);
             required && required != launch.cluster) {
    problems.push_back({ProblemCode::launch_bounds,
                        fmt::format("The cluster is {}, but the kernel was compiled for exactly {}",
                                    text::dims(*launch.cluster), text::dims(*required)),
                        "Use a cluster of " + text::dims(*required),
                        {CudaError::invalid_cluster_size}});
  } else if (!allows_cluster(query.kernel, *launch.cluster)) {
    report(problems, ProblemCode::cluster_too_large,
           fmt::format("{}, but the kernel's launch bound is {}", subject,
                       text::count(query.kernel.max_cluster_blocks, "block")));
  } else if (size > arch.max_cluster_blocks) {
    report(problems, ProblemCode::cluster_too_large,
           fmt::format("{}; the limit is {}", subject, arch.max_cluster_blocks));
  } else if (blocks_per_sm > 0 && blocks_per_wave(device, blocks_per_sm, launch.cluster) == 0) {
    report(problems, ProblemCode::cluster_too_large,
           subject + ", and no GPC of this GPU has that many SMs");
  } else if (size > arch.max_portable_cluster_blocks && !launch.non_portable_cluster) {
    report(problems, ProblemCode::cluster_not_portable,
           fmt::format("{}; above {} the kernel must allow a non-portable size", subject,
                       arch.max_portable_cluster_blocks));
  } else {
    return true;
  }
  return false;
}

}  // namespace

Problem empty_grid_problem() {
  return {ProblemCode::grid_dimension, "The grid has no blocks",
          "Round the grid up, as (n + block - 1) / block, and skip the launch where n is 0",
          errors_of(ProblemCode::grid_dimension)};
}

void check_grid(const Device& device, const Query& query, int blocks_per_sm, Problems& problems) {
  const Architecture& arch = device.architecture;
  const Launch& launch = query.launch;
  const std::optional<Dim3> grid = grid_of(query);
  if (grid && !fits_within(*grid, arch.max_grid)) {
    report(problems, ProblemCode::grid_dimension, "The grid's " + axes_over(*grid, arch.max_grid));
  }
  const bool cluster_is_legal =
      !launch.cluster || check_cluster_size(device, query, blocks_per_sm, problems);
  if (grid && arch.max_cluster_blocks > 0 && round_up_to_clusters(*grid, launch.cluster) != *grid) {
    report(problems, ProblemCode::cluster_does_not_divide_grid,
           fmt::format("The grid of {} is not a whole number of clusters of {} on every axis",
                       text::dims(*grid), text::dims(*launch.cluster)));
  }
  if (!launch.cooperative) {
    return;
  }
  const auto wave = blocks_per_wave(device, blocks_per_sm, launch.cluster);
  if (!arch.cooperative_launch) {
    report(problems, ProblemCode::cooperative_unsupported,
           fmt::format("Compute capability {} has no cooperative launch; it came with 6.0",
                       text::capability(arch.compute_capability)));
  } else if (grid && wave && blocks_per_sm > 0 && cluster_is_legal && volume(*grid) > *wave) {
    report(problems, ProblemCode::cooperative_grid_too_large,
           fmt::format("A cooperative launch needs all {} resident at once; this GPU holds {}",
                       text::count(volume(*grid), "block"), text::number(*wave)));
  }
}

bool allows_cluster(const Kernel& kernel, const Dim3& cluster) {
  return cluster == required_cluster(kernel).value_or(cluster) &&
         (kernel.max_cluster_blocks == 0 || volume(cluster) <= kernel.max_cluster_blocks);
}

std::int64_t shared_bytes_of(const Query& query) {
  return detail::capped_sum(query.kernel.static_shared_bytes,
                            total_bytes(query.launch.dynamic_shared, volume(query.launch.block)));
}

int static_shared_limit(const Architecture& arch, const Kernel& kernel) {
  return kernel.architecture_specific && arch.specific_targets
             ? arch.max_shared_bytes_per_block
             : arch.default_shared_bytes_per_block;
}

Occupancy block_occupancy(const Architecture& arch, const Query& query) {
  const Dim3& block = query.launch.block;
  const std::int64_t threads = volume(block);
  Occupancy result =
      occupancy(arch, query.kernel, threads, total_bytes(query.launch.dynamic_shared, threads));
  if (!fits_within(block, arch.max_block) ||
      block != required_block(query.kernel).value_or(block)) {
    result.limits.warps = 0;
  }
  if (query.kernel.static_shared_bytes > static_shared_limit(arch, query.kernel)) {
    result.limits.shared_memory = 0;
  }
  if (result.limits.warps == 0 || result.limits.shared_memory == 0) {
    result.blocks_per_sm = result.resident_blocks_per_sm = result.warps_per_sm = 0;
  }
  return result;
}

std::vector<Problem> find_problems(const Device& device, const Query& query) {
  const Architecture& arch = device.architecture;
  Problems problems;
  check_block(arch, query, problems);
  check_registers(arch, query, problems);
  check_shared_memory(arch, query, problems);
  const Occupancy filled = block_occupancy(arch, query);
  if (problems.empty() && filled.blocks_per_sm == 0) {
    report(
        problems, ProblemCode::no_block_fits,
        fmt::format("An SM has too little room in {} for one block", limiter_text(filled.limits)));
  }
  check_grid(device, query, filled.blocks_per_sm, problems);
  return problems;
}

}  // namespace smfit

// The rules that a launch must keep.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

#include <smfit/query.hpp>

namespace smfit {

[[nodiscard]] inline std::optional<Dim3> required_block(const Kernel& kernel) {
  return kernel.required_block != Dim3{0, 0, 0} ? std::optional(kernel.required_block)
                                                : std::nullopt;
}

[[nodiscard]] inline std::optional<Dim3> required_cluster(const Kernel& kernel) {
  return kernel.required_cluster != Dim3{0, 0, 0} ? std::optional(kernel.required_cluster)
                                                  : std::nullopt;
}

/// Whether what is compiled into the kernel allows the cluster.
[[nodiscard]] bool allows_cluster(const Kernel& kernel, const Dim3& cluster);

/// A block's static plus dynamic shared memory.
[[nodiscard]] std::int64_t shared_bytes_of(const Query& query);

/// The most static shared memory that the compiler accepts.
[[nodiscard]] int static_shared_limit(const Architecture& arch, const Kernel& kernel);

/// The engine's answer, with no blocks if the block's shape or static shared memory is illegal.
[[nodiscard]] Occupancy block_occupancy(const Architecture& arch, const Query& query);

/// The rules on the grid, the cluster and a cooperative launch that the query breaks.
void check_grid(const Device& device, const Query& query, int blocks_per_sm,
                std::vector<Problem>& problems);

inline constexpr std::string_view zero_extent_hint =
    "CUDA calls a zero in a grid or block an \"invalid configuration argument\"; it often comes "
    "from n / block, where (n + block - 1) / block is meant";

[[nodiscard]] inline bool has_empty_grid(const std::optional<Dim3>& grid) {
  return grid && std::min({grid->x, grid->y, grid->z}) == 0;
}
[[nodiscard]] Problem empty_grid_problem();

/// Every rule that the query breaks. A fix that depends on the repair is left empty.
[[nodiscard]] std::vector<Problem> find_problems(const Device& device, const Query& query);

}  // namespace smfit

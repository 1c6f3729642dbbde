// How blocks and grids lie over a problem.
#pragma once

#include <array>
#include <optional>

#include <smfit/query.hpp>

namespace smfit {

inline constexpr std::array axes{&Dim3::x, &Dim3::y, &Dim3::z};

[[nodiscard]] inline std::int64_t& along(Dim3& extents, std::size_t axis) {
  return extents.*axes.at(axis);
}
[[nodiscard]] inline std::int64_t along(const Dim3& extents, std::size_t axis) {
  return extents.*axes.at(axis);
}

/// Applies `combine` to each axis.
template <class Combine>
[[nodiscard]] Dim3 per_axis(const Dim3& a, const Dim3& b, Combine combine) {
  return {combine(a.x, b.x), combine(a.y, b.y), combine(a.z, b.z)};
}

[[nodiscard]] inline bool is_flat(const Dim3& extents) {
  return extents.y == 1 && extents.z == 1;
}

[[nodiscard]] inline bool fits_within(const Dim3& extents, const Dim3& limit) {
  return extents.x <= limit.x && extents.y <= limit.y && extents.z <= limit.z;
}

/// The volume, for ratios: it does not stop at INT64_MAX.
[[nodiscard]] inline double real_volume(const Dim3& extents) {
  return static_cast<double>(extents.x) * static_cast<double>(extents.y) *
         static_cast<double>(extents.z);
}

[[nodiscard]] Dim3 round_up_to_clusters(const Dim3& grid, const std::optional<Dim3>& cluster);

[[nodiscard]] Dim3 elements_per_block(const Work& work, const Dim3& block);

/// The same work with one thread an item: where threads share items, a flat problem of threads.
[[nodiscard]] Work in_threads(const Work& work);

/// The smallest grid that covers the work in one pass.
[[nodiscard]] Dim3 covering_grid(const Work& work, const Dim3& block);

/// As covering_grid, in whole clusters.
[[nodiscard]] Dim3 clustered_grid(const Work& work, const Dim3& block,
                                  const std::optional<Dim3>& cluster);

/// The fullest grid of whole clusters and at most `blocks` blocks that is no longer on any axis
/// than `wanted` needs and `limit` allows: the grid for a loop.
[[nodiscard]] Dim3 grid_within(const Dim3& wanted, std::int64_t blocks, const Dim3& cluster,
                               const Dim3& limit);

/// The query's own grid, or else the one that covers its work in whole clusters.
[[nodiscard]] std::optional<Dim3> grid_of(const Query& query);

/// A grid of whole clusters as the kernel's launch takes it.
[[nodiscard]] Dim3 grid_argument(const Kernel& kernel, const Dim3& grid);

/// A flat grid as rows that fit `limit`, with no fewer blocks; other grids as they are.
[[nodiscard]] Dim3 fold_into_rows(const Dim3& grid, const Dim3& limit);

/// Whether the grid is flat, with as many blocks as the work has rows.
[[nodiscard]] bool has_a_block_a_row(const Work& work, const Dim3& grid);

struct Cover {
  double reached_fraction = 0;    ///< of the work
  double useful_fraction = 0;     ///< of the threads
  bool is_taken_as_flat = false;  ///< a 1D launch counts through all axes of the work
};

[[nodiscard]] Cover cover(const Work& work, const Dim3& block, const Dim3& grid);

}  // namespace smfit

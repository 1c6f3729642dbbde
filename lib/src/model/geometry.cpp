#include "model/geometry.hpp"

#include <algorithm>
#include <functional>

namespace smfit {

Dim3 elements_per_block(const Work& work, const Dim3& block) {
  const Dim3 elements =
      work.tile.value_or(per_axis(block, work.items_per_thread, detail::capped_product));
  return is_flat(work.size) ? Dim3{volume(elements)} : elements;
}

Dim3 round_up_to_clusters(const Dim3& grid, const std::optional<Dim3>& cluster) {
  return cluster ? per_axis(per_axis(grid, *cluster, detail::divide_up), *cluster,
                            detail::capped_product)
                 : grid;
}

Work in_threads(const Work& work) {
  if (work.threads_per_item == 1) {
    return work;
  }
  const std::int64_t items =
      is_flat(work.size) ? work.size.x : volume({1, work.size.y, work.size.z});
  return {{detail::capped_product(items, work.threads_per_item)}};
}

Dim3 covering_grid(const Work& work, const Dim3& block) {
  return per_axis(work.size, elements_per_block(work, block), detail::divide_up);
}

Dim3 clustered_grid(const Work& work, const Dim3& block, const std::optional<Dim3>& cluster) {
  Dim3 grid = covering_grid(work, block);
  if (cluster && is_flat(work.size)) {
    grid.x =
        detail::divide_up(grid.x, volume({1, cluster->y, cluster->z}));  // only the total counts
  }
  return round_up_to_clusters(grid, cluster);
}

Dim3 grid_within(const Dim3& wanted, std::int64_t blocks, const Dim3& cluster, const Dim3& limit) {
  const std::int64_t room = blocks / volume(cluster);
  const Dim3 clusters =
      per_axis(per_axis(wanted, cluster, detail::divide_up),
               per_axis(limit, cluster, std::divides{}), detail::least<std::int64_t>);
  // Whole rows can leave much of the room empty, so narrower ones are tried too.
  constexpr int most_splits = 8;
  Dim3 fullest;
  for (int splits = 1; splits <= most_splits; ++splits) {
    Dim3 grid{std::min(room, detail::divide_up(clusters.x, splits))};
    grid.y = std::min(clusters.y, room / grid.x);
    grid.z = std::min(clusters.z, room / (grid.x * grid.y));
    if (volume(grid) > volume(fullest)) {
      fullest = grid;
    }
  }
  return per_axis(fullest, cluster, detail::capped_product);
}

std::optional<Dim3> grid_of(const Query& query) {
  if (query.launch.grid || !query.work) {
    return query.launch.grid;
  }
  return clustered_grid(*query.work, query.launch.block, query.launch.cluster);
}

Dim3 grid_argument(const Kernel& kernel, const Dim3& grid) {
  return kernel.grid_counts_clusters && kernel.required_cluster.x > 0
             ? per_axis(grid, kernel.required_cluster, detail::divide_up)
             : grid;
}

Dim3 fold_into_rows(const Dim3& grid, const Dim3& limit) {
  if (!is_flat(grid)) {
    return grid;
  }
  const std::int64_t rows = detail::divide_up(grid.x, limit.x);
  return rows <= limit.y ? Dim3{detail::divide_up(grid.x, rows), rows} : grid;
}

bool has_a_block_a_row(const Work& work, const Dim3& grid) {
  return !is_flat(work.size) && grid == Dim3{volume({1, work.size.y, work.size.z})};
}

Cover cover(const Work& work, const Dim3& block, const Dim3& grid) {
  const Dim3 elements = elements_per_block(work, block);
  const Dim3 rows{1, work.size.y, work.size.z};

  const bool is_by_rows = !work.tile && is_flat(elements) && has_a_block_a_row(work, grid) &&
                          grid.x > covering_grid(work, block).x;
  // It has more threads than a row has elements, and no axis for the rows.
  if (!is_flat(work.size) && !work.tile && !is_by_rows && is_flat(elements) && is_flat(grid) &&
      grid.x > covering_grid(work, block).x) {
    Cover flat = cover({{volume(work.size)}, work.items_per_thread}, block, grid);
    flat.is_taken_as_flat = true;
    return flat;
  }
  const Dim3 laid_out = is_flat(work.size) ? Dim3{volume(grid)} : is_by_rows ? rows : grid;
  const Dim3 span = per_axis(elements, laid_out, detail::capped_product);
  const double reached = real_volume(per_axis(span, work.size, detail::least<std::int64_t>));
  return {reached / real_volume(work.size), reached / real_volume(span)};
}

}  // namespace smfit

#include "model/mapping.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace smfit {
namespace {

using detail::capped_product;
using detail::divide_up;
using ptx::BlockAxis;
using ptx::GridAxis;
using ptx::Indexing;

constexpr std::int64_t most_block_threads = 1024;

std::vector<std::size_t> used_axes(const Indexing& indexing) {
  std::vector<std::size_t> used;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (indexing.grid_axes.at(axis).is_used) {
      used.push_back(axis);
    }
  }
  return used;
}

bool is_global(const Indexing& indexing, std::size_t block_axis) {
  return std::ranges::count(indexing.grid_axes, block_axis, &GridAxis::block_axis) > 0;
}

/// Whether some of a block's threads work on one element of the grid's index together.
bool shares_rows(const Indexing& indexing) {
  std::ptrdiff_t sharing_axes = 0;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    sharing_axes += indexing.block_axes.at(axis).is_used && !is_global(indexing, axis) ? 1 : 0;
  }
  return std::ranges::any_of(indexing.grid_axes, &GridAxis::is_by_warps) ||
         sharing_axes > std::ranges::count_if(indexing.grid_axes,
                                              [](const GridAxis& axis) { return axis.tile > 0; });
}

/// Large enough to fill any GPU many times, and divisible by any power of two.
Dim3 typical_problem(const Request& request, const Mapping& mapping) {
  const Indexing& indexing = request.code.analysis->indexing;
  const std::vector<std::size_t> used = used_axes(indexing);
  const std::int64_t side = used.size() > 2                           ? 256
                            : used.size() == 2 || mapping.shares_rows ? 4096
                                                                      : 1 << 24;
  Dim3 problem;
  for (const std::size_t axis : used) {
    const GridAxis& indexed = indexing.grid_axes.at(axis);
    const std::int64_t per_block = !indexed.block_axis ? std::max<std::int64_t>(indexed.tile, 1)
                                   : used.size() > 1   ? 16
                                                       : 256;
    along(problem, axis) =
        request.grid ? capped_product(along(*request.grid, axis), per_block) : side;
  }
  return problem;
}

/// The problem's extents on the axes that the kernel reads.
Dim3 lay_out(const Dim3& problem, const Indexing& indexing, bool is_by_rows) {
  const std::vector<std::size_t> used = used_axes(indexing);
  bool fits_as_it_is = true;
  std::vector<std::int64_t> extents;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    fits_as_it_is &= along(problem, axis) == 1 || indexing.grid_axes.at(axis).is_used;
    if (axis == 0 || along(problem, axis) > 1) {
      extents.push_back(along(problem, axis));
    }
  }
  if (fits_as_it_is || used.empty()) {
    return used.empty() ? Dim3{} : problem;
  }
  if (extents.size() > used.size() && is_by_rows) {
    extents.erase(extents.begin());
  } else if (extents.size() == 3 && used.size() == 2 && indexing.stores_in_loop) {
    extents.pop_back();  // each thread walks along z
  }
  Dim3 laid_out;
  for (std::size_t index = 0; index < extents.size(); ++index) {
    std::int64_t& extent = along(laid_out, used[std::min(index, used.size() - 1)]);
    extent = capped_product(extent, extents[index]);
  }
  return laid_out;
}

void map_axes(const Indexing& indexing, const Work& work, Mapping& mapping) {
  const bool is_told = work.tile || work.items_per_thread != Dim3{};
  const Dim3 told = per_axis(work.size, work.tile.value_or(work.items_per_thread), divide_up);
  const Dim3 elements = lay_out(work.size, indexing, mapping.shares_rows);
  const Dim3 extents = lay_out(told, indexing, mapping.shares_rows);
  int threads_per_item = work.threads_per_item;
  for (const std::size_t axis : used_axes(indexing)) {
    const GridAxis& indexed = indexing.grid_axes.at(axis);
    MappedAxis& mapped =
        mapping.axes.at(axis) = {true, along(elements, axis), along(extents, axis)};
    if (work.tile) {
      continue;
    }
    mapped.block_axis = indexed.block_axis;
    if (indexed.block_axis) {
      // Where the lanes have an axis of their own, the index counts items already.
      const int sharing = indexed.block_axis != 0 ? 1
                          : threads_per_item > 1  ? std::exchange(threads_per_item, 1)
                          : indexed.is_by_warps   ? warp_size
                                                  : 1;
      mapped.extent = capped_product(
          is_told ? mapped.extent : divide_up(mapped.extent, indexed.items_per_thread), sharing);
    } else if (indexed.tile > 0) {
      mapped.extent = mapped.elements;
      mapped.tile = indexed.tile;
    }
    mapped.is_unguarded = !indexed.is_guarded && !indexed.loops;
  }
}

/// For an axis of the block whose threads form no global index: its extent, or 0 if any may do.
std::int64_t own_extent(const Indexing& indexing, std::size_t axis, const Work& work) {
  const BlockAxis& indexed = indexing.block_axes.at(axis);
  const std::size_t grid_axes = used_axes(indexing).size();
  const bool has_tiles =
      std::ranges::any_of(indexing.grid_axes, [](const GridAxis& one) { return one.tile > 0; });
  if (indexed.size_is_read && axis > 0 && !indexed.loops) {
    return 1;  // it only flattens the block
  }
  // One thread for each element of a row, or of the whole problem.
  const bool has_rows = grid_axes == 0 || (work.size.z > 1   ? 3U
                                           : work.size.y > 1 ? 2U
                                                             : 1U) > grid_axes;
  const std::int64_t needed = along(work.size, grid_axes == 0 ? axis : 0);
  if (!indexed.loops && !work.tile && has_rows && !has_tiles && !indexed.size_is_read &&
      needed <= most_block_threads && (axis == 0 || grid_axes == 0)) {
    return indexed.is_guarded && axis == 0 ? divide_up(needed, warp_size) * warp_size : needed;
  }
  return 0;
}

void constrain_block(const ptx::Analysis& analysis, const Work& work, Mapping& mapping) {
  const Indexing& indexing = analysis.indexing;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const BlockAxis& indexed = indexing.block_axes.at(axis);
    along(mapping.fixed_block, axis) = !indexed.is_used           ? 1
                                       : indexed.wired_extent > 0 ? indexed.wired_extent
                                       : is_global(indexing, axis)
                                           ? 0
                                           : own_extent(indexing, axis, work);
  }
  // What shuffles gather, and thread 0 alone stores, is a row's only if they span the row.
  if (analysis.program.shared_arrays.empty() && !indexing.knows_its_lane &&
      indexing.block_axes[0].is_used_alone && mapping.fixed_block.x == 0) {
    mapping.fixed_block.x = indexing.shuffle_width;
  }
}

/// What an unknown argument most likely is: the extent that it bounds, a row's length, or else a
/// small count such as a radius.
std::uint64_t guess(const ptx::Field& field, const ptx::FieldUse& use, const Mapping& mapping) {
  constexpr double typical_real = 0.7;
  constexpr std::int64_t typical_row = 1024;
  constexpr std::int64_t typical_elements = 1 << 25;
  constexpr std::int64_t typical_count = 5;
  if (use.is_real) {
    return field.type.bits == 64 ? std::bit_cast<std::uint64_t>(typical_real)
                                 : std::bit_cast<std::uint32_t>(static_cast<float>(typical_real));
  }
  const Dim3& problem = mapping.problem;
  // Rows of whole warps are common, and the worst for the banks. Many rows are seldom long.
  const std::int64_t length =
      is_flat(problem) ? std::min({problem.x, typical_row, typical_elements / problem.x + 1})
                       : problem.x;
  const std::int64_t row = capped_product(divide_up(length, warp_size), warp_size);
  return static_cast<std::uint64_t>(use.bounded_axis ? mapping.axes.at(*use.bounded_axis).elements
                                    : use.is_pitch   ? row
                                                     : typical_count);
}

void add_guesses(const ptx::Analysis& analysis, Mapping& mapping) {
  const Indexing& indexing = analysis.indexing;
  for (const ptx::Field& field : analysis.program.fields) {
    const ptx::FieldUse& use = indexing.fields[mapping.guesses.size()];
    const bool is_pointer = use.is_pointer || (field.type.bits == 64 && !use.is_real &&
                                               !use.is_pitch && !use.bounded_axis);
    const bool is_row = use.bounds_row && !use.bounded_axis && !is_pointer && mapping.shares_rows &&
                        mapping.problem.y > 1 && used_axes(indexing).size() == 1;
    mapping.guesses.push_back(
        {is_row ? static_cast<std::uint64_t>(mapping.problem.x) : guess(field, use, mapping),
         is_pointer, is_row || use.bounded_axis});
  }
  mapping.needs_whole_warp_rows =
      indexing.shuffle_width > 0 || indexing.knows_its_lane || indexing.grid_axes[0].is_by_warps;
  mapping.loops = !used_axes(indexing).empty() &&
                  std::ranges::all_of(indexing.grid_axes, [](const GridAxis& axis) {
                    return axis.loops || !axis.is_used;
                  });
}

Mapping plain_mapping(const Request& request) {
  constexpr std::int64_t large_problem = 1 << 28;
  const Work work = in_threads(request.work.value_or(Work{{large_problem}}));
  Mapping mapping{.problem = work.size, .is_sized = request.work.has_value()};
  mapping.shares_rows =
      work.tile || (request.grid && (!request.work || has_a_block_a_row(work, *request.grid)));
  mapping.loops = request.grid_stride || request.cooperative;
  const Work flat{work.size,
                  {volume(work.items_per_thread)},
                  work.tile ? std::optional(Dim3{volume(*work.tile)}) : std::nullopt};
  const Work& laid_out = is_flat(work.size) ? flat : work;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::int64_t elements = along(work.size, axis);
    const std::int64_t items =
        divide_up(elements, along(laid_out.tile.value_or(laid_out.items_per_thread), axis));
    const bool is_used = axis == 0 || elements > 1;
    mapping.axes.at(axis) =
        mapping.shares_rows
            ? MappedAxis{is_used, elements, request.grid ? along(*request.grid, axis) : items}
            : MappedAxis{is_used, elements, items, axis};
    const bool is_free =
        axis == 0 || (!mapping.shares_rows && items > 1) || (axis == 1 && request.block_x);
    along(mapping.fixed_block, axis) = is_free ? 0 : 1;
  }
  return mapping;
}

}  // namespace

Dim3 Mapping::block_like(const Dim3& wanted) const {
  return per_axis(fixed_block, wanted,
                  [](std::int64_t fixed, std::int64_t free) { return fixed > 0 ? fixed : free; });
}

Dim3 Mapping::grid_for(const Dim3& block) const {
  Dim3 grid;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    along(grid, axis) = divide_up(axes.at(axis).extent, axes.at(axis).per_block(block));
  }
  return grid;
}

bool Mapping::divides(const Dim3& block) const {
  return std::ranges::all_of(axes, [&](const MappedAxis& mapped) {
    return !mapped.is_unguarded || mapped.extent % mapped.per_block(block) == 0;
  });
}

std::int64_t Mapping::thread_extent(std::size_t block_axis) const {
  const auto mapped = std::ranges::find(axes, block_axis, &MappedAxis::block_axis);
  return mapped == axes.end() ? INT64_MAX : mapped->extent;
}

Mapping map_problem(const Request& request) {
  if (!request.code.analysis) {
    return plain_mapping(request);
  }
  const ptx::Analysis& analysis = *request.code.analysis;
  Mapping mapping;
  if (analysis.indexing.takes_tickets) {
    mapping = plain_mapping(request);
    mapping.axes[0].is_unguarded = true;
    mapping.axes[0].is_used = false;  // so that no guard is looked for
  } else {
    mapping.shares_rows =
        shares_rows(analysis.indexing) || (request.work && request.work->threads_per_item > 1);
    const Work work = request.work ? *request.work : Work{typical_problem(request, mapping)};
    mapping.problem = work.size;
    mapping.is_sized = request.work.has_value();
    map_axes(analysis.indexing, work, mapping);
    constrain_block(analysis, work, mapping);
    const auto is_open = [](const MappedAxis& axis) {
      return axis.is_unguarded && !axis.block_axis && axis.tile == 1 && axis.extent > 1;
    };
    mapping.is_guesswork =
        !work.tile && std::ranges::any_of(mapping.axes, is_open) &&
        std::ranges::any_of(mapping.axes, [](const MappedAxis& axis) { return axis.tile > 1; });
  }
  add_guesses(analysis, mapping);
  return mapping;
}

Mapping map_launch(const Request& request, const Launch& launch) {
  const Indexing& indexing = request.code.analysis->indexing;
  Mapping mapping{.is_sized = request.work.has_value(), .shares_rows = shares_rows(indexing)};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const GridAxis& indexed = indexing.grid_axes.at(axis);
    const BlockAxis& threads = indexing.block_axes.at(axis);
    const std::int64_t extent =
        capped_product(along(*launch.grid, axis),
                       indexed.block_axis ? along(launch.block, *indexed.block_axis) : 1);
    along(mapping.problem, axis) =
        capped_product(extent, std::max(indexed.tile, indexed.items_per_thread));
    mapping.axes.at(axis) = {indexed.is_used,
                             along(mapping.problem, axis),
                             extent,
                             indexed.block_axis,
                             1,
                             indexed.block_axis && !indexed.is_guarded && !indexed.loops};
    const bool may_vary = threads.size_is_read && threads.wired_extent == 0 &&
                          (axis == 0 || threads.loops || is_global(indexing, axis));
    along(mapping.fixed_block, axis) = may_vary ? 0 : along(launch.block, axis);
  }
  add_guesses(*request.code.analysis, mapping);
  mapping.guesses = request.work ? map_problem(request).guesses : mapping.guesses;
  return mapping;
}

}  // namespace smfit

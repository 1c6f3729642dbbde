#include "model/shapes/mapping.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "model/geometry.hpp"
#include "model/recommend/options.hpp"
#include "model/shapes/guards.hpp"

namespace smfit::shapes {
namespace {

using detail::capped_product;
using detail::divide_up;
using ptx::BlockAxis;
using ptx::GridAxis;
using ptx::Indexing;

constexpr std::int64_t largest_block = 1024;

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

/// For an axis of the block whose threads form no global index: its extent, or 0 if any will do.
std::int64_t own_extent(const Indexing& indexing, std::size_t axis, const Work& work,
                        Mapping& mapping) {
  const BlockAxis& indexed = indexing.block_axes.at(axis);
  const std::size_t grid_axes = used_axes(indexing).size();
  const bool has_tiles =
      std::ranges::any_of(indexing.grid_axes, [](const GridAxis& one) { return one.tile > 0; });
  if (indexed.loops || work.tile) {
    return 0;
  }
  // One thread for each element of a row, or of the whole problem.
  const bool has_rows = grid_axes == 0 || (work.size.z > 1   ? 3U
                                           : work.size.y > 1 ? 2U
                                                             : 1U) > grid_axes;
  const std::int64_t needed = along(work.size, grid_axes == 0 ? axis : 0);
  if (has_rows && !has_tiles && !indexed.size_is_read && needed <= largest_block &&
      (axis == 0 || grid_axes == 0)) {
    if (!mapping.is_sized) {
      mapping.doubt =
          "It has a thread for each element of a row, so its block depends on --problem";
    }
    return indexed.is_guarded && axis == 0 ? divide_up(needed, warp_size) * warp_size : needed;
  }
  if (axis == 0 && indexing.has_shuffles && !indexing.uses_shared && !indexing.knows_its_lane) {
    return warp_size;
  }
  mapping.doubt = "Its threads divide a block's work in a way that was not recognised";
  const bool has_free_axis =
      is_global(indexing, 0) || is_global(indexing, 1) || is_global(indexing, 2);
  return has_free_axis && indexed.size_is_read ? 1 : 0;
}

void constrain_block(const Request& request, const Work& work, Mapping& mapping) {
  const Indexing& indexing = request.code.analysis->indexing;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const BlockAxis& indexed = indexing.block_axes.at(axis);
    along(mapping.fixed_block, axis) = !indexed.is_used           ? 1
                                       : indexed.wired_extent > 0 ? indexed.wired_extent
                                       : is_global(indexing, axis)
                                           ? 0
                                           : own_extent(indexing, axis, work, mapping);
  }
  const BlockAxis& x = indexing.block_axes[0];
  // A warp's sum that thread 0 alone stores is the block's only if the block is one warp.
  if (indexing.has_shuffles && !indexing.uses_shared && !indexing.knows_its_lane &&
      x.is_used_alone && mapping.fixed_block.x == 0) {
    mapping.fixed_block.x = warp_size;
  }
  mapping.needs_whole_warp_rows =
      indexing.has_shuffles || indexing.knows_its_lane || indexing.grid_axes[0].is_by_warps;
  const auto& unknowns = request.code.analysis->program.unknowns; const std::string not_followed = unknowns.empty() ? "" : unknowns.begin()->second;
  if (!not_followed.empty()) {
    mapping.doubt = "It has " + not_followed + ", which is not followed";
  } else if (indexing.is_irregular || (indexing.mixes_indices && !indexing.uses_shared &&
                                       !indexing.has_shuffles && !indexing.stores_by_block)) {
    mapping.doubt = "Its addresses depend on the block in a way that was not recognised";
  } else if (indexing.grid_axes[0].block_axis == 1 && indexing.grid_axes[1].block_axis == 0 &&
             work.size.x != work.size.y && request.code.arguments.empty()) {
    mapping.doubt =
        "It pairs blockIdx.x with threadIdx.y, so only --args can show which extent is which";
  } else if (indexing.tile_varies && !work.tile) {
    mapping.doubt =
        "How much of the problem a block takes depends on an argument, so the grid may be too "
        "small; give that with --tile";
  } else if (std::ranges::any_of(indexing.block_axes, &BlockAxis::has_task_past_extent)) {
    mapping.doubt = "It tests for threads beyond the block that its indexing suggests";
  } else if (indexing.has_barriers && !indexing.uses_shared) {
    mapping.doubt = "Its threads wait for one another, and share data through global memory";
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

std::vector<ptx::FieldValue> field_values(const KernelCode& code, const Mapping& mapping) {
  const ptx::Analysis& analysis = *code.analysis;
  std::vector<ptx::FieldValue> values;
  for (const std::vector<std::byte>& bytes : ptx::field_bytes(code)) {
    const ptx::Field& field = analysis.program.fields[values.size()];
    const ptx::FieldUse& use = analysis.indexing.fields[values.size()];
    ptx::FieldValue value;
    if (use.is_pointer || (field.type.bits == 64 && !use.is_real && !use.is_pitch &&
                           !use.bounded_axis && bytes.empty())) {
      value.bits = ptx::base_address(values.size(), ptx::buffer_shift);
    } else if (!bytes.empty()) {
      std::memcpy(&value.bits, bytes.data(), bytes.size());
    } else {
      value = {guess(field, use, mapping), {.is_guessed = true}};
    }
    values.push_back(value);
  }
  return values;
}

}  // namespace

Dim3 Mapping::grid_for(const Dim3& block) const {
  Dim3 grid;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const MappedAxis& mapped = axes.at(axis);
    along(grid, axis) = divide_up(
        mapped.extent, mapped.block_axis ? along(block, *mapped.block_axis) : mapped.tile);
  }
  return grid;
}

bool Mapping::divides(const Dim3& block) const {
  return std::ranges::all_of(axes, [&](const MappedAxis& mapped) {
    return !mapped.is_unguarded ||
           mapped.extent % (mapped.block_axis ? along(block, *mapped.block_axis) : mapped.tile) ==
               0;
  });
}

std::int64_t Mapping::thread_extent(std::size_t block_axis) const {
  const auto mapped = std::ranges::find(axes, block_axis, &MappedAxis::block_axis);
  return mapped == axes.end() ? INT64_MAX : mapped->extent;
}

ptx::RunSetup Mapping::setup_for(const Dim3& block, const Dim3& grid) const {
  // Made-up indices stay where a table of the problem's size, or a row of it, would have them.
  return {
      .block = block,
      .grid = grid,
      .fields = fields,
      .data_range = static_cast<std::uint64_t>(std::clamp<std::int64_t>(problem.x, 256, 1 << 24))};
}

Mapping map_problem(const Request& request, ptx::Prober& prober) {
  const Indexing& indexing = request.code.analysis->indexing;
  Mapping mapping;
  mapping.shares_rows =
      shares_rows(indexing) || (request.work && request.work->threads_per_item > 1);
  const Work work = request.work ? *request.work : Work{typical_problem(request, mapping)};
  mapping.problem = work.size;
  mapping.is_sized = request.work.has_value();
  map_axes(indexing, work, mapping);
  constrain_block(request, work, mapping);
  mapping.fields = field_values(request.code, mapping);
  mapping.loops = !used_axes(indexing).empty() &&
                  std::ranges::all_of(indexing.grid_axes, [](const GridAxis& axis) {
                    return axis.loops || !axis.is_used;
                  });
  if (request.work && !work.tile) {
    follow_guards(indexing, prober, mapping);
  }
  if (uses_resident_grid(request) && !mapping.loops && mapping.doubt.empty()) {
    mapping.doubt =
        "No grid-stride loop was found around all of its work, so a grid that only fills the GPU "
        "may leave some undone";
  }
  return mapping;
}

}  // namespace smfit::shapes

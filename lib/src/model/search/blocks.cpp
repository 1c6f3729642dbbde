#include "model/search/blocks.hpp"

#include <algorithm>
#include <bit>
#include <functional>
#include <set>

#include "model/geometry.hpp"
#include "model/rules.hpp"

namespace smfit::search {
namespace {

bool has_one_bit(std::int64_t value) {
  return std::has_single_bit(static_cast<std::uint64_t>(value));
}

/// Powers of two, whole warps along x, and what spans a narrow problem.
std::set<std::int64_t> extents_along(std::size_t axis, const Mapping& mapping, std::int64_t most) {
  if (const std::int64_t fixed = along(mapping.fixed_block, axis); fixed > 0) {
    return {fixed};
  }
  std::set<std::int64_t> extents;
  for (std::int64_t extent = 1; extent <= most;
       extent += axis == 0 ? std::min<std::int64_t>(extent, warp_size) : extent) {
    extents.insert(extent);
  }
  if (const std::int64_t whole = mapping.thread_extent(axis); whole <= most) {
    extents.insert({whole, axis == 0 ? detail::divide_up(whole, 8) * 8 : whole});
  }
  // A block that spans a short axis needs finer steps along x to reach a good size.
  if (axis == 0 && std::min(mapping.thread_extent(1), mapping.thread_extent(2)) < warp_size) {
    extents.insert({12, 20, 24});
  }
  return extents;
}

bool is_usual_size(std::int64_t threads) {
  constexpr std::array usual{32, 64, 96, 128, 160, 192, 256, 320, 384, 512, 640, 768, 1024};
  return std::ranges::count(usual, threads) > 0;
}

bool is_worth_weighing(const Dim3& block, const Mapping& mapping, bool every_size) {
  int long_axes = 0;
  int odd_axes = 0;
  bool spans_problem = false;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::int64_t extent = along(block, axis);
    const bool is_free = along(mapping.fixed_block, axis) == 0;
    // Past twice the problem, a block is only worth having as the smallest one.
    if (is_free && extent / 2 >= mapping.thread_extent(axis) && volume(block) > warp_size &&
        !every_size) {
      return false;
    }
    long_axes += extent > 1 ? 1 : 0;
    const std::int64_t overhang = extent - mapping.thread_extent(axis);
    spans_problem |= extent > 1 && overhang >= 0 && overhang < (axis == 0 ? 8 : 1);
    odd_axes += is_free && !has_one_bit(extent) && extent != mapping.thread_extent(axis) ? 1 : 0;
  }
  const bool has_plain_width = block.x > warp_size || has_one_bit(block.x);
  return (long_axes < 3 || odd_axes == 0) &&
         (has_plain_width || spans_problem || every_size || mapping.fixed_block.x > 0) &&
         (every_size || spans_problem ||
          std::ranges::count(
              std::array{mapping.fixed_block.x, mapping.fixed_block.y, mapping.fixed_block.z}, 0) ==
              1 ||
          is_usual_size(volume(block)));
}

/// Blocks of whole warps that keep the extents that the code seems to dictate. Without
/// `every_size`, blocks of several free axes come in the usual sizes only.
std::vector<Dim3> block_shapes(const Architecture& arch, const Mapping& mapping,
                               std::optional<int> block_x, bool every_size) {
  const Dim3& fixed = mapping.fixed_block;
  std::set<std::int64_t> widths = extents_along(0, mapping, arch.max_block.x);
  if (block_x && fixed.x == 0) {
    widths.insert(*block_x);
  }
  std::set<std::array<std::int64_t, 3>> found;
  const auto add = [&](std::int64_t x, std::int64_t y, std::int64_t z) {
    const bool keeps_fixed = (fixed.y == 0 || y == fixed.y) && (fixed.z == 0 || z == fixed.z);
    if (keeps_fixed && fits_within({x, y, z}, arch.max_block) &&
        is_worth_weighing({x, y, z}, mapping, every_size)) {
      found.insert({x, y, z});
    }
  };
  const std::set<std::int64_t> depths = extents_along(2, mapping, arch.max_block.z);
  for (const std::int64_t x : widths) {
    if (mapping.needs_whole_warp_rows && fixed.x == 0 && x % warp_size != 0) {
      continue;
    }
    for (std::int64_t threads = warp_size; threads <= arch.max_threads_per_block;
         threads += warp_size) {
      if (threads % x != 0) {
        continue;
      }
      add(x, 1, threads / x);
      for (const std::int64_t z : depths) {
        if (threads / x % z == 0) {
          add(x, threads / x / z, z);
        }
      }
    }
  }
  std::vector<Dim3> blocks;
  blocks.reserve(found.size());
  for (const auto& [x, y, z] : found) {
    blocks.push_back({x, y, z});
  }
  return blocks;
}

/// Keeps the blocks that `is_wanted`, unless that would leave none.
template <class IsWanted>
void prefer(std::vector<Dim3>& blocks, const IsWanted& is_wanted) {
  if (std::ranges::any_of(blocks, is_wanted)) {
    std::erase_if(blocks, std::not_fn(is_wanted));
  }
}

std::vector<Dim3> usual_blocks(const Subject& subject) {
  const Request& request = subject.request;
  const Mapping& mapping = subject.mapping;
  const bool every_size = request.block_multiple != warp_size || request.block_x ||
                          request.objective == Objective::occupancy ||
                          (!subject.checker && (is_flat(mapping.problem) || request.grid));
  std::vector<Dim3> blocks =
      volume(mapping.fixed_block) > 0
          ? std::vector{mapping.fixed_block}
          : block_shapes(subject.device.architecture, mapping, request.block_x, every_size);
  // The occupancy API also weighs a launch bound that is not whole warps.
  if (const int bound = request.kernel.max_threads_per_block;
      request.objective == Objective::occupancy && bound % warp_size != 0) {
    blocks.push_back({bound});
  }
  std::erase_if(blocks, [&](const Dim3& block) { return !meets_constraints(request, block); });
  if (request.grid && mapping.is_sized && request.objective == Objective::time) {
    // With a fixed grid, a block that is twice what it takes only adds idle threads.
    prefer(blocks, [&](const Dim3& block) {
      return volume(block) <= warp_size ||
             2 * real_volume(mapping.grid_for(block)) > real_volume(*request.grid);
    });
  }
  if (subject.checker) {
    // Powers of two suit every reduction. And each of these is run by itself, so they must be few.
    constexpr std::size_t most_profiled = 64;
    const ptx::Analysis& analysis = *request.code.analysis;
    if (!analysis.program.shared_arrays.empty() ||
        (!analysis.indexing.is_shape_free && blocks.size() > most_profiled)) {
      prefer(blocks, [](const Dim3& block) { return has_one_bit(volume(block)); });
    }
  }
  if (request.old_launch && mapping.loops &&
      std::ranges::count(blocks, request.old_launch->block) == 0 &&
      meets_constraints(request, request.old_launch->block)) {
    blocks.push_back(request.old_launch->block);
  }
  return blocks;
}

std::vector<Dim3> wide_blocks(const Subject& subject) {
  const Architecture& arch = subject.device.architecture;
  Mapping free = subject.mapping;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    along(free.fixed_block, axis) =
        subject.request.code.analysis->indexing.block_axes.at(axis).is_used ? 0 : 1;
  }
  std::vector<Dim3> blocks;
  const std::int64_t extent = free.thread_extent(0);
  const bool is_row = free.fixed_block.y == 1 && free.fixed_block.z == 1;
  for (std::int64_t threads = arch.max_threads_per_block;
       is_row && extent != INT64_MAX && threads >= std::min<std::int64_t>(extent, warp_size / 2);
       --threads) {
    if (extent % threads == 0) {
      blocks.push_back({threads});
    }
  }
  const std::vector<Dim3> usual = usual_blocks(subject);
  for (const Dim3& block : blocks.empty()
                               ? block_shapes(arch, free, subject.request.block_x, is_row)
                               : std::vector<Dim3>()) {
    if (is_row || has_one_bit(volume(block))) {
      blocks.push_back(block);
    }
  }
  std::erase_if(blocks, [&](const Dim3& block) {
    return std::ranges::count(usual, block) > 0 || !meets_constraints(subject.request, block);
  });
  return blocks;
}

}  // namespace

bool meets_constraints(const Request& request, const Dim3& block) {
  const std::int64_t threads = volume(block);
  return (request.block_multiple == warp_size || threads % request.block_multiple == 0) &&
         (!request.power_of_two || has_one_bit(threads)) &&
         (!request.block_x || *request.block_x == block.x) &&
         request.block.value_or(block) == block;
}

std::vector<Proposal> propose(Subject& subject, Breadth breadth) {
  const Request& request = subject.request;
  std::vector<Dim3> blocks;
  if (!request.block) {
    blocks = breadth == Breadth::usual ? usual_blocks(subject) : wide_blocks(subject);
  } else if (breadth == Breadth::usual && meets_constraints(request, *request.block)) {
    blocks = {*request.block};
  }
  if (request.work && request.grid && !subject.mapping.loops) {
    prefer(blocks, [&](const Dim3& block) {
      return subject.checker ? fits_within(subject.mapping.grid_for(block), *request.grid)
                             : subject.mapping.shares_rows ||
                                   cover(*request.work, block, *request.grid).reached_fraction == 1;
    });
  }
  const auto divides = [&](const Dim3& block) { return subject.mapping.divides(block); };
  if (request.old_launch || (breadth == Breadth::usual && subject.checker &&
                             std::ranges::any_of(wide_blocks(subject), divides))) {
    std::erase_if(blocks, std::not_fn(divides));
  }
  prefer(blocks, divides);
  std::vector<Proposal> proposals;
  for (const Dim3& block : blocks) {
    std::ranges::copy(subject.proposals_at(block), std::back_inserter(proposals));
  }
  return proposals;
}

}  // namespace smfit::search

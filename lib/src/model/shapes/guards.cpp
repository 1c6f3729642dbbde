#include "model/shapes/guards.hpp"

#include <algorithm>
#include <set>

#include "model/geometry.hpp"

namespace smfit::shapes {
namespace {

using detail::capped_product;
using detail::divide_up;

/// Each possible end is probed just inside, at it, and at the start of a later warp.
constexpr std::size_t probes_per_end = 3;
constexpr std::int64_t farthest_index = std::int64_t{1} << 30;

struct Activity {
  ptx::Probes may_work = 0;
  ptx::Probes surely_stores = 0;
};

std::vector<std::int64_t> possible_ends(const Dim3& problem, std::int64_t extent) {
  const auto [x, y, z] = problem;
  std::set<std::int64_t> ends{
      extent,         x, y, z, capped_product(x, y), capped_product(y, z), capped_product(x, z),
      volume(problem)};
  for (const std::int64_t items : {2, 4, 8, 16}) {
    ends.insert(divide_up(extent, items));
  }
  for (const std::int64_t rows : {x, y, extent}) {
    ends.insert(capped_product(rows, warp_size));
  }
  std::erase_if(ends, [](std::int64_t end) { return end < 2 || end > farthest_index; });
  return {ends.begin(), ends.end()};
}

void place(const MappedAxis& mapped, std::size_t axis, std::int64_t index, const Dim3& block,
           ptx::Probe& probe) {
  if (mapped.block_axis) {
    along(probe.block, axis) = index / along(block, *mapped.block_axis);
    along(probe.thread, *mapped.block_axis) = index % along(block, *mapped.block_axis);
  } else {
    along(probe.block, axis) = divide_up(index, mapped.tile);
  }
}

/// A bound can depend on another index, so that is tried near its start, in its middle and at its
/// end.
Activity activity_along(std::size_t axis, const std::vector<std::int64_t>& ends,
                        const Mapping& mapping, ptx::Prober& prober) {
  const Dim3 block =
      per_axis(mapping.fixed_block, {warp_size, 4, 4},
               [](std::int64_t fixed, std::int64_t usual) { return fixed > 0 ? fixed : usual; });
  ptx::RunSetup setup = mapping.setup_for(block, mapping.grid_for(block));
  setup.running = (ptx::Probes{1} << ends.size() * probes_per_end) - 1;
  const bool has_others = std::ranges::count(mapping.axes, true, &MappedAxis::is_used) > 1;
  Activity activity;
  for (const double part : {0.5, 0.05, 1.0}) {
    for (std::size_t number = 0; number < ends.size() * probes_per_end; ++number) {
      const std::int64_t end = ends[number / probes_per_end];
      const std::array indices{end - end / 16 - 1, end, (end / warp_size + 1) * warp_size};
      ptx::Probe& probe = setup.probes.at(number) = {{0, 0, 0}, {0, 0, 0}};
      for (std::size_t other = 0; other < 3; ++other) {
        const auto last =
            static_cast<double>(std::min(mapping.axes.at(other).extent, farthest_index) - 1);
        place(mapping.axes.at(other), other,
              other == axis ? indices.at(number % probes_per_end)
                            : static_cast<std::int64_t>(part * last),
              block, probe);
      }
    }
    const ptx::Run run = prober.run(setup);
    activity.may_work |= run.is_finished ? run.in_doubt : setup.running;
    for (const ptx::Access& access : run.accesses) {
      activity.may_work |= access.is_shared ? 0 : access.probes;
      activity.surely_stores |= access.is_store && !access.is_shared && !run.used_guess
                                    ? access.probes & ~run.in_doubt
                                    : 0;
    }
    if (!has_others || activity.may_work == setup.running) {
      break;
    }
  }
  return activity;
}

}  // namespace

void follow_guards(const ptx::Indexing& indexing, ptx::Prober& prober, Mapping& mapping) {
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const ptx::GridAxis& indexed = indexing.grid_axes.at(axis);
    MappedAxis& mapped = mapping.axes.at(axis);
    if (!indexed.is_guarded || !indexed.is_used || indexed.items_are_spaced || mapped.extent < 2 ||
        mapped.extent > farthest_index) {
      continue;
    }
    const std::vector<std::int64_t> ends = possible_ends(mapping.problem, mapped.extent);
    const Activity activity = activity_along(axis, ends, mapping, prober);
    // The first end from which all threads are idle.
    std::size_t found = 0;
    const auto works_from = [&](std::size_t end) {
      for (std::size_t later = end; later < ends.size(); ++later) {
        if ((activity.may_work >> later * probes_per_end & 0b110) != 0) {
          return true;
        }
      }
      return false;
    };
    while (works_from(found)) {
      ++found;
    }
    // With tiles, the probe inside can round up to a block past the end.
    if (found < ends.size() && (ptx::has(activity.may_work, found * probes_per_end) ||
                                (mapped.tile > 1 && ends[found] > mapped.extent))) {
      mapped.extent = ends[found];
    } else if (mapped.block_axis && !indexed.loops && found == ends.size()) {
      const auto own =
          static_cast<std::size_t>(std::ranges::find(ends, mapped.extent) - ends.begin());
      // Every thread must store: in a reduction, only a block's first does.
      mapped.is_unguarded = (activity.surely_stores >> own * probes_per_end & 0b111) == 0b111;
    }
  }
}

}  // namespace smfit::shapes

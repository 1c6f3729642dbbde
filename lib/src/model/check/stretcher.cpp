#include "model/check/stretcher.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "model/check/work_end.hpp"
#include "model/geometry.hpp"

namespace smfit::checking {
namespace {

bool overflows(const Trace& trace) {
  return trace.has(ptx::Event::overflow) || trace.has(ptx::Event::outside_buffer);
}

}  // namespace

Stretcher::Stretcher(Sampler& sampler, const Geometry& geometry, const Dim3& max_grid,
                     std::size_t field)
    : sampler_(sampler),
      geometry_(geometry),
      max_grid_(max_grid),
      value_(sampler.inputs.fields[field].bits),
      given_(static_cast<std::int64_t>(value_)) {
  // If another argument has this value too, the grid may follow that one.
  const bool is_alone = std::ranges::count(sampler.inputs.fields, value_, &ptx::Value::bits) == 1;
  const bool halves = given_ > 4096;
  const auto other = ends_at(halves ? given_ / 2 : 4 * given_ + 2048);
  const auto own = ends_at(given_);
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (own.at(axis) && other.at(axis) &&
        (halves ? other.at(axis) < own.at(axis) : other.at(axis) > own.at(axis))) {
      grows_.at(axis) = Growth::by_guard;
      idle_accesses_.at(axis) = sampler_.activity(geometry_, ray(axis).at(*own.at(axis)));
    } else if (!own.at(axis) && is_alone && along(geometry.grid, axis) > 1 &&
               (along(geometry.grid, axis) == given_ ||
                (along(threads_of(geometry), axis) == given_ &&
                 sampler.analysis.shape_use.axes.at(axis).global_index) ||
                spans_a_row(axis))) {
      grows_.at(axis) = Growth::by_tiles;
    }
  }
}

/// The block after the axis's last would start the next row, at this size and at one tile more.
bool Stretcher::spans_a_row(std::size_t axis) {
  const std::int64_t blocks = along(geometry_.grid, axis);
  const auto stores_of = [&](const Thread& thread, std::int64_t size) {
    value_ = static_cast<std::uint64_t>(size);
    std::set<std::uint64_t> addresses;
    sampler_.run_briefly(geometry_, thread)
        .global.for_each([&](auto address, const ptx::Cell& cell) {
          if (cell.is_written()) {
            addresses.insert(address);
          }
        });
    return addresses.empty() ? std::nullopt : std::optional(*addresses.begin());
  };
  const auto is_next_row = [&](const Thread& next) {
    return std::ranges::all_of(std::array{blocks, blocks + 1}, [&](std::int64_t end) {
      const std::int64_t size = given_ / blocks * end;
      const auto first = stores_of(next, size);
      return first && first != stores_of({}, size) &&
             first == stores_of(Ray{{}, &Thread::block, axis}.at(end), size);
    });
  };
  return given_ % blocks == 0 &&
         std::ranges::any_of(std::array{(axis + 1) % 3, (axis + 2) % 3}, [&](std::size_t other) {
           return is_next_row(Ray{{}, &Thread::block, other}.at(1)) ||
                  is_next_row(Ray{{}, &Thread::index, other}.at(1));
         });
}

std::array<std::optional<std::int64_t>, 3> Stretcher::ends_at(std::int64_t size) {
  value_ = static_cast<std::uint64_t>(size);
  std::array<std::optional<std::int64_t>, 3> ends;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    ends.at(axis) = end_of_work(sampler_, geometry_, ray(axis), 0);
  }
  return ends;
}

Ray Stretcher::ray(std::size_t axis) const {
  // A guard may leave out the border.
  const Thread start =
      sampler_.activity(geometry_, {}) > 0 ? Thread{} : middle_of({geometry_.block, {}});
  return {start, &Thread::block, axis};
}

std::optional<std::int64_t> Stretcher::admitted_blocks(std::size_t axis) {
  const Ray line = ray(axis);
  // The first access tells a thread at work, and comes before any step of a loop.
  const auto works = [&](const Thread& thread) {
    const Trace trace = sampler_.run_briefly(geometry_, thread, idle_accesses_.at(axis));
    return !trace.is_finished && !overflows(trace);
  };
  const std::int64_t limit = along(max_grid_, axis);
  if (!works(line.at(0))) {
    return std::nullopt;
  }
  std::int64_t high = 1;
  while (high < limit && works(line.at(high))) {
    high = std::min(2 * high, limit);
  }
  if (works(line.at(high))) {
    return limit + 1;
  }
  const std::int64_t end =
      first_failing(high / 2, high, [&](std::int64_t block) { return works(line.at(block)); });
  Thread last = line.at(end - 1);
  along(last.index, axis) = along(geometry_.block, axis) - 1;
  // The block that overflows has work too.
  return works(last) &&
                 overflows(sampler_.run_briefly(geometry_, line.at(end), idle_accesses_.at(axis)))
             ? end + 1
             : end;
}

std::optional<Dim3> Stretcher::grid_for(std::int64_t size) {
  value_ = static_cast<std::uint64_t>(size);
  Dim3 grid = geometry_.grid;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const Growth growth = grows_.at(axis);
    // The host is free to shape a grid whose rows the kernel joins into one index.
    if (const ptx::AxisUse& use = sampler_.analysis.shape_use.axes.at(axis);
        (use.span || use.grid_size) && !sampler_.analysis.indexing.grid_axes.at(axis).loops &&
        growth == Growth::by_guard && std::ranges::count(grows_, Growth::by_guard) > 1) {
      return std::nullopt;
    }
    const std::optional<std::int64_t> blocks =
        growth == Growth::none       ? along(grid, axis)
        : growth == Growth::by_guard ? admitted_blocks(axis)
                                     : detail::divide_up(size, given_ / along(grid, axis));
    if (!blocks) {
      return std::nullopt;
    }
    along(grid, axis) = *blocks;
  }
  return grid;
}

std::int64_t Stretcher::items_per_thread() {
  constexpr std::int64_t size = 1 << 24;  // so that the last block's rounding does not count
  const std::optional<Dim3> grid = grows_[0] == Growth::by_guard && is_flat(threads_of(geometry_))
                                       ? grid_for(size)
                                       : std::nullopt;
  return grid ? std::max<std::int64_t>(
                    std::llround(size / real_volume({grid->x, geometry_.block.x})), 1)
              : 1;
}

bool Stretcher::overflows_at(std::int64_t size, Depth depth) {
  const std::optional<Dim3> grid = grid_for(size);
  if (!grid || !fits_within(*grid, max_grid_)) {
    return true;
  }
  Geometry covering = geometry_;
  covering.grid = *grid;
  const Thread last = last_at_work(sampler_, covering);
  const auto fails = [&](const Thread& thread) {
    return overflows(depth == Depth::starts ? sampler_.run_briefly(covering, thread)
                     : depth == Depth::threads
                         ? sampler_.trace_of(covering, thread)
                         : sampler_.trace_of(covering, std::array{thread.block}));
  };
  const Thread corner{last.block, last_of(covering.block)};
  const Thread end{last_of(covering.grid)};
  return fails(last) || (end.block != last.block && fails(end)) ||
         (depth != Depth::block && fails(corner));
}

std::int64_t Stretcher::largest_size(std::int64_t most) {
  Depth depth = Depth::starts;
  const auto is_right = [&](std::int64_t size) {
    return sampler_.steps_left > 0 && size <= most && !overflows_at(size, depth);
  };
  std::int64_t low = given_;
  while (is_right(2 * low)) {
    low *= 2;
  }
  std::int64_t broken = first_failing(low, 2 * low, is_right);
  // More is slow to run, and mostly breaks at or just below the size at which less does. Where the
  // grid stays, the threads' loops grow instead.
  for (const Depth deeper : {Depth::threads, Depth::block}) {
    depth = grid_grows() ? deeper : depth;
    low = broken - 1;
    for (std::int64_t step = 1; low > given_ && !is_right(low); step *= 8) {
      broken = std::exchange(low, std::max(low - step, given_));
    }
    broken = first_failing(low, broken, is_right);
  }
  return broken - 1;
}

}  // namespace smfit::checking

#include "model/check/work_end.hpp"

#include <algorithm>

#include "model/check/effects.hpp"
#include "model/geometry.hpp"

namespace smfit::checking {
namespace {

using ptx::Event;

/// A guard that comes and goes, as for the first lane of each warp, ends nothing.
bool resumes_after(Sampler& sampler, const Geometry& geometry, const Ray& ray, std::int64_t end,
                   std::int64_t farthest) {
  const std::int64_t idle = sampler.activity(geometry, ray.at(end));
  const auto works = [&](std::int64_t position) {
    const Trace trace = sampler.run_briefly(geometry, ray.at(position), idle);
    return !trace.is_finished && !trace.has(Event::overflow) && !trace.has(Event::outside_buffer) &&
           !trace.data_steers;
  };
  if (ray.level == &Thread::index) {  // its period divides the block
    return sampler.activity(geometry, ray.at(end - 1 + ray.extent_in(geometry))) > idle;
  }
  // These gaps share no period with one. Much further, an index of few bits would wrap.
  for (std::int64_t gap = 1; end + gap < std::min(farthest, 16 * end + 4096); gap += gap / 2 + 1) {
    if (works(end + gap)) {
      return true;
    }
  }
  return false;
}

/// The threads that have work in the block before the ray's `end`, along the line's block axis.
std::int64_t threads_in_last_block(Sampler& sampler, const Geometry& geometry, const GridLine& line,
                                   const Ray& ray, std::int64_t end) {
  const std::int64_t width = line.width_in(geometry);
  const std::size_t block_axis = line.block_axis.value_or(0);
  // Where threads cooperate, those past the end may still be needed.
  const bool needs_all = sampler.analysis.shape_use.axes.at(block_axis).thread &&
                         !sampler.analysis.indexing.grid_axes.at(line.axis).is_guarded;
  // Against its like in an idle block, as a block's first thread may always have more to do.
  const auto works = [&](std::int64_t index) {
    const Thread thread = Ray{ray.at(end - 1), &Thread::index, block_axis}.at(index);
    return sampler.activity(geometry, thread) >
           sampler.activity(geometry, Ray{thread, &Thread::block, line.axis}.at(end));
  };
  return needs_all || works(width - 1) || !works(0) ? width : first_failing(0, width - 1, works);
}

}  // namespace

std::optional<std::int64_t> end_between(Sampler& sampler, const Geometry& geometry, const Ray& ray,
                                        std::int64_t low, std::int64_t high) {
  const std::int64_t idle =
      low < high ? sampler.activity(geometry, ray.at(high)) : Sampler::busy_accesses;
  const auto works = [&](std::int64_t position) {
    return !sampler.run_briefly(geometry, ray.at(position), idle).is_finished;
  };
  return idle < Sampler::busy_accesses && works(low)
             ? std::optional(first_failing(low, high, works))
             : std::nullopt;
}

std::optional<std::int64_t> end_of_work(Sampler& sampler, const Geometry& geometry, const Ray& ray,
                                        std::int64_t low) {
  // Far enough to pass any guard on a 32-bit index, and no further than that index reaches.
  const std::int64_t farthest =
      INT32_MAX / (ray.level == &Thread::block ? along(geometry.block, ray.axis) : 2) - 1;
  std::int64_t least = sampler.activity(geometry, ray.at(low));
  std::optional<std::int64_t> idle_at;
  for (std::int64_t high = low; high < farthest && least > 0;) {
    high = std::min(4 * high + 4, farthest);
    const Trace trace = sampler.run_briefly(geometry, ray.at(high));
    if (trace.has(Event::overflow)) {
      break;
    }
    const std::int64_t accesses =
        trace.is_finished ? trace.global_accesses : Sampler::busy_accesses;
    if (accesses != least) {
      idle_at = accesses < least ? std::optional(high) : std::nullopt;
      least = accesses;
    }
  }
  const std::optional<std::int64_t> end =
      idle_at ? end_between(sampler, geometry, ray, low, *idle_at) : std::nullopt;
  return end && resumes_after(sampler, geometry, ray, *end, farthest) ? std::nullopt : end;
}

Thread last_at_work(Sampler& sampler, const Geometry& geometry) {
  // A guard may leave out the border. If none does, a block's first thread is the last to go idle.
  const Thread middle = middle_of(geometry);
  Thread inner;
  for (const Thread& other : {Thread{middle.block}, middle}) {
    inner = sampler.activity(geometry, other) > sampler.activity(geometry, inner) ? other : inner;
  }
  Thread last;
  const auto search = [&](Dim3 Thread::* level, const Dim3& extents) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      Thread start = inner;
      along(start.index, axis) = 0;
      // A corner block may have no work, as in a triangle.
      if (const Thread corner{last.block, start.index}; level == &Thread::index) {
        along(start.block, axis) = along(last.block, axis);
        start = sampler.activity(geometry, corner) > 0 ? corner : start;
      }
      const std::int64_t extent = along(extents, axis);
      along(last.*level, axis) = end_between(sampler, geometry, {start, level, axis},
                                             along(start.*level, axis), extent - 1)
                                     .value_or(extent) -
                                 1;
    }
  };
  search(&Thread::block, geometry.grid);
  search(&Thread::index, geometry.block);
  return last;
}

std::optional<FarWork> far_work(Sampler& sampler, const Geometry& geometry, const GridLine& line,
                                std::int64_t least) {
  const ptx::Analysis& analysis = sampler.analysis;
  if (analysis.shape_use.axes.at(line.axis).span ||
      analysis.indexing.grid_axes.at(line.axis).loops) {
    return std::nullopt;  // its threads stride there
  }
  Dim3 end;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const auto reads = [&](int first) {
      return reads_register(analysis.program, first + static_cast<int>(axis));
    };
    if (reads(ptx::block_index)) {
      // A thread outside the grid would see a gridDim that it cannot have.
      along(end, axis) = axis != line.axis && reads(ptx::grid_size) ? along(geometry.grid, axis)
                                                                    : far_blocks(geometry) + 1;
    }
  }
  if (along(end, line.axis) == 1) {
    return std::nullopt;
  }
  Writers writers(sampler, geometry, {0, 0, 0}, end);
  const auto stores = [&](const Thread& thread) {
    const Trace trace = sampler.trace_of(geometry, thread);
    // It must not owe its place to a gridDim that it cannot have, as when blocks count backwards.
    Geometry longer = geometry;
    along(longer.grid, line.axis) = along(thread.block, line.axis) + 1;
    return trace.stored_buffers.any() && !trace.has(Event::guess) && !trace.has(Event::overflow) &&
           (!analysis.shape_use.axes.at(line.axis).grid_size ||
            results_of(trace) == results_of(sampler.trace_of(longer, thread)));
  };
  const std::int64_t far = far_blocks(geometry) * line.width_in(geometry);
  const std::optional<Thread> last = writers.furthest(line, least, far, geometry);
  if (!last || stores(*last)) {
    return last ? std::optional(FarWork{*last, *last}) : std::nullopt;
  }
  const std::optional<Thread> next = writers.furthest(line, least, least + 1, geometry);
  return next && stores(*next) && sampler.trace_of(geometry, *last).has(Event::overflow)
             ? std::optional(FarWork{*last, *next})
             : std::nullopt;
}

Admitted admitted_along(Sampler& sampler, const Geometry& geometry, const GridLine& line) {
  const std::int64_t width = line.width_in(geometry);
  Admitted most;
  for (Thread start : {Thread{}, middle_of(geometry)}) {
    // An inner thread too, as a guard may leave out the border.
    std::int64_t& index = along(start.index, line.block_axis.value_or(line.axis));
    index = start.block == Dim3{0, 0, 0} ? 0 : std::min<std::int64_t>(width - 1, 8);
    const Ray inner{start, &Thread::block, line.axis};
    const Trace trace = sampler.run_briefly(geometry, inner.at(0));
    most.is_certain &= !trace.has(Event::guess) && trace.decisions.empty();
    std::optional<std::int64_t> end =
        trace.has(Event::guess) ? std::nullopt : end_of_work(sampler, geometry, inner, 0);
    // Where data ends the work, other data would end it elsewhere.
    if (!end || !sampler.run_briefly(geometry, inner.at(*end)).decisions.empty()) {
      continue;
    }
    index = 0;
    const Ray first{start, &Thread::block, line.axis};
    if (sampler.activity(geometry, first.at(*end)) >
        sampler.activity(geometry, first.at(*end + 1))) {
      ++*end;  // the block in which the inner thread is idle still has work for its first
    }
    most.blocks = std::max(most.blocks, end);
    most.threads =
        std::max(most.threads,
                 (*end - 1) * width + threads_in_last_block(sampler, geometry, line, first, *end));
  }
  if (sampler.analysis.shape_use.axes.at(line.axis).grid_size) {
    return most;  // a longer grid's threads may do otherwise
  }
  if (const std::optional<FarWork> far = far_work(sampler, geometry, line, most.threads)) {
    most.blocks = along(far->last.block, line.axis) + 1;
    most.threads = line.position_of(far->last, geometry) + 1;
  }
  return most;
}

}  // namespace smfit::checking

#include "model/check/sampler.hpp"

#include <algorithm>
#include <numeric>

#include "model/geometry.hpp"

namespace smfit::checking {

std::vector<Dim3> points_of(Coordinates coordinates) {
  for (std::vector<std::int64_t>& list : coordinates) {
    std::ranges::sort(list);
    list.erase(std::ranges::unique(list).begin(), list.end());
  }
  std::vector<Dim3> points;
  for (const std::int64_t z : coordinates[2]) {
    for (const std::int64_t y : coordinates[1]) {
      for (const std::int64_t x : coordinates[0]) {
        points.push_back({x, y, z});
      }
    }
  }
  return points;
}

std::vector<Dim3> points_between(const Dim3& first, const Dim3& end) {
  Coordinates coordinates;
  for (std::size_t axis = 0; axis < 3 && fits_within(per_axis(first, {}, std::plus{}), end);
       ++axis) {
    coordinates.at(axis).resize(static_cast<std::size_t>(along(end, axis) - along(first, axis)));
    std::iota(coordinates.at(axis).begin(), coordinates.at(axis).end(), along(first, axis));
  }
  return points_of(std::move(coordinates));
}

std::vector<std::int64_t> within(std::int64_t extent, std::vector<std::int64_t> positions) {
  std::erase_if(positions,
                [&](std::int64_t position) { return position < 0 || position >= extent; });
  return positions;
}

Thread Ray::at(std::int64_t position) const {
  Thread thread = start;
  along(thread.*level, axis) = position;
  return thread;
}

std::vector<Dim3> thinned(const std::vector<Dim3>& points, std::int64_t most) {
  const std::size_t count =
      std::min(points.size(), static_cast<std::size_t>(std::max<std::int64_t>(most, 1)));
  std::vector<Dim3> kept(count);
  for (std::size_t index = 0; index < count; ++index) {
    kept[index] = points[index * points.size() / count];
  }
  return kept;
}

Dim3 threads_of(const Geometry& geometry) {
  return per_axis(geometry.block, geometry.grid, detail::capped_product);
}

Thread middle_of(const Geometry& geometry) {
  const auto half = [](std::int64_t extent, std::int64_t /*unused*/) { return (extent - 1) / 2; };
  // A guard on the thread alone most often lets the first one through.
  const auto inner = [](std::int64_t threads, std::int64_t blocks) {
    return blocks > 2 ? 0 : std::min<std::int64_t>(threads / 2, 2);
  };
  return {per_axis(geometry.grid, {}, half), per_axis(geometry.block, geometry.grid, inner)};
}

Sampler::Sampler(const ptx::Analysis& kernel, ptx::Inputs given)
    : analysis(kernel),
      inputs(std::move(given)),
      machine_(analysis, inputs),
      turn_finder_(analysis.program, inputs) {}

std::int64_t Sampler::run_threads(const Geometry& geometry, std::span<const Thread> threads,
                                  Trace& trace) {
  const std::size_t batch = analysis.shape_use.threads_are_independent ? 256 : threads.size();
  const std::int64_t before = steps_left;
  for (std::size_t first = 0; first < threads.size() && trace.is_finished; first += batch) {
    options.most_steps = steps_left;
    steps_left -= machine_.run(
        geometry, threads.subspan(first, std::min(batch, threads.size() - first)), trace, options);
  }
  return before - steps_left;
}

std::int64_t Sampler::run_blocks(const Geometry& geometry, std::span<const Dim3> blocks,
                                 Trace& trace) {
  const std::vector<Dim3> indices = points_between({0, 0, 0}, geometry.block);
  std::vector<Thread> threads;
  std::int64_t steps = 0;
  for (const Dim3& block : blocks) {
    std::ranges::transform(indices, std::back_inserter(threads),
                           [&](const Dim3& index) { return Thread{block, index}; });
    if (!analysis.shape_use.threads_are_independent || threads.size() >= 256 ||
        &block == &blocks.back()) {
      steps += run_threads(geometry, threads, trace);
      threads.clear();
    }
    if (!trace.is_finished) {
      break;
    }
  }
  return steps;
}

Trace Sampler::run_briefly(const Geometry& geometry, const Thread& thread,
                           std::int64_t most_accesses, std::int64_t steps) {
  Trace trace = new_trace();
  steps_left -=
      machine_.run(geometry, {&thread, 1}, trace,
                   {.most_steps = std::min(steps, steps_left), .most_accesses = most_accesses});
  return trace;
}

std::int64_t Sampler::activity(const Geometry& geometry, const Thread& thread) {
  const Trace trace = run_briefly(geometry, thread);
  return trace.is_finished ? std::min(trace.global_accesses, busy_accesses) : busy_accesses;
}

std::optional<std::int64_t> Sampler::end_of_work(const Geometry& geometry, const Ray& ray,
                                                 std::int64_t low, std::int64_t high) {
  const std::int64_t idle = low < high ? activity(geometry, ray.at(high)) : busy_accesses;
  const auto works = [&](std::int64_t position) {
    return !run_briefly(geometry, ray.at(position), idle).is_finished;
  };
  return idle < busy_accesses && works(low) ? std::optional(first_failing(low, high, works))
                                            : std::nullopt;
}

std::optional<std::int64_t> Sampler::end_of_work(const Geometry& geometry, const Ray& ray,
                                                 std::int64_t low) {
  // Far enough to pass any guard on a 32-bit index, and no further than that index reaches.
  const std::int64_t farthest =
      INT32_MAX / (ray.level == &Thread::block ? along(geometry.block, ray.axis) : 2) - 1;
  std::int64_t least = activity(geometry, ray.at(low));
  std::optional<std::int64_t> idle_at;
  for (std::int64_t high = low; high < farthest && least > 0;) {
    high = std::min(4 * high + 4, farthest);
    const Trace trace = run_briefly(geometry, ray.at(high));
    if (trace.has(ptx::Event::overflow)) {
      break;
    }
    if (const std::int64_t accesses = trace.is_finished ? trace.global_accesses : busy_accesses;
        accesses != least) {
      idle_at = accesses < least ? std::optional(high) : std::nullopt;
      least = accesses;
    }
  }
  const std::optional<std::int64_t> end =
      idle_at ? end_of_work(geometry, ray, low, *idle_at) : std::nullopt;
  if (!end || ray.level != &Thread::block) {
    return end;
  }
  // A guard that comes and goes ends nothing. These gaps share no period with one.
  const std::int64_t idle = activity(geometry, ray.at(*end));
  for (std::int64_t gap = 1; !has_steady_turns() && *end + gap < horizon(geometry, ray.axis, *end);
       gap += gap / 2 + 1) {
    if (is_busier(geometry, ray.at(*end + gap), idle)) {
      return std::nullopt;
    }
  }
  return resumption(geometry, ray.at(*end + 1), ray.axis) ? std::nullopt : end;
}

std::int64_t Sampler::horizon(const Geometry& geometry, std::size_t axis,
                              std::int64_t block) const {
  const std::int64_t most = INT32_MAX / along(geometry.block, axis) - 1;
  return has_steady_turns() ? most : std::min(most, 16 * block + 4096);
}

bool Sampler::is_busier(const Geometry& geometry, const Thread& thread, std::int64_t accesses) {
  const Trace trace = run_briefly(geometry, thread, accesses);
  return accesses < busy_accesses && !trace.is_finished && !trace.has(ptx::Event::overflow) &&
         !trace.has(ptx::Event::outside_buffer) && !trace.data_steers;
}

std::optional<Thread> Sampler::resumption(const Geometry& geometry, const Thread& idle,
                                          std::size_t axis) {
  const std::int64_t farthest = horizon(geometry, axis, along(idle.block, axis));
  for (const std::int64_t turn : turn_finder_.turns(geometry, idle, axis, farthest, steps_left)) {
    const Thread thread = thread_at(geometry, idle, axis, turn);
    if (is_busier(geometry, thread, activity(geometry, {idle.block, thread.index}))) {
      return thread;
    }
  }
  return std::nullopt;
}

Coordinates Sampler::turning_blocks(const Geometry& geometry, const Dim3& first, const Dim3& end) {
  const Dim3 middle =
      per_axis(first, end, [](auto low, auto high) { return (low + high - 1) / 2; });
  Coordinates blocks;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    Thread start{middle};
    along(start.block, axis) = along(first, axis);
    for (const std::int64_t turn :
         turn_finder_.turns(geometry, start, axis, along(end, axis), steps_left)) {
      const std::int64_t threads = along(geometry.block, axis);
      blocks.at(axis).insert(blocks.at(axis).end(), {(turn - 1) / threads, turn / threads});
    }
    blocks.at(axis).push_back(along(middle, axis));
  }
  return blocks;
}

Thread Sampler::last_at_work(const Geometry& geometry) {
  // A guard may leave out the border. If none does, a block's first thread is the last to go idle.
  const Thread middle = middle_of(geometry);
  Thread inner;
  for (const Thread& other : {Thread{middle.block}, middle}) {
    inner = activity(geometry, other) > activity(geometry, inner) ? other : inner;
  }
  Thread last;
  const auto search = [&](Dim3 Thread::* level, const Dim3& extents) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      Thread start = inner;
      along(start.index, axis) = 0;
      // A corner block may have no work, as in a triangle.
      if (const Thread corner{last.block, start.index}; level == &Thread::index) {
        along(start.block, axis) = along(last.block, axis);
        start = activity(geometry, corner) > 0 ? corner : start;
      }
      const std::int64_t extent = along(extents, axis);
      along(last.*level, axis) =
          end_of_work(geometry, {start, level, axis}, along(start.*level, axis), extent - 1)
              .value_or(extent) -
          1;
    }
  };
  search(&Thread::block, geometry.grid);
  search(&Thread::index, geometry.block);
  return last;
}

}  // namespace smfit::checking

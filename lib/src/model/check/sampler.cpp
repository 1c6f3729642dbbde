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
  for (std::size_t axis = 0; axis < 3 && fits_within(count_up_to(first), end); ++axis) {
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

std::int64_t Ray::extent_in(const Geometry& geometry) const {
  return along(level == &Thread::block ? geometry.grid : geometry.block, axis);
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

Dim3 last_of(const Dim3& extents) {
  return {extents.x - 1, extents.y - 1, extents.z - 1};
}

Dim3 count_up_to(const Dim3& last) {
  return {last.x + 1, last.y + 1, last.z + 1};
}

std::set<std::uint64_t> addresses_in(const Trace& trace) {
  std::set<std::uint64_t> addresses;
  trace.global.for_each([&](std::uint64_t address, auto&) { addresses.insert(address); });
  return addresses;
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

Trace Sampler::trace_of(const Geometry& geometry, const Thread& thread) {
  Trace trace = new_trace();
  run_threads(geometry, {&thread, 1}, trace);
  return trace;
}

Trace Sampler::trace_of(const Geometry& geometry, std::span<const Dim3> blocks) {
  Trace trace = new_trace();
  run_blocks(geometry, blocks, trace);
  return trace;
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

Coordinates Sampler::turning_blocks(const Geometry& geometry) {
  const Dim3 middle = middle_of(geometry).block;
  Coordinates blocks;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    for (const std::int64_t turn : turn_finder_.turns(geometry, {middle}, axis, steps_left)) {
      const std::int64_t threads = along(geometry.block, axis);
      blocks.at(axis).insert(blocks.at(axis).end(), {(turn - 1) / threads, turn / threads});
    }
    blocks.at(axis).push_back(along(middle, axis));
  }
  return blocks;
}

}  // namespace smfit::checking

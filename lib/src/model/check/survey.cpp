#include "model/check/survey.hpp"

#include <algorithm>
#include <utility>

#include "model/check/lost_sums.hpp"
#include "model/check/work_end.hpp"
#include "model/geometry.hpp"

namespace smfit::checking {
namespace {

// In steps.
constexpr std::int64_t whole_launch_steps = 1'500'000;
constexpr std::int64_t sample_steps = 1'500'000;

/// Of a slow block of independent threads, only those at its edges.
std::int64_t run_sample(Sampler& sampler, const Geometry& geometry, const Dim3& block,
                        Survey& seen) {
  if (!sampler.analysis.shape_use.threads_are_independent ||
      seen.block_steps <= whole_block_steps) {
    const std::int64_t steps = sampler.run_blocks(geometry, {&block, 1}, seen.trace);
    seen.block_steps = std::max(seen.block_steps, steps);
    return steps;
  }
  const bool is_very_slow = seen.block_steps > 200 * whole_block_steps;
  Coordinates coordinates;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::int64_t extent = along(geometry.block, axis);
    coordinates.at(axis) =
        within(extent, {0, extent - 1, along(seen.last_at_work.index, axis), is_very_slow ? 0 : 1,
                        along(middle_of(geometry).index, axis)});
  }
  std::vector<Thread> threads;
  for (const Dim3& index : points_of(coordinates)) {
    threads.push_back({block, index});
  }
  return sampler.run_threads(geometry, threads, seen.trace);
}

/// The blocks in order of how likely each is to show a fault.
std::vector<Dim3> sample_blocks(Sampler& sampler, const Geometry& geometry,
                                const Dim3& last_at_work) {
  constexpr std::int64_t most_turning_blocks = 8;
  const Dim3 last = last_of(geometry.grid);
  std::vector<Dim3> blocks{{0, 0, 0}, last_at_work, last};
  for (const Dim3& far : {per_axis(last, {}, detail::least<std::int64_t>), last_at_work}) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      along(blocks.emplace_back(Dim3{0, 0, 0}), axis) = along(far, axis);
    }
    blocks.push_back(middle_of(geometry).block);
  }
  std::ranges::copy(thinned(points_of(sampler.turning_blocks(geometry)), most_turning_blocks),
                    std::back_inserter(blocks));
  std::vector<Dim3> distinct;
  std::ranges::copy_if(blocks, std::back_inserter(distinct),
                       [&](const Dim3& one) { return std::ranges::count(distinct, one) == 0; });
  return distinct;
}

/// Where the launch has more threads than there are elements for them to update, runs so many.
void crowd_scattered_updates(Sampler& sampler, const Geometry& geometry,
                             const std::vector<Dim3>& done, Survey& seen) {
  const auto is_short = [&](const auto& entry) {
    return entry.second.threads <= entry.second.elements &&
           entry.second.elements < volume(threads_of(geometry));
  };
  std::int64_t steps = 0;
  for (Dim3 block{0, 0, 0};
       block.x < geometry.grid.x && steps < 8 * sample_steps && seen.trace.is_finished &&
       sampler.analysis.shape_use.threads_are_independent &&
       !seen.trace.has(ptx::Event::data_race) &&
       std::ranges::any_of(seen.trace.scattered_updates, is_short);
       ++block.x) {
    steps += std::ranges::count(done, block) == 0
                 ? sampler.run_blocks(geometry, {&block, 1}, seen.trace)
                 : 0;
  }
}

}  // namespace

Survey survey(Sampler& sampler, const Geometry& geometry) {
  Survey seen{sampler.new_trace()};
  seen.last_at_work = last_at_work(sampler, geometry);
  if (sampler.analysis.shape_use.threads_are_independent) {
    Trace scratch = sampler.new_trace();
    // By itself, a thread takes about five times the steps that it takes among others.
    seen.block_steps = sampler.run_threads(geometry, {&seen.last_at_work, 1}, scratch) *
                       volume(geometry.block) / 5;
    if (!scratch.is_finished) {
      seen.trace = std::move(scratch);
      return seen;
    }
  }
  sampler.options.is_judging = true;
  std::vector<Dim3> done;
  std::int64_t steps = 0;
  for (const Dim3& block : sample_blocks(sampler, geometry, seen.last_at_work.block)) {
    // The first and the last block at work are run in any case, and a third if there is room.
    const bool has_room = 2 * steps < sampler.steps_left &&
                          2 * seen.trace.global.size_bytes() < ptx::most_memory_bytes;
    if (seen.trace.is_finished &&
        (done.size() < 2 || (done.size() == 2 && has_room) || steps < sample_steps)) {
      steps += run_sample(sampler, geometry, done.emplace_back(block), seen);
    }
  }
  seen.has_whole_block =
      !sampler.analysis.shape_use.threads_are_independent || seen.block_steps <= whole_block_steps;
  seen.is_whole =
      seen.has_whole_block &&
      (std::ssize(done) == volume(geometry.grid) ||
       real_volume(geometry.grid) * static_cast<double>(seen.block_steps) <= whole_launch_steps);
  if (seen.is_whole && seen.trace.is_finished) {
    std::vector<Dim3> others = points_between({0, 0, 0}, geometry.grid);
    std::erase_if(others, [&](const Dim3& block) { return std::ranges::count(done, block) > 0; });
    sampler.run_blocks(geometry, others, seen.trace);
  } else {
    crowd_scattered_updates(sampler, geometry, done, seen);
  }
  excuse_lost_sums(sampler, geometry, done, seen.trace);
  sampler.options.is_judging = false;
  return seen;
}

}  // namespace smfit::checking

// The machine with a budget, and the ways in which the checker's parts run it.
#pragma once

#include "model/check/turns.hpp"

namespace smfit::checking {

using ptx::Trace;

/// The blocks, or threads, with one coordinate from each list.
using Coordinates = std::array<std::vector<std::int64_t>, 3>;
[[nodiscard]] std::vector<Dim3> points_of(Coordinates coordinates);
/// All from `first`, and before `end`.
[[nodiscard]] std::vector<Dim3> points_between(const Dim3& first, const Dim3& end);

/// Those from 0 and below `extent`.
[[nodiscard]] std::vector<std::int64_t> within(std::int64_t extent,
                                               std::vector<std::int64_t> positions);

/// At most so many, evenly spread.
[[nodiscard]] std::vector<Dim3> thinned(const std::vector<Dim3>& points, std::int64_t most);

/// One direction in which a launch could be longer.
struct Ray {
  Thread start;
  Dim3 Thread::* level = nullptr;  ///< the block's index or the thread's
  std::size_t axis = 0;

  [[nodiscard]] Thread at(std::int64_t position) const;
  [[nodiscard]] std::int64_t extent_in(const Geometry& geometry) const;
};

class Sampler {
 public:
  /// A thread that makes this many accesses is at work, however many more it would make.
  static constexpr std::int64_t busy_accesses = 48;

  Sampler(const ptx::Analysis& kernel, ptx::Inputs given);
  Sampler(const Sampler&) = delete;
  Sampler& operator=(const Sampler&) = delete;

  [[nodiscard]] Trace new_trace() const { return machine_.new_trace(); }
  /// Both return the steps taken.
  std::int64_t run_threads(const Geometry& geometry, std::span<const Thread> threads, Trace& trace);
  std::int64_t run_blocks(const Geometry& geometry, std::span<const Dim3> blocks, Trace& trace);
  /// What they do by themselves.
  [[nodiscard]] Trace trace_of(const Geometry& geometry, const Thread& thread);
  [[nodiscard]] Trace trace_of(const Geometry& geometry, std::span<const Dim3> blocks);

  /// The start of what one thread does by itself.
  [[nodiscard]] Trace run_briefly(const Geometry& geometry, const Thread& thread,
                                  std::int64_t most_accesses = busy_accesses,
                                  std::int64_t steps = 50'000);
  /// Its accesses to global memory, or busy_accesses.
  [[nodiscard]] std::int64_t activity(const Geometry& geometry, const Thread& thread);
  /// Along each axis, the middle block and those on both sides of each turn.
  [[nodiscard]] Coordinates turning_blocks(const Geometry& geometry);

  const ptx::Analysis& analysis;
  ptx::Inputs inputs;
  ptx::RunOptions options;
  std::int64_t steps_left = 0;

 private:
  ptx::Machine machine_;
  TurnFinder turn_finder_;
};

/// Along each axis.
[[nodiscard]] Dim3 threads_of(const Geometry& geometry);

/// The last block or thread of so many, and the other way round.
[[nodiscard]] Dim3 last_of(const Dim3& extents);
[[nodiscard]] Dim3 count_up_to(const Dim3& last);

/// All that were touched in global memory.
[[nodiscard]] std::set<std::uint64_t> addresses_in(const Trace& trace);

/// In the middle of the launch, where no guard at an edge stops it.
[[nodiscard]] Thread middle_of(const Geometry& geometry);

}  // namespace smfit::checking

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

  /// The start of what one thread does by itself.
  [[nodiscard]] Trace run_briefly(const Geometry& geometry, const Thread& thread,
                                  std::int64_t most_accesses = busy_accesses,
                                  std::int64_t steps = 50'000);
  /// Its accesses to global memory, or busy_accesses.
  [[nodiscard]] std::int64_t activity(const Geometry& geometry, const Thread& thread);
  /// Where a guard makes threads idle, between two positions; absent if it does not.
  [[nodiscard]] std::optional<std::int64_t> end_of_work(const Geometry& geometry, const Ray& ray,
                                                        std::int64_t low, std::int64_t high);
  /// Likewise beyond `low`, however far, and for good.
  [[nodiscard]] std::optional<std::int64_t> end_of_work(const Geometry& geometry, const Ray& ray,
                                                        std::int64_t low);
  /// A thread beyond that block along the axis that does more than its like there.
  [[nodiscard]] std::optional<Thread> resumption(const Geometry& geometry, const Thread& idle,
                                                 std::size_t axis);
  [[nodiscard]] bool has_steady_turns() const { return turn_finder_.is_steady(); }
  /// Along each axis, the middle block and those on both sides of each turn, from `first` and
  /// before `end`.
  [[nodiscard]] Coordinates turning_blocks(const Geometry& geometry, const Dim3& first,
                                           const Dim3& end);
  /// The last thread of the launch that has work, as far as each axis shows by itself.
  [[nodiscard]] Thread last_at_work(const Geometry& geometry);

  const ptx::Analysis& analysis;
  ptx::Inputs inputs;
  ptx::RunOptions options;
  std::int64_t steps_left = 0;

 private:
  /// How far past a block work is looked for. Much further, an index of few bits would wrap.
  [[nodiscard]] std::int64_t horizon(const Geometry& geometry, std::size_t axis,
                                     std::int64_t block) const;
  /// It makes more than so many accesses, and not by an index that has overflowed.
  [[nodiscard]] bool is_busier(const Geometry& geometry, const Thread& thread,
                               std::int64_t accesses);

  ptx::Machine machine_;
  TurnFinder turn_finder_;
};

/// Along each axis.
[[nodiscard]] Dim3 threads_of(const Geometry& geometry);

/// In the middle of the launch, where no guard at an edge stops it.
[[nodiscard]] Thread middle_of(const Geometry& geometry);

}  // namespace smfit::checking

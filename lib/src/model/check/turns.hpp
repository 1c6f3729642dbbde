// Where along a launch its threads may start to act otherwise: a comparison on their index goes the
// other way, or a quotient of it moves on. A sample that has both sides of each turn has every kind
// of thread.
#pragma once

#include "machine/machine.hpp"

namespace smfit::checking {

using ptx::Geometry;
using ptx::Thread;

/// It follows the arithmetic on indices and arguments alone, straight through all branches.
class TurnFinder {
 public:
  /// Both must outlive it.
  TurnFinder(const ptx::Program& program, const ptx::Inputs& inputs);

  /// The threads that differ from the one before them, on the line through `start` along `axis`.
  /// They are counted along that axis of the whole launch. Of what turns again and again, it finds
  /// the first turns.
  [[nodiscard]] std::set<std::int64_t> turns(const Geometry& geometry, const Thread& start,
                                             std::size_t axis, std::int64_t& steps_left);

 private:
  struct Step {
    const ptx::Instruction* instruction = nullptr;
    ptx::Operation operation;
    bool may_turn = false;
  };

  /// A number for each step that may turn.
  [[nodiscard]] std::vector<ptx::Bits> course_of(const Geometry& geometry, const Thread& thread);

  const ptx::Program& program_;
  const ptx::Inputs& inputs_;
  std::vector<Step> steps_;
  std::vector<ptx::Bits> registers_;
};

/// The thread at that count along an axis of the launch, and like `thread` along the others.
[[nodiscard]] Thread thread_at(const Geometry& geometry, Thread thread, std::size_t axis,
                               std::int64_t count);

/// The first position in (low, high] at which `holds` is false. It holds at `low`, not at `high`.
template <class Holds>
[[nodiscard]] std::int64_t first_failing(std::int64_t low, std::int64_t high, const Holds& holds) {
  while (high - low > 1) {
    const std::int64_t middle = low + (high - low) / 2;
    (holds(middle) ? low : high) = middle;
  }
  return high;
}

}  // namespace smfit::checking

// What two sets of runs did to memory, side by side.
#pragma once

#include "model/check/sampler.hpp"

namespace smfit::checking {

/// A cell that the two leave unlike.
struct Witness {
  std::uint64_t address = 0;
  std::size_t pc = 0;
  bool is_of_old = false;  ///< if only one wrote it, which
};

struct Difference {
  bool is_none = true;
  bool has_same_bits = true;  ///< not even the rounding of a sum differs
  /// Both store other values there, and no thread that was not run could change that.
  std::optional<Witness> unlike;
  /// Only one changes it. A thread of the other that was not run might.
  std::optional<Witness> lone;
};

/// With `is_whole`, every thread of both was run.
[[nodiscard]] Difference difference_between(Trace& old_trace, Trace& new_trace, bool is_whole);

/// None if `outer` does all that `inner` does, and no other thread could add to it.
[[nodiscard]] Difference difference_within(Trace& inner, Trace& outer, bool is_inner_old);

/// The addresses of what it leaves in memory, in order.
[[nodiscard]] std::vector<std::uint64_t> results_of(const Trace& trace);

}  // namespace smfit::checking

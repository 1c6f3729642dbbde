// Runs as much of one launch as is needed to judge it.
#pragma once

#include "model/check/sampler.hpp"

namespace smfit::checking {

/// Past this many steps, a block of independent threads is only sampled.
inline constexpr std::int64_t whole_block_steps = 150'000;

struct Survey {
  Trace trace;
  std::int64_t block_steps = 0;  ///< what its busiest block took, or would take
  bool is_whole = false;         ///< every thread was run
  bool has_whole_block = false;  ///< every thread of some block was
  Thread last_at_work;
  /// With an argument guessed from the problem, the kernel's guard ends the work short of it.
  bool guess_falls_short = false;
};

[[nodiscard]] Survey survey(Sampler& sampler, const Geometry& geometry);

}  // namespace smfit::checking

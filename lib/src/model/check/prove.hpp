// The only source of an `ok` that is proved. docs/soundness.md has the argument.
#pragma once

#include "model/check/survey.hpp"

namespace smfit::checking {

struct Proof {
  bool holds = false;
  /// Where it does not: threads, or pairs of them, that may show a fault when they are run.
  std::vector<std::vector<Thread>> suspects;
};

/// For a run of every thread: other data and other orders do what it did, and it had no fault.
[[nodiscard]] bool stands_for_all_runs(const Sampler& sampler, const Trace& whole);

[[nodiscard]] Proof prove(const Sampler& sampler, const Geometry& geometry, const Survey& seen);

}  // namespace smfit::checking

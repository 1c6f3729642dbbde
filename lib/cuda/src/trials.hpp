// Times several launches from the same memory, and compares what each leaves there with the first.
// Every --measure and every tune goes through it.
#pragma once

#include <functional>

#include "saved_memory.hpp"
#include "trial_result.hpp"

namespace smfit::cuda {

struct Contender {
  /// Enqueues it once, and returns what the launch did.
  std::function<cudaError_t()> launch;
  /// Either may enqueue work around it, which is not timed.
  std::function<void()> before = [] {};
  std::function<void()> after = [] {};
};

struct TrialRules {
  cudaStream_t stream = nullptr;
  double tolerance = usual_tolerance;
  /// The kernel may run on its own output, so short ones are timed several in a row. They are also
  /// timed if their outputs cannot be compared.
  bool may_repeat = false;
  /// Told of each contender before it runs.
  std::function<void(std::size_t)> on_turn = [](std::size_t /*index*/) {};
};

struct Trials {
  Comparing comparing = Comparing::done;
  std::vector<TrialResult> results;
};

/// It leaves the regions as they were. Without any, it only times. Throws GpuError if the first
/// contender is refused or any faults, after which the context may be lost.
[[nodiscard]] Trials run_trials(const std::vector<Region>& regions,
                                const std::vector<Contender>& contenders, const TrialRules& rules);

}  // namespace smfit::cuda

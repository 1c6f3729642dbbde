// A launch to a verdict, and two launches to the same result or not. It knows nothing of time.
#pragma once

#include <smfit/check.hpp>

#include "model/check/bench.hpp"
#include "model/check/inputs.hpp"

namespace smfit::checking {

/// The steps of the machine that all answers of one Checker may take: about two seconds' worth.
inline constexpr std::int64_t most_steps = 120'000'000;

struct Judgement {
  Verdict verdict = Verdict::unknown;
  Basis basis = Basis::sampled;
  std::vector<Fault> faults;
  std::vector<Problem> problems;
  std::string reason;
  /// The verdict is unknown since some data, or the arguments as they were guessed, give a fault.
  bool suspects_fault = false;
  double reached_share = 1;  ///< of the work
  std::optional<Dim3> needed_grid;  ///< if the grid is what leaves work undone
  bool waits_for_grid = false;

  std::int64_t block_steps = 0;
  std::set<std::pair<ptx::Event, std::size_t>> open_events;
};

/// For one kernel with one set of arguments. The device and the code must outlive it. Each launch
/// needs a grid.
class Checker {
 public:
  Checker(const Device& device, const Kernel& kernel, const KernelCode& code,
          std::span<const Guess> guesses, const std::optional<Work>& work);

  /// With `block_alone`, the grid and the sizes are made up, so only faults within a block count.
  [[nodiscard]] const Judgement& judge(const Launch& launch, bool block_alone = false);
  [[nodiscard]] ResultComparison compare(const Launch& old_launch, const Launch& launch);
  [[nodiscard]] std::vector<SizeLimit> size_limits(const Launch& launch) const;

  /// The dynamic shared memory that the launch would use if it had enough; absent if not known.
  [[nodiscard]] std::optional<std::int64_t> needed_dynamic_bytes(const Launch& launch);
  /// The blocks along an axis of the grid that the kernel's guards admit; absent if it has none.
  [[nodiscard]] std::optional<std::int64_t> admitted_blocks(const Launch& launch, std::size_t axis);

  [[nodiscard]] bool is_exhausted() const { return bench_.steps_left <= 0; }
  /// Lets the next answers take at most so many steps, of those that are left.
  void ration(std::int64_t steps);

 private:
  [[nodiscard]] static Geometry geometry_of(const Launch& launch);
  [[nodiscard]] Judgement run(const Launch& launch, bool block_alone);
  void weigh(const Launch& launch, const ptx::Finding& finding, Judgement& judged) const;

  const Device& device_;
  Kernel kernel_;
  std::optional<Work> work_;
  Bench bench_;
  std::int64_t reserved_steps_ = 0;
  std::map<std::vector<std::int64_t>, Judgement> judgements_;
};

}  // namespace smfit::checking

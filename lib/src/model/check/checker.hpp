// A launch to a verdict, and two launches to the same result or not. It knows nothing of time.
#pragma once

#include <smfit/check.hpp>

#include "model/check/inputs.hpp"
#include "model/check/leftovers.hpp"
#include "model/check/work_end.hpp"

namespace smfit::checking {

/// The steps of the machine that all answers of one Checker may take: about two seconds' worth.
inline constexpr std::int64_t most_steps = 90'000'000;

struct Judgement {
  Verdict verdict = Verdict::unknown;
  Basis basis = Basis::sampled;
  std::vector<Fault> faults;
  std::vector<Problem> problems;
  std::string reason;
  std::vector<std::string> assumptions;
  bool assumes_lockstep = false;
  bool covers_every_block = false;  ///< by a proof, or by running them all
  /// The verdict is unknown since some data, or the arguments as they were guessed, give a fault.
  bool suspects_fault = false;
  double reached_share = 1;         ///< of the work
  std::optional<Dim3> needed_grid;  ///< if the grid is what leaves work undone
  bool waits_for_grid = false;

  bool has_made_up_sizes = false;  ///< so only faults within a block were looked for
  bool data_sizes_shared = false;  ///< data decides how much dynamic shared memory it needs
  bool shared_may_stray = false;   ///< in a block that was not run

  std::int64_t block_steps = 0;
  std::set<std::pair<ptx::Event, std::size_t>> open_events;

  [[nodiscard]] bool is_safe_to_run() const {
    return verdict != Verdict::wrong && !suspects_fault && !waits_for_grid;
  }
  /// A launch is not ok for having a block that is.
  [[nodiscard]] Verdict plain_verdict() const {
    return verdict == Verdict::ok && has_made_up_sizes ? Verdict::unknown : verdict;
  }
};

/// For one kernel with one set of arguments. The device and the code must outlive it. Each launch
/// needs a grid.
class Checker {
 public:
  Checker(const Device& device, const Kernel& kernel, const KernelCode& code,
          std::span<const Guess> guesses, const std::optional<Work>& work, bool has_grid);

  [[nodiscard]] const Judgement& judge(const Launch& launch);
  /// Saves judging `launch`, where it is proved to do just what `known` does.
  void relate(const Launch& known, const Launch& launch);
  [[nodiscard]] ResultComparison compare(const Launch& old_launch, const Launch& launch);
  [[nodiscard]] double most_elements_reached(const Launch& launch);
  /// For one that the GPU refuses, if it did not.
  [[nodiscard]] bool would_leave_work_undone(const Launch& refused);
  /// Whether `shorter` is rid of a fault only by leaving out the work at which it arises.
  [[nodiscard]] bool drops_faulty_work(const Launch& wrong, const Launch& shorter);
  /// The verdict for other arguments, which give all the sizes. It takes its steps from `steps`.
  [[nodiscard]] Judgement judge_with(ptx::Inputs inputs, const Launch& launch,
                                     const std::optional<Work>& work, std::int64_t& steps) const;
  [[nodiscard]] const Sampler& sampler() const { return sampler_; }
  [[nodiscard]] const Device& device() const { return device_; }
  [[nodiscard]] static Geometry geometry_of(const Launch& launch);

  /// The dynamic shared memory that the launch would use if it had enough; absent if not known.
  [[nodiscard]] std::optional<std::int64_t> needed_dynamic_bytes(const Launch& launch);
  /// `block_axis` is the one whose threads count along the grid's `axis`.
  [[nodiscard]] Admitted admitted(const Launch& launch, std::size_t axis,
                                  std::optional<std::size_t> block_axis);

  [[nodiscard]] bool has_made_up_sizes() const { return sizes_ == Sizes::made_up; }
  [[nodiscard]] bool takes_sizes_from_problem() const { return sizes_ == Sizes::from_problem; }
  [[nodiscard]] bool knows_buffer_sizes() const;
  [[nodiscard]] bool is_exhausted() const { return sampler_.steps_left + reserved_steps_ <= 0; }
  /// Lets the next answers take at most so many steps, of those that are left.
  void ration(std::int64_t steps);

 private:
  Checker(const Checker& like, ptx::Inputs inputs);

  [[nodiscard]] Judgement run(const Launch& launch);
  [[nodiscard]] Judgement run_code(const Launch& launch);
  void add_leftovers(const Geometry& geometry, Survey& seen, Judgement& judged);
  void weigh(const Launch& launch, const ptx::Finding& finding, Judgement& judged) const;

  const Device& device_;
  Kernel kernel_;
  std::optional<Work> work_;
  bool has_grid_;
  bool has_addresses_;  ///< the buffers are where a real run had them
  Sampler sampler_;
  std::vector<Fault> argument_faults_;
  Sizes sizes_ = Sizes::given;
  std::int64_t reserved_steps_ = 0;
  std::map<std::vector<std::int64_t>, Judgement> judgements_;
};

}  // namespace smfit::checking

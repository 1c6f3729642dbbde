// Whether a whole run of the program gave the results of its plain runs.
#pragma once

#include "tune/program_kernel.hpp"
#include "tune/whole_run.hpp"

namespace smfit::tuning {

struct Likeness {
  std::string difference;    ///< the first that was found; empty if there is none
  bool is_identical = true;  ///< bit for bit
  /// The results that were let pass only because they differ as much between plain runs.
  std::int64_t varying_count = 0;
};

/// As one run's board has it.
struct KeptResult {
  const recorder::Result* facts = nullptr;
  std::span<const std::byte> content;
};

class ResultComparer {
 public:
  /// The kernels are those of the reference. Both must outlive it.
  ResultComparer(const WholeRun& reference, std::span<ProgramKernel> kernels, double tolerance)
      : reference_(reference), kernels_(kernels), tolerance_(tolerance) {}

  /// What was copied from the GPU, or lay in memory. `plain` are further runs like the reference.
  [[nodiscard]] Likeness compare_data(std::span<const WholeRun> plain, const WholeRun& run);

 private:
  [[nodiscard]] const BufferTypes& types_of(const recorder::Result& result);
  [[nodiscard]] Mismatch mismatch_of(const KeptResult& expected, const KeptResult& found,
                                     double tolerance, std::int64_t enough);
  void compare_result(const KeptResult& expected, std::span<const KeptResult> plain,
                      const KeptResult& found, Likeness& likeness);

  const WholeRun& reference_;
  std::span<ProgramKernel> kernels_;
  double tolerance_;
  /// By an allocation's address and size, or a variable's name.
  std::map<std::tuple<std::uint64_t, std::uint64_t, std::string>, BufferTypes> types_;
};

}  // namespace smfit::tuning

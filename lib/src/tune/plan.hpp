// What to try at the launches that share lines of source, worked out with no GPU between two runs
// of the program.
#pragma once

#include "tune/program_kernel.hpp"

namespace smfit::tuning {

/// One change to the source: another block and grid, or a launch bound.
struct Change {
  Reshaping reshaping;
  std::optional<BoundOption> bound;
  std::map<const ProgramKernel*, std::shared_ptr<const std::string>> cubins;  ///< of a bound
  /// If it is only a lead: the one launch that it is for. It may be wrong for other data or
  /// arguments, so it is timed but never handed over.
  const Recorded* lead_of = nullptr;
  bool has_faulted = false;
  bool is_withdrawn = false;  ///< it is not to be run

  /// What the recorder needs to launch the kernel with it, but for the binary's hash.
  [[nodiscard]] RuledCode code_for(ProgramKernel& kernel) const;
};

/// A launch of the program's at which the changes are run and timed.
struct Probe {
  ProgramKernel* kernel = nullptr;
  const Recorded* recorded = nullptr;
  std::vector<bool> may_run;               ///< by change, as the checker has it
  std::vector<cuda::TrialResult> results;  ///< its own and one for each change, once it is tried
  std::string obstacle;                    ///< why it could not be
};

/// A kernel's launches with one grid.
struct GridUse {
  ProgramKernel* kernel = nullptr;
  Dim3 grid;
  std::vector<const Recorded*> launches;  ///< the longest-running first
  double time_us = 0;
};

/// For the launches with one block, of kernels that share their launch sites. The lines that are
/// written there reach them all.
struct Plan {
  std::vector<ProgramKernel*> kernels;  ///< the longest-running first
  Dim3 block;
  std::vector<GridUse> uses;
  std::vector<Change> changes;
  std::vector<Probe> probes;  ///< a kernel's typical launch comes before its others
  /// Why a kernel has nothing to try, or no other block.
  std::map<const ProgramKernel*, Note> notes;
  bool bars_bounds = false;
  std::size_t group = 0;  ///< plans of different groups have no kernel in common
};

/// Says what is under way, and returns whether to go on. Any thread may call it.
using Progress = std::function<bool(std::string_view step)>;

/// The checker takes up to 300 MB a thread.
inline constexpr std::size_t most_checking_threads = 8;

/// One for the usual block of each wanted kernel. The launches need their sites.
[[nodiscard]] std::vector<Plan> plans_for(std::span<ProgramKernel> kernels,
                                          const Environment& environment, const Progress& goes_on);

}  // namespace smfit::tuning

// One kernel of the user's program: its launches, its code, and what the checker says of changing
// them.
#pragma once

#include "ask/kernel_source.hpp"
#include "summary/stores.hpp"
#include "tune/session.hpp"

namespace smfit::tuning {

class ProgramKernel {
 public:
  /// All its launches on one kind of GPU, the longest-running first.
  std::vector<Recorded> launches;
  std::optional<KernelSource> source;  ///< absent if its code was not found
  bool is_wanted = false;              ///< launches are to be proposed for it, and timed

  [[nodiscard]] const CompiledKernel& compiled() const { return launches.front().kernel; }
  [[nodiscard]] bool is_kernel_of(const Recorded& recorded) const;
  /// It has no analysis if the PTX is missing or cannot be read. The rest needs one.
  [[nodiscard]] const KernelCode& code();
  [[nodiscard]] const ptx::Stores& stores();
  [[nodiscard]] std::vector<ptx::PointerArgument> pointers_of(const Recorded& recorded);

  /// Why this launch is neither tried nor changed, whatever the checker says.
  [[nodiscard]] std::optional<Note> obstacle_to(const Recorded& recorded);
  /// With that launch as the old one.
  [[nodiscard]] Request request_at(const Recorded& recorded);
  /// The bits of its arguments that the checker's answers rest on, but for addresses.
  [[nodiscard]] std::vector<std::byte> argument_mask_of(const Recorded& recorded);

  /// Whether the new shape gives this launch's result. `differs` also stands for one that is not
  /// safe to run. Launches that the checker cannot tell apart are checked once.
  [[nodiscard]] SameResult check(const Recorded& recorded, const LaunchShape& shape);
  /// Whether the launch keeps its very threads, none of which can tell where its block ends. That
  /// holds for any arguments, and for any smaller grid that needs no rounding.
  [[nodiscard]] bool keeps_threads(const Recorded& recorded, const Reshaping& reshaping);

 private:
  std::optional<KernelCode> code_;
  std::optional<ptx::Stores> stores_;
  std::map<std::string, SameResult> checked_;
};

/// The longest-running first.
[[nodiscard]] std::vector<ProgramKernel> kernels_of(const std::vector<Recorded>& launches,
                                                    const TuneQuestion& question,
                                                    const Environment& environment);

}  // namespace smfit::tuning

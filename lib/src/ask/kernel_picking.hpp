// The kernels that a question picks in its files, as each of its GPUs would get them.
#pragma once

#include "ask/gpus.hpp"
#include "ask/inputs.hpp"

namespace smfit {

struct PickedKernel {
  CompiledKernel compiled;
  KernelImage image;  ///< without code if the file has none
  /// How it was come by, and what the file lacks.
  std::vector<Note> notes;
  std::optional<Problem> no_code;  ///< for a recorded launch that this GPU could not load
};

/// Reads the file once for all GPUs, as it may be a pipe.
[[nodiscard]] std::vector<PickedKernel> pick_kernels(const std::vector<NamedGpu>& gpus,
                                                     const KernelOptions& options,
                                                     const Environment& environment);

/// Every launch of a profile or recording that the pattern matches, the longest-running first, with
/// the figures of that run. Empty if the inputs hold neither.
[[nodiscard]] std::vector<PickedKernel> pick_launches(const NamedGpu& gpu,
                                                      const KernelOptions& options,
                                                      const Environment& environment);

/// What took longest comes first, and of launches without a time, the commonest.
void sort_by_time(std::vector<CompiledKernel>& kernels);

}  // namespace smfit

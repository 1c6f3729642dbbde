// The kernels that a question picks in its files, as each of its GPUs would get them.
#pragma once

#include "ask/gpus.hpp"
#include "ask/inputs.hpp"

namespace smfit {

struct PickedKernel {
  std::size_t gpu_index = 0;
  CompiledKernel compiled;
  KernelImage image;  ///< without code if the file has none
  /// How it was come by, and what the file lacks.
  std::vector<Note> notes;
  std::optional<Problem> no_code;  ///< for a recorded launch that this GPU could not load
};

enum class Picking {
  one_kernel,
  /// Those of a profile or recording that the pattern matches, the longest-running first, with the
  /// figures of that run. If the inputs hold none, it is as one_kernel.
  every_launch
};

/// In the order of the GPUs. Reads the file once for them all, as it may be a pipe.
[[nodiscard]] std::vector<PickedKernel> pick_kernels(const std::vector<NamedGpu>& gpus,
                                                     const KernelOptions& options,
                                                     const Environment& environment,
                                                     Picking picking = Picking::one_kernel);

/// What took longest comes first, and of launches without a time, the commonest.
void sort_by_time(std::vector<CompiledKernel>& kernels);

}  // namespace smfit

// From the kernel that a question describes to the kernel on each of its GPUs.
#pragma once

#include "ask/kernel_picking.hpp"
#include "ask/query_arguments.hpp"

namespace smfit {

/// All that is known of a kernel on one GPU, before a launch is chosen.
struct KernelSource {
  Device device;
  Kernel kernel;
  DynamicShared dynamic_shared;
  /// Which kernel was read, and what its file could not tell.
  std::vector<Note> notes;
  /// The options that name the GPU and the file again.
  BaseArguments base;
  KernelImage image;
  CompiledKernel compiled;
  /// The launch that a profile shows, if --from has one.
  std::optional<Launch> profiled;
  std::optional<Problem> no_code;  ///< as in PickedKernel
};

[[nodiscard]] std::vector<KernelSource> kernel_on_each_gpu(const GpuOptions& gpus,
                                                           const KernelOptions& options,
                                                           const Environment& environment,
                                                           Picking picking = Picking::one_kernel);

/// Reads its PTX, or says why that cannot be done.
[[nodiscard]] KernelCode code_of(const KernelSource& source, const KernelOptions& options);
/// Those that were typed, or else those that were recorded.
[[nodiscard]] KernelCode with_arguments(KernelCode code, const KernelSource& source,
                                        const KernelOptions& options);

}  // namespace smfit

// From the GPUs that a question names to devices.
#pragma once

#include <smfit/ask.hpp>

namespace smfit {

struct NamedGpu {
  Device device;
  /// Named as sm_XYa.
  bool architecture_specific = false;
  /// The options that name it again.
  std::vector<std::string> arguments;
};

/// The content of a device file or budget.
[[nodiscard]] std::string text_of(const Input& input, const Environment& environment);

[[nodiscard]] DeviceDatabase database_of(const GpuOptions& gpus, const Environment& environment);

/// The GPUs named, or else the local one. Throws GpuError if that is needed and missing.
[[nodiscard]] std::vector<NamedGpu> named_gpus(const GpuOptions& gpus,
                                               const Environment& environment);

/// With no GPU named, a profile's own comes before this machine's.
[[nodiscard]] GpuOptions or_profiled_gpu(GpuOptions gpus, const KernelOptions& options,
                                         const Environment& environment);

/// The N of "local:N". Throws InputError for any other GPU.
[[nodiscard]] int required_local_ordinal(const std::string& name);

/// Makes the local GPU named (or the first) current, and returns it as the runtime reports it.
[[nodiscard]] Device use_local_gpu(const GpuOptions& gpus, const Environment& environment);

}  // namespace smfit

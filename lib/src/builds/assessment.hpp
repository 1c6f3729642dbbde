// How a compiled kernel fills an SM, at the launch that is known or assumed for it.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include <smfit/builds.hpp>

namespace smfit {

/// For a kernel that neither requires nor bounds its block.
inline constexpr int assumed_block_threads = 256;

/// Kernels that cannot launch come first, then low occupancy, spills and heavy use of resources.
[[nodiscard]] bool is_worse(const AssessedKernel& a, const AssessedKernel& b);

class Assessor {
 public:
  /// Without `gpus`, each kernel is judged on the architecture that it was compiled for, or on
  /// the GPU that it was profiled on.
  Assessor(DeviceDatabase database, std::vector<Device> gpus, LaunchChoice options);

  [[nodiscard]] const std::vector<Device>& gpus() const { return devices_->gpus; }

  /// A budget's launch wins over the options', and that over the kernel's own.
  [[nodiscard]] Assessment assess(const CompiledKernel& kernel,
                                  std::optional<std::size_t> gpu_index,
                                  const LaunchChoice& budget = {}) const;

 private:
  [[nodiscard]] std::shared_ptr<const Device> device_for(
      const CompiledKernel& kernel, std::optional<std::size_t> gpu_index) const;

  struct Devices {
    DeviceDatabase database;
    std::vector<Device> gpus;
  };
  std::shared_ptr<const Devices> devices_;  // shared with the assessments
  LaunchChoice options_;
};

}  // namespace smfit

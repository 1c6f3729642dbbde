// The runtime API loads compiled code only from CUDA 12.8 on. All else needs just 12.0.
#pragma once

#include <memory>
#include <string>

#include <cuda_runtime_api.h>

namespace smfit::cuda {

/// Whether both the toolkit that built this and the runtime in use are that new.
[[nodiscard]] bool can_load_libraries();

/// A cubin, fat binary or PTX on the current device. With an older toolkit, making one throws
/// GpuError.
class Library {
 public:
  explicit Library(const std::string& image);

  /// What loading returned. Loading is lazy, so a refusal can also come with a kernel's first use.
  [[nodiscard]] cudaError_t status() const { return status_; }
  [[nodiscard]] unsigned kernel_count() const { return kernel_count_; }
  /// What the runtime's functions take in place of a __global__ function; null if there is none.
  [[nodiscard]] const void* kernel(const std::string& name) const;

  /// The memory of one of its variables; null if there is none.
  [[nodiscard]] void* variable(const std::string& name) const;

 private:
  std::shared_ptr<void> handle_;
  cudaError_t status_ = cudaSuccess;
  unsigned kernel_count_ = 0;
};

}  // namespace smfit::cuda

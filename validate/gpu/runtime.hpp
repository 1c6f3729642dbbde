// Calls of the CUDA runtime on the current device. Failures throw GpuError.
#pragma once

#include <cstdint>

#include <smfit/cuda/check.hpp>

namespace smfit::gpu {

using detail::check_cuda;

[[nodiscard]] inline int device_attribute(cudaDeviceAttr attribute) {
  int device = 0;
  int value = 0;
  check_cuda(cudaGetDevice(&device), "cudaGetDevice");
  check_cuda(cudaDeviceGetAttribute(&value, attribute, device), "cudaDeviceGetAttribute");
  return value;
}

inline void set_attribute(const void* kernel, cudaFuncAttribute attribute, std::int64_t value) {
  check_cuda(cudaFuncSetAttribute(kernel, attribute, static_cast<int>(value)),
             "cudaFuncSetAttribute");
}

/// Lets the kernel have all the shared memory that a block can.
inline void opt_in_to_shared_memory(const void* kernel, std::int64_t static_bytes) {
  set_attribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin) - static_bytes);
}

[[nodiscard]] inline int api_blocks_per_sm(const void* kernel, std::int64_t threads,
                                           std::int64_t dynamic_bytes) {
  int blocks = 0;
  check_cuda(
      cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, static_cast<int>(threads),
                                                    static_cast<std::size_t>(dynamic_bytes)),
      "cudaOccupancyMaxActiveBlocksPerMultiprocessor");
  return blocks;
}

}  // namespace smfit::gpu

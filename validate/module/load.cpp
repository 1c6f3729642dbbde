#include "gpu/runtime.hpp"
#include "libraries.hpp"
#include "module/readings.hpp"

namespace smfit::validate {
namespace {

KernelReading read_loaded_kernel(const void* kernel, const cudaFuncAttributes& attributes,
                                 const KernelProbe& probe) {
  gpu::opt_in_to_shared_memory(kernel, static_cast<std::int64_t>(attributes.sharedSizeBytes));
  KernelReading reading{attributes.binaryVersion,
                        attributes.numRegs,
                        attributes.sharedSizeBytes,
                        attributes.maxThreadsPerBlock,
                        {}};
  for (const ProbedLaunch& launch : probe.launches) {
    int blocks = 0;
    const cudaError_t status = cudaOccupancyMaxActiveBlocksPerMultiprocessor(
        &blocks, kernel, launch.threads, static_cast<std::size_t>(launch.dynamic_shared_bytes));
    reading.blocks_per_sm.push_back(status == cudaSuccess ? std::optional(blocks) : std::nullopt);
  }
  return reading;
}

}  // namespace

ModuleReading read_loaded_module(std::string_view image, std::span<const KernelProbe> probes) {
  const cuda::Library library{std::string(image)};  // a copy, as an archive does not align it
  ModuleReading reading;
  reading.kernel_count = library.kernel_count();
  cudaError_t status = library.status();
  // Loading is lazy, so a module that the driver refuses can also fail in this loop.
  for (std::size_t i = 0; i < probes.size() && status == cudaSuccess; ++i) {
    const void* kernel = library.kernel(probes[i].name);
    cudaFuncAttributes attributes{};
    if (kernel == nullptr) {
      reading.kernels.emplace_back();
    } else if (status = cudaFuncGetAttributes(&attributes, kernel); status == cudaSuccess) {
      reading.kernels.emplace_back(read_loaded_kernel(kernel, attributes, probes[i]));
    }
  }
  if (status != cudaSuccess) {
    reading.load_error = cudaGetErrorName(status);
  }
  static_cast<void>(cudaGetLastError());  // the faults above are results; do not leave them behind
  return reading;
}

}  // namespace smfit::validate

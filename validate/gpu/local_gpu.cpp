#include "gpu/local_gpu.hpp"

#if SMFIT_WITH_CUDA
#include <smfit/cuda/adapters.hpp>
#include <smfit/cuda/loaded_kernel.hpp>

#include "probes/measure.hpp"
#endif

namespace smfit::gpu {

Environment local_environment() {
#if SMFIT_WITH_CUDA
  return {.local_gpu = cuda::use_device,
          .measure_gpc_layout = validate::measure_gpc_layout,
          .measure_variants = cuda::measure_variants};
#else
  return {.local_gpu = [](int /*ordinal*/, const DeviceDatabase& /*database*/) -> Device {
    throw GpuError("no usable GPU: this smfit was built without the CUDA toolkit (12.0 or later)");
  }};
#endif
}

}  // namespace smfit::gpu

#include "libraries.hpp"

#include <algorithm>

#include <smfit/error.hpp>

namespace smfit::cuda {

bool can_load_libraries() {
  int version = 0;
  return cudaRuntimeGetVersion(&version) == cudaSuccess &&
         std::min(version, CUDART_VERSION) >= 12080;
}

#if CUDART_VERSION >= 12080

Library::Library(const std::string& image) {
  cudaLibrary_t library = nullptr;
  status_ = cudaLibraryLoadData(&library, image.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0);
  if (status_ == cudaSuccess) {
    handle_.reset(library, [](cudaLibrary_t one) { cudaLibraryUnload(one); });
    status_ = cudaLibraryGetKernelCount(&kernel_count_, library);
  }
}

const void* Library::kernel(const std::string& name) const {
  cudaKernel_t found = nullptr;
  const cudaError_t status =
      cudaLibraryGetKernel(&found, static_cast<cudaLibrary_t>(handle_.get()), name.c_str());
  return status == cudaSuccess ? found : nullptr;
}

void* Library::variable(const std::string& name) const {
  void* found = nullptr;
  const cudaError_t status = cudaLibraryGetGlobal(
      &found, nullptr, static_cast<cudaLibrary_t>(handle_.get()), name.c_str());
  return status == cudaSuccess ? found : nullptr;
}

#else

Library::Library(const std::string& /*image*/) {
  throw GpuError("loading a compiled kernel needs a smfit that was built with CUDA 12.8 or later");
}

const void* Library::kernel(const std::string& /*name*/) const {
  return nullptr;
}

void* Library::variable(const std::string& /*name*/) const {
  return nullptr;
}

#endif

}  // namespace smfit::cuda

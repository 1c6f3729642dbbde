#include "rebuilt.hpp"

namespace smfit::recorder {
namespace {

bool is_named(const Build& build, const Variable& variable) {
  return std::ranges::any_of((*board())[build.variables], [&](const Slice<char>& name) {
    return board()->text(name) == variable.name;
  });
}

}  // namespace

std::vector<Variable> variables_of(const Build& build) {
  constexpr std::size_t few = 64;
  std::vector<Variable> variables = lasting<MemoryMap>().variables();
  const bool are_few = variables.size() <= few;
  std::erase_if(variables, [&](const Variable& one) {
    return (!are_few && !is_named(build, one)) || one.address() == nullptr;
  });
  return variables;
}

Rebuilt::Rebuilt(const Build& build, const void* original) {
  if (cuda::can_load_libraries() &&
      library_.emplace(std::string(board()->text(build.cubin))).status() == cudaSuccess) {
    function_ = library_->kernel(std::string(board()->text(build.kernel)));
  }
  if (Roomy<cudaFuncAttributes> attributes;
      function_ != nullptr && cudaFuncGetAttributes(&attributes.facts, original) == cudaSuccess) {
    cudaFuncSetAttribute(function_, cudaFuncAttributeMaxDynamicSharedMemorySize,
                         attributes.facts.maxDynamicSharedSizeBytes);
    cudaFuncSetAttribute(function_, cudaFuncAttributePreferredSharedMemoryCarveout,
                         attributes.facts.preferredShmemCarveout);
    cudaFuncGetAttributes(&attributes.facts, function_);  // loads it, ahead of any timing
    for (const Variable& variable : variables_of(build)) {
      if (void* const own =
              is_named(build, variable) ? library_->variable(variable.name) : nullptr) {
        twins_.push_back({variable.address(), own, variable.bytes, variable.is_constant});
      }
    }
  }
  static_cast<void>(cudaGetLastError());
}

cudaError_t Rebuilt::take_variables(cudaStream_t stream) const {
  cudaError_t status = cudaSuccess;
  for (auto twin = twins_.begin(); twin != twins_.end() && status == cudaSuccess; ++twin) {
    status = cudaMemcpyAsync(twin->own, twin->original, twin->bytes, cudaMemcpyDefault, stream);
  }
  return status;
}

cudaError_t Rebuilt::return_variables(cudaStream_t stream) const {
  cudaError_t status = cudaSuccess;
  for (auto twin = twins_.begin(); twin != twins_.end() && status == cudaSuccess; ++twin) {
    status = twin->is_constant ? cudaSuccess
                               : cudaMemcpyAsync(twin->original, twin->own, twin->bytes,
                                                 cudaMemcpyDefault, stream);
  }
  return status;
}

}  // namespace smfit::recorder

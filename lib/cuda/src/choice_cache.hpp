// What configure and tune remember of a program's own kernels. Any thread may use it.
#pragma once

#include <smfit/cuda.hpp>

namespace smfit::cuda::detail {

/// The kernel's code, read at the first call.
[[nodiscard]] KernelCode cached_code(const Call& call);

enum class Method { modelled, timed };

/// The answer that the same question got before. This runs at every launch, so it has to be quick.
[[nodiscard]] std::optional<LaunchConfig> cached_choice(const Call& call, Method method);
void cache_choice(const Call& call, Method method, const LaunchConfig& choice);

}  // namespace smfit::cuda::detail

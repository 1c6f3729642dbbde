// Launch configurations for a program's own kernels on the current device. Needs only the CUDA
// runtime API. Failed CUDA calls throw GpuError; a kernel that cannot launch throws InputError.
#pragma once

#include <array>
#include <cstddef>
#include <cstring>
#include <functional>
#include <type_traits>
#include <vector>

#include <cuda_runtime_api.h>

#include <smfit/cuda/adapters.hpp>
#include <smfit/recommend.hpp>

namespace smfit::cuda {

struct LaunchConfig {
  dim3 grid;
  dim3 block;
  std::size_t dynamic_shared_bytes = 0;
  /// The checker's. If it is not ok, the launch may compute something else than was meant.
  Verdict verdict = Verdict::unknown;
  std::vector<Note> notes;  ///< why not, and other warnings
};

/// Enqueues the kernel once with the given configuration.
using LaunchKernel = std::function<void(const LaunchConfig&)>;

inline constexpr int max_tuning_candidates = 8;

struct TimedLaunch {
  LaunchConfig config;
  double time_us = 0;  ///< of one launch
};

namespace detail {

struct GivenArgument {
  const void* value = nullptr;
  std::size_t bytes = 0;
  bool is_pointer = false;
};

/// It only points to the caller's values, so that a repeated call copies nothing.
struct Call {
  const void* function = nullptr;
  const Request* request = nullptr;
  Dim3 problem;
  const LaunchConfig* own = nullptr;  ///< in place of the problem
  const GivenArgument* arguments = nullptr;
  std::size_t argument_count = 0;
  KernelCode (*find_code)(const void*, const std::string&, ComputeCapability) = nullptr;
};

[[nodiscard]] LaunchConfig configure(const Call& call);
[[nodiscard]] LaunchConfig tune(const Call& call, const LaunchKernel& launch, cudaStream_t stream);
[[nodiscard]] std::vector<TimedLaunch> time_candidates(const Call& call, const LaunchKernel& launch,
                                                       cudaStream_t stream);

/// Completes the call with the function and its arguments, and passes it to `use`.
template <class Use, class... Parameters, class... Given>
auto with_arguments(Call call, const Use& use, void (*function)(Parameters...),
                    const Given&... given) {
  call.function = reinterpret_cast<const void*>(function);
#ifdef SMFIT_READS_OWN_CODE
  call.find_code = smfit::detail::own_code;
#endif
  if constexpr (sizeof...(Given) == 0) {
    return use(call);
  } else {
    static_assert(sizeof...(Given) == sizeof...(Parameters),
                  "give all of the kernel's arguments, or none");
    return [&](const Parameters&... values) {
      const std::array<GivenArgument, sizeof...(Given)> arguments{GivenArgument{
          static_cast<const void*>(&values), sizeof(Parameters), std::is_pointer_v<Parameters>}...};
      call.arguments = arguments.data();
      call.argument_count = arguments.size();
      return use(call);
    }(given...);
  }
}

/// So that braces still mean a problem.
template <class Own>
using IfLaunch = std::enable_if_t<std::is_same_v<Own, LaunchConfig>, LaunchConfig>;

inline const Request no_request;

}  // namespace detail

/// Your own launch, unless another is shown to give the same result and should be clearly faster.
/// That takes the kernel's PTX, which is read from the running program if smfit::inspect is linked.
/// Answers are remembered, so it can be called at every launch.
///
///   const smfit::cuda::LaunchConfig own{grid, block};
///   const auto config = smfit::cuda::configure(blur, own, in, out, width, height);
///   blur<<<config.grid, config.block, config.dynamic_shared_bytes>>>(in, out, width, height);
template <class Own, class... Parameters, class... Arguments>
[[nodiscard]] detail::IfLaunch<Own> configure(void (*function)(Parameters...), const Own& own,
                                              const Arguments&... arguments) {
  return detail::with_arguments({nullptr, &detail::no_request, {}, &own}, detail::configure,
                                function, arguments...);
}

/// As that configure, but it runs each launch, and keeps yours unless another is clearly faster and
/// gives the same output. They run on copies of the buffers that the kernel writes, and not at all
/// if it may write anything else; a note then says so. The stream must not be in a capture.
template <class Own, class... Parameters, class... Arguments>
[[nodiscard]] detail::IfLaunch<Own> tune(void (*function)(Parameters...), const Own& own,
                                         cudaStream_t stream, const Arguments&... arguments) {
  static_assert(sizeof...(Arguments) == sizeof...(Parameters),
                "give all of the kernel's arguments");
  const auto use = [&](const detail::Call& call) { return detail::tune(call, {}, stream); };
  return detail::with_arguments({nullptr, &detail::no_request, {}, &own}, use, function,
                                arguments...);
}

/// The recommended launch of a __global__ function over `problem` elements. With no launch to
/// compare with, it can be wrong: look at its verdict. `request` may add constraints, dynamic
/// shared memory, barriers, and a tile or items per thread; the function's own registers, static
/// shared memory, launch bounds, block, cluster and opt-in are filled in.
template <class... Parameters, class... Arguments>
[[nodiscard]] LaunchConfig configure(void (*function)(Parameters...), const Dim3& problem,
                                     const Request& request = detail::no_request,
                                     const Arguments&... arguments) {
  return detail::with_arguments({nullptr, &request, problem}, detail::configure, function,
                                arguments...);
}

/// As that configure, but times up to max_tuning_candidates unlike launches and returns the
/// fastest. `launch` is called many times and must enqueue on `stream`, so the kernel has to be one
/// that can be repeated, and the stream must not be in a capture. With `arguments`, their buffers
/// are restored, so no other thread may write them meanwhile, and a launch that leaves something
/// else in them than the first is passed over.
template <class... Parameters, class... Arguments>
[[nodiscard]] LaunchConfig tune(void (*function)(Parameters...), const Dim3& problem,
                                const LaunchKernel& launch,
                                const Request& request = detail::no_request,
                                cudaStream_t stream = nullptr, const Arguments&... arguments) {
  const auto use = [&](const detail::Call& call) { return detail::tune(call, launch, stream); };
  return detail::with_arguments({nullptr, &request, problem}, use, function, arguments...);
}

/// As that tune, but it always times, and returns every candidate, the fastest first.
template <class... Parameters, class... Arguments>
[[nodiscard]] std::vector<TimedLaunch> tune_with_timings(
    void (*function)(Parameters...), const Dim3& problem, const LaunchKernel& launch,
    const Request& request = detail::no_request, cudaStream_t stream = nullptr,
    const Arguments&... arguments) {
  const auto use = [&](const detail::Call& call) {
    return detail::time_candidates(call, launch, stream);
  };
  return detail::with_arguments({nullptr, &request, problem}, use, function, arguments...);
}

}  // namespace smfit::cuda

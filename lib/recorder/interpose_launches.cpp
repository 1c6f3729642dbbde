// Every form in which the runtime launches a kernel.
#include <utility>

#include "interpose.hpp"
#include "retrial.hpp"

namespace smfit::recorder {
namespace {

enum class DefaultStream { legacy, per_thread };

template <class Launch>
cudaError_t record_launch(LaunchCall call, DefaultStream default_stream, const Launch& launch) {
  if (!is_watched()) {
    return launch();
  }
  if (call.config.stream == nullptr && default_stream == DefaultStream::per_thread) {
    call.config.stream = cudaStreamPerThread;
  }
  const OwnCalls own;
  auto& journal = lasting<Journal>();
  Entry entry;
  std::shared_lock turn(gpu_turns(), std::defer_lock);
  {
    const Unnoticed unnoticed;
    entry = journal.find(call);
    if (Trial* const trial = claim_trial(call, entry)) {
      run_trial(*trial, {entry.function, call.config, call.arguments}, entry.gpu);
    }
    turn.lock();
    journal.start_clock(call, entry);
  }
  const cudaError_t status = launch();
  status == cudaSuccess ? journal.close(call, entry) : journal.abandon(entry);
  return status;
}

cudaLaunchAttribute cooperative_attribute() {
  cudaLaunchAttribute attribute{cudaLaunchAttributeCooperative};
  attribute.val.cooperative = 1;
  return attribute;
}

}  // namespace
}  // namespace smfit::recorder

using namespace smfit::recorder;

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming,
// readability-inconsistent-declaration-parameter-name, bugprone-macro-parentheses)
#define SMFIT_LAUNCH(name, Handle, default_stream, attribute_count)                                \
  extern "C" cudaError_t name(Handle function, dim3 grid, dim3 block, void** arguments,            \
                              std::size_t shared_bytes, cudaStream_t stream) {                     \
    cudaLaunchAttribute cooperative = cooperative_attribute();                                     \
    return record_launch(                                                                          \
        {function, {grid, block, shared_bytes, stream, &cooperative, attribute_count}, arguments}, \
        DefaultStream::default_stream,                                                             \
        [&] { return SMFIT_REAL(name)(function, grid, block, arguments, shared_bytes, stream); }); \
  }

#define SMFIT_LAUNCH_BY_CONFIG(name, default_stream)                                   \
  extern "C" cudaError_t name(const cudaLaunchConfig_t* config, const void* function,  \
                              void** arguments) {                                      \
    const auto launch = [&] { return SMFIT_REAL(name)(config, function, arguments); }; \
    return config == nullptr ? launch()                                                \
                             : record_launch({function, *config, arguments},           \
                                             DefaultStream::default_stream, launch);   \
  }

SMFIT_LAUNCH(cudaLaunchKernel, const void*, legacy, 0)
SMFIT_LAUNCH(cudaLaunchKernel_ptsz, const void*, per_thread, 0)
SMFIT_LAUNCH(__cudaLaunchKernel, cudaKernel_t, legacy, 0)
SMFIT_LAUNCH(__cudaLaunchKernel_ptsz, cudaKernel_t, per_thread, 0)
SMFIT_LAUNCH(cudaLaunchCooperativeKernel, const void*, legacy, 1)
SMFIT_LAUNCH(cudaLaunchCooperativeKernel_ptsz, const void*, per_thread, 1)
SMFIT_LAUNCH_BY_CONFIG(cudaLaunchKernelExC, legacy)
SMFIT_LAUNCH_BY_CONFIG(cudaLaunchKernelExC_ptsz, per_thread)

#define SMFIT_GET_KERNEL(name)                                               \
  extern "C" cudaError_t name(cudaKernel_t* handle, const void* function) {  \
    return watch([&] { return SMFIT_REAL(name)(handle, function); },         \
                 [&] { lasting<Journal>().add_handle(*handle, function); }); \
  }

SMFIT_GET_KERNEL(__cudaGetKernel)
SMFIT_GET_KERNEL(cudaGetKernel)

extern "C" cudaError_t cudaPeekAtLastError() {
  const cudaError_t error = SMFIT_REAL(cudaPeekAtLastError)();
  return error == cudaSuccess && is_watched() ? Unnoticed::held_error() : error;
}

extern "C" cudaError_t cudaGetLastError() {
  const cudaError_t error = SMFIT_REAL(cudaGetLastError)();
  const cudaError_t held =
      is_watched() ? std::exchange(Unnoticed::held_error(), cudaSuccess) : cudaSuccess;
  return error == cudaSuccess ? held : error;
}

// These only wait for their turn. A program that crashes after a synchronisation keeps its times.
#define SMFIT_IN_TURN(name, parameters, arguments)            \
  extern "C" cudaError_t name parameters {                    \
    return watch([&] { return SMFIT_REAL(name) arguments; },  \
                 [] { lasting<Journal>().collect_times(); }); \
  }

SMFIT_IN_TURN(cudaDeviceSynchronize, (), ())
SMFIT_IN_TURN(cudaGraphLaunch, (cudaGraphExec_t graph, cudaStream_t stream), (graph, stream))
SMFIT_IN_TURN(cudaGraphLaunch_ptsz, (cudaGraphExec_t graph, cudaStream_t stream), (graph, stream))
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming,
// readability-inconsistent-declaration-parameter-name, bugprone-macro-parentheses)

// Every form in which the runtime launches a kernel.
#include <utility>

#include <unistd.h>

#include "interpose.hpp"
#include "results.hpp"
#include "retrial.hpp"
#include "rules.hpp"
#include "timeline.hpp"

namespace smfit::recorder {
namespace {

/// Where this thread's <<<>>> expressions are. An argument of one may hold another.
struct Chevrons {
  std::array<const void*, 8> pushed{};
  std::size_t depth = 0;
  const void* popped = nullptr;
};
thread_local Chevrons chevrons;

/// After the runtime has set up its own ending, so that this one comes before it.
void prepare_for_exit() {
  static const pid_t launcher = [] {
    static_cast<void>(std::atexit([] {
      if (launcher == getpid()) {  // a forked child cannot use its parent's GPU
        end_gpu_work(std::nullopt);
      }
    }));
    return getpid();
  }();
}

/// For `smfit run`. A build that cannot be loaded leaves the launch as it is.
template <class Launch>
cudaError_t launch_by_rule(const LaunchCall& call, const Launch& launch) {
  const OwnCalls own;
  const std::optional<Entry> entry = lasting<Rules>().tuned_kernel(call.function);
  const RuledLaunch ruled = entry ? lasting<Rules>().prepare(call, *entry) : RuledLaunch{};
  if (ruled.function == nullptr) {
    ruled.finish(call, cudaErrorInvalidDeviceFunction);
    return launch();
  }
  const cudaError_t status = call.launch(ruled.function, ruled.shape);
  ruled.finish(call, status);
  return status;
}

template <class Launch>
cudaError_t record_launch(LaunchCall call, DefaultStream default_stream, const Launch& launch) {
  if (!is_programs_call()) {
    return launch();
  }
  call.config.stream = named_stream(call.config.stream, default_stream);
  if (board()->only_applies_rules()) {
    return launch_by_rule(call, launch);
  }
  if (const void* const site = std::exchange(chevrons.popped, nullptr)) {
    call.caller = site;
    call.has_chevrons = true;
  }
  const OwnCalls own;
  Entry entry;
  RuledLaunch ruled;
  Timing timing;
  std::shared_lock turn(gpu_turns(), std::defer_lock);
  {
    const Unnoticed unnoticed;
    entry = lasting<Journal>().find(call);
    prepare_for_exit();
    if (Trial* const trial = claim_trial(call, entry)) {
      run_trial(*trial, call, entry);
    }
    turn.lock();
    ruled = lasting<Rules>().prepare(call, entry);
    timing = entry.is_captured
                 ? Timing{}
                 : lasting<Timeline>().start({call.config.stream, entry.row, ruled.rule});
  }
  const cudaError_t status =
      ruled.is_changed() ? call.launch(ruled.function, ruled.shape) : launch();
  lasting<Timeline>().stop(timing, status);
  ruled.finish(call, status);
  if (status == cudaSuccess && entry.is_captured) {
    const Unnoticed unnoticed;
    lasting<Graphs>().capture(call, entry, ruled.rule);
  }
  if (status == cudaSuccess) {
    lasting<Journal>().count(entry);
    lasting<Results>().note_launch(entry.row, call.config.stream);
  }
  return status;
}

template <class Launch>
cudaError_t record_graph(cudaGraphExec_t handle, cudaStream_t stream, const Launch& launch) {
  if (!is_watched()) {
    return launch();
  }
  const OwnCalls own;
  std::shared_lock turn(gpu_turns());
  Graph graph;
  Timing timing;
  if (const Unnoticed unnoticed; !is_capturing(stream)) {
    prepare_for_exit();
    graph = lasting<Graphs>().find(handle);
    timing = lasting<Timeline>().start({.stream = stream, .graph = graph});
  }
  const cudaError_t status = launch();
  lasting<Timeline>().stop(timing, status);
  turn.unlock();
  if (graph && status == cudaSuccess) {
    after_graph_launch(graph, stream);
  }
  return status;
}

/// For a stream or an event, or else for the whole GPU.
void after_waiting(std::optional<const void*> awaited) {
  lasting<Timeline>().collect();  // a program that crashes later keeps its times
  lasting<Results>().keep_arrived();
  lasting<Results>().keep_shared_memory(awaited);
}

template <class Wait>
cudaError_t wait_for_work(std::optional<cudaStream_t> stream, const Wait& wait) {
  if (is_watched()) {
    lasting<Timeline>().await(stream.value_or(nullptr));
  }
  return watch(wait, [&] { after_waiting(stream); });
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
        {function,                                                                                 \
         {grid, block, shared_bytes, stream, &cooperative, attribute_count},                       \
         arguments,                                                                                \
         __builtin_return_address(0)},                                                             \
        DefaultStream::default_stream,                                                             \
        [&] { return SMFIT_REAL(name)(function, grid, block, arguments, shared_bytes, stream); }); \
  }

#define SMFIT_LAUNCH_BY_CONFIG(name, default_stream)                                        \
  extern "C" cudaError_t name(const cudaLaunchConfig_t* config, const void* function,       \
                              void** arguments) {                                           \
    const auto launch = [&] { return SMFIT_REAL(name)(config, function, arguments); };      \
    return config == nullptr                                                                \
               ? launch()                                                                   \
               : record_launch({function, *config, arguments, __builtin_return_address(0)}, \
                               DefaultStream::default_stream, launch);                      \
  }

SMFIT_LAUNCH(cudaLaunchKernel, const void*, legacy, 0)
SMFIT_LAUNCH(cudaLaunchKernel_ptsz, const void*, per_thread, 0)
SMFIT_LAUNCH(__cudaLaunchKernel, cudaKernel_t, legacy, 0)
SMFIT_LAUNCH(__cudaLaunchKernel_ptsz, cudaKernel_t, per_thread, 0)
SMFIT_LAUNCH(cudaLaunchCooperativeKernel, const void*, legacy, 1)
SMFIT_LAUNCH(cudaLaunchCooperativeKernel_ptsz, const void*, per_thread, 1)
SMFIT_LAUNCH_BY_CONFIG(cudaLaunchKernelExC, legacy)
SMFIT_LAUNCH_BY_CONFIG(cudaLaunchKernelExC_ptsz, per_thread)

extern "C" unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, std::size_t shared_bytes,
                                                cudaStream_t stream) {
  const unsigned error = SMFIT_REAL(__cudaPushCallConfiguration)(grid, block, shared_bytes, stream);
  if (error == 0) {
    chevrons.pushed.at(chevrons.depth++ % chevrons.pushed.size()) = __builtin_return_address(0);
  }
  return error;
}

extern "C" cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block,
                                                  std::size_t* shared_bytes, void* stream) {
  chevrons.popped =
      chevrons.depth > 0 ? chevrons.pushed.at(--chevrons.depth % chevrons.pushed.size()) : nullptr;
  return SMFIT_REAL(__cudaPopCallConfiguration)(grid, block, shared_bytes, stream);
}

#define SMFIT_GET_KERNEL(name)                                              \
  extern "C" cudaError_t name(cudaKernel_t* handle, const void* function) { \
    const cudaError_t status = SMFIT_REAL(name)(handle, function);          \
    if (status == cudaSuccess && is_programs_call()) {                      \
      lasting<Journal>().add_handle(*handle, function);                     \
    }                                                                       \
    return status;                                                          \
  }

SMFIT_GET_KERNEL(__cudaGetKernel)
SMFIT_GET_KERNEL(cudaGetKernel)

extern "C" cudaError_t cudaPeekAtLastError() {
  const cudaError_t error = SMFIT_REAL(cudaPeekAtLastError)();
  return error == cudaSuccess && is_programs_call() ? Unnoticed::held_error : error;
}

extern "C" cudaError_t cudaGetLastError() {
  const cudaError_t error = SMFIT_REAL(cudaGetLastError)();
  const cudaError_t held =
      is_programs_call() ? std::exchange(Unnoticed::held_error, cudaSuccess) : cudaSuccess;
  return error == cudaSuccess ? held : error;
}

#define SMFIT_ON_STREAM(suffix, default_stream)                                                \
  extern "C" cudaError_t cudaGraphLaunch##suffix(cudaGraphExec_t graph, cudaStream_t stream) { \
    return record_graph(graph, named_stream(stream, DefaultStream::default_stream),            \
                        [&] { return SMFIT_REAL(cudaGraphLaunch##suffix)(graph, stream); });   \
  }                                                                                            \
  extern "C" cudaError_t cudaStreamSynchronize##suffix(cudaStream_t stream) {                  \
    return wait_for_work(named_stream(stream, DefaultStream::default_stream),                  \
                         [&] { return SMFIT_REAL(cudaStreamSynchronize##suffix)(stream); });   \
  }

SMFIT_ON_STREAM(, legacy)
SMFIT_ON_STREAM(_ptsz, per_thread)

extern "C" cudaError_t cudaDeviceSynchronize() {
  return wait_for_work(std::nullopt, [] { return SMFIT_REAL(cudaDeviceSynchronize)(); });
}

SMFIT_BOTH_THEN(cudaEventRecord, _ptsz, (cudaEvent_t event, cudaStream_t stream), (event, stream),
                stream, lasting<Timeline>().mark(own_stream);
                lasting<Results>().note_event(event, own_stream))

extern "C" cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  is_watched() ? lasting<Timeline>().end_spans() : void();
  return watch([&] { return SMFIT_REAL(cudaEventSynchronize)(event); },
               [&] { after_waiting(event); });
}

extern "C" cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  is_watched() ? lasting<Timeline>().end_spans() : void();
  return SMFIT_REAL(cudaStreamDestroy)(stream);
}

SMFIT_BOTH_THEN(cudaStreamQuery, _ptsz, (cudaStream_t stream), (stream), stream,
                after_waiting(own_stream))
SMFIT_THEN(cudaEventQuery, (cudaEvent_t event), (event), after_waiting(event))
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming,
// readability-inconsistent-declaration-parameter-name, bugprone-macro-parentheses)

#include "graphs.hpp"

#include "interpose.hpp"
#include "results.hpp"
#include "retrial.hpp"

namespace smfit::recorder {
namespace {

void offer_to_trials(CapturedLaunch launch, cudaStream_t stream) {
  std::vector<void*> arguments;
  std::size_t offset = 0;
  for (const std::uint32_t size : (*board())[launch.entry.row->argument_sizes]) {
    arguments.push_back(&launch.entry.arguments.at(offset));
    offset += size;
  }
  LaunchCall call{launch.entry.function, launch.config, arguments.data()};
  call.config.attrs = launch.attributes.data();
  call.config.stream = stream;
  launch.entry.is_captured = false;
  if (Trial* const trial =
          has_same_buffers(*launch.entry.row) ? claim_trial(call, launch.entry) : nullptr) {
    const Unnoticed unnoticed;
    run_trial(*trial, call, launch.entry);
  }
}

CaptureId capture_of(cudaStream_t stream) {
  // Its later parameters differ between versions, and may all be null.
  static auto* const get_info = reinterpret_cast<cudaError_t (*)(
      cudaStream_t, cudaStreamCaptureStatus*, CaptureId*, void*, void*, void*, void*)>(
      runtime_function("cudaStreamGetCaptureInfo"));
  cudaStreamCaptureStatus status{};
  CaptureId id = 0;
  get_info(stream, &status, &id, nullptr, nullptr, nullptr, nullptr);
  return id;
}

/// A capture that fails has ended too.
template <class End>
cudaError_t end_capture(cudaStream_t stream, const cudaGraph_t* graph, const End& end) {
  if (!is_watched()) {
    return end();
  }
  std::optional<CaptureId> id;
  if (const Unnoticed unnoticed; is_capturing(stream)) {
    id = capture_of(stream);
  }
  const cudaError_t status = watch(end, [] {});
  if (id) {
    --lasting<Results>().live_captures;
    lasting<Graphs>().end_capture(*id,
                                  status == cudaSuccess && graph != nullptr ? *graph : nullptr);
  }
  return status;
}

}  // namespace

void Graphs::capture(const LaunchCall& call, const Entry& entry, PostedRule* rule) {
  const std::span attributes(call.config.attrs, call.config.numAttrs);
  const CaptureId id = capture_of(call.config.stream);
  if (rule != nullptr) {
    rule->is_in_graph = true;
    --rule->launches;  // it is counted whenever its graph runs
  }
  const std::lock_guard lock(mutex_);
  capturing_[id].push_back({entry, rule, call.config, {attributes.begin(), attributes.end()}});
}

void Graphs::end_capture(CaptureId id, cudaGraph_t graph) {
  const std::lock_guard lock(mutex_);
  if (auto captured = capturing_.extract(id); captured && graph != nullptr) {
    graphs_[graph] = std::make_shared<Graph::element_type>(std::move(captured.mapped()));
  }
}

void Graphs::copy(const void* to, const void* from) {
  Graph graph = find(from);
  const std::lock_guard lock(mutex_);
  graphs_[to] = std::move(graph);
}

void Graphs::forget(const void* handle) {
  const std::lock_guard lock(mutex_);
  graphs_.erase(handle);
}

Graph Graphs::find(const void* handle) {
  const std::lock_guard lock(mutex_);
  const auto found = graphs_.find(handle);
  return found == graphs_.end() ? nullptr : found->second;
}

void after_graph_launch(const Graph& graph, cudaStream_t stream) {
  for (const CapturedLaunch& launch : *graph) {
    if (launch.rule != nullptr) {
      ++launch.rule->launches;
    }
    if (launch.entry.row != nullptr) {
      ++std::atomic_ref(launch.entry.row->graph_count);
      board()->trials.count > 0 ? offer_to_trials(launch, stream) : void();
    }
  }
}

}  // namespace smfit::recorder

using namespace smfit::recorder;

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
#define SMFIT_END_CAPTURE(name, default_stream)                                    \
  extern "C" cudaError_t name(cudaStream_t stream, cudaGraph_t* graph) {           \
    return end_capture(named_stream(stream, DefaultStream::default_stream), graph, \
                       [&] { return SMFIT_REAL(name)(stream, graph); });           \
  }
SMFIT_END_CAPTURE(cudaStreamEndCapture, legacy)
SMFIT_END_CAPTURE(cudaStreamEndCapture_ptsz, per_thread)

SMFIT_THEN(cudaGraphKernelNodeGetParams, (cudaGraphNode_t node, cudaKernelNodeParams* launch),
           (node, launch), board()->reads_graph_nodes = true)
SMFIT_THEN(cudaGraphInstantiate,
           (cudaGraphExec_t * made, cudaGraph_t graph, unsigned long long flags),
           (made, graph, flags), lasting<Graphs>().copy(*made, graph))
SMFIT_THEN(cudaGraphInstantiateWithFlags,
           (cudaGraphExec_t * made, cudaGraph_t graph, unsigned long long flags),
           (made, graph, flags), lasting<Graphs>().copy(*made, graph))
SMFIT_BOTH_THEN(cudaGraphInstantiateWithParams, _ptsz,
                (cudaGraphExec_t * made, cudaGraph_t graph, cudaGraphInstantiateParams* settings),
                (made, graph, settings), cudaStream_t{}, lasting<Graphs>().copy(*made, graph))
SMFIT_THEN(cudaGraphExecUpdate,
           (cudaGraphExec_t updated, cudaGraph_t graph, cudaGraphExecUpdateResultInfo* result),
           (updated, graph, result), lasting<Graphs>().copy(updated, graph))
SMFIT_THEN(cudaGraphDestroy, (cudaGraph_t graph), (graph), lasting<Graphs>().forget(graph))
SMFIT_THEN(cudaGraphExecDestroy, (cudaGraphExec_t graph), (graph), lasting<Graphs>().forget(graph))
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

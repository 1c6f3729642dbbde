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

}  // namespace

void Graphs::capture(const LaunchCall& call, const Entry& entry, PostedRule* rule) {
  const std::span attributes(call.config.attrs, call.config.numAttrs);
  const std::lock_guard lock(mutex_);
  capturing_[pthread_self()].push_back(
      {entry, rule, call.config, {attributes.begin(), attributes.end()}});
}

void Graphs::end_capture(cudaGraph_t graph) {
  const std::lock_guard lock(mutex_);
  if (auto captured = capturing_.extract(pthread_self())) {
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
      launch.rule->is_in_graph = true;
      ++launch.rule->launches;
    }
    if (launch.entry.row != nullptr) {
      lasting<Journal>().count_graph_launch(*launch.entry.row);
      board()->trials.count > 0 ? offer_to_trials(launch, stream) : void();
    }
  }
}

}  // namespace smfit::recorder

using namespace smfit::recorder;

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
SMFIT_BOTH_THEN(cudaStreamEndCapture, _ptsz, (cudaStream_t stream, cudaGraph_t* graph),
                (stream, graph), stream, --lasting<Results>().live_captures;
                lasting<Graphs>().end_capture(graph != nullptr ? *graph : nullptr))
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

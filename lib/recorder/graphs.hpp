// Which of the program's launches were captured into which graph. Any thread may use it.
#pragma once

#include <memory>

#include "journal.hpp"

namespace smfit::recorder {

/// With its own copy of all that the call pointed to.
struct CapturedLaunch {
  Entry entry;
  PostedRule* rule = nullptr;
  cudaLaunchConfig_t config{};
  std::vector<cudaLaunchAttribute> attributes;
};

using Graph = std::shared_ptr<const std::vector<CapturedLaunch>>;

using CaptureId = unsigned long long;

class Graphs {
 public:
  /// The calls must be Unnoticed.
  void capture(const LaunchCall& call, const Entry& entry, PostedRule* rule);
  /// `graph` is null if the capture failed.
  void end_capture(CaptureId id, cudaGraph_t graph);
  /// An executable graph is made from another, or updated to it.
  void copy(const void* to, const void* from);
  void forget(const void* handle);

  /// Null if it has no launch that was seen.
  [[nodiscard]] Graph find(const void* handle);

 private:
  std::mutex mutex_;
  std::map<CaptureId, std::vector<CapturedLaunch>> capturing_;
  std::map<const void*, Graph> graphs_;
};

/// After a launch of the graph: counts its launches, and runs the trials that wait for them. Their
/// buffers then hold the program's data, as they may not when it is captured.
void after_graph_launch(const Graph& graph, cudaStream_t stream);

}  // namespace smfit::recorder

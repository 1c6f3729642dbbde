// Changes the program's launches as the rules on the board say. Any thread may use it.
#pragma once

#include "journal.hpp"
#include "rebuilt.hpp"

namespace smfit::recorder {

struct RuledLaunch {
  PostedRule* rule = nullptr;  ///< null if none takes the launch
  const void* function = nullptr;
  LaunchShape shape;
  const Rebuilt* rebuilt = nullptr;

  [[nodiscard]] bool is_changed() const { return rule != nullptr && rule->is_applied; }
  /// After the launch.
  void finish(const LaunchCall& call, cudaError_t status) const;
};

class Rules {
 public:
  Rules();

  /// Before the launch. The calls must be Unnoticed.
  [[nodiscard]] RuledLaunch prepare(const LaunchCall& call, const Entry& entry);
  void forget_builds();

 private:
  struct KernelRule {
    PostedRule* posted = nullptr;
    const Build* build = nullptr;
    LaunchRule launch;
  };

  std::multimap<std::string_view, KernelRule> by_kernel_;
  std::mutex mutex_;
  std::map<std::pair<const Build*, int>, Rebuilt> builds_by_gpu_;
};

}  // namespace smfit::recorder

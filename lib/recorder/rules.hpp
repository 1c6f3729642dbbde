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

  /// Before the launch.
  [[nodiscard]] RuledLaunch prepare(const LaunchCall& call, const Entry& entry);
  /// For `smfit run`: the kernel, if it has a rule, and its code and GPU are those that were tuned.
  [[nodiscard]] std::optional<Entry> tuned_kernel(const void* handle);
  /// After a reset of the GPU.
  void forget_builds();
  /// After a module is unloaded.
  void forget_kernels();

 private:
  struct KernelRule {
    PostedRule* posted = nullptr;
    const Build* build = nullptr;
    LaunchRule launch;
  };

  [[nodiscard]] bool is_as_tuned(const Entry& entry);

  std::multimap<std::string_view, KernelRule> by_kernel_;
  std::mutex mutex_;
  std::map<std::pair<const Build*, int>, Rebuilt> builds_by_gpu_;
  std::map<std::pair<const void*, int>, std::optional<Entry>> tuned_kernels_;
  std::map<std::string, std::uint64_t> hashes_by_module_;
};

}  // namespace smfit::recorder

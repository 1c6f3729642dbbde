// Which nodes of a directed graph lie on every way from its root to another.
#pragma once

#include <vector>

namespace smfit::ptx {

/// By node: those that it leads to.
using Arrows = std::vector<std::vector<int>>;

[[nodiscard]] Arrows reversed(const Arrows& arrows);

/// The nodes that `root` reaches, in reverse postorder.
[[nodiscard]] std::vector<int> order_from(const Arrows& arrows, int root);

class Dominators {
 public:
  Dominators(const Arrows& arrows, int root);

  [[nodiscard]] bool reaches_all() const { return reaches_all_; }
  [[nodiscard]] int parent_of(int node) const;
  /// A node dominates itself.
  [[nodiscard]] bool dominates(int above, int node) const;

 private:
  std::vector<int> parents_;
  // Numbered so, the nodes that one dominates follow it.
  std::vector<int> numbers_;
  std::vector<int> counts_;
  bool reaches_all_ = false;
};

}  // namespace smfit::ptx

// By the method of Cooper, Harvey and Kennedy.
#include "ir/dominators.hpp"

#include <span>
#include <utility>

#include "ptx/program.hpp"

namespace smfit::ptx {

Arrows reversed(const Arrows& arrows) {
  Arrows back(arrows.size());
  for (int from = 0; from < std::ssize(arrows); ++from) {
    for (const int to : arrows[at(from)]) {
      back[at(to)].push_back(from);
    }
  }
  return back;
}

std::vector<int> order_from(const Arrows& arrows, int root) {
  std::vector<int> order;
  std::vector<bool> is_seen(arrows.size());
  is_seen[at(root)] = true;
  for (std::vector<std::pair<int, std::size_t>> stack{{root, 0}}; !stack.empty();) {
    const int node = stack.back().first;
    if (const std::size_t arrow = stack.back().second++; arrow == arrows[at(node)].size()) {
      order.push_back(node);
      stack.pop_back();
    } else if (const int to = arrows[at(node)][arrow]; !is_seen[at(to)]) {
      is_seen[at(to)] = true;
      stack.emplace_back(to, 0);
    }
  }
  std::ranges::reverse(order);
  return order;
}

Dominators::Dominators(const Arrows& arrows, int root)
    : parents_(arrows.size(), -1), numbers_(arrows.size()), counts_(arrows.size(), 1) {
  const std::vector<int> order = order_from(arrows, root);
  const std::span<const int> below_root = std::span(order).subspan(1);
  Arrows sources = reversed(arrows);
  std::vector<int> ranks(arrows.size());
  for (int rank = 0; const int node : order) {
    ranks[at(node)] = rank++;
  }
  // Latest first, so that a chain of branches to one node is climbed only once.
  for (std::vector<int>& own : sources) {
    std::ranges::sort(own, std::greater{}, [&](int node) { return ranks[at(node)]; });
  }
  const auto common = [&](int a, int b) {
    while (a != b) {
      int& later = ranks[at(a)] > ranks[at(b)] ? a : b;
      later = parent_of(later);
    }
    return a;
  };
  parents_[at(root)] = root;
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    for (const int node : below_root) {
      int parent = -1;
      for (const int source : sources[at(node)]) {
        parent = parent_of(source) < 0 ? parent : parent < 0 ? source : common(parent, source);
      }
      has_changed |= std::exchange(parents_[at(node)], parent) != parent;
    }
  }
  // Each node takes the next stretch of its parent's numbers.
  std::for_each(below_root.rbegin(), below_root.rend(), [&](int node) {
    int& count = counts_[at(parent_of(node))];
    numbers_[at(node)] = std::exchange(count, count + counts_[at(node)]);
  });
  for (const int node : below_root) {
    numbers_[at(node)] += numbers_[at(parent_of(node))];
  }
  reaches_all_ = order.size() == arrows.size();
}

int Dominators::parent_of(int node) const {
  return parents_[at(node)];
}

bool Dominators::dominates(int above, int node) const {
  const int distance = numbers_[at(node)] - numbers_[at(above)];
  return distance >= 0 && distance < counts_[at(above)];
}

}  // namespace smfit::ptx

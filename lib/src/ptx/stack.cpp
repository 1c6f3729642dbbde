#include "ptx/stack.hpp"

#include <map>
#include <vector>

#include "ptx/module.hpp"
#include "support/text.hpp"

namespace smfit::ptx {
namespace {

struct CallNode {
  std::vector<std::string_view> callers;
  int unsettled_calls = 0;  ///< an alloca counts as one that never settles
};

using CallGraph = std::map<std::string_view, CallNode>;

void add_calls(const Module& module, std::string_view name, CallGraph& graph) {
  CallNode& node = graph[name];
  const std::string_view body = module.functions.at(name).body;
  if (!text::contains(body, "call") && !text::contains(body, "alloca.")) {
    return;
  }
  Scanner scanner(body);
  bool within_call = false;
  for (std::string_view word = scanner.next(); !word.empty(); word = scanner.next()) {
    node.unsettled_calls += word.starts_with("alloca.") ? 1 : 0;
    within_call = word == "call" || word.starts_with("call.") || (within_call && word != ";");
    if (within_call && module.functions.contains(word)) {
      graph[word].callers.push_back(name);
      ++node.unsettled_calls;
    }
  }
}

}  // namespace

std::set<std::string> kernels_with_unbounded_stack(std::string_view module_text) {
  if (!text::contains(module_text, ".func") && !text::contains(module_text, "alloca.")) {
    return {};
  }
  const Module module = index_module(module_text);
  CallGraph graph;
  for (const auto& [name, function] : module.functions) {
    add_calls(module, name, graph);
  }
  // A function is bounded once all that it calls are.
  std::vector<const CallNode*> bounded;
  for (const auto& [name, node] : graph) {
    if (node.unsettled_calls == 0) {
      bounded.push_back(&node);
    }
  }
  for (std::size_t next = 0; next < bounded.size(); ++next) {
    for (const std::string_view caller : bounded[next]->callers) {
      if (CallNode& node = graph.at(caller); --node.unsettled_calls == 0) {
        bounded.push_back(&node);
      }
    }
  }
  std::set<std::string> unbounded;
  for (const auto& [name, function] : module.functions) {
    if (function.is_kernel && graph.at(name).unsettled_calls > 0) {
      unbounded.emplace(name);
    }
  }
  return unbounded;
}

}  // namespace smfit::ptx

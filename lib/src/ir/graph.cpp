#include "ir/graph.hpp"

#include <set>
#include <utility>

namespace smfit::ptx {
namespace {

/// By node: those that it leads to.
using Arrows = std::vector<std::vector<int>>;

int count_of(const Arrows& arrows) {
  return static_cast<int>(arrows.size());
}

Arrows reversed(const Arrows& arrows) {
  Arrows back(arrows.size());
  for (int from = 0; from < count_of(arrows); ++from) {
    for (const int to : arrows[at(from)]) {
      back[at(to)].push_back(from);
    }
  }
  return back;
}

/// The nodes that `root` reaches, in reverse postorder.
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

/// Which nodes lie on every way from a root to another, by Cooper, Harvey and Kennedy's method.
class Dominators {
 public:
  Dominators(const Arrows& arrows, int root)
      : ranks_(arrows.size(), no_block), parents_(arrows.size(), no_block) {
    const std::vector<int> order = order_from(arrows, root);
    const Arrows sources = reversed(arrows);
    for (int rank = 0; const int node : order) {
      ranks_[at(node)] = rank++;
    }
    parents_[at(root)] = root;
    for (bool has_changed = true; std::exchange(has_changed, false);) {
      for (const int node : std::span(order).subspan(1)) {
        int parent = no_block;
        for (const int source : sources[at(node)]) {
          if (parents_[at(source)] != no_block) {
            parent = parent == no_block ? source : common(parent, source);
          }
        }
        has_changed |= std::exchange(parents_[at(node)], parent) != parent;
      }
    }
  }

  [[nodiscard]] bool reaches_all() const { return std::ranges::count(ranks_, no_block) == 0; }
  [[nodiscard]] int parent_of(int node) const { return parents_[at(node)]; }
  [[nodiscard]] bool dominates(int above, int node) const { return common(above, node) == above; }

 private:
  [[nodiscard]] int common(int a, int b) const {
    while (a != b) {
      int& later = ranks_[at(a)] > ranks_[at(b)] ? a : b;
      later = parents_[at(later)];
    }
    return a;
  }

  std::vector<int> ranks_;
  std::vector<int> parents_;
};

/// With one more node, which all exits lead to.
Arrows arrows_of(const std::vector<Block>& blocks, const Program& program) {
  Arrows arrows;
  for (const Block& block : blocks) {
    std::vector<int>& own = arrows.emplace_back(std::vector{block.taken, block.next});
    std::erase(own, no_block);
    if (program.instructions[block.end - 1].op == Op::exit) {
      own.push_back(static_cast<int>(blocks.size()));
    }
  }
  arrows.emplace_back();
  return arrows;
}

/// Those that can be reached, in reverse postorder.
std::vector<Block> blocks_of(const Program& program) {
  const std::vector<Instruction>& code = program.instructions;
  std::map<std::size_t, int> numbers{{0, 0}};
  for (std::size_t pc = 0; pc < code.size(); ++pc) {
    if (code[pc].op >= Op::branch) {
      numbers.insert({{pc + 1, 0}, {code[pc].op == Op::branch ? code[pc].target : 0, 0}});
    }
  }
  for (int count = 0; auto& [pc, number] : numbers) {
    number = pc < code.size() ? count++ : no_block;
  }
  std::vector<Block> blocks;
  for (auto start = numbers.begin(); start->second != no_block; ++start) {
    const auto [end, next] = *std::next(start);
    const Instruction& last = code[end - 1];
    blocks.push_back({start->first, end, last.op == Op::branch ? numbers.at(last.target) : no_block,
                      last.op < Op::branch || last.guard != no_register ? next : no_block});
  }
  std::vector<int> order = order_from(arrows_of(blocks, program), 0);
  std::erase(order, static_cast<int>(blocks.size()));
  std::vector<int> ranks(blocks.size());
  std::vector<Block> ordered;
  for (const int number : order) {
    ranks[at(number)] = static_cast<int>(ordered.size());
    ordered.push_back(blocks[at(number)]);
  }
  for (Block& block : ordered) {
    for (int* const to : {&block.taken, &block.next}) {
      *to = *to == no_block ? no_block : ranks[at(*to)];
    }
  }
  return ordered;
}

/// Returns whether each jump back is to a block that is always passed first.
bool mark_loops(std::vector<Block>& blocks, const Arrows& sources, const Dominators& dominators) {
  // Outer loops come first, so that inner ones overwrite them.
  for (int head = 0; head < std::ssize(blocks); ++head) {
    std::vector<int> pending;
    std::ranges::copy_if(sources[at(head)], std::back_inserter(pending),
                         [&](int source) { return source >= head; });
    if (!std::ranges::all_of(pending, [&](int tail) { return dominators.dominates(head, tail); })) {
      return false;
    }
    if (!pending.empty()) {
      blocks[at(head)].outer_loop = std::exchange(blocks[at(head)].loop, head);
    }
    while (!pending.empty()) {
      const int member = pending.back();
      pending.pop_back();
      if (std::exchange(blocks[at(member)].loop, head) != head) {
        pending.insert(pending.end(), sources[at(member)].begin(), sources[at(member)].end());
      }
    }
  }
  return true;
}

std::vector<bool> wanted_registers(const Program& program) {
  std::vector<std::vector<int>> feeders(at(program.register_count));
  std::vector<int> pending;
  for (const Instruction& in : program.instructions) {
    pending.push_back(in.op >= Op::unknown ? in.guard : no_register);
    std::ranges::transform(directing_sources(in), std::back_inserter(pending), &Operand::reg);
    for (const int result : in.results) {
      feeders[at(result)].push_back(in.guard);
      std::ranges::transform(
          std::span(in.sources).first(in.op < Op::opaque ? in.sources.size() : 0),
          std::back_inserter(feeders[at(result)]), &Operand::reg);
    }
  }
  std::vector<bool> is_wanted(feeders.size());
  while (!pending.empty()) {
    const int reg = pending.back();
    pending.pop_back();
    if (reg != no_register && !is_wanted[at(reg)]) {
      is_wanted[at(reg)] = true;
      pending.insert(pending.end(), feeders[at(reg)].begin(), feeders[at(reg)].end());
    }
  }
  return is_wanted;
}

void mark_live(Graph& graph, const Program& program, const Arrows& sources) {
  std::map<int, std::vector<int>> readers;  // by register, the blocks that read it first
  std::set<std::pair<int, int>> writes;     // a register and a block
  for (int number = 0; const Block& block : graph.blocks) {
    for (std::size_t pc = block.first; pc < block.end; ++pc) {
      const Instruction& in = program.instructions[pc];
      const auto read = [&](int reg) {
        if (reg != no_register && graph.is_wanted[at(reg)] && !writes.contains({reg, number})) {
          readers[reg].push_back(number);
        }
      };
      read(in.guard);
      std::ranges::for_each(in.sources, read, &Operand::reg);
      for (const int result : in.results) {
        in.guard == no_register ? void(writes.emplace(result, number)) : read(result);
        for (int loop = block.loop; loop != no_block && graph.is_wanted[at(result)];
             loop = graph.blocks[at(loop)].outer_loop) {
          graph.loop_writes.emplace(loop, result);
        }
      }
    }
    ++number;
  }
  for (auto& entry : readers) {
    const int reg = entry.first;
    for (std::vector<int>& pending = entry.second; !pending.empty();) {
      const int number = pending.back();
      pending.pop_back();
      if (std::vector<int>& live = graph.blocks[at(number)].live;
          live.empty() || live.back() != reg) {
        live.push_back(reg);
        std::ranges::copy_if(sources[at(number)], std::back_inserter(pending),
                             [&](int source) { return !writes.contains({reg, source}); });
      }
    }
  }
}

}  // namespace

std::span<const Operand> directing_sources(const Instruction& in) {
  const std::span<const Operand> all = in.sources;
  const std::size_t one = std::min<std::size_t>(all.size(), 1);
  return in.accesses_memory()        ? all.first(one)
         : in.needs_whole_warp()     ? all.first(0)
         : in.op == Op::shuffle      ? all.subspan(one)
         : in.op == Op::warp_barrier ? all
         : in.op == Op::barrier      ? all.first(all.size() - (in.mode == Mode::reduce ? one : 0))
                                     : all.first(0);
}

std::optional<Graph> find_graph(const Program& program, Wanted wanted) {
  if (program.instructions.empty() || program.instructions.back().op != Op::exit ||
      program.instructions.back().guard != no_register) {
    return std::nullopt;
  }
  Graph graph{blocks_of(program), wanted == Wanted::all_registers
                                      ? std::vector(at(program.register_count), true)
                                      : wanted_registers(program)};
  const Arrows arrows = arrows_of(graph.blocks, program);
  const Arrows sources = reversed(arrows);
  const Dominators before(arrows, 0);
  const Dominators after(sources, count_of(arrows) - 1);
  if (!after.reaches_all() || !mark_loops(graph.blocks, sources, before)) {
    return std::nullopt;
  }
  for (int number = 1; number < std::ssize(graph.blocks); ++number) {
    Block& block = graph.blocks[at(number)];
    const int loop = block.loop == number ? block.outer_loop : block.loop;
    for (int above = number; above != 0 && block.twin == no_block;) {
      above = before.parent_of(above);
      if (!after.dominates(number, above)) {
        break;
      }
      block.twin = graph.blocks[at(above)].loop == loop ? above : no_block;
    }
  }
  mark_live(graph, program, sources);
  return graph;
}

}  // namespace smfit::ptx

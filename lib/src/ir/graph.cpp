#include "ir/graph.hpp"

#include <span>
#include <utility>

#include <smfit/error.hpp>

#include "ir/dominators.hpp"

namespace smfit::ptx {
namespace {

/// Far past what any compiler's kernel of max_instructions takes.
constexpr std::size_t most_naming_steps = 20'000'000;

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

/// Each jump back is to a block that is always passed first.
bool has_one_way_in(const std::vector<Block>& blocks, const Dominators& before) {
  for (int head = 0; head < std::ssize(blocks); ++head) {
    if (std::ranges::any_of(blocks[at(head)].sources, [&](int source) {
          return source >= head && !before.dominates(head, source);
        })) {
      return false;
    }
  }
  return true;
}

/// Returns false, and stops, if they are nested deeper than any analysis could follow.
bool mark_loops(std::vector<Block>& blocks) {
  constexpr int most_depth = 24;
  std::vector<int> depths(blocks.size());
  // Outer loops come first, so that inner ones overwrite them.
  for (int head = 0; head < std::ssize(blocks); ++head) {
    std::vector<int> pending = blocks[at(head)].sources;
    std::erase_if(pending, [&](int source) { return source < head; });
    if (!pending.empty()) {
      const int outer = blocks[at(head)].outer_loop = std::exchange(blocks[at(head)].loop, head);
      depths[at(head)] = outer == no_block ? 1 : depths[at(outer)] + 1;
    }
    if (depths[at(head)] > most_depth) {
      return false;
    }
    while (!pending.empty()) {
      Block& member = blocks[at(pending.back())];
      pending.pop_back();
      if (std::exchange(member.loop, head) != head) {
        pending.insert(pending.end(), member.sources.begin(), member.sources.end());
      }
    }
  }
  return true;
}

void mark_twins(std::vector<Block>& blocks, const Dominators& before, const Dominators& after) {
  for (int number = 1; number < std::ssize(blocks); ++number) {
    Block& block = blocks[at(number)];
    const int loop = block.loop == number ? block.outer_loop : block.loop;
    for (int above = number; above != 0 && block.twin == no_block;) {
      above = before.parent_of(above);
      if (!after.dominates(number, above)) {
        break;
      }
      block.twin = blocks[at(above)].loop == loop ? above : no_block;
    }
  }
}

/// A register's writes meet at the frontiers of their blocks, and at theirs in turn, as Cytron and
/// others showed. A join is made there only once something reads it.
class ValueNamer {
 public:
  ValueNamer(Graph& graph, const Dominators& before)
      : graph_(graph), before_(before), frontiers_(graph.blocks.size()) {}

  void run() && {
    for (int number = 0; const Block& block : graph_.blocks) {
      add_to_frontiers(number);
      for (std::size_t pc = block.first; pc < block.end; ++pc) {
        for (const int reg : graph_.code[pc].results) {
          registers_[at(reg)].at_end[number] = add({pc});
        }
      }
      ++number;
    }
    for (int number = 0; number < std::ssize(graph_.blocks); ++number) {
      rename(number);
    }
    while (!unfilled_.empty()) {
      const auto [number, reg] = unfilled_.back();
      unfilled_.pop_back();
      std::vector<int> options;
      for (const int source : graph_.blocks[at(number)].sources) {
        options.push_back(at_end(source, reg));
      }
      graph_.values[at(at_start(number, reg))].options = std::move(options);
    }
  }

 private:
  /// Its values, by block.
  struct Register {
    std::map<int, int> at_end;                ///< where it is written
    std::optional<std::map<int, int>> joins;  ///< no_register for one that nothing has read
  };

  void spend(std::size_t steps) {
    if (steps_ += steps; steps_ > most_naming_steps) {
      throw InputError("too many of its registers are written between too many branches");
    }
  }

  int add(Definition definition) {
    constexpr std::size_t value_steps = 50;
    spend(value_steps);
    graph_.values.push_back(std::move(definition));
    return static_cast<int>(graph_.values.size()) - 1;
  }

  void add_to_frontiers(int number) {
    for (int above : graph_.blocks[at(number)].sources) {
      for (; above != no_block && (above == number || !before_.dominates(above, number));
           above = before_.parent_of(above)) {
        std::vector<int>& frontier = frontiers_[at(above)];
        if (!frontier.empty() && frontier.back() == number) {
          break;
        }
        spend(1);
        frontier.push_back(number);
      }
    }
  }

  std::map<int, int>& joins_of(Register& own) {
    if (own.joins) {
      return *own.joins;
    }
    std::map<int, int>& joins = own.joins.emplace();
    std::vector<int> pending;
    std::ranges::for_each(own.at_end, [&](const auto& one) { pending.push_back(one.first); });
    while (!pending.empty()) {
      const std::vector<int>& frontier = frontiers_[at(pending.back())];
      pending.pop_back();
      spend(10 * frontier.size());
      std::ranges::copy_if(frontier, std::back_inserter(pending), [&](int number) {
        return joins.try_emplace(number, no_register).second;
      });
    }
    return joins;
  }

  /// The last of those blocks before `end` that every way to that block passes.
  int nearest_above(const std::map<int, int>& blocks, int end, int number) {
    const auto found = std::find_if(std::reverse_iterator(blocks.lower_bound(end)), blocks.rend(),
                                    [&](const auto& one) {
                                      spend(1);
                                      return before_.dominates(one.first, number);
                                    });
    return found == blocks.rend() ? no_block : found->first;
  }

  int at_start(int number, int reg) {
    Register& own = registers_[at(reg)];
    const int writer = nearest_above(own.at_end, number, number);
    const int meeting = writer != no_block && own.at_end.size() == 1
                            ? no_block
                            : nearest_above(joins_of(own), number + 1, number);
    if (meeting <= writer) {
      return writer == no_block ? reg : own.at_end.at(writer);
    }
    int& join = joins_of(own).at(meeting);
    if (join == no_register) {
      graph_.blocks[at(meeting)].joins.push_back(join = add({}));
      unfilled_.emplace_back(meeting, reg);
    }
    return join;
  }

  int at_end(int number, int reg) {
    const std::map<int, int>& written = registers_[at(reg)].at_end;
    spend(1);
    return number == no_block         ? reg
           : written.contains(number) ? written.at(number)
                                      : at_start(number, reg);
  }

  void rename(int number) {
    const Block& block = graph_.blocks[at(number)];
    std::map<int, int> written;
    const auto value_in = [&](int reg) {
      return reg == no_register      ? reg
             : written.contains(reg) ? written.at(reg)
                                     : at_start(number, reg);
    };
    for (Instruction& in : std::span(graph_.code).subspan(block.first, block.end - block.first)) {
      in.guard = value_in(in.guard);
      for (Operand& source : in.sources) {
        source.reg = value_in(source.reg);
      }
      for (int& result : in.results) {
        if (in.guard != no_register) {
          const int kept = value_in(result);
          graph_.values[at(next_result_)].options = {kept};
        }
        result = written[result] = next_result_++;
      }
    }
  }

  Graph& graph_;
  const Dominators& before_;
  /// By block: the first blocks that it leads to, and that can also be reached without it.
  std::vector<std::vector<int>> frontiers_;
  std::vector<Register> registers_ = std::vector<Register>(graph_.values.size());
  int next_result_ = static_cast<int>(registers_.size());
  std::vector<std::pair<int, int>> unfilled_;  ///< the block and the register of a join
  std::size_t steps_ = 0;
};

}  // namespace

const Instruction* Graph::maker_of(int value) const {
  return value != no_register && values[at(value)].pc && values[at(value)].options.empty()
             ? &code[values[at(value)].pc.value()]
             : nullptr;
}

bool Graph::is_in_loop(int block, int head) const {
  int loop = block == no_block ? no_block : blocks[at(block)].loop;
  while (loop > head) {
    loop = blocks[at(loop)].outer_loop;
  }
  return loop == head;
}

Graph find_graph(const Program& program) {
  Graph graph{.blocks = blocks_of(program),
              .code = program.instructions,
              .values = std::vector<Definition>(at(program.register_count))};
  const Arrows arrows = arrows_of(graph.blocks, program);
  const Arrows sources = reversed(arrows);
  for (std::size_t number = 0; number < graph.blocks.size(); ++number) {
    graph.blocks[number].sources = sources[number];
  }
  graph.blocks.at(0).sources.push_back(no_block);
  const Dominators before(arrows, 0);
  const Dominators after(sources, static_cast<int>(graph.blocks.size()));
  graph.has_plain_loops =
      after.reaches_all() && has_one_way_in(graph.blocks, before) && mark_loops(graph.blocks);
  if (graph.has_plain_loops) {
    mark_twins(graph.blocks, before, after);
  }
  ValueNamer(graph, before).run();
  return graph;
}

}  // namespace smfit::ptx

#include "ir/graph.hpp"

#include <numeric>
#include <span>
#include <utility>

#include <smfit/error.hpp>

#include "ir/dominators.hpp"

namespace smfit::ptx {
namespace {

constexpr std::size_t most_values = 1'000'000;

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

void mark_loops(std::vector<Block>& blocks) {
  // Outer loops come first, so that inner ones overwrite them.
  for (int head = 0; head < std::ssize(blocks); ++head) {
    std::vector<int> pending = blocks[at(head)].sources;
    std::erase_if(pending, [&](int source) { return source < head; });
    if (!pending.empty()) {
      blocks[at(head)].outer_loop = std::exchange(blocks[at(head)].loop, head);
    }
    while (!pending.empty()) {
      Block& member = blocks[at(pending.back())];
      pending.pop_back();
      if (std::exchange(member.loop, head) != head) {
        pending.insert(pending.end(), member.sources.begin(), member.sources.end());
      }
    }
  }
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

template <class Change>
void change_reads(Instruction& in, const Change& change) {
  const auto apply = [&](int& reg) { reg = reg == no_register ? reg : change(reg); };
  apply(in.guard);
  std::ranges::for_each(in.sources, apply, &Operand::reg);
}

/// Makes a join wherever a register is read that another block may have written, and then drops
/// those that have only one option.
class ValueNamer {
 public:
  ValueNamer(Graph& graph, const Dominators& before)
      : graph_(graph), before_(before), writers_(graph.values.size()) {}

  void run() && {
    for (int number = 0; const Block& block : graph_.blocks) {
      int reached = graph_.has_plain_loops ? number + 1 : 0;
      for (int loop = block.loop; loop != no_block; loop = graph_.blocks[at(loop)].outer_loop) {
        reached = loop;
      }
      for (std::size_t pc = block.first; pc < block.end; ++pc) {
        for (const int reg : graph_.code[pc].results) {
          first_reached_[at(reg)] = std::min(first_reached_[at(reg)], reached);
          writers_[at(reg)].push_back(number);
          at_end_[{number, reg}] = add({pc});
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
        const auto written = at_end_.find({source, reg});
        options.push_back(written != at_end_.end() ? written->second : at_start(source, reg));
      }
      graph_.values[at(joins_.at({number, reg}))].options = std::move(options);
    }
    drop_needless_joins();
  }

 private:
  using Place = std::pair<int, int>;  ///< a block and a register

  int add(Definition definition) {
    if (graph_.values.size() >= most_values) {
      throw InputError("too many of its registers live across too many branches");
    }
    graph_.values.push_back(std::move(definition));
    return static_cast<int>(graph_.values.size()) - 1;
  }

  int at_start(int number, int reg) {
    const std::vector<int>& writers = writers_[at(reg)];
    if (number < first_reached_[at(reg)]) {
      return reg;
    }
    if (writers.size() == 1 && writers[0] != number && before_.dominates(writers[0], number)) {
      return at_end_.at({writers[0], reg});
    }
    const auto [join, is_new] = joins_.try_emplace({number, reg});
    if (is_new) {
      join->second = add({});
      unfilled_.push_back(join->first);
    }
    return join->second;
  }

  void rename(int number) {
    const Block& block = graph_.blocks[at(number)];
    std::map<int, int> written;
    const auto value_in = [&](int reg) {
      const auto own = written.find(reg);
      return own != written.end() ? own->second : at_start(number, reg);
    };
    for (Instruction& in : std::span(graph_.code).subspan(block.first, block.end - block.first)) {
      change_reads(in, value_in);
      for (int& result : in.results) {
        if (in.guard != no_register) {
          const int kept = value_in(result);
          graph_.values[at(next_result_)].options = {kept};
        }
        result = written[result] = next_result_++;
      }
    }
  }

  void drop_needless_joins() {
    std::vector<int> equals(graph_.values.size());
    std::iota(equals.begin(), equals.end(), 0);
    const auto real = [&](int value) {
      while (equals[at(value)] != value) {
        value = equals[at(value)] = equals[at(equals[at(value)])];
      }
      return value;
    };
    const auto is_needless = [&](const auto& entry) {
      const int join = entry.second;
      int only = join;
      for (const int option : graph_.values[at(join)].options) {
        if (real(option) != join && real(option) != only &&
            std::exchange(only, real(option)) != join) {
          return false;
        }
      }
      equals[at(join)] = only;
      return true;
    };
    // Each pass clears one depth of loops. A needless join that is left does no harm.
    constexpr int most_passes = 16;
    for (int pass = 0; pass < most_passes && std::erase_if(joins_, is_needless) > 0;) {
      ++pass;
    }
    for (const auto& [place, join] : joins_) {
      graph_.blocks[at(place.first)].joins.push_back(join);
    }
    std::ranges::for_each(graph_.code, [&](Instruction& in) { change_reads(in, real); });
    for (Definition& value : graph_.values) {
      std::ranges::transform(value.options, value.options.begin(), real);
    }
  }

  Graph& graph_;
  const Dominators& before_;
  std::vector<std::vector<int>> writers_;  ///< by register, the block of each
  /// By register: no write of it leads to the start of an earlier block than this.
  std::vector<int> first_reached_ = std::vector(writers_.size(), INT32_MAX);
  int next_result_ = static_cast<int>(writers_.size());
  std::map<Place, int> at_end_;
  std::map<Place, int> joins_;
  std::vector<Place> unfilled_;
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
  graph.has_plain_loops = after.reaches_all() && has_one_way_in(graph.blocks, before);
  if (graph.has_plain_loops) {
    mark_loops(graph.blocks);
    mark_twins(graph.blocks, before, after);
  }
  ValueNamer(graph, before).run();
  return graph;
}

}  // namespace smfit::ptx

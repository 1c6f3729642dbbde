// The SSA form against following a random program's registers along random paths.
#include "ir/graph.hpp"

#include <utility>

#include "support/catch.hpp"
#include "support/random.hpp"

namespace smfit::test {
namespace {

using namespace ptx;  // NOLINT(*-using-namespace): this file is about nothing else

constexpr int used_registers = 5;

/// Its branches go anywhere, so it has loops with several entrances, and code that is not reached.
Program random_program(Random& random) {
  Program program{.register_count = first_free_register + used_registers};
  const auto any_register = [&] {
    return first_free_register + random.between(0, used_registers - 1);
  };
  const int length = random.between(3, 16);
  for (int pc = 0; pc < length; ++pc) {
    Instruction in = random.one_in(2)
                         ? Instruction{.op = Op::move,
                                       .results = {any_register()},
                                       .sources = {{any_register()}}}
                         : Instruction{.op = Op::branch, .target = at(random.between(0, length))};
    in.guard = random.one_in(4) == (in.op == Op::move) ? any_register() : no_register;
    program.instructions.push_back(in);
  }
  program.instructions.push_back({.op = Op::exit});
  return program;
}

/// Each write leaves a number of its own, in its register and in its value.
class PathFollower {
 public:
  PathFollower(const Program& program, const Graph& graph) : program_(program), graph_(graph) {
    for (int reg = 0; reg < program.register_count; ++reg) {
      registers_[reg] = values_[reg] = ++writes_;
    }
  }

  /// Returns whether every read got the same in both.
  bool follow(Random& random) {
    int from = no_block;
    for (int number = 0, steps = 0; number != no_block && steps < 40; ++steps) {
      const Block& block = graph_.blocks[at(number)];
      const auto way = static_cast<std::size_t>(
          std::ranges::find(block.sources, std::exchange(from, number)) - block.sources.begin());
      std::map<int, int> before = values_;
      for (const int join : block.joins) {
        values_[join] = before[graph_.values[at(join)].options.at(way)];
      }
      number = block.next;
      for (std::size_t pc = block.first; pc < block.end; ++pc) {
        const bool runs = graph_.code[pc].guard == no_register || random.one_in(2);
        step(program_.instructions[pc], graph_.code[pc], runs);
        number = runs && graph_.code[pc].op == Op::branch ? block.taken : number;
      }
    }
    return agrees_;
  }

 private:
  void step(const Instruction& in, const Instruction& renamed, bool runs) {
    agrees_ &= registers_[in.guard] == values_[renamed.guard];
    if (in.op == Op::move) {
      agrees_ &= registers_[in.sources[0].reg] == values_[renamed.sources[0].reg];
      const int result = renamed.results[0];
      values_[result] = runs ? registers_[in.results[0]] = ++writes_
                             : values_[graph_.values[at(result)].options.at(0)];
    }
  }

  const Program& program_;
  const Graph& graph_;
  std::map<int, int> registers_;
  std::map<int, int> values_;
  int writes_ = 0;
  bool agrees_ = true;
};

TEST_CASE("on any path, a value is what its register would hold") {
  constexpr int programs = 5000;
  Random random(1);
  int with_plain_loop = 0;
  for (int count = 0; count < programs; ++count) {
    const Program program = random_program(random);
    const Graph graph = find_graph(program);
    with_plain_loop +=
        std::ranges::count(graph.blocks, no_block, &Block::loop) < std::ssize(graph.blocks) ? 1 : 0;
    INFO("program " << count);
    for (int path = 0; path < 4; ++path) {
      REQUIRE(PathFollower(program, graph).follow(random));
    }
  }
  CHECK(with_plain_loop > programs / 5);
}

}  // namespace
}  // namespace smfit::test

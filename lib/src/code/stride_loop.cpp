#include "code/stride_loop.hpp"

#include "code/expressions.hpp"
#include "ir/graph.hpp"

namespace smfit::ptx {
namespace {

/// A test that holds for the numbers below a bound.
struct UpperBound {
  int reg = no_register;
  std::uint64_t excess = 0;  ///< over the register, or over 0
  Kind kind{};
  int bits = 0;

  friend bool operator==(const UpperBound&, const UpperBound&) = default;
};

/// For a comparison whose result is `outcome`.
std::optional<UpperBound> bound_of(const Instruction& test, bool outcome) {
  if (test.op != Op::compare || test.sources.size() != 2 || test.guard != no_register ||
      test.source_type.is_real() || test.comparison.less != outcome ||
      test.comparison.greater == outcome) {
    return std::nullopt;
  }
  const Operand& bound = test.sources[1];
  return UpperBound{bound.reg, bound.constant + (test.comparison.equal == outcome ? 1 : 0),
                    test.source_type.kind, test.source_type.bits};
}

/// The kernel must be: a straight start that may leave; the loop, which ends in its step, its test
/// and its jump back; and an exit.
class StrideLoopMatcher {
 public:
  StrideLoopMatcher(const Program& program, const Flow& flow, std::size_t start, std::size_t step)
      : program_(program),
        code_(program.instructions),
        flow_(flow),
        loop_(flow.loops.at(at(flow.steps[step].loop))),
        start_(start),
        step_(step),
        counter_(code_[start].results.at(0)) {}

  /// `other_uses` may have the test before the first round.
  [[nodiscard]] bool matches(std::span<const IndexUse> other_uses) const {
    const Instruction& back = code_[loop_.tail];
    const std::optional<std::size_t> test = only_writer_of(back.guard);
    if (start_ >= loop_.head || flow_.definitions[at(counter_)] != 2 ||
        code_[start_].guard != no_register || code_[step_].guard != no_register || !test ||
        *test < step_ || !loop_.holds(*test) || !leaves_at(loop_.tail + 1)) {
      return false;
    }
    const std::optional<UpperBound> bound = bound_of(code_[*test], !back.guard_is_negated);
    if (!bound || code_[*test].sources[0].reg != counter_ || !is_fixed(bound->reg)) {
      return false;
    }
    const std::optional<std::size_t> first_test = first_test_for(*bound);
    if (!first_test) {
      return false;
    }
    const bool tests_counter =
        code_[*first_test].sources[0].reg == counter_ && *first_test > start_;
    return std::ranges::count(other_uses, *first_test, &IndexUse::pc) == std::ssize(other_uses) &&
           other_uses.size() == (tests_counter ? 0U : 1U) && has_plain_form(*first_test, *test) &&
           carries_only_counter();
  }

 private:
  [[nodiscard]] std::optional<std::size_t> only_writer_of(int reg) const {
    for (std::size_t pc = 0;
         reg != no_register && flow_.definitions[at(reg)] == 1 && pc < code_.size(); ++pc) {
      if (code_[pc].results == std::vector{reg}) {
        return pc;
      }
    }
    return std::nullopt;
  }

  /// It is a constant, an argument, or is given one value before the loop.
  [[nodiscard]] bool is_fixed(int reg) const {
    return reg == no_register || flow_.definitions[at(reg)] == 0 ||
           (only_writer_of(reg).value_or(loop_.head) < loop_.head);
  }

  [[nodiscard]] bool leaves_at(std::size_t pc) const {
    return pc < code_.size() && code_[pc].op == Op::exit && code_[pc].mode != Mode::trap &&
           code_[pc].guard == no_register;
  }

  [[nodiscard]] std::optional<std::size_t> first_test_for(const UpperBound& bound) const {
    for (std::size_t pc = 0; pc < loop_.head; ++pc) {
      const Instruction& in = code_[pc];
      if (const auto test = in.op == Op::branch ? only_writer_of(in.guard) : std::nullopt;
          test && *test < pc && bound_of(code_[*test], in.guard_is_negated) == bound) {
        return test;
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] bool has_plain_form(std::size_t first_test, std::size_t test) const {
    for (std::size_t pc = 0; pc < loop_.tail; ++pc) {
      const Instruction& in = code_[pc];
      const bool is_in_body = pc >= loop_.head && pc <= step_;
      const bool is_plain_jump =
          in.op == Op::branch &&
          (pc < loop_.head ? leaves_at(in.target)
                           : is_in_body && in.target > loop_.head && in.target <= step_);
      const bool writes = in.op == Op::store || in.op == Op::atomic;
      // What a thread keeps on its stack, or is told by an atomic, rests on its other rounds.
      const bool is_plain_write =
          pc >= loop_.head && in.space == Space::global && in.results.empty();
      const auto reads = [&](int reg) {
        return in.guard == reg || std::ranges::count(in.sources, reg, &Operand::reg) > 0;
      };
      if ((in.op >= Op::branch && !is_plain_jump) || (writes && !is_plain_write) ||
          (reads(counter_) && !is_in_body && pc != first_test && pc != test) ||
          reads(code_[loop_.tail].guard)) {
        return false;
      }
    }
    return true;
  }

  [[nodiscard]] bool carries_only_counter() const {
    const std::optional<Graph> graph = find_graph(program_, Wanted::all_registers);
    if (!graph) {
      return false;
    }
    const auto head = std::ranges::find(graph->blocks, loop_.head, &Block::first);
    return head != graph->blocks.end() && std::ranges::none_of(head->live, [&](int reg) {
             return reg != counter_ && graph->loop_writes.contains({head->loop, reg});
           });
  }

  const Program& program_;
  const std::vector<Instruction>& code_;
  const Flow& flow_;
  const Loop& loop_;
  std::size_t start_;
  std::size_t step_;
  int counter_;
};

}  // namespace

bool is_one_stride_loop(const Program& program, const Flow& flow, std::span<const IndexUse> uses) {
  const std::vector<Instruction>& code = program.instructions;
  if (uses.size() < 2 || uses.size() > 3 || flow.steps[uses.back().pc].loop == no_loop ||
      !uses.back().is_result) {
    return false;
  }
  const IndexUse& step = uses.back();
  const int counter = code[step.pc].results[0];
  const Polynomial span =
      Polynomial({{count_symbol(0)}}, 1).times({{{size_symbol(0)}}, 1}).value_or(Polynomial());
  std::vector<IndexUse> others(uses.begin(), uses.end() - 1);
  const auto start = std::ranges::find_if(
      others, [&](const IndexUse& use) { return code[use.pc].results == std::vector{counter}; });
  const auto is_whole_value = [&](const IndexUse& use) {
    return use.is_result == (code[use.pc].op != Op::compare);
  };
  if (start == others.end() || step.value != span.plus({{{register_symbol(counter)}}, 1}) ||
      !std::ranges::all_of(uses, is_whole_value) ||
      std::ranges::count(others, Polynomial({{global_symbol(0)}}, 1), &IndexUse::value) !=
          std::ssize(others)) {
    return false;
  }
  const std::size_t start_pc = start->pc;
  others.erase(start);
  return StrideLoopMatcher(program, flow, start_pc, step.pc).matches(others);
}

}  // namespace smfit::ptx

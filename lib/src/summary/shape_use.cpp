// The indices are carried through sums and products. Whatever has not cancelled when anything else
// reads a value is used.
#include "summary/shape_use.hpp"

#include <algorithm>
#include <span>

#include "summary/index_forms.hpp"

namespace smfit::ptx {
namespace {

/// All that is read by a join, or by an instruction that is not followed.
std::vector<int> used_values(const Graph& graph, const IndexForms& forms) {
  std::vector<int> used;
  const auto add_options = [&](int value) {
    std::ranges::copy(graph.values[at(value)].options, std::back_inserter(used));
  };
  for (const Block& block : graph.blocks) {
    std::ranges::for_each(block.joins, add_options);
    for (std::size_t pc = block.first; pc < block.end; ++pc) {
      if (const Instruction& in = graph.code[pc]; !forms.is_followed[pc]) {
        used.push_back(in.guard);
        std::ranges::transform(in.sources, std::back_inserter(used), &Operand::reg);
        std::ranges::for_each(in.results, add_options);
      }
    }
  }
  std::erase(used, no_register);
  return used;
}

AxisUse use_along(int axis, const Dependences& read) {
  return {.global_index = read[global_symbol(axis)] || read[thread_symbol(axis)],
          .span = read[span_symbol(axis)],
          .thread = read[thread_symbol(axis)],
          .block_size = read[size_symbol(axis)],
          .block = read[block_symbol(axis)],
          .grid_size = read[count_symbol(axis)]};
}

/// `index < end`, as numbers of that type.
struct Test {
  Polynomial index;
  Polynomial end;
  Kind kind{};
  int bits = 0;

  friend bool operator==(const Test&, const Test&) = default;
};

/// Recognises ShapeUse::is_one_stride_loop. It never guesses: any other form is not one.
class StrideLoopMatcher {
 public:
  StrideLoopMatcher(const Graph& graph, const IndexForms& forms, const std::vector<int>& used)
      : graph_(graph), forms_(forms), used_(used) {}

  [[nodiscard]] bool matches_at(int head) const {
    const Block& block = graph_.blocks[at(head)];
    if (block.loop != head || block.outer_loop != no_block || block.sources.size() != 2 ||
        block.joins.size() != 1) {
      return false;
    }
    const int counter = block.joins[0];
    const std::vector<int>& options = graph_.values[at(counter)].options;
    const std::size_t back = block.sources[0] >= head ? 0 : 1;
    const int tail = block.sources[back];
    const Polynomial first = just(global_symbol(0));
    const Polynomial next = just(value_symbol(counter)).plus(just(span_symbol(0)));
    const std::optional<Test> again = test_for(tail, head);
    // The counter's two options and the two tests are all that knows of the launch along x.
    constexpr int uses_of_x = 4;
    return forms_.values[at(options[1 - back])] == first &&
           forms_.values[at(options[back])] == next && again && again->index == next &&
           is_passed_before(block.sources[1 - back], head,
                            {first, again->end, again->kind, again->bits}) &&
           std::ranges::count_if(used_, [&](int value) { return knows_x(value); }) == uses_of_x &&
           std::ranges::count(used_, last_of(tail).guard) == 1 && has_plain_body(head, tail);
  }

 private:
  [[nodiscard]] const Instruction& last_of(int block) const {
    return graph_.code[graph_.blocks[at(block)].end - 1];
  }

  [[nodiscard]] bool knows_x(int value) const {
    const AxisUse use = use_along(0, forms_.dependences_of(forms_.values[at(value)]));
    return use.global_index || use.span || use.sees_blocks();
  }

  /// That by which a thread goes from the one block to the other, if it is such.
  [[nodiscard]] std::optional<Test> test_for(int from, int to) const {
    const Instruction& jump = last_of(from);
    const Instruction* test = jump.op >= Op::branch ? graph_.maker_of(jump.guard) : nullptr;
    const bool outcome = (graph_.blocks[at(from)].taken == to) != jump.guard_is_negated;
    if (test == nullptr || test->op != Op::compare || test->sources.size() != 2 ||
        test->results.size() != 1 || test->source_type.is_real() ||
        test->comparison.less != outcome || test->comparison.greater == outcome) {
      return std::nullopt;
    }
    const Type type = test->source_type;
    const Polynomial bound = forms_.of(test->sources[1], type);
    const bool admits_bound = test->comparison.equal == outcome;
    // One more than a variable might wrap.
    return admits_bound && bound.constant().value_or(-1) < 0
               ? std::nullopt
               : std::optional(Test{forms_.of(test->sources[0], type),
                                    bound.plus({{}, admits_bound ? 1 : 0}), type.kind, type.bits});
  }

  /// By every thread that comes from the one block to the other.
  [[nodiscard]] bool is_passed_before(int from, int to, const Test& test) const {
    while (from != no_block && test_for(from, to) != test) {
      const std::vector<int>& sources = graph_.blocks[at(to = from)].sources;
      from = sources.size() == 1 ? sources[0] : no_block;
    }
    return from != no_block;
  }

  /// Only its tail leaves the loop, and nothing else writes.
  [[nodiscard]] bool has_plain_body(int head, int tail) const {
    const auto first_atomic = std::ranges::find(graph_.code, Op::atomic, &Instruction::op);
    for (int number = 0; const Block& block : graph_.blocks) {
      const bool is_inside = graph_.is_in_loop(number, head);
      const auto stays = [&](int to) { return to == no_block || graph_.is_in_loop(to, head); };
      const bool leaves =
          last_of(number).op == Op::exit || !stays(block.taken) || !stays(block.next);
      // What a thread keeps on its stack, or is told by an atomic, rests on its other rounds.
      const auto is_plain = [&](const Instruction& in) {
        return (in.op != Op::store && in.op != Op::atomic) ||
               (is_inside && in.space == Space::global && in.results.empty() &&
                (in.op == Op::store || in.commutes_with(*first_atomic)));
      };
      if ((is_inside && leaves != (number == tail)) ||
          !std::ranges::all_of(std::span(graph_.code).subspan(block.first, block.end - block.first),
                               is_plain)) {
        return false;
      }
      ++number;
    }
    return true;
  }

  const Graph& graph_;
  const IndexForms& forms_;
  const std::vector<int>& used_;
};

}  // namespace

ShapeUse find_shape_use(const Program& program, const Graph& graph) {
  const IndexForms forms = exact_forms(program, graph);
  const std::vector<int> used = used_values(graph, forms);
  Dependences read;
  for (const int value : used) {
    read |= forms.dependences_of(forms.values[at(value)]);
  }
  const auto meets_others = [](const Instruction& in) {
    return in.op == Op::shuffle || in.op == Op::barrier || in.op == Op::warp_barrier ||
           (in.op == Op::atomic && in.is_beyond_proof);  // as it holds only within its block
  };
  ShapeUse found{
      .axes = {use_along(0, read), use_along(1, read), use_along(2, read)},
      .threads_are_independent = program.shared_arrays.empty() && program.unknowns.empty() &&
                                 std::ranges::none_of(program.instructions, meets_others) &&
                                 !reads_register(program, lane_index) &&
                                 !reads_register(program, dynamic_shared_size),
      .is_repeatable = !reads_register(program, unrepeatable)};
  const StrideLoopMatcher matcher(graph, forms, used);
  for (int head = 0; head < std::ssize(graph.blocks) && graph.has_plain_loops && found.axes[0].span;
       ++head) {
    found.is_one_stride_loop |= matcher.matches_at(head);
  }
  return found;
}

}  // namespace smfit::ptx

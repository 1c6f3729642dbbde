// Walks the graph once, with a variable for each loop's round. A loop is walked again until what
// was supposed of its rounds is borne out.
#include "summary/summary.hpp"

#include <unordered_map>

#include "model/geometry.hpp"

namespace smfit::summary {
namespace {

using ptx::at;
using ptx::no_block;
using ptx::no_register;
using ptx::Op;

/// More than any loop that ends on the machine has.
constexpr Whole uncounted_rounds = two_to(36);

/// A way into a block.
struct Edge {
  Path path;
  std::vector<Symbol> joins;  ///< by Block::joins
};
using Edges = std::map<int, std::vector<Edge>>;

/// What is supposed of a join at a loop's head.
struct Carried {
  std::optional<Whole> step;  ///< from round to round, if that is constant
  bool varies = false;
};

/// Those that are followed into its results.
std::span<const ptx::Operand> computing_sources(const ptx::Instruction& in) {
  return std::span(in.sources).first(in.op < Op::opaque ? in.sources.size() : 0);
}

/// By value: it feeds an address, a guard, or who takes part in a barrier or an exchange.
std::vector<bool> wanted_values(const ptx::Graph& graph) {
  std::vector<int> pending;
  const auto want = [&](int guard, std::span<const ptx::Operand> sources) {
    pending.push_back(guard);
    std::ranges::transform(sources, std::back_inserter(pending), &ptx::Operand::reg);
  };
  for (const ptx::Instruction& in : graph.code) {
    want(in.op >= Op::unknown ? in.guard : no_register, in.directing_sources());
  }
  std::vector<bool> is_wanted(graph.values.size());
  while (!pending.empty()) {
    const int value = pending.back();
    pending.pop_back();
    if (value != no_register && !is_wanted[at(value)]) {
      is_wanted[at(value)] = true;
      const auto& [pc, options] = graph.values[at(value)];
      pending.insert(pending.end(), options.begin(), options.end());
      if (pc) {
        want(graph.code[*pc].guard, computing_sources(graph.code[*pc]));
      }
    }
  }
  return is_wanted;
}

class Walk {
 public:
  Walk(const ptx::Analysis& analysis, Formulas& formulas, Budget& budget)
      : fields_(analysis.program.fields),
        graph_(analysis.graph),
        formulas_(formulas),
        budget_(budget),
        arithmetic_(formulas),
        paths_(graph_.blocks.size()) {}

  Summary run(const ptx::Inputs& inputs, const ptx::Geometry& geometry, const Dim3& first,
              const Dim3& end) && {
    set_registers(inputs, geometry, first, end);
    Edges edges;
    leave(no_block, 0, {}, edges);
    walk_blocks(no_block, edges);
    return std::move(summary_);
  }

 private:
  void set_registers(const ptx::Inputs& inputs, const ptx::Geometry& geometry, const Dim3& first,
                     const Dim3& end) {
    const auto set = [&](int reg, const Term& term) { symbols_[reg] = {term, {.bits = 32}}; };
    const auto index = [&](std::int64_t count, bool varies) {
      return count == 1 ? Term() : formulas_.variable({0, count - 1}, {varies});
    };
    Term flat_index;
    for (int axis = 2; axis >= 0; --axis) {
      const std::int64_t threads = along(geometry.block, at(axis));
      const std::int64_t start = along(first, at(axis));
      set(ptx::thread_index + axis, summary_.thread_index.at(at(axis)) = index(threads, false));
      set(ptx::block_index + axis,
          summary_.block_index.at(at(axis)) = index(along(end, at(axis)) - start, true) + start);
      set(ptx::block_size + axis, threads);
      set(ptx::grid_size + axis, along(geometry.grid, at(axis)));
      flat_index = flat_index * threads + summary_.thread_index.at(at(axis));
    }
    set(ptx::lane_index, formulas_.remainder(flat_index, warp_size));
    if (geometry.dynamic_shared_bytes) {
      set(ptx::dynamic_shared_size, *geometry.dynamic_shared_bytes);
    }
    for (std::size_t field = 0; field < fields_.size(); ++field) {
      const ptx::Value& value = inputs.fields[field];
      symbols_[fields_[field].reg] =
          value.traits == 0 ? Symbol{Whole{value.bits}, {.bits = 8 * fields_[field].type.bytes()}}
                            : arithmetic_.anything({});
    }
  }

  /// A register that was never written holds anything, and a clock something else each time.
  const Symbol& symbol_in(int value) {
    const auto found = symbols_.find(value);
    return found != symbols_.end() && value != ptx::unrepeatable
               ? found->second
               : symbols_[value] = arithmetic_.anything({});
  }

  Symbol symbol_of(const ptx::Operand& operand) {
    return operand.reg == no_register ? Symbol{Whole{operand.constant}, {}}
                                      : symbol_in(operand.reg);
  }

  [[nodiscard]] Path narrowed(Path path, ConditionId condition) const {
    if (condition != always) {
      path.facts.push_back(condition);
      path.varies |= formulas_[condition].varies;
    }
    return path;
  }

  void leave(int from, int to, Path path, Edges& edges) {
    const ptx::Block& block = graph_.blocks[at(to)];
    const auto way =
        static_cast<std::size_t>(std::ranges::find(block.sources, from) - block.sources.begin());
    budget_.spend(1 + (block.joins.size() + path.facts.size()) / 2);
    Edge& edge = edges[to].emplace_back(Edge{std::move(path)});
    std::ranges::transform(block.joins, std::back_inserter(edge.joins), [&](int join) {
      return is_wanted_[at(join)] ? symbol_in(graph_.values[at(join)].options[way]) : Symbol{};
    });
  }

  Edge joined(std::vector<Edge> edges, int twin) {
    Edge join = edges.front();
    Facts& shared = join.path.facts;
    for (const Edge& edge : edges) {
      shared.erase(std::ranges::mismatch(shared, edge.path.facts).in1, shared.end());
      join.path.varies |= edge.path.varies;
    }
    Facts ways;
    for (const Edge& edge : edges) {
      ways.push_back(
          formulas_.all_of({edge.path.facts.begin() + std::ssize(shared), edge.path.facts.end()}));
    }
    for (std::size_t index = 0; index < join.joins.size() && edges.size() > 1; ++index) {
      std::vector<std::pair<ConditionId, Symbol>> options;
      options.reserve(edges.size());
      for (std::size_t way = 0; way < edges.size(); ++way) {
        options.emplace_back(ways[way], std::move(edges[way].joins[index]));
      }
      join.joins[index] = arithmetic_.one_of(options, join.path.varies);
    }
    if (twin != no_block) {
      join.path.varies = paths_[at(twin)].varies;
    } else if (edges.size() > 1) {
      shared.push_back(formulas_.any_of(ways));
    }
    return join;
  }

  /// Takes the edges into the loop's own blocks, and leaves those to its head and out of it.
  void walk_blocks(int loop, Edges& edges) {
    for (int number = loop + 1; true; ++number) {
      const auto next = edges.lower_bound(number);
      if (next == edges.end()) {
        return;
      }
      number = next->first;
      const ptx::Block& block = graph_.blocks[at(number)];
      const bool is_head = block.loop == number;
      if ((is_head ? block.outer_loop : block.loop) == loop) {
        const Edge entry = joined(std::move(edges.extract(next).mapped()), block.twin);
        is_head ? walk_loop(number, entry, edges) : walk_block(number, entry, edges);
      }
    }
  }

  void walk_block(int number, const Edge& entry, Edges& edges) {
    const ptx::Block& block = graph_.blocks[at(number)];
    const Path& path = paths_[at(number)] = entry.path;
    for (std::size_t index = 0; index < block.joins.size(); ++index) {
      symbols_[block.joins[index]] = entry.joins[index];
    }
    ConditionId goes_on = always;
    for (std::size_t pc = block.first; pc < block.end; ++pc) {
      const ptx::Instruction& in = graph_.code[pc];
      budget_.spend(1);
      if (in.op < Op::unknown &&
          std::ranges::none_of(in.results, [&](int value) { return is_wanted_[at(value)]; })) {
        continue;
      }
      ConditionId guard =
          in.guard == no_register ? always : arithmetic_.condition_of(symbol_in(in.guard));
      guard = in.guard != no_register && in.guard_is_negated ? formulas_.negated(guard) : guard;
      goes_on = in.op >= Op::branch ? formulas_.negated(guard) : always;
      if (guard == never) {
        std::ranges::for_each(in.results, [&](int value) { symbols_[value] = kept_by(value); });
      } else if (in.op == Op::branch) {
        leave(number, block.taken, narrowed(path, guard), edges);
      } else {
        execute(pc, path, guard);
      }
    }
    if (goes_on != never) {
      leave(number, block.next, narrowed(path, goes_on), edges);
    }
  }

  /// What a result is if its instruction's guard fails.
  Symbol kept_by(int value) { return symbol_in(graph_.values[at(value)].options.at(0)); }

  void execute(std::size_t pc, const Path& path, ConditionId guard) {
    const ptx::Instruction& in = graph_.code[pc];
    if (in.op == Op::unknown) {
      throw OutOfReach();
    }
    if (in.op == Op::exit && in.mode == ptx::Mode::trap) {
      summary_.mishaps.push_back(narrowed(path, guard).facts);
    } else if (in.op >= Op::load && in.op != Op::exit) {
      add_action(pc, narrowed(path, guard));
    }
    std::vector<Symbol> sources;
    std::ranges::transform(computing_sources(in), std::back_inserter(sources),
                           [&](const ptx::Operand& one) { return symbol_of(one); });
    for (const int value : in.results) {
      // A wait is tried until it succeeds, and no kernel that has one is proved.
      Symbol result = in.op < Op::opaque ? arithmetic_.result_of(in, sources)
                      : in.mode == ptx::Mode::await_phase
                          ? symbol_of({no_register, 1})
                          : arithmetic_.anything(in.accesses_memory() ? in.type : ptx::Type{});
      if (guard != always) {
        result = arithmetic_.one_of({{guard, result}, {formulas_.negated(guard), kept_by(value)}},
                                    false);
      }
      symbols_[value] = std::move(result);
    }
    for (const ConditionId premise : arithmetic_.take_premises()) {
      summary_.mishaps.push_back(narrowed(narrowed(path, guard), formulas_.negated(premise)).facts);
    }
  }

  void add_action(std::size_t pc, const Path& path) {
    const ptx::Instruction& in = graph_.code[pc];
    Action action{pc, path, {}, path.varies};
    for (const ptx::Operand& operand : in.directing_sources()) {
      action.varies |= arithmetic_.varies(symbol_of(operand));
    }
    if (in.accesses_memory()) {
      // An address within its buffer needs no premise to be the number that its bits are.
      const bool is_short = in.space == ptx::Space::shared || in.space == ptx::Space::local;
      action.address =
          arithmetic_.bits_of(symbol_of(in.sources.at(0)), is_short ? 32 : 64) + in.offset;
      const auto [least, most] = formulas_.range_of(action.address);
      const ptx::Space space = space_of(in, static_cast<std::uint64_t>(least));
      if ((space == in.space && space != ptx::Space::parameter) ||
          floor_of(least, two_to(ptx::space_shift)) == floor_of(most, two_to(ptx::space_shift))) {
        action.space = space;
      }
    }
    summary_.actions.push_back(std::move(action));
  }

  /// Walks the loop's blocks once. Returns the join of the edges back to its head, if it has any.
  std::optional<Edge> walk_round(int head, const Edge& start, Edges& exits) {
    exits.clear();
    walk_block(head, start, exits);
    walk_blocks(head, exits);
    auto back = exits.extract(head);
    return back ? std::optional(joined(std::move(back.mapped()), no_block)) : std::nullopt;
  }

  /// What `after` has more than `before`, if that is a constant.
  std::optional<Whole> step_between(const Symbol& before, const Symbol& after) {
    const int bits = before.type.bits;
    const Term step = after.term - before.term;
    const bool is_comparable = before.condition == after.condition && after.type.bits >= bits;
    return is_comparable && step.is_constant()
               ? std::optional(arithmetic_.bits_of({step, {}}, bits).constant)
               : std::nullopt;
  }

  /// The tests for another round that rest only on the round and on what came before the loop.
  [[nodiscard]] std::vector<Condition> tests_of(const Path& back, std::size_t first_fact,
                                                VariableId round) {
    const ConditionId all = formulas_.all_of(
        {back.facts.begin() + static_cast<std::ptrdiff_t>(first_fact), back.facts.end()});
    std::vector<Condition> tests;
    for (const ConditionId id :
         formulas_[all].form == Condition::Form::all ? formulas_[all].parts : Facts{all}) {
      const Condition& test = formulas_[id];
      if (!test.term.is_constant() && test.term.parts.back().variable <= round &&
          test.form != Condition::Form::zero) {
        tests.push_back(test);
      }
    }
    return tests;
  }

  /// What is known of a round from the test having been passed in all before it.
  ConditionId passed_before(const Condition& test, VariableId round) {
    const Whole step = test.term.factor_of(round);
    const Term last = test.term - step;
    if (test.form == Condition::Form::not_negative) {
      return formulas_.not_negative(last);
    }
    // It has not met 0: it is short of that, began past it, or steps over it.
    const Whole sign = step < 0 ? -1 : 1;
    const Term first = test.term.with(round, 0) * sign;
    return formulas_.any_of(
        {formulas_.not_negative(last * -sign - 1), formulas_.at_most(1, first),
         step == 0 ? never : formulas_.at_most(1, formulas_.remainder(first, magnitude(step)))});
  }

  /// A guess, which a mishap then tests.
  [[nodiscard]] Whole last_round_by(const std::vector<Condition>& tests, VariableId round) const {
    Whole last = uncounted_rounds;
    for (const Condition& test : tests) {
      const Whole step = test.term.factor_of(round);
      const bool is_limit = test.form == Condition::Form::not_negative;
      if (is_limit ? step < 0 : step != 0) {
        const Whole distance =
            formulas_.range_of(test.term.with(round, 0) * (step < 0 ? 1 : -1)).most;
        last = std::clamp<Whole>(floor_of(distance, magnitude(step)) + (is_limit ? 1 : 0), 0, last);
      }
    }
    return last;
  }

  /// Guesses the steps from a round that starts with anything in the head's joins.
  std::vector<Carried> rehearse(int head, const Edge& entry) {
    Edge start = entry;
    for (std::size_t index = 0; index < start.joins.size(); ++index) {
      if (Symbol& symbol = start.joins[index];
          is_wanted_[at(graph_.blocks[at(head)].joins[index])]) {
        symbol = {formulas_.variable({0, two_to(20)}, {}), symbol.type};
      }
    }
    Edges exits;
    const std::optional<Edge> back = walk_round(head, start, exits);
    std::vector<Carried> carried;
    carried.reserve(start.joins.size());
    for (std::size_t index = 0; index < start.joins.size(); ++index) {
      carried.push_back({back ? step_between(start.joins[index], back->joins[index]) : 0,
                         arithmetic_.varies(entry.joins[index])});
    }
    return carried;
  }

  void walk_loop(int head, const Edge& entry, Edges& edges) {
    const std::size_t action_count = summary_.actions.size();
    const std::size_t mishap_count = summary_.mishaps.size();
    const bool had_uncounted_loop = summary_.has_uncounted_loop;
    std::vector<Carried> carried = rehearse(head, entry);
    bool varies = entry.path.varies;
    std::optional<Whole> last_round;
    Edges exits;
    for (bool is_borne_out = false; !std::exchange(is_borne_out, true);) {
      summary_.actions.resize(action_count);
      summary_.mishaps.resize(mishap_count);
      summary_.has_uncounted_loop = had_uncounted_loop;
      const Term round = formulas_.variable({0, last_round.value_or(uncounted_rounds)}, {varies});
      const VariableId round_id = round.parts[0].variable;
      Edge start{{entry.path.facts, varies}, entry.joins};
      for (std::size_t index = 0; index < carried.size(); ++index) {
        Symbol& symbol = start.joins[index];
        if (const std::optional<Whole> step = carried[index].step; !step) {
          symbol = arithmetic_.anything(symbol.type, carried[index].varies || varies);
          symbol.is_extended = false;
        } else {
          // A counter that nvcc lets rise to 0 starts below it, and not near 2^64.
          const Term first =
              symbol.is_constant() ? arithmetic_.bits_of(symbol, symbol.type.bits) : symbol.term;
          symbol = {add_times(first, *step, round), symbol.type, false, symbol.condition};
        }
      }
      const std::optional<Edge> back = walk_round(head, start, exits);
      if (!back) {
        break;
      }
      for (std::size_t index = 0; index < carried.size(); ++index) {
        Carried& one = carried[index];
        const Symbol& after = back->joins[index];
        const bool breaks_step = one.step && step_between(start.joins[index], after) != one.step;
        const bool begins_to_vary =
            !one.step && !one.varies && !varies && arithmetic_.varies(after);
        is_borne_out &= !breaks_step && !begins_to_vary;
        one = {breaks_step ? std::nullopt : one.step, one.varies || begins_to_vary};
      }
      is_borne_out &= varies == back->path.varies;
      varies |= back->path.varies;

      const std::vector<Condition> tests = tests_of(back->path, entry.path.facts.size(), round_id);
      if (!last_round) {
        last_round = last_round_by(tests, round_id);
        is_borne_out &= *last_round == uncounted_rounds;
      }
      Facts passed;
      std::ranges::transform(tests, std::back_inserter(passed),
                             [&](const Condition& test) { return passed_before(test, round_id); });
      formulas_.define(round,
                       formulas_.any_of({formulas_.equal(round, 0), formulas_.all_of(passed)}));
      if (*last_round == uncounted_rounds && !varies) {
        summary_.has_uncounted_loop = true;
      } else {
        summary_.mishaps.push_back(
            narrowed(back->path, formulas_.at_most(*last_round, round)).facts);
      }
    }
    for (auto& [block, more] : exits) {
      std::ranges::move(more, std::back_inserter(edges[block]));
    }
  }

  const std::vector<ptx::Field>& fields_;
  const ptx::Graph& graph_;
  Formulas& formulas_;
  Budget& budget_;
  Arithmetic arithmetic_;
  std::vector<Path> paths_;  ///< by block
  std::vector<bool> is_wanted_ = wanted_values(graph_);
  /// By value, as of the latest walk through its definition.
  std::unordered_map<int, Symbol> symbols_;
  Summary summary_;
};

}  // namespace

ptx::Thread Summary::thread_in(const std::map<VariableId, Whole>& example,
                               VariableId thread) const {
  const auto dims = [&](const std::array<Term, 3>& index) {
    Dim3 found;
    for (std::size_t axis = 0; axis < index.size(); ++axis) {
      const Term& term = index.at(axis);
      const auto value =
          term.is_constant() ? example.end() : example.find(term.parts[0].variable + thread);
      along(found, axis) =
          static_cast<std::int64_t>(term.constant + (value == example.end() ? 0 : value->second));
    }
    return found;
  };
  return {dims(block_index), dims(thread_index)};
}

Summary summarise(const ptx::Analysis& analysis, const ptx::Inputs& inputs,
                  const ptx::Geometry& geometry, const Dim3& first, const Dim3& end,
                  Formulas& formulas, Budget& budget) {
  if (!analysis.graph.has_plain_loops) {
    throw OutOfReach();
  }
  return Walk(analysis, formulas, budget).run(inputs, geometry, first, end);
}

}  // namespace smfit::summary

#include "code/expressions.hpp"

#include <algorithm>
#include <map>

namespace smfit::ptx {
namespace {

constexpr std::size_t most_terms = 24;
constexpr std::int64_t largest_spacing = 1024;

Polynomial just(Symbol symbol) {
  return {{{symbol}}, 1};
}

class ExpressionFinder {
 public:
  ExpressionFinder(const Program& program, const Flow& flow, int block_axes)
      : program_(program), flow_(flow), is_defined_(at(program.register_count)) {
    found_.dependences.resize(at(program.register_count));
    for (int reg = 0; reg < program.register_count; ++reg) {
      found_.values.push_back(just(register_symbol(reg)));
    }
    for (int axis = 0; axis < 3; ++axis) {
      found_.values[at(thread_index + axis)] =
          axis < block_axes ? just(thread_symbol(axis)) : Polynomial();
      found_.values[at(block_size + axis)] =
          axis < block_axes ? just(size_symbol(axis)) : Polynomial({}, 1);
      found_.values[at(block_index + axis)] = just(block_symbol(axis));
      found_.values[at(grid_size + axis)] = just(count_symbol(axis));
    }
    found_.values[lane_index] = just(lane_symbol);
  }

  Expressions find() && {
    constexpr int most_passes = 12;
    for (int pass = 0; pass < most_passes && !found_.is_settled; ++pass) {
      found_.is_settled = true;
      found_.increments.clear();
      first_values_.clear();
      for (std::size_t pc = 0; pc < program_.instructions.size(); ++pc) {
        if (const Instruction& in = program_.instructions[pc];
            flow_.steps[pc].decides || (in.op == Op::move && in.sources[0].reg == no_register)) {
          is_in_loop_ = flow_.steps[pc].loop != no_loop;
          follow(in);
        }
      }
    }
    return std::move(found_);
  }

 private:
  /// Unoptimised code keeps its variables on the stack. Returns whether the access is such.
  bool follow_stack(const Instruction& in) {
    const Polynomial address = found_.value_of(in.sources[0], {});
    const auto base = static_cast<std::uint64_t>(address.factor_of({}));
    if (base >> space_shift != static_cast<int>(Space::local) || in.op == Op::atomic) {
      return false;
    }
    std::uint64_t pc = base + static_cast<std::uint64_t>(in.offset);
    for (std::size_t index = 1; index < in.sources.size(); ++index, pc += at(in.type.bytes())) {
      stacked_ |= found_.dependences_of(stack_[pc] = found_.value_of(in.sources[index], in.type));
    }
    for (const int result : in.results) {
      const bool is_known = address.constant() && stack_.contains(pc);
      depend(result, is_known ? Dependences() : stacked_);
      define(result, is_known ? stack_.at(pc) : just(register_symbol(result)));
      pc += at(in.type.bytes());
    }
    return true;
  }

  void follow(const Instruction& in) {
    if (in.accesses_memory() && follow_stack(in)) {
      return;
    }
    std::optional<Polynomial> value = in.results.size() == 1 ? evaluate(in) : std::nullopt;
    if (value && value->terms().size() <= most_terms) {
      define(in.results[0], with_global_indices(*std::move(value)));
      return;
    }
    // What is loaded depends on memory, not on the launch; the address is judged by itself.
    Dependences inherited;
    for (std::size_t index = 0; index < in.sources.size() && !in.accesses_memory(); ++index) {
      inherited |= found_.dependences_of(found_.value_of(in.sources[index], in.source_type));
    }
    const bool is_of_global_x = inherited == Dependences().set(global_symbol(0));
    if (is_of_global_x && divides_by_warp(in)) {
      inherited.set(global_warp_symbol);
    } else if (in.op == Op::bit_and && constant_source(in) == 31 &&
               (is_of_global_x || inherited == Dependences().set(thread_symbol(0)))) {
      inherited = Dependences().set(lane_symbol);
    }
    for (const int result : in.results) {
      depend(result, inherited);
      define(result, just(register_symbol(result)));
    }
  }

  [[nodiscard]] std::optional<std::int64_t> constant_source(const Instruction& in) const {
    return in.sources.size() == 2 ? found_.value_of(in.sources[1], in.source_type).constant()
                                  : std::nullopt;
  }

  [[nodiscard]] bool divides_by_warp(const Instruction& in) const {
    return (in.op == Op::shift_right && constant_source(in) == 5) ||
           (in.op == Op::divide && constant_source(in) == 32);
  }

  [[nodiscard]] std::optional<Polynomial> evaluate(const Instruction& in) const {
    const bool is_real = in.type.kind == Kind::real || in.source_type.kind == Kind::real;
    if (in.sources.empty() || (in.op != Op::move && (is_real || in.type.bits == 1))) {
      return std::nullopt;
    }
    const auto source = [&](std::size_t index) {
      if (index >= in.sources.size()) {
        return Polynomial();
      }
      const auto first = first_values_.find(in.sources[index].reg);
      return !is_in_loop_ && first != first_values_.end() && first->second
                 ? *first->second
                 : found_.value_of(in.sources[index], index < 2 ? in.source_type : in.type);
    };
    switch (in.op) {
      case Op::move:
      case Op::convert: return source(0);
      case Op::add: return source(0).plus(source(1));
      case Op::subtract: return source(0).plus(source(1), -1);
      case Op::negate: return Polynomial().plus(source(0), -1);
      case Op::bit_not: return Polynomial({}, -1).plus(source(0), -1);
      case Op::multiply:
      case Op::multiply_add: {
        const std::optional<Polynomial> product = source(0).times(source(1));
        return product ? std::optional(product->plus(source(2))) : std::nullopt;
      }
      case Op::shift_left: {
        const std::int64_t bits = constant_source(in).value_or(-1);
        return bits >= 0 && bits < 32
                   ? std::optional(Polynomial().plus(source(0), std::int64_t{1} << bits))
                   : std::nullopt;
      }
      case Op::bit_field:  // as mul24 takes its factors
        return source(1).constant() == 0 && source(2).constant() >= 24 ? std::optional(source(0))
                                                                       : std::nullopt;
      case Op::bit_or:
        return in.space == Space::generic ? as_sum(source(0), source(1)) : source(0);  // or a cvta
      case Op::shift_right:
      case Op::divide: return as_quotient(in, source(0));
      default: return std::nullopt;
    }
  }

  /// The compiler writes an addition as an or where it knows that no bit is in both.
  static std::optional<Polynomial> as_sum(const Polynomial& a, const Polynomial& b) {
    const auto is_low_part = [](const Polynomial& part) {
      return std::ranges::all_of(part.terms(), [](const Term& term) {
        return term.product.symbols[0] <= thread_symbol(warp_axis);
      });
    };
    return is_low_part(a) || is_low_part(b) ? std::optional(a.plus(b)) : std::nullopt;
  }

  [[nodiscard]] std::optional<Polynomial> as_quotient(const Instruction& in,
                                                      const Polynomial& value) const {
    const auto is_index = [](const Term& term) {
      return term.factor > 0 && term.product.symbols[0] < first_register_symbol;
    };
    if (value.terms().empty() ||
        (in.op == Op::shift_right && constant_source(in) == in.type.bits - 1 &&
         std::ranges::all_of(value.terms(), is_index))) {
      return Polynomial();  // the sign, in a signed division
    }
    if (!divides_by_warp(in) || value.terms().size() != 1) {
      return std::nullopt;
    }
    const auto& [product, factor] = value.terms()[0];
    if (value == just(thread_symbol(0))) {
      return just(thread_symbol(warp_axis));
    }
    return product.has(size_symbol(0)) ? Polynomial(product.without(size_symbol(0)), factor)
                                             .times(just(size_symbol(warp_axis)))
                                       : std::nullopt;
  }

  Polynomial with_global_indices(Polynomial value) {
    const std::vector<Term> terms = value.terms();
    for (const Term& term : terms) {
      for (int thread_axis = 0; thread_axis < thread_axes; ++thread_axis) {
        for (int axis = 0; axis < 3 && term.product.has(size_symbol(thread_axis)); ++axis) {
          substitute(term, axis, thread_axis, value);
        }
      }
    }
    return value;
  }

  /// `term` has the size along `thread_axis`.
  void substitute(const Term& term, int axis, int thread_axis, Polynomial& value) {
    const Product unsized = term.product.without(size_symbol(thread_axis));
    if (value.factor_of(term.product) != term.factor) {
      return;  // it has been taken
    }
    if (unsized.has(count_symbol(axis))) {
      value.add(term.product, term.factor, -1);
      value.add(*unsized.without(count_symbol(axis)).times({{span_symbol(axis)}}), term.factor);
      return;
    }
    if (!unsized.has(block_symbol(axis))) {
      return;
    }
    const Product rest = unsized.without(block_symbol(axis));
    const Product threads = *rest.times({{thread_symbol(thread_axis)}});
    const std::int64_t factor = value.factor_of(threads);
    const double spacing =
        static_cast<double>(term.factor) / static_cast<double>(factor == 0 ? INT64_MAX : factor);
    if (spacing < 1 || spacing > largest_spacing || term.factor % factor != 0) {
      return;
    }
    value.add(term.product, term.factor, -1);
    value.add(threads, factor, -1);
    value.add(*rest.times({{global_symbol(axis)}}), factor);
    GlobalIndex& known = found_.global_indices.at(at(axis));
    const GlobalIndex index{thread_axis, term.factor / factor};
    known = known.thread_axis >= 0 && known.thread_axis <= thread_axis ? known : index;
  }

  void depend(int reg, const Dependences& more) {
    Dependences& known = found_.dependences[at(reg)];
    found_.is_settled &= (more & ~known).none();
    known |= more;
  }

  /// A register with several definitions keeps the terms that all share, plus its own symbol.
  void define(int reg, const Polynomial& value) {
    Polynomial& known = found_.values[at(reg)];
    Polynomial merged = value;
    if (flow_.definitions[at(reg)] > 1) {
      const auto [first, is_first] = first_values_.try_emplace(reg);
      first->second = is_first && !is_in_loop_ ? std::optional(value) : std::nullopt;
      const Product own{{register_symbol(reg)}};
      if (is_defined_[at(reg)]) {
        merged = {};
        for (const Term& term : known.terms()) {
          merged.add(term.product, value.factor_of(term.product) == term.factor ? term.factor : 0);
        }
        depend(reg, found_.dependences_of(known.plus(merged, -1)) |
                        found_.dependences_of(value.plus(merged, -1)));
        if (value.factor_of(own) == 1) {
          found_.increments.emplace_back(reg, value.plus(known, -1));
        }
      }
      merged.add(own, merged.factor_of(own), -1);
      merged.add(own, 1);
    }
    is_defined_[at(reg)] = true;
    found_.is_settled &= merged == known;
    known = std::move(merged);
  }

  const Program& program_;
  const Flow& flow_;
  Expressions found_;
  std::vector<bool> is_defined_;
  /// Outside loops a register has its first value until it gets another, as when blockDim.x forms
  /// an index before it is halved.
  std::map<int, std::optional<Polynomial>> first_values_;
  bool is_in_loop_ = false;
  std::map<std::uint64_t, Polynomial> stack_;
  Dependences stacked_;  ///< of all that it holds
};

}  // namespace

Polynomial Expressions::value_of(const Operand& operand, Type type) const {
  if (operand.reg != no_register) {
    return values[at(operand.reg)];
  }
  return {{},
          type.bits <= 32 ? static_cast<std::int32_t>(operand.constant)
                          : static_cast<std::int64_t>(operand.constant)};
}

Dependences Expressions::dependences_of(const Polynomial& value) const {
  Dependences all;
  for (const Term& term : value.terms()) {
    for (const Symbol symbol : term.product.symbols) {
      if (symbol >= first_register_symbol) {
        all |= dependences[at(symbol - first_register_symbol)];
      } else if (symbol != no_symbol) {
        all.set(symbol);
      }
    }
  }
  return all;
}

Expressions find_expressions(const Program& program, const Flow& flow, int block_axes) {
  return ExpressionFinder(program, flow, block_axes).find();
}

}  // namespace smfit::ptx

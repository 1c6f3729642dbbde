// Carries polynomials through integer arithmetic, with threadIdx written as the global index less
// blockIdx * blockDim. Whatever has not cancelled when anything else reads the value is used.
#include "code/shape_use.hpp"

#include <algorithm>

#include "code/expressions.hpp"
#include "code/stride_loop.hpp"
#include "ptx/arithmetic.hpp"

namespace smfit::ptx {
namespace {

/// Sums and products keep their low bits when they wrap, but a wider copy of such a value is no
/// longer the polynomial. These fit 31 bits if the launch's threads along each axis do.
bool cannot_wrap(const Polynomial& value) {
  const auto has_index = [](const Term& term) {
    return std::ranges::any_of(term.product.symbols, [](Symbol symbol) {
      return symbol != no_symbol && symbol < first_register_symbol;
    });
  };
  bool is_safe = std::ranges::none_of(value.terms(), has_index);
  for (int axis = 0; axis < 3 && !is_safe; ++axis) {
    const Polynomial global({{global_symbol(axis)}}, 1);
    const Polynomial size({{size_symbol(axis)}}, 1);
    const Polynomial block({{block_symbol(axis)}}, 1);
    const Polynomial count({{count_symbol(axis)}}, 1);
    const Polynomial start = block.times(size).value();
    const std::int64_t scale =
        std::clamp<std::int64_t>(std::abs(value.terms()[0].factor), 1, 1 << 20);
    const std::array safe{global,
                          block,
                          count,
                          start,
                          count.times(size).value(),
                          Polynomial().plus(size, scale),
                          Polynomial().plus(global.plus(start, -1), scale)};
    is_safe = std::ranges::count(safe, value) > 0;
  }
  return is_safe;
}

class ShapeUseFinder {
 public:
  ShapeUseFinder(const Program& program, const Flow& flow) : program_(program), flow_(flow) {
    for (int axis = 0; axis < 3; ++axis) {
      values_[block_size + axis] = {{{size_symbol(axis)}}, 1};
      values_[block_index + axis] = {{{block_symbol(axis)}}, 1};
      values_[grid_size + axis] = {{{count_symbol(axis)}}, 1};
      values_[thread_index + axis] = Polynomial({{global_symbol(axis)}}, 1)
                                         .plus({{{block_symbol(axis), size_symbol(axis)}}, -1});
    }
  }

  ShapeUse find() && {
    found_.threads_are_independent = program_.shared_arrays.empty() && program_.unknowns.empty();
    for (; pc_ < program_.instructions.size(); ++pc_) {
      const Instruction& in = program_.instructions[pc_];
      found_.threads_are_independent &=
          in.op != Op::shuffle && in.op != Op::barrier && in.op != Op::warp_barrier;
      for (const Operand& source : in.sources) {
        found_.threads_are_independent &=
            source.reg != lane_index && source.reg != dynamic_shared_size;
        found_.is_repeatable &= source.reg != unrepeatable;
        if (source.reg != no_register) {
          read_early_[at(source.reg)] = true;
        }
      }
      const std::optional<Polynomial> value = polynomial_of(in);
      if (value && is_only_value(in)) {
        values_[in.results[0]] = *value;
      } else if (value) {
        use(*value, true);
      } else {
        std::ranges::for_each(in.sources, [&](const Operand& source) {
          use(value_of(source, in.source_type), false);
        });
      }
    }
    found_.is_one_stride_loop = is_one_stride_loop(program_, flow_, uses_of_x_);
    return found_;
  }

 private:
  [[nodiscard]] Polynomial value_of(const Operand& operand, Type type) const {
    if (operand.reg == no_register) {
      return {
          {},
          static_cast<std::int64_t>(extended(operand.constant, {Kind::signed_integer, type.bits}))};
    }
    const auto known = values_.find(operand.reg);
    return known == values_.end() ? Polynomial({{register_symbol(operand.reg)}}, 1) : known->second;
  }

  /// A register with several values is no one unknown, so it must not scale an index.
  [[nodiscard]] bool is_steady(const Term& term) const {
    const auto& symbols = term.product.symbols;
    return symbols[1] == no_symbol || std::ranges::none_of(symbols, [&](Symbol symbol) {
             return symbol >= first_register_symbol &&
                    flow_.definitions[at(symbol - first_register_symbol)] > 1;
           });
  }

  /// A result that is read before this instruction has already been taken for an unknown of its
  /// own.
  [[nodiscard]] bool is_only_value(const Instruction& in) const {
    const std::size_t result = at(in.results[0]);
    return flow_.definitions[result] <= 1 && !read_early_[result] && in.guard == no_register;
  }

  [[nodiscard]] std::optional<Polynomial> polynomial_of(const Instruction& in) const {
    constexpr std::size_t longest_sum = 24;
    if (in.op > Op::convert || in.results.size() != 1 || in.type.is_real() ||
        in.source_type.is_real() || in.saturates ||
        std::min(in.type.bits, in.source_type.bits) < 32) {
      return std::nullopt;
    }
    const auto source = [&](std::size_t index) {
      return index < in.sources.size()
                 ? value_of(in.sources[index], index < 2 ? in.source_type : in.type)
                 : Polynomial();
    };
    if (in.type.bits > in.source_type.bits && !(cannot_wrap(source(0)) && cannot_wrap(source(1)))) {
      return std::nullopt;
    }
    std::optional<Polynomial> value = source(0);
    if (in.op == Op::add || in.op == Op::subtract) {
      value = source(0).plus(source(1), in.op == Op::add ? 1 : -1);
    } else if (in.op == Op::negate) {
      value = Polynomial().plus(source(0), -1);
    } else if (in.op == Op::multiply || in.op == Op::multiply_add) {
      value = source(0).times(source(1));
      value = value ? std::optional(value->plus(source(2))) : std::nullopt;
    } else if (const std::int64_t bits = source(1).constant().value_or(-1);
               in.op == Op::shift_left) {
      value = bits >= 0 && bits < 31 ? std::optional(Polynomial().plus(source(0), 1 << bits))
                                     : std::nullopt;
    }
    const bool is_kept =
        value && value->terms().size() <= longest_sum &&
        std::ranges::all_of(value->terms(), [&](const Term& term) { return is_steady(term); });
    return is_kept ? value : std::nullopt;
  }

  void use(const Polynomial& value, bool is_result) {
    if (std::ranges::any_of(value.terms(), [](const Term& term) {
          return term.product.has(global_symbol(0)) || term.product.has(size_symbol(0)) ||
                 term.product.has(block_symbol(0)) || term.product.has(count_symbol(0));
        })) {
      uses_of_x_.push_back({pc_, value, is_result});
    }
    for (int axis = 0; axis < 3; ++axis) {
      AxisUse& used = found_.axes.at(at(axis));
      // In terms of threadIdx again, to tell it from blockIdx.
      for (Term term : value.terms()) {
        const Symbol size = size_symbol(axis);
        if (term.product.has(size) && term.product.has(count_symbol(axis))) {
          used.span = true;
          term.product = term.product.without(size).without(count_symbol(axis));
        }
        const bool is_thread = term.product.has(size) && term.product.has(block_symbol(axis)) &&
                               value.factor_of(*term.product.without(size)
                                                    .without(block_symbol(axis))
                                                    .times({{global_symbol(axis)}})) != 0;
        used.global_index |= term.product.has(global_symbol(axis));
        used.thread |= is_thread;
        used.block_size |= term.product.has(size) && !is_thread;
        used.block |= term.product.has(block_symbol(axis)) && !is_thread;
        used.grid_size |= term.product.has(count_symbol(axis));
      }
    }
  }

  const Program& program_;
  const Flow& flow_;
  std::map<int, Polynomial> values_;
  std::vector<bool> read_early_ = std::vector<bool>(at(program_.register_count));
  std::size_t pc_ = 0;
  std::vector<IndexUse> uses_of_x_;
  ShapeUse found_;
};

}  // namespace

ShapeUse find_shape_use(const Program& program, const Flow& flow) {
  return ShapeUseFinder(program, flow).find();
}

}  // namespace smfit::ptx

#include "summary/index_forms.hpp"

#include <algorithm>
#include <map>
#include <span>
#include <utility>

namespace smfit::ptx {
namespace {

constexpr std::size_t most_terms = 24;
constexpr double largest_spacing = 1024;

/// Sums and products keep their low bits when they wrap, but a wider copy of such a value is no
/// longer the polynomial.
bool fits_31_bits(const Polynomial& value) {
  if (value.terms().size() != 1) {
    return value.terms().empty();
  }
  const auto& [product, factor] = value.terms()[0];
  std::int64_t most_factor = product == Product{} ? INT32_MAX : 0;
  for (int axis = 0; axis < 3; ++axis) {
    const auto is_among = [&own = product](std::initializer_list<Product> products) {
      return std::ranges::count(products, own) > 0;
    };
    if (is_among({{{thread_symbol(axis)}}, {{size_symbol(axis)}}})) {
      most_factor = 1 << 20;
    } else if (is_among({{{global_symbol(axis)}},
                         {{span_symbol(axis)}},
                         {{block_symbol(axis)}},
                         {{count_symbol(axis)}},
                         {{block_symbol(axis), size_symbol(axis)}}})) {
      most_factor = 1;
    }
  }
  return factor > 0 && factor <= most_factor;
}

class FormFinder {
 public:
  FormFinder(const Program& program, const Graph& graph, int block_axes)
      : graph_(graph), is_defined_(graph.values.size()) {
    found_.is_followed.resize(graph.code.size());
    found_.dependences.resize(graph.values.size());
    for (int value = 0; value < std::ssize(graph.values); ++value) {
      found_.values.push_back(just(value_symbol(value)));
    }
    std::fill_n(is_defined_.begin(), first_free_register, true);
    for (const Field& field : program.fields) {
      is_defined_[at(field.reg)] = true;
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

  IndexForms exact() && {
    for (const Block& block : graph_.blocks) {
      for (std::size_t pc = block.first; pc < block.end; ++pc) {
        const Instruction& in = graph_.code[pc];
        if (const auto value = is_exact(in) ? computed(in) : std::nullopt) {
          found_.values[at(in.results[0])] = *value;
          found_.is_followed[pc] = true;
        }
      }
    }
    return std::move(found_);
  }

  /// A loop's join starts as the value that it is entered with, and loses what its rounds change.
  IndexForms likely(const Flow& flow) && {
    constexpr int most_passes = 12;
    guesses_ = true;
    for (int pass = 0; pass < most_passes && !std::exchange(is_settled_, true); ++pass) {
      found_.increments.clear();
      for (const Block& block : graph_.blocks) {
        std::ranges::for_each(block.joins, [&](int join) { define(join, std::nullopt); });
        for (std::size_t pc = block.first; pc < block.end; ++pc) {
          if (const Instruction& in = graph_.code[pc];
              flow.steps[pc].decides || (in.op == Op::move && in.sources[0].reg == no_register)) {
            follow(in);
          }
        }
      }
    }
    return std::move(found_);
  }

 private:
  [[nodiscard]] Polynomial source(const Instruction& in, std::size_t index) const {
    return index < in.sources.size()
               ? found_.of(in.sources[index], index < 2 ? in.source_type : in.type)
               : Polynomial();
  }

  [[nodiscard]] bool is_exact(const Instruction& in) const {
    return in.op <= Op::convert && in.guard == no_register && !in.saturates && !in.type.is_real() &&
           !in.source_type.is_real() && std::min(in.type.bits, in.source_type.bits) >= 32 &&
           (in.type.bits <= in.source_type.bits ||
            (fits_31_bits(source(in, 0)) && fits_31_bits(source(in, 1))));
  }

  [[nodiscard]] std::optional<Polynomial> computed(const Instruction& in) {
    const bool is_number = !in.type.is_real() && !in.source_type.is_real() && in.type.bits > 1;
    const std::optional<Polynomial> value =
        in.results.size() == 1 && !in.sources.empty() && (is_number || in.op == Op::move)
            ? evaluate(in)
            : std::nullopt;
    return value && value->terms().size() <= most_terms ? std::optional(with_global_indices(*value))
                                                        : std::nullopt;
  }

  [[nodiscard]] std::optional<Polynomial> evaluate(const Instruction& in) const {
    Polynomial a = source(in, 0);
    const Polynomial b = source(in, 1);
    switch (in.op) {
      case Op::move:
      case Op::convert: return a;
      case Op::add: return a.plus(b);
      case Op::subtract: return a.plus(b, -1);
      case Op::negate: return Polynomial().plus(a, -1);
      case Op::multiply:
      case Op::multiply_add: {
        const std::optional<Polynomial> product = a.times(b);
        return product ? std::optional(product->plus(source(in, 2))) : std::nullopt;
      }
      case Op::shift_left: {
        const std::int64_t bits = b.constant().value_or(-1);
        return bits >= 0 && bits < 32 ? std::optional(Polynomial().plus(a, std::int64_t{1} << bits))
                                      : std::nullopt;
      }
      // The rest are only likely.
      case Op::bit_not: return Polynomial({}, -1).plus(a, -1);
      case Op::bit_field:  // as mul24 takes its factors
        return b.constant() == 0 && source(in, 2).constant() >= 24 ? std::optional(a)
                                                                   : std::nullopt;
      case Op::bit_or: return in.space == Space::generic ? as_sum(a, b) : a;  // or a cvta
      case Op::shift_right:
      case Op::divide: return as_quotient(in, a);
      default: return std::nullopt;
    }
  }

  /// Unoptimised code keeps its variables on the stack. Returns whether the access is such.
  bool follow_stack(const Instruction& in) {
    const Polynomial address = found_.of(in.sources[0]);
    const auto base = static_cast<std::uint64_t>(address.factor_of({}));
    if (base >> space_shift != static_cast<int>(Space::local) || in.op == Op::atomic) {
      return false;
    }
    std::uint64_t slot = base + static_cast<std::uint64_t>(in.offset);
    for (std::size_t index = 1; index < in.sources.size(); ++index, slot += at(in.type.bytes())) {
      stacked_ |= found_.dependences_of(stack_[slot] = found_.of(in.sources[index], in.type));
    }
    for (const int result : in.results) {
      const bool is_known = address.constant() && stack_.contains(slot);
      depend(result, is_known ? Dependences() : stacked_);
      define(result, is_known ? stack_.at(slot) : just(value_symbol(result)));
      slot += at(in.type.bytes());
    }
    return true;
  }

  void follow(const Instruction& in) {
    if (in.accesses_memory() && follow_stack(in)) {
      return;
    }
    if (std::optional<Polynomial> value = computed(in)) {
      define(in.results[0], std::move(value));
      return;
    }
    // What is loaded depends on memory, not on the launch; the address is judged by itself.
    Dependences inherited;
    for (std::size_t index = 0; index < in.sources.size() && !in.accesses_memory(); ++index) {
      inherited |= found_.dependences_of(source(in, index));
    }
    const bool is_of_global_x = inherited == Dependences().set(global_symbol(0));
    if (is_of_global_x && divides_by_warp(in)) {
      inherited.set(global_warp_symbol);
    } else if (in.op == Op::bit_and && source(in, 1).constant() == 31 &&
               (is_of_global_x || inherited == Dependences().set(thread_symbol(0)))) {
      inherited = Dependences().set(lane_symbol);
    }
    for (const int result : in.results) {
      depend(result, inherited);
      define(result, just(value_symbol(result)));
    }
  }

  [[nodiscard]] bool divides_by_warp(const Instruction& in) const {
    return (in.op == Op::shift_right && source(in, 1).constant() == 5) ||
           (in.op == Op::divide && source(in, 1).constant() == 32);
  }

  /// The compiler writes an addition as an or where it knows that no bit is in both.
  static std::optional<Polynomial> as_sum(const Polynomial& a, const Polynomial& b) {
    const auto is_low_part = [](const Polynomial& part) {
      return std::ranges::all_of(part.terms(), [](const Monomial& term) {
        return term.product.symbols[0] <= thread_symbol(warp_axis);
      });
    };
    return is_low_part(a) || is_low_part(b) ? std::optional(a.plus(b)) : std::nullopt;
  }

  [[nodiscard]] std::optional<Polynomial> as_quotient(const Instruction& in,
                                                      const Polynomial& value) const {
    const auto is_index = [](const Monomial& term) {
      return term.factor > 0 && term.product.symbols[0] < first_value_symbol;
    };
    if (value.terms().empty() ||
        (in.op == Op::shift_right && source(in, 1).constant() == in.type.bits - 1 &&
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
    const std::vector<Monomial> terms = value.terms();
    for (const Monomial& term : terms) {
      for (int thread_axis = 0; thread_axis < thread_axes; ++thread_axis) {
        for (int axis = 0; axis < 3 && term.product.has(size_symbol(thread_axis)); ++axis) {
          substitute(term, axis, thread_axis, value);
        }
      }
    }
    return value;
  }

  /// `term` has the size along `thread_axis`.
  void substitute(const Monomial& term, int axis, int thread_axis, Polynomial& value) {
    const Product unsized = term.product.without(size_symbol(thread_axis));
    if (value.factor_of(term.product) != term.factor) {
      return;  // it has been taken
    }
    if (axis != thread_axis && !guesses_) {
      return;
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
    if (spacing < 1 || spacing > (guesses_ ? largest_spacing : 1) || term.factor % factor != 0) {
      return;
    }
    value.add(term.product, term.factor, -1);
    value.add(threads, factor, -1);
    value.add(*rest.times({{global_symbol(axis)}}), factor);
    GlobalIndex& known = found_.global_indices.at(at(axis));
    const GlobalIndex index{thread_axis, term.factor / factor};
    known = known.thread_axis >= 0 && known.thread_axis <= thread_axis ? known : index;
  }

  void depend(int value, const Dependences& more) {
    Dependences& known = found_.dependences[at(value)];
    is_settled_ &= (more & ~known).none();
    known |= more;
  }

  /// One with several options keeps the terms that all share, plus its own symbol.
  void define(int value, std::optional<Polynomial> result) {
    Polynomial& known = found_.values[at(value)];
    std::vector<Polynomial> options(result ? 1 : 0, std::move(result).value_or(Polynomial()));
    for (const int option : graph_.values[at(value)].options) {
      if (is_defined_[at(option)]) {
        options.push_back(found_.values[at(option)]);
      }
    }
    if (options.empty()) {
      return;
    }
    Polynomial merged = options[0];
    if (!graph_.values[at(value)].pc || options.size() > 1) {
      const Product own{{value_symbol(value)}};
      if (is_defined_[at(value)]) {
        options.push_back(known);
      }
      merged = {own, 1};
      for (const Monomial& term : options[0].terms()) {
        const auto has_it = [&](const Polynomial& one) {
          return term.product != own && one.factor_of(term.product) == term.factor;
        };
        if (merged.terms().size() < most_terms && std::ranges::all_of(options, has_it)) {
          merged.add(term.product, term.factor);
        }
      }
      for (const Polynomial& option : options) {
        depend(value, found_.dependences_of(option.plus(merged, -1)));
        // An unrolled round that may be skipped leaves a constant between two options.
        const bool is_next_round = option.factor_of(own) == 1;
        if (Polynomial step = option.plus(is_next_round ? known : options[0], -1);
            !step.terms().empty() && (is_next_round || step.constant())) {
          found_.increments.emplace_back(value, std::move(step));
        }
      }
    }
    is_defined_[at(value)] = true;
    is_settled_ &= merged == known;
    known = std::move(merged);
  }

  const Graph& graph_;
  IndexForms found_;
  bool guesses_ = false;
  bool is_settled_ = false;
  std::vector<bool> is_defined_;
  std::map<std::uint64_t, Polynomial> stack_;
  Dependences stacked_;  ///< of all that it holds
};

}  // namespace

Polynomial IndexForms::of(const Operand& operand, Type type) const {
  if (operand.reg != no_register) {
    return values[at(operand.reg)];
  }
  return {{},
          type.bits <= 32 ? static_cast<std::int32_t>(operand.constant)
                          : static_cast<std::int64_t>(operand.constant)};
}

Dependences IndexForms::dependences_of(const Polynomial& value) const {
  Dependences all;
  for (const Monomial& term : value.terms()) {
    for (const Symbol symbol : term.product.symbols) {
      if (symbol >= first_value_symbol) {
        all |= dependences[symbol - first_value_symbol];
      } else if (symbol != no_symbol) {
        all.set(symbol);
      }
    }
  }
  return all;
}

IndexForms exact_forms(const Program& program, const Graph& graph) {
  return FormFinder(program, graph, 3).exact();
}

IndexForms likely_forms(const Program& program, const Graph& graph, const Flow& flow,
                        int block_axes) {
  return FormFinder(program, graph, block_axes).likely(flow);
}

}  // namespace smfit::ptx

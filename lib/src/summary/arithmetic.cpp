#include "summary/arithmetic.hpp"

#include "ptx/arithmetic.hpp"

namespace smfit::summary {
namespace {

using ptx::Kind;
using ptx::Op;
using ptx::Type;

Type signed_type(int bits) {
  return {Kind::signed_integer, bits};
}

/// The multiple of 2^bits that takes `number` into the type's range.
Whole shift_into(Whole number, Type type) {
  return -floor_of(number - range_of(type).least, two_to(type.bits)) * two_to(type.bits);
}

/// A damaged file may have too few.
const Symbol& source_at(const std::vector<Symbol>& sources, std::size_t index) {
  return index < sources.size() ? sources[index] : throw OutOfReach();
}

}  // namespace

Interval range_of(Type type) {
  const Whole least = type.kind == Kind::signed_integer ? -two_to(type.bits - 1) : 0;
  return {least, least + two_to(type.bits) - 1};
}

Symbol Arithmetic::anything(Type type, bool varies) {
  // A word is signed here whatever its type, as compilers load an int as unsigned.
  return {
      formulas_.variable(range_of(type.bits < 32 ? type : signed_type(type.bits)), {varies, true}),
      type, !type.is_real()};
}

bool Arithmetic::varies(const Symbol& symbol) const {
  return symbol.condition ? formulas_[*symbol.condition].varies
                          : formulas_.origin_of(symbol.term).varies;
}

Term Arithmetic::fitted(const Term& term, Type type) {
  const Interval range = formulas_.range_of(term);
  const Interval room = range_of(type);
  const Whole shift = shift_into(range.least, type);
  if (range.most + shift <= room.most) {
    return term + shift;
  }
  if (range_of(signed_type(type.bits)).holds(range)) {
    return formulas_.choice(formulas_.at_most(0, term), term, term + two_to(type.bits));
  }
  if (formulas_.origin_of(term).is_loose || type.bits < 32) {
    return formulas_.remainder(term - room.least, two_to(type.bits)) + room.least;
  }
  premises_.push_back(formulas_.within(term, room));
  return term;
}

Term Arithmetic::bits_of(const Symbol& symbol, int bits) {
  Term term = symbol.condition           ? formulas_.choice(*symbol.condition, 1, 0)
              : bits <= symbol.type.bits ? symbol.term
              : symbol.is_extended       ? fitted(symbol.term, symbol.type)
                                         : anything(signed_type(bits)).term;
  term.constant +=
      term.is_constant() && bits > 1 ? shift_into(term.constant, signed_type(bits)) : 0;
  return term;
}

Term Arithmetic::number_of(const Symbol& symbol, Type type) {
  return fitted(bits_of(symbol, type.bits), type);
}

ConditionId Arithmetic::condition_of(const Symbol& symbol) {
  return symbol.condition ? *symbol.condition
                          : formulas_.at_most(1, formulas_.remainder(symbol.term, 2));
}

Symbol Arithmetic::one_of(const std::vector<std::pair<ConditionId, Symbol>>& options, bool varies) {
  Symbol chosen = options.at(0).second;
  bool are_alike = true;
  for (const auto& [condition, one] : options) {
    are_alike &= one.term == chosen.term && one.condition == chosen.condition &&
                 one.type.bits == chosen.type.bits;
    chosen.is_extended &= one.is_extended && one.type.kind == chosen.type.kind;
    chosen.type.bits = std::max(chosen.type.bits, one.type.bits);
  }
  if (are_alike) {
    return chosen;
  }
  std::vector<std::pair<ConditionId, Term>> terms;
  for (const auto& [condition, one] : options) {
    // No premise may be made here, where it is not known which option a thread has.
    const bool is_plain = one.type.bits == chosen.type.bits || one.is_constant() || one.condition;
    terms.emplace_back(condition,
                       bits_of(is_plain ? one : anything(chosen.type), chosen.type.bits));
  }
  return {formulas_.one_of(terms, varies), chosen.type, false};
}

/// Each run of ones in the mask keeps a field of the term.
Term Arithmetic::masked(const Term& term, Whole mask, int bits) {
  Term kept;
  for (int low = 0, high = 0; low < bits; low = high + 1) {
    for (high = low; high < bits && (mask >> high & 1) != 0;) {
      ++high;
    }
    if (high > low) {
      const Term above = formulas_.quotient(term, two_to(low));
      kept = add_times(kept, two_to(low),
                       high == bits ? above : formulas_.remainder(above, two_to(high - low)));
    }
  }
  return kept;
}

std::optional<Term> Arithmetic::common_bits(const Term& a, const Term& b, int bits) {
  if (a.is_constant() || b.is_constant()) {
    return a.is_constant() ? masked(b, a.constant, bits) : masked(a, b.constant, bits);
  }
  const auto lies_below = [&](const Term& low, const Term& high) {
    const Whole step = common_divisor(high.stride(), high.constant);
    return Interval{0, (step & -step) - 1}.holds(formulas_.range_of(low));
  };
  return lies_below(a, b) || lies_below(b, a) ? std::optional(Term()) : std::nullopt;
}

Term Arithmetic::product(const Term& a, const Term& b, Type type) {
  if (a.is_constant() || b.is_constant()) {
    return a.is_constant() ? b * a.constant : a * b.constant;
  }
  const Origin origin = formulas_.origin_of(a) | formulas_.origin_of(b);
  const Interval left = formulas_.range_of(a);
  const Interval right = formulas_.range_of(b);
  if (const Interval small{-two_to(40), two_to(40)}; !small.holds(left) || !small.holds(right)) {
    return anything(type, origin.varies).term;
  }
  const auto [least, most] = std::minmax({left.least * right.least, left.least * right.most,
                                          left.most * right.least, left.most * right.most});
  return formulas_.variable({least, most}, origin);
}

ConditionId Arithmetic::comparison(const ptx::Instruction& in, const Symbol& a, const Symbol& b) {
  const auto [less, equal, greater, unordered] = in.comparison;
  const Type type = in.source_type;
  if (less == greater) {
    const Term gap = fitted(bits_of(a, type.bits) - bits_of(b, type.bits), signed_type(type.bits));
    const ConditionId is_equal = formulas_.equal(gap, 0);
    return less == equal ? (equal ? always : never)
           : equal       ? is_equal
                         : formulas_.negated(is_equal);
  }
  return formulas_.at_most(number_of(less ? a : b, type) + (equal ? 0 : 1),
                           number_of(less ? b : a, type));
}

std::optional<ConditionId> Arithmetic::logic(const ptx::Instruction& in,
                                             const std::vector<Symbol>& sources) {
  if (in.op == Op::compare) {
    return comparison(in, source_at(sources, 0), source_at(sources, 1));
  }
  if (in.type.bits != 1 || in.source_type.bits != 1) {
    return std::nullopt;
  }
  const ConditionId a = condition_of(sources.front());
  const ConditionId b = condition_of(sources.back());
  switch (in.op) {
    case Op::bit_not: return formulas_.negated(a);
    case Op::bit_and: return formulas_.all_of({a, b});
    case Op::bit_or: return formulas_.any_of({a, b});
    case Op::bit_xor:
      return formulas_.all_of(
          {formulas_.any_of({a, b}), formulas_.negated(formulas_.all_of({a, b}))});
    default: return std::nullopt;
  }
}

/// The operations that are followed only if their last sources are constants.
std::optional<Term> Arithmetic::by_constant(const ptx::Instruction& in,
                                            const std::vector<Symbol>& sources) {
  const Type type = in.source_type;
  const std::size_t first_constant = in.op == Op::insert_field ? 2 : 1;
  if (sources.size() <= first_constant ||
      !std::ranges::all_of(std::span(sources).subspan(first_constant), &Symbol::is_constant)) {
    return std::nullopt;
  }
  const auto count = [&](std::size_t index) {
    return static_cast<int>(
        std::min<Whole>(number_of(source_at(sources, index), {.bits = 32}).constant, 255));
  };
  const auto low = [&](std::size_t index) { return bits_of(sources[index], type.bits); };
  const auto number = [&](std::size_t index) { return number_of(sources[index], type); };
  const bool has_field = (in.op == Op::bit_field || in.op == Op::insert_field) &&
                         count(first_constant) + count(first_constant + 1) < type.bits;
  if (in.op == Op::shift_left) {
    return count(1) < type.bits ? low(0) * two_to(count(1)) : 0;
  }
  if (in.op == Op::shift_right) {
    return formulas_.quotient(number(0), two_to(std::min(count(1), type.bits)));
  }
  if (in.op == Op::multiply_high) {
    return formulas_.quotient(number(0) * number(1).constant, two_to(type.bits));
  }
  if ((in.op == Op::divide || in.op == Op::remainder) && number(1).constant > 0) {
    const Term a = number(0);
    const Whole b = number(1).constant;
    const ConditionId is_natural = formulas_.at_most(0, a);
    const auto part = [&](const Term& of) {
      return in.op == Op::divide ? formulas_.quotient(of, b) : formulas_.remainder(of, b);
    };
    return is_natural == always ? part(a)
                                : formulas_.choice(is_natural, part(a), part(a * -1) * -1);
  }
  if (in.op == Op::bit_field && has_field && type.kind == Kind::unsigned_integer) {
    return formulas_.remainder(formulas_.quotient(low(0), two_to(count(1))), two_to(count(2)));
  }
  if (in.op == Op::insert_field && has_field) {
    return low(1) - masked(low(1), (two_to(count(3)) - 1) << count(2), type.bits) +
           formulas_.remainder(low(0), two_to(count(3))) * two_to(count(2));
  }
  return std::nullopt;
}

std::optional<Term> Arithmetic::integer(const ptx::Instruction& in,
                                        const std::vector<Symbol>& sources) {
  const Type type = in.source_type;
  const auto number = [&](std::size_t index) { return number_of(source_at(sources, index), type); };
  // The low bits of a sum or product need only those of its sources.
  const auto low = [&](std::size_t index) {
    return in.type.bits > type.bits ? number(index) : bits_of(source_at(sources, index), type.bits);
  };
  switch (in.op) {
    case Op::convert: return low(0);
    case Op::add: return low(0) + low(1);
    case Op::subtract: return low(0) - low(1);
    case Op::negate: return low(0) * -1;
    case Op::bit_not: return Term(-1) - low(0);
    case Op::multiply: return product(low(0), low(1), in.type);
    case Op::multiply_add:
      return product(low(0), low(1), in.type) + bits_of(source_at(sources, 2), in.type.bits);
    case Op::absolute: {
      const Term a = number(0);
      return formulas_.choice(formulas_.at_most(0, a), a, a * -1);
    }
    case Op::least:
    case Op::greatest: {
      const Term a = number(0);
      const Term b = number(1);
      return formulas_.choice(
          in.op == Op::least ? formulas_.at_most(a, b) : formulas_.at_most(b, a), a, b);
    }
    case Op::bit_and:
    case Op::bit_or:
    case Op::bit_xor: {
      const Term a = low(0);
      const Term b = low(1);
      const std::optional<Term> both = common_bits(a, b, type.bits);
      return !both || in.op == Op::bit_and ? both
                                           : add_times(a + b, in.op == Op::bit_or ? -1 : -2, *both);
    }
    default: return in.type.bits == type.bits ? by_constant(in, sources) : std::nullopt;
  }
}

Symbol Arithmetic::evaluated(const ptx::Instruction& in, const std::vector<Symbol>& constants) {
  const auto bits = [&](std::size_t index) {
    return static_cast<ptx::Bits>(index < constants.size() ? bits_of(constants[index], 64).constant
                                                           : 0);
  };
  if ((in.op == Op::divide || in.op == Op::remainder) && !in.type.is_real() &&
      extended(bits(1), in.source_type) == 0) {
    return anything(in.type);
  }
  return {Whole{evaluate(operation_of(in), bits(0), bits(1), bits(2), bits(3))},
          {in.type.is_real() ? Kind::unsigned_integer : in.type.kind, in.type.bits}};
}

Symbol Arithmetic::result_of(const ptx::Instruction& in, const std::vector<Symbol>& sources) {
  const ptx::Operation operation = operation_of(in);
  if (!can_evaluate(operation) || in.is_approximate || sources.empty()) {
    return anything(in.type);
  }
  const bool is_simple =
      in.results.size() == 1 && sources.size() <= 4 && in.op != Op::pack && in.op != Op::unpack;
  if (is_simple && std::ranges::all_of(sources, [](const Symbol& one) {
        return one.is_constant() && one.is_extended;
      })) {
    return evaluated(in, sources);
  }
  if (is_simple && (in.op == Op::move || in.op == Op::select)) {
    const Type type = in.source_type;
    const ConditionId is_first = in.op == Op::move ? always : condition_of(source_at(sources, 2));
    if (is_first == always && sources[0].condition) {
      return sources[0];
    }
    return {formulas_.choice(is_first, bits_of(sources[0], type.bits),
                             is_first == always ? Term() : bits_of(sources[1], type.bits)),
            type, !type.is_real()};
  }
  if (is_simple && !in.type.is_real() && !in.source_type.is_real() && !in.saturates) {
    if (const std::optional<ConditionId> condition = logic(in, sources)) {
      return *condition <= never ? Symbol{Term(*condition == always ? 1 : 0), in.type}
                                 : Symbol{{}, in.type, true, condition};
    }
    constexpr std::size_t most_parts = 64;
    if (std::optional<Term> term = integer(in, sources); term && term->parts.size() <= most_parts) {
      return {std::move(*term), in.type};
    }
  }
  return anything(is_simple ? in.type : Type{},
                  std::ranges::any_of(sources, [&](const Symbol& one) { return varies(one); }));
}

}  // namespace smfit::summary

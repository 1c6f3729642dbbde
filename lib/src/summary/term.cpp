#include "summary/term.hpp"

#include <algorithm>
#include <utility>

namespace smfit::summary {

Whole multiply_add(Whole a, Whole b, Whole c) {
  constexpr Whole limit = two_to(120);
  constexpr Whole small = two_to(59);
  const bool is_small = magnitude(a) < small && magnitude(b) < small;
  if (magnitude(c) > limit || (!is_small && a != 0 && magnitude(b) > limit / magnitude(a))) {
    throw OutOfReach();
  }
  return a * b + c;
}

Whole floor_of(Whole dividend, Whole divisor) {
  return divisor == 1 ? dividend : (dividend - (dividend < 0 ? divisor - 1 : 0)) / divisor;
}

Whole common_divisor(Whole a, Whole b) {
  while (b != 0 && a != 1) {
    a = std::exchange(b, a % b);
  }
  return magnitude(a);
}

Term Term::of(VariableId variable) {
  Term term;
  term.parts.push_back({variable, 1});
  return term;
}

Whole Term::factor_of(VariableId variable) const {
  const auto found = std::ranges::find(parts, variable, &Part::variable);
  return found == parts.end() ? 0 : found->factor;
}

Whole Term::stride() const {
  Whole divisor = 0;
  for (const Part& part : parts) {
    divisor = common_divisor(divisor, part.factor);
  }
  return divisor;
}

Term Term::over(Whole divisor) const {
  Term quotient = floor_of(constant, divisor);
  for (const Part& part : parts) {
    if (const Whole factor = floor_of(part.factor, divisor); factor != 0) {
      quotient.parts.push_back({part.variable, factor});
    }
  }
  return quotient;
}

Term Term::with(VariableId variable, const Term& replacement) const {
  const Whole factor = factor_of(variable);
  return factor == 0 ? *this : add_times(*this, factor, replacement - of(variable));
}

Interval Term::range_in(std::span<const Interval> bounds) const {
  Interval range{constant, constant};
  for (const auto& [variable, factor] : parts) {
    const Interval& own = bounds[variable];
    range = {multiply_add(factor, factor > 0 ? own.least : own.most, range.least),
             multiply_add(factor, factor > 0 ? own.most : own.least, range.most)};
  }
  return range;
}

Whole Term::value_at(std::span<const Whole> point) const {
  Whole value = constant;
  for (const auto& [variable, factor] : parts) {
    value = multiply_add(factor, point[variable], value);
  }
  return value;
}

Term add_times(const Term& a, Whole factor, const Term& b) {
  Term sum = multiply_add(factor, b.constant, a.constant);
  sum.parts.reserve(a.parts.size() + b.parts.size());
  auto left = a.parts.begin();
  for (const Term::Part& right : b.parts) {
    for (; left != a.parts.end() && left->variable < right.variable; ++left) {
      sum.parts.push_back(*left);
    }
    const bool is_in_both = left != a.parts.end() && left->variable == right.variable;
    if (const Whole both = multiply_add(factor, right.factor, is_in_both ? left++->factor : 0);
        both != 0) {
      sum.parts.push_back({right.variable, both});
    }
  }
  sum.parts.insert(sum.parts.end(), left, a.parts.end());
  return sum;
}

}  // namespace smfit::summary

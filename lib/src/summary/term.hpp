// Sums of whole multiples of variables, in arithmetic that never wraps.
#pragma once

#include <cstdint>
#include <exception>
#include <span>
#include <vector>

namespace smfit::summary {

/// Wide enough for the product of any two registers.
using Whole = __int128_t;

/// The code, or a question about it, is beyond the summary. Nothing follows from that.
struct OutOfReach : std::exception {};

/// Counts work, so that the same input always gets the same answer, and soon.
class Budget {
 public:
  explicit Budget(std::int64_t steps) : steps_left_(steps) {}

  void spend(std::size_t steps) {
    steps_left_ -= static_cast<std::int64_t>(steps);
    if (steps_left_ < 0) {
      throw OutOfReach();
    }
  }

 private:
  std::int64_t steps_left_;
};

[[nodiscard]] constexpr Whole two_to(int bits) {
  return Whole{1} << bits;
}
[[nodiscard]] constexpr Whole magnitude(Whole a) {
  return a < 0 ? -a : a;
}
/// a * b + c. Throws OutOfReach well before it would overflow.
[[nodiscard]] Whole multiply_add(Whole a, Whole b, Whole c = 0);
/// For a positive divisor.
[[nodiscard]] Whole floor_of(Whole dividend, Whole divisor);
[[nodiscard]] Whole common_divisor(Whole a, Whole b);

/// Both ends belong to it.
struct Interval {
  Whole least = 0;
  Whole most = 0;

  [[nodiscard]] bool holds(const Interval& inner) const {
    return least <= inner.least && inner.most <= most;
  }
};

using VariableId = std::size_t;

struct Term {
  struct Part {
    VariableId variable = 0;
    Whole factor = 0;

    friend auto operator<=>(const Part&, const Part&) = default;
  };
  std::vector<Part> parts;  ///< by rising variable, and no factor is 0
  Whole constant = 0;

  Term() = default;
  Term(Whole number)
      : constant(number) {}  // NOLINT(*-explicit-*): so that t - 1 reads as it should
  [[nodiscard]] static Term of(VariableId variable);

  [[nodiscard]] bool is_constant() const { return parts.empty(); }
  [[nodiscard]] Whole factor_of(VariableId variable) const;
  /// What divides all its factors; 0 for a constant.
  [[nodiscard]] Whole stride() const;
  /// With each factor and the constant divided, rounding down.
  [[nodiscard]] Term over(Whole divisor) const;
  [[nodiscard]] Term with(VariableId variable, const Term& replacement) const;
  /// Both by variable.
  [[nodiscard]] Interval range_in(std::span<const Interval> bounds) const;
  [[nodiscard]] Whole value_at(std::span<const Whole> point) const;

  friend auto operator<=>(const Term&, const Term&) = default;
};

/// a + factor * b
[[nodiscard]] Term add_times(const Term& a, Whole factor, const Term& b);
[[nodiscard]] inline Term operator+(const Term& a, const Term& b) {
  return add_times(a, 1, b);
}
[[nodiscard]] inline Term operator-(const Term& a, const Term& b) {
  return add_times(a, -1, b);
}
[[nodiscard]] inline Term operator*(const Term& a, Whole factor) {
  return add_times({}, factor, a);
}

}  // namespace smfit::summary

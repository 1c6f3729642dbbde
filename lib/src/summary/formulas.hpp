// The variables and conditions in which a kernel is summarised.
#pragma once

#include <map>
#include <optional>

#include "summary/integer_points.hpp"

namespace smfit::summary {

using ConditionId = std::size_t;
inline constexpr ConditionId always = 0;
inline constexpr ConditionId never = 1;

/// All of them hold.
using Facts = std::vector<ConditionId>;

/// What a value rests on, beyond the arguments and threadIdx.
struct Origin {
  bool varies = false;    ///< from block to block, or with the data
  bool is_loose = false;  ///< it was not followed, so no more is known of it than its type

  friend Origin operator|(Origin a, Origin b) {
    return {a.varies || b.varies, a.is_loose || b.is_loose};
  }
  friend bool operator==(Origin, Origin) = default;
};

struct Condition {
  enum class Form : std::uint8_t { all, any, not_negative, zero, not_zero, of_other_thread };

  Form form = Form::all;
  Term term;
  std::vector<ConditionId> parts;
  bool varies = false;
};

/// A variable's bounds and definition hold wherever a thread has computed it.
class Formulas {
 public:
  /// Added to a variable, it gives the same one of a second thread.
  static constexpr VariableId other_thread = VariableId{1} << 30;

  explicit Formulas(Budget& budget) : budget_(budget) {}

  [[nodiscard]] Term variable(Interval bounds, Origin origin);
  /// `variable` is one that variable() gave.
  void define(const Term& variable, ConditionId definition);
  [[nodiscard]] VariableId variable_count() const { return bounds_.size(); }

  [[nodiscard]] Interval range_of(const Term& term) const { return term.range_in(bounds_); }
  [[nodiscard]] Origin origin_of(const Term& term) const;
  [[nodiscard]] const Condition& operator[](ConditionId id) const { return conditions_[id]; }

  /// Each of these is `always` or `never` where the bounds settle it.
  [[nodiscard]] ConditionId at_most(const Term& low, const Term& high);
  [[nodiscard]] ConditionId equal(const Term& a, const Term& b);
  [[nodiscard]] ConditionId within(const Term& term, Interval range);
  [[nodiscard]] ConditionId all_of(const Facts& parts) {
    return joined(Condition::Form::all, parts);
  }
  [[nodiscard]] ConditionId any_of(const Facts& parts) {
    return joined(Condition::Form::any, parts);
  }
  [[nodiscard]] ConditionId negated(ConditionId id);

  /// Rounding down, for a positive divisor.
  [[nodiscard]] Term quotient(const Term& dividend, Whole divisor);
  [[nodiscard]] Term remainder(const Term& dividend, Whole divisor);
  /// The term of an option whose condition holds. One must.
  [[nodiscard]] Term one_of(const std::vector<std::pair<ConditionId, Term>>& options, bool varies);
  [[nodiscard]] Term choice(ConditionId condition, const Term& then, const Term& otherwise);

  [[nodiscard]] static Term of_other_thread(Term term);
  [[nodiscard]] ConditionId of_other_thread(ConditionId id);
  /// For terms of both threads, whose bounds are not looked at.
  [[nodiscard]] ConditionId not_negative(const Term& term);

  /// Values, of the variables that matter, for which the facts hold; absent only if there are none.
  [[nodiscard]] std::optional<std::map<VariableId, Whole>> example_of(const Facts& facts);

 private:
  class Search;
  struct Division {
    Term quotient;
    Term remainder;
  };

  [[nodiscard]] ConditionId add(Condition condition);
  [[nodiscard]] ConditionId joined(Condition::Form form, const Facts& parts);
  [[nodiscard]] Division divide(const Term& dividend, Whole divisor);
  [[nodiscard]] std::optional<Term> plainer_quotient(const Term& dividend, Whole divisor);

  Budget& budget_;
  // By variable.
  std::vector<Interval> bounds_;
  std::vector<Origin> origins_;
  std::vector<ConditionId> definitions_;

  std::vector<Condition> conditions_{{Condition::Form::all}, {Condition::Form::any}};
  std::map<std::tuple<Condition::Form, Term, Facts>, ConditionId> condition_ids_;
  std::map<std::pair<Term, Whole>, Division> divisions_;
  std::map<Term, std::pair<Term, Whole>> dividends_;  ///< by quotient, with the divisor
};

}  // namespace smfit::summary

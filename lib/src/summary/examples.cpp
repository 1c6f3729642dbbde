// Finds values for which conditions hold. Alternatives are tried only once a point breaks them.
#include <algorithm>

#include "summary/formulas.hpp"

namespace smfit::summary {

/// One case of the question: what has been taken to hold so far.
class Formulas::Search {
 public:
  explicit Search(const Formulas& formulas) : formulas_(&formulas) {}

  /// `thread` is 0 or other_thread.
  void assume(ConditionId id, VariableId thread) {
    for (std::vector<Claim> pending{{id, thread}}; !pending.empty();) {
      const Claim claim = pending.back();
      pending.pop_back();
      formulas_->budget_.spend(1);
      const Condition& condition = (*formulas_)[claim.id];
      const Term row = numbered(condition.term, claim.thread, pending);
      switch (condition.form) {
        case Form::all:
        case Form::of_other_thread:
          for (const ConditionId part : condition.parts) {
            pending.push_back({part, condition.form == Form::all ? claim.thread : other_thread});
          }
          break;
        case Form::zero: system_.rows.push_back(row * -1); [[fallthrough]];
        case Form::not_negative: system_.rows.push_back(row); break;
        case Form::any:
        case Form::not_zero: undecided_.push_back(claim); break;
      }
    }
  }

  [[nodiscard]] std::optional<std::map<VariableId, Whole>> run() && {
    const std::optional<Point> point = find_point(system_, formulas_->budget_);
    if (!point) {
      return std::nullopt;
    }
    const auto worst =
        std::ranges::min_element(undecided_, {}, [&](Claim one) { return truth_of(one, *point); });
    if (worst == undecided_.end() || truth_of(*worst, *point) == Truth::holds) {
      std::map<VariableId, Whole> example;
      for (const auto& [variable, number] : numbers_) {
        example[variable] = (*point)[number];
      }
      return example;
    }
    const Claim claim = *worst;
    undecided_.erase(worst);
    const Condition& condition = (*formulas_)[claim.id];
    const bool is_inequality = condition.form == Form::not_zero;
    for (std::size_t index = 0; index < (is_inequality ? 2 : condition.parts.size()); ++index) {
      Search one_case = *this;
      if (is_inequality) {
        std::vector<Claim> none;
        const Term row = one_case.numbered(condition.term, claim.thread, none);
        one_case.system_.rows.push_back(row * (index == 0 ? 1 : -1) - 1);
      } else {
        one_case.assume(condition.parts[index], claim.thread);
      }
      if (auto example = std::move(one_case).run()) {
        return example;
      }
    }
    return std::nullopt;
  }

 private:
  using Form = Condition::Form;
  enum class Truth : std::uint8_t { fails, open, holds };
  struct Claim {
    ConditionId id = always;
    VariableId thread = 0;
  };

  /// In the system's variables. The definition of a new one is due.
  Term numbered(const Term& term, VariableId thread, std::vector<Claim>& due) {
    Term row = term.constant;
    for (const Term::Part& part : term.parts) {
      const VariableId variable = part.variable + thread;
      const auto [known, is_new] = numbers_.try_emplace(variable, system_.bounds.size());
      if (const VariableId own = variable % other_thread; is_new) {
        system_.bounds.push_back(formulas_->bounds_[own]);
        due.push_back({formulas_->definitions_[own], variable - own});
      }
      row.parts.push_back({known->second, part.factor});
    }
    std::ranges::sort(row.parts);
    return row;
  }

  [[nodiscard]] Truth truth_of(Claim claim, const Point& point) const {
    formulas_->budget_.spend(1);
    const Condition& condition = (*formulas_)[claim.id];
    if (condition.term.is_constant()) {
      const bool is_any = condition.form == Form::any;
      const VariableId thread =
          condition.form == Form::of_other_thread ? other_thread : claim.thread;
      Truth truth = is_any ? Truth::fails : Truth::holds;
      for (const ConditionId part : condition.parts) {
        const Truth own = truth_of({part, thread}, point);
        truth = is_any ? std::max(truth, own) : std::min(truth, own);
      }
      return truth;
    }
    Whole value = condition.term.constant;
    for (const auto& [variable, factor] : condition.term.parts) {
      const auto number = numbers_.find(variable + claim.thread);
      if (number == numbers_.end()) {
        return Truth::open;
      }
      value = multiply_add(factor, point[number->second], value);
    }
    const bool holds = condition.form == Form::not_negative
                           ? value >= 0
                           : (value == 0) == (condition.form == Form::zero);
    return holds ? Truth::holds : Truth::fails;
  }

  const Formulas* formulas_;
  System system_;
  std::map<VariableId, VariableId> numbers_;
  std::vector<Claim> undecided_;
};

std::optional<std::map<VariableId, Whole>> Formulas::example_of(const Facts& facts) {
  if (std::ranges::count(facts, never) > 0) {
    return std::nullopt;
  }
  Search search(*this);
  for (const ConditionId fact : facts) {
    search.assume(fact, 0);
  }
  return std::move(search).run();
}

}  // namespace smfit::summary

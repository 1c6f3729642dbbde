#include "summary/formulas.hpp"

#include <algorithm>

namespace smfit::summary {

using Form = Condition::Form;

Term Formulas::variable(Interval bounds, Origin origin) {
  budget_.spend(1);
  bounds_.push_back(bounds);
  origins_.push_back(origin);
  definitions_.push_back(always);
  return Term::of(bounds_.size() - 1);
}

void Formulas::define(const Term& variable, ConditionId definition) {
  definitions_.at(variable.parts.at(0).variable) = definition;
}

Origin Formulas::origin_of(const Term& term) const {
  Origin origin;
  for (const Term::Part& part : term.parts) {
    origin = origin | origins_[part.variable % other_thread];
  }
  return origin;
}

ConditionId Formulas::add(Condition condition) {
  budget_.spend(1 + condition.parts.size());
  const auto [known, is_new] = condition_ids_.try_emplace(
      {condition.form, condition.term, condition.parts}, conditions_.size());
  if (is_new) {
    condition.varies = origin_of(condition.term).varies;
    for (const ConditionId part : condition.parts) {
      condition.varies |= conditions_[part].varies;
    }
    conditions_.push_back(std::move(condition));
  }
  return known->second;
}

ConditionId Formulas::not_negative(const Term& term) {
  return term.is_constant() ? (term.constant >= 0 ? always : never)
                            : add({Form::not_negative, term});
}

ConditionId Formulas::at_most(const Term& low, const Term& high) {
  const Term gap = high - low;
  const Interval range = range_of(gap);
  return range.least >= 0 ? always : range.most < 0 ? never : not_negative(gap);
}

ConditionId Formulas::equal(const Term& a, const Term& b) {
  const Term gap = a - b;
  const Interval range = range_of(gap);
  return !range.holds({0, 0}) ? never : range.least == range.most ? always : add({Form::zero, gap});
}

ConditionId Formulas::within(const Term& term, Interval range) {
  return all_of({at_most(range.least, term), at_most(term, range.most)});
}

ConditionId Formulas::joined(Form form, const Facts& parts) {
  const ConditionId neutral = form == Form::all ? always : never;
  Facts flat;
  for (const ConditionId part : parts) {
    const Condition& one = conditions_[part];
    if (one.form == form) {
      flat.insert(flat.end(), one.parts.begin(), one.parts.end());
    } else if (part == always || part == never) {
      return part;
    } else {
      flat.push_back(part);
    }
  }
  std::ranges::sort(flat);
  flat.erase(std::ranges::unique(flat).begin(), flat.end());
  return flat.empty() ? neutral : flat.size() == 1 ? flat[0] : add({form, {}, flat});
}

ConditionId Formulas::negated(ConditionId id) {
  Condition condition = conditions_[id];
  for (ConditionId& part : condition.parts) {
    part = negated(part);
  }
  switch (condition.form) {
    case Form::all: return any_of(condition.parts);
    case Form::any: return all_of(condition.parts);
    case Form::not_negative: return not_negative(Term(-1) - condition.term);
    case Form::zero: condition.form = Form::not_zero; break;
    case Form::not_zero: condition.form = Form::zero; break;
    case Form::of_other_thread: break;
  }
  return add(std::move(condition));
}

/// Undoes what compilers make of a division by a constant: a product, and one or two shifts.
std::optional<Term> Formulas::plainer_quotient(const Term& dividend, Whole divisor) {
  if (const auto inner = dividends_.find(dividend); inner != dividends_.end()) {
    return quotient(Term(inner->second.first), multiply_add(inner->second.second, divisor));
  }
  const Whole factor = common_divisor(dividend.stride(), dividend.constant);
  if (factor <= 1 || factor >= divisor) {
    return std::nullopt;
  }
  // x * factor / divisor is x / meant, plus an excess that must stay below 1 / meant.
  const Term x = dividend.over(factor);
  const Whole meant = -floor_of(-divisor, factor);
  const Interval range = range_of(x);
  const Whole excess = multiply_add(meant, factor, -divisor);
  return excess == 0 || (range.least >= 0 && multiply_add(excess, range.most) < divisor)
             ? std::optional(quotient(x, meant))
             : std::nullopt;
}

Formulas::Division Formulas::divide(const Term& dividend, Whole divisor) {
  Term whole;
  std::ranges::copy_if(dividend.parts, std::back_inserter(whole.parts),
                       [&](const Term::Part& part) { return part.factor % divisor == 0; });
  const Term rest = dividend - whole;
  const Interval range = range_of(rest);
  const Interval quotients{floor_of(range.least, divisor), floor_of(range.most, divisor)};
  if (quotients.least == quotients.most) {
    return {whole.over(divisor) + quotients.least, rest - Term(quotients.least) * divisor};
  }
  const auto [known, is_new] = divisions_.try_emplace({rest, divisor});
  Division& division = known->second;
  if (is_new) {
    division = {variable(quotients, origin_of(rest)), variable({0, divisor - 1}, origin_of(rest))};
    const ConditionId definition = equal(rest, division.quotient * divisor + division.remainder);
    define(division.quotient, definition);
    define(division.remainder, definition);
    dividends_[division.quotient] = known->first;
  }
  return {whole.over(divisor) + division.quotient, division.remainder};
}

Term Formulas::quotient(const Term& dividend, Whole divisor) {
  const std::optional<Term> plainer = divisor == 1 ? dividend : plainer_quotient(dividend, divisor);
  return plainer ? *plainer : divide(dividend, divisor).quotient;
}

Term Formulas::remainder(const Term& dividend, Whole divisor) {
  return divide(dividend, divisor).remainder;
}

Term Formulas::one_of(const std::vector<std::pair<ConditionId, Term>>& options, bool varies) {
  const Term& first = options.at(0).second;
  // What all options share, such as a buffer's address, stays in sight.
  Term shared = first;
  Origin origin{varies};
  for (const auto& option : options) {
    std::erase_if(shared.parts, [&](const Term::Part& part) {
      return option.second.factor_of(part.variable) != part.factor;
    });
  }
  Interval range = range_of(first - shared);
  Whole stride = 0;
  for (const auto& [condition, term] : options) {
    const Term own = term - shared;
    range = {std::min(range.least, range_of(own).least), std::max(range.most, range_of(own).most)};
    stride = common_divisor(stride, common_divisor(own.stride(), own.constant));
    origin = origin | origin_of(own) | Origin{conditions_[condition].varies};
  }
  if (stride == 0) {
    return first;
  }
  const Term chosen = variable({range.least / stride, range.most / stride}, origin);
  Facts cases;
  for (const auto& [condition, term] : options) {
    cases.push_back(all_of({condition, equal(chosen, (term - shared).over(stride))}));
  }
  define(chosen, any_of(cases));
  return shared + chosen * stride;
}

Term Formulas::choice(ConditionId condition, const Term& then, const Term& otherwise) {
  return condition == always  ? then
         : condition == never ? otherwise
                              : one_of({{condition, then}, {negated(condition), otherwise}}, false);
}

Term Formulas::of_other_thread(Term term) {
  for (Term::Part& part : term.parts) {
    part.variable += other_thread;
  }
  return term;
}

ConditionId Formulas::of_other_thread(ConditionId id) {
  return add({Form::of_other_thread, {}, {id}});
}

}  // namespace smfit::summary

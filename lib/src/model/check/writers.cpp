#include "model/check/writers.hpp"

#include "model/geometry.hpp"

namespace smfit::checking {

Writers::Writers(const Sampler& sampler, const Geometry& geometry, const Dim3& first,
                 const Dim3& end)
    : program_(sampler.analysis.program) {
  try {
    summary_ =
        summarise(sampler.analysis, sampler.inputs, geometry, first, end, formulas_, budget_);
  } catch (const summary::OutOfReach&) {
    summary_.reset();
  }
}

summary::ConditionId Writers::is_other_block(const Dim3& block) {
  summary::Facts alike;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    alike.push_back(formulas_.equal(summary_.value().block_index.at(axis), along(block, axis)));
  }
  return formulas_.negated(formulas_.all_of(alike));
}

Writer Writers::find(Deed deed, std::optional<std::uint64_t> address,
                     std::span<const Dim3> left_out) try {
  if (!summary_) {
    return {};
  }
  summary::Facts elsewhere;
  std::ranges::transform(left_out, std::back_inserter(elsewhere),
                         [&](const Dim3& block) { return is_other_block(block); });
  for (const summary::Action& action : summary_->actions) {
    const ptx::Instruction& in = program_.instructions[action.pc];
    if (deed == Deed::write && (in.op == ptx::Op::load || !in.may_access_global())) {
      continue;
    }
    summary::Facts facts = elsewhere;
    facts.insert(facts.end(), action.path.facts.begin(), action.path.facts.end());
    if (address && !in.is_clipped) {
      // The term has only the address's low bits.
      const summary::Term gap = summary::Term(*address) - action.address;
      const summary::Interval near{in.bytes - summary::two_to(64), summary::two_to(64) - 1};
      facts.push_back(formulas_.within(
          near.holds(formulas_.range_of(gap)) ? gap : formulas_.remainder(gap, summary::two_to(64)),
          {0, in.bytes - 1}));
    }
    if (const auto example = formulas_.example_of(facts)) {
      return {summary_->thread_in(*example)};
    }
  }
  // After a mishap a thread could do what the summary does not have.
  return {.is_none = std::ranges::none_of(summary_->mishaps, [&](const summary::Facts& mishap) {
            return formulas_.example_of(mishap).has_value();
          })};
} catch (const summary::OutOfReach&) {
  return {};
}

}  // namespace smfit::checking

// From a plan's trials to one rule, with the range in which it was timed and checked.
#pragma once

#include "tune/plan.hpp"

namespace smfit::tuning {

/// A change that has won its trials, and has yet to pass a whole run.
struct Offer {
  Plan* plan = nullptr;
  std::size_t change_index = 0;
  LaunchRule rule;  ///< a bound has no ranges, and takes every launch
  double expected_saved_us = 0;
  /// Why launches that it should have made faster stay as they are; empty if none do.
  std::string why_narrowed;

  std::optional<Note> why_dropped;
  /// What is handed over if it stands. Whole runs give it its count and times.
  TunedRule tuned;

  [[nodiscard]] const Change& change() const { return plan->changes[change_index]; }
  [[nodiscard]] bool takes(const Recorded& recorded) const {
    return change().bound || rule(recorded.shape());
  }
};

/// What the trials suggest that a change saves in these launches; absent if it was not timed there.
struct Saving {
  double likely_us = 0;
  double least_us = 0;  ///< with the noise counted against it
};
[[nodiscard]] std::optional<Saving> saving_in(const Plan& plan, std::size_t change,
                                              const GridUse& use);

/// Absent if no change is clearly faster. It is already dropped if none of those that are passes
/// the checker.
[[nodiscard]] std::optional<Offer> best_offer(Plan& plan, const std::function<bool()>& goes_on);

/// Whether each of these launches that the rule takes is proved or checked. A later run of the
/// program may have other arguments than the first.
[[nodiscard]] bool is_checked_for(const Offer& offer, std::span<const Recorded> launches);

}  // namespace smfit::tuning

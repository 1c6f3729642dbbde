#include "machine/lineage.hpp"

#include <algorithm>

namespace smfit::ptx {

Lineage::Values Lineage::with_sources(Values values) const {
  std::for_each(steps_.rbegin(), steps_.rend(), [&](const Step& step) {
    if (values.contains(step.made)) {
      values.insert(step.sources.begin(), step.sources.end());
    }
  });
  return values;
}

Lineage::Values Lineage::kept_values() const {
  Values needed = with_sources(results_);
  Values used_sums;
  for (const Step& step : steps_) {
    if (step.is_sum && needed.contains(step.made)) {
      used_sums.insert(step.made);
    }
  }
  // A softmax uses each term a second time, which does not put it into the sum.
  Values kept = used_sums.empty() ? needed : with_sources(std::move(used_sums));
  Values lost_sums;
  const auto is_kept = [&](std::uint32_t one) { return one != no_data && kept.contains(one); };
  const auto is_dropped = [&](std::uint32_t one) { return one != no_data && !kept.contains(one); };
  const auto is_lost_sum = [&](std::uint32_t one) { return lost_sums.contains(one); };
  for (const Step& step : steps_) {
    if (!needed.contains(step.made) &&
        ((step.is_sum && std::ranges::none_of(step.sources, is_kept)) ||
         std::ranges::any_of(step.sources, is_lost_sum))) {
      lost_sums.insert(step.made);
    } else if (step.is_sum || std::ranges::none_of(step.sources, is_dropped)) {
      kept.insert(step.made);
    }
  }
  kept.merge(needed);
  return kept;
}

}  // namespace smfit::ptx

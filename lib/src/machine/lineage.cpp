#include "machine/lineage.hpp"

#include <algorithm>

namespace smfit::ptx {

std::unordered_set<std::uint32_t> Lineage::lost_values() const {
  using Values = std::unordered_set<std::uint32_t>;
  Values needed(results_.begin(), results_.end());
  std::for_each(steps_.rbegin(), steps_.rend(), [&](const Step& step) {
    if (needed.contains(step.made)) {
      needed.insert(step.sources.begin(), step.sources.end());
    }
  });
  Values kept = needed;  // or made from such
  Values lost;
  Values lost_sums;
  const auto is_kept = [&](std::uint32_t one) { return one != no_data && kept.contains(one); };
  const auto is_dropped = [&](std::uint32_t one) { return one != no_data && !kept.contains(one); };
  for (const Step& step : steps_) {
    const bool holds_lost_sum = (step.is_sum && std::ranges::none_of(step.sources, is_kept)) ||
                                std::ranges::any_of(step.sources, [&](std::uint32_t one) {
                                  return lost_sums.contains(one);
                                });
    const bool is_lost =
        !needed.contains(step.made) &&
        (holds_lost_sum || (!step.is_sum && std::ranges::any_of(step.sources, is_dropped)));
    (is_lost ? lost : kept).insert(step.made);
    if (is_lost && holds_lost_sum) {
      lost_sums.insert(step.made);
    }
  }
  return lost;
}

}  // namespace smfit::ptx

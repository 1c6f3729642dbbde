#include "machine/lineage.hpp"

#include <algorithm>

namespace smfit::ptx {

std::unordered_set<std::uint32_t> Lineage::lost_values() const {
  std::unordered_set<std::uint32_t> used(results_.begin(), results_.end());
  std::for_each(steps_.rbegin(), steps_.rend(), [&](const Step& step) {
    if (used.contains(step.made)) {
      used.insert(step.sources.begin(), step.sources.end());
    }
  });
  const auto is_used = [&](std::uint32_t one) { return one != no_data && used.contains(one); };
  const auto is_lost = [&](std::uint32_t one) { return one != no_data && !used.contains(one); };
  std::unordered_set<std::uint32_t> lost;
  for (const Step& step : steps_) {
    if (!used.contains(step.made) && (step.is_sum ? std::ranges::none_of(step.sources, is_used)
                                                  : std::ranges::any_of(step.sources, is_lost))) {
      lost.insert(step.made);
    } else if (!lost.contains(step.made)) {
      used.insert(step.made);
    }
  }
  return lost;
}

}  // namespace smfit::ptx

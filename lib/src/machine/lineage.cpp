#include "machine/lineage.hpp"

#include <algorithm>
#include <span>
#include <unordered_set>

namespace smfit::ptx {

std::unordered_map<std::uint32_t, float> Lineage::lost_shares() && {
  std::unordered_set<std::uint32_t> needed(results_.begin(), results_.end());
  std::for_each(steps_.rbegin(), steps_.rend(), [&](const auto& step) {
    if (needed.contains(step[0])) {
      needed.insert(step.begin() + 1, step.end());
    }
  });
  std::unordered_map<std::uint32_t, float> shares;
  for (const auto& step : steps_) {
    if (needed.contains(step[0])) {
      continue;
    }
    float sum = 0;
    float count = 0;
    for (const std::uint32_t source : std::span(step).subspan(1)) {
      if (source != 0) {
        const auto known = shares.find(source);
        sum += needed.contains(source) ? 0 : known == shares.end() ? 1 : known->second;
        ++count;
      }
    }
    shares.try_emplace(step[0], count > 0 ? sum / count : 0);
  }
  return shares;
}

}  // namespace smfit::ptx

#include "model/timing/caution.hpp"

#include <algorithm>
#include <cmath>

namespace smfit::timing {

double sure_gain(const Traffic& old, const Cost& old_cost, const Traffic& other,
                 const Cost& other_cost, const Caution& caution) {
  using Trust = std::pair<double Cost::*, double Caution::*>;
  constexpr std::array<Trust, 7> trusts{{{&Cost::imbalance, &Caution::imbalance},
                                         {&Cost::dispatch, &Caution::dispatch},
                                         {&Cost::drain, &Caution::drain},
                                         {&Cost::latency, &Caution::latency},
                                         {&Cost::padding, &Caution::padding},
                                         {&Cost::locality, &Caution::locality},
                                         {&Cost::atomics, &Caution::atomics}}};
  // The causes hide one another, so the whole gain is believed as far as those behind it are.
  double gains = 1e-12;
  double believed = 0;
  for (const auto& [cause, trust] : trusts) {
    const double gain = std::max(0.0, std::log(old_cost.*cause / other_cost.*cause));
    gains += gain;
    believed += gain * std::min(caution.*trust, 1.0);
  }
  const double share = believed / gains * std::lerp(1.0, std::min(caution.doubt, 1.0), old.doubt) *
                       std::lerp(1.0, std::min(caution.scattered, 1.0), old.scattered_share);
  const double expected = std::log(old_cost.total() / other_cost.total());
  const auto against = [](double ratio, double if_less, double if_more) {
    return std::abs(std::log2(ratio)) * (ratio < 1 ? if_less : if_more);
  };
  const auto loads_of = [&](const Traffic& traffic) {
    return traffic.workload.memory_waits * traffic.busy_warps + old.busy_warps / 10;
  };
  const auto spilled_of = [](const Traffic& traffic) {
    constexpr double harmless_bytes = 64;
    return std::max(traffic.squeeze.local_bytes, harmless_bytes);
  };
  return std::exp(
      std::min(expected, share * expected) - caution.margin -
      against(other.warps_per_block / old.warps_per_block, caution.smaller_block,
              caution.larger_block) -
      against(other.busy_warps / old.busy_warps, caution.fewer_threads, caution.more_threads) -
      against(loads_of(other) / loads_of(old), caution.fewer_loads, 0) -
      against(other.squeeze.register_share / old.squeeze.register_share, caution.fewer_registers,
              0) -
      against(spilled_of(other) / spilled_of(old), 0, caution.spilled_bytes) -
      caution.spills * std::max(0.0, other.squeeze.spills - old.squeeze.spills) /
          (other.squeeze.spills + other.workload.effort.issues + 1));
}

}  // namespace smfit::timing

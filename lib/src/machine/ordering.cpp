#include "machine/ordering.hpp"

#include <algorithm>
#include <span>

namespace smfit::ptx {

std::span<Time> Knowledge::row_of(std::size_t party) {
  times_.resize(parties_ * parties_);
  return std::span(times_).subspan(party * parties_, parties_);
}

void Knowledge::tell(Seen& seen, std::size_t party, Time now) {
  seen.resize(parties_);
  std::ranges::transform(seen, row_of(party), seen.begin(), std::ranges::max);
  seen[party] = std::max(seen[party], now);
}

void Knowledge::learn(const Seen& seen, std::size_t party) {
  std::ranges::transform(seen, row_of(party), row_of(party).begin(), std::ranges::max);
}

void Knowledge::some_meet(const std::map<std::size_t, Time>& arrivals,
                          const std::vector<std::size_t>& waiting) {
  Seen seen;
  for (const auto& [party, time] : arrivals) {
    tell(seen, party, time);
  }
  std::ranges::for_each(waiting, [&](std::size_t party) { learn(seen, party); });
}

Ordering::Ordering(std::size_t threads, bool has_warps, Time start)
    : barrier_time_(start),
      warps_((threads + warp_size - 1) / warp_size),
      lanes_(has_warps ? (threads + warp_size - 1) / warp_size : 0) {}

void Ordering::lanes_meet(std::size_t warp, std::uint32_t mask, bool is_whole_warp,
                          bool shows_writes, Time now) {
  std::map<std::size_t, Time> arrivals;
  std::vector<std::size_t> waiting;
  for (std::size_t lane = 0; lane < warp_size && !is_whole_warp; ++lane) {
    if ((mask >> lane & 1) != 0) {
      arrivals[waiting.emplace_back(lane)] = now;
    }
  }
  const auto meet = [&](Knowledge& knowledge) {
    is_whole_warp ? knowledge.all_meet(now) : knowledge.some_meet(arrivals, waiting);
  };
  meet(lanes_.at(warp).of_reads);
  if (shows_writes) {
    meet(lanes_[warp].of_writes);
  }
}

}  // namespace smfit::ptx

// Which accesses of one block come before which, by its barriers and its warps' meetings.
#pragma once

#include <array>
#include <map>
#include <span>

#include <smfit/core/types.hpp>

#include "machine/memory.hpp"

namespace smfit::ptx {

/// For each party, the time up to which all that it did has been seen.
using Seen = std::vector<Time>;

/// For each of some parties, the time up to which it has seen all that each other one did.
class Knowledge {
 public:
  explicit Knowledge(std::size_t parties) : parties_(parties) {}

  [[nodiscard]] bool has_seen(std::size_t party, std::size_t other, Time time) const {
    return time <= common_ || (!times_.empty() && time <= times_[party * parties_ + other]);
  }
  void all_meet(Time now) { common_ = now; }
  /// Adds what the party has seen and done by now.
  void tell(Seen& seen, std::size_t party, Time now);
  void learn(const Seen& seen, std::size_t party);
  /// Those that wait learn all that each one knew when it arrived.
  void some_meet(const std::map<std::size_t, Time>& arrivals,
                 const std::vector<std::size_t>& waiting);

 private:
  [[nodiscard]] std::span<Time> row_of(std::size_t party);

  std::size_t parties_;
  Time common_ = 0;
  std::vector<Time> times_;
};

class Ordering {
 public:
  /// With `has_warps` false the threads are of any blocks, and nothing orders them.
  Ordering(std::size_t threads, bool has_warps, Time start);

  /// Both must be of this run.
  [[nodiscard]] bool precedes(const Touch& earlier, bool is_read, Lane lane) const {
    if (earlier.time <= barrier_time_ || earlier.thread == lane || lanes_.empty()) {
      return earlier.time <= barrier_time_ || earlier.thread == lane;
    }
    const std::size_t warp = lane / warp_size;
    return warps_.has_seen(warp, earlier.thread / warp_size, earlier.time) ||
           (are_of_one_warp(earlier.thread, lane) &&
            (is_read ? lanes_[warp].of_reads : lanes_[warp].of_writes)
                .has_seen(lane % warp_size, earlier.thread % warp_size, earlier.time));
  }
  [[nodiscard]] bool are_of_one_warp(Lane a, Lane b) const {
    return !lanes_.empty() && a / warp_size == b / warp_size;
  }
  /// Of the last barrier for the whole block, or else of the start.
  [[nodiscard]] Time barrier_time() const { return barrier_time_; }

  void block_meets(Time now) { barrier_time_ = now; }
  /// At a barrier that counts its threads. Both are by warp.
  void warps_meet(const std::map<std::size_t, Time>& arrivals,
                  const std::vector<std::size_t>& waiting) {
    warps_.some_meet(arrivals, waiting);
  }
  /// By way of an mbarrier, where a thread stands for its warp.
  void tell(Seen& seen, Lane lane, Time now) { warps_.tell(seen, lane / warp_size, now); }
  void learn(const Seen& seen, Lane lane) { warps_.learn(seen, lane / warp_size); }
  /// A shuffle or a vote waits for the lanes' reads, but only __syncwarp shows them their writes.
  void lanes_meet(std::size_t warp, std::uint32_t mask, bool is_whole_warp, bool shows_writes,
                  Time now);

 private:
  struct Warp {
    Knowledge of_reads{warp_size};
    Knowledge of_writes{warp_size};
  };

  Time barrier_time_;
  Knowledge warps_;
  std::vector<Warp> lanes_;
};

}  // namespace smfit::ptx

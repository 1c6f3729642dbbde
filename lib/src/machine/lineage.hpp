// Which data each value was computed from, to tell what never reaches a result.
#pragma once

#include <array>
#include <unordered_map>

#include "machine/value.hpp"

namespace smfit::ptx {

class Lineage {
 public:
  void add(const Value& made, const Value& a, const Value& b = {}, const Value& c = {}) {
    if (made.is(trait::data) && !is_full()) {
      steps_.push_back(
          {made.fingerprint, data_fingerprint(a), data_fingerprint(b), data_fingerprint(c)});
    }
  }
  void add_result(const Value& value) {
    if (value.is(trait::data) && !is_full()) {
      results_.push_back(value.fingerprint);
    }
  }
  [[nodiscard]] bool is_full() const { return steps_.size() + results_.size() >= most_steps; }

  /// By fingerprint: the share of a value's data that no result rests on. Absent means none.
  [[nodiscard]] std::unordered_map<std::uint32_t, float> lost_shares() &&;

 private:
  static constexpr std::size_t most_steps = 1'000'000;

  static std::uint32_t data_fingerprint(const Value& value) {
    return value.is(trait::data) ? value.fingerprint : 0;
  }

  std::vector<std::array<std::uint32_t, 4>> steps_;  ///< a result, and its sources or 0
  std::vector<std::uint32_t> results_;
};

}  // namespace smfit::ptx

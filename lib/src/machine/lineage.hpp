// Which data each value was computed from, to tell what never reaches a result.
#pragma once

#include <array>
#include <unordered_set>

#include "machine/value.hpp"

namespace smfit::ptx {

/// Values are named by their fingerprints.
class Lineage {
 public:
  using Values = std::unordered_set<std::uint32_t>;

  void add(const Value& made, const Value& a, const Value& b = {}, const Value& c = {}) {
    if (made.is(trait::data) && !is_full()) {
      steps_.push_back({made.fingerprint,
                        {data_fingerprint(a), data_fingerprint(b), data_fingerprint(c)},
                        made.is(trait::gathered)});
    }
  }
  void add_result(const Value& value) {
    if (value.is(trait::data) && !is_full()) {
      results_.insert(value.fingerprint);
    }
  }
  [[nodiscard]] bool is_full() const { return steps_.size() + results_.size() >= most_steps; }

  /// Those that a result rests on, or whose data reaches one by another way. A sum across threads
  /// is left out only if a whole part of it is lost, as an exclusive scan drops its last term.
  [[nodiscard]] Values kept_values() const;

 private:
  static constexpr std::size_t most_steps = 1'000'000;
  static constexpr std::uint32_t no_data = 0;

  struct Step {
    std::uint32_t made = 0;
    std::array<std::uint32_t, 3> sources{};
    bool is_sum = false;
  };

  static std::uint32_t data_fingerprint(const Value& value) {
    return value.is(trait::data) ? value.fingerprint : no_data;
  }

  [[nodiscard]] Values with_sources(Values values) const;

  std::vector<Step> steps_;
  Values results_;
};

}  // namespace smfit::ptx

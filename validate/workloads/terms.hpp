// Terms shared by the workloads and by results that are rendered without CUDA.
#pragma once

#include <string_view>

namespace smfit::workloads {

enum class Role {
  plain,    ///< as a programmer would first write it
  tuned,    ///< as fast as we could make it
  baseline  ///< a library's, for comparison
};

/// What a workload's rate counts.
enum class Unit { bytes, pairs, lookups };

/// What one run does and how closely, whatever the form.
struct Metric {
  Unit unit = Unit::bytes;
  double amount = 0;  ///< of that unit
  double tolerance = 0;
  int buffer_copies = 1;  ///< that successive runs rotate through
};

[[nodiscard]] constexpr std::string_view name(Role role) {
  switch (role) {
    case Role::plain: return "plain";
    case Role::tuned: return "tuned";
    case Role::baseline: return "baseline";
  }
  return {};
}

[[nodiscard]] constexpr std::string_view name(Unit unit) {
  switch (unit) {
    case Unit::bytes: return "bytes";
    case Unit::pairs: return "pairs";
    case Unit::lookups: return "lookups";
  }
  return {};
}

}  // namespace smfit::workloads

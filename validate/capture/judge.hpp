// Compares predictions with a capture. Needs no GPU.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "capture/capture.hpp"

namespace smfit::validate {

struct Mismatch {
  std::string message;
  /// The query whose answer was wrong, if one was.
  std::optional<Query> query;
};

/// The name of the check that compares a record with its device, field by field.
inline constexpr std::string_view attributes_check = "attributes";

struct Check {
  std::string_view name;   ///< as JSON gives it
  std::string_view label;  ///< as text does
  int cases = 0;
  /// Further cases, for which smfit says that it does not know.
  int unpredicted = 0;
  std::vector<Mismatch> mismatches;
  /// Where the GPU showed what was only assumed, or not known. These fail nothing.
  std::vector<Mismatch> learned;
};

struct Judgement {
  std::vector<Check> checks;
  /// In how many occupancy trials each resource was the only limit.
  std::map<Resource, int> sole_limit_counts;
  /// Trials in which the hardware held another number of blocks than the API said.
  int departures_from_api = 0;
  /// The predicted blocks per SM of each of the capture's workloads.
  std::vector<int> workload_predictions;

  std::vector<std::string> failed_steps;

  [[nodiscard]] bool passed() const;
};

/// `record` is what the database holds on the captured GPU.
[[nodiscard]] Judgement judge(const Capture& capture, const Device& record);

}  // namespace smfit::validate

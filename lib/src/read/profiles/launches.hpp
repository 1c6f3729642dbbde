// What all profilers' reports come down to: named figures, launch by launch.
#pragma once

#include <map>

#include "read/listing.hpp"

namespace smfit::inspect {

enum class Column {
  name,
  block,
  grid,
  block_x,
  block_y,
  block_z,
  grid_x,
  grid_y,
  grid_z,
  block_size,
  grid_size,
  registers,
  static_shared,
  dynamic_shared,
  cluster_size,
  duration,
  total_time,
  invocations,
  gpu_name,
  capability,
  capability_major,
  capability_minor,
  sm_count,
  occupancy,
  sm_shared,
};

struct ColumnLabels {
  Column column;
  std::vector<std::string_view> metrics;   ///< Nsight Compute's labels and names of metrics
  std::vector<std::string_view> headings;  ///< in either Nsight's tables
};

[[nodiscard]] const std::vector<ColumnLabels>& column_labels();
/// For a metric or a heading.
[[nodiscard]] std::optional<Column> column_named(std::string_view label);

/// As printed, in any locale.
struct Figure {
  std::string value;
  std::string unit;
};
using LaunchFigures = std::map<Column, Figure>;

/// Adds up the launches of one kernel at one shape.
class LaunchTally {
 public:
  /// `kernel` has a profile.
  void add(CompiledKernel kernel);
  /// Throws InputError for a figure that no launch could have.
  void add(const LaunchFigures& figures);
  void add_cut_row(std::size_t line_number);

  [[nodiscard]] bool has_seen_any() const {
    return !rows_.empty() || unread_count_ + cut_count_ > 0;
  }
  /// Longest-running first, and of several reports only the most detailed. Throws InputError, with
  /// `cause` if there is one, if no launch had figures.
  [[nodiscard]] Listing listing(std::string_view cause = "") &&;

 private:
  std::vector<ListedKernel> rows_;
  std::map<std::string, std::size_t> by_shape_;
  std::int64_t unread_count_ = 0;
  std::int64_t shape_only_count_ = 0;  ///< as with ncu's --metrics
  std::int64_t cut_count_ = 0;
  std::size_t first_cut_line_ = 0;
  bool has_failed_ = false;
};

}  // namespace smfit::inspect

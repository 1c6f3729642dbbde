// CSV from either Nsight, and Nsight Systems' aligned tables.
#pragma once

#include <memory>

#include "read/profiles/launches.hpp"

namespace smfit::inspect {

struct ReportLine {
  std::string_view text;
  std::size_t number = 0;
  bool is_ended = true;  ///< false if the report stops within it
};

class NsightTable;

class NsightTables {
 public:
  explicit NsightTables(LaunchTally& tally);
  ~NsightTables();

  /// Returns whether the line is part of a table.
  bool read(const ReportLine& line);
  void finish();

 private:
  LaunchTally& tally_;
  std::unique_ptr<NsightTable> table_;
  char separator_ = ',';         ///< a space for an aligned table
  std::string aligned_heading_;  ///< until the next line, which is its rule
  std::string rule_;
};

}  // namespace smfit::inspect

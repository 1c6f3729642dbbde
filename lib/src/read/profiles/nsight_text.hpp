// Nsight Compute's details, raw and summary pages.
#pragma once

#include "read/profiles/launches.hpp"

namespace smfit::inspect {

class NsightText {
 public:
  explicit NsightText(LaunchTally& tally) : tally_(tally) {}

  void read(std::string_view line);
  void finish_launch();

 private:
  LaunchTally& tally_;
  LaunchFigures figures_;
  bool has_heading_ = false;
};

}  // namespace smfit::inspect

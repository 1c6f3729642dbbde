#pragma once

#include <string>
#include <vector>

#include "capture/capture.hpp"
#include "workloads/cases.hpp"

namespace smfit::workloads {

struct ValidatedForm {
  std::string workload;
  Case sizes;
  std::string form;

  [[nodiscard]] std::string name() const { return workload + " " + form; }
};

/// One plain form each of the row-sum, volume and field workloads.
[[nodiscard]] std::vector<ValidatedForm> validated_forms(int sm_count);

/// Runs it at several block sizes on the current device. Throws GpuError.
void add_runs(const ValidatedForm& validated, std::vector<validate::WorkloadRun>& runs);

}  // namespace smfit::workloads

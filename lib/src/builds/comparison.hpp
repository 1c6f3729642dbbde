// What changed between two builds.
#pragma once

#include <functional>
#include <vector>

#include "builds/assessment.hpp"

namespace smfit {

struct Build {
  std::vector<AssessedKernel> kernels;  ///< each with its occupancy
  std::vector<InputWarning> warnings;
};

/// A kernel at another block.
using AssessAt = std::function<Assessment(const AssessedKernel&, const Dim3&)>;

/// Kernels that nothing tells apart are compared worst against worst.
[[nodiscard]] Comparison compare(const Build& before, const Build& after,
                                 const AssessAt& assess_at);

}  // namespace smfit

// Which kernel of the new build is which of the old.
#pragma once

#include <vector>

#include <smfit/builds.hpp>

namespace smfit {

/// Kernels that nothing tells apart. One side is empty for those added or removed.
struct Namesakes {
  std::vector<const AssessedKernel*> before;
  std::vector<const AssessedKernel*> after;
  bool by_name_only = false;  ///< as KernelChange::paired_by_name
};

struct Pairing {
  std::vector<Namesakes> groups;
  /// Kernels of one name that nothing pairs off. They are also in `groups`, as added and removed.
  std::vector<Namesakes> ambiguous;
};

/// The groups point into the arguments.
[[nodiscard]] Pairing pair_kernels(const std::vector<AssessedKernel>& before,
                                   const std::vector<AssessedKernel>& after);

}  // namespace smfit

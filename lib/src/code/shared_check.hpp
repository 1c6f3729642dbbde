// Whether a block shape suits a kernel's shared arrays, found by running one whole block.
#pragma once

#include "code/prober.hpp"

namespace smfit::ptx {

enum class SharedFit {
  fits,
  overruns,         ///< an access lies outside its array
  reads_unwritten,  ///< the code counts on threads that the block lacks
  leaves_unread,    ///< the code ignores what many of the threads wrote
  overlaps,         ///< rows of threads write over one another
  unknown           ///< the steps ran out
};

struct SharedCheck {
  SharedFit fit = SharedFit::unknown;
  /// What the block uses of the dynamic array, and whether data or a guess could make it more.
  std::int64_t dynamic_bytes = 0;
  bool dynamic_is_in_doubt = false;
  bool used_guess = false;
};

/// `setup` gives the launch. The dynamic array has `dynamic_bytes`, or if none whatever it needs.
[[nodiscard]] SharedCheck check_shared(const Analysis& analysis, Prober& prober, RunSetup setup,
                                       const Dim3& place_in_grid,
                                       std::optional<std::int64_t> dynamic_bytes);

}  // namespace smfit::ptx

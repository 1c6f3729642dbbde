// A launch's time, as its resident blocks and its spills change. docs/bounds.md explains it.
#pragma once

#include "model/timing/traffic.hpp"

namespace smfit::timing {

/// What one warp runs.
struct WarpCode {
  double instructions = 0;  ///< without spills
  double spills = 0;        ///< stores and loads
  double store_share = 0;   ///< of those
  double local_share = 0;   ///< of those: the others go to shared memory
  double local_bytes = 0;   ///< that each thread spills into, in code that runs

  [[nodiscard]] WarpCode with_spills_times(double factor) const {
    return {instructions, spills * factor, store_share, local_share, local_bytes * factor};
  }
};

[[nodiscard]] double launch_clocks(const Device& device, const Traffic& traffic,
                                   const WarpCode& code, double shared_bytes_per_block);

}  // namespace smfit::timing

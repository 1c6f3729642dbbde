// What a launch moves through the caches: counted from a profile, with no rate or time in it.
#pragma once

#include "model/timing/profile.hpp"

namespace smfit::timing {

inline constexpr int sector_bytes = 32;
inline constexpr int line_bytes = 128;

/// What a bound does to a warp's code.
struct Squeeze {
  double register_share = 1;  ///< of the registers that the kernel has as compiled
  double spills = 0;          ///< the stores and loads that it runs
  double store_share = 0;     ///< of those
  double local_share = 0;     ///< of those: the others go to shared memory
  double local_bytes = 0;     ///< that each thread spills into, in code that runs
};

/// A launch, and how it fills an SM.
struct Fill {
  Dim3 block;
  Dim3 grid;
  int resident_blocks_per_sm = 0;
  std::int64_t shared_bytes_per_block = 0;
  Squeeze squeeze;
};

/// One access of an average warp.
struct WarpRequest {
  double sectors = 0;
  double lines = 0;
  double pages = 0;
  double bank_passes = 0;  ///< the most words that it takes from one bank
  double used_bytes = 0;
};

[[nodiscard]] WarpRequest request_of(const Stream& stream, const Dim3& block,
                                     const Mapping& mapping);

/// In sectors, and in the lines that they lie in.
struct Amount {
  double sectors = 0;
  double lines = 0;
};

struct Traffic {
  double blocks = 0;  ///< that have work
  double warps_per_block = 0;
  double busy_warps = 0;  ///< in all; the others lie outside the problem
  double resident_blocks_per_sm = 0;
  ptx::Workload workload;  ///< of a busy warp, as are the next three
  double l1_passes = 0;
  Amount requested;
  Amount stored;
  Amount loaded;                ///< by a block, if L1 keeps all that the block uses again
  Amount loaded_uncached;       ///< by a block, if L1 keeps nothing from one access to the next
  double reloaded_sectors = 0;  ///< that a block comes back to in a later pass
  double reloaded_bytes = 0;    ///< likewise, of the launch
  double queued_atomics = 0;    ///< of a busy warp, on an address that all blocks share
  double partial_sectors = 0;   ///< that a busy warp stores, less those that would hold the bytes
  double stored_pages = 0;      ///< by a busy warp's requests
  double bank_conflicts = 0;    ///< of a busy warp, in global memory
  double working_lines = 0;     ///< that a block uses at one time
  double total_bytes = 0;       ///< of the launch, each counted once
  double loaded_bytes = 0;      ///< the part of those that is loaded
  double wave_bytes = 0;        ///< of the blocks that are resident together
  double wave_pages = 0;
  double inside_warps = 1;  ///< the busy warps of the block that `loaded` is counted for
  double shared_bytes_per_block = 0;
  Squeeze squeeze;
  double scattered_share = 0;  ///< of the global accesses, those whose address depends on data
  double doubt = 0;            ///< 1 if data decides a thread's path, or it was not followed whole
  double is_power_of_two = 0;
  double idle_blocks = 0;
};

/// A page of DRAM, as far as that matters here.
inline constexpr int page_bytes = 1024;

[[nodiscard]] Traffic traffic_of(const Profile& profile, const Mapping& mapping, const Fill& launch,
                                 bool is_shape_free, double sm_count);

}  // namespace smfit::timing

#include "model/timing/spill_model.hpp"

#include <algorithm>
#include <cmath>

#include "model/timing/time_model.hpp"

namespace smfit::timing {
namespace {

// In an SM's clocks. They were fitted together to tests/kernels/heavy_tuning.cu on an H100, so each
// is a compromise and not a measurement of its own.

// What a warp takes of its SM, for each:
constexpr double issue_clocks = 0.343;
constexpr double double_clocks = 0.418;
constexpr double special_function_clocks = 1.96;
constexpr double l1_pass_clocks = 1.95;
constexpr double spill_l1_clocks = 0.974;
constexpr double spill_l2_clocks = 3.78;  // a store always goes through, and a load if L1 lost it
constexpr double block_dispatch_clocks = 137;
constexpr double dram_rate_factor = 1.15;  // on the rated bandwidth, beside the rates above
// How long a warp that is alone waits, for each:
constexpr double start_wait = 470;
constexpr double cached_load_wait = 160;
constexpr double dram_load_wait = 626;  // on top of that
constexpr double instruction_wait = 1.35;
constexpr double double_wait = 2.72;
constexpr double slow_path_wait = 85.8;
constexpr double spill_wait = 7.79;
constexpr double missed_spill_wait = 277;

constexpr double spills_in_l1 = 1.6;  // times its size, at which half are lost
constexpr double spill_miss_steepness = 1.36;
constexpr double last_wave_weight = 0.555;  // waves overlap, so a part-filled one counts in part
constexpr double limit_norm = 6.79;

double smooth_maximum(std::initializer_list<double> limits) {
  double powers = 0;
  for (const double limit : limits) {
    powers += std::pow(limit, limit_norm);
  }
  return std::pow(powers, 1 / limit_norm);
}

/// How much slower than an H100's so many lanes are.
double slowness(int lanes, double hopper_lanes) {
  return lanes > 0 ? hopper_lanes / lanes : 1;
}

}  // namespace

double launch_clocks(const Device& device, const Traffic& traffic, const WarpCode& code,
                     double shared_bytes_per_block) {
  const Architecture& arch = device.architecture;
  const ptx::Workload& work = traffic.workload;
  const double sms = sm_count_of(device);
  const double blocks = std::ceil(traffic.blocks / sms);
  const double resident = std::min(traffic.resident_blocks_per_sm, blocks);
  const double warps = traffic.warps_per_block;
  const double cache_bytes =
      l1_bytes(arch, resident * (shared_bytes_per_block + arch.reserved_shared_bytes_per_block));
  const double missed = miss_share(code.local_bytes * resident * warps * warp_size,
                                   spills_in_l1 * cache_bytes, spill_miss_steepness);
  const double instructions = code.instructions + code.spills;
  const double local_spills = code.spills * code.local_share;
  const double own_bytes = traffic.total_bytes / std::max(traffic.busy_warps, 1.0);
  const double from_dram = dram_share_of(traffic.total_bytes, device);

  // A kernel that streams pushes each thread's spills out to DRAM too.
  const double warp_clocks = smooth_maximum(
      {instructions * issue_clocks * slowness(arch.fp32_lanes_per_sm, 128),
       work.effort.double_precision * double_clocks * slowness(arch.fp64_lanes_per_sm, 64),
       work.effort.special_functions * special_function_clocks *
           slowness(arch.special_function_lanes_per_sm, 16),
       traffic.l1_passes * l1_pass_clocks + code.spills * spill_l1_clocks,
       local_spills * std::lerp(missed, 1.0, code.store_share) * spill_l2_clocks,
       from_dram * (own_bytes + code.local_bytes * warp_size) * sms /
           (dram_rate_factor * dram_bytes_per_clock(device)),
       block_dispatch_clocks / warps});
  const double waits = work.memory_waits + work.serial_waits;
  const double life = start_wait + waits * cached_load_wait +
                      std::min(waits, own_bytes / line_bytes) * from_dram * dram_load_wait +
                      instructions * instruction_wait + work.effort.double_precision * double_wait +
                      work.effort.slow_paths * slow_path_wait + code.spills * spill_wait +
                      local_spills * missed * missed_spill_wait;

  const auto wave_clocks = [&](double wave_blocks) {
    return wave_blocks > 0 ? smooth_maximum({wave_blocks * warps * warp_clocks, life}) : 0;
  };
  const double in_whole_waves = std::floor(blocks / resident) * wave_clocks(resident) +
                                wave_clocks(std::fmod(blocks, resident));
  return std::lerp(blocks / resident * wave_clocks(resident), in_whole_waves, last_wave_weight);
}

}  // namespace smfit::timing

#include "model/timing/time_model.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

namespace smfit::timing {
namespace {

// An H100's, for what a record lacks.
constexpr int usual_sm_count = 132;
constexpr double usual_bytes_per_sm_clock = 12.8;
constexpr double usual_l2_kib_per_sm = 388;
constexpr double schedulers = 4;

/// The share of lines that are gone before their next use, with this much in use.
double miss_share(double used, double capacity, double steepness = 2) {
  const double load = std::pow(std::min(used / capacity, 100.0), steepness);
  return load / (1 + load);
}

double usable_l2_bytes(const Device& device, const Rates& rates) {
  return rates.l2_usable * 1024 *
         (device.l2_kib ? *device.l2_kib : usual_l2_kib_per_sm * sm_count_of(device));
}

double arithmetic_clocks(const ptx::Effort& effort, const Architecture& arch, const Rates& rates) {
  const auto clocks = [](double count, int lanes, int usual_lanes) {
    return count * warp_size / (lanes > 0 ? lanes : usual_lanes);
  };
  return std::max({clocks(effort.issues * rates.issue * schedulers, arch.fp32_lanes_per_sm, 128),
                   clocks(effort.double_precision, arch.fp64_lanes_per_sm, 64),
                   clocks(effort.special_functions, arch.special_function_lanes_per_sm, 16)});
}

double dram_bytes_per_clock(const Device& device) {
  return device.memory_gb_per_s && device.clock_mhz
             ? 1000 * *device.memory_gb_per_s / *device.clock_mhz
             : usual_bytes_per_sm_clock * sm_count_of(device);
}

/// What is left of an SM's store beside this much shared memory.
double l1_bytes(const Architecture& arch, double shared_bytes) {
  // A carveout takes shared memory from L1, and always leaves it this much.
  constexpr double least_bytes = 28 * 1024;
  return arch.shared_sizing == SharedSizing::cache_preference
             ? std::max<double>(arch.read_cache_bytes_per_sm, line_bytes)
             : least_bytes + std::max(0.0, arch.shared_bytes_per_sm - shared_bytes);
}

}  // namespace

double sm_count_of(const Device& device) {
  return device.sm_count.value_or(usual_sm_count);
}

Cost cost_of(const Traffic& traffic, const Device& device, const Rates& rates) {
  const Architecture& arch = device.architecture;
  const double sms = sm_count_of(device);
  const double blocks_per_sm = traffic.blocks / sms;
  const double busiest_blocks = std::ceil(blocks_per_sm);
  const double resident = std::min(traffic.resident_blocks_per_sm, busiest_blocks);
  const double waves = busiest_blocks / resident;
  const double warps = traffic.warps_per_block;
  const double busy = traffic.busy_warps / traffic.blocks;
  const Squeeze& squeeze = traffic.squeeze;
  ptx::Workload work = traffic.workload;
  work.effort.issues += squeeze.spills;
  const double local_spills = squeeze.spills * squeeze.local_share;
  const double spills_missed = miss_share(
      squeeze.local_bytes * resident * warps * warp_size,
      rates.spills_in_l1 * l1_bytes(arch, resident * traffic.shared_bytes_per_block), 1.4);

  // What one block takes of its SM.
  const double cache_bytes =
      rates.l1_usable * l1_bytes(arch, resident * traffic.shared_bytes_per_block);
  const double missed =
      miss_share(resident * traffic.working_lines * line_bytes, cache_bytes, rates.l1_steepness);
  const double fill = std::min(1.0, busy / traffic.inside_warps);
  const double kept_sectors =
      traffic.loaded.sectors +
      traffic.reloaded_sectors *
          miss_share(resident * traffic.loaded.lines * line_bytes, cache_bytes, rates.l1_steepness);
  const double sectors = fill * std::lerp(kept_sectors, traffic.loaded_uncached.sectors, missed);
  const double lines =
      fill * std::lerp(traffic.loaded.lines, traffic.loaded_uncached.lines, missed);
  const double l1_per_warp =
      rates.l1_pass * traffic.l1_passes + rates.bank_conflict * traffic.bank_conflicts +
      rates.l1_line * traffic.requested.lines + rates.l1_sector * traffic.requested.sectors +
      rates.spill_l1 * squeeze.spills;
  const double arithmetic =
      busy * arithmetic_clocks(work.effort, arch, rates) + warps * rates.warp_start;
  const double l2 =
      rates.l2_sector * sectors + rates.l2_line * lines +
      busy * (rates.store_sector * traffic.stored.sectors +
              rates.store_line * traffic.stored.lines + rates.store_page * traffic.stored_pages +
              rates.partial_sector * traffic.partial_sectors +
              rates.spill_l2 * local_spills * std::lerp(spills_missed, 1.0, squeeze.store_share));

  // What the launch takes of DRAM. A wave fetches again what L2 has lost since the last.
  const double l2_bytes = usable_l2_bytes(device, rates);
  const double from_dram = std::pow(miss_share(traffic.total_bytes, l2_bytes), 2);
  const double refetched_bytes =
      (std::max(0.0, traffic.wave_bytes * waves - traffic.total_bytes) + traffic.reloaded_bytes) *
      miss_share(traffic.wave_bytes, l2_bytes);
  const double new_share =
      std::min(1.0, traffic.total_bytes / std::max(1.0, traffic.wave_bytes * waves));
  // A kernel that streams pushes each thread's spills out to DRAM too.
  const double lost_bytes =
      traffic.busy_warps * warp_size * squeeze.local_bytes +
      rates.page_bytes_lost * traffic.wave_pages * waves * new_share +
      rates.line_bytes_lost * std::min(traffic.total_bytes / sector_bytes,
                                       traffic.blocks * (lines + busy * traffic.stored.lines));
  const double clocks_per_byte = from_dram / (rates.dram_efficiency * dram_bytes_per_clock(device));

  // How long a block lasts when nothing holds it up.
  const double l1_misses =
      std::min(1.0, sectors / std::max(1.0, busy * traffic.requested.sectors) *
                        std::max(1.0, traffic.requested.lines / std::max(1.0, work.memory_waits)));
  const double dram_share = from_dram * std::min(1.0, traffic.loaded_bytes / sector_bytes /
                                                          std::max(1.0, sectors * traffic.blocks));
  const double wait = std::lerp(rates.cached_wait,
                                std::lerp(rates.l2_wait, rates.dram_wait, dram_share), l1_misses);
  const double waiting = (work.memory_waits + rates.serial_wait * work.serial_waits) * wait +
                         rates.issue_wait * work.longest_issues +
                         rates.double_wait * work.effort.double_precision +
                         rates.slow_path_wait * work.effort.slow_paths;
  const double life =
      (rates.block_start + rates.warp_launch * warps +
       waiting * std::pow(squeeze.register_share, -rates.squeeze) + rates.pass_wait * l1_per_warp +
       rates.transfer_wait * l2 + rates.contention * resident * arithmetic +
       rates.spill_wait * squeeze.spills + rates.missed_spill_wait * local_spills * spills_missed) *
          (1 +
           (rates.straggle + rates.uneven * traffic.doubt) * std::log2(warps) * (1 - 1 / waves)) +
      rates.barrier_wait * work.barriers * warps;

  // Each limit is laid over those before it, so that its factor says what it adds.
  double powers = 0;
  double time = 1;
  const auto add_limits = [&](std::initializer_list<double> limits) {
    for (const double clocks : limits) {
      powers += std::pow(clocks, rates.overlap);
    }
    const double before = std::exchange(time, rates.launch + std::pow(powers, 1 / rates.overlap));
    return time / before;
  };
  Cost cost;
  cost.padding = add_limits({blocks_per_sm * arithmetic});
  cost.locality =
      add_limits({blocks_per_sm * busy * l1_per_warp, blocks_per_sm * l2,
                  (traffic.total_bytes + refetched_bytes + lost_bytes) * clocks_per_byte});

  cost.latency = add_limits({waves * life});
  const double scheduler_excess =
      std::ceil(busiest_blocks * warps / schedulers) * schedulers / warps;
  const auto excess = [&](double blocks, double clocks) {
    return std::pow(
        std::pow(blocks * clocks, rates.overlap) - std::pow(blocks_per_sm * clocks, rates.overlap),
        1 / rates.overlap);
  };
  cost.imbalance =
      add_limits({excess(scheduler_excess * (1 + 1e-9), arithmetic),
                  excess(busiest_blocks, busy * l1_per_warp), excess(busiest_blocks, l2)});
  const double refilled = std::clamp(waves - 1, 0.0, 1.0);
  cost.drain = 1 + refilled * (rates.drain / resident + rates.tail * std::min(1.0, 1 / waves) *
                                                            (time - rates.launch) / time *
                                                            (std::ceil(waves) - waves));
  cost.latency *=
      1 + refilled * rates.vacancy * (1 - resident * busy / arch.max_warps_per_sm) / cost.drain;
  // Among equals, the size that people expect.
  cost.imbalance *= 1 + rates.odd_size * (1 - traffic.is_power_of_two);
  cost.imbalance *= 1 + refilled * rates.small_block * std::max(0.0, std::log2(schedulers / warps));
  cost.imbalance *= 1 + rates.few_waves / waves * (time - rates.launch) / time;
  // Dispatch and atomics are queues, which cost nothing until they are full.
  const auto add_queue = [&](double clocks) {
    const double before = cost.total();
    return (rates.launch + std::pow(std::pow(before - rates.launch, rates.sharpness) +
                                        std::pow(clocks, rates.sharpness),
                                    1 / rates.sharpness)) /
           before;
  };
  cost.dispatch = add_queue((traffic.blocks + traffic.idle_blocks) * rates.dispatch);
  cost.atomics = add_queue(traffic.busy_warps * traffic.queued_atomics * rates.atomic);
  return cost;
}

}  // namespace smfit::timing

// From a launch's traffic to its time. docs/developers.md explains each term.
#pragma once

#include "model/timing/traffic.hpp"

namespace smfit::timing {

/// Factors on the time of an ideal launch, one a cause.
struct Cost {
  double imbalance = 1;
  double dispatch = 1;
  double drain = 1;
  double latency = 1;
  double padding = 1;
  double locality = 1;
  double atomics = 1;

  [[nodiscard]] double total() const {
    return imbalance * dispatch * drain * latency * padding * locality * atomics;
  }
};

/// In an SM's clocks, unless said otherwise. bench_timing fits them together to timings from an
/// H100, so each is a compromise and not a measurement of its own.
struct Rates {
  double issue = 0.419;  ///< for each instruction of PTX
  double warp_start = 1.01;
  double l1_pass = 1.54;
  double bank_conflict = 0.362;
  double l1_line = 0.449;
  double l1_sector = 0.0423;
  double l2_sector = 0.403;
  double l2_line = 1.1;
  double store_sector = 0.536;
  double store_line = 0.4;
  double store_page = 2.1;
  double partial_sector = 0.493;
  double atomic = 4.74;           ///< the whole GPU's, for each on one address
  double l1_usable = 0.363;       ///< the part of L1 in use at which half the lines are lost
  double l1_steepness = 0.259;    ///< how suddenly the loss grows
  double l2_usable = 0.687;       ///< as l1_usable
  double dram_efficiency = 0.97;  ///< of the rated bandwidth
  double page_bytes_lost = 1.56;  ///< for each page that a wave opens
  double line_bytes_lost = 5.7;   ///< for each line that a block or a store touches
  double dispatch = 1.26;         ///< the whole GPU's, for each block
  double block_start = 280;
  double warp_launch = 2.13;
  double l2_wait = 233;
  double dram_wait = 749;
  double cached_wait = 168;
  double issue_wait = 1.86;
  double pass_wait = 4.77;
  double transfer_wait = 0.29;  ///< for each clock that the block takes of L2
  double barrier_wait = 1.78;   ///< for each warp
  double straggle = 0.0991;     ///< how much longer a block lasts for each doubling of its warps
  double drain = 0.0758;        ///< the loss with blocks that each take a whole SM
  double tail = 0.231;          ///< the part of a block's life that the last wave adds
  double vacancy = 0.0184;      ///< the loss with no warps resident, beside a full SM
  double sharpness = 6.4;       ///< as `overlap`, for the limits that the whole GPU shares
  double launch = 6760;
  double overlap = 3.74;      ///< the norm by which limits combine; infinite for a plain maximum
  double serial_wait = 1.02;  ///< memory waits, for a load after a slow path or a pointer
  double double_wait = 3.89;
  double slow_path_wait = 34.3;
  double spill_l1 = 0.974;
  double spill_l2 = 3.78;  ///< a store always goes through, and a load if L1 lost it
  double spill_wait = 5.56;
  double missed_spill_wait = 219;
  double spills_in_l1 = 1.6;     ///< times its size, at which half are lost
  double squeeze = 0.23;         ///< the power by which fewer registers lengthen a warp's waits
  double odd_size = 0.006;       ///< the loss with a block that is no power of two
  double uneven = 0.021;         ///< as `straggle`, where data decides a thread's path
  double contention = 0.182;     ///< the part of its SM's arithmetic that a block waits for
  double small_block = 0.00427;  ///< the loss for each halving of a block below four warps
  double few_waves = 0.238;      ///< the loss in one wave, whose blocks no later ones even out
};

/// Its total is in an SM's clocks.
[[nodiscard]] Cost cost_of(const Traffic& traffic, const Device& device, const Rates& rates = {});

/// The SM count to reckon with.
[[nodiscard]] double sm_count_of(const Device& device);

}  // namespace smfit::timing

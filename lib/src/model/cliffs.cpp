#include "model/cliffs.hpp"

#include <algorithm>

#include "model/clusters.hpp"
#include "model/rules.hpp"

namespace smfit {
namespace {

Kernel without_preference(Kernel kernel) {
  kernel.carveout_percent = default_carveout;
  kernel.cache_preference = CachePreference::none;
  return kernel;
}

/// With these registers, and no static shared memory: which kind gives way is the user's choice.
Kernel trial_kernel(Kernel kernel, int registers) {
  kernel.registers_per_thread = registers;
  kernel.static_shared_bytes = 0;
  return kernel;
}

/// Blocks that an SM really holds if the kernel has these resources; unknown_count where a
/// preference leaves it open.
int held_blocks(const Architecture& arch, const Query& query, int registers,
                std::int64_t shared_bytes) {
  const Kernel kernel = trial_kernel(query.kernel, registers);
  const Occupancy filled = occupancy(arch, kernel, volume(query.launch.block), shared_bytes);
  const int by_barriers = detail::uncounted_barrier_limit(arch, kernel);
  return by_barriers <= filled.blocks_per_sm ? by_barriers : filled.resident_blocks_per_sm;
}

std::optional<Gain> find_gain(const Architecture& arch, const Query& query, const Occupancy& now,
                              int held) {
  const int wanted_blocks = held + 1;
  if (query.launch.cluster && clustered_blocks_per_sm(arch, wanted_blocks) < wanted_blocks) {
    return std::nullopt;
  }
  const std::int64_t threads = volume(query.launch.block);
  int registers = query.kernel.registers_per_thread;
  const Kernel plain = without_preference(query.kernel);
  Gain gain;
  if (now.limits.registers < wanted_blocks) {
    registers = most_registers(arch, trial_kernel(plain, registers), threads, wanted_blocks);
    // A kernel that spills already has too few.
    if (registers == unreachable || query.kernel.spills) {
      return std::nullopt;
    }
    gain.registers_per_thread = registers;
    gain.drastic = is_drastic_cut(query.kernel.registers_per_thread, registers);
  }
  std::int64_t bytes = std::min(
      shared_bytes_of(query),
      most_dynamic_shared_bytes(arch, trial_kernel(plain, registers), threads, wanted_blocks));
  while (bytes >= 0 && held_blocks(arch, query, registers, bytes) < wanted_blocks) {
    bytes = (bytes - 1) & -std::int64_t{arch.shared_allocation_unit_bytes};
  }
  if (bytes < 0) {
    return std::nullopt;
  }
  if (bytes < shared_bytes_of(query)) {
    gain.shared_bytes_per_block = bytes;
  }
  gain.blocks_per_sm = held_blocks(arch, query, registers, bytes);
  const int warps = now.warps_per_sm / now.blocks_per_sm * gain.blocks_per_sm;
  gain.occupancy = static_cast<double>(warps) / now.max_warps_per_sm;
  return gain;
}

}  // namespace

bool is_drastic_cut(int from_registers, int to_registers) {
  // The steps between neighbouring cliffs that tuned kernels commonly take (40 to 32, 168 to 128)
  // lie within a quarter. Past that, expect spills.
  constexpr double deepest_advisable_cut = 0.25;
  return to_registers < (1 - deepest_advisable_cut) * from_registers;
}

Cliffs find_cliffs(const Architecture& arch, const Query& query, const Occupancy& now) {
  const Kernel& kernel = query.kernel;
  const int registers = kernel.registers_per_thread;
  const std::int64_t used_bytes = shared_bytes_of(query);
  const int held = held_blocks(arch, query, registers, used_bytes);
  if (held == unknown_count) {
    return {};
  }
  const std::int64_t threads = volume(query.launch.block);
  const std::int64_t dynamic_bytes = used_bytes - kernel.static_shared_bytes;
  // The API's count sets the largest cooperative grid, so room must keep both.
  const int kept = std::max(held, now.blocks_per_sm);
  Cliffs cliffs{find_gain(arch, query, now, held)};
  if (registers > 0) {
    int most = most_registers(arch, without_preference(kernel), threads, kept, dynamic_bytes);
    while (most > registers && held_blocks(arch, query, most, used_bytes) < held) {
      --most;
    }
    cliffs.spare_registers = most - registers;
  }
  std::int64_t most_bytes = kernel.static_shared_bytes +
                            most_dynamic_shared_bytes(arch, kernel, threads, now.blocks_per_sm);
  // Under a preference the count falls and rises again, so room ends at the first fall.
  const int unit_bytes = arch.shared_allocation_unit_bytes;
  const bool has_preference =
      detail::preferred_shared_bytes(arch, kernel) < arch.shared_bytes_per_sm;
  for (std::int64_t bytes = used_bytes; has_preference && bytes < most_bytes;) {
    const std::int64_t next = (bytes + unit_bytes) & -std::int64_t{unit_bytes};
    most_bytes = held_blocks(arch, query, registers, next) < held ? bytes : most_bytes;
    bytes = next;
  }
  cliffs.spare_shared_bytes = most_bytes - used_bytes;
  return cliffs;
}

}  // namespace smfit

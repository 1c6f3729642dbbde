// Will this launch run, how full are the SMs, what limits it, and what would change that?
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include <smfit/code.hpp>
#include <smfit/core.hpp>
#include <smfit/devices.hpp>
#include <smfit/findings.hpp>
#include <smfit/verdict.hpp>

namespace smfit {

/// The elements that a launch is to cover. x is the contiguous axis. If y and z are 1, blocks and
/// grids of any shape count as their totals.
struct Work {
  Dim3 size;
  Dim3 items_per_thread;
  /// What one block covers whatever its shape. It replaces items_per_thread.
  std::optional<Dim3> tile;
  /// Threads that share one element: 32 is a warp a row. Of a problem with rows, they share a row.
  int threads_per_item = 1;
};

struct Launch {
  Dim3 block;
  /// If absent, the smallest grid that covers the work, if there is any.
  std::optional<Dim3> grid;
  DynamicShared dynamic_shared;
  std::optional<Dim3> cluster;
  bool cooperative = false;
  bool non_portable_cluster = false;
};

/// One of several builds of a kernel, and its launch.
struct KernelVariant {
  std::shared_ptr<const std::string> image;
  Launch launch;
};

struct Query {
  Kernel kernel;
  Launch launch;
  std::optional<Work> work;
  /// With it, the notes say how the block suits the code.
  KernelCode code;
};

/// The cut that would fit more blocks on an SM. Where it names both resources it needs both.
struct Gain {
  std::optional<int> registers_per_thread;
  std::optional<std::int64_t> shared_bytes_per_block;  ///< static plus dynamic
  int blocks_per_sm = 0;
  double occupancy = 0;
  /// So deep a register cut that spills would likely cost more than the blocks gain.
  bool drastic = false;
  /// The grid is too small to use another block, or the code does not wait for one.
  bool futile = false;
};

/// The nearest cliffs on either side of a launch.
struct Cliffs {
  std::optional<Gain> gain;
  /// What could be added without losing a block.
  std::optional<int> spare_registers;
  std::optional<std::int64_t> spare_shared_bytes;
};

/// Figures are absent where they need something that the query or device lacks.
struct Report {
  Dim3 block;
  std::optional<Dim3> grid;
  std::int64_t dynamic_shared_bytes = 0;
  /// No blocks if the block itself cannot launch. Clusters count in resident_blocks_per_sm.
  Occupancy occupancy;

  std::optional<std::int64_t> max_active_clusters;
  std::optional<int> sms_unused_by_clusters;
  /// The blocks that the whole GPU holds at once: one wave.
  std::optional<std::int64_t> max_cooperative_grid;
  std::optional<double> waves;
  std::optional<int> sms_used;
  std::optional<double> useful_thread_fraction;
  /// The part of the work that the launch reaches, from 0 to 1. Without code, in one pass.
  std::optional<double> coverage;

  Cliffs cliffs;
  std::vector<Problem> problems;
  /// The query with every problem's fix applied. It launches.
  std::optional<Query> fixed;
  std::vector<Note> notes;

  /// With code, what the checker says, as in Check.
  std::optional<Verdict> verdict;
  Basis basis = Basis::sampled;
  std::vector<Fault> faults;
  std::string unknown_reason;
  std::vector<std::string> assumptions;  ///< what an `ok` rests on
  std::optional<Launch> cure;

  [[nodiscard]] bool launchable() const { return problems.empty(); }
};

/// Throws InputError for what is no launch at all, such as a zero dimension or a negative size.
[[nodiscard]] Report analyze(const Device& device, const Query& query);

enum class Resource { warps, blocks, registers, shared_memory, barriers, virtual_resources };

inline constexpr std::array all_resources{Resource::warps,     Resource::blocks,
                                          Resource::registers, Resource::shared_memory,
                                          Resource::barriers,  Resource::virtual_resources};

[[nodiscard]] std::string_view name(Resource resource);
/// Blocks per SM that the resource allows; absent if it sets no limit.
[[nodiscard]] std::optional<int> blocks_allowed(const Limits& limits, Resource resource);
/// The resources that allow the fewest blocks.
[[nodiscard]] std::vector<Resource> limited_by(const Limits& limits);

}  // namespace smfit

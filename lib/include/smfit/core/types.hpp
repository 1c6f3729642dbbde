// What the occupancy engine works on: an architecture's limits and a kernel's resources.
// Everything here is a C++17 literal type that device code may use.
#pragma once

#include <cstdint>

#if defined(__CUDACC__)
#define SMFIT_HOST_DEVICE __host__ __device__
#else
#define SMFIT_HOST_DEVICE
#endif

namespace smfit {

inline constexpr int warp_size = 32;
inline constexpr int max_barriers_per_block = 16;

/// Blocks per SM allowed by a resource that sets no limit.
inline constexpr int no_limit = INT32_MAX;
/// A count that neither documents nor measurements settle.
inline constexpr int unknown_count = -1;
/// The carveout of a kernel that states no preference, as cudaSharedmemCarveoutDefault.
inline constexpr int default_carveout = -1;

struct ComputeCapability {
  int major = 0;
  int minor = 0;
};

SMFIT_HOST_DEVICE constexpr bool operator==(ComputeCapability a, ComputeCapability b) {
  return a.major == b.major && a.minor == b.minor;
}
SMFIT_HOST_DEVICE constexpr bool operator!=(ComputeCapability a, ComputeCapability b) {
  return !(a == b);
}
SMFIT_HOST_DEVICE constexpr bool operator<(ComputeCapability a, ComputeCapability b) {
  return a.major != b.major ? a.major < b.major : a.minor < b.minor;
}

/// Extents of a block, grid, cluster or problem. Wider than CUDA's dim3, so that it can hold a
/// launch that is too large.
struct Dim3 {
  std::int64_t x = 1;
  std::int64_t y = 1;
  std::int64_t z = 1;
};

SMFIT_HOST_DEVICE constexpr bool operator==(const Dim3& a, const Dim3& b) {
  return a.x == b.x && a.y == b.y && a.z == b.z;
}
SMFIT_HOST_DEVICE constexpr bool operator!=(const Dim3& a, const Dim3& b) {
  return !(a == b);
}

/// A short list of counts. std::array is not usable in device code.
struct CountList {
  static constexpr int capacity = 16;
  int size = 0;
  int values[capacity] = {};

  [[nodiscard]] SMFIT_HOST_DEVICE constexpr const int* begin() const { return values; }
  [[nodiscard]] SMFIT_HOST_DEVICE constexpr const int* end() const { return values + size; }
};

enum class RegisterAllocation { per_block, per_warp };

/// How a kernel chooses among an SM's shared-memory sizes.
enum class SharedSizing {
  cache_preference,  ///< by cudaFuncSetCacheConfig alone
  carveout,          ///< by a percentage, which is only a hint to the driver
  measured_carveout  ///< likewise, and what the driver makes of the hint was measured
};

/// What one warp's read of a table costs, in clocks of a full SM.
struct ReadClocks {
  double global_hit = 0;
  double global_miss = 0;
  double constant_hit = 0;  ///< for each distinct address, as is the next
  double constant_miss = 0;
};

/// The limits of one compute capability. docs/devices.md describes each field.
struct Architecture {
  ComputeCapability compute_capability;

  int max_threads_per_block = 0;
  Dim3 max_block;
  Dim3 max_grid;
  int max_warps_per_sm = 0;
  int max_blocks_per_sm = 0;

  int registers_per_sm = 0;
  int max_registers_per_block = 0;
  int max_registers_per_thread = 0;
  RegisterAllocation register_allocation = RegisterAllocation::per_warp;
  int register_allocation_unit = 0;  ///< a power of two
  CountList double_unit_register_counts;
  int register_partitions = 0;         ///< a power of two
  int launch_check_warp_multiple = 0;  ///< a power of two
  bool partitioned_caching = false;

  int shared_bytes_per_sm = 0;
  int default_shared_bytes_per_block = 0;
  int max_shared_bytes_per_block = 0;
  int reserved_shared_bytes_per_block = 0;
  int shared_allocation_unit_bytes = 0;  ///< a power of two
  CountList shared_sizes_kib;            ///< ascending; the last is shared_bytes_per_sm
  SharedSizing shared_sizing = SharedSizing::cache_preference;

  int barriers_per_sm = 0;           ///< 0: barriers set no limit
  int virtual_resources_per_sm = 0;  ///< 0: they set no limit

  bool cooperative_launch = false;
  int max_portable_cluster_blocks = 0;  ///< 0: no clusters
  int max_cluster_blocks = 0;
  int max_clustered_blocks_per_sm = 0;  ///< 0: not measured

  int constant_bytes = 0;
  int constant_cache_bytes_per_sm = 0;
  int max_parameter_bytes = 0;
  int fp32_lanes_per_sm = 0;  ///< 0: unknown, as for the next two
  int fp64_lanes_per_sm = 0;
  int special_function_lanes_per_sm = 0;

  bool specific_targets = false;  ///< code can be built for sm_XYa
  bool warp_shuffle = false;
  int parameter_shared_bytes = 0;   ///< the least that a launch's parameters take of shared memory
  int read_cache_bytes_per_sm = 0;  ///< for global loads; 0: none, or one store with shared memory
  ReadClocks read_clocks;
  bool read_clocks_measured = false;
  /// A pool that the occupancy API ignores, and the hardware very probably does not; 0: none.
  int uncounted_barriers_per_sm = 0;
};

enum class CachePreference { none, shared, l1, equal };
enum class PartitionedCaching { off, on, forced };

/// All that is known of a kernel, whether typed in, read from a file or asked of the runtime. Every
/// model function takes it. Counts are not negative.
struct Kernel {
  int registers_per_thread = 0;  ///< 0: registers set no limit
  std::int64_t static_shared_bytes = 0;
  int barriers = 1;
  int max_threads_per_block = 0;  ///< from __launch_bounds__; 0: no bound
  /// Whether cudaFuncAttributeMaxDynamicSharedMemorySize is raised as far as the launch needs.
  bool shared_opt_in = true;
  int carveout_percent = default_carveout;  ///< wins over cache_preference
  CachePreference cache_preference = CachePreference::none;
  PartitionedCaching partitioned_caching = PartitionedCaching::off;
  int virtual_resources = 0;  ///< tensor_memory_resources if the kernel allocates tensor memory
  /// Compiled for an sm_XYa target, which allows static shared memory above 48 KiB.
  bool architecture_specific = false;

  /// The only block and cluster that it launches with; zeros if it takes any. The cluster is also
  /// that of a launch that names none.
  Dim3 required_block{0, 0, 0};
  Dim3 required_cluster{0, 0, 0};
  int max_cluster_blocks = 0;  ///< from __launch_bounds__; 0: no bound
  /// Declared __block_size__, so that a launch gives its grid in clusters. smfit's are in blocks.
  bool grid_counts_clusters = false;

  bool spills = false;
  std::int64_t spill_store_bytes = 0;  ///< 0 also where only `spills` is known, as is the next
  std::int64_t spill_load_bytes = 0;
  bool debug_build = false;
  bool provisional = false;  ///< not device-linked yet, so its resources are lower bounds
  int triton_num_warps = 0;  ///< 0 unless Triton compiled it; advice is then in Triton's terms
  int triton_num_stages = 0;
  int register_cap = 0;        ///< from __maxnreg__ or -maxrregcount; 0: none is known
  bool bound_ignored = false;  ///< its __launch_bounds__ asks for more blocks than an SM holds
};

/// What ptxas charges a kernel that allocates tensor memory, however many columns it takes.
inline constexpr int tensor_memory_resources = 128;

/// A block's dynamic shared memory. The three parts add up.
struct DynamicShared {
  std::int64_t bytes = 0;
  std::int64_t bytes_per_thread = 0;
  std::int64_t bytes_per_warp = 0;
};

}  // namespace smfit

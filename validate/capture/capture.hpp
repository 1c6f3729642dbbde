// What a GPU did, with no prediction in it, so that any later smfit can be checked against it.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include <smfit/query.hpp>

namespace smfit::validate {

/// One configuration, and what came of it. Each list of a Capture says which results it has.
struct Trial {
  Query query;
  std::int64_t api_answer = 0;
  std::int64_t launch_error = 0;  ///< a cudaError_t
  std::int64_t blocks_on_fullest_sm = 0;
  std::int64_t resident_blocks = 0;
};

/// One real run of a reference kernel, as `validate` checks it and a capture stores it.
struct WorkloadRun {
  std::string name;  ///< workload and form, such as "row-sum shared-tree"
  Kernel kernel;
  int threads_per_block = 0;
  std::int64_t dynamic_shared_bytes = 0;
  int api_blocks_per_sm = 0;
  int observed_blocks_per_sm = 0;
  double time_us = 0;
  double relative_error = 0;  ///< against a double-precision CPU reference
  double tolerance = 0;
};

struct Capture {
  /// As the runtime reported it, with the GPC layout that was measured.
  Device device;
  int runtime_version = 0;
  int driver_version = 0;
  /// cudaOccupancyMaxActiveBlocksPerMultiprocessor, the launch's error and the fullest SM.
  std::vector<Trial> occupancy;
  /// The launch's error, at and just past each limit.
  std::vector<Trial> launches;
  /// cudaOccupancyMaxActiveClusters, the fullest SM and the resident blocks.
  std::vector<Trial> clusters;
  /// The block size of cudaOccupancyMaxPotentialBlockSize.
  std::vector<Trial> best_blocks;
  std::vector<WorkloadRun> workloads;
  /// Each step that the GPU did not finish, and why. The lists hold what was measured before.
  std::vector<std::string> failed_steps;
};

/// Runs one step of measuring. A GpuError goes into failed_steps, and makes it return false.
bool run_step(Capture& capture, std::string_view name, const std::function<void()>& step);

[[nodiscard]] std::string to_toml(const Capture& capture);
/// Throws InputError with file, line and cause.
[[nodiscard]] Capture load_capture(const std::string& path);

}  // namespace smfit::validate

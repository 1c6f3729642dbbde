// Which block and grid for this problem?
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#if __cplusplus >= 202002L
#include <span>
#endif

#include <smfit/query.hpp>

namespace smfit {

enum class Objective {
  time,       ///< the least expected time, by the cost model of docs/recommend.md
  occupancy,  ///< the choice of cudaOccupancyMaxPotentialBlockSize
};

struct Request {
  Kernel kernel;
  DynamicShared dynamic_shared;
  std::optional<Work> work;
  /// A grid that is already settled, such as one block a row: only the block is chosen.
  std::optional<Dim3> grid;
  /// A block that is already settled, by default the kernel's required one: only the grid is
  /// chosen.
  std::optional<Dim3> block;
  std::optional<Dim3> cluster;
  bool non_portable_cluster = false;
  /// The kernel loops over the work, so the grid need only fill the GPU once.
  bool grid_stride = false;
  /// As grid_stride, and all blocks must be resident together.
  bool cooperative = false;

  bool power_of_two = false;
  int block_multiple = warp_size;  ///< of the threads; blocks are whole warps besides
  std::optional<int> block_x;
  Objective objective = Objective::time;

  int max_candidates = 5;
  /// After the first, prefer candidates unlike those before them: a short list to time.
  bool diverse = false;

  /// With it, the candidates are those that pass the checker, ranked by what the code does.
  KernelCode code;
  /// A launch that is known to be right. It is always a candidate, and any other gives its result.
  std::optional<Launch> old_launch;
};

struct Candidate {
  Dim3 block;
  /// Absent if the request has neither work nor a grid, and does not ask for a loop.
  std::optional<Dim3> grid;
  /// The grid for a grid-stride loop or a cooperative launch. It needs the SM count.
  std::optional<Dim3> resident_grid;
  std::int64_t dynamic_shared_bytes = 0;
  int blocks_per_sm = 0;
  double occupancy = 0;
  /// The model's time, as a multiple of the least that it gives any block.
  double relative_time = 1;
  std::string reason;
  std::optional<double> time_us;  ///< if it was measured

  /// Without an old launch, ok only if nothing suggests that the result depends on the block.
  Verdict verdict = Verdict::unknown;
  std::optional<SameResult> same_result;  ///< against the old launch
  bool is_old = false;
};

struct ShapeEstimate {
  Dim3 block;
  double relative_time = 1;
};

struct Recommendation {
  std::vector<Candidate> candidates;  ///< best first; each but the old one launches
  std::vector<Problem> problems;      ///< why there is no candidate
  std::vector<Note> notes;
  std::vector<ShapeEstimate> estimates;  ///< of every block that was weighed
  /// With code but no work, the arguments of the grid's dim3, in terms of `block`.
  std::string grid_formula;
  /// With code but no old launch, why the candidates are not known to be right; else empty.
  std::string doubt;
  bool depends_on_block = false;  ///< two of them have no fault, and give different results
  bool cooperative = false;       ///< as was asked, or as the code needs
  /// Of the old launch; or, if there is no candidate, of the best that was tried.
  std::vector<Fault> faults;
};

/// Throws InputError for a request that makes no sense, such as one with a zero dimension.
[[nodiscard]] Recommendation recommend(const Device& device, const Request& request);

/// A GPU, and the request as it stands there: a kernel's resources differ by architecture.
struct Target {
  Device device;
  Request request;
};

namespace detail {
[[nodiscard]] std::optional<Candidate> recommend_for_all(const Target* targets, std::size_t count);
}

/// One launch that runs on every target, with the least worst relative_time; absent if none does.
/// Its blocks_per_sm and occupancy are the lowest among the targets.
#if __cplusplus >= 202002L
[[nodiscard]] inline std::optional<Candidate> recommend_for_all(std::span<const Target> targets) {
#else
[[nodiscard]] inline std::optional<Candidate> recommend_for_all(
    const std::vector<Target>& targets) {
#endif
  return detail::recommend_for_all(targets.data(), targets.size());
}

}  // namespace smfit

// What a typical thread does, and how its neighbours' addresses differ from its own.
#pragma once

#include "machine/sketch.hpp"
#include "model/mapping.hpp"

namespace smfit::timing {

/// How an address moves along one axis of the block.
struct Slope {
  std::int64_t stride_bytes = 0;
  /// Where no one stride describes it: the offsets of the first few threads, which then repeat.
  std::vector<std::int64_t> offsets;

  [[nodiscard]] bool is_even() const { return offsets.empty(); }
  [[nodiscard]] std::int64_t at(std::int64_t thread) const;
};

/// Evenly spaced places.
struct Series {
  double stride_bytes = 0;
  double count = 1;
};

/// A thread's accesses of one kind to one buffer, with the same slopes.
struct Stream {
  std::size_t pc = 0;  ///< of the first one's instruction
  bool is_store = false;
  bool is_shared = false;
  bool is_data_dependent = false;
  int bytes = 0;
  double count = 0;
  double passes = 1;  ///< how often the thread comes to each address
  bool is_atomic = false;
  std::array<Slope, 3> slopes;
  std::array<std::int64_t, 3> block_strides_bytes{};  ///< by the grid's axis
  /// A few of its addresses, as the block's first thread would have them.
  std::vector<std::uint64_t> origins;

  // All that one thread touches: runs of bytes, and neighbours' elements beside its own.
  double run_bytes = 0;
  Series runs;
  std::array<double, 3> halo{};
  bool halo_has_corners = false;
};

struct Profile {
  std::vector<Stream> streams;  ///< the busiest first
  ptx::Workload workload;
  bool used_guess = false;
  bool is_finished = false;
  std::vector<ptx::Stretch> path;  ///< if it was asked for
  bool has_doubt = false;          ///< data or a guess decided a path
};

/// Runs a few threads of a kernel's code. The code and the mapping must outlive it.
class Profiler {
 public:
  Profiler(const KernelCode& code, const Mapping& mapping);
  Profiler(const Profiler&) = delete;
  Profiler& operator=(const Profiler&) = delete;

  /// Of one launch or, with no block, of any launch of a kernel that is free of the block's shape.
  [[nodiscard]] Profile profile_of(const std::optional<Dim3>& block, const Dim3& grid,
                                   bool records_path = false);
  /// By Program::fields: for a pointer, enough bytes for what threads at the problem's corners
  /// access.
  [[nodiscard]] std::vector<std::int64_t> buffer_sizes(const std::optional<Dim3>& grid);

 private:
  [[nodiscard]] ptx::SketchSetup setup_for(const Dim3& block, const Dim3& grid) const;

  const ptx::Analysis& analysis_;
  const Mapping& mapping_;
  ptx::Inputs inputs_;
  ptx::Machine machine_{analysis_, inputs_};
  std::int64_t steps_left_ = 3'000'000;  ///< for all sketches of one answer
};

/// Stands in for a kernel whose code is not known: it streams through floats along x.
[[nodiscard]] Profile default_profile(const Mapping& mapping, int registers, const Dim3& block,
                                      const Dim3& grid);

}  // namespace smfit::timing

// For the time model: runs up to 64 chosen threads of a launch on the machine, and counts their
// work. Memory is left out, so a load gives a made-up value, and long loops are run for a few
// rounds and then skipped. Nothing about what is right follows from a sketch.
#pragma once

#include <array>
#include <bit>

#include "machine/machine.hpp"

namespace smfit::ptx {

inline constexpr std::size_t probe_count = 64;
/// A bit for each probe.
using Probes = std::uint64_t;
using ProbeValues = std::array<std::uint64_t, probe_count>;

[[nodiscard]] inline bool has(Probes probes, std::size_t probe) {
  return (probes >> probe & 1) != 0;
}

[[nodiscard]] inline std::size_t first_of(Probes probes) {
  return at(std::countr_zero(probes));
}

struct SketchSetup {
  Geometry geometry;
  std::array<Thread, probe_count> probes;
  Probes running = 0;
  /// Those that each stand for as many of the block's warps. If none, all warps are alike.
  Probes samples = 0;
  std::uint64_t data_range = 1;  ///< made-up integers lie below it
  bool records_path = false;
};

struct Access {
  std::size_t pc = 0;     ///< of its instruction
  bool is_store = false;  ///< or an atomic
  bool is_shared = false;
  Probes probes = 0;
  bool is_data_dependent = false;
  double count = 1;        ///< how often an average warp does it, with the rounds skipped
  double fresh_count = 1;  ///< how many of those rounds are at a new address
  ProbeValues addresses{};
};

/// What an average warp does, and what the block's slowest one waits for.
struct Workload {
  Effort effort;
  double longest_issues = 0;
  double memory_waits = 0;  ///< loads that could not start before an earlier one was back
  double barriers = 0;
  /// Further waits, for loads that follow a slow path or go on with a chain of pointers.
  double serial_waits = 0;

  void add(const Workload& other, double times) {
    effort.add(other.effort, times);
    longest_issues += other.longest_issues * times;
    memory_waits += other.memory_waits * times;
    barriers += other.barriers * times;
    serial_waits += other.serial_waits * times;
  }
};

/// Instructions that ran one after another.
struct Stretch {
  std::size_t begin = 0;
  std::size_t end = 0;
  double count = 1;            ///< as of an Access
  bool ends_in_doubt = false;  ///< in a branch that the real run may take the other way
};

struct Sketch {
  std::vector<Access> accesses;  ///< to global and shared memory
  std::vector<Stretch> path;     ///< with SketchSetup::records_path
  Workload workload;
  bool has_doubt = false;    ///< data or a guess decided a path
  bool used_guess = false;   ///< an unknown argument decided an address or a branch
  bool is_finished = false;  ///< false if the steps ran out
};

/// Each instruction that it runs takes one of `steps_left`.
[[nodiscard]] Sketch sketch(Machine& machine, const SketchSetup& setup, std::int64_t& steps_left);

}  // namespace smfit::ptx

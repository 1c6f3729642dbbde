// Runs up to 64 chosen threads of a launch side by side, without memory. A load gives a made-up
// value that depends on its address, and long loops are run for a few rounds and then skipped.
#pragma once

#include <array>
#include <bit>
#include <span>

#include <smfit/core/types.hpp>

#include "code/analysis.hpp"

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

/// Why a value may differ from that of the real run.
struct Doubt {
  bool is_guessed = false;  ///< it rests on an unknown argument
  bool is_data = false;     ///< it rests on memory, or on something not followed
  int loads_deep = 0;       ///< how many global loads, each needing the last, lead to it

  void add(const Doubt& other) {
    is_guessed |= other.is_guessed;
    is_data |= other.is_data;
    loads_deep = std::max(loads_deep, other.loads_deep);
  }
};

struct FieldValue {
  std::uint64_t bits = 0;
  Doubt doubt;
};

struct Probe {
  Dim3 thread;
  Dim3 block;
};

struct RunSetup {
  Dim3 block;
  Dim3 grid;
  std::span<const FieldValue> fields;  ///< by Program::fields
  std::array<Probe, probe_count> probes;
  Probes running = 0;
  /// Those that each stand for as many of the block's warps. If none, all warps are alike.
  Probes samples = 0;
  std::uint64_t data_range = 1;  ///< made-up integers lie below it
  bool records_path = false;
};

struct Access {
  std::size_t place = 0;  ///< of its instruction
  bool is_store = false;  ///< or an atomic
  bool is_shared = false;
  Probes probes = 0;
  Doubt doubt;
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

struct Run {
  std::vector<Access> accesses;  ///< to global and shared memory
  std::vector<Stretch> path;     ///< with RunSetup::records_path
  Workload workload;
  Probes in_doubt = 0;       ///< those whose path was not certain
  bool used_guess = false;   ///< an unknown argument decided an address or a branch
  bool is_finished = false;  ///< false if the steps ran out
};

/// All runs for one answer share this many steps.
inline constexpr std::int64_t max_steps = 3'000'000;

class Prober {
 public:
  explicit Prober(const Analysis& analysis);

  [[nodiscard]] Run run(const RunSetup& setup);

 private:
  struct Value {
    bool is_uniform = true;  ///< then only the first of `bits` is set
    Doubt doubt;
    ProbeValues bits{};

    [[nodiscard]] std::uint64_t operator[](std::size_t probe) const {
      return bits[is_uniform ? 0 : probe];
    }
  };
  class Runner;

  const Analysis& analysis_;
  std::vector<int> slots_;  ///< by register, into values_; only the deciding ones have their own
  std::vector<Value> values_;
  std::int64_t steps_left_ = max_steps;
};

}  // namespace smfit::ptx

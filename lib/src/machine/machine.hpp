// Runs a whole block, or any threads that are independent, over memory that is made up when it is
// first read. It says what happened, and leaves the judging to model/check.
#pragma once

#include <bitset>
#include <set>
#include <span>

#include "code/analysis.hpp"
#include "machine/memory.hpp"

namespace smfit::ptx {

struct Geometry {
  Dim3 block;
  Dim3 grid;
  std::optional<std::int64_t> dynamic_shared_bytes;  ///< absent: whatever it takes
  bool cooperative = false;
};

struct Thread {
  Dim3 block{0, 0, 0};
  Dim3 index{0, 0, 0};
};

/// The memory at base_address(its index, buffer_shift).
struct KnownBuffer {
  std::size_t parameter = 0;  ///< one that points into it
  std::optional<std::int64_t> bytes;
};

struct Inputs {
  std::vector<Value> fields;                       ///< by Program::fields
  std::vector<std::vector<std::byte>> parameters;  ///< empty where not given
  std::vector<KnownBuffer> buffers;
};

enum class Event {
  outside_buffer,
  misaligned,
  overflow,
  outside_shared,
  unwritten_shared,
  lost_shared,
  collision,
  absent_lane,
  short_barrier,
  endless_loop,
  trap,
  grid_barrier,  ///< it waits for all other blocks
  // These leave the outcome open.
  race,
  crowded_barrier,
  wait,
  guess,
  unknown_operation,
  out_of_steps,
  other_launches,  ///< the machine never gives this: work is left that they may do
};

struct Finding {
  Event event{};
  std::size_t place = 0;
  Thread thread;
  std::uint64_t detail = 0;  ///< an address, a lane or a barrier's count
  bool is_certain = false;   ///< it would happen with any data
};

struct Outcomes {
  std::uint32_t condition = 0;  ///< the print of one that it had
  bool has_held = false;
  bool has_failed = false;
};

/// What one or more runs did.
struct Trace {
  Memory global;
  /// The first of each event at each place, a certain one if there is any.
  std::map<std::pair<Event, std::size_t>, Finding> findings;
  /// The prints of the conditions on data that were branched on, and of the tables that data
  /// indexed.
  std::vector<std::uint32_t> decisions;
  std::map<std::size_t, Outcomes> outcomes;  ///< by place, for each branch on data
  std::int64_t global_accesses = 0;
  std::int64_t dynamic_shared_bytes = 0;  ///< as far as it reached
  bool data_steers = false;               ///< data decided a branch or an address
  bool data_steers_shared = false;        ///< such an address, in dynamic shared memory
  bool has_tickets = false;               ///< the order of atomics decided one
  bool sifts = false;                     ///< it made an erratic comparison
  bool shared_is_erratic = false;         ///< or such an access to shared memory
  bool is_forced = false;                 ///< a branch went against its condition
  bool is_finished = true;
  bool uses_pooled = false;  ///< such a value did more than go into an atomic
  bool scatters = false;     ///< data gave the address of a store that is no atomic
  // By the buffer's number, which wraps.
  std::bitset<64> gathered_buffers;  ///< data gave the address of a load
  std::bitset<64> stored_buffers;

  [[nodiscard]] bool has(Event event) const {
    const auto found = findings.lower_bound({event, 0});
    return found != findings.end() && found->first.first == event;
  }
};

struct RunOptions {
  std::int64_t most_steps = INT64_MAX;
  std::int64_t most_accesses = INT64_MAX;  ///< it stops, unfinished, past so many to global memory
  bool finds_lost_sums = false;
  /// By place: the branch goes the other way for a condition with this print, and for some others.
  std::map<std::size_t, std::uint32_t> flipped;
  /// Every condition on data is taken to be so, unless it ends a loop.
  std::optional<bool> forced;
  /// After each barrier across the grid, a block finds new memory, as other blocks may have changed
  /// all of it.
  bool renews_memory = false;
};

class Machine {
 public:
  /// Both must outlive it.
  Machine(const Analysis& analysis, const Inputs& inputs) : analysis_(analysis), inputs_(inputs) {}

  [[nodiscard]] Trace new_trace() const { return {Memory(analysis_.layout.global_grain)}; }
  /// At most 1,024 threads. Returns the steps that it took: about one for each instruction of each.
  std::int64_t run(const Geometry& geometry, std::span<const Thread> threads, Trace& trace,
                   const RunOptions& options);

 private:
  friend class Runner;

  const Analysis& analysis_;
  const Inputs& inputs_;
  std::vector<Value> registers_;  // kept from run to run, to save allocating them
  std::uint32_t clock_ = 0;
};

}  // namespace smfit::ptx

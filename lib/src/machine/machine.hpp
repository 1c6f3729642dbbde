// Runs a whole block, or any threads that are independent, over memory that is made up when it is
// first read. It says what happened, and leaves the judging to model/check.
#pragma once

#include <bitset>
#include <set>
#include <span>

#include "machine/memory.hpp"
#include "summary/analysis.hpp"

namespace smfit::ptx {

/// A run whose memory would take more than this stops, unfinished.
inline constexpr std::size_t most_memory_bytes = 120'000'000;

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

/// The array, buffer or parameter that an address lies in or beside.
struct Extent {
  std::int64_t offset = 0;
  /// Absent for a buffer whose size was not given, for dynamic shared memory, and where nothing is
  /// known to lie.
  std::optional<std::int64_t> size;
  std::int64_t alignment = 0;    ///< of its start; 0 where nothing is known to lie
  std::size_t index = SIZE_MAX;  ///< as part_of gives it
  const Array* array = nullptr;
};

[[nodiscard]] Extent extent_of(const Program& program, const Inputs& inputs, Space space,
                               std::uint64_t address);
/// What an access with that address goes to.
[[nodiscard]] Space space_of(const Instruction& in, std::uint64_t address);

/// PTX leaves an atomic on the stack undefined, and a write to constant memory or a parameter.
[[nodiscard]] bool is_allowed(const Instruction& in, Space space);

enum class Event {
  outside_buffer,
  misaligned,
  overflow,
  outside_shared,
  unwritten_shared,
  lost_shared,
  collision,
  data_race,
  absent_lane,
  outside_mask,
  mismatched_barrier,
  short_barrier,
  endless_loop,
  trap,
  grid_barrier,  ///< it waits for all other blocks
  // These leave the outcome open.
  race,  ///< one that may be meant, or do no harm
  crowded_barrier,
  wait,
  guess,
  unknown_operation,
  out_of_steps,
  other_launches,  ///< the machine never gives this: work is left that they may do
};

/// Two threads came to one address, in no fixed order.
[[nodiscard]] constexpr bool is_meeting(Event event) {
  return event == Event::collision || event == Event::data_race || event == Event::race;
}

struct Finding {
  Event event{};
  std::size_t pc = 0;
  Thread thread;
  std::uint64_t detail = 0;  ///< an address, a lane or a barrier's count
  bool is_certain = false;   ///< it would happen with any data
  /// The pc and thread of the earlier access of a race, or of another barrier.
  std::optional<std::pair<std::size_t, Thread>> other;
};

/// What was let pass, though it is harmless only if the program is as it seems.
struct Trusts {
  bool lockstep = false;         ///< the threads of a warp run in lockstep
  bool fences = false;           ///< a fence and an atomic hand data over
  bool stale_reads = false;      ///< a read beside another thread's update may have either value
  bool parted_barriers = false;  ///< threads meet though they wait at different barriers

  [[nodiscard]] bool any() const { return lockstep || fences || stale_reads || parted_barriers; }
};

/// The threads that one run had.
struct RunLog {
  Time start = 0;
  Time released_until = 0;      ///< by a fence, and then an atomic or volatile store
  std::vector<Thread> threads;  ///< of a whole block, only the first
};

/// What one instruction changed in place, with no atomic, at addresses that data gave.
struct ScatteredUpdates {
  std::int64_t threads = 0;
  std::int64_t elements = INT64_MAX;  ///< of its buffer
  Time latest = 0;
  std::vector<Time> last_runs;  ///< by lane
  std::unordered_map<std::uint64_t, Touch> by_address;
};

struct Outcomes {
  std::uint32_t condition = 0;  ///< the fingerprint of one that it had
  bool has_held = false;
  bool has_failed = false;
};

/// What one or more runs did.
struct Trace {
  Memory global;
  /// The first of each event at each instruction, a certain one if there is any.
  std::map<std::pair<Event, std::size_t>, Finding> findings;
  /// The fingerprints of the conditions on data that were branched on, and of the tables that data
  /// indexed.
  std::vector<std::uint32_t> decisions;
  std::map<std::size_t, Outcomes> outcomes;  ///< by pc, for each branch on data
  std::int64_t global_accesses = 0;
  std::int64_t dynamic_shared_bytes = 0;  ///< as far as it reached
  bool data_steers = false;               ///< data decided a branch, an address or a lane
  bool data_steers_shared = false;        ///< such an address, in dynamic shared memory
  bool has_tickets = false;               ///< the order of atomics decided one
  bool may_search = false;                ///< it made an erratic comparison
  bool shared_is_erratic = false;         ///< or such an access to shared memory
  bool is_forced = false;                 ///< a branch went against its condition
  bool is_finished = true;
  bool uses_block_flag = false;  ///< such a value did more than go into an atomic
  bool scatters = false;         ///< data gave the address of a store that is no atomic
  // By the buffer's number, which wraps.
  std::bitset<64> gathered_buffers;  ///< data gave the address of a load
  std::bitset<64> stored_buffers;
  std::bitset<64> scattered_buffers;  ///< data gave the address of a store or an atomic

  std::vector<RunLog> runs;
  std::map<std::size_t, ScatteredUpdates> scattered_updates;  ///< by pc
  std::set<std::pair<std::size_t, std::size_t>>
      shared_arrays;  ///< each pc with one that it reached
  Trusts trusts;
  bool has_harmless_races = false;  ///< every order gives the same values
  /// A real run could have a fault that this one cannot show: it kept too few accesses, or used an
  /// address, an alignment or a value that nothing promises.
  bool may_miss_faults = false;
  bool has_clashing_atomics = false;  ///< their order decides what they leave
  bool reads_unwritten = false;       ///< shared memory or a lane that has no value, used or not

  [[nodiscard]] const RunLog& run_at(Time time) const {
    return *std::prev(std::ranges::upper_bound(runs, time, {}, &RunLog::start));
  }
  [[nodiscard]] Thread thread_of(const Touch& touch, const Dim3& block) const;

  [[nodiscard]] bool has(Event event) const {
    const auto found = findings.lower_bound({event, 0});
    return found != findings.end() && found->first.first == event;
  }
};

struct RunOptions {
  std::int64_t most_steps = INT64_MAX;
  std::int64_t most_accesses = INT64_MAX;  ///< it stops, unfinished, past so many to global memory
  bool is_judging = false;                 ///< it also looks for the faults that are slow to find
  /// By pc: the branch goes the other way for a condition with this fingerprint, and for some
  /// others.
  std::map<std::size_t, std::uint32_t> flipped;
  /// Every condition on data is taken to be so, unless it ends a loop.
  std::optional<bool> forced;
  /// After each barrier across the grid, a block finds new memory, as other blocks may have changed
  /// all of it.
  bool renews_memory = false;
  bool is_literal = false;  ///< values get literal fingerprints
};

class Machine {
 public:
  /// Both must outlive it.
  Machine(const Analysis& analysis, const Inputs& inputs) : analysis_(analysis), inputs_(inputs) {}

  [[nodiscard]] Trace new_trace() const { return {Memory(analysis_.layout.global_cell_bytes)}; }
  /// At most 1,024 threads. Returns the steps that it took: about one for each instruction of each.
  std::int64_t run(const Geometry& geometry, std::span<const Thread> threads, Trace& trace,
                   const RunOptions& options);

 private:
  friend class Interpreter;
  friend class Runner;

  const Analysis& analysis_;
  const Inputs& inputs_;
  std::vector<Value> registers_;  // kept from run to run, to save allocating them
  Time clock_ = 0;
};

}  // namespace smfit::ptx

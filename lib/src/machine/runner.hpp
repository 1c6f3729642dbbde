// One run of the machine. machine.cpp has its control flow, accesses.cpp its memory, races.cpp the
// order of accesses, exchanges.cpp its shuffles and barriers, queues.cpp its asynchronous accesses
// and mbarriers, tiles.cpp its matrices, and partial_results.cpp the sums that it leaves unread.
#pragma once

#include <deque>

#include "machine/interpreter.hpp"
#include "machine/ordering.hpp"
#include "model/geometry.hpp"

namespace smfit::ptx {

inline constexpr int warp_group_size = 4 * warp_size;

class Runner : Interpreter {
 public:
  Runner(Machine& machine, const Geometry& geometry, std::span<const Thread> threads, Trace& trace,
         const RunOptions& options);

  /// Returns the steps taken.
  std::int64_t run() &&;

 private:
  struct Barrier {
    std::map<std::size_t, Lanes> waiting;  ///< by pc
    std::map<std::size_t, Time> arrivals;  ///< by warp
    std::optional<std::uint64_t> count;

    [[nodiscard]] std::size_t waiting_count() const {
      std::size_t all = 0;
      std::ranges::for_each(waiting, [&](const auto& group) { all += group.second.size(); });
      return all;
    }
  };
  struct Location {
    Memory* memory = nullptr;  ///< null where nothing is ever written
    std::uint64_t address = 0;
    Space space = Space::global;
    bool is_doubtful = false;
    bool has_unknown_address = false;
    bool is_indirect = false;
  };
  /// An access to a cell of shared memory that has yet to be waited for.
  struct Flight {
    Touch start;
    std::uint32_t address = 0;
    std::int64_t group = 0;
  };
  /// One thread's, in one queue.
  struct Flights {
    std::int64_t groups = 0;  ///< that it has committed
    std::deque<Flight> open;
  };
  struct Mbarrier {
    std::int64_t count = 0;
    std::int64_t missing_arrivals = 0;
    std::int64_t missing_bytes = 0;
    std::uint64_t phase = 0;
    Seen told;  ///< by all that have arrived
    Seen told_by_last_phase;
    std::vector<Flight> copies;
    std::size_t complete_copies = 0;       ///< the first so many are of earlier phases
    std::map<std::size_t, Lanes> waiting;  ///< by pc
  };

  // machine.cpp
  /// Marks what was written under a branch on data.
  void mark_chosen(int reg, const Lanes& lanes);
  [[nodiscard]] bool is_in_doubt_at(std::size_t pc, Lane lane) const {
    return doubt_until_[lane] > pc;
  }
  [[nodiscard]] bool is_in_doubt(Lane lane) const { return is_in_doubt_at(pc_, lane); }
  [[nodiscard]] bool is_whole_block() const {
    return std::ssize(threads_) == volume(geometry_.block);
  }
  /// Null if an earlier finding stands for it.
  Finding* report(Event event, std::size_t pc, Lane lane, std::uint64_t detail, bool is_certain);
  /// The value decides a branch or an address, or with `is_result` is stored for the host.
  void rely_on(const Value& value, Lane lane, bool is_result);

  bool schedule();
  void step();
  [[nodiscard]] bool is_directed_by_data(const Instruction& in, const Lanes& lanes) const;
  [[nodiscard]] bool divides_by_zero(const Instruction& in, const Lanes& lanes);
  void apply_guard(const Instruction& in);
  [[nodiscard]] bool may_end_loop(const Instruction& in) const;
  [[nodiscard]] bool decide_by_data(const Instruction& in, const Value& condition, bool holds);
  void jump(const Instruction& in);
  void end_long_loop(const Instruction& in);
  void watch_loop(const Instruction& in);

  // accesses.cpp
  void access(const Instruction& in, const Lanes& lanes);
  [[nodiscard]] Value loaded(const Instruction& in, const Value& base, const Location& location,
                             Value value);
  [[nodiscard]] Location locate(const Instruction& in, const Value& base, Lane lane);
  void note_wait(const Instruction& in, std::uint64_t address, Lane lane);
  [[nodiscard]] Extent extent_at(const Instruction& in, const Value& base,
                                 const Location& location);
  void check_bounds(const Instruction& in, const Value& base, Lane lane, Location& location);
  [[nodiscard]] bool reads_index(const Instruction& in) const {
    return !in.results.empty() && flow_.deciding_registers[at(in.results[0])];
  }
  [[nodiscard]] Value first_contents(const Instruction& in, const Location& location, int bytes,
                                     Lane lane);
  [[nodiscard]] Value read(const Instruction& in, const Location& location, int bytes, Lane lane);
  void write(const Instruction& in, const Location& location, int bytes, const Value& value,
             Lane lane);
  void note_shared_write(const Location& location, int bytes, const Value& value);
  [[nodiscard]] Value updated(const Instruction& in, const Value& old, const Value& a,
                              const Value& b);
  [[nodiscard]] std::uint32_t& digest_at(std::uint64_t address);

  // partial_results.cpp
  [[nodiscard]] std::map<std::uint64_t, Cell> partial_results();
  void find_lost_sums();

  // races.cpp
  [[nodiscard]] static std::uint32_t warp_bit(Lane lane) { return 1U << lane / warp_size % 32; }
  [[nodiscard]] Touch touch_by(const Location& location, Lane lane) const;
  [[nodiscard]] bool is_unordered(const Touch& earlier, bool is_read, Lane lane);
  void remember(Touches& touches, Space space, bool is_read, const Touch& now);
  /// For an atomic or volatile access, by which threads may tell one another of their progress.
  void note_signal(const Instruction& in);
  [[nodiscard]] bool is_bound_to_meet(const Touch& earlier, const Touch& now, Space space) const;
  void report_race(Event event, const Touch& earlier, const Location& location, Lane lane,
                   bool is_certain);
  void note_conflict(const Instruction& in, const Location& location, const Touch& earlier,
                     Lane lane, Event event, bool is_certain);
  /// Returns whether another order could give another value.
  bool order_read(const Instruction& in, const Location& location, Cell& cell, Lane lane);
  bool meets_writes(const Instruction& in, const Location& location, Cell& cell, const Value& value,
                    bool is_new, Lane lane);
  void order_write(const Instruction& in, const Location& location, Cell& cell, const Value& value,
                   int bytes, Lane lane);
  void count_scattered_update(const Instruction& in, const Location& location, const Touch& now);

  // queues.cpp
  void start_flight(const Instruction& in, const Location& location, Lane lane);
  void end_flight(const Flight& flight);
  void step_queue(const Instruction& in, const Lanes& lanes);
  void use_mbarrier(const Instruction& in, const Lanes& lanes);
  void signal(const Instruction& in, Mbarrier& mbarrier, Lane lane);
  void wake(Mbarrier& mbarrier);
  void end_waits(std::size_t pc, const Lanes& lanes, bool succeed);
  /// For when no thread can run. Returns whether any was waiting for a phase.
  bool fail_waits();

  // tiles.cpp
  using Fragments = std::vector<Value>;  ///< by register, and then by lane of a warp
  [[nodiscard]] Fragments fragments_of(std::span<const Operand> sources, Lane first);
  [[nodiscard]] Value blended(const Value& a, const Value& b, std::uint64_t salt = 0);
  void use_whole_warp(const Instruction& in, std::span<const Lane> lanes);
  void move_matrices(const Instruction& in, Lane first);
  /// One value for all that each row or column of an operand holds.
  [[nodiscard]] std::vector<Value> lines_in_registers(std::span<const Operand> sources,
                                                      std::size_t lines, Lane first);
  [[nodiscard]] std::vector<Value> lines_in_shared(const Instruction& in, bool is_a,
                                                   std::size_t first_line, std::size_t lines,
                                                   std::span<const Lane> readers);
  void multiply(const Instruction& in, std::span<const Value> rows, std::span<const Value> columns,
                Lane first);
  void multiply_in_groups(const Instruction& in, const Lanes& lanes);
  void find_partial_groups();

  // exchanges.cpp
  void exchange(const Instruction& in, const Lanes& lanes);
  /// Of the instruction that this lane waits at.
  [[nodiscard]] Value operand_of(Lane lane, std::size_t index);
  [[nodiscard]] std::uint32_t mask_of(Lane lane);
  [[nodiscard]] std::uint32_t live_lanes_beside(Lane lane) const;
  void meet_in_warp(std::span<const Lane> lanes);
  void exchange_in_warp(const Instruction& in, std::span<const Lane> lanes, std::uint32_t present);
  [[nodiscard]] std::pair<Value, Value> shuffled(const Instruction& in, Lane lane,
                                                 std::uint32_t present);
  [[nodiscard]] Value gathered(const Instruction& in, std::size_t index, const Lanes& from,
                               Lane lane);
  void arrive(const Instruction& in, const Lanes& lanes);
  void match_barriers(const Barrier& barrier);
  void release(Barrier& barrier);
  bool end_a_wait();

  Trace& trace_;
  const RunOptions& options_;

  Lanes passing_;  ///< the active ones whose guard holds
  Lanes failing_;
  std::map<std::size_t, Lanes> exchanging_;  ///< they wait for others of their warp
  std::vector<std::size_t> waiting_pcs_;     ///< by lane: of its latest exchange or barrier
  std::map<std::uint64_t, Barrier> barriers_;
  /// The first time that threads met at different barriers, and how many had not left by then.
  std::optional<std::pair<Finding, std::size_t>> parted_;
  std::vector<bool> has_left_;

  std::vector<std::size_t> doubt_until_;
  bool has_doubt_ = false;
  std::map<std::size_t, int> data_rounds_;
  std::int64_t jumps_back_ = 0;
  bool meets_grid_ = false;  ///< it waits for other blocks, which are taken to arrive at once
  std::uint64_t grid_barriers_ = 0;
  std::pair<std::size_t, std::uint32_t> watched_loop_{};

  Memory shared_;
  Memory local_;
  std::vector<std::uint32_t> shared_digests_;  ///< by array: of all that it holds
  std::pair<std::size_t, std::size_t> last_shared_array_{SIZE_MAX, 0};  ///< as in Trace
  Time start_time_;
  Ordering ordering_;
  Time fence_time_ = 0;
  Time acquire_time_ = 0;
  std::map<std::pair<Queue, Lane>, Flights> flights_;
  std::map<std::uint32_t, Mbarrier> mbarriers_;  ///< by address
  int failed_waits_ = 0;                         ///< since anything happened that could end one
  Finding first_failed_wait_;
  std::vector<std::int64_t> group_products_;  ///< by warp: how many it has taken part in
  bool shared_is_doubtful_ = false;           ///< other data might have had more of it written
  std::map<std::size_t, std::pair<Lane, Finding>> undefined_reads_;
  /// By the pc of a store whose values a sum has replaced in place: the warps whose values are
  /// read.
  std::map<std::size_t, std::uint32_t> summed_warps_;
};

}  // namespace smfit::ptx

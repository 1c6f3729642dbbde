// One run of the machine. machine.cpp has its control flow, accesses.cpp its memory, and
// exchanges.cpp its shuffles and barriers.
#pragma once

#include "machine/lineage.hpp"
#include "machine/machine.hpp"

namespace smfit::ptx {

/// The threads at the earliest place run together, until they part or must wait.
class Runner {
 public:
  Runner(Machine& machine, const Geometry& geometry, std::span<const Thread> threads, Trace& trace,
         const RunOptions& options);

  /// Returns the steps taken.
  std::int64_t run() &&;

 private:
  struct Barrier {
    std::map<std::size_t, Lanes> waiting;  ///< by place
    std::set<int> arrived_warps;
    std::optional<std::uint64_t> count;
  };
  struct Location {
    Memory* memory = nullptr;  ///< null where nothing is ever written
    std::uint64_t address = 0;
    Space space = Space::global;
    bool is_doubtful = false;
    bool is_elusive = false;
  };
  /// Of an access, within its array or buffer.
  struct Extent {
    std::int64_t offset = 0;
    std::optional<std::int64_t> size;
  };

  // machine.cpp
  void set_registers();
  [[nodiscard]] Column column_of(int reg) const {
    const std::size_t slot = layout_.slots[at(reg)];
    return {&machine_.registers_[slot * threads_.size()], is_uniform_[slot] != 0 ? 0U : 1U};
  }
  [[nodiscard]] Column source(const Instruction& in, std::size_t index) {
    const Operand operand = index < in.sources.size() ? in.sources[index] : Operand{};
    return operand.reg != no_register ? column_of(operand.reg)
                                      : Column{&(constants_.at(index) = {operand.constant}), 0};
  }
  /// Where each thread's value of the register goes.
  [[nodiscard]] Value* destination(int reg);
  /// Marks what was written under a branch on data.
  void mark_chosen(int reg, const Lanes& lanes);
  [[nodiscard]] bool is_in_doubt(Lane lane) const { return doubt_until_[lane] > place_; }
  void report(Event event, std::size_t place, Lane lane, std::uint64_t detail, bool is_certain);
  /// The value decides a branch or an address, or with `is_result` is stored for the host.
  void rely_on(const Value& value, Lane lane, bool is_result);
  static void merge(Lanes& into, const Lanes& more);

  bool schedule();
  void step();
  void apply_guard(const Instruction& in);
  [[nodiscard]] bool may_end_loop(const Instruction& in) const;
  [[nodiscard]] bool decide_by_data(const Instruction& in, const Value& condition, bool holds);
  void jump(const Instruction& in);
  void end_long_loop(const Instruction& in);
  void watch_loop(const Instruction& in);
  void compute(const Instruction& in, const Lanes& lanes);
  void repack(const Instruction& in, const Lanes& lanes);
  [[nodiscard]] Value derived(const Operation& in, const Value& a, const Value& b,
                              const Value& c = {}, const Value& d = {});
  [[nodiscard]] std::pair<Value, Value> halves_of(const Value& whole, int bits);
  [[nodiscard]] Value whole_of(const Value& low, const Value& high, int bits);

  // accesses.cpp
  void access(const Instruction& in, const Lanes& lanes);
  [[nodiscard]] Value loaded(const Instruction& in, const Value& base, const Location& location,
                             Value value);
  [[nodiscard]] Location locate(const Instruction& in, const Value& base, Lane lane);
  void note_wait(const Instruction& in, std::uint64_t address, Lane lane);
  [[nodiscard]] Extent extent_at(const Instruction& in, const Value& base,
                                 const Location& location);
  void check_bounds(const Instruction& in, const Value& base, Lane lane, Location& location);
  [[nodiscard]] Value first_contents(const Instruction& in, const Location& location, int bytes,
                                     Lane lane);
  [[nodiscard]] Value read(const Instruction& in, const Location& location, int bytes, Lane lane);
  void write(const Instruction& in, const Location& location, int bytes, const Value& value,
             Lane lane);
  void note_shared_write(const Instruction& in, const Location& location, int bytes,
                         const Value& value, Lane lane);
  [[nodiscard]] Value updated(const Instruction& in, const Value& old, const Value& a,
                              const Value& b);
  [[nodiscard]] bool is_unordered(std::uint32_t then, Lane other, Lane lane) const;
  [[nodiscard]] std::uint32_t& digest_at(std::uint64_t address);
  void report_race(Event event, const Location& location, std::uint32_t then, Lane lane,
                   bool is_certain);
  void find_lost_sums();

  // exchanges.cpp
  void exchange(const Instruction& in, const Lanes& lanes, bool may_wait);
  void exchange_in_warp(const Instruction& in, std::span<const Lane> lanes);
  [[nodiscard]] std::pair<Value, Value> shuffled(const Instruction& in, Lane lane,
                                                 std::uint32_t present);
  [[nodiscard]] Value gathered(const Instruction& in, Column values, const Lanes& from, Lane lane);
  void arrive(const Instruction& in, const Lanes& lanes);
  void release(Barrier& barrier);
  bool end_a_wait();

  Machine& machine_;
  const Program& program_;
  const Flow& flow_;
  const Layout& layout_;
  const Geometry& geometry_;
  std::span<const Thread> threads_;
  Trace& trace_;
  const RunOptions& options_;

  std::int64_t steps_ = 0;
  std::size_t place_ = 0;
  Lanes active_;
  Lanes passing_;  ///< of those, the ones whose guard holds
  Lanes failing_;
  std::map<std::size_t, Lanes> ready_;
  std::map<std::size_t, Lanes> exchanging_;  ///< they wait for others of their warp
  std::map<std::uint64_t, Barrier> barriers_;
  std::vector<bool> has_left_;
  std::size_t live_count_;

  std::vector<std::uint8_t> is_uniform_;  ///< by slot; then only its first value is set
  std::array<Value, 9> constants_;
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
  std::uint32_t start_time_;
  std::uint32_t barrier_time_;
  bool shared_is_doubtful_ = false;  ///< other data might have had more of it written
  std::map<std::size_t, std::pair<Lane, Finding>> undefined_reads_;
  std::optional<Lineage> lineage_;
  std::map<std::uint64_t, std::pair<std::uint32_t, Finding>> shared_sums_;  ///< with their prints
};

}  // namespace smfit::ptx

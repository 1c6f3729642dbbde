#include <algorithm>
#include <utility>

#include "machine/runner.hpp"

namespace smfit::ptx {
namespace {

constexpr std::size_t most_decisions = 4'000'000;
/// Made-up data need not end a loop as real data would. A retried atomic takes a round a thread.
constexpr int most_data_rounds = 300;
constexpr int most_ticket_rounds = 2100;

}  // namespace

Thread Trace::thread_of(const Touch& touch, const Dim3& block) const {
  const std::vector<Thread>& threads = run_at(touch.time).threads;
  const std::int64_t lane = touch.thread;
  return lane < std::ssize(threads)
             ? threads[touch.thread]
             : Thread{threads[0].block,
                      {lane % block.x, lane / block.x % block.y, lane / block.x / block.y}};
}

std::int64_t Machine::run(const Geometry& geometry, std::span<const Thread> threads, Trace& trace,
                          const RunOptions& options) {
  return Runner(*this, geometry, threads, trace, options).run();
}

Runner::Runner(Machine& machine, const Geometry& geometry, std::span<const Thread> threads,
               Trace& trace, const RunOptions& options)
    : Interpreter(machine, geometry, threads),
      trace_(trace),
      options_(options),
      waiting_pcs_(threads.size()),
      has_left_(threads.size()),
      doubt_until_(threads.size()),
      shared_(layout_.shared_cell_bytes),
      local_(layout_.local_cell_bytes),
      shared_digests_(program_.shared_arrays.size() + 1),
      start_time_(++machine.clock_),
      ordering_(threads.size(), !machine.analysis_.shape_use.threads_are_independent, start_time_) {
  const auto logged =
      threads.first(machine.analysis_.shape_use.threads_are_independent ? threads.size() : 1);
  trace.runs.push_back({start_time_, 0, {logged.begin(), logged.end()}});
  is_literal_ = options.is_literal;
  if (options.is_judging && !program_.shared_arrays.empty()) {
    lineage_.emplace();
  }
}

std::int64_t Runner::run() && {
  bool has_room = set_registers();
  while (trace_.is_finished && schedule() && trace_.is_finished) {
    has_room &= trace_.global.size_bytes() + local_.size_bytes() + shared_.size_bytes() <
                    most_memory_bytes &&
                trace_.decisions.size() < most_decisions;
    if (has_room && steps_ < options_.most_steps &&
        trace_.global_accesses <= options_.most_accesses) {
      step();
    } else {
      report(Event::out_of_steps, 0, 0, 0, true);
      trace_.is_finished = false;
    }
  }
  if (trace_.is_finished) {
    find_partial_groups();
    for (const auto& [owner, flights] : flights_) {
      std::ranges::for_each(flights.open, [&](const Flight& one) { end_flight(one); });
    }
  }
  if (trace_.is_finished && lineage_) {
    find_lost_sums();
  }
  return steps_;
}

void Runner::mark_chosen(int reg, const Lanes& lanes) {
  if (has_doubt_ && flow_.definitions[at(reg)] > 1) {
    Value* values = destination(reg);
    for (const Lane lane : lanes) {
      values[lane].mark_if(is_in_doubt(lane), trait::chosen);
    }
  }
}

Finding* Runner::report(Event event, std::size_t pc, Lane lane, std::uint64_t detail,
                        bool is_certain) {
  is_certain &= !trace_.is_forced;
  const auto [known, is_new] = trace_.findings.try_emplace({event, pc});
  return is_new || (is_certain && !known->second.is_certain)
             ? &(known->second = {event, pc, threads_[lane], detail, is_certain})
             : nullptr;
}

void Runner::rely_on(const Value& value, Lane lane, bool is_result) {
  trace_.has_tickets |= value.is(trait::ticket) && !is_result;
  if (lineage_) {
    lineage_->add_result(value);
  }
  if (value.is(trait::undefined) && undefined_reads_.contains(value.origin)) {
    const auto& [reader, cause] = undefined_reads_.at(value.origin);
    report(cause.event, cause.pc, reader, cause.detail,
           cause.is_certain && !is_in_doubt(lane) && !value.is(trait::chosen | trait::guessed));
  } else if (!is_result && value.is(trait::guessed)) {
    report(Event::guess, value.origin == no_pc ? pc_ : value.origin, lane,
           value.origin == no_pc ? 0 : 1, true);
  }
}

/// Returns whether any thread can run.
bool Runner::schedule() {
  while (active_.empty() && ready_.empty()) {
    if (!fail_waits() && !end_a_wait()) {
      return false;
    }
  }
  take_turns();
  return true;
}

void Runner::step() {
  const Instruction& in = program_.instructions[pc_];
  steps_ += dispatch_steps;
  if (in.guard != no_register) {
    apply_guard(in);
  }
  if (in.op == Op::branch || in.op == Op::exit) {
    jump(in);
    return;
  }
  const Lanes& lanes = in.guard == no_register ? active_ : passing_;
  if (lanes.empty() || in.op == Op::nothing) {
    if (!lanes.empty() && in.mode == Mode::fence) {
      fence_time_ = machine_.clock_;
    } else if (!lanes.empty() && in.mode != Mode::plain) {
      step_queue(in, lanes);
    }
    ++pc_;
    return;
  }
  if (in.op == Op::unknown) {
    report(Event::unknown_operation, pc_, lanes[0], 0, true);
    trace_.is_finished = false;
  } else if (in.op >= Op::shuffle) {
    std::ranges::for_each(lanes, [&](Lane lane) { waiting_pcs_[lane] = pc_; });
    trace_.data_steers |= is_directed_by_data(in, lanes);
    in.is_of_mbarrier()    ? use_mbarrier(in, lanes)
    : in.op == Op::barrier ? arrive(in, lanes)
                           : exchange(in, lanes);
    active_ = in.guard == no_register ? Lanes() : failing_;
  } else {
    trace_.may_search |= in.op == Op::compare && layout_.is_erratic[pc_];
    trace_.may_miss_faults |= divides_by_zero(in, lanes);
    in.accesses_memory() ? access(in, lanes) : compute(in, lanes);
    std::ranges::for_each(in.results, [&](int result) { mark_chosen(result, lanes); });
  }
  if (in.guard != no_register && has_doubt_) {
    std::ranges::replace(doubt_until_, pc_ + 1, 0);
  }
  ++pc_;
}

bool Runner::is_directed_by_data(const Instruction& in, const Lanes& lanes) const {
  return std::ranges::any_of(in.directing_sources(), [&](const Operand& one) {
    return one.reg != no_register && std::ranges::any_of(lanes, [&](Lane lane) {
             return column_of(one.reg)[lane].is(trait::unsteady);
           });
  });
}

bool Runner::divides_by_zero(const Instruction& in, const Lanes& lanes) {
  return (in.op == Op::divide || in.op == Op::remainder) && !in.type.is_real() &&
         flow_.steps[pc_].decides && std::ranges::any_of(lanes, [&](Lane lane) {
           const Value divisor = source(in, 1)[lane];
           return extended(divisor.bits, in.source_type) == 0 && !divisor.is(trait::data);
         });
}

void Runner::apply_guard(const Instruction& in) {
  const Column guard = column_of(in.guard);
  passing_.clear();
  failing_.clear();
  if (guard.stride == 0 && !guard[0].is(trait::unsteady | trait::wrapped | trait::block_flag)) {
    (((guard[0].bits & 1) != 0) != in.guard_is_negated ? passing_ : failing_) = active_;
    steps_ += std::ssize(active_) / 32;
    return;
  }
  steps_ += std::ssize(active_) / 2;
  Outcomes* outcomes = nullptr;
  for (const Lane lane : active_) {
    const Value& condition = guard[lane];
    bool holds = ((condition.bits & 1) != 0) != in.guard_is_negated;
    trace_.uses_block_flag |= condition.is(trait::block_flag);
    if (condition.is(trait::unsteady)) {
      rely_on(condition, lane, false);
      if (condition.is(trait::data)) {
        if (outcomes == nullptr) {
          outcomes =
              &trace_.outcomes.try_emplace(pc_, Outcomes{condition.fingerprint}).first->second;
        }
        (holds ? outcomes->has_held : outcomes->has_failed) = true;
        holds = decide_by_data(in, condition, holds);
      }
      doubt_until_[lane] = std::max(doubt_until_[lane], layout_.joins[pc_]);
      has_doubt_ = trace_.data_steers = shared_is_doubtful_ = true;
    } else if (condition.is(trait::wrapped) && !condition.is(trait::mixed)) {
      report(Event::overflow, condition.origin, lane, 0, !is_in_doubt(lane));
    }
    (holds ? passing_ : failing_).push_back(lane);
  }
}

bool Runner::may_end_loop(const Instruction& in) const {
  const int loop = flow_.steps[pc_].loop;
  return loop != no_loop && in.guard != no_register && (in.op == Op::branch || in.op == Op::exit) &&
         (in.op == Op::branch && flow_.loops[at(loop)].holds(in.target)) !=
             flow_.loops[at(loop)].holds(pc_ + 1);
}

bool Runner::decide_by_data(const Instruction& in, const Value& condition, bool holds) {
  if (!condition.is(trait::ticket)) {
    trace_.decisions.push_back(condition.fingerprint);
  }
  const auto flipped = options_.flipped.find(pc_);
  const bool flips = options_.forced
                         ? ((condition.bits & 1) != 0) != *options_.forced &&
                               !condition.is(trait::ticket) && !may_end_loop(in)
                         : flipped != options_.flipped.end() &&
                               hashed(condition.fingerprint) % 4 == hashed(flipped->second) % 4;
  trace_.is_forced |= flips;
  return holds != flips;
}

void Runner::jump(const Instruction& in) {
  const std::vector<Instruction>& code = program_.instructions;
  if (in.guard == no_register) {
    passing_.swap(active_);
    failing_.clear();
  }
  if (flow_.steps[pc_].loop != no_loop) {
    end_long_loop(in);
    watch_loop(in);
  }
  const Instruction& next = in.op == Op::exit ? in : code[in.target];
  if (next.op == Op::exit && (&next == &in || next.guard == no_register)) {
    for (const Lane lane : passing_) {
      has_left_[lane] = true;
      if (next.mode == Mode::trap && !is_in_doubt(lane)) {
        report(Event::trap, pc_, lane, 0, true);
      }
    }
    live_count_ -= passing_.size();
  } else if (!passing_.empty()) {
    for (const Lane lane : std::span(passing_).first(has_doubt_ ? passing_.size() : 0)) {
      doubt_until_[lane] = is_in_doubt(lane) ? doubt_until_[lane] : 0;
    }
    if (failing_.empty()) {
      active_.swap(passing_);
      pc_ = in.target;
      return;
    }
    merge(ready_[in.target], passing_);
  }
  active_.swap(failing_);
  ++pc_;
}

/// One that made-up data keeps going, or that waits for other blocks.
void Runner::end_long_loop(const Instruction& in) {
  const Loop& loop = flow_.loops[at(flow_.steps[pc_].loop)];
  const bool jump_stays = in.op == Op::branch && loop.holds(in.target);
  Lanes& staying = jump_stays ? passing_ : failing_;
  if (has_doubt_ && may_end_loop(in)) {
    const Value condition = staying.empty() ? Value{} : column_of(in.guard)[staying[0]];
    int& rounds = data_rounds_[pc_];
    rounds = condition.is(trait::data | trait::ticket) ? rounds + 1 : 0;
    if (std::exchange(meets_grid_, false)) {
      merge(jump_stays ? failing_ : passing_, std::exchange(staying, {}));
      ++grid_barriers_;
    } else if (rounds > (condition.is(trait::ticket) ? most_ticket_rounds : most_data_rounds) ||
               (rounds > 1 && condition.is(trait::invented | trait::undefined) &&
                !machine_.analysis_.shape_use.is_repeatable)) {
      merge(jump_stays ? failing_ : passing_, std::exchange(staying, {}));
      trace_.is_forced = true;
      rounds = 0;
    }
  }
}

/// Notices one in which nothing changes.
void Runner::watch_loop(const Instruction& in) {
  constexpr std::int64_t period = 4096;
  if (in.op != Op::branch || in.target > pc_ || passing_.empty() || ++jumps_back_ % period > 1) {
    return;
  }
  const Lane lane = passing_[0];
  std::uint32_t state = lane;
  bool may_change = is_in_doubt(lane);
  for (const Instruction& one :
       std::span(program_.instructions).subspan(in.target, pc_ - in.target)) {
    may_change |=
        one.is_volatile || one.op == Op::atomic || one.op == Op::barrier ||
        (one.op == Op::store && one.space != Space::global && one.space != Space::generic);
    for (const int result : one.results) {
      const Value& value = column_of(result)[lane];
      const bool lasts = layout_.slots[at(result)] < layout_.lasting_slots;
      state = hashed(state, lasts && flow_.deciding_registers[at(result)] && !value.is(trait::data)
                                ? value.bits
                                : 0);
    }
    may_change |=
        one.op == Op::load && one.space == Space::generic && !program_.local_arrays.empty();
  }
  if (std::exchange(watched_loop_, {pc_, state}) == std::pair(pc_, state) &&
      jumps_back_ % period == 1 && !may_change) {
    report(Event::endless_loop, pc_, lane, 0, true);
    trace_.is_finished = false;
  }
}

}  // namespace smfit::ptx

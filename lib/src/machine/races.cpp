// Two accesses to one cell, one of them a write, with no order between them. docs/soundness.md says
// which of those are faults.
#include <algorithm>

#include "machine/runner.hpp"

namespace smfit::ptx {
namespace {

/// As in `if (mine > *best) atomicMax(best, mine)`, or before a loop of atomicCAS: a stale value
/// costs only a try.
bool is_peek(const Instruction& load, const Instruction& atomic) {
  return &load < &atomic && load.op == Op::load && atomic.op == Op::atomic &&
         (atomic.mode == Mode::compare_and_swap || atomic.mode == Mode::exchange ||
          (atomic.mode == Mode::reduce && atomic.combining != Op::add &&
           atomic.combining != Op::bit_xor));
}

}  // namespace

Touch Runner::touch_by(const Location& location, Lane lane) const {
  Touch touch{machine_.clock_, static_cast<std::uint16_t>(pc_)};
  touch.thread = lane & Touch::most_threads;
  touch.is_conditional = is_in_doubt(lane);
  touch.is_indirect = location.is_indirect;
  return touch;
}

bool Runner::is_unordered(const Touch& earlier, bool is_read, Lane lane) {
  if (earlier.time == 0 ||
      (earlier.time >= start_time_ && ordering_.precedes(earlier, is_read, lane))) {
    return false;
  }
  const bool is_fenced =
      earlier.time < acquire_time_ && earlier.time <= trace_.run_at(earlier.time).released_until;
  trace_.trusts.fences |= is_fenced;
  return !is_fenced;
}

/// Of the earlier two, the one to keep is that which fewest barriers could put in order.
void Runner::remember(Touches& touches, Space space, bool is_read, const Touch& now) {
  const auto distance = [&](const Touch& one) {
    return !is_unordered(one, is_read, now.thread)             ? 0
           : one.time < start_time_                            ? 3
           : ordering_.are_of_one_warp(one.thread, now.thread) ? 1
                                                               : 2;
  };
  const auto is_atomic = [&](const Touch& one) {
    return program_.instructions[one.pc].op == Op::atomic;
  };
  // A barrier puts a store to shared memory in order for good, but other blocks do not wait at it.
  const auto is_open_store = [&](const Touch& one) {
    return one.time > (space == Space::shared ? ordering_.barrier_time() : 0) && !is_atomic(one);
  };
  // Atomics are in no conflict with one another, so they must not crowd out a store.
  if (!is_read && is_atomic(now) && std::ranges::any_of(touches, is_open_store)) {
    const std::size_t kept = is_open_store(touches[0]) ? 0 : 1;
    trace_.may_miss_faults |= distance(touches.at(1 - kept)) > 0;
    touches = {now, touches.at(kept)};
  } else {
    touches = {now, touches[distance(touches[0]) > distance(touches[1]) ? 0 : 1]};
  }
}

void Runner::note_signal(const Instruction& in) {
  fence_time_ = in.releases ? machine_.clock_ : fence_time_;
  if (in.op != Op::load) {
    trace_.runs.back().released_until = fence_time_;
  }
  acquire_time_ = in.results.empty() ? acquire_time_ : machine_.clock_;
}

/// Whether the two would also meet on the program's own data.
bool Runner::is_bound_to_meet(const Touch& earlier, const Touch& now, Space space) const {
  if (!earlier.is_doubtful() && !now.is_doubtful()) {
    return true;
  }
  const Op earlier_op = program_.instructions[earlier.pc].op;
  const Op op = program_.instructions[now.pc].op;
  if (trace_.has(Event::guess) || (earlier_op == Op::store && op == Op::store)) {
    return false;
  }
  const bool stores_now = op == Op::store || earlier_op == Op::load;
  const Touch& write = stores_now ? now : earlier;
  const Touch& read = stores_now ? earlier : now;
  if (space != Space::shared) {
    return !write.is_doubtful() && !read.is_indirect;
  }
  // An index that is used as it was loaded may keep to a part of the array, unless none is ready.
  const auto is_raw = [&](const Touch& one) {
    return one.is_indirect && layout_.has_raw_index[one.pc];
  };
  return !is_raw(write) && (!is_raw(read) || (ordering_.barrier_time() == start_time_ &&
                                              !stores_now && !write.is_indirect));
}

void Runner::report_race(Event event, const Touch& earlier, const Location& location, Lane lane,
                         bool is_certain) {
  // Blocks run one after the other, so a barrier between them may have put the two in order.
  is_certain &= earlier.time >= start_time_ || !trace_.has(Event::grid_barrier);
  if (Finding* const finding =
          report(event, pc_, lane, location.address | generic_base(location.space), is_certain)) {
    finding->other = {earlier.pc, trace_.thread_of(earlier, geometry_.block)};
  }
}

void Runner::note_conflict(const Instruction& in, const Location& location, const Touch& earlier,
                           Lane lane, Event event, bool is_certain) {
  const Instruction& other = program_.instructions[earlier.pc];
  const auto is_meant_to_meet = [&](const Instruction& one) {
    return one.op == Op::atomic || one.is_strong ||
           (one.is_volatile && location.space == Space::global);
  };
  if (is_meant_to_meet(in) && is_meant_to_meet(other) && event != Event::collision) {
    if (in.op == Op::atomic || other.op == Op::atomic) {
      trace_.trusts.stale_reads |= in.op != other.op;
      return;
    }
    event = Event::race;
  }
  // Before __syncwarp, any of these was the way to keep a warp's accesses in order.
  const bool is_kept_in_order =
      in.queue == Queue::none && other.queue == Queue::none &&
      (in.is_volatile || other.is_volatile || in.is_of_warp || other.is_of_warp ||
       (location.space == Space::shared && fence_time_ > ordering_.barrier_time()));
  if (is_kept_in_order && earlier.time >= start_time_ && earlier.time != machine_.clock_ &&
      ordering_.are_of_one_warp(earlier.thread, lane)) {
    trace_.trusts.lockstep = true;
  } else if (is_peek(in, other) || is_peek(other, in) ||
             (in.op != other.op && layout_.updates[pc_] == Update::settles &&
              layout_.updates[earlier.pc] == Update::settles)) {
    trace_.trusts.stale_reads = true;
  } else {
    report_race(event, earlier, location, lane,
                is_certain && is_bound_to_meet(earlier, touch_by(location, lane), location.space));
  }
}

bool Runner::order_read(const Instruction& in, const Location& location, Cell& cell, Lane lane) {
  bool is_contested = false;
  for (const Touch& write : cell.writes) {
    if ((cell.is_in_flight && &write == cell.writes.data()) || is_unordered(write, false, lane)) {
      const bool is_known =
          !cell.is_in_flight && (cell.is_restated || (cell.agreeing_warps & warp_bit(lane)) != 0);
      trace_.has_harmless_races |= is_known;
      is_contested |= !is_known;
      if (!is_known && !location.has_unknown_address && !layout_.polls[pc_]) {
        note_conflict(in, location, write, lane, Event::data_race, true);
      }
    }
  }
  remember(cell.reads, location.space, true, touch_by(location, lane));
  return is_contested;
}

/// Whether the cell has a write that is in no order with this one.
bool Runner::meets_writes(const Instruction& in, const Location& location, Cell& cell,
                          const Value& value, bool is_new, Lane lane) {
  // Threads that all add 1 store the same value too, but not the one that they would in turn.
  const bool counts_on = layout_.updates[pc_] == Update::accumulates;
  // Constants that data chose between, as for a flag, may well agree on real data. Sums will not.
  const bool may_be_flag =
      value.is(trait::chosen) && !value.is(trait::data) && !cell.value.is(trait::data);
  const bool is_sure = !may_be_flag && !value.is(trait::ticket | trait::guessed);
  bool is_contested = false;
  for (const Touch& write : cell.writes) {
    const bool is_latest = &write == cell.writes.data();
    const bool is_late_copy = is_latest && cell.is_in_flight && write.thread != lane;
    if (!is_late_copy && !is_unordered(write, false, lane)) {
      continue;
    }
    is_contested = true;
    if (const Instruction& other = program_.instructions[write.pc];
        in.op == Op::atomic || other.op == Op::atomic) {
      trace_.has_clashing_atomics |= !in.commutes_with(other);
      note_conflict(in, location, write, lane, Event::data_race, true);
    } else if (!is_latest) {
      continue;  // the latest has stood for it
    } else if (is_new || (counts_on && cell.was_changed)) {
      // Values that were reached by other ways may yet be equal on all data.
      const bool may_agree = is_new && cell.value.bits == value.bits && !counts_on;
      note_conflict(in, location, write, lane, may_agree ? Event::race : Event::collision, is_sure);
      // `if (x[i] > 0) ++*count` is right only for data that lets a single thread through.
      if (counts_on && write.pc == pc_ && write.is_conditional && !write.is_indirect &&
          !location.is_indirect && !value.is(trait::guessed) && !in.is_volatile) {
        report_race(Event::race, write, location, lane, true);
      }
    } else {
      trace_.has_harmless_races = true;
      cell.agreeing_warps |=
          warp_bit(lane) | (write.time >= start_time_ ? warp_bit(write.thread) : 0);
    }
  }
  return is_contested;
}

void Runner::order_write(const Instruction& in, const Location& location, Cell& cell,
                         const Value& value, int bytes, Lane lane) {
  const Touch now = touch_by(location, lane);
  if (location.is_indirect && options_.is_judging && layout_.updates[pc_] != Update::none &&
      !now.is_conditional) {
    count_scattered_update(in, location, now);
  }
  // Too few writes are kept to tell whether unlike atomics are in order.
  trace_.has_clashing_atomics |= in.op == Op::atomic && cell.is_atomic &&
                                 program_.instructions[cell.pc].spelling != in.spelling;
  if (!cell.is_touched() || location.has_unknown_address) {
    cell.writes = {now, Touch{}};
    return;
  }
  const bool is_new = !cell.is_written() || likeness(cell.value, value, bytes) != Likeness::same;
  const bool is_contested = meets_writes(in, location, cell, value, is_new, lane);
  for (const Touch& read : cell.reads) {
    const bool meets = is_unordered(read, true, lane);
    trace_.has_harmless_races |= meets && !is_new;
    if (meets && is_new) {
      note_conflict(in, location, read, lane, Event::data_race, true);
    }
  }
  cell.agreeing_warps = is_new ? 0 : cell.agreeing_warps;
  cell.is_restated = !is_new &&
                     (cell.is_restated || cell.writes[0].time <= ordering_.barrier_time()) &&
                     (cell.is_restated || !is_contested);
  cell.was_changed = is_new || (cell.was_changed && is_contested);
  remember(cell.writes, location.space, false, now);
}

/// `bins[key[i]] += 1` is right if no two keys are equal. They must be, if the threads outnumber
/// the bins; and they may be, if the code itself cuts a key down to size.
void Runner::count_scattered_update(const Instruction& in, const Location& location,
                                    const Touch& now) {
  ScatteredUpdates& updates = trace_.scattered_updates[pc_];
  if (location.space == Space::shared && updates.latest <= ordering_.barrier_time()) {
    updates = {};
  }
  updates.latest = now.time;
  updates.last_runs.resize(std::max(updates.last_runs.size(), threads_.size()));
  updates.threads +=
      std::exchange(updates.last_runs[now.thread], start_time_) != start_time_ ? 1 : 0;
  const Value& base = source(in, 0)[now.thread];
  const Location plain{nullptr, base.bits + static_cast<std::uint64_t>(in.offset), location.space};
  const std::optional<std::int64_t> bytes = extent_at(in, base, plain).size;
  updates.elements = bytes > 0 ? *bytes / in.bytes : INT64_MAX;
  const Touch earlier = std::exchange(updates.by_address[plain.address], now);
  if (is_unordered(earlier, false, now.thread) && !base.is(trait::ticket | trait::guessed) &&
      (!layout_.has_raw_index[pc_] || updates.threads > updates.elements)) {
    report_race(Event::data_race, earlier, plain, now.thread, true);
  }
}

}  // namespace smfit::ptx

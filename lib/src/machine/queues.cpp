// Accesses to shared memory that go on until they are waited for, and mbarriers. Each is made at
// once, and counts as made again when its wait ends.
#include <algorithm>
#include <utility>

#include "machine/runner.hpp"

namespace smfit::ptx {
namespace {

/// A thread may only be asking, and have something else to do meanwhile.
constexpr int most_failed_waits = 100;

std::int64_t count_in(const Value& value) {
  return static_cast<std::int32_t>(value.bits);
}

}  // namespace

void Runner::start_flight(const Instruction& in, const Location& location, Lane lane) {
  Flights& own = flights_[{in.queue, lane}];
  own.open.push_back(
      {touch_by(location, lane), static_cast<std::uint32_t>(location.address), own.groups});
}

void Runner::end_flight(const Flight& flight) {
  Cell& cell = shared_[flight.address];
  Touch& write = cell.writes[0];
  if (program_.instructions[flight.start.pc].op == Op::store) {
    if (write.thread == flight.start.thread) {
      write.time = machine_.clock_;
      cell.is_in_flight = false;
    }
    return;
  }
  if (Finding* const race = write.time <= flight.start.time
                                ? nullptr
                                : report(Event::data_race, write.pc, write.thread,
                                         flight.address | generic_base(Space::shared),
                                         !write.is_doubtful() && !flight.start.is_doubtful())) {
    race->other = {flight.start.pc, threads_[flight.start.thread]};
  }
  Touch read = flight.start;
  read.time = machine_.clock_;
  remember(cell.reads, Space::shared, true, read);
}

void Runner::step_queue(const Instruction& in, const Lanes& lanes) {
  ++machine_.clock_;
  steps_ += std::ssize(lanes) / 4;
  if (in.mode == Mode::start_bulk_copy) {
    for (const Lane lane : lanes) {
      if (const Value bytes = source(in, 0)[lane]; bytes.bits % 16 != 0) {
        report(Event::misaligned, pc_, lane, bytes.bits,
               !is_in_doubt(lane) && !bytes.is(trait::data | trait::guessed));
      }
    }
    return;
  }
  for (auto& [owner, own] : std::ranges::subrange(flights_.lower_bound({in.queue, lanes.front()}),
                                                  flights_.upper_bound({in.queue, lanes.back()}))) {
    if (!std::ranges::binary_search(lanes, owner.second)) {
      continue;
    }
    own.groups += in.mode == Mode::await_groups ? 0 : 1;
    for (; in.mode != Mode::commit_group && !own.open.empty() &&
           own.open.front().group < own.groups - in.offset;
         own.open.pop_front()) {
      end_flight(own.open.front());
    }
  }
  // Four warps work on a product together, so one thread's wait may stand for all of theirs.
  for (auto lane = lanes.begin();
       in.queue == Queue::products && in.mode == Mode::await_groups && lane != lanes.end();) {
    Seen seen;
    const auto end =
        std::lower_bound(lane, lanes.end(), (*lane / warp_group_size + 1) * warp_group_size);
    std::for_each(lane, end, [&](Lane one) { ordering_.tell(seen, one, machine_.clock_); });
    std::for_each(std::exchange(lane, end), end, [&](Lane one) { ordering_.learn(seen, one); });
  }
}

void Runner::use_mbarrier(const Instruction& in, const Lanes& lanes) {
  steps_ += 2 * std::ssize(lanes);
  Lanes going_on;
  std::map<Mbarrier*, Lanes> waiting;
  for (const Lane lane : lanes) {
    for (std::size_t index = 0; index < in.sources.size(); ++index) {
      const Value operand = source(in, index)[lane];
      rely_on(operand, lane, false);
      has_doubt_ |= operand.is(trait::data | trait::guessed);
    }
    const auto address = static_cast<std::uint32_t>(source(in, 0)[lane].bits +
                                                    static_cast<std::uint64_t>(in.offset));
    if (in.mode == Mode::set_up) {
      const std::int64_t count = count_in(source(in, 1)[lane]);
      Mbarrier& made = mbarriers_[address];
      made = {.count = count, .missing_arrivals = count, .waiting = std::move(made.waiting)};
    } else if (const auto found = mbarriers_.find(address); found == mbarriers_.end()) {
      if (is_whole_block()) {
        report(Event::unwritten_shared, pc_, lane, address, !has_doubt_);
      }
    } else if (in.mode == Mode::signal) {
      signal(in, found->second, lane);
    } else if (is_whole_block()) {
      waiting[&found->second].push_back(lane);
      continue;
    }
    going_on.push_back(lane);
  }
  end_waits(pc_, going_on, true);
  for (const auto& [mbarrier, own] : waiting) {
    merge(mbarrier->waiting[pc_], own);
    wake(*mbarrier);
  }
}

void Runner::signal(const Instruction& in, Mbarrier& mbarrier, Lane lane) {
  failed_waits_ = 0;
  if (const auto own = flights_.find({in.queue, lane}); own != flights_.end()) {
    std::ranges::copy(std::exchange(own->second.open, {}), std::back_inserter(mbarrier.copies));
  }
  const std::int64_t arrivals = count_in(source(in, 1)[lane]);
  if (arrivals > 0) {
    ordering_.tell(mbarrier.told, lane, machine_.clock_);
  }
  mbarrier.missing_arrivals -= arrivals;
  mbarrier.missing_bytes += count_in(source(in, 2)[lane]);
  mbarrier.count -= count_in(source(in, 3)[lane]);
  if (!in.results.empty()) {
    destination(in.results[0])[lane] = {mbarrier.phase};
  }
  if (mbarrier.missing_arrivals <= 0 && mbarrier.missing_bytes == 0) {
    ++mbarrier.phase;
    mbarrier.missing_arrivals += mbarrier.count;
    mbarrier.told_by_last_phase = mbarrier.told;
    mbarrier.complete_copies = mbarrier.copies.size();
    wake(mbarrier);
  }
}

void Runner::wake(Mbarrier& mbarrier) {
  for (auto& [pc, lanes] : mbarrier.waiting) {
    Lanes woken;
    std::erase_if(lanes, [&](Lane lane) {
      const bool is_over = (operand_of(lane, 1).bits ^ mbarrier.phase) % 2 != 0;
      if (is_over) {
        woken.push_back(lane);
      }
      return is_over;
    });
    // Until a thread has seen them complete, the copies may not be.
    if (!woken.empty() && mbarrier.complete_copies > 0) {
      ++machine_.clock_;
      const auto end = mbarrier.copies.begin() +
                       static_cast<std::ptrdiff_t>(std::exchange(mbarrier.complete_copies, 0));
      std::for_each(mbarrier.copies.begin(), end, [&](const Flight& copy) {
        end_flight(copy);
        ordering_.tell(mbarrier.told_by_last_phase, copy.start.thread, machine_.clock_);
        ordering_.tell(mbarrier.told, copy.start.thread, machine_.clock_);
      });
      mbarrier.copies.erase(mbarrier.copies.begin(), end);
    }
    std::ranges::for_each(woken,
                          [&](Lane lane) { ordering_.learn(mbarrier.told_by_last_phase, lane); });
    steps_ += std::ssize(lanes) / 4;
    end_waits(pc, woken, true);
  }
}

void Runner::end_waits(std::size_t pc, const Lanes& lanes, bool succeed) {
  const Instruction& in = program_.instructions[pc];
  for (const Lane lane : std::span(lanes).first(in.mode == Mode::await_phase ? lanes.size() : 0)) {
    destination(in.results.at(0))[lane] = {succeed ? 1U : 0U};
  }
  if (!lanes.empty()) {
    merge(ready_[pc + 1], lanes);
  }
}

bool Runner::fail_waits() {
  bool has_failed = false;
  for (auto& [address, mbarrier] : mbarriers_) {
    for (const auto& [pc, lanes] : std::exchange(mbarrier.waiting, {})) {
      if (!lanes.empty() && !std::exchange(has_failed, true) && failed_waits_++ == 0) {
        // The tries that follow may read a clock, which makes them doubtful.
        first_failed_wait_ = {Event::endless_loop, pc, threads_[lanes[0]], address,
                              !has_doubt_ && !trace_.is_forced && exchanging_.empty()};
      }
      end_waits(pc, lanes, false);
    }
  }
  if (failed_waits_ > most_failed_waits && has_failed) {
    // Lanes that wait at different shuffles may be what it waits for.
    if (!exchanging_.empty() && end_a_wait()) {
      failed_waits_ = 0;
    } else {
      trace_.findings[{Event::endless_loop, first_failed_wait_.pc}] = first_failed_wait_;
      trace_.is_finished = false;
    }
  }
  return has_failed;
}

}  // namespace smfit::ptx

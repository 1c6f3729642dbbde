#include <algorithm>
#include <utility>

#include "machine/runner.hpp"

namespace smfit::ptx {
namespace {

bool moves_values(const Instruction& in) {
  return in.mode >= Mode::up && in.mode <= Mode::indexed;
}

/// Of the source that names the lanes taking part. Old forms have none.
std::size_t mask_position(const Instruction& in) {
  return in.op == Op::warp_barrier ? 0 : moves_values(in) ? 3 : 1;
}

std::uint32_t bit_of(Lane lane) {
  return 1U << lane % warp_size;
}

Lane first_of_warp(Lane lane) {
  return static_cast<Lane>(lane - lane % warp_size);
}

}  // namespace

void Runner::exchange(const Instruction& in, const Lanes& lanes, bool may_wait) {
  Lanes here = lanes;
  if (const auto earlier = exchanging_.extract(place_)) {
    merge(here, earlier.mapped());
  }
  steps_ += 3 * std::ssize(here);
  Lanes done;
  for (auto first = here.begin(); first != here.end();) {
    const Lane base = first_of_warp(*first);
    const std::span<const Lane> warp(first, std::lower_bound(first, here.end(), base + warp_size));
    first += std::ssize(warp);
    std::uint32_t awaited = 0;
    if (mask_position(in) < in.sources.size() && warp.size() < warp_size) {
      std::ranges::for_each(warp, [&](Lane lane) {
        awaited |= static_cast<std::uint32_t>(source(in, mask_position(in))[lane].bits);
      });
      std::ranges::for_each(warp, [&](Lane lane) { awaited &= ~bit_of(lane); });
      for (Lane lane = base; lane < base + warp_size; ++lane) {
        awaited &= lane < threads_.size() && !has_left_[lane] ? ~0U : ~bit_of(lane);
      }
    }
    const bool waits = awaited != 0 && may_wait;
    if (!waits && !in.results.empty()) {
      exchange_in_warp(in, warp);
    }
    Lanes& next = waits ? exchanging_[place_] : done;
    next.insert(next.end(), warp.begin(), warp.end());
  }
  if (!done.empty()) {
    std::ranges::for_each(in.results, [&](int result) { mark_chosen(result, done); });
    merge(ready_[place_ + 1], done);
  }
}

void Runner::exchange_in_warp(const Instruction& in, std::span<const Lane> lanes) {
  std::uint32_t present = 0;
  std::ranges::for_each(lanes, [&](Lane lane) { present |= bit_of(lane); });
  std::array<std::pair<Value, Value>, warp_size> results;
  std::optional<std::uint32_t> last_mask;
  for (std::size_t index = 0; index < lanes.size(); ++index) {
    const Lane lane = lanes[index];
    const std::uint32_t mask =
        mask_position(in) < in.sources.size()
            ? present & static_cast<std::uint32_t>(source(in, mask_position(in))[lane].bits)
            : present;
    if (moves_values(in)) {
      results.at(index) = shuffled(in, lane, present);
    } else if (in.mode == Mode::active_mask) {
      results.at(index).first = {present, 0, is_in_doubt(lane) ? trait::chosen : Traits{}};
    } else if (std::exchange(last_mask, mask) == mask && in.mode != Mode::match) {
      results.at(index) = results.at(index - 1);
    } else {
      Lanes from;
      std::ranges::copy_if(lanes, std::back_inserter(from),
                           [&](Lane one) { return (mask & bit_of(one)) != 0; });
      results.at(index).first = gathered(in, source(in, 0), from, lane);
    }
  }
  for (std::size_t index = 0; index < lanes.size(); ++index) {
    destination(in.results[0])[lanes[index]] = results.at(index).first;
    if (in.results.size() > 1) {
      destination(in.results[1])[lanes[index]] = results.at(index).second;
    }
  }
}

/// The value, and whether its lane was in range.
std::pair<Value, Value> Runner::shuffled(const Instruction& in, Lane lane, std::uint32_t present) {
  const Value choice = source(in, 1)[lane];
  const std::uint64_t limits = source(in, 2)[lane].bits;
  const int own = lane % warp_size;
  const auto given = static_cast<int>(choice.bits & 31);
  const auto segment = static_cast<int>(limits >> 8 & 31);
  const int last = (own & segment) | (static_cast<int>(limits & 31) & ~segment);
  const int wanted = in.mode == Mode::up          ? own - given
                     : in.mode == Mode::down      ? own + given
                     : in.mode == Mode::butterfly ? own ^ given
                                                  : (own & segment) | (given & ~segment);
  const bool is_in_range = in.mode == Mode::up ? wanted >= last : wanted <= last;
  const auto from = static_cast<Lane>(first_of_warp(lane) + (is_in_range ? wanted : own));
  const bool is_present = (present & bit_of(from)) != 0;
  Value value = is_present ? source(in, 0)[from] : Value{0, 0, trait::invented};
  if (!is_present) {
    const bool is_certain = (from >= threads_.size() || has_left_[from]) && !is_in_doubt(lane) &&
                            (from >= threads_.size() || doubt_until_[from] == 0);
    undefined_reads_.try_emplace(
        place_, lane,
        Finding{Event::absent_lane, place_, threads_[lane], at(from % warp_size), is_certain});
    value.inherit({.traits = trait::undefined, .origin = static_cast<std::uint16_t>(place_)});
  }
  if (choice.is(trait::data)) {
    value.print = print_of(value, in.type);
    value.traits |= trait::printed;
  }
  value.inherit(choice);
  value.traits |= trait::exchanged;
  return {value, {is_in_range ? 1U : 0U}};
}

/// A vote, a match or a reduction over the values of some threads, as `lane` sees it.
Value Runner::gathered(const Instruction& in, Column values, const Lanes& from, Lane lane) {
  const auto apply = [&](Op op, Type type, const Value& a, const Value& b) {
    return derived({.op = op,
                    .type = type,
                    .source_type = type,
                    .comparison = {.equal = true},
                    .spelling = in.spelling},
                   a, b);
  };
  constexpr Type wide{Kind::unsigned_integer, 64};
  const bool gives_mask = in.mode == Mode::ballot || in.mode == Mode::match;
  const Op op = in.mode == Mode::reduce ? in.combining
                : gives_mask            ? Op::add
                : in.mode == Mode::any  ? Op::bit_or
                                        : Op::bit_and;
  std::optional<Value> result;
  for (const Lane other : from) {
    Value part = values[other];
    if (in.mode == Mode::match || in.mode == Mode::uniform) {
      part = apply(Op::compare, in.source_type, part, values[lane]);
    }
    part = gives_mask ? apply(Op::multiply, wide, part, {bit_of(other)}) : part;
    part.traits |= trait::exchanged;
    result = result ? apply(op, gives_mask ? wide : in.type, *result, part) : part;
  }
  steps_ += 4 * std::ssize(from);
  return result.value_or(Value{});
}

void Runner::arrive(const Instruction& in, const Lanes& lanes) {
  const bool has_count = in.sources.size() > (in.mode == Mode::reduce ? 2U : 1U);
  steps_ += std::ssize(lanes) / 4;
  for (auto first = lanes.begin(); first != lanes.end();) {
    const auto end = source(in, 0).stride == 0 && !has_count
                         ? lanes.end()
                         : std::lower_bound(first, lanes.end(), first_of_warp(*first) + warp_size);
    Barrier& barrier = barriers_[source(in, 0)[*first].bits & 15];
    barrier.count =
        has_count ? std::optional(source(in, 1)[*first].bits & UINT32_MAX) : std::nullopt;
    barrier.arrived_warps.insert(*first / warp_size);
    merge(in.mode == Mode::arrive ? ready_[place_ + 1] : barrier.waiting[place_], {first, end});
    first = end;
  }
  for (auto& [name, barrier] : barriers_) {
    if (barrier.count && barrier.arrived_warps.size() * warp_size >= *barrier.count) {
      if (barrier.arrived_warps.size() * warp_size > *barrier.count) {
        report(Event::crowded_barrier, place_, lanes[0], *barrier.count, true);
      }
      release(barrier);
    }
  }
}

void Runner::release(Barrier& barrier) {
  barrier_time_ = machine_.clock_;
  for (const auto& [place, lanes] : std::exchange(barrier, {}).waiting) {
    const Instruction& in = program_.instructions[place];
    if (in.mode == Mode::reduce && !in.results.empty() && !in.sources.empty() &&
        in.sources.size() < 4) {
      const Value result = gathered(in, source(in, in.sources.size() - 1), lanes, lanes[0]);
      std::ranges::for_each(lanes, [&](Lane lane) { destination(in.results[0])[lane] = result; });
    }
    merge(ready_[place + 1], lanes);
  }
}

/// For when no thread can run. Returns whether any was waiting.
bool Runner::end_a_wait() {
  if (!exchanging_.empty()) {
    place_ = exchanging_.begin()->first;
    exchange(program_.instructions[place_], {}, false);
    return true;
  }
  for (auto& [name, barrier] : barriers_) {
    if (barrier.waiting.empty()) {
      continue;
    }
    // A plain barrier does not wait for threads that have left.
    std::size_t waiting = 0;
    std::ranges::for_each(barrier.waiting,
                          [&](const auto& group) { waiting += group.second.size(); });
    if (const auto& [place, lanes] = *barrier.waiting.begin();
        barrier.count || waiting < live_count_) {
      report(Event::short_barrier, place, lanes[0], barrier.count.value_or(live_count_),
             barrier.count >= threads_.size() + warp_size);
    }
    release(barrier);
    return true;
  }
  return false;
}

}  // namespace smfit::ptx

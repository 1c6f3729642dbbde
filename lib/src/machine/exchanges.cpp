#include <algorithm>
#include <utility>

#include "machine/runner.hpp"
#include "ptx/arithmetic.hpp"

namespace smfit::ptx {
namespace {

bool moves_values(const Instruction& in) {
  return in.mode >= Mode::up && in.mode <= Mode::indexed;
}

/// Of the source that names the lanes taking part. Old forms have none.
std::size_t mask_position(const Instruction& in) {
  return in.needs_whole_warp()                                 ? SIZE_MAX
         : in.op == Op::warp_barrier || in.mode == Mode::elect ? 0
         : moves_values(in)                                    ? 3
                                                               : 1;
}

std::uint32_t bit_of(Lane lane) {
  return 1U << lane % warp_size;
}

Lane first_of_warp(Lane lane) {
  return static_cast<Lane>(lane - lane % warp_size);
}

std::uint32_t mask_with(std::span<const Lane> warp) {
  std::uint32_t bits = 0;
  std::ranges::for_each(warp, [&](Lane lane) { bits |= bit_of(lane); });
  return bits;
}

template <class Visit>
void for_each_warp(const Lanes& lanes, const Visit& visit) {
  for (auto first = lanes.begin(); first != lanes.end();) {
    const auto end = std::lower_bound(first, lanes.end(), first_of_warp(*first) + warp_size);
    visit(std::span<const Lane>(std::exchange(first, end), end));
  }
}

}  // namespace

Value Runner::operand_of(Lane lane, std::size_t index) {
  return source(program_.instructions[waiting_pcs_[lane]], index)[lane];
}

std::uint32_t Runner::mask_of(Lane lane) {
  const Instruction& in = program_.instructions[waiting_pcs_[lane]];
  return mask_position(in) < in.sources.size()
             ? static_cast<std::uint32_t>(operand_of(lane, mask_position(in)).bits)
             : UINT32_MAX;
}

std::uint32_t Runner::live_lanes_beside(Lane lane) const {
  std::uint32_t live = 0;
  for (Lane one = first_of_warp(lane); one < first_of_warp(lane) + warp_size; ++one) {
    live |= one < threads_.size() && !has_left_[one] ? bit_of(one) : 0;
  }
  return live;
}

void Runner::exchange(const Instruction& in, const Lanes& lanes) {
  Lanes here = lanes;
  if (const auto earlier = exchanging_.extract(pc_)) {
    merge(here, earlier.mapped());
  }
  steps_ += 3 * std::ssize(here);
  Lanes done;
  for_each_warp(here, [&](std::span<const Lane> warp) {
    std::uint32_t awaited = 0;
    if ((mask_position(in) < in.sources.size() || in.needs_whole_warp()) &&
        warp.size() < warp_size) {
      std::ranges::for_each(warp, [&](Lane lane) { awaited |= mask_of(lane); });
      awaited &= live_lanes_beside(warp[0]) & ~mask_with(warp);
    }
    if (awaited == 0) {
      meet_in_warp(warp);
    }
    Lanes& next = awaited != 0 ? exchanging_[pc_] : done;
    next.insert(next.end(), warp.begin(), warp.end());
  });
  if (in.mode == Mode::group_product) {
    multiply_in_groups(in, done);
  }
  if (!done.empty()) {
    std::ranges::for_each(in.results, [&](int result) { mark_chosen(result, done); });
    merge(ready_[pc_ + 1], done);
  }
}

/// They may wait at different instructions, of one kind.
void Runner::meet_in_warp(std::span<const Lane> lanes) {
  const Instruction& in = program_.instructions[waiting_pcs_[lanes[0]]];
  const std::uint32_t present = mask_with(lanes);
  const auto existing =
      static_cast<std::uint32_t>(low_bits(threads_.size() - first_of_warp(lanes[0])));
  const std::uint32_t live = lanes.size() == warp_size ? present : live_lanes_beside(lanes[0]);
  std::uint32_t met = in.mode == Mode::active_mask ? present : 0;
  for (const Lane lane : lanes) {
    const std::uint32_t mask = mask_of(lane);
    if ((mask & bit_of(lane)) == 0) {
      report(Event::outside_mask, waiting_pcs_[lane], lane, mask,
             !is_in_doubt(lane) && operand_of(lane, mask_position(in)).traits == 0);
    } else if ((met & bit_of(lane)) == 0) {
      met |= mask;
      trace_.may_miss_faults |= std::ranges::any_of(lanes, [&](Lane other) {
        return ((mask & bit_of(other)) != 0 || (mask_of(other) & mask) != 0) &&
               mask_of(other) != mask;
      });
      // What lanes of the mask did before they left is taken to be in order too.
      const bool is_whole = present == live && (mask & existing) == existing;
      trace_.may_miss_faults |= !is_whole || live != existing;
      ordering_.lanes_meet(lane / warp_size, mask & present, is_whole, in.op == Op::warp_barrier,
                           machine_.clock_);
    }
  }
  if (in.needs_whole_warp()) {
    use_whole_warp(in, lanes);
  } else if (!in.results.empty()) {
    exchange_in_warp(in, lanes, present);
  }
}

void Runner::exchange_in_warp(const Instruction& in, std::span<const Lane> lanes,
                              std::uint32_t present) {
  std::array<std::pair<Value, Value>, warp_size> results;
  std::optional<std::uint32_t> last_mask;
  for (std::size_t index = 0; index < lanes.size(); ++index) {
    const Lane lane = lanes[index];
    if (moves_values(in)) {
      results.at(index) = shuffled(in, lane, present);
    } else if (in.mode == Mode::active_mask) {
      results.at(index).first = {present, 0, is_in_doubt(lane) ? trait::chosen : Traits{}};
    } else if (in.mode == Mode::elect) {
      const int leader = std::countr_zero(present & mask_of(lane));
      results.at(index) = {{at(leader)}, {lane % warp_size == leader ? 1U : 0U}};
    } else if (const std::uint32_t mask = present & mask_of(lane);
               std::exchange(last_mask, mask) == mask && in.mode != Mode::match) {
      results.at(index) = results.at(index - 1);
    } else {
      Lanes from;
      std::ranges::copy_if(lanes, std::back_inserter(from),
                           [&](Lane one) { return (mask & bit_of(one)) != 0; });
      results.at(index).first = gathered(in, 0, from, lane);
    }
  }
  // Other data would choose another lane, so all of them matter.
  if (moves_values(in) && std::ranges::any_of(lanes, [&](Lane lane) {
        return operand_of(lane, 1).is(trait::data) || operand_of(lane, 2).is(trait::data);
      })) {
    std::uint32_t digest = 0;
    for (const Lane lane : lanes) {
      digest = hashed(digest, fingerprint_of(operand_of(lane, 0), in.type));
    }
    trace_.decisions.push_back(digest);
  }
  for (std::size_t index = 0; index < lanes.size(); ++index) {
    const std::vector<int>& own = program_.instructions[waiting_pcs_[lanes[index]]].results;
    if (!own.empty()) {
      destination(own[0])[lanes[index]] = results.at(index).first;
    }
    if (own.size() > 1) {
      destination(own[1])[lanes[index]] = results.at(index).second;
    }
  }
}

/// The value, and whether its lane was in range.
std::pair<Value, Value> Runner::shuffled(const Instruction& in, Lane lane, std::uint32_t present) {
  Value choice = operand_of(lane, 1);
  choice.inherit(operand_of(lane, 2));
  const std::uint64_t limits = operand_of(lane, 2).bits;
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
  Value value = is_present ? operand_of(from, 0) : Value{0, 0, trait::invented};
  if (!is_present) {
    trace_.reads_unwritten = true;
    const bool is_certain = (from >= threads_.size() || has_left_[from]) && !is_in_doubt(lane) &&
                            (from >= threads_.size() || doubt_until_[from] == 0);
    undefined_reads_.try_emplace(
        pc_, lane,
        Finding{Event::absent_lane, pc_, threads_[lane], at(from % warp_size), is_certain});
    value.inherit({.traits = trait::undefined, .origin = static_cast<std::uint16_t>(pc_)});
  }
  std::pair results(value, Value{is_in_range ? 1U : 0U});
  for (Value* const result : {&results.first, &results.second}) {
    if (choice.is(trait::data)) {
      result->fingerprint = fingerprint_of(*result, in.type);
      result->traits |= trait::fingerprinted;
    }
    result->inherit(choice);
  }
  results.first.traits |= trait::exchanged;
  return results;
}

/// A vote, a match or a reduction over the values of some threads, as `lane` sees it.
Value Runner::gathered(const Instruction& in, std::size_t index, const Lanes& from, Lane lane) {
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
    Value part = operand_of(other, index);
    if (in.mode == Mode::match || in.mode == Mode::uniform) {
      part = apply(Op::compare, in.source_type, part, operand_of(lane, index));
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
    barrier.arrivals[*first / warp_size] = machine_.clock_;
    merge(in.mode == Mode::arrive ? ready_[pc_ + 1] : barrier.waiting[pc_], {first, end});
    first = end;
  }
  for (auto& [name, barrier] : barriers_) {
    if (barrier.count && barrier.arrivals.size() * warp_size >= *barrier.count) {
      if (barrier.arrivals.size() * warp_size > *barrier.count) {
        report(Event::crowded_barrier, pc_, lanes[0], *barrier.count, true);
      }
      release(barrier);
    }
  }
}

/// Threads may meet at different barriers, as long as all pass equally many.
void Runner::match_barriers(const Barrier& barrier) {
  trace_.trusts.parted_barriers |= barrier.waiting.size() > 1;
  if (parted_ && live_count_ < parted_->second) {
    trace_.findings.try_emplace({Event::mismatched_barrier, parted_->first.pc}, parted_->first);
  } else if (!parted_ && barrier.waiting.size() > 1) {
    const auto& [pc, lanes] = *barrier.waiting.begin();
    const auto& [other_pc, others] = *barrier.waiting.rbegin();
    parted_ = {
        {Event::mismatched_barrier, pc, threads_[lanes[0]], 0,
         !trace_.is_forced && !is_in_doubt_at(pc, lanes[0]) && !is_in_doubt_at(other_pc, others[0]),
         std::pair(other_pc, threads_[others[0]])},
        live_count_};
  }
}

void Runner::release(Barrier& barrier) {
  failed_waits_ = 0;
  std::vector<std::size_t> warps;
  for (const auto& [pc, lanes] : barrier.waiting) {
    for_each_warp(lanes, [&](std::span<const Lane> warp) { warps.push_back(warp[0] / warp_size); });
  }
  if (!barrier.count) {
    match_barriers(barrier);
  }
  if (!barrier.count ||
      (warps.size() * warp_size >= threads_.size() && barrier.waiting.size() == 1)) {
    // What threads did before they left is taken to be in order too.
    trace_.may_miss_faults |= barrier.waiting_count() < threads_.size();
    ordering_.block_meets(machine_.clock_);
  } else {
    trace_.may_miss_faults = true;
    ordering_.warps_meet(barrier.arrivals, warps);
  }
  for (const auto& [pc, lanes] : std::exchange(barrier, {}).waiting) {
    const Instruction& in = program_.instructions[pc];
    if (in.mode == Mode::reduce && !in.results.empty() && !in.sources.empty() &&
        in.sources.size() < 4) {
      const Value result = gathered(in, in.sources.size() - 1, lanes, lanes[0]);
      std::ranges::for_each(lanes, [&](Lane lane) { destination(in.results[0])[lane] = result; });
    }
    merge(ready_[pc + 1], lanes);
  }
}

/// For when no thread can run. Returns whether any was waiting.
bool Runner::end_a_wait() {
  if (!exchanging_.empty()) {
    pc_ = exchanging_.begin()->first;
    Lanes alike;
    std::erase_if(exchanging_, [&](const auto& group) {
      const bool is_alike =
          program_.instructions[group.first].spelling == program_.instructions[pc_].spelling;
      if (is_alike) {
        merge(alike, group.second);
        merge(ready_[group.first + 1], group.second);
      }
      return is_alike;
    });
    trace_.may_miss_faults = true;  // and a lane that never comes
    for_each_warp(alike, [&](std::span<const Lane> warp) { meet_in_warp(warp); });
    return true;
  }
  for (auto& [name, barrier] : barriers_) {
    if (barrier.waiting.empty()) {
      continue;
    }
    // A plain barrier does not wait for threads that have left.
    if (const auto& [pc, lanes] = *barrier.waiting.begin();
        barrier.count || barrier.waiting_count() < live_count_) {
      report(Event::short_barrier, pc, lanes[0], barrier.count.value_or(live_count_),
             barrier.count >= threads_.size() + warp_size);
    }
    release(barrier);
    return true;
  }
  return false;
}

}  // namespace smfit::ptx

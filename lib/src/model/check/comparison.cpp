// Where no rule proves two launches the same, parts of them that should match are run: the same
// threads, the same blocks, the rounds of a grid-stride loop, or the blocks that write the same
// addresses.
#include "model/check/comparison.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include <fmt/format.h>

#include "model/check/effects.hpp"
#include "model/check/placement.hpp"
#include "model/check/prove.hpp"
#include "model/check/wording.hpp"
#include "model/check/work_end.hpp"
#include "model/geometry.hpp"

namespace smfit::checking {
namespace {

// In steps.
constexpr double cheap_whole_steps = 400'000;
constexpr double most_whole_steps = 30'000'000;
constexpr double most_cover_steps = 5'000'000;
constexpr std::int64_t ample_steps = 2'000'000;

Side unblocked_side(const ptx::ShapeUse& use, const Side& side) {
  const Geometry geometry = unblocked(use, side.geometry);
  return {geometry, detail::divide_up(side.block_steps,
                                      volume(side.geometry.block) / volume(geometry.block))};
}

/// So many blocks of the old launch, along each axis, match so many of the new.
struct Pairing {
  Dim3 old_blocks;
  Dim3 new_blocks;

  friend bool operator==(const Pairing&, const Pairing&) = default;
};

std::vector<Pairing> pairings_of(const ptx::ShapeUse& use, const Geometry& a, const Geometry& b) {
  std::array<Pairing, 4>
      pairings;  // by threads, by the grids' ratio, by blocks, and by warps along x
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const auto set = [&](Pairing& pairing, std::int64_t old_share, std::int64_t new_share) {
      along(pairing.old_blocks, axis) = new_share / std::gcd(old_share, new_share);
      along(pairing.new_blocks, axis) = old_share / std::gcd(old_share, new_share);
    };
    if (use.axes.at(axis).global_index) {
      set(pairings[0], along(a.block, axis), along(b.block, axis));
    }
    const auto misfit = [&](const std::pair<std::int64_t, std::int64_t>& shares) {
      return std::abs(std::log(real_volume({along(a.grid, axis), shares.first}) /
                               real_volume({along(b.grid, axis), shares.second})));
    };
    const auto [old_share, new_share] =
        std::ranges::min({std::pair<std::int64_t, std::int64_t>{1, 1},
                          {a.block.x, b.block.x},
                          {a.block.y, b.block.y},
                          {a.block.z, b.block.z},
                          {volume(a.block), volume(b.block)}},
                         {}, misfit);
    set(pairings[1], old_share, new_share);
    set(pairings[3], axis == 0 ? volume(a.block) : 1, axis == 0 ? volume(b.block) : 1);
  }
  std::vector<Pairing> distinct;
  std::ranges::copy_if(pairings, std::back_inserter(distinct), [&](const Pairing& pairing) {
    return std::ranges::count(distinct, pairing) == 0;
  });
  return distinct;
}

class Comparer {
 public:
  Comparer(Sampler& sampler, const Side& old_side, const Side& new_side)
      : sampler_(sampler),
        use_(sampler.analysis.shape_use),
        old_(unblocked_side(use_, old_side)),
        new_(unblocked_side(use_, new_side)) {}

  ResultComparison compare(bool do_threads_agree) && {
    drop_repeats();
    if (do_threads_agree && are_extra_blocks_idle()) {
      // Which threads are idle may rest on where the buffers lie.
      is_exhaustive_ &=
          threads_of(old_.geometry) == threads_of(new_.geometry) ||
          !rests_on_placement(sampler_.analysis.program, sampler_.inputs, sampler_.new_trace());
      return {SameResult::same, is_exhaustive_ ? Basis::proved : Basis::sampled};
    }
    sampler_.options.renews_memory = true;
    bool is_same = run_parts();
    // A branch that made-up data always sent one way is now and then sent the other.
    for (int round = 0; is_same && add_flips(); ++round) {
      is_same = round < 3 && run_parts();
      witness_.reset();
    }
    // Other data may send all threads one way, and fill a queue or reach a block's edge.
    for (const bool way : {true, false}) {
      if (is_same && !outcomes_.empty()) {
        sampler_.options.forced = way;
        is_same = run_parts();
        witness_.reset();
      }
    }
    sampler_.options = {};
    if (is_same && !doubt_.empty()) {
      return {SameResult::unknown, Basis::sampled, doubt_};
    }
    if (is_same) {
      return {SameResult::same,
              is_exhaustive_ && are_literally_same() ? Basis::proved : Basis::sampled};
    }
    if (!witness_) {
      return {
          SameResult::unknown, Basis::sampled,
          ran_out_
              ? "Too much of both launches would have to be run to compare them. A "
                "smaller problem may settle it"
              : "The two launches compute their results differently, and no difference showed on "
                "made-up data. `smfit tune` compares them on the program's own"};
    }
    return {SameResult::differs, Basis::sampled, *witness_};
  }

 private:
  [[nodiscard]] static double steps_of(const Side& side, const Dim3& blocks) {
    return real_volume(blocks) * static_cast<double>(std::max<std::int64_t>(side.block_steps, 100));
  }

  bool can_afford(double steps) {
    ran_out_ |= steps > static_cast<double>(sampler_.steps_left);
    return steps <= static_cast<double>(sampler_.steps_left);
  }

  /// Runs both whole once more, with fingerprints that only the very same expressions share.
  bool are_literally_same() {
    sampler_.options.is_literal = true;
    Trace old_trace = run(old_.geometry, points_between({0, 0, 0}, old_.geometry.grid));
    Trace new_trace = run(new_.geometry, points_between({0, 0, 0}, new_.geometry.grid));
    sampler_.options = {};
    const Difference difference = difference_between(old_trace, new_trace, true);
    const auto is_settled = [&](const Trace& trace) {
      bool has_open_value = false;
      trace.global.for_each([&](std::uint64_t /*address*/, const ptx::Cell& cell) {
        has_open_value |= cell.value.is(ptx::trait::unsteady & ~ptx::trait::data);
      });
      return !has_open_value && stands_for_all_runs(sampler_, trace);
    };
    return difference.is_none && difference.has_same_bits && is_settled(old_trace) &&
           is_settled(new_trace);
  }

  bool add_flips() {
    const std::size_t before = sampler_.options.flipped.size();
    for (const auto& [pc, outcomes] : outcomes_) {
      if (!outcomes.has_held || !outcomes.has_failed) {
        sampler_.options.flipped.try_emplace(pc, outcomes.condition);
      }
    }
    return sampler_.options.flipped.size() > before;
  }

  Trace run(const Geometry& geometry, std::span<const Dim3> blocks) {
    Trace trace = sampler_.trace_of(geometry, blocks);
    take_note_of(trace);
    return trace;
  }

  void take_note_of(const Trace& trace) {
    for (const auto& [pc, outcomes] : trace.outcomes) {
      ptx::Outcomes& known = outcomes_.try_emplace(pc, outcomes).first->second;
      known.has_held |= outcomes.has_held;
      known.has_failed |= outcomes.has_failed;
    }
    ran_out_ |= !trace.is_finished;
    is_exhaustive_ &= !trace.data_steers;
    if (trace.uses_block_flag) {
      doubt_ =
          "Its threads' data sets a flag or a count for their block, so other data may show a "
          "difference";
    } else if ((trace.scatters || (trace.gathered_buffers & trace.stored_buffers).any()) &&
               is_made_parallel()) {
      doubt_ =
          "The old launch does in order what the new one does at once, and data decides whether "
          "threads then meet at an address";
    }
  }

  /// One thread's loop, or one block's barriers, kept an order that the new launch lacks.
  [[nodiscard]] bool is_made_parallel() const {
    const bool has_barrier = std::ranges::count(sampler_.analysis.program.instructions,
                                                ptx::Op::barrier, &ptx::Instruction::op) > 0;
    return std::ranges::any_of(std::array{0U, 1U, 2U}, [&](std::size_t axis) {
      const auto splits = [&](Dim3 Geometry::* level) {
        return along(old_.geometry.*level, axis) == 1 && along(new_.geometry.*level, axis) > 1;
      };
      const ptx::AxisUse& use = use_.axes.at(axis);
      return (splits(&Geometry::grid) && (has_barrier || use.grid_size || use.span)) ||
             (splits(&Geometry::block) && (use.block_size || use.span));
    });
  }

  /// One may lie in a block, or on a path, that the launch's survey did not reach.
  static bool adds_no_fault(const Trace& old_trace, const Trace& new_trace) {
    return std::ranges::all_of(new_trace.findings, [&](const auto& one) {
      return old_trace.findings.contains(one.first);
    });
  }

  Difference run_both(const Geometry& a, std::span<const Dim3> old_blocks, const Geometry& b,
                      std::span<const Dim3> new_blocks, bool is_whole = false) {
    Trace old_trace = run(a, old_blocks);
    Trace new_trace = run(b, new_blocks);
    Difference difference = difference_between(old_trace, new_trace, is_whole);
    difference.is_none &= adds_no_fault(old_trace, new_trace);
    return difference;
  }

  [[nodiscard]] Writers& writers_of(bool is_old) {
    std::optional<Writers>& writers = writers_.at(is_old ? 0 : 1);
    const Geometry& geometry = (is_old ? old_ : new_).geometry;
    return writers ? *writers : writers.emplace(sampler_, geometry, Dim3{0, 0, 0}, geometry.grid);
  }

  /// A cell that only one launch was seen to write is a witness if no thread of the other can,
  /// apart from those of `idle_blocks`, which were run and did not.
  void seek_witness(const Difference& difference, std::span<const Dim3> idle_blocks = {}) {
    const auto element = [&](const Witness& cell) {
      return describe_address(sampler_, cell.address, cell.pc);
    };
    if (const std::optional<Witness>& lone = difference.lone; difference.unlike) {
      witness_ = "The two launches leave different values in " + element(*difference.unlike);
    } else if (lone && writers_of(!lone->is_of_old).of(lone->address, idle_blocks).is_none) {
      witness_ = fmt::format("Only the {} launch writes {}", lone->is_of_old ? "old" : "new",
                             element(*lone));
    }
  }

  /// Those that only one launch has. Any that may not be are kept, to be run.
  bool are_extra_blocks_idle() {
    for (const auto& [own, other] : {std::pair(&old_, &new_), {&new_, &old_}}) {
      for (const Dim3& block :
           busy_extra_blocks(sampler_, own->geometry, other->geometry, Deed::write)) {
        extra_blocks_.push_back(block);
        if (const Trace trace = run(own->geometry, {&block, 1});
            !trace.outcomes.empty() || trace.may_search) {
          doubt_ = "Whether the threads that only one launch has do any work depends on data";
        }
      }
    }
    return extra_blocks_.empty();
  }

  /// Blocks that cannot tell one another apart all do the same, so one more is as good as many,
  /// unless they count with atomics.
  void drop_repeats() {
    const bool counts =
        std::ranges::any_of(sampler_.analysis.program.instructions, [](const ptx::Instruction& in) {
          return in.op == ptx::Op::atomic && in.may_access_global();
        });
    for (std::size_t axis = 0; axis < 3 && !counts; ++axis) {
      const auto reads = [&](int first) {
        return reads_register(sampler_.analysis.program, first + static_cast<int>(axis));
      };
      std::int64_t& a = along(old_.geometry.grid, axis);
      std::int64_t& b = along(new_.geometry.grid, axis);
      if (a != b && !reads(ptx::block_index) && !reads(ptx::grid_size)) {
        const auto [fewer, more] = a < b ? std::tie(a, b) : std::tie(b, a);
        fewer = std::min<std::int64_t>(fewer, 2);
        more = fewer + 1;
        is_exhaustive_ = false;
      }
    }
  }

  bool run_parts() {
    const double whole_steps =
        steps_of(old_, old_.geometry.grid) + steps_of(new_, new_.geometry.grid);
    if (whole_steps > cheap_whole_steps) {
      const bool strides = std::ranges::any_of(
          std::array{0U, 1U, 2U}, [&](std::size_t axis) { return stride_differs(axis); });
      if (parts_match(old_, new_) || (!witness_ && strides && rounds_match()) ||
          (!witness_ && covers(true) && covers(false) && !rounds_interact_)) {
        is_exhaustive_ = false;
        return true;
      }
      ran_out_ |= whole_steps > most_whole_steps;
      if (witness_ || whole_steps > most_whole_steps || !can_afford(whole_steps)) {
        return false;
      }
    }
    const Difference difference =
        run_both(old_.geometry, points_between({0, 0, 0}, old_.geometry.grid), new_.geometry,
                 points_between({0, 0, 0}, new_.geometry.grid), true);
    seek_witness(difference);
    return difference.is_none;
  }

  [[nodiscard]] bool stride_differs(std::size_t axis) const {
    const ptx::AxisUse& use = use_.axes.at(axis);
    return (use.span &&
            along(threads_of(old_.geometry), axis) != along(threads_of(new_.geometry), axis)) ||
           (use.grid_size && along(old_.geometry.grid, axis) != along(new_.geometry.grid, axis));
  }

  /// The parts worth running: the first, the middle, wherever either grid or its work ends, and
  /// wherever threads start to act otherwise.
  std::vector<Dim3> sample_parts(const Side& a, const Side& b, const Pairing& pairing) {
    const auto part_of = [](const Dim3& block, const Dim3& blocks) {
      return per_axis(block, blocks, std::divides{});
    };
    const Dim3 edge = part_of(last_at_work(sampler_, a.geometry).block, pairing.old_blocks);
    const Dim3 middle = part_of(edge, {2, 2, 2});
    const Dim3 old_last = part_of(last_of(a.geometry.grid), pairing.old_blocks);
    const Dim3 new_last = part_of(last_of(b.geometry.grid), pairing.new_blocks);
    const Dim3 last =
        per_axis(old_last, new_last, [](auto one, auto other) { return std::max(one, other); });
    const Dim3 past =
        per_axis(count_up_to(per_axis(old_last, new_last, detail::least<std::int64_t>)), last,
                 detail::least<std::int64_t>);
    std::vector<Dim3> parts;
    const auto add = [&](const Dim3& part) {
      if (std::ranges::count(parts, part) == 0) {
        parts.push_back(part);
      }
    };
    add({0, 0, 0});
    add(edge);
    std::ranges::for_each(extra_blocks_,
                          [&](const Dim3& block) { add(part_of(block, pairing.old_blocks)); });
    for (const Dim3& end : {old_last, new_last, past, middle}) {
      for (std::size_t axis = 0; axis < 3; ++axis) {
        Dim3 part = middle;
        along(part, axis) = along(end, axis);
        if (along(old_last, axis) != along(new_last, axis) ||
            along(end, axis) != along(edge, axis) || along(middle, axis) > 0) {
          add(part);
        }
      }
    }
    Coordinates turns;
    for (const auto& [side, blocks] :
         {std::pair(&a, pairing.old_blocks), {&b, pairing.new_blocks}}) {
      const Coordinates own = sampler_.turning_blocks(side->geometry);
      for (std::size_t axis = 0; axis < 3; ++axis) {
        for (const std::int64_t block : own.at(axis)) {
          turns.at(axis).push_back(block / along(blocks, axis));
        }
      }
    }
    const double part_steps = steps_of(a, pairing.old_blocks) + steps_of(b, pairing.new_blocks);
    std::ranges::for_each(
        thinned(points_of(turns), std::llround(std::clamp(ample_steps / part_steps, 8.0, 256.0))),
        add);
    return parts;
  }

  [[nodiscard]] static std::vector<Dim3> blocks_in(const Side& side, const Dim3& part,
                                                   const Dim3& blocks) {
    const Dim3 first = per_axis(part, blocks, std::multiplies{});
    return points_between(first, per_axis(per_axis(first, blocks, std::plus{}), side.geometry.grid,
                                          detail::least<std::int64_t>));
  }

  bool pairing_matches(const Side& a, const Side& b, Pairing pairing) {
    // Single threads would be too thin a sample.
    const std::int64_t width =
        volume(a.geometry.block) == 1 && volume(b.geometry.block) == 1 ? 4 : 1;
    pairing.old_blocks.x *= width;
    pairing.new_blocks.x *= width;
    const double part_steps =
        steps_of(a, per_axis(pairing.old_blocks, a.geometry.grid, detail::least<std::int64_t>)) +
        steps_of(b, per_axis(pairing.new_blocks, b.geometry.grid, detail::least<std::int64_t>));
    for (const Dim3& part : sample_parts(a, b, pairing)) {
      if (!can_afford(part_steps)) {
        return false;
      }
      const Difference difference = run_both(a.geometry, blocks_in(a, part, pairing.old_blocks),
                                             b.geometry, blocks_in(b, part, pairing.new_blocks));
      if (!difference.is_none) {
        // Other sides only stand for the two launches.
        seek_witness(&a == &old_ ? difference : Difference{.unlike = difference.unlike});
        return false;
      }
    }
    return true;
  }

  bool parts_match(const Side& a, const Side& b) {
    return std::ranges::any_of(
        pairings_of(use_, a.geometry, b.geometry),
        [&](const Pairing& pairing) { return !witness_ && pairing_matches(a, b, pairing); });
  }

  /// For blocks that overlap, or whose shares have no plain ratio: what a few blocks of one launch
  /// store, the other launch stores too.
  bool covers(bool is_old) {
    const auto [own, other] = is_old ? std::tie(old_, new_) : std::tie(new_, old_);
    const auto at_work = [&](const Side& side) {
      return count_up_to(last_at_work(sampler_, side.geometry).block);
    };
    // Enough to span a border between the other's blocks, where work could be dropped.
    const Dim3 reach = per_axis(at_work(own), at_work(other), [](auto count, auto other_count) {
      return count == other_count ? 0 : detail::divide_up(count, other_count);
    });
    for (const Dim3& block : sample_parts(own, own, {})) {
      const Dim3 first = per_axis(
          block, reach, [](auto index, auto back) { return index - std::min(index, back); });
      const Dim3 end = per_axis(count_up_to(per_axis(first, reach, std::plus{})), own.geometry.grid,
                                detail::least<std::int64_t>);
      const double steps = steps_of(own, per_axis(end, first, std::minus{}));
      if (steps > most_cover_steps || !can_afford(2 * steps) ||
          !is_covered(run(own.geometry, points_between(first, end)), is_old)) {
        return false;
      }
    }
    return true;
  }

  /// Runs the blocks of the other launch that may write what `few` has written.
  bool is_covered(Trace few, bool is_old) {
    constexpr std::size_t most_misses = 2;
    const Side& other = is_old ? new_ : old_;
    Trace more = sampler_.new_trace();
    std::vector<Dim3> done;
    std::vector<Dim3> misses;
    for (const std::uint64_t address : results_of(few)) {
      for (misses.clear(); !more.global.find(address).is_written() && more.is_finished &&
                           misses.size() <= most_misses && can_afford(steps_of(other, {}));) {
        const std::optional<Thread> writer = writers_of(!is_old).of(address, misses).thread;
        if (!writer) {
          break;
        }
        if (std::ranges::count(done, misses.emplace_back(writer->block)) == 0) {
          sampler_.run_blocks(other.geometry, {&done.emplace_back(writer->block), 1}, more);
        }
      }
      if (!more.global.find(address).is_written()) {
        break;
      }
    }
    take_note_of(more);
    const Difference difference = difference_within(few, more, is_old);
    seek_witness(difference, misses);
    return difference.is_none && (is_old || adds_no_fault(more, few));
  }

  /// Each launch is compared with a longer one in which no thread loops, and then those two.
  bool rounds_match() {
    std::array sides{old_, new_};
    for (Side& side : sides) {
      for (std::size_t axis = 0; axis < 3; ++axis) {
        if (stride_differs(axis) && !unroll(side, axis)) {
          return false;
        }
      }
    }
    return parts_match(sides[0], sides[1]);
  }

  bool unroll(Side& side, std::size_t axis) {
    const std::int64_t blocks = along(side.geometry.grid, axis);
    Side longer = side;
    const Ray ray{middle_of(side.geometry), &Thread::block, axis};
    std::int64_t rounds = 0;
    for (const Thread& start : {Thread{}, ray.start}) {
      const std::optional<std::int64_t> end =
          end_of_work(sampler_, side.geometry, {start, ray.level, axis}, 0);
      rounds = std::max(rounds, detail::divide_up(end.value_or(0), blocks));
    }
    if (rounds <= 1) {
      return true;
    }
    along(longer.geometry.grid, axis) = blocks * rounds;
    longer.block_steps = side.block_steps / rounds + 30 * volume(side.geometry.block);
    const std::int64_t tail = along(last_at_work(sampler_, longer.geometry).block, axis) % blocks;
    std::set positions{std::int64_t{0}, tail, blocks - 1};
    // A round that acts otherwise may change what its thread does in later ones.
    const Coordinates turns = sampler_.turning_blocks(longer.geometry);
    for (const std::int64_t turn : turns.at(axis)) {
      if (constexpr std::size_t most_positions = 12; positions.size() < most_positions) {
        positions.insert(turn % blocks);
      }
    }
    for (const std::int64_t position : positions) {
      const Dim3 block = ray.at(position).block;
      std::vector<Dim3> unrolled;
      for (std::int64_t round = 0;
           round < rounds && can_afford(steps_of(longer, {rounds}) + steps_of(side, {})); ++round) {
        unrolled.push_back(ray.at(position + round * blocks).block);
      }
      if (unrolled.empty()) {
        return false;
      }
      if (!run_both(side.geometry, {&block, 1}, longer.geometry, unrolled).is_none) {
        rounds_interact_ = true;
        return false;
      }
    }
    side = longer;
    return true;
  }

  Sampler& sampler_;
  const ptx::ShapeUse& use_;
  Side old_;
  Side new_;
  std::array<std::optional<Writers>, 2> writers_;  ///< of the old launch and the new
  std::vector<Dim3> extra_blocks_;
  std::map<std::size_t, ptx::Outcomes> outcomes_;
  std::optional<std::string> witness_;
  std::string doubt_;  ///< why runs that match do not show the same result
  bool is_exhaustive_ = true;
  bool ran_out_ = false;
  bool rounds_interact_ = false;  ///< so that a few threads do not stand for the rest
};

}  // namespace

ResultComparison compare_launches(Sampler& sampler, const Side& old_side, const Side& new_side) {
  return Comparer(sampler, old_side, new_side)
      .compare(threads_agree(sampler.analysis.shape_use, old_side.geometry, new_side.geometry));
}

}  // namespace smfit::checking

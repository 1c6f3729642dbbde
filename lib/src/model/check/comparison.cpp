// Both launches are cut into parts that should match: the same threads, the same blocks, or the
// rounds of a grid-stride loop. The launches are the same if the parts are, and a few are run.
#include "model/check/comparison.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include <fmt/format.h>

#include "model/check/effects.hpp"
#include "model/check/wording.hpp"
#include "model/geometry.hpp"

namespace smfit::checking {
namespace {

// In steps.
constexpr double cheap_whole_steps = 400'000;
constexpr double most_whole_steps = 30'000'000;
constexpr double most_cover_steps = 5'000'000;
constexpr std::int64_t ample_steps = 2'000'000;

constexpr std::int64_t most_rim_blocks = 8192;

/// Along an axis on which threads cannot tell where a block ends, each becomes a block of its own.
Side unblocked(const ptx::ShapeUse& use, Side side) {
  Geometry& geometry = side.geometry;
  for (std::size_t axis = 0; axis < 3 && use.threads_are_independent; ++axis) {
    if (const std::int64_t threads = along(threads_of(geometry), axis);
        !use.axes.at(axis).sees_blocks() && threads <= INT32_MAX) {
      along(geometry.grid, axis) = threads;
      side.block_steps =
          detail::divide_up(side.block_steps, std::exchange(along(geometry.block, axis), 1));
    }
  }
  return side;
}

/// So many blocks of the old launch, along each axis, match so many of the new.
struct Cut {
  Dim3 old_blocks;
  Dim3 new_blocks;

  friend bool operator==(const Cut&, const Cut&) = default;
};

std::vector<Cut> cuts_between(const ptx::ShapeUse& use, const Geometry& a, const Geometry& b) {
  std::array<Cut, 4> cuts;  // by threads, by the grids' ratio, by blocks, and by warps along x
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const auto set = [&](Cut& cut, std::int64_t old_share, std::int64_t new_share) {
      along(cut.old_blocks, axis) = new_share / std::gcd(old_share, new_share);
      along(cut.new_blocks, axis) = old_share / std::gcd(old_share, new_share);
    };
    if (use.axes.at(axis).global_index) {
      set(cuts[0], along(a.block, axis), along(b.block, axis));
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
    set(cuts[1], old_share, new_share);
    set(cuts[3], axis == 0 ? volume(a.block) : 1, axis == 0 ? volume(b.block) : 1);
  }
  std::vector<Cut> distinct;
  std::ranges::copy_if(cuts, std::back_inserter(distinct),
                       [&](const Cut& cut) { return std::ranges::count(distinct, cut) == 0; });
  return distinct;
}

class Comparer {
 public:
  Comparer(Bench& bench, const Side& old_side, const Side& new_side)
      : bench_(bench),
        use_(bench.analysis.shape_use),
        old_(unblocked(use_, old_side)),
        new_(unblocked(use_, new_side)) {
    bench_.options.renews_memory = true;
  }

  ResultComparison compare(bool is_proved_within) && {
    if (!is_proved_within) {
      drop_repeats();
    }
    bool is_same = is_proved_within ? rims_are_idle() : run_parts();
    // A branch that made-up data always sent one way is now and then sent the other.
    for (int round = 0; is_same && !is_proved_within && add_flips(); ++round) {
      is_same = round < 3 && run_parts();
      witness_.reset();
    }
    // Other data may send all threads one way, and fill a queue or reach a block's edge.
    for (const bool way : {true, false}) {
      if (is_same && !is_proved_within && !outcomes_.empty()) {
        bench_.options.forced = way;
        is_same = run_parts();
        witness_.reset();
      }
    }
    bench_.options = {};
    if (is_same && !is_proved_within && !doubt_.empty()) {
      return {SameResult::unknown, Basis::sampled, doubt_};
    }
    if (is_same) {
      return {SameResult::same, is_exhaustive_ ? Basis::proved : Basis::sampled};
    }
    if (!witness_) {
      return {SameResult::unknown, Basis::sampled,
              ran_out_ ? "Too much of both launches would have to be run to compare them. A "
                         "smaller problem may settle it"
                       : "The two compute their results in other ways, and no difference showed on "
                         "made-up data. `smfit tune` compares them on the program's own"};
    }
    return {SameResult::differs, Basis::sampled, *witness_};
  }

 private:
  [[nodiscard]] static double steps_of(const Side& side, const Dim3& blocks) {
    return real_volume(blocks) * static_cast<double>(std::max<std::int64_t>(side.block_steps, 100));
  }

  bool can_afford(double steps) {
    ran_out_ |= steps > static_cast<double>(bench_.steps_left);
    return steps <= static_cast<double>(bench_.steps_left);
  }

  bool add_flips() {
    const std::size_t before = bench_.options.flipped.size();
    for (const auto& [place, outcomes] : outcomes_) {
      if (!outcomes.has_held || !outcomes.has_failed) {
        bench_.options.flipped.try_emplace(place, outcomes.condition);
      }
    }
    return bench_.options.flipped.size() > before;
  }

  Trace run(const Geometry& geometry, std::span<const Dim3> blocks) {
    Trace trace = bench_.new_trace();
    bench_.run_blocks(geometry, blocks, trace);
    for (const auto& [place, outcomes] : trace.outcomes) {
      ptx::Outcomes& known = outcomes_.try_emplace(place, outcomes).first->second;
      known.has_held |= outcomes.has_held;
      known.has_failed |= outcomes.has_failed;
    }
    ran_out_ |= !trace.is_finished;
    is_exhaustive_ &= !trace.data_steers;
    if (trace.uses_pooled) {
      doubt_ =
          "Its threads' data sets a flag or a count for their block, so other data may show a "
          "difference";
    } else if ((trace.scatters || (trace.gathered_buffers & trace.stored_buffers).any()) &&
               is_made_parallel()) {
      doubt_ =
          "The old launch does in order what the new one does at once, and data decides whether "
          "threads then meet at an address";
    }
    return trace;
  }

  /// One thread's loop, or one block's barriers, kept an order that the new launch lacks.
  [[nodiscard]] bool is_made_parallel() const {
    const bool has_barrier = std::ranges::count(bench_.analysis.program.instructions,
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

  void accuse(const Witness& witness, bool is_lone) {
    const std::string element = describe_address(bench_, witness.address, witness.place);
    witness_ = is_lone ? fmt::format("Only the {} launch writes {}",
                                     witness.is_of_old ? "old" : "new", element)
                       : fmt::format("The two leave different values in {}", element);
  }

  /// The threads that only one launch has must change nothing.
  bool rims_are_idle() {
    const Dim3 common =
        per_axis(old_.geometry.grid, new_.geometry.grid, detail::least<std::int64_t>);
    const std::vector<Dim3> old_rim = rim_of(old_.geometry, common);
    const std::vector<Dim3> new_rim = rim_of(new_.geometry, common);
    if (old_rim.empty() && new_rim.empty()) {
      return true;
    }
    // First a few, as threads that do have work may have much.
    const auto first = [](const std::vector<Dim3>& rim) {
      return std::span(rim).first(std::min<std::size_t>(rim.size(), 2));
    };
    if (run_both(old_.geometry, first(old_rim), new_.geometry, first(new_rim), true).is_none &&
        run_both(old_.geometry, old_rim, new_.geometry, new_rim, is_exhaustive_).is_none &&
        outcomes_.empty()) {
      return true;
    }
    // They may only repeat the work of those at the edge.
    is_exhaustive_ = false;
    const auto affordable = [&](const Geometry& geometry, std::vector<Dim3> rim) {
      const std::int64_t most = ample_steps / 4 / std::max(old_.block_steps, new_.block_steps);
      if (std::ssize(rim) > most && volume(geometry.block) == 1) {
        std::erase_if(rim,
                      [&](const Dim3& block) { return bench_.activity(geometry, {block}) == 0; });
      }
      return thinned(rim, most);
    };
    std::array rims{affordable(old_.geometry, old_rim), affordable(new_.geometry, new_rim)};
    std::set<std::array<std::int64_t, 3>> edge;
    for (const std::vector<Dim3>& rim : rims) {
      for (const Dim3& block : rim) {
        for (const Dim3& inner :
             {per_axis(block, per_axis(common, {}, std::minus{}), detail::least<std::int64_t>),
              per_axis(block, common, std::modulus{})}) {
          edge.insert({inner.x, inner.y, inner.z});
        }
      }
    }
    for (const auto& [x, y, z] : edge) {
      std::ranges::for_each(rims, [&, block = Dim3{x, y, z}](auto& rim) { rim.push_back(block); });
    }
    Trace old_trace = run(old_.geometry, rims[0]);
    Trace new_trace = run(new_.geometry, rims[1]);
    const Difference difference = difference_between(old_trace, new_trace, true);
    if (difference.unlike) {
      witness_ = fmt::format(
          "Threads that only one of the two has change {}",
          describe_address(bench_, difference.unlike->address, difference.unlike->place));
    }
    return difference.is_none && outcomes_.empty() && adds_no_fault(old_trace, new_trace) &&
           !old_trace.sifts && !new_trace.sifts;
  }

  /// Its blocks outside `common`, or enough of them.
  std::vector<Dim3> rim_of(const Geometry& geometry, const Dim3& common) {
    const double most_blocks = 4096 / real_volume(geometry.block);
    std::vector<Dim3> rim;
    Dim3 end = geometry.grid;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      Dim3 first{0, 0, 0};
      along(first, axis) = along(common, axis);
      const bool is_small = real_volume(per_axis(end, first, std::minus{})) <= most_blocks;
      Coordinates coordinates =
          is_small ? Coordinates() : bench_.turning_blocks(geometry, first, end);
      for (std::size_t other = 0; other < 3 && !is_small; ++other) {
        const std::int64_t low = along(first, other);
        const std::int64_t length = along(end, other) - low;
        for (const std::int64_t step :
             {std::int64_t{0}, std::int64_t{1}, std::int64_t{2}, length / 7, length / 3, length / 2,
              length - 2, length - 1}) {
          coordinates.at(other).push_back(low + std::clamp<std::int64_t>(step, 0, length - 1));
        }
      }
      std::ranges::copy(
          is_small ? points_between(first, end) : thinned(points_of(coordinates), most_rim_blocks),
          std::back_inserter(rim));
      is_exhaustive_ &= is_small;
      along(end, axis) = along(common, axis);
    }
    return rim;
  }

  /// Blocks that cannot tell one another apart all do the same, so one more is as good as many,
  /// unless they count with atomics.
  void drop_repeats() {
    const bool counts =
        std::ranges::any_of(bench_.analysis.program.instructions, [](const ptx::Instruction& in) {
          return in.op == ptx::Op::atomic && in.may_access_global();
        });
    for (std::size_t axis = 0; axis < 3 && !counts; ++axis) {
      const auto reads = [&](int first) {
        return reads_register(bench_.analysis.program, first + static_cast<int>(axis));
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
      if (parts_match(old_, new_, !strides) || (strides && !witness_ && rounds_match())) {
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
    if (difference.unlike) {
      accuse(*difference.unlike, false);
    }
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
  std::vector<Dim3> sample_parts(const Side& a, const Side& b, const Cut& cut) {
    const auto part_of = [](const Dim3& block, const Dim3& blocks) {
      return per_axis(block, blocks, std::divides{});
    };
    const auto last_of = [](const Side& side) {
      return per_axis(side.geometry.grid, {}, std::minus{});
    };
    const Dim3 edge = part_of(bench_.last_at_work(a.geometry).block, cut.old_blocks);
    const Dim3 middle = part_of(edge, {2, 2, 2});
    const Dim3 old_last = part_of(last_of(a), cut.old_blocks);
    const Dim3 new_last = part_of(last_of(b), cut.new_blocks);
    const Dim3 last =
        per_axis(old_last, new_last, [](auto one, auto other) { return std::max(one, other); });
    const Dim3 past = per_axis(
        per_axis(per_axis(old_last, new_last, detail::least<std::int64_t>), {}, std::plus{}), last,
        detail::least<std::int64_t>);
    std::vector<Dim3> parts;
    const auto add = [&](const Dim3& part) {
      if (std::ranges::count(parts, part) == 0) {
        parts.push_back(part);
      }
    };
    add({0, 0, 0});
    add(edge);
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
    for (const auto& [side, blocks] : {std::pair(&a, cut.old_blocks), {&b, cut.new_blocks}}) {
      const Coordinates own = bench_.turning_blocks(side->geometry, {0, 0, 0}, side->geometry.grid);
      for (std::size_t axis = 0; axis < 3; ++axis) {
        for (const std::int64_t block : own.at(axis)) {
          turns.at(axis).push_back(block / along(blocks, axis));
        }
      }
    }
    const double part_steps = steps_of(a, cut.old_blocks) + steps_of(b, cut.new_blocks);
    std::ranges::for_each(
        thinned(points_of(turns), std::llround(std::clamp(ample_steps / part_steps, 8.0, 256.0))),
        add);
    return parts;
  }

  /// With `margin` more parts on each side.
  [[nodiscard]] static std::vector<Dim3> blocks_in(const Side& side, const Dim3& part,
                                                   const Dim3& blocks, std::int64_t margin = 0) {
    const auto bound = [&](std::int64_t shift) {
      return per_axis(per_axis(part, blocks,
                               [&](auto index, auto count) {
                                 return std::max<std::int64_t>(index + shift, 0) * count;
                               }),
                      side.geometry.grid, detail::least<std::int64_t>);
    };
    return points_between(bound(-margin), bound(1 + margin));
  }

  /// A cell that only one launch wrote in a part, and the other's blocks around that part.
  struct Suspicion {
    std::optional<Witness> lone;
    std::vector<Dim3> blocks;
  };

  bool cut_matches(const Side& a, const Side& b, Cut cut, Suspicion& suspicion) {
    // Single threads would be too thin a sample.
    const std::int64_t width =
        volume(a.geometry.block) == 1 && volume(b.geometry.block) == 1 ? 4 : 1;
    cut.old_blocks.x *= width;
    cut.new_blocks.x *= width;
    const double part_steps =
        steps_of(a, per_axis(cut.old_blocks, a.geometry.grid, detail::least<std::int64_t>)) +
        steps_of(b, per_axis(cut.new_blocks, b.geometry.grid, detail::least<std::int64_t>));
    for (const Dim3& part : sample_parts(a, b, cut)) {
      if (!can_afford(part_steps)) {
        return false;
      }
      const Difference difference = run_both(a.geometry, blocks_in(a, part, cut.old_blocks),
                                             b.geometry, blocks_in(b, part, cut.new_blocks));
      if (difference.is_none) {
        continue;
      }
      if (difference.unlike) {
        accuse(*difference.unlike, false);
      }
      suspicion.lone = suspicion.lone ? suspicion.lone : difference.lone;
      if (suspicion.lone && can_afford(8 * part_steps)) {
        std::ranges::copy(suspicion.lone->is_of_old ? blocks_in(b, part, cut.new_blocks, 1)
                                                    : blocks_in(a, part, cut.old_blocks, 1),
                          std::back_inserter(suspicion.blocks));
      }
      return false;
    }
    return true;
  }

  /// With `are_local`, what a block does is near what those beside it do.
  bool parts_match(const Side& a, const Side& b, bool are_local) {
    Suspicion suspicion;
    for (const Cut& cut : cuts_between(use_, a.geometry, b.geometry)) {
      if (cut_matches(a, b, cut, suspicion) || witness_) {
        return !witness_;
      }
    }
    if (covers(a, b, true) && covers(b, a, false)) {
      return true;
    }
    if (const std::optional<Witness>& lone = suspicion.lone;
        are_local && !suspicion.blocks.empty()) {
      const Side& writer = lone->is_of_old ? a : b;
      const Side& other = lone->is_of_old ? b : a;
      if (cells_written(writer) > 1.001 * cells_written(other) &&
          none_writes(other, suspicion.blocks, lone->address)) {
        accuse(*lone, true);
      }
    }
    return false;
  }

  /// For blocks that overlap, or whose shares have no plain ratio: what a few of `a` do is done by
  /// those of `b` that lie as far along its work.
  bool covers(const Side& a, const Side& b, bool is_old) {
    const auto at_work = [&](const Side& side) {
      return per_axis(bench_.last_at_work(side.geometry).block, {}, std::plus{});
    };
    const Dim3 own = at_work(a);
    const Dim3 other = at_work(b);
    const double overlap = std::ceil(real_volume(a.geometry.block) / real_volume(b.geometry.block));
    const auto is_covered = [&](const Dim3& block) {
      std::array<Dim3, 2> inner;
      std::array<Dim3, 2> outer;
      for (std::size_t axis = 0; axis < 3; ++axis) {
        const double ratio =
            static_cast<double>(along(other, axis)) / static_cast<double>(along(own, axis));
        const bool is_alike =
            ratio == 1 && along(a.geometry.block, axis) == along(b.geometry.block, axis);
        // Enough to span a border between the other's blocks, where work could be dropped.
        const auto reach = static_cast<std::int64_t>(is_alike ? 0 : std::ceil(1 / ratio));
        const std::int64_t first = std::max<std::int64_t>(along(block, axis) - reach, 0);
        const std::int64_t end = std::min(first + reach + 1, along(a.geometry.grid, axis));
        const auto image = [&](std::int64_t position, std::int64_t side) {
          const double margin = is_alike ? 0 : overlap + std::ceil(ratio);
          return static_cast<std::int64_t>(
              std::clamp(static_cast<double>(position) * ratio + static_cast<double>(side) * margin,
                         0.0, static_cast<double>(along(b.geometry.grid, axis))));
        };
        along(inner[0], axis) = first;
        along(inner[1], axis) = end;
        along(outer[0], axis) = image(first, -1);
        along(outer[1], axis) = image(end, 1);
      }
      const double steps = steps_of(a, per_axis(inner[1], inner[0], std::minus{})) +
                           steps_of(b, per_axis(outer[1], outer[0], std::minus{}));
      if (steps > most_cover_steps || !can_afford(steps)) {
        return false;
      }
      Trace few = run(a.geometry, points_between(inner[0], inner[1]));
      Trace more = run(b.geometry, points_between(outer[0], outer[1]));
      return is_done_within(few, more) && (is_old || adds_no_fault(more, few));
    };
    return std::ranges::all_of(sample_parts(a, a, {}), is_covered);
  }

  /// If each block at work added as many as one among them adds to those of the block before it.
  double cells_written(const Side& side) {
    const Dim3 last = bench_.last_at_work(side.geometry).block;
    const Dim3 middle = per_axis(last, {2, 2, 2}, std::divides{});
    const Dim3 before{middle.x - 1, middle.y, middle.z};
    const Trace own = run(side.geometry, {&middle, 1});
    const Trace other = run(side.geometry, {&before, middle.x > 0 ? 1U : 0U});
    double cells = 0;
    own.global.for_each([&](std::uint64_t address, const ptx::Cell& cell) {
      cells += cell.is_written() && !other.global.find(address).is_written() ? 1 : 0;
    });
    return cells * real_volume(per_axis(last, {}, std::plus{}));
  }

  bool none_writes(const Side& side, std::vector<Dim3> blocks, std::uint64_t address) {
    blocks.insert(blocks.end(), {Dim3{0, 0, 0}, per_axis(side.geometry.grid, {}, std::minus{})});
    Trace trace = bench_.new_trace();
    bench_.run_blocks(side.geometry, blocks, trace);
    return trace.is_finished && !trace.global.find(address).is_written();
  }

  /// Each launch is compared with a longer one in which no thread loops, and then those two.
  bool rounds_match() {
    std::array sides{old_, new_};
    loops_end_ = true;
    for (Side& side : sides) {
      for (std::size_t axis = 0; axis < 3; ++axis) {
        if (stride_differs(axis) && !unroll(side, axis)) {
          return false;
        }
      }
    }
    return parts_match(sides[0], sides[1], loops_end_);
  }

  bool unroll(Side& side, std::size_t axis) {
    const std::int64_t blocks = along(side.geometry.grid, axis);
    Side longer = side;
    const Ray ray{middle_of(side.geometry), &Thread::block, axis};
    std::int64_t rounds = 0;
    for (const Thread& start : {Thread{}, ray.start}) {
      const std::optional<std::int64_t> end =
          bench_.end_of_work(side.geometry, {start, ray.level, axis}, 0);
      rounds = std::max(rounds, detail::divide_up(end.value_or(0), blocks));
    }
    loops_end_ &= rounds > 0;
    if (rounds <= 1) {
      return true;
    }
    along(longer.geometry.grid, axis) = blocks * rounds;
    longer.block_steps = side.block_steps / rounds + 30 * volume(side.geometry.block);
    const std::int64_t tail = along(bench_.last_at_work(longer.geometry).block, axis) % blocks;
    for (const std::int64_t position : std::set{std::int64_t{0}, tail, blocks - 1}) {
      const Dim3 block = ray.at(position).block;
      std::vector<Dim3> unrolled;
      for (std::int64_t round = 0;
           round < rounds && can_afford(steps_of(longer, {rounds}) + steps_of(side, {})); ++round) {
        unrolled.push_back(ray.at(position + round * blocks).block);
      }
      if (unrolled.empty() ||
          !run_both(side.geometry, {&block, 1}, longer.geometry, unrolled).is_none) {
        return false;
      }
    }
    side = longer;
    return true;
  }

  Bench& bench_;
  const ptx::ShapeUse& use_;
  Side old_;
  Side new_;
  std::map<std::size_t, ptx::Outcomes> outcomes_;
  std::optional<std::string> witness_;
  std::string doubt_;  ///< why runs that match do not show the same result
  bool is_exhaustive_ = true;
  bool ran_out_ = false;
  bool loops_end_ = true;  ///< a guard was found that ends each loop over the grid
};

}  // namespace

bool threads_agree(const ptx::ShapeUse& use, const Geometry& a, const Geometry& b) {
  bool agree = use.threads_are_independent;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const ptx::AxisUse& used = use.axes.at(axis);
    const std::int64_t old_threads = along(threads_of(a), axis);
    const std::int64_t new_threads = along(threads_of(b), axis);
    const bool has_same_block = along(a.block, axis) == along(b.block, axis);
    agree &= (has_same_block ||
              (!used.sees_blocks() && std::max(old_threads, new_threads) <= INT32_MAX)) &&
             ((!used.span && !used.grid_size) || old_threads == new_threads) &&
             (old_threads <= INT32_MAX) == (new_threads <= INT32_MAX);
  }
  return agree;
}

ResultComparison compare_launches(Bench& bench, const Side& old_side, const Side& new_side) {
  return Comparer(bench, old_side, new_side)
      .compare(threads_agree(bench.analysis.shape_use, old_side.geometry, new_side.geometry));
}

}  // namespace smfit::checking

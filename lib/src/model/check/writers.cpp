#include "model/check/writers.hpp"

#include <numeric>

#include "model/geometry.hpp"

namespace smfit::checking {

std::int64_t GridLine::width_in(const Geometry& geometry) const {
  return block_axis ? along(geometry.block, *block_axis) : 1;
}

std::int64_t GridLine::position_of(const Thread& thread, const Geometry& geometry) const {
  return along(thread.block, axis) * width_in(geometry) +
         (block_axis ? along(thread.index, *block_axis) : 0);
}

std::int64_t far_blocks(const Geometry& geometry) {
  return (std::int64_t{1} << 29) / volume(geometry.block);
}

Writers::Writers(const Sampler& sampler, const Geometry& geometry, const Dim3& first,
                 const Dim3& end)
    : program_(sampler.analysis.program) {
  try {
    summary_ =
        summarise(sampler.analysis, sampler.inputs, geometry, first, end, formulas_, budget_);
  } catch (const summary::OutOfReach&) {
    summary_.reset();
  }
}

summary::ConditionId Writers::is_other_block(const Dim3& block) {
  summary::Facts alike;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    alike.push_back(formulas_.equal(summary_.value().block_index.at(axis), along(block, axis)));
  }
  return formulas_.negated(formulas_.all_of(alike));
}

std::optional<Thread> Writers::example(Deed deed, const summary::Facts& facts,
                                       std::optional<std::uint64_t> address) {
  for (const summary::Action& action : summary_.value().actions) {
    const ptx::Instruction& in = program_.instructions[action.pc];
    const bool may_be_global = action.space.value_or(ptx::Space::global) == ptx::Space::global;
    if (deed == Deed::write &&
        (in.op == ptx::Op::load || !in.accesses_memory() || !may_be_global)) {
      continue;
    }
    summary::Facts all = facts;
    all.insert(all.end(), action.path.facts.begin(), action.path.facts.end());
    if (address && !in.is_clipped) {
      // The term has only the address's low bits.
      const summary::Term gap = summary::Term(*address) - action.address;
      const summary::Interval near{in.bytes - summary::two_to(64), summary::two_to(64) - 1};
      all.push_back(formulas_.within(
          near.holds(formulas_.range_of(gap)) ? gap : formulas_.remainder(gap, summary::two_to(64)),
          {0, in.bytes - 1}));
    }
    if (const auto values = formulas_.example_of(all)) {
      return summary_->thread_in(*values);
    }
  }
  return std::nullopt;
}

Writer Writers::find(Deed deed, std::optional<std::uint64_t> address,
                     std::span<const Dim3> left_out) try {
  if (!summary_) {
    return {};
  }
  summary::Facts elsewhere;
  std::ranges::transform(left_out, std::back_inserter(elsewhere),
                         [&](const Dim3& block) { return is_other_block(block); });
  if (const std::optional<Thread> thread = example(deed, elsewhere, address)) {
    return {thread};
  }
  // After a mishap a thread could do what the summary does not have.
  return {.is_none = std::ranges::none_of(summary_->mishaps, [&](const summary::Facts& mishap) {
            return formulas_.example_of(mishap).has_value();
          })};
} catch (const summary::OutOfReach&) {
  return {};
}

std::optional<Thread> Writers::furthest(const GridLine& line, std::int64_t least, std::int64_t end,
                                        const Geometry& launch) try {
  if (!summary_) {
    return std::nullopt;
  }
  const std::array<summary::Term, 3>& block = summary_->block_index;
  const auto [axis, block_axis] = line;
  const std::int64_t width = line.width_in(launch);
  const summary::Term position =
      block.at(axis) * width + (block_axis ? summary_->thread_index.at(*block_axis) : 0);
  summary::Facts facts{formulas_.at_most(least, position), formulas_.at_most(position, end - 1)};
  std::optional<Thread> last = example(Deed::write, facts);
  for (std::size_t other = 0; other < 3 && last; ++other) {
    if (example(Deed::write, {formulas_.at_most(far_blocks(launch), block.at(other))})) {
      facts.push_back(other == axis
                          ? summary::never
                          : formulas_.at_most(block.at(other), along(launch.grid, other) - 1));
    }
  }
  last = last ? example(Deed::write, facts) : last;
  while (last && line.position_of(*last, launch) + 1 < end) {
    const std::int64_t middle = std::midpoint(end, line.position_of(*last, launch));
    facts[0] = formulas_.at_most(middle, position);
    if (const std::optional<Thread> further = example(Deed::write, facts)) {
      last = further;
    } else {
      end = middle;
    }
  }
  return last;
} catch (const summary::OutOfReach&) {
  return std::nullopt;
}

}  // namespace smfit::checking

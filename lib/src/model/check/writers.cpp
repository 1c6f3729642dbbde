#include "model/check/writers.hpp"

#include <numeric>

#include "model/geometry.hpp"

namespace smfit::checking {
namespace {

/// Further along an axis than any guard lets threads through, and short of where an index wraps.
std::int64_t far_blocks(const Geometry& geometry) {
  return (std::int64_t{1} << 29) / volume(geometry.block);
}

}  // namespace

std::int64_t position_of(const Thread& thread, const Geometry& geometry, std::size_t axis,
                         std::optional<std::size_t> block_axis) {
  return block_axis ? along(thread.block, axis) * along(geometry.block, *block_axis) +
                          along(thread.index, *block_axis)
                    : along(thread.block, axis);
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
    if (deed == Deed::write && (in.op == ptx::Op::load || !in.may_access_global())) {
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

std::optional<Thread> Writers::furthest(std::size_t axis, std::optional<std::size_t> block_axis,
                                        std::int64_t least, const Geometry& launch) try {
  if (!summary_) {
    return std::nullopt;
  }
  const std::array<summary::Term, 3>& block = summary_->block_index;
  const std::int64_t width = block_axis ? along(launch.block, *block_axis) : 1;
  const summary::Term position =
      block.at(axis) * width + (block_axis ? summary_->thread_index.at(*block_axis) : 0);
  summary::Facts facts{formulas_.at_most(least, position)};
  std::optional<Thread> last = example(Deed::write, facts);
  for (std::size_t other = 0; other < 3 && last; ++other) {
    if (example(Deed::write, {formulas_.at_most(far_blocks(launch), block.at(other))})) {
      facts.push_back(other == axis
                          ? summary::never
                          : formulas_.at_most(block.at(other), along(launch.grid, other) - 1));
    }
  }
  last = last ? example(Deed::write, facts) : last;
  for (std::int64_t end = far_blocks(launch) * width;
       last && position_of(*last, launch, axis, block_axis) + 1 < end;) {
    const std::int64_t middle = std::midpoint(end, position_of(*last, launch, axis, block_axis));
    facts[0] = formulas_.at_most(middle, position);
    const std::optional<Thread> further = example(Deed::write, facts);
    further ? void(last = further) : void(end = middle);
  }
  return last;
} catch (const summary::OutOfReach&) {
  return std::nullopt;
}

std::optional<Thread> last_writer(Sampler& sampler, const Geometry& geometry, std::size_t axis,
                                  std::optional<std::size_t> block_axis, std::int64_t least) {
  Dim3 end;
  for (std::size_t one = 0; one < 3; ++one) {
    if (reads_register(sampler.analysis.program, ptx::grid_size + static_cast<int>(one))) {
      return std::nullopt;  // a thread outside the grid would see a gridDim that it cannot have
    }
    if (reads_register(sampler.analysis.program, ptx::block_index + static_cast<int>(one))) {
      along(end, one) = far_blocks(geometry) + 1;
    }
  }
  const std::optional<Thread> last =
      along(end, axis) > 1
          ? Writers(sampler, geometry, {0, 0, 0}, end).furthest(axis, block_axis, least, geometry)
          : std::nullopt;
  if (!last) {
    return last;
  }
  Trace trace = sampler.new_trace();
  sampler.run_threads(geometry, {&*last, 1}, trace);
  return trace.stored_buffers.any() && !trace.has(ptx::Event::guess) &&
                 !trace.has(ptx::Event::overflow)
             ? last
             : std::nullopt;
}

}  // namespace smfit::checking

#include "model/search/reshaping.hpp"

#include <algorithm>
#include <numeric>

#include "model/geometry.hpp"

namespace smfit::search {
namespace {

/// Each block takes `share` where it took `old_share`.
GridFormula scaled(std::int64_t old_share, std::int64_t share) {
  return {old_share / std::gcd(old_share, share), share / std::gcd(old_share, share)};
}

/// Whether other arguments could give work to other blocks. Pointers could if they are compared.
bool may_be_sized_by_arguments(const ptx::Analysis& analysis) {
  for (std::size_t index = 0; index < analysis.program.fields.size(); ++index) {
    if (analysis.flow.deciding_registers[ptx::at(analysis.program.fields[index].reg)] &&
        !analysis.indexing.fields[index].is_pointer) {
      return true;
    }
  }
  return std::ranges::any_of(analysis.program.instructions, [](const ptx::Instruction& in) {
    return (in.op == ptx::Op::load && in.space == ptx::Space::parameter) ||
           (in.op == ptx::Op::compare && !in.source_type.is_real() && in.source_type.bits == 64 &&
            std::ranges::count(in.sources, ptx::no_register, &ptx::Operand::reg) == 0);
  });
}

GridFormula formula_along(const Subject& subject, const Proposal& proposal, std::size_t axis) {
  const Launch& old = subject.request.old_launch.value();
  const Dim3& block = proposal.launch.block;
  const ptx::Indexing& indexing = subject.request.code.analysis->indexing;
  const MappedAxis& mapped = subject.mapping.axes.at(axis);
  const std::int64_t old_blocks = along(*old.grid, axis);
  const std::int64_t blocks = along(proposal.launch.grid.value(), axis);
  GridFormula formula;
  if (mapped.block_axis) {
    formula = scaled(along(old.block, *mapped.block_axis), along(block, *mapped.block_axis));
  } else if (mapped.follows_block || (indexing.takes_tickets && axis == 0)) {
    // The one that comes nearest to the proposed grid, without falling short of it.
    formula =
        std::ranges::min({scaled(volume(old.block), volume(block)), scaled(old.block.x, block.x),
                          scaled(old.block.y, block.y), scaled(old.block.z, block.z), formula},
                         {}, [&](const GridFormula& one) {
                           return std::pair(one(old_blocks) < blocks, one(old_blocks));
                         });
  }
  const ptx::GridAxis& indexed = indexing.grid_axes.at(axis);
  const bool takes_any_grid =
      indexed.loops ||
      (!indexing.takes_tickets &&
       (!indexed.is_used || !may_be_sized_by_arguments(*subject.request.code.analysis)));
  // Rounding the old grid up has added less than one of its blocks.
  const bool fits = formula(old_blocks - 1) < blocks && blocks <= formula(old_blocks);
  return takes_any_grid && (!fits || (proposal.waves > 0 && formula(old_blocks) != blocks))
             ? GridFormula{.fixed = blocks}
             : formula;
}

}  // namespace

Reshaping reshaping_to(const Subject& subject, const Launch& launch) {
  const Launch& old = subject.request.old_launch.value();
  Reshaping reshaping{old.block, launch.block};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    reshaping.grid.at(axis).fixed = along(launch.grid.value(), axis);
  }
  const std::int64_t old_bytes = total_bytes(old.dynamic_shared, volume(old.block));
  if (const std::int64_t bytes = total_bytes(launch.dynamic_shared, volume(launch.block));
      bytes != old_bytes) {
    reshaping.dynamic_shared = {old_bytes, bytes};
  }
  return reshaping;
}

Reshaping reshaping_for(const Subject& subject, const Proposal& proposal) {
  Reshaping reshaping = reshaping_to(subject, proposal.launch);
  for (std::size_t axis = 0; axis < 3; ++axis) {
    reshaping.grid.at(axis) = formula_along(subject, proposal, axis);
  }
  return reshaping;
}

}  // namespace smfit::search

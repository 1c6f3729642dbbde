// The rules by which two launches are proved to give one result. docs/soundness.md has the
// argument.
#pragma once

#include "model/check/writers.hpp"

namespace smfit::checking {

/// Whether a thread's work is the same in both, wherever both have that thread.
[[nodiscard]] bool threads_agree(const ptx::ShapeUse& use, const Geometry& a, const Geometry& b);

/// The same threads. Along an axis on which they cannot tell where a block ends, each becomes a
/// block of its own.
[[nodiscard]] Geometry unblocked(const ptx::ShapeUse& use, Geometry geometry);

/// Blocks that `own` has and `other` lacks, and that may do the deed. If there are none, all such
/// blocks are proved to be idle.
[[nodiscard]] std::vector<Dim3> busy_extra_blocks(const Sampler& sampler, const Geometry& own,
                                                  const Geometry& other, Deed deed);

/// Whether both run a grid-stride loop once for each of the same elements. The result is then the
/// same if neither launch has a race or an overflow.
[[nodiscard]] bool elements_agree(const ptx::ShapeUse& use, const Geometry& a, const Geometry& b);

}  // namespace smfit::checking

// Whether two launches of a kernel leave the same in memory.
#pragma once

#include <smfit/check.hpp>

#include "model/check/same_rules.hpp"

namespace smfit::checking {

/// One of the two, and what a block of it takes.
struct Side {
  Geometry geometry;
  std::int64_t block_steps = 0;
};

[[nodiscard]] ResultComparison compare_launches(Sampler& sampler, const Side& old_side,
                                                const Side& new_side);

}  // namespace smfit::checking

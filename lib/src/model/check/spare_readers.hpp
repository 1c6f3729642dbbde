// Where a block has more threads than elements, Triton lets the spare ones load too, and keeps only
// their stores back. What such a thread reads cannot matter.
#pragma once

#include "model/check/sampler.hpp"

namespace smfit::checking {

/// Replaces each race with a thread that has no effect by those that its blocks have without them.
void excuse_spare_readers(Sampler& sampler, const Geometry& geometry, Trace& trace);

}  // namespace smfit::checking

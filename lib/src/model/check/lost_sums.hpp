// The machine reports a partial result that one block leaves unread. Other blocks, and other
// arguments, can show that it was meant to be left.
#pragma once

#include "model/check/sampler.hpp"

namespace smfit::checking {

/// Drops such findings from the trace of those blocks, or makes them uncertain.
void excuse_lost_sums(Sampler& sampler, const Geometry& geometry, std::span<const Dim3> blocks,
                      Trace& trace);

}  // namespace smfit::checking

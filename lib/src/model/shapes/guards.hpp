#pragma once

#include "model/shapes/mapping.hpp"

namespace smfit::shapes {

/// Runs threads at the places where the kernel's own bounds might lie. Where its arguments show
/// that it ends at another of the problem's extents, as when x counts rows, the axis takes that
/// extent. Where a thread past the end would still store, the axis becomes unguarded.
void follow_guards(const ptx::Indexing& indexing, ptx::Prober& prober, Mapping& mapping);

}  // namespace smfit::shapes

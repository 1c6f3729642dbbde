#pragma once

#include "ask/kernel_source.hpp"

namespace smfit {

/// The kernel under the few bounds that change its registers least, for the query's block. Empty
/// if there is no ptxas, or it refuses them.
[[nodiscard]] std::vector<BoundOption> nearest_bounds(const KernelSource& source, const Query& query, std::size_t most, const Environment& environment);

}  // namespace smfit

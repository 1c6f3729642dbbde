#pragma once

#include "ask/kernel_source.hpp"

namespace smfit {

/// Leaves out those that ptxas refuses, and throws InputError if it refuses the kernel as compiled.
[[nodiscard]] std::vector<BoundOption> assembled_bounds(const KernelSource& source,
                                                        const Query& query,
                                                        std::vector<BoundOption> options,
                                                        const Environment& environment);

/// The kernel under the few bounds that change its registers least, for the query's block. Empty
/// if there is no ptxas, or it refuses them.
[[nodiscard]] std::vector<BoundOption> nearest_bounds(const KernelSource& source,
                                                      const Query& query, std::size_t most,
                                                      const Environment& environment);

/// If a bound should clearly speed up the query's launch.
[[nodiscard]] std::optional<Note> faster_bound_note(const KernelSource& source, const Query& query,
                                                    const Environment& environment);

}  // namespace smfit

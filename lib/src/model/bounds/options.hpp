// The bounds that are worth assembling.
#pragma once

#include <smfit/bounds.hpp>

#include "ptx/module.hpp"

namespace smfit::bounds {

/// The kernel as compiled, and the most blocks that each register cliff allows.
[[nodiscard]] std::vector<BoundOption> cliff_options(const Architecture& arch, const Query& query);

/// Those of the assembled options that spill little enough for shared memory to take it.
[[nodiscard]] std::vector<BoundOption> shared_options(const Query& query,
                                                      const std::vector<BoundOption>& assembled);

/// Puts each after its plain twin, unless ptxas found no room in shared memory.
void add_shared_options(std::vector<BoundOption> shared, std::vector<BoundOption>& options);

/// What the option's declaration becomes in PTX; absent to leave the PTX as it is.
[[nodiscard]] std::optional<ptx::RegisterLimit> limit_of(const Architecture& arch,
                                                         const Query& query,
                                                         const BoundOption& option);

/// Of those that launch.
[[nodiscard]] std::vector<KernelVariant> variants_of(const std::vector<BoundOption>& options);

}  // namespace smfit::bounds

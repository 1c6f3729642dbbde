#pragma once

#include <string>

#include <smfit/query.hpp>

namespace smfit {

/// A launch that keeps every rule and departs little from the query.
[[nodiscard]] Query repair(const Device& device, Query query);

/// In words, the part of the repair that answers one problem.
[[nodiscard]] std::string describe_fix(ProblemCode code, const Architecture& arch,
                                       const Query& broken, const Query& fixed);

/// Whether the fix for it is another block or grid.
[[nodiscard]] bool concerns_block_or_grid(ProblemCode code);

/// "Use a grid of 30", for a launch that has passed the checker.
[[nodiscard]] std::string describe_cure(const Launch& wrong, const Launch& cure);

/// Whether its dynamic shared memory takes the block past what it gets by default.
[[nodiscard]] bool needs_opt_in(const Architecture& arch, const Query& query);

/// The call that lets a kernel have this much dynamic shared memory.
[[nodiscard]] std::string opt_in_call(std::int64_t dynamic_shared_bytes);

/// Whether the fixed launch has too few threads for the work, unless the kernel loops.
[[nodiscard]] bool needs_loop(const Query& broken, const Query& fixed);

}  // namespace smfit

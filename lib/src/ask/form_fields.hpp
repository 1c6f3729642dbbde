// Launches and kernels as the values of options.
#pragma once

#include <smfit/form.hpp>

namespace smfit {

/// The options to set, or to clear, to ask about `to` in place of `from`.
[[nodiscard]] OptionValues changes_between(const Launch& from, const Launch& to);
[[nodiscard]] OptionValues changes_between(const Query& from, const Query& to);

/// The same launch at another block: a grid that was given keeps covering the problem, or keeps its
/// threads. Absent if only the grid would then stop it from running.
[[nodiscard]] std::optional<Query> at_block(const Device& device, const Query& query,
                                            const Dim3& block);

/// Its block, grid and dynamic shared memory, each with `prefix`; without a launch, all empty.
[[nodiscard]] OptionValues values_of(const std::optional<Launch>& launch,
                                     const std::string& prefix = "");

[[nodiscard]] OptionValues values_advised(const RecommendResult& result,
                                          const Candidate& candidate);

}  // namespace smfit

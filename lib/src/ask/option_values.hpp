// Launches and kernels as the values of options.
#pragma once

#include <smfit/form.hpp>

namespace smfit {

/// The options to set, or to clear, to ask about `to` in place of `from`.
[[nodiscard]] OptionValues changes_between(const Launch& from, const Launch& to);
[[nodiscard]] OptionValues changes_between(const Query& from, const Query& to);

/// Its block, grid and dynamic shared memory, each with `prefix`; without a launch, all empty.
[[nodiscard]] OptionValues values_of(const std::optional<Launch>& launch,
                                     const std::string& prefix = "");

[[nodiscard]] OptionValues values_advised(const RecommendResult& result,
                                          const Candidate& candidate);

}  // namespace smfit

// What the text and the page of `recommend` both say.
#pragma once

#include <string>
#include <vector>

#include "render/table.hpp"

namespace smfit {

/// "Use block 32x8, grid 60x135", or how far short of that the advice falls.
[[nodiscard]] std::string advice_text(const RecommendResult& result, const Candidate& candidate);

/// C++ to paste, a line each.
[[nodiscard]] std::vector<std::string> launch_snippet(const RecommendResult& result,
                                                      const Candidate& candidate);
[[nodiscard]] Table candidate_table(const Request& request,
                                    const std::vector<Candidate>& candidates);

}  // namespace smfit

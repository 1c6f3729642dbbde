#pragma once

#include "model/search/subject.hpp"

namespace smfit::tuning {

/// What to write in place of the subject's old launch, with the grid as a formula where one fits.
[[nodiscard]] std::vector<std::string> source_lines(const search::Subject& subject,
                                                    const search::Proposal& proposal);

}  // namespace smfit::tuning

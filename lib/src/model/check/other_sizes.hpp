// From a launch that is right, the sizes at which it is not.
#pragma once

#include "model/check/checker.hpp"

namespace smfit::checking {

/// Sets the limits and the multiples. Its steps are apart from those of the checker's answers.
void add_other_sizes(const Checker& checker, const Launch& launch, Check& found,
                     std::int64_t steps = most_steps / 3);

}  // namespace smfit::checking

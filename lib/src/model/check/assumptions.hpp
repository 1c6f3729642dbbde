// What an `ok` rests on, in words.
#pragma once

#include "model/check/survey.hpp"

namespace smfit::checking {

inline constexpr std::string_view like_the_sample =
    "the threads that were not run behave like those that were";

/// With `has_addresses`, it is known whether buffers overlap.
[[nodiscard]] std::vector<std::string> assumptions_of(const Sampler& sampler, const Survey& seen,
                                                      bool is_proved, bool has_addresses);

}  // namespace smfit::checking

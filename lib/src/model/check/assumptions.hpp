// What an `ok` rests on, in words.
#pragma once

#include "model/check/survey.hpp"

namespace smfit::checking {

inline constexpr std::string_view like_the_sample =
    "the threads that were not run behave like those that were";

/// What the question told, and so need not be assumed.
struct Known {
  bool addresses = false;  ///< and so whether buffers overlap
  bool work = false;
};

[[nodiscard]] std::vector<std::string> assumptions_of(const Sampler& sampler, const Survey& seen,
                                                      bool is_proved, Known known);

}  // namespace smfit::checking

// The rules in the JSON of `smfit tune`, read back.
#pragma once

#include <smfit/tune.hpp>

namespace smfit::tuning {

/// With only its GPU, and what applies its rules. Throws InputError.
[[nodiscard]] TuneAnswer read_saved_rules(std::string_view json);

}  // namespace smfit::tuning

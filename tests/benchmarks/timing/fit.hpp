#pragma once

#include "benchmarks/timing/samples.hpp"

namespace smfit::bench {

/// First the rates, and then the caution that goes with them.
[[nodiscard]] Constants fit_constants(const std::vector<const Sample*>& samples);

/// In the order of their declarations.
[[nodiscard]] std::string to_text(const Constants& constants);

}  // namespace smfit::bench

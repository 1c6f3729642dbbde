// Kernel resources from the output of `ptxas -v`, `nvlink -v` and `cuobjdump -res-usage`.
#pragma once

#include <optional>
#include <string_view>

#include "read/listing.hpp"

namespace smfit::inspect {

/// What a text must show to count as a log.
enum class LogEvidence {
  any_figures,  ///< a pasted "Used 32 registers" will do
  tool_heading  ///< "ptxas info" or the like, as a directory has sources and notes too
};

/// Lists only what the text proves, and warns about the rest. Nothing if it is not a log.
[[nodiscard]] std::optional<Listing> parse_log(std::string_view text, LogEvidence evidence);

/// Nothing if the text is not cuobjdump's.
[[nodiscard]] std::optional<Listing> parse_resource_usage(std::string_view text);

/// A quick test that every log with LogEvidence::tool_heading passes.
[[nodiscard]] bool names_a_compiler(std::string_view plain_text);

}  // namespace smfit::inspect

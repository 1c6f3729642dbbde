// The reports of Nsight Compute, Nsight Systems and PyTorch's profiler.
#pragma once

#include <iosfwd>

#include "read/listing.hpp"

namespace smfit::inspect {

struct Profile {
  std::optional<Listing> launches;  ///< absent if the text holds none
  std::string compiler_lines;       ///< a job's log can have those too
};

/// A quick test that every text with a profile passes.
[[nodiscard]] bool names_a_profiler(std::string_view plain_text);

/// Whether a file that starts so, gzipped or not, is a trace.
[[nodiscard]] bool is_torch_trace(std::string_view start);
/// Likewise, for a report of either Nsight.
[[nodiscard]] bool is_nsight_report(std::string_view start);

/// These read `start` and then `rest`, and keep neither.
[[nodiscard]] Listing parse_torch_trace(std::string_view start, std::istream& rest,
                                        const std::function<void()>& heartbeat = {});
[[nodiscard]] Profile parse_nsight_report(std::string_view start, std::istream& rest,
                                          const std::function<void()>& heartbeat = {});

}  // namespace smfit::inspect

// What trials give. It is plain data, as it also passes between processes.
#pragma once

#include <optional>
#include <string_view>

namespace smfit::cuda {

struct TrialResult {
  bool has_run = false;  ///< false if the GPU refused it, or the trials did not get that far
  std::optional<bool> same_output;
  /// The median and the quartiles of a second timing. One that lost the first has only that one's.
  double time_us = 0;
  double low_us = 0;
  double high_us = 0;
};

enum class Comparing { done, output_varies, no_room };

[[nodiscard]] constexpr std::string_view why_not_compared(Comparing comparing) {
  return comparing == Comparing::no_room
             ? "The GPU has no room for a copy of the memory in use"
             : "The kernel's output varies from run to run, even at its own launch";
}

}  // namespace smfit::cuda

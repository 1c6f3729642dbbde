// Whether a run printed and wrote what plain runs do, but for times and the like.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>

namespace smfit::tuning {

/// By name.
using Texts = std::map<std::string, std::string>;

/// The first difference, or nothing. The order of lines does not count, nor anything that differs
/// between the plain runs. With a tolerance numbers count too, except on lines that tell of time.
[[nodiscard]] std::string text_difference(std::span<const Texts* const> plain, const Texts& found,
                                          std::optional<double> tolerance);

}  // namespace smfit::tuning

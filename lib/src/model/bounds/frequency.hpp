// How often each instruction runs.
#pragma once

#include "machine/sketch.hpp"

namespace smfit::ptx {

/// For an average warp, by the line of `module_text`, counted from 1. A branch that the machine
/// could not decide is taken to go both ways. A line with no instruction has the count of the next.
[[nodiscard]] std::vector<double> frequency_by_line(const Analysis& analysis,
                                                    const std::vector<Stretch>& path,
                                                    std::string_view module_text);

}  // namespace smfit::ptx

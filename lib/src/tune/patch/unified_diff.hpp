#pragma once

#include "tune/patch/source.hpp"

namespace smfit::tuning {

/// Of one file, as `patch -p1` and `git apply` take it. The edits must not overlap.
[[nodiscard]] std::string unified_diff(const std::string& path, std::string_view content,
                                       std::vector<Edit> edits);

}  // namespace smfit::tuning

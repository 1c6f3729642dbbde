// tune --patch: the rules, written into the sources as a diff. No source is changed.
#pragma once

#include <span>

#include <smfit/tune.hpp>

namespace smfit::tuning {

/// A rule is written at all its sites or at none. Sets each one's `why_not_patched`.
[[nodiscard]] std::string patch_for(std::span<TunedRule> rules, const std::string& gpu);

}  // namespace smfit::tuning

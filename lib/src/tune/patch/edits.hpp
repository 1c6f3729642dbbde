// Writes one rule into a source file. Each throws InputError, with the cause, where it is not sure
// of the code.
#pragma once

#include <smfit/tune.hpp>

#include "tune/patch/source.hpp"

namespace smfit::tuning {

/// Changes the one <<<>>> launch on that line, and no variable. The names that it declares have the
/// suffix.
[[nodiscard]] Edit launch_edit(const Source& source, int line, const TunedRule& tuned,
                               const std::string& suffix, const std::string& comment);

/// Gives the kernel that is defined around that line the bound, in place of any that it has.
[[nodiscard]] Edit bound_edit(const Source& source, int line, const TunedRule& rule);

}  // namespace smfit::tuning

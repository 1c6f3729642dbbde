#pragma once

#include <set>
#include <string>
#include <string_view>

namespace smfit::ptx {

/// The kernels of a module that can reach a recursive call or an alloca. For both, an optimised
/// cubin states a stack that leaves them out. Throws InputError if the text is damaged.
[[nodiscard]] std::set<std::string> kernels_with_unbounded_stack(std::string_view module_text);

}  // namespace smfit::ptx

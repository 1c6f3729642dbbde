// A launch by the GPU's rules alone, whatever its code does.
#pragma once

#include <smfit/query.hpp>

namespace smfit {

/// The query has been through `checked`.
[[nodiscard]] Report report_on(const Device& device, const Query& query);

}  // namespace smfit

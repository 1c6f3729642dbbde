#pragma once

#include "model/search/subject.hpp"

namespace smfit::search {

/// Whether the code would be no faster with so many blocks per SM, even if they cost nothing.
[[nodiscard]] bool is_futile(Subject& subject, const Launch& launch, int blocks_per_sm);

}  // namespace smfit::search

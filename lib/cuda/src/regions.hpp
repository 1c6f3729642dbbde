#pragma once

#include "saved_memory.hpp"

namespace smfit::cuda {

/// The device allocations that these words point into, each once. Other words are passed over.
[[nodiscard]] std::vector<Region> regions_holding(std::span<void* const> words);

}  // namespace smfit::cuda

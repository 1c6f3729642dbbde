// How much of a problem a launch can reach at most, where no guard says what is meant.
#pragma once

#include "model/check/sampler.hpp"

namespace smfit::checking {

/// So many blocks, but for those that only do again what earlier ones did.
[[nodiscard]] Dim3 unrepeated_blocks(Sampler& sampler, const Geometry& geometry, Dim3 blocks);

/// Of the buffer with that address, or else of any one, as far as the first and the middle block
/// show.
[[nodiscard]] double most_elements_reached(Sampler& sampler, const Geometry& geometry,
                                           std::optional<std::uint64_t> address = {});

}  // namespace smfit::checking

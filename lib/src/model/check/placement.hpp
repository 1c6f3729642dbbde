// The checker makes up where buffers lie, which must not matter to a proof.
#pragma once

#include "machine/machine.hpp"

namespace smfit::checking {

/// Whether a branch or an address may rest on more of a pointer than its offset in its buffer: on
/// which of two buffers comes first, or on an alignment beyond cudaMalloc's.
[[nodiscard]] bool rests_on_placement(const ptx::Analysis& analysis, const ptx::Inputs& inputs);

}  // namespace smfit::checking

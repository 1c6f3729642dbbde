// The checker makes up where buffers lie, which must not matter to a proof.
#pragma once

#include "machine/machine.hpp"

namespace smfit::checking {

/// Whether a result, a branch or an address may rest on more of a pointer than its offset in its
/// buffer or array: on which of two comes first, or on an alignment that nothing promises. So it
/// does if the trace has an index into one shared array that lands in another.
[[nodiscard]] bool rests_on_placement(const ptx::Program& program, const ptx::Inputs& inputs,
                                      const ptx::Trace& trace);

}  // namespace smfit::checking

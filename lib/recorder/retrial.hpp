// Tries other launches in place of one that the program is about to make.
#pragma once

#include "journal.hpp"

namespace smfit::recorder {

/// The trial that waits for this launch, which is then this thread's to run; or null.
[[nodiscard]] Trial* claim_trial(const LaunchCall& call, const Entry& entry);

/// Other threads wait meanwhile. It leaves memory as it was, or if a launch faults or
/// does not end in time, kills the process.
void run_trial(Trial& trial, const LaunchCall& call, const Entry& entry);

}  // namespace smfit::recorder

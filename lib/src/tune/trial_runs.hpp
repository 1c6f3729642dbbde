// Runs the program with the plans' trials on its board. Such a run is killed once they are done,
// and nothing that it did counts.
#pragma once

#include "tune/plan.hpp"
#include "tune/whole_run.hpp"

namespace smfit::tuning {

/// Gives each probe its results or an obstacle, unless smfit is interrupted. The program starts
/// once more for each launch that faults or hangs. Returns how a run ended if that was before its
/// trials, and not as the first run did.
[[nodiscard]] std::optional<int> try_plans(std::span<Plan> plans, const TuneQuestion& question,
                                           Rerunner& rerunner, int first_status);

}  // namespace smfit::tuning

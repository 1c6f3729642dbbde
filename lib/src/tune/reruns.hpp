// Runs the program again, with the plans on its board.
#pragma once

#include "tune/plan.hpp"

namespace smfit::tuning {

/// Gives each site its results or an obstacle, unless smfit is interrupted. The program runs once
/// more for each launch that faults or hangs, and the last time to its end.
void try_plans(std::span<Plan* const> plans, const TuneQuestion& question, Runner& runner);

}  // namespace smfit::tuning

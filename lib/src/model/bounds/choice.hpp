// What each assembled bound should cost, and which to take.
#pragma once

#include <smfit/bounds.hpp>
#include <smfit/recommend.hpp>

#include "model/timing/traffic.hpp"

namespace smfit::bounds {

/// Fills in each option's launch, occupancy and expected time, and the problems if none launches.
/// Returns the traffic that each time rests on.
std::vector<timing::Traffic> weigh_options(const Device& device, const Query& query,
                                           std::string_view ptx_module, Bounds& bounds);

/// By the clock if the options were measured, and else by their expected times.
void choose_option(const Device& device, const Query& query, Bounds& bounds);

}  // namespace smfit::bounds

// What trials and whole runs found, as the parts of tune's answer.
#pragma once

#include "tune/offer.hpp"

namespace smfit::tuning {

/// Those of the offers that stand, the one that saves most first. Each gets lines with names of its
/// own, so that all can be written in one function.
[[nodiscard]] std::vector<std::pair<const Offer*, TunedRule>> rules_of(
    std::span<const Offer> offers);

[[nodiscard]] TunedKernel tuned_kernel_of(
    ProgramKernel& kernel, std::span<const Plan> plans, std::span<const Offer> offers,
    std::span<const std::pair<const Offer*, TunedRule>> rules);

}  // namespace smfit::tuning

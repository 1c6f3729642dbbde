// What trials and whole runs found, as the parts of tune's answer.
#pragma once

#include "tune/offer.hpp"

namespace smfit::tuning {

/// Sorts the offers, the one that saves most first, and completes and returns the rules of those
/// that stand. Each gets lines with names of its own, so that all can be written in one function.
[[nodiscard]] std::vector<TunedRule> complete_rules(std::span<Offer> offers,
                                                    std::span<const ProgramKernel> launched);

/// After complete_rules.
[[nodiscard]] TunedKernel tuned_kernel_of(ProgramKernel& kernel, std::span<const Plan> plans,
                                          std::span<const Offer> offers);

}  // namespace smfit::tuning

// Whole runs decide: an offer stands only if the program, with it applied, gives the same results
// in less time.
#pragma once

#include "tune/offer.hpp"
#include "tune/whole_run.hpp"

namespace smfit::tuning {

/// Gives each offer its times or a reason why it is dropped, and the answer its times and notes.
/// Those that stand were all applied to one run. The program's last run is a plain one.
void admit_offers(std::span<Offer> offers, const WholeRun& first, std::span<ProgramKernel> kernels,
                  const TuneQuestion& question, Rerunner& rerunner, TuneAnswer& answer);

}  // namespace smfit::tuning

// How far the time model is to be believed when it says that a change is a gain.
#pragma once

#include "model/timing/time_model.hpp"

namespace smfit::timing {

/// bench_timing fits these with the rates. Each is in logarithms of time.
struct Caution {
  double margin = 0.0329;
  // The share of an expected gain that is counted, by its cause. A loss counts whole.
  double imbalance = 0.311;
  double dispatch = 0.9;
  double drain = 0.51;
  double latency = 1;
  double padding = 0.5;
  double locality = 0.805;
  double atomics = 0.5;
  double doubt = 0.77;   ///< of all that, where data decides a path
  double scattered = 1;  ///< likewise an address
  // What is held against a change, for each doubling or halving.
  double smaller_block = 0.01;
  double larger_block = 0.0085;
  double fewer_threads = 0.02;
  double more_threads = 0.0119;
  double fewer_loads = 0.1;  ///< the same result should take as many, so the probe missed some
  double fewer_registers = 0.042;
  double spills = 0.77;          ///< for their share of the instructions
  double spilled_bytes = 0.143;  ///< for each doubling of a thread's, beyond what L1 easily keeps
};

/// How many times as fast the other should be, with the model's error counted against it.
[[nodiscard]] double sure_gain(const Traffic& old, const Cost& old_cost, const Traffic& other,
                               const Cost& other_cost, const Caution& caution = {});

}  // namespace smfit::timing

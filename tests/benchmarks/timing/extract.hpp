// From timed launches and their code to samples.
#pragma once

#include "benchmarks/real/kernels.hpp"
#include "benchmarks/timing/samples.hpp"

namespace smfit::bench {

/// It keeps the trials that gave the same output, and that the checker would let the search offer.
[[nodiscard]] Sample sample_of(const std::string& suite, const RealKernel& kernel,
                               const Device& device);

/// The project's own kernels: every block of one set of bench_shapes, with the best first.
[[nodiscard]] std::vector<Sample> shape_samples(const std::string& set, const Device& device);
/// And every bound of bench_bounds.
[[nodiscard]] std::vector<Sample> heavy_samples();

}  // namespace smfit::bench

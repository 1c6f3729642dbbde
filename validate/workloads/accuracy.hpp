// How far an output is from its reference. Both measures are infinite if any element of the
// output is not finite, so poison that was never overwritten cannot pass.
#pragma once

#include <cstdint>
#include <vector>

namespace smfit::workloads {

/// Expected values for some or all of an output's elements.
struct Reference {
  std::vector<double> values;
  std::vector<std::int64_t> indices;  ///< of those values in the output; empty: all, in order
};

/// The largest difference over the reference's root mean square: one wrong element shows.
[[nodiscard]] double largest_error(const Reference& reference, const std::vector<double>& output);

/// The norm of the difference over the norm of the reference.
[[nodiscard]] double l2_error(const Reference& reference, const std::vector<double>& output);

/// 1,024 seeded indices below `count`, the first and last among them, or all if that is no more.
[[nodiscard]] std::vector<std::int64_t> sample_indices(std::int64_t count);

}  // namespace smfit::workloads

#include "workloads/accuracy.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "workloads/random.hpp"

namespace smfit::workloads {
namespace {

struct Differences {
  double largest = 0;
  double squares = 0;
  double reference_squares = 0;
};

Differences compare(const std::vector<double>& output, const Reference& reference) {
  if (!std::ranges::all_of(output, [](double value) { return std::isfinite(value); })) {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    return {infinity, infinity, 1};
  }
  Differences found;
  for (std::size_t i = 0; i < reference.values.size(); ++i) {
    const std::size_t index =
        reference.indices.empty() ? i : static_cast<std::size_t>(reference.indices[i]);
    const double difference = std::abs(output.at(index) - reference.values[i]);
    found.largest = std::max(found.largest, difference);
    found.squares += difference * difference;
    found.reference_squares += reference.values[i] * reference.values[i];
  }
  return found;
}

}  // namespace

double largest_error(const Reference& reference, const std::vector<double>& output) {
  const Differences found = compare(output, reference);
  return found.largest /
         std::sqrt(found.reference_squares / static_cast<double>(reference.values.size()));
}

double l2_error(const Reference& reference, const std::vector<double>& output) {
  const Differences found = compare(output, reference);
  return std::sqrt(found.squares / found.reference_squares);
}

std::vector<std::int64_t> sample_indices(std::int64_t count) {
  constexpr std::int64_t samples = 1024;
  std::vector<std::int64_t> indices(static_cast<std::size_t>(std::min(count, samples)));
  std::iota(indices.begin(), indices.end(), 0);
  if (count > samples) {
    // One from each of 1,024 equal stretches, so none repeats and no region is missed.
    for (std::int64_t& index : indices) {
      const std::int64_t first = index * count / samples;
      const auto length = static_cast<std::uint64_t>((index + 1) * count / samples - first);
      index = first + static_cast<std::int64_t>(random_bits(index) % length);
    }
    indices.front() = 0;
    indices.back() = count - 1;
  }
  return indices;
}

}  // namespace smfit::workloads

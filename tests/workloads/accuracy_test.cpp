#include "workloads/accuracy.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "support/catch.hpp"
#include "workloads/random.hpp"

namespace smfit::workloads {
namespace {

TEST_CASE("the errors are those worked out on paper") {
  const Reference reference{{3, 4}, {0, 2}};
  CHECK(l2_error(reference, {3, 99, 5}) == Approx(1.0 / 5));
  CHECK(largest_error(reference, {3, 99, 5}) == Approx(1 / std::sqrt(12.5)));
  CHECK(largest_error({{3, 4}, {}}, {3, 4}) == 0);
}

TEST_CASE("poison fails the check even outside the sampled elements") {
  const std::vector<double> output{3, std::numeric_limits<double>::quiet_NaN(), 4};
  CHECK(std::isinf(l2_error({{3, 4}, {0, 2}}, output)));
  CHECK(std::isinf(largest_error({{3, 4}, {0, 2}}, output)));
}

TEST_CASE("samples are distinct, and include both ends") {
  const std::int64_t count = GENERATE(1, 31, 1024, 1025, 1'000'000);
  const std::vector<std::int64_t> indices = sample_indices(count);
  REQUIRE(std::ssize(indices) == std::min<std::int64_t>(count, 1024));
  CHECK(indices.front() == 0);
  CHECK(indices.back() == count - 1);
  CHECK(std::ranges::adjacent_find(indices, std::greater_equal{}) == indices.end());
}

TEST_CASE("the inputs are SplitMix64's published sequence") {
  CHECK(random_bits(0) == 0xe220a8397b1dcdaf);
  CHECK(random_bits(1) == 0x6e789e6aa1b965f4);
  CHECK(random_float(0) == Approx(2.0 * 0xe220a8 / 0x1000000 - 1));
  CHECK(random_double(1, -2, -1) == Approx(-2 + 1.0 * 0x6e789e6a / 0x100000000));
}

}  // namespace
}  // namespace smfit::workloads

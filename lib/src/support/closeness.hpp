// Whether two runs left the same in a buffer, but for the rounding of sums in another order.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstring>
#include <span>

namespace smfit {

/// Relative, for floats. Doubles get its cube.
inline constexpr double usual_tolerance = 1e-3;

/// A buffer's type is not known, so all that differs in it must be close as floats, or all as
/// doubles.
class Closeness {
 public:
  explicit Closeness(double tolerance) : tolerance_(tolerance) {}

  /// The next piece of both, which starts at a multiple of eight bytes.
  void add(std::span<const std::byte> a, std::span<const std::byte> b) {
    if (a.size() != b.size()) {
      as_floats_ = as_doubles_ = false;
    } else if (!a.empty() && std::memcmp(a.data(), b.data(), a.size()) != 0) {
      as_floats_ = as_floats_ && are_close<float>(a, b, tolerance_, 1e-30);
      as_doubles_ = as_doubles_ && are_close<double>(a, b, std::pow(tolerance_, 3), 1e-200);
    }
  }

  [[nodiscard]] bool holds() const { return as_floats_ || as_doubles_; }

 private:
  template <class Real>
  static double value_at(std::span<const std::byte> bytes, std::size_t index) {
    Real value = 0;
    std::memcpy(&value, &bytes[index * sizeof value], sizeof value);
    return value;
  }

  /// Below `least`, a value is more likely an integer, and has to be equal.
  template <class Real>
  static bool are_close(std::span<const std::byte> a, std::span<const std::byte> b,
                        double tolerance, double least) {
    const auto is_real = [&](double value) {
      return std::isfinite(value) && std::abs(value) > least;
    };
    const std::size_t count = a.size() / sizeof(Real);
    // A sum that nearly cancels keeps the error of its terms, so small values get some slack.
    double exponents = 0;
    double sampled = 0;
    for (std::size_t index = 0; index < count; index += count / 512 + 1) {
      if (const double value = value_at<Real>(a, index); is_real(value)) {
        exponents += std::logb(value);
        ++sampled;
      }
    }
    const double slack = sampled < 16 ? 0 : std::exp2(exponents / sampled) / 100;
    for (std::size_t index = 0; index < count; ++index) {
      const double one = value_at<Real>(a, index);
      const double other = value_at<Real>(b, index);
      if (std::memcmp(&a[index * sizeof(Real)], &b[index * sizeof(Real)], sizeof(Real)) != 0 &&
          (tolerance == 0 || !(is_real(one) || one == 0) || !(is_real(other) || other == 0) ||
           std::abs(one - other) > tolerance * std::max(std::abs(one), slack))) {
        return false;
      }
    }
    return std::ranges::equal(a.subspan(count * sizeof(Real)), b.subspan(count * sizeof(Real)));
  }

  double tolerance_;
  bool as_floats_ = true;
  bool as_doubles_ = true;
};

}  // namespace smfit

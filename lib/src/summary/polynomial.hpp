// Sums of products of symbols, such as 4 * blockIdx.x * blockDim.x + 4 * threadIdx.x + base.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

namespace smfit::ptx {

using Symbol = std::uint32_t;
inline constexpr Symbol no_symbol = 0;

/// A product of up to four symbols, in descending order.
struct Product {
  std::array<Symbol, 4> symbols{};

  [[nodiscard]] bool has(Symbol symbol) const;
  /// With one of its factors taken out.
  [[nodiscard]] Product without(Symbol symbol) const;
  /// Absent if it would have too many factors.
  [[nodiscard]] std::optional<Product> times(const Product& other) const;

  friend auto operator<=>(const Product&, const Product&) = default;
};

struct Monomial {
  Product product;
  std::int64_t factor = 0;

  friend auto operator<=>(const Monomial&, const Monomial&) = default;
};

/// Its arithmetic wraps at 64 bits, as a register's does.
class Polynomial {
 public:
  Polynomial() = default;
  Polynomial(const Product& product, std::int64_t factor) { add(product, factor); }

  [[nodiscard]] const std::vector<Monomial>& terms() const { return terms_; }
  [[nodiscard]] std::int64_t factor_of(const Product& product) const;
  [[nodiscard]] std::optional<std::int64_t> constant() const;

  void add(const Product& product, std::int64_t factor, std::int64_t times = 1);
  [[nodiscard]] Polynomial plus(const Polynomial& other, std::int64_t times = 1) const;
  /// Absent if a product would have too many factors.
  [[nodiscard]] std::optional<Polynomial> times(const Polynomial& other) const;

  friend auto operator<=>(const Polynomial&, const Polynomial&) = default;

 private:
  std::vector<Monomial> terms_;  ///< by product; none has the factor 0
};

}  // namespace smfit::ptx

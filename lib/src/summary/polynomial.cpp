#include "summary/polynomial.hpp"

#include <algorithm>
#include <functional>

namespace smfit::ptx {

bool Product::has(Symbol symbol) const {
  return std::ranges::count(symbols, symbol) > 0;
}

Product Product::without(Symbol symbol) const {
  Product rest = *this;
  if (const auto found = std::ranges::find(rest.symbols, symbol); found != rest.symbols.end()) {
    std::shift_left(found, rest.symbols.end(), 1);
    rest.symbols.back() = no_symbol;
  }
  return rest;
}

std::optional<Product> Product::times(const Product& other) const {
  std::array<Symbol, 8> both{};
  std::ranges::merge(symbols, other.symbols, both.begin(), std::greater{});
  return both[4] == no_symbol ? std::optional(Product{{both[0], both[1], both[2], both[3]}})
                              : std::nullopt;
}

std::int64_t Polynomial::factor_of(const Product& product) const {
  const auto found = std::ranges::find(terms_, product, &Monomial::product);
  return found == terms_.end() ? 0 : found->factor;
}

std::optional<std::int64_t> Polynomial::constant() const {
  const bool is_constant = terms_.empty() || (terms_.size() == 1 && terms_[0].product == Product{});
  return is_constant ? std::optional(factor_of({})) : std::nullopt;
}

void Polynomial::add(const Product& product, std::int64_t factor, std::int64_t times) {
  auto term = std::ranges::lower_bound(terms_, product, {}, &Monomial::product);
  if (term == terms_.end() || term->product != product) {
    term = terms_.insert(term, {product});
  }
  const auto bits = [](std::int64_t value) { return static_cast<std::uint64_t>(value); };
  term->factor = static_cast<std::int64_t>(bits(term->factor) + bits(factor) * bits(times));
  if (term->factor == 0) {
    terms_.erase(term);
  }
}

Polynomial Polynomial::plus(const Polynomial& other, std::int64_t times) const {
  Polynomial sum = *this;
  for (const Monomial& term : other.terms_) {
    sum.add(term.product, term.factor, times);
  }
  return sum;
}

std::optional<Polynomial> Polynomial::times(const Polynomial& other) const {
  Polynomial result;
  for (const Monomial& a : terms_) {
    for (const Monomial& b : other.terms_) {
      const std::optional<Product> product = a.product.times(b.product);
      if (!product) {
        return std::nullopt;
      }
      result.add(*product, a.factor, b.factor);
    }
  }
  return result;
}

}  // namespace smfit::ptx

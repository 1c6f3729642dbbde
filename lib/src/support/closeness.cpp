#include "support/closeness.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <numeric>
#include <optional>

namespace smfit {
namespace {

using ByteSpan = std::span<const std::byte>;

constexpr double endless = std::numeric_limits<double>::infinity();

std::size_t element_bytes(Element element) {
  constexpr std::array<std::size_t, 5> sizes{1, 2, 2, 4, 8};
  return sizes.at(static_cast<std::size_t>(element));
}

double element_tolerance(Element element, double tolerance) {
  const std::array tolerances{0.0, 4 * tolerance, 16 * tolerance, tolerance,
                              tolerance * tolerance * tolerance};
  return tolerances.at(static_cast<std::size_t>(element));
}

double half_value(std::uint64_t bits) {
  const auto exponent = static_cast<int>(bits >> 10 & 31);
  const auto fraction = static_cast<double>(bits & 1023);
  const double size = exponent == 31  ? (fraction == 0 ? endless : std::nan(""))
                      : exponent == 0 ? std::ldexp(fraction, -24)
                                      : std::ldexp(1024 + fraction, exponent - 25);
  return bits >> 15 == 0 ? size : -size;
}

double element_value(Element element, ByteSpan bytes) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, bytes.data(), element_bytes(element));
  switch (element) {
    case Element::half: return half_value(bits);
    case Element::bfloat16: return std::bit_cast<float>(static_cast<std::uint32_t>(bits << 16));
    case Element::float32: return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    default: return std::bit_cast<double>(bits);
  }
}

/// A small integer that was stored as a float is one of these.
bool is_subnormal(Element element, double value) {
  return value != 0 && std::abs(value) < (element == Element::float64
                                              ? std::numeric_limits<double>::min()
                                              : double{std::numeric_limits<float>::min()});
}

/// The bytes from one pointer to the next: a record that repeats, such as a float or a struct.
class Records {
 public:
  /// `expected` starts `offset` bytes past the pointer.
  Records(const std::vector<TypedStore>& stores, std::uint64_t offset, ByteSpan expected)
      : offset_(offset), expected_(expected), record_(record_bytes(stores)) {
    for (const TypedStore& store : stores) {
      const std::size_t size = element_bytes(store.element);
      for (std::size_t index = 0; index < store.bytes; ++index) {
        const Byte own{store.element, index % size};
        std::optional<Byte>& known = record_[in_record(store.offset + index)];
        known = known.value_or(own) == own ? own : Byte{};
      }
    }
  }

  void compare(ByteSpan found, double tolerance, std::int64_t enough, Mismatch& mismatch) {
    for (std::size_t at = first_unlike(found, 0); at < found.size() && mismatch.count < enough;) {
      const auto [element, start] = element_at(at);
      const double apart = element == Element::bits || tolerance == 0
                               ? endless
                               : tolerances_apart(element, start, found, tolerance);
      mismatch.add(apart > 1 ? Mismatch{1, apart} : Mismatch{});
      at = first_unlike(found, start + element_bytes(element));
    }
  }

 private:
  struct Byte {
    Element element = Element::bits;
    std::size_t position = 0;  ///< within its element

    friend bool operator==(const Byte&, const Byte&) = default;
  };

  static std::size_t record_bytes(const std::vector<TypedStore>& stores) {
    constexpr std::size_t longest = 256;
    std::uint64_t stride = 0;
    for (const TypedStore& store : stores) {
      stride = std::gcd(stride, store.stride);
    }
    std::size_t bytes = longest;
    while (stride % bytes != 0) {
      --bytes;
    }
    return bytes;
  }

  [[nodiscard]] std::size_t in_record(std::uint64_t offset) const {
    return static_cast<std::size_t>(offset % record_.size());
  }

  [[nodiscard]] std::size_t first_unlike(ByteSpan found, std::size_t at) const {
    constexpr std::size_t piece = 256;
    while (at + piece <= found.size() && std::memcmp(&expected_[at], &found[at], piece) == 0) {
      at += piece;
    }
    while (at < found.size() && expected_[at] == found[at]) {
      ++at;
    }
    return at;
  }

  /// The element that has this byte, and where it starts.
  [[nodiscard]] std::pair<Element, std::size_t> element_at(std::size_t at) const {
    const auto byte_at = [&](std::size_t index) {
      return record_[in_record(offset_ + index)].value_or(Byte{});
    };
    const auto [element, position] = byte_at(at);
    bool is_whole = position <= at && at - position + element_bytes(element) <= expected_.size();
    for (std::size_t index = 0; is_whole && index < element_bytes(element); ++index) {
      is_whole = byte_at(at - position + index) == Byte{element, index};
    }
    return is_whole ? std::pair(element, at - position) : std::pair(Element::bits, at);
  }

  double tolerances_apart(Element element, std::size_t start, ByteSpan found, double tolerance) {
    const double one = element_value(element, expected_.subspan(start));
    const double other = element_value(element, found.subspan(start));
    if (one == other || (std::isnan(one) && std::isnan(other))) {
      return 0;
    }
    if (!std::isfinite(one) || !std::isfinite(other) || is_subnormal(element, one) ||
        is_subnormal(element, other)) {
      return endless;
    }
    std::optional<double>& least = least_sizes_.at(static_cast<std::size_t>(element));
    least = least ? *least : least_size(element);
    return std::abs(one - other) /
           (element_tolerance(element, tolerance) * std::max(std::abs(one), *least));
  }

  /// A sum that nearly cancels keeps the error of its terms, so a value near zero is held to a
  /// hundredth of the typical size instead of its own.
  [[nodiscard]] double least_size(Element element) const {
    constexpr double least_normal_half = 0x1p-14;
    constexpr double least_samples = 16;
    double exponents = 0;
    double samples = 0;
    // An odd step comes to every field of a record.
    for (std::size_t at = 0; at < expected_.size(); at += expected_.size() / 2048 | 1) {
      const auto [own, start] = element_at(at);
      const double value = own == element ? element_value(own, expected_.subspan(start)) : 0;
      if (std::isnormal(value) && !is_subnormal(element, value)) {
        exponents += std::logb(value);
        ++samples;
      }
    }
    const bool is_typical = samples >= least_samples * static_cast<double>(element_bytes(element));
    return std::max(is_typical ? std::exp2(exponents / samples) / 100 : 0,
                    element == Element::half ? least_normal_half : 0);
  }

  std::uint64_t offset_;
  ByteSpan expected_;
  std::vector<std::optional<Byte>> record_;  ///< absent where no store writes
  std::array<std::optional<double>, 5> least_sizes_;
};

}  // namespace

void Mismatch::add(const Mismatch& other) {
  count += other.count;
  largest = std::max(largest, other.largest);
}

void BufferTypes::add_pointer(std::uint64_t address, std::span<const TypedStore> stores) {
  std::vector<TypedStore>& known = stores_[address];
  for (const TypedStore& store : stores) {
    if (std::ranges::count(known, store) == 0) {
      known.push_back(store);
    }
  }
}

Mismatch BufferTypes::compare(std::uint64_t address, ByteSpan expected, ByteSpan found,
                              double tolerance, std::int64_t enough) const {
  Mismatch mismatch;
  for (auto next = stores_.upper_bound(address); !expected.empty(); ++next) {
    const auto& [pointer, stores] = *std::prev(next);
    const auto bytes = static_cast<std::size_t>(std::min<std::uint64_t>(
        expected.size(), next == stores_.end() ? UINT64_MAX : next->first - address));
    Records(stores, address - pointer, expected.first(bytes))
        .compare(found.first(bytes), tolerance, enough, mismatch);
    address += bytes;
    expected = expected.subspan(bytes);
    found = found.subspan(bytes);
    if (next == stores_.end()) {
      break;
    }
  }
  return mismatch;
}

}  // namespace smfit

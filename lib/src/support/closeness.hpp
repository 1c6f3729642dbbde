// Whether two runs left the same in a buffer, but for the rounding of sums in another order. Every
// comparison of results goes through it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

namespace smfit {

/// Relative, for floats. A half gets 4 times as much, a bfloat16 16 times, and a double its cube.
inline constexpr double usual_tolerance = 1e-3;

/// `bits` is an integer, or anything whose type is not known.
enum class Element : std::uint8_t { bits, half, bfloat16, float32, float64 };

/// What one instruction writes through a pointer: `bytes` at `offset`, plus any multiple of
/// `stride`. It is plain data, as it also passes between processes.
struct TypedStore {
  Element element = Element::bits;
  std::uint64_t bytes = 0;
  std::uint64_t offset = 0;
  std::uint64_t stride = 0;

  friend bool operator==(const TypedStore&, const TypedStore&) = default;
};

struct Mismatch {
  std::int64_t count = 0;  ///< of the elements that are further apart than their tolerance
  double largest = 0;      ///< in tolerances; infinite for those that have to be equal

  void add(const Mismatch& other);
};

/// What one allocation holds. Where nothing is known, or stores disagree, only equal bits are the
/// same.
class BufferTypes {
 public:
  /// The stores through a pointer give the types from there up to the next pointer.
  void add_pointer(std::uint64_t address, std::span<const TypedStore> stores);

  /// Both start at `address`, and are equally long. It stops counting at `enough`.
  [[nodiscard]] Mismatch compare(std::uint64_t address, std::span<const std::byte> expected,
                                 std::span<const std::byte> found, double tolerance,
                                 std::int64_t enough = 1) const;

 private:
  std::map<std::uint64_t, std::vector<TypedStore>> stores_{{0, {}}};
};

}  // namespace smfit

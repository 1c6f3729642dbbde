// Each deciding register as a polynomial in the launch's indices, over all paths at once. What is
// no polynomial becomes a symbol of its own, which remembers the indices that it depends on.
#pragma once

#include <bitset>

#include "code/polynomial.hpp"
#include "ir/flow.hpp"

namespace smfit::ptx {

/// Threads are counted along x, y or z, or in warps along x.
inline constexpr int thread_axes = 4;
inline constexpr int warp_axis = 3;

constexpr Symbol symbol_at(int number) {
  return static_cast<Symbol>(number);
}
constexpr Symbol thread_symbol(int axis) {
  return symbol_at(1 + axis);
}
constexpr Symbol size_symbol(int axis) {
  return symbol_at(5 + axis);
}
constexpr Symbol block_symbol(int axis) {
  return symbol_at(9 + axis);
}
constexpr Symbol count_symbol(int axis) {
  return symbol_at(12 + axis);
}
/// blockIdx * blockDim + threadIdx, which no block shape changes.
constexpr Symbol global_symbol(int axis) {
  return symbol_at(15 + axis);
}
/// gridDim * blockDim
constexpr Symbol span_symbol(int axis) {
  return symbol_at(18 + axis);
}
inline constexpr Symbol lane_symbol = 21;
/// Only a dependence: on a global index divided by 32.
inline constexpr Symbol global_warp_symbol = 22;
inline constexpr int first_register_symbol = 23;
constexpr Symbol register_symbol(int reg) {
  return symbol_at(first_register_symbol + reg);
}

using Dependences = std::bitset<first_register_symbol>;

/// How a global index is put together.
struct GlobalIndex {
  int thread_axis = -1;
  /// blockIdx * blockDim is multiplied by this, as when each thread takes several elements a block
  /// apart.
  std::int64_t spacing = 1;
};

struct Expressions {
  std::vector<Polynomial> values;             ///< by register
  std::vector<Dependences> dependences;       ///< of each register's own symbol
  std::array<GlobalIndex, 3> global_indices;  ///< by the grid's axis
  /// Each change of a loop's register from one round to the next.
  std::vector<std::pair<int, Polynomial>> increments;
  bool is_settled = false;  ///< false if the passes ran out first

  [[nodiscard]] Polynomial value_of(const Operand& operand, Type type) const;
  [[nodiscard]] Dependences dependences_of(const Polynomial& value) const;
};

/// For a block that is 1 along all but its first `block_axes`.
[[nodiscard]] Expressions find_expressions(const Program& program, const Flow& flow,
                                           int block_axes = 3);

}  // namespace smfit::ptx

// Each value as a polynomial in the launch's indices, for every launch and all paths at once. What
// is no polynomial becomes a symbol of its own, which remembers the indices that it depends on.
#pragma once

#include <bitset>

#include "ir/flow.hpp"
#include "ir/graph.hpp"
#include "summary/polynomial.hpp"

namespace smfit::ptx {

/// Threads are counted along x, y or z, or in warps along x.
inline constexpr int thread_axes = 4;
inline constexpr int warp_axis = 3;

constexpr Symbol thread_symbol(int axis) {
  return 1 + static_cast<Symbol>(axis);
}
constexpr Symbol size_symbol(int axis) {
  return 5 + static_cast<Symbol>(axis);
}
constexpr Symbol block_symbol(int axis) {
  return 9 + static_cast<Symbol>(axis);
}
constexpr Symbol count_symbol(int axis) {
  return 12 + static_cast<Symbol>(axis);
}
/// blockIdx * blockDim + threadIdx, which no block shape changes.
constexpr Symbol global_symbol(int axis) {
  return 15 + static_cast<Symbol>(axis);
}
/// gridDim * blockDim
constexpr Symbol span_symbol(int axis) {
  return 18 + static_cast<Symbol>(axis);
}
inline constexpr Symbol lane_symbol = 21;
/// Only a dependence: on a global index divided by 32.
inline constexpr Symbol global_warp_symbol = 22;
inline constexpr Symbol first_value_symbol = 23;
constexpr Symbol value_symbol(int value) {
  return first_value_symbol + static_cast<Symbol>(value);
}

using Dependences = std::bitset<first_value_symbol>;

/// How a global index is put together.
struct GlobalIndex {
  int thread_axis = -1;
  /// blockIdx * blockDim is multiplied by this, as when each thread takes several elements a block
  /// apart.
  std::int64_t spacing = 1;
};

struct IndexForms {
  std::vector<Polynomial> values;
  std::vector<bool> is_followed;  ///< by pc: its result is a polynomial of its sources
  // These three only of likely forms.
  std::vector<Dependences> dependences;       ///< of each value's own symbol
  std::array<GlobalIndex, 3> global_indices;  ///< by the grid's axis
  /// Each change of a loop's join from one round to the next.
  std::vector<std::pair<int, Polynomial>> increments;

  [[nodiscard]] Polynomial of(const Operand& operand, Type type = {}) const;
  [[nodiscard]] Dependences dependences_of(const Polynomial& value) const;
};

[[nodiscard]] inline Polynomial just(Symbol symbol) {
  return {{{symbol}}, 1};
}

/// Each has its value's very bits, if the launch's threads along each axis fit 31 bits.
[[nodiscard]] IndexForms exact_forms(const Program& program, const Graph& graph);

/// What the author most likely wrote, for the values that decide an address or a branch, and a
/// block that is 1 along all but its first `block_axes`. No proof may rest on them.
[[nodiscard]] IndexForms likely_forms(const Program& program, const Graph& graph, const Flow& flow,
                                      int block_axes);

}  // namespace smfit::ptx

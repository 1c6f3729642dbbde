// A proof of how little a kernel's threads learn of their launch. Unlike Indexing, it never
// guesses.
#pragma once

#include <array>

#include "ir/graph.hpp"

namespace smfit::ptx {

struct AxisUse {
  bool global_index = false;  ///< blockIdx * blockDim + threadIdx
  bool span = false;          ///< gridDim * blockDim
  // Each of these in any other way.
  bool thread = false;
  bool block_size = false;
  bool block = false;
  bool grid_size = false;

  /// Whether moving the borders between blocks could change what a thread computes.
  [[nodiscard]] bool sees_blocks() const { return thread || block_size || block || grid_size; }
};

struct ShapeUse {
  std::array<AxisUse, 3> axes;
  /// It has no shared memory, barrier or exchange, and does not know its lane.
  bool threads_are_independent = true;
  bool is_repeatable = true;  ///< it reads no clock or the like
  /// All that it stores is in `for (i = global index; i < n; i += gridDim * blockDim)` along x,
  /// whose rounds know nothing of x but `i`, and hand nothing else on.
  bool is_one_stride_loop = false;
};

[[nodiscard]] ShapeUse find_shape_use(const Program& program, const Graph& graph);

}  // namespace smfit::ptx

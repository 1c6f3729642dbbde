// How a kernel seems to turn its launch's indices into addresses and guards. These are patterns:
// they propose launches, and model/check decides.
#pragma once

#include <array>
#include <optional>

#include "ir/flow.hpp"
#include "ir/graph.hpp"

namespace smfit::ptx {

/// One axis of threadIdx and blockDim.
struct BlockAxis {
  bool is_used = false;
  bool is_used_alone = false;  ///< threadIdx is used other than in a global index
  bool size_is_read = false;
  bool loops = false;             ///< a loop strides by blockDim
  bool is_guarded = false;        ///< threadIdx is compared with a bound
  std::int64_t wired_extent = 0;  ///< what the code takes blockDim to be; 0 if nothing
};

/// One axis of blockIdx and gridDim.
struct GridAxis {
  bool is_used = false;
  /// The block's axis that it forms a global index with, if it does.
  std::optional<std::size_t> block_axis;
  /// Of a global index: the elements that a thread takes, and whether they lie a block apart.
  std::int64_t items_per_thread = 1;
  bool items_are_spaced = false;
  bool is_by_warps = false;  ///< the index counts warps: a warp takes one element
  std::int64_t tile = 0;     ///< otherwise: the constant that blockIdx is multiplied by, or 0
  bool loops = false;        ///< all that it stores is in a loop that strides by the grid
  bool is_guarded = false;   ///< its index is compared with a bound
  bool is_bounded = false;   ///< that, or an index that joins it with other axes
};

struct FieldUse {
  bool is_pointer = false;
  bool is_real = false;
  bool is_signed = false;
  bool is_pitch = false;       ///< it multiplies or divides an index
  bool holds_indices = false;  ///< integers loaded through it decide addresses or branches
  /// The grid's axis whose index it bounds, if any.
  std::optional<std::size_t> bounded_axis;
  bool bounds_row = false;  ///< it bounds an index that is made of threadIdx alone
};

struct Indexing {
  std::array<BlockAxis, 3> block_axes;
  std::array<GridAxis, 3> grid_axes;
  std::vector<FieldUse> fields;  ///< by Program::fields

  bool is_shape_free = false;    ///< a thread's addresses depend on its global indices alone
  int shuffle_width = 0;         ///< the widest; 0 if it has no shuffle
  bool knows_its_lane = false;   ///< it tells one warp of a block from the next
  bool stores_by_block = false;  ///< at an address made of blockIdx alone, beside a global index
  bool stores_in_loop = false;
  bool takes_tickets = false;  ///< it reads no index, and has an atomic to hand out its work
};

[[nodiscard]] Indexing find_indexing(const Program& program, const Graph& graph, const Flow& flow);

}  // namespace smfit::ptx

// How a kernel seems to lay a grid of blocks over a problem, and what that asks of the block. It
// proposes, and the checker decides.
#pragma once

#include <smfit/recommend.hpp>

#include "model/arguments.hpp"
#include "model/geometry.hpp"

namespace smfit {

/// One axis of the grid.
struct MappedAxis {
  bool is_used = false;
  std::int64_t elements = 1;  ///< of the problem
  /// The indices to reach: of threads along `block_axis`, or else of elements, `tile` to a block.
  std::int64_t extent = 1;
  std::optional<std::size_t> block_axis;
  std::int64_t tile = 1;
  bool is_unguarded = false;  ///< a thread past the end would do harm
  /// No pattern shows how, but the blocks that its guard admits may depend on their size.
  bool follows_block = false;

  /// How much of `extent` one block takes.
  [[nodiscard]] std::int64_t per_block(const Dim3& block) const {
    return block_axis ? along(block, *block_axis) : tile;
  }
};

struct Mapping {
  std::array<MappedAxis, 3> axes;
  Dim3 problem;           ///< as given, or else a typical one
  bool is_sized = false;  ///< whether it was given
  /// The extents that the code dictates; 0 where it leaves the choice.
  Dim3 fixed_block{0, 0, 0};
  bool needs_whole_warp_rows = false;
  bool loops = false;               ///< any grid does all the work
  bool shares_rows = false;         ///< a block or a warp takes a row
  bool is_guesswork = false;        ///< nothing shows how many blocks one of its axes needs
  std::vector<ptx::Guess> guesses;  ///< by Program::fields

  /// That block, but for the extents that the code dictates.
  [[nodiscard]] Dim3 block_like(const Dim3& wanted) const;
  /// The smallest grid that covers the problem.
  [[nodiscard]] Dim3 grid_for(const Dim3& block) const;
  /// Whether no thread lies past an end that the kernel does not check.
  [[nodiscard]] bool divides(const Dim3& block) const;
  /// The threads along a block's axis that have work; INT64_MAX if the problem does not bound them.
  [[nodiscard]] std::int64_t thread_extent(std::size_t block_axis) const;
};

/// Without code, x is taken to be the contiguous axis, and each thread to do as `work` says.
[[nodiscard]] Mapping map_problem(const Request& request);
/// The problem is whatever this launch covers.
[[nodiscard]] Mapping map_launch(const Request& request, const Launch& launch);

}  // namespace smfit

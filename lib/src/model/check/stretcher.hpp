// Guesses from a few threads what another value of a size argument does. It only proposes.
#pragma once

#include "model/check/sampler.hpp"

namespace smfit::checking {

class Stretcher {
 public:
  /// It sets that field of the sampler's inputs.
  Stretcher(Sampler& sampler, const Geometry& geometry, const Dim3& max_grid, std::size_t field);

  /// Whether the host is taken to lengthen the grid with the size.
  [[nodiscard]] bool grid_grows() const { return grows_ != std::array<Growth, 3>{}; }
  /// The grid that covers the size, which may be too long for the GPU; absent if an index
  /// overflows before that is known, or if many shapes would do.
  [[nodiscard]] std::optional<Dim3> grid_for(std::int64_t size);
  /// For a flat launch whose threads each take several items of the size; otherwise 1.
  [[nodiscard]] std::int64_t items_per_thread();
  /// The last size, up to `most`, at which neither an index nor the grid seems to overflow.
  [[nodiscard]] std::int64_t largest_size(std::int64_t most);

 private:
  enum class Growth {
    none,
    by_guard,  ///< as far as the kernel's guard admits
    by_tiles,  ///< with no guard, a block for each so many
  };
  /// How much of the last block at work is run.
  enum class Depth { starts, threads, block };

  [[nodiscard]] std::array<std::optional<std::int64_t>, 3> ends_at(std::int64_t size);
  [[nodiscard]] bool spans_a_row(std::size_t axis);
  [[nodiscard]] Ray ray(std::size_t axis) const;
  [[nodiscard]] std::optional<std::int64_t> admitted_blocks(std::size_t axis);
  [[nodiscard]] bool overflows_at(std::int64_t size, Depth depth);

  Sampler& sampler_;
  const Geometry& geometry_;
  Dim3 max_grid_;
  std::uint64_t& value_;
  std::int64_t given_;
  std::array<Growth, 3> grows_{};
  std::array<std::int64_t, 3> idle_accesses_{};  ///< what a thread past the end still does
};

}  // namespace smfit::checking

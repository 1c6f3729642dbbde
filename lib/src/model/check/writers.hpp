// Which threads of a launch may change global memory, by its summary.
#pragma once

#include "model/check/sampler.hpp"
#include "summary/summary.hpp"

namespace smfit::checking {

/// With neither, the summary cannot tell.
struct Writer {
  std::optional<Thread> thread;  ///< one that may; only a run shows that it does
  bool is_none = false;          ///< it is proved that none can, on any data
};

enum class Deed { write, any_access };

/// Positions along one axis of the grid: threads along `block_axis`, or else blocks.
struct GridLine {
  std::size_t axis = 0;
  std::optional<std::size_t> block_axis;

  /// The positions that a block takes.
  [[nodiscard]] std::int64_t width_in(const Geometry& geometry) const;
  [[nodiscard]] std::int64_t position_of(const Thread& thread, const Geometry& geometry) const;
};

/// Further along an axis than any guard lets threads through, and short of where an index wraps.
[[nodiscard]] std::int64_t far_blocks(const Geometry& geometry);

class Writers {
 public:
  /// Among the blocks from `first` and before `end`. The sampler must outlive it.
  Writers(const Sampler& sampler, const Geometry& geometry, const Dim3& first, const Dim3& end);

  [[nodiscard]] Writer of_anything(Deed deed) { return find(deed, std::nullopt, {}); }
  [[nodiscard]] Writer of(std::uint64_t address, std::span<const Dim3> left_out = {}) {
    return find(Deed::write, address, left_out);
  }
  /// From `least`, and before `end`. Along each axis that no guard ends, it lies within the
  /// launch's grid.
  [[nodiscard]] std::optional<Thread> furthest(const GridLine& line, std::int64_t least,
                                               std::int64_t end, const Geometry& launch);

 private:
  /// About a tenth of a second's worth.
  static constexpr std::int64_t most_steps = 600'000;

  [[nodiscard]] Writer find(Deed deed, std::optional<std::uint64_t> address,
                            std::span<const Dim3> left_out);
  /// Throws OutOfReach.
  [[nodiscard]] std::optional<Thread> example(Deed deed, const summary::Facts& facts,
                                              std::optional<std::uint64_t> address = {});
  [[nodiscard]] summary::ConditionId is_other_block(const Dim3& block);

  const ptx::Program& program_;
  summary::Budget budget_{most_steps};
  summary::Formulas formulas_{budget_};
  std::optional<summary::Summary> summary_;
};

}  // namespace smfit::checking

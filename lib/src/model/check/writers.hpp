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

class Writers {
 public:
  /// Among the blocks from `first` and before `end`. The sampler must outlive it.
  Writers(const Sampler& sampler, const Geometry& geometry, const Dim3& first, const Dim3& end);

  [[nodiscard]] Writer of_anything(Deed deed) { return find(deed, std::nullopt, {}); }
  [[nodiscard]] Writer of(std::uint64_t address, std::span<const Dim3> left_out = {}) {
    return find(Deed::write, address, left_out);
  }
  /// For last_writer. Along each axis that no guard ends, it lies within the launch's grid.
  [[nodiscard]] std::optional<Thread> furthest(std::size_t axis,
                                               std::optional<std::size_t> block_axis,
                                               std::int64_t least, const Geometry& launch);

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

/// Along the grid's `axis`: in threads along `block_axis`, or else in blocks.
[[nodiscard]] std::int64_t position_of(const Thread& thread, const Geometry& geometry,
                                       std::size_t axis, std::optional<std::size_t> block_axis);

/// The last thread along that axis that the kernel's guards let store, in a grid of any size, if
/// it lies at `least` or beyond and was seen to store. Where a guard relates x to y, as of a
/// triangle or a band, no straight line of threads need lead to it.
[[nodiscard]] std::optional<Thread> last_writer(Sampler& sampler, const Geometry& geometry,
                                                std::size_t axis,
                                                std::optional<std::size_t> block_axis,
                                                std::int64_t least);

}  // namespace smfit::checking

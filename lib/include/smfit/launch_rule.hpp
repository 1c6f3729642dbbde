// What `smfit tune` hands over: a value that maps a launch to a faster one. The lines that it
// prints and the run in which it checks them both come from this value.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <vector>

#include <smfit/core/types.hpp>

namespace smfit {

/// What stands between <<< and >>>, but for the stream.
struct LaunchShape {
  Dim3 block;
  Dim3 grid;
  std::int64_t dynamic_shared_bytes = 0;

  friend bool operator==(const LaunchShape&, const LaunchShape&) = default;
};

/// One axis of the new grid: that of the old one times `times`, over `per`, rounded up.
struct GridFormula {
  std::int64_t times = 1;
  std::int64_t per = 1;
  std::int64_t fixed = 0;  ///< above 0, this many blocks instead

  [[nodiscard]] std::int64_t operator()(std::int64_t old_blocks) const {
    return fixed > 0 ? fixed : (old_blocks * times + per - 1) / per;
  }
  friend bool operator==(const GridFormula&, const GridFormula&) = default;
};

/// A new block and grid, in terms of the old ones alone.
struct Reshaping {
  struct SharedBytes {
    std::int64_t old_bytes = 0;
    std::int64_t bytes = 0;

    friend bool operator==(const SharedBytes&, const SharedBytes&) = default;
  };

  Dim3 old_block;
  Dim3 block;
  std::array<GridFormula, 3> grid;
  std::optional<SharedBytes> dynamic_shared;  ///< absent if that stays as it is

  [[nodiscard]] bool takes(const LaunchShape& old) const {
    return old.block == old_block &&
           (!dynamic_shared || dynamic_shared->old_bytes == old.dynamic_shared_bytes);
  }
  [[nodiscard]] bool rounds_up(const Dim3& old) const {
    return old.x % grid[0].per != 0 || old.y % grid[1].per != 0 || old.z % grid[2].per != 0;
  }
  /// On each axis, for a grid that needs no rounding up.
  [[nodiscard]] bool keeps_threads() const {
    const auto keeps = [](const GridFormula& formula, std::int64_t threads, std::int64_t old) {
      return formula.fixed == 0 && formula.times * threads == formula.per * old;
    };
    return keeps(grid[0], block.x, old_block.x) && keeps(grid[1], block.y, old_block.y) &&
           keeps(grid[2], block.z, old_block.z);
  }
  [[nodiscard]] LaunchShape operator()(const LaunchShape& old) const {
    return {block,
            {grid[0](old.grid.x), grid[1](old.grid.y), grid[2](old.grid.z)},
            dynamic_shared ? dynamic_shared->bytes : old.dynamic_shared_bytes};
  }
  friend bool operator==(const Reshaping&, const Reshaping&) = default;
};

/// The old grids from `least` to `most`, on each axis.
struct GridRange {
  Dim3 least;
  Dim3 most;
  /// Only those that need no rounding up. They keep the very same threads, which a proof shows to
  /// be enough for any arguments. The launches of other ranges were checked one by one.
  bool is_proved = false;

  [[nodiscard]] bool holds(const Reshaping& reshaping, const Dim3& grid) const {
    return grid.x >= least.x && grid.x <= most.x && grid.y >= least.y && grid.y <= most.y &&
           grid.z >= least.z && grid.z <= most.z && !(is_proved && reshaping.rounds_up(grid));
  }
};

struct LaunchRule {
  Reshaping reshaping;
  std::vector<GridRange> ranges;

  /// Absent for a launch that stays as it is.
  [[nodiscard]] std::optional<LaunchShape> operator()(const LaunchShape& old) const {
    for (const GridRange& range : ranges) {
      if (reshaping.takes(old) && range.holds(reshaping, old.grid)) {
        return reshaping(old);
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] bool is_proved_at(const Dim3& old_grid) const {
    return std::ranges::any_of(ranges, [&](const GridRange& range) {
      return range.is_proved && range.holds(reshaping, old_grid);
    });
  }
};

/// The expressions between a launch's <<< and >>>.
struct LaunchText {
  std::string grid = "grid";
  std::string block = "block";
  std::string shared_bytes = "shared_bytes";
};

/// C++ to put before the launch. It reads the old grid and block, and the shared bytes if those
/// change, and declares `tuned_grid` and so on, each with the suffix. The last line is a comment.
[[nodiscard]] std::vector<std::string> source_lines(const LaunchRule& rule,
                                                    const std::string& suffix = {},
                                                    const LaunchText& old = {});

}  // namespace smfit

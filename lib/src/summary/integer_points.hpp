// Whether linear inequalities have a solution in whole numbers.
#pragma once

#include <optional>

#include "summary/term.hpp"

namespace smfit::summary {

struct System {
  std::vector<Interval> bounds;  ///< by variable
  std::vector<Term> rows;        ///< none may be negative
};

/// By variable.
using Point = std::vector<Whole>;

/// Exact: absent only if there is none. Throws OutOfReach when the budget is spent.
[[nodiscard]] std::optional<Point> find_point(System system, Budget& budget);

}  // namespace smfit::summary

// Equations are solved by Euclid's method, and other variables are projected out by Fourier and
// Motzkin's, as in Pugh's Omega test. Where a projection's point has no whole one above it, the
// system is split in two.
#include "summary/integer_points.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

namespace smfit::summary {
namespace {

/// Keeps the search within the stack.
constexpr int most_depth = 400;

/// Narrows each variable to what the row leaves it, if the others do their utmost.
bool narrow_by(const Term& row, Whole most, std::vector<Interval>& bounds) {
  bool has_changed = false;
  for (const auto& [variable, factor] : row.parts) {
    Interval& own = bounds[variable];
    if (const Whole slack = floor_of(most, magnitude(factor)); slack < own.most - own.least) {
      own = factor > 0 ? Interval{own.most - slack, own.most}
                       : Interval{own.least, own.least + slack};
      has_changed = true;
    }
  }
  return has_changed;
}

/// Keeps its whole points, and returns false if it finds that there are none.
bool simplify(System& system, Budget& budget) {
  constexpr int most_rounds = 4;
  bool has_changed = true;
  for (int round = 0; round < most_rounds && std::exchange(has_changed, false); ++round) {
    budget.spend(system.rows.size());
    for (Term& row : system.rows) {
      std::erase_if(row.parts, [&](const Term::Part& part) {
        const Interval& own = system.bounds[part.variable];
        row.constant =
            multiply_add(own.least == own.most ? part.factor : 0, own.least, row.constant);
        return own.least == own.most;
      });
      if (const Whole stride = row.stride(); stride > 1) {
        row = row.over(stride);
      }
      const Interval range = row.range_in(system.bounds);
      if (range.most < 0) {
        return false;
      }
      if (range.least >= 0) {
        row = {};
      }
      has_changed |= narrow_by(row, range.most, system.bounds);
    }
    std::erase_if(system.rows, [](const Term& row) { return row.is_constant(); });
  }
  std::ranges::sort(system.rows);
  const auto weaker = std::ranges::unique(system.rows, {}, &Term::parts);
  system.rows.erase(weaker.begin(), weaker.end());
  return true;
}

class Search {
 public:
  explicit Search(Budget& budget) : budget_(budget) {}

  std::optional<Point> solve(System system, int depth) {
    if (depth > most_depth) {
      throw OutOfReach();
    }
    if (!simplify(system, budget_)) {
      return std::nullopt;
    }
    if (system.rows.empty()) {
      Point point;
      std::ranges::transform(system.bounds, std::back_inserter(point), &Interval::least);
      return point;
    }
    std::optional<Term> equation;
    for (const Term& row : system.rows) {
      const Term opposite = row * -1;
      const auto found = std::ranges::lower_bound(system.rows, opposite.parts, {}, &Term::parts);
      if (found == system.rows.end() || found->parts != opposite.parts) {
        continue;
      }
      if (found->constant < opposite.constant) {
        return std::nullopt;
      }
      if (found->constant == opposite.constant &&
          (!equation || magnitude(pivot_of(row).factor) < magnitude(pivot_of(*equation).factor))) {
        equation = row;
      }
    }
    return equation ? substitute(std::move(system), *equation, depth + 1)
                    : project(system, depth + 1);
  }

 private:
  static Term::Part pivot_of(const Term& row) {
    return std::ranges::min(row.parts, {},
                            [](const Term::Part& one) { return magnitude(one.factor); });
  }

  static void add_bounds_as_rows(System& system, VariableId variable) {
    system.rows.push_back(Term::of(variable) - system.bounds[variable].least);
    system.rows.push_back(Term(system.bounds[variable].most) - Term::of(variable));
  }

  /// Removes a variable of the equation, or else changes it for one that makes the factors smaller.
  std::optional<Point> substitute(System system, const Term& equation, int depth) {
    const auto [variable, factor] = pivot_of(equation);
    // The new variable, under the old one's number. It is 0 if the factor is 1.
    const Term renamed = (equation * (factor < 0 ? -1 : 1)).over(magnitude(factor));
    const Term old = Term::of(variable) * 2 - renamed;
    add_bounds_as_rows(system, variable);
    system.bounds[variable] = magnitude(factor) == 1 ? Interval{} : renamed.range_in(system.bounds);
    for (Term& row : system.rows) {
      row = row.with(variable, old);
    }
    std::optional<Point> point = solve(std::move(system), depth);
    if (point) {
      (*point)[variable] = old.value_at(*point);
    }
    return point;
  }

  /// Preferably one whose projection has no points to spare, and that makes few rows.
  static VariableId cheapest(const System& system) {
    struct Side {
      int rows = 0;
      Whole largest_factor = 0;
    };
    std::vector<std::pair<Side, Side>> sides(system.bounds.size());
    for (const Term& row : system.rows) {
      for (const auto& [variable, factor] : row.parts) {
        Side& side = factor > 0 ? sides[variable].first : sides[variable].second;
        side = {side.rows + 1, std::max(side.largest_factor, magnitude(factor))};
      }
    }
    const auto cost = [](const std::pair<Side, Side>& both) {
      const auto& [below, above] = both;
      return std::tuple(below.rows + above.rows == 0,
                        std::max<Whole>(std::min(below.largest_factor, above.largest_factor), 1),
                        below.rows * above.rows);
    };
    return static_cast<VariableId>(std::ranges::min_element(sides, {}, cost) - sides.begin());
  }

  std::optional<Point> project(const System& system, int depth) {
    const VariableId variable = cheapest(system);
    System shadow = system;
    add_bounds_as_rows(shadow, variable);
    std::vector<Term> below;
    std::vector<Term> above;
    for (Term& row : std::exchange(shadow.rows, {})) {
      const Whole factor = row.factor_of(variable);
      (factor > 0 ? below : factor < 0 ? above : shadow.rows).push_back(std::move(row));
    }
    budget_.spend(below.size() * above.size());
    for (const Term& low : below) {
      for (const Term& high : above) {
        shadow.rows.push_back(
            add_times(low * -high.factor_of(variable), low.factor_of(variable), high));
      }
    }
    std::optional<Point> point = solve(std::move(shadow), depth);
    if (!point) {
      return std::nullopt;
    }
    (*point)[variable] = 0;
    Whole least = system.bounds[variable].least;
    for (const Term& low : below) {
      least = std::max(least, -floor_of(low.value_at(*point), low.factor_of(variable)));
    }
    (*point)[variable] = least;
    if (std::ranges::all_of(above, [&](const Term& high) { return high.value_at(*point) >= 0; })) {
      return point;
    }
    // The variable would have to lie between least - 1 and least, so neither half has this point.
    System half = system;
    half.bounds[variable].least = least;
    point = solve(half, depth);
    half.bounds[variable] = {system.bounds[variable].least, least - 1};
    return point ? point : solve(std::move(half), depth);
  }

  Budget& budget_;
};

}  // namespace

std::optional<Point> find_point(System system, Budget& budget) {
  return Search(budget).solve(std::move(system), 0);
}

}  // namespace smfit::summary

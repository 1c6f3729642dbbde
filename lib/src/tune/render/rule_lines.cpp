// A launch rule as C++.
#include <span>

#include <fmt/ranges.h>

#include <smfit/launch_rule.hpp>

#include "model/geometry.hpp"

namespace smfit {
namespace {

using Terms = std::vector<std::string>;

constexpr std::size_t line_width = 90;

std::string blocks_text(const LaunchRule& rule, std::size_t axis, const std::string& grid) {
  const GridFormula& formula = rule.reshaping.grid.at(axis);
  if (formula.fixed > 0) {
    return std::to_string(formula.fixed);
  }
  const bool may_overflow = std::ranges::any_of(rule.ranges, [&](const GridRange& range) {
    return along(range.most, axis) * formula.times + formula.per - 1 > UINT32_MAX;
  });
  std::string text = fmt::format("{}.{}", grid, "xyz"[axis]);
  if (formula.times > 1) {
    text += fmt::format(" * {}{}", formula.times, may_overflow ? "ull" : "");
  }
  if (formula.per > 1) {
    text = fmt::format("({} + {}) / {}", text, formula.per - 1, formula.per);
  }
  return may_overflow ? fmt::format("unsigned({})", text) : text;
}

std::string dim3_text(Terms extents) {
  while (extents.size() > 1 && extents.back() == "1") {
    extents.pop_back();
  }
  return fmt::format("dim3({})", fmt::join(extents, ", "));
}

/// One test for each axis.
Terms tests_of(const GridRange& range, const Reshaping& reshaping, const std::string& name) {
  Terms tests;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::string extent = fmt::format("{}.{}", name, "xyz"[axis]);
    const std::int64_t least = along(range.least, axis);
    const std::int64_t most = along(range.most, axis);
    tests.push_back(least == most ? fmt::format("{} == {}", extent, most)
                                  : fmt::format("{0} >= {1} && {0} <= {2}", extent, least, most));
    if (const std::int64_t per = reshaping.grid.at(axis).per;
        range.is_proved && per > 1 && (least != most || least % per != 0)) {
      tests.back() += fmt::format(" && {} % {} == 0", extent, per);
    }
  }
  return tests;
}

void add_tests(const std::string& start, const Terms& tests, const std::string& end, Terms& lines) {
  lines.push_back(start + tests[0]);
  for (const std::string& test : std::span(tests).subspan(1)) {
    lines.back() += " &&";
    if (lines.back().size() + test.size() > line_width) {
      lines.emplace_back(start.size() - 1, ' ');
    }
    lines.back() += " " + test;
  }
  lines.back() += end;
}

}  // namespace

std::vector<std::string> source_lines(const LaunchRule& rule, const std::string& suffix,
                                      const LaunchText& old) {
  const Reshaping& change = rule.reshaping;
  const std::string grid = "tuned_grid" + suffix;
  const std::string block = "tuned_block" + suffix;
  const std::string shared = "tuned_shared_bytes" + suffix;
  Terms lines{fmt::format("dim3 {} = {}, {} = {};", grid, old.grid, block, old.block)};
  if (lines[0].size() > line_width) {
    lines = {fmt::format("dim3 {} = {};", grid, old.grid),
             fmt::format("dim3 {} = {};", block, old.block)};
  }
  if (change.dynamic_shared) {
    lines.push_back(fmt::format("size_t {} = {};", shared, old.shared_bytes));
  }
  Terms tests = tests_of({change.old_block, change.old_block}, change, block);
  if (change.dynamic_shared) {
    tests.push_back(fmt::format("{} == {}", shared, change.dynamic_shared->old_bytes));
  }
  add_tests("if (", tests, " &&", lines);
  for (const GridRange& range : rule.ranges) {
    const bool is_alone = rule.ranges.size() == 1;
    add_tests(is_alone                       ? "    "
              : &range == rule.ranges.data() ? "    (("
                                             : "     (",
              tests_of(range, change, grid),
              is_alone                        ? ") {"
              : &range == &rule.ranges.back() ? "))) {"
                                              : ") ||",
              lines);
  }
  Terms blocks;
  Terms threads;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const bool is_always_one = change.grid.at(axis)(1) == 1 &&
                               std::ranges::all_of(rule.ranges, [&](const GridRange& range) {
                                 return along(range.most, axis) == 1;
                               });
    blocks.push_back(is_always_one ? "1" : blocks_text(rule, axis, grid));
    threads.push_back(std::to_string(along(change.block, axis)));
  }
  if (change.grid != Reshaping{}.grid) {
    lines.push_back(fmt::format("  {} = {};", grid, dim3_text(blocks)));
  }
  if (change.block != change.old_block) {
    lines.push_back(fmt::format("  {} = {};", block, dim3_text(threads)));
  }
  if (change.dynamic_shared) {
    lines.push_back(fmt::format("  {} = {};", shared, change.dynamic_shared->bytes));
  }
  lines.emplace_back("}");
  lines.push_back(fmt::format("// Launch it with <<<{}, {}{}>>>", grid, block,
                              change.dynamic_shared ? ", " + shared : ""));
  return lines;
}

}  // namespace smfit

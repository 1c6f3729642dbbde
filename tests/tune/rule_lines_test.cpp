#include <sstream>

#include <fmt/format.h>

#include <smfit/launch_rule.hpp>

#include "model/geometry.hpp"
#include "support/random.hpp"
#include "tune/shell.hpp"

namespace smfit::test {
namespace {

LaunchRule random_rule(Random& random) {
  const auto block = [&] {
    return Dim3{random.one_of({1, 8, 32, 96, 256}), random.one_of({1, 1, 4}),
                random.one_of({1, 1, 2})};
  };
  LaunchRule rule{{block(), block()}};
  for (GridFormula& formula : rule.reshaping.grid) {
    formula = {random.one_of({1, 1, 3, 8}), random.one_of({1, 1, 8, 16}),
               random.one_in(6) ? random.one_of({1, 528}) : 0};
  }
  if (random.one_in(4)) {
    rule.reshaping.dynamic_shared = {random.one_of({0, 4096}), 1024};
  }
  // The largest make a product that does not fit 32 bits.
  const auto extent = [&](int most) { return random.one_in(3) ? 1 : random.between(1, most); };
  const int longest = random.one_of({40, 100'000, 1'000'000'000});
  for (int count = random.one_of({1, 1, 2, 5}); count > 0; --count) {
    const Dim3 least{extent(longest), extent(30), extent(2)};
    const Dim3 most = per_axis(least, {extent(longest), extent(30), extent(2)},
                               [](auto start, auto length) { return start + length - 1; });
    if (rule.reshaping.grid[0](most.x) <= INT32_MAX) {
      rule.ranges.push_back({least, most, random.one_in(2)});
    }
  }
  return rule.ranges.empty() ? random_rule(random) : rule;
}

/// In the rule's range, or just outside it in one respect.
LaunchShape random_old_launch(Random& random, const LaunchRule& rule) {
  const GridRange& range = random.element_of(rule.ranges);
  LaunchShape old{rule.reshaping.old_block, {}, random.one_of({0, 4096})};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::int64_t least = along(range.least, axis);
    const std::int64_t most = along(range.most, axis);
    const std::int64_t within = random.between(static_cast<int>(least), static_cast<int>(most));
    along(old.grid, axis) = std::max<std::int64_t>(
        random.one_in(10) ? random.one_of({least - 1, most + 1})
                          : random.one_of({least, most, within, within / 16 * 16}),
        1);
    along(old.block, axis) += random.one_in(20) ? 1 : 0;
  }
  return old;
}

std::string shape_line(const LaunchShape& shape) {
  return fmt::format("{} {} {} {} {} {} {}\n", shape.grid.x, shape.grid.y, shape.grid.z,
                     shape.block.x, shape.block.y, shape.block.z, shape.dynamic_shared_bytes);
}

}  // namespace

TEST_CASE("a rule's lines, compiled, give the same launch as the rule") {
  constexpr int rule_count = 200;
  constexpr int launches_per_rule = 50;
  Random random(27);
  std::ostringstream source;
  source << R"(#include <cstdio>
#include <vector_types.h>
int main() {
  dim3 g, b;
  size_t s = 0;
  for (int rule = 0; scanf("%d %u %u %u %u %u %u %zu", &rule, &g.x, &g.y, &g.z, &b.x, &b.y, &b.z, &s) == 8;) {
    const dim3 grid = g, block = b;
    const size_t shared_bytes = s;
)";
  std::string input;
  std::string expected;
  int changed_count = 0;
  for (int index = 0; index < rule_count; ++index) {
    const LaunchRule rule = random_rule(random);
    // All in one scope, as a user may write them.
    for (const std::string& line : source_lines(rule, std::to_string(index))) {
      source << line << '\n';
    }
    source << fmt::format(
        "if (rule == {0}) {{ g = tuned_grid{0}; b = tuned_block{0}; {1} }}\n", index,
        rule.reshaping.dynamic_shared ? fmt::format("s = tuned_shared_bytes{};", index) : "");
    for (int count = 0; count < launches_per_rule; ++count) {
      const LaunchShape old = random_old_launch(random, rule);
      input += fmt::format("{} {}", index, shape_line(old));
      expected += shape_line(rule(old).value_or(old));
      changed_count += rule(old) ? 1 : 0;
    }
  }
  source << R"(printf("%u %u %u %u %u %u %zu\n", g.x, g.y, g.z, b.x, b.y, b.z, s); } })";
  CHECK(changed_count > rule_count * launches_per_rule / 5);
  CHECK(changed_count < rule_count * launches_per_rule * 4 / 5);

  const Shell shell;
  shell.folder.write("rules.cpp", source.str());
  shell.folder.write("old", input);
  shell.folder.write("expected", expected);
  const Outcome outcome = shell.run(
      "'" SMFIT_HOST_COMPILER "' -Wall -Wextra -Wconversion -Werror -isystem '" SMFIT_CUDA_HEADERS
      "' rules.cpp -o rules && ./rules <old | cmp - expected");
  INFO(outcome.out << outcome.err.substr(0, 2000));
  CHECK(outcome.status == 0);
}

}  // namespace smfit::test

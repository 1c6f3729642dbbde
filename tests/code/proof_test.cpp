// The prover and the machine against trying everything.
#include <smfit/check.hpp>

#include "code/random_launches.hpp"
#include "model/check/inputs.hpp"
#include "model/check/prove.hpp"
#include "summary/integer_points.hpp"
#include "support/catch.hpp"

namespace smfit::test {
namespace {

using summary::Term;
using summary::Whole;

TEST_CASE("inequalities have a whole point just if trying all points finds one") {
  Random random(1);
  int with_point = 0;
  constexpr int systems = 3000;
  for (int round = 0; round < systems; ++round) {
    summary::System system{{{-4, 5}, {0, 9}, {-9, 0}}};
    for (int rows = random.between(1, 3); rows > 0; --rows) {
      Term row = random.between(-40, 40);
      for (std::size_t variable = 0; variable < 3; ++variable) {
        row = add_times(row, random.between(-13, 13), Term::of(variable));
      }
      system.rows.insert(system.rows.end(), {row, Term(random.between(0, 6)) - row});
    }
    const auto is_solution = [&](const summary::Point& point) {
      return std::ranges::all_of(system.rows,
                                 [&](const Term& row) { return row.value_at(point) >= 0; });
    };
    summary::Budget budget(1'000'000);
    const auto found = summary::find_point(system, budget);
    bool exists = false;
    bool is_among_them = false;
    for (int index = 0; index < 1000; ++index) {
      const summary::Point point{index % 10 - 4, index / 10 % 10, index / 100 - 9};
      exists |= is_solution(point);
      is_among_them |= found == point && is_solution(point);
    }
    INFO("system " << round);
    REQUIRE(found.has_value() == exists);
    REQUIRE(is_among_them == exists);
    with_point += exists ? 1 : 0;
  }
  CHECK(with_point > systems / 5);
  CHECK(with_point < systems * 4 / 5);
}

struct Tally {
  int right = 0;
  int by_rule = 0;
  int by_whole_run = 0;
  int faulty = 0;
  int found_faulty = 0;
};

void hold_to_the_truth(std::uint32_t seed, Tally& tally) {
  const RandomLaunch launch(seed);
  std::vector outcomes{launch.run(0)};
  for (std::uint32_t data = 1; data < 4 && launch.reads_data; ++data) {
    outcomes.push_back(launch.run(data));
  }
  // Just large enough for the first data, or for one in eight just too small.
  const std::int64_t bytes =
      std::max<std::int64_t>(outcomes[0].buffer_bytes - (seed % 8 == 0 ? 4 : 0), 4);
  const bool is_faulty = std::ranges::any_of(outcomes, [&](const RandomLaunch::Outcome& one) {
    return one.strays || one.races || one.splits_at_barrier || one.traps ||
           one.buffer_bytes > bytes;
  });
  if (std::ranges::any_of(outcomes, &RandomLaunch::Outcome::is_cut_short)) {
    return;
  }
  INFO("seed " << seed << ", block " << launch.block.x << "x" << launch.block.y << ", grid "
               << launch.grid.x << "x" << launch.grid.y << ", " << bytes << " bytes\n"
               << launch.ptx());
  KernelCode code = read_code(launch.ptx(), "k");
  code.arguments = {Buffer{bytes}};
  const std::vector<ptx::Guess> guesses(code.analysis->program.fields.size());
  checking::Sampler sampler(*code.analysis, checking::inputs_of(code, guesses));
  sampler.steps_left = 5'000'000;
  const ptx::Geometry geometry{launch.block, launch.grid, 0};
  const auto survey_of = [&](const std::vector<Dim3>& blocks, bool is_whole) {
    checking::Survey seen{
        .trace = sampler.new_trace(), .is_whole = is_whole, .has_whole_block = true};
    sampler.run_blocks(geometry, blocks, seen.trace);
    return seen;
  };
  const checking::Survey whole = survey_of(checking::points_between({0, 0, 0}, launch.grid), true);
  const bool by_rule = checking::prove(sampler, geometry, survey_of({{0, 0, 0}}, false)).holds;
  const bool by_either = checking::prove(sampler, geometry, whole).holds;
  CHECK(!(is_faulty && by_rule));
  CHECK(!(is_faulty && by_either));

  // Those that the C++ looks for too. With data, a fault may need other data than it tried.
  const bool has_witness = std::ranges::any_of(whole.trace.findings, [](const auto& entry) {
    using enum ptx::Event;
    const ptx::Event event = entry.second.event;
    return entry.second.is_certain && event <= trap && event != overflow &&
           event != unwritten_shared;
  });
  CHECK((!has_witness || is_faulty || launch.reads_data));

  ++(is_faulty ? tally.faulty : tally.right);
  tally.by_rule += by_rule ? 1 : 0;
  tally.by_whole_run += by_either && !by_rule ? 1 : 0;
  tally.found_faulty += is_faulty && has_witness ? 1 : 0;
}

TEST_CASE("no proof and no witness contradicts a whole run of a random kernel") {
  const char* const asked = std::getenv("SMFIT_RANDOM_KERNELS");
  const unsigned long count = asked == nullptr ? 600 : std::stoul(asked);
  Tally tally;
  for (std::uint32_t seed = 0; seed < count; ++seed) {
    hold_to_the_truth(seed, tally);
  }
  CHECK(tally.by_rule > tally.right / 2);
  CHECK(tally.found_faulty > tally.faulty * 3 / 4);
  WARN(tally.right << " are right: " << tally.by_rule << " by the rule, and " << tally.by_whole_run
                   << " more by a whole run. " << tally.faulty << " have a fault, and "
                   << tally.found_faulty << " got a witness");
}

}  // namespace
}  // namespace smfit::test

// The advice against the clock and the results of real GPUs.
#include <smfit/cuda/adapters.hpp>

#include "benchmarks/shapes/measure.hpp"
#include "benchmarks/timing/samples.hpp"
#include "support/catch.hpp"
#include "support/test_files.hpp"

namespace smfit::test {

using bench::Told;

TEST_CASE("the first candidate is near the fastest shape in the saved times") {
  const std::string gpu = GENERATE("h100", "h200");
  const std::string set = GENERATE("tuning", "held_out");
  const bench::Timings timings =
      bench::load_timings(source_path("tests/data/" + gpu + "-shapes.toml"));
  const Device device = DeviceDatabase().get(timings.gpu);
  std::vector<double> with_arguments;
  std::vector<double> without;
  for (const bench::Case& one : bench::load_cases(set, device)) {
    INFO(one.name);
    const bench::CaseTimes& measured = timings.by_name.at(one.name);
    const Candidate first = recommend(device, one.request).candidates.at(0);
    CHECK(one.allows(first.block));
    // A kernel that loops was timed at a resident grid, and may get a thread for each element.
    const Dim3 timed_grid = one.launch_at(device, first.block).grid.value();
    CHECK((first.grid == timed_grid || (one.loops && first.grid->x > timed_grid.x)));
    with_arguments.push_back(measured.slowdown(first.block));
    without.push_back(
        measured.slowdown(recommend(device, one.request_when(Told::code)).candidates.at(0).block));

    const Request as_the_api{.kernel = one.request.kernel,
                             .dynamic_shared = one.request.dynamic_shared,
                             .objective = Objective::occupancy};
    CHECK(volume(recommend(device, as_the_api).candidates.at(0).block) == measured.api_threads);
  }
  INFO(gpu << ", " << set);
  REQUIRE(without.size() >= 37);
  CHECK(bench::summarize(with_arguments).geometric_mean <= 1.04);
  CHECK(bench::summarize(with_arguments).worst <= 1.35);
  CHECK(bench::summarize(without).geometric_mean <= 1.05);
  CHECK(bench::summarize(without).worst <= 1.6);
}

TEST_CASE("on the timings of public programs, advice gains and is hardly ever slower") {
  const bool of_bounds = GENERATE(false, true);
  bench::Tally tally;
  for (const bench::Sample& sample : bench::load_samples(source_path("tests/data/timings.tsv"))) {
    if (const auto choice = choice_in(sample, of_bounds);
        choice && !sample.suite.starts_with("heavy")) {
      tally.choices.push_back(*choice);
    }
  }
  INFO(of_bounds);
  REQUIRE(tally.choices.size() > 100);
  CHECK(tally.over_best() <= 1.04);
  CHECK(tally.gain() >= (of_bounds ? 1.015 : 1.2));
  CHECK(100 * tally.slower_than(1.1) <= std::ssize(tally.choices));
  CHECK(tally.worst() <= (of_bounds ? 1.1 : 1.3));
}

TEST_CASE("every recommendation for a shape-bound kernel computes the same results", "[gpu]") {
  const Device& device = cuda::current_device();
  if (device.architecture.compute_capability.major < 9) {
    skip("these kernels need compute capability 9.0");
    return;
  }
  int launches = 0;
  for (const bench::Case& one : bench::load_cases("shape_bound", device)) {
    INFO(one.name);
    const bench::Comparison comparison = bench::compare_results(device, one, 3);
    launches += comparison.launches;
    CHECK(comparison.wrong.empty());
  }
  CHECK(launches > 40);
}

}  // namespace smfit::test

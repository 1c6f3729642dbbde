// The [awkward] cases time nothing, so they are the ones to run under compute-sanitizer.
#include <set>

#include <nlohmann/json.hpp>

#include "support/catch.hpp"
#include "support/cli.hpp"
#include "workloads/buffers.hpp"
#include "workloads/form_runner.hpp"
#include "workloads/validation_runs.hpp"

namespace smfit::workloads {
namespace {

void check_every_form(const Case& sizes) {
  const Workload workload = make_workload(sizes, 0);
  for (const Form& form : workload.forms) {
    // `recommend` may choose any whole warps, so one odd count of them is tried too.
    std::vector<Dim3> blocks = form.blocks;
    blocks.push_back({96});
    int launched = 0;
    for (const Dim3& block : blocks) {
      CAPTURE(form.name, block.x, block.y, block.z);
      const FormRunner runner(workload, form, block);
      if (runner.launchable()) {
        const OutputCheck output = runner.check();
        CHECK(output.relative_error <= workload.metric.tolerance);
        CHECK(output.same_bits == (form.promises_same_bits ? std::optional(true) : std::nullopt));
        ++launched;
      }
    }
    CHECK(launched > 0);
  }
}

TEST_CASE("elementwise is right at awkward sizes", "[gpu][awkward]") {
  const Dim3 extent = GENERATE(Dim3{1}, Dim3{31}, Dim3{1000, 31, 3}, Dim3{3, 1023, 101});
  CAPTURE(extent.x);
  check_every_form(ElementwiseCase{extent});
}

TEST_CASE("the field is right at awkward sizes", "[gpu][awkward]") {
  const FieldCase sizes = GENERATE(FieldCase{1, 1, 32}, FieldCase{31, 31, 240},
                                   FieldCase{5, 1000, 32}, FieldCase{3, 1023, 48});
  CAPTURE(sizes.pixels_per_side);
  check_every_form(sizes);
}

TEST_CASE("the field is right on large awkward squares", "[gpu]") {
  check_every_form(FieldCase{GENERATE(1000, 1023), 31, 32});
}

TEST_CASE("row sums are right at awkward sizes", "[gpu][awkward]") {
  const int rows = GENERATE(1, 2, 31, 1000, 1023);
  CAPTURE(rows);
  check_every_form(RowSumCase{rows});
}

TEST_CASE("the volume's sum and maximum are right at awkward sizes", "[gpu][awkward]") {
  const Dim3 extent = GENERATE(Dim3{1}, Dim3{31}, Dim3{1000}, Dim3{1023, 7, 3});
  CAPTURE(extent.x);
  check_every_form(VolumeCase{extent, -2, -1});
  check_every_form(VolumeCase{extent, -1, 3});
}

TEST_CASE("the volume is right when threads loop and leave a remainder", "[gpu]") {
  check_every_form(VolumeCase{{1023, 1001, 31}});
}

TEST_CASE("table lookups are right at awkward sizes", "[gpu][awkward]") {
  const int bytes = GENERATE(1, 1000, 31 * 128);
  const Lanes lanes = GENERATE(Lanes::same, Lanes::consecutive, Lanes::scattered);
  const Order order = GENERATE(Order::sequential, Order::random);
  CAPTURE(bytes, lanes, order);
  check_every_form(TableCase{bytes, lanes, order, 5, 64});
}

TEST_CASE("a form that leaves out one block is caught", "[gpu]") {
  const Case sizes = GENERATE(Case{ElementwiseCase{}}, Case{FieldCase{100, 31, 32}},
                              Case{RowSumCase{}}, Case{VolumeCase{}}, Case{TableCase{1024}});
  const Workload workload = make_workload(sizes, 0);
  const Form whole = workload.forms.front();
  Form broken = whole;
  broken.enqueue = [&](Run run) {
    --run.shape.grid.x;
    return whole.enqueue(run);
  };
  CAPTURE(sizes.index());
  // The right result first, so that only poisoning can expose the second.
  CHECK(FormRunner(workload, whole, {128}).check().relative_error <= workload.metric.tolerance);
  CHECK(FormRunner(workload, broken, {128}).check().relative_error > workload.metric.tolerance);
}

TEST_CASE("validation runs three workloads, and the GPU agrees with its API", "[gpu]") {
  std::set<std::string> names;
  std::vector<validate::WorkloadRun> runs;
  for (const ValidatedForm& form :
       validated_forms(device_attribute(cudaDevAttrMultiProcessorCount))) {
    add_runs(form, runs);
  }
  for (const validate::WorkloadRun& run : runs) {
    CAPTURE(run.name, run.threads_per_block);
    names.insert(run.name);
    CHECK(run.observed_blocks_per_sm == run.api_blocks_per_sm);
    CHECK(run.relative_error <= run.tolerance);
    CHECK(run.time_us > 0);
  }
  CHECK(names == std::set<std::string>{"field tiled", "row-sum shared-tree", "volume tree"});
}

TEST_CASE("bench lists the blocks whose records overflow shared memory", "[gpu]") {
  const test::Outcome outcome =
      test::run_line("bench field --size 31 --sources 31 --record-bytes 400 --form tiled --json");
  REQUIRE(outcome.status == 0);
  const auto forms = nlohmann::json::parse(outcome.out).at("results").at(0).at("forms");
  REQUIRE(forms.size() == 1);
  CHECK(forms[0].at("runs").front().at("measurement").at("correct") == true);
  CHECK(forms[0].at("runs").back().at("measurement").is_null());
  CHECK(forms[0].at("recommended").at("rank") >= 1);
}

TEST_CASE("bench refuses what it cannot run", "[gpu]") {
  const test::Outcome too_large = test::run_line("bench row-sum --size 10000000");
  CHECK(too_large.status == 1);
  CHECK_THAT(too_large.err, has_text("MiB of GPU memory"));
  const test::Outcome unknown = test::run_line("bench volume --size 8 --form fast");
  CHECK(unknown.status == 2);
  CHECK_THAT(unknown.err, has_text("tree, one-pass and cub"));
}

}  // namespace
}  // namespace smfit::workloads

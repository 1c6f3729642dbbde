#include <limits>
#include <sstream>

#include <nlohmann/json.hpp>

#include "bench/report.hpp"
#include "support/catch.hpp"
#include "support/cli.hpp"
#include "support/test_files.hpp"

namespace smfit::bench {
namespace {

Measurement taking(double time_us) {
  return {.median_us = time_us,
          .fastest_us = 0.99 * time_us,
          .slowest_us = 1.01 * time_us,
          .per_second = 4e12 / time_us,
          .ceiling_fraction = 2 / time_us,
          .launches = 1,
          .correct = true};
}

Row row_of(int threads, double time_us, bool recommended = false) {
  const int blocks = 2048 / threads;
  return {LaunchConfiguration{{threads}, {1024}, 0, {blocks, blocks, blocks}, 1, recommended},
          taking(time_us)};
}

/// Made-up round figures.
Result made_up_result() {
  const FormResult ours{"shuffle",
                        workloads::Role::tuned,
                        Kernel{.registers_per_thread = 32},
                        {row_of(128, 4), row_of(256, 5, true), row_of(512, 8)}};
  const FormResult baseline{"cub", workloads::Role::baseline, {}, {Row{{}, taking(6)}}};
  return {DeviceDatabase().get("h100"),
          {{.sizes = workloads::RowSumCase{},
            .metric = {.amount = 4e6, .tolerance = 1e-4},
            .ceiling_per_second = 2e12,
            .forms = {ours, baseline}}},
          {}};
}

std::string text_of(const Result& result) {
  std::ostringstream out;
  write_text(out, result);
  return test::unwrapped(out.str());
}

nlohmann::json json_of(const Result& result) {
  std::ostringstream out;
  write_json(out, result);
  return nlohmann::json::parse(out.str());
}

std::string only_failure(const Result& result) {
  CHECK_FALSE(result.passed());
  const std::vector<std::string> failures = failures_in(result);
  REQUIRE(failures.size() == 1);
  return failures.front();
}

TEST_CASE("the page charts time beside occupancy, and escapes the GPU's name") {
  Result result = made_up_result();
  result.device.name = "<b>";
  CHECK_THAT(to_html(result), has_text("<title>block 256: 5.00 us</title>") &&
                                  has_text("<title>block 256: 100%, 8 blocks per SM</title>") &&
                                  has_text("smfit bench on &lt;b&gt;"));
}

TEST_CASE("text, JSON and CSV give the same winner and pick") {
  const Result result = made_up_result();
  CHECK(result.passed());
  CHECK_THAT(text_of(result),
             has_text("Fastest: shuffle with block 128 takes 4.00 us, 1.50x as fast as cub") &&
                 has_text("256 1024 8 / 8 5.00 us 2.0% 800 40.0% 0 pick: 2 of 3, 1.25x"));

  const nlohmann::json one = json_of(result).at("results").at(0);
  CHECK(one.at("workload") == "row-sum");
  CHECK(one.at("fastest") == "shuffle");
  CHECK(one.at("forms").at(0).at("recommended") ==
        R"({"block": [256, 1, 1], "rank": 2, "out_of": 3, "relative_time": 1.25})"_json);
  CHECK(one.at("forms").at(1).at("runs").at(0).at("launch").is_null());

  std::ostringstream csv;
  write_csv(csv, result);
  const test::TemporaryDirectory directory;
  const auto rows = test::read_csv(directory.write("bench.csv", csv.str()));
  REQUIRE(rows.size() == 4);
  CHECK(rows[1].at("size") == "1024x1024");
  CHECK(rows[1].at("recommended") == "true");
  CHECK(rows[3].at("block").empty());
  CHECK(rows[3].at("median_us") == "6");
  CHECK(rows[3].at("correct") == "true");
}

TEST_CASE("a wrong result fails the run, and cannot be the fastest") {
  Result result = made_up_result();
  Measurement& measured = *result.cases[0].forms[0].rows[0].measurement;
  measured.correct = false;
  SECTION("too large an error") {
    measured.relative_error = 0.5;
    CHECK_THAT(only_failure(result), has_text("block 128: the error is 0.5"));
  }
  SECTION("poison") {
    measured.relative_error = std::numeric_limits<double>::infinity();
    CHECK_THAT(only_failure(result), has_text("never written"));
  }
  SECTION("changing bits") {
    measured.same_bits = false;
    CHECK_THAT(only_failure(result), has_text("bits differ"));
  }
  CHECK_THAT(text_of(result), has_text("WRONG RESULT") && has_text("block 256 takes 5.00 us"));
  CHECK(json_of(result).at("passed") == false);
}

TEST_CASE("a wrong prediction fails the run") {
  Result result = made_up_result();
  result.cases[0].forms[0].rows[1].launch->blocks_per_sm.observed = 7;
  CHECK_THAT(only_failure(result), has_text("8 blocks per SM") && has_text("GPU held 7"));
}

TEST_CASE("a block that cannot launch is listed, and is no failure") {
  Result result = made_up_result();
  result.cases[0].forms[0].rows[2] = {LaunchConfiguration{{512}, {1024}}, {}};
  CHECK(result.passed());
  CHECK_THAT(text_of(result), has_text("cannot launch") && has_text("pick: 2 of 2"));
}

TEST_CASE("a case that does not fit fails the run, and the others are still shown") {
  Result result = made_up_result();
  result.cases.push_back({.sizes = workloads::RowSumCase{500'000}, .refusal = "it needs more"});
  CHECK_THAT(only_failure(result), has_text("500000x500000 floats does not fit this GPU"));
  CHECK_THAT(text_of(result), has_text("Not run: it needs more") && has_text("Fastest: shuffle"));
  CHECK(json_of(result).at("results").at(1).at("unit").is_null());
}

}  // namespace
}  // namespace smfit::bench

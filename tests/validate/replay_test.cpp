#include <filesystem>

#include "capture/judge.hpp"
#include "support/json.hpp"
#include "support/test_files.hpp"

namespace smfit::test {
namespace {

const std::string& h100_capture_path() {
  static const std::string path = source_path("tests/data/captures/h100.toml");
  return path;
}

const validate::Capture& h100_capture() {
  static const validate::Capture capture = validate::load_capture(h100_capture_path());
  return capture;
}

std::vector<std::string> failed_checks(const validate::Capture& capture) {
  std::vector<std::string> failed;
  for (const validate::Check& check : judge(capture, DeviceDatabase().get("h100")).checks) {
    if (!check.mismatches.empty()) {
      failed.emplace_back(check.name);
    }
  }
  return failed;
}

}  // namespace

TEST_CASE("every committed capture replays with no mismatch") {
  for (const auto& file : std::filesystem::directory_iterator(source_path("tests/data/captures"))) {
    const Outcome outcome = run_smfit({"validate", "--replay", file.path().string()});
    INFO(file.path() << "\n" << outcome.out << outcome.err);
    CHECK(outcome.status == 0);
  }
}

TEST_CASE("the H100's capture exercises every check and every limit that it has") {
  const validate::Judgement verdict = judge(h100_capture(), DeviceDatabase().get("h100"));
  CHECK(h100_capture().occupancy.size() >= 5000);
  for (const validate::Check& check : verdict.checks) {
    CHECK(check.cases >= 10);
  }
  for (const Resource resource : {Resource::warps, Resource::blocks, Resource::registers,
                                  Resource::shared_memory, Resource::barriers}) {
    CHECK(verdict.sole_limit_counts.at(resource) >= 100);
  }
  CHECK((to_toml(h100_capture()) == read_text(h100_capture_path())));
}

TEST_CASE("each check fails when its measurement is changed") {
  using validate::Capture;
  const std::pair<std::string, void (*)(Capture&)> changes[] = {
      {"attributes", [](Capture& capture) { capture.device.architecture.max_grid.y = 1; }},
      {"occupancy_api", [](Capture& capture) { ++capture.occupancy.front().api_answer; }},
      {"residency", [](Capture& capture) { ++capture.occupancy.front().blocks_on_fullest_sm; }},
      {"launches", [](Capture& capture) { capture.launches.front().launch_error = 1; }},
      {"launches", [](Capture& capture) { capture.launches.back().launch_error = 701; }},
      {"clusters", [](Capture& capture) { ++capture.clusters.front().resident_blocks; }},
      {"clusters", [](Capture& capture) { ++capture.clusters.back().api_answer; }},
      {"best_block", [](Capture& capture) { capture.best_blocks.front().api_answer = 64; }},
      {"workloads", [](Capture& capture) { ++capture.workloads.front().observed_blocks_per_sm; }},
      {"workloads", [](Capture& capture) { capture.workloads.front().relative_error = NAN; }},
  };
  for (const auto& [check, change] : changes) {
    Capture capture = h100_capture();
    capture.occupancy.resize(10);
    change(capture);
    CHECK(failed_checks(capture) == std::vector{check});
  }
}

TEST_CASE("a wrong device file is status 1, with a query that reproduces the wrong answer") {
  const TemporaryDirectory directory;
  const std::string wrong = directory.write(
      "wrong.toml", "[[architecture]]\ncompute_capability = \"9.0\"\nmax_blocks_per_sm = 24\n");
  const std::string line = "validate --replay '" + h100_capture_path() + "' --devices " + wrong;
  const auto checks = json_of(line, 1).at("checks");
  CHECK(checks[0].at("mismatches").at(0).at("message") ==
        "max_blocks_per_sm is 24 in the record, but the device reports 32");
  const auto& mismatch = checks[1].at("mismatches").at(0);
  CHECK(mismatch.at("message") == "predicted 24, but the API says 32");
  CHECK_THAT(run_smfit(mismatch.at("arguments").get<std::vector<std::string>>()).out,
             has_text(": 24 blocks"));
  CHECK_THAT(run_line(line).out,
             has_text("smfit query --gpu 'NVIDIA H100 80GB HBM3' --devices " + wrong));
}

TEST_CASE("a GPU that the database lacks is validated from its architecture") {
  validate::Capture capture = h100_capture();
  capture.device.name = "Unlisted Hopper";
  capture.occupancy.resize(100);
  const TemporaryDirectory directory;
  CHECK(json_of("validate --replay " + directory.write("card.toml", to_toml(capture)))
            .at("in_database") == false);
}

TEST_CASE("what is only assumed of an architecture is learned, and fails nothing") {
  const Device t4 = DeviceDatabase().get("t4");
  validate::Capture capture{t4};
  capture.device.sm_count = 20;
  const Query plain{{.registers_per_thread = 32}, {.block = {64}}};
  capture.occupancy.assign(3, {.query = plain, .api_answer = 16, .blocks_on_fullest_sm = 16});
  capture.occupancy[1].query.kernel.barriers = 16;
  capture.occupancy[1].blocks_on_fullest_sm = 2;
  capture.occupancy[2].query.kernel.carveout_percent = 0;
  capture.occupancy[2].blocks_on_fullest_sm = 8;
  const TemporaryDirectory directory;
  const auto replay = [&] {
    return "validate --replay " + directory.write("t4.toml", to_toml(capture));
  };
  const auto checks = json_of(replay()).at("checks");
  CHECK_THAT(checks[0].at("learned").dump(), has_text("sm_count is 40"));
  CHECK(checks[2].at("learned").size() == 2);

  capture.occupancy[0].blocks_on_fullest_sm = 15;
  CHECK(run_line(replay()).status == 1);
}

TEST_CASE("a step that fails is saved, and costs no other") {
  validate::Capture capture = h100_capture();
  capture.occupancy.resize(10);
  CHECK(!run_step(capture, "volume", [] { throw GpuError("no kernel image"); }));
  const TemporaryDirectory directory;
  const auto result =
      json_of("validate --replay " + directory.write("card.toml", to_toml(capture)), 1);
  CHECK(result.at("failed_steps").at(0) == "volume: no kernel image");
  CHECK(result.at("checks").at(1).at("cases") == 10);
}

TEST_CASE("a damaged capture is status 2") {
  validate::Capture capture = h100_capture();
  capture.occupancy.resize(10);
  const std::string whole = to_toml(capture);
  const TemporaryDirectory directory;
  const auto replay = [&](const std::string& content) {
    const Outcome outcome = run_line("validate --replay " + directory.write("card.toml", content));
    CHECK(outcome.status == 2);
    return outcome.err;
  };
  CHECK_THAT(replay(""), has_text("not a whole file"));
  CHECK_THAT(replay(whole.substr(0, whole.size() / 2)), has_text("card.toml:"));
  CHECK_THAT(replay(whole.substr(0, whole.rfind("[[workload]]"))), has_text("workload_runs"));
  capture.occupancy.front().query.kernel.barriers = 17;
  CHECK_THAT(replay(to_toml(capture)), has_text("has 17 for barriers in row 1"));
}

}  // namespace smfit::test

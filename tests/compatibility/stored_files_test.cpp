// v1/ holds files as the first release of each format wrote or accepted them (the capture with
// fewer rows). They are never regenerated: every later release must read them whole.
#include <smfit/devices.hpp>

#include "support/json.hpp"
#include "support/test_files.hpp"

namespace smfit::test {
namespace {

std::string version_1(const std::string& name) {
  return source_path("tests/compatibility/v1/" + name);
}

}  // namespace

TEST_CASE("a version 1 device file loses no line") {
  for (const auto& [file, gpu] : {std::pair{"new-architecture.toml", "proto"},
                                  std::pair{"old-architecture.toml", "gtx 280"}}) {
    DeviceDatabase database;
    database.load(version_1(file));
    CHECK(to_toml(database.get(gpu)) == read_text(version_1(file)));
  }
}

TEST_CASE("a version 1 architecture keeps what its compute capability implied") {
  const std::string newer = "--gpu proto --devices " + version_1("new-architecture.toml");
  CHECK(run_line("query --block 32 --smem 100K --arch-specific " + newer).status == 0);
  const std::string table = "place --bytes 1K --lanes same --order random ";
  CHECK(result_of(table + newer).at("basis") == "documented");
  CHECK_THAT(
      unwrapped(run_line(table + "--gpu 1.4 --devices " + version_1("old-architecture.toml")).out),
      has_text("there is no shuffle") && has_text("no cache in the SM holds global loads"));
}

TEST_CASE("a version 1 capture replays") {
  const auto replayed = json_of("validate --replay " + version_1("capture.toml"));
  CHECK(replayed.at("checks").at(1).at("cases") == 62);
  CHECK(replayed.at("workloads").size() == 17);
}

#if SMFIT_WITH_INSPECT
TEST_CASE("version 1 of inspect's JSON loses no figure of a kernel") {
  const auto saved = nlohmann::json::parse(read_text(version_1("inspect.json")));
  const auto reread = json_of("inspect " + version_1("inspect.json"));
  REQUIRE(reread.at("kernels").size() == saved.at("kernels").size());
  for (std::size_t row = 0; row < saved.at("kernels").size(); ++row) {
    for (const auto& field : saved.at("kernels").at(row).items()) {
      INFO(field.key());
      const bool is_prose = field.key() == "notes" || field.key() == "problems";
      CHECK((is_prose || reread.at("kernels").at(row).at(field.key()) == field.value()));
    }
  }
  CHECK(has_code(reread.at("warnings"), "truncated_log"));
}

TEST_CASE("a version 1 recording gives each launch, with its arguments and buffers") {
  const std::string recording = version_1("recording.json");
  const auto kernels = json_of("inspect " + recording).at("kernels");
  REQUIRE(kernels.size() == 3);
  CHECK(kernels[0].at("block") == nlohmann::json{8, 8, 1});
  const std::string line =
      "check --from " + source_path("examples/pipeline.cu") + " --from " + recording;
  if (run_line(line).err.find("PATH") != std::string::npos) {
    skip("CUDA's compilers are not on PATH");
    return;
  }
  const auto results = json_of(line).at("results");
  CHECK(std::count_if(results.begin(), results.end(),
                      [](const auto& one) { return one.at("verdict") == "ok"; }) == 3);
  CHECK(has_code(result_of(line + " --kernel sum_rows --block 32 --grid 2161", 1).at("faults"),
                 "out_of_bounds"));
}

TEST_CASE("every key of a version 1 budget takes effect") {
  const auto checked = json_of("inspect " + source_path("tests/inspect/fixtures/built/grown.log") +
                                   " --budget " + version_1("budget.toml"),
                               1);
  std::string limits;
  for (const auto& violation : checked.at("violations")) {
    limits += violation.at("limit").get<std::string>() + " ";
  }
  CHECK(limits ==
        "max_static_smem min_blocks_per_sm min_occupancy max_registers max_stack "
        "max_spill_stores ");
  const auto& kernels = checked.at("kernels");
  CHECK(std::count_if(kernels.begin(), kernels.end(), [](const auto& kernel) {
          return kernel.at("dynamic_smem") == 16384 + 4 * 128 + 64 * 4;
        }) == 1);
}
#endif

}  // namespace smfit::test

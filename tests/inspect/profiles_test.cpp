// fixtures/reports has the layouts and figures of public reports, credited in its expected.json.
// fixtures/h100 is real output for sources/profiled.cu, a PyTorch script and a CuPy kernel.
#include <filesystem>
#include <regex>
#include <set>

#include <smfit/devices.hpp>

#include "fixtures.hpp"

namespace smfit::test {
namespace {

std::int64_t product_of(const Json& dims) {
  return volume(Dim3{dims.at(0), dims.at(1), dims.at(2)});
}

Json rows_of(const std::string& content) {
  return json_of({"inspect", "-"}, 0, content).at("kernels");
}

std::string report(const std::string& name) {
  return read_text(fixture("reports/" + name));
}

/// Whether the row has each figure of a kernel in expected.json.
bool is_as_expected(const Json& row, const Json& expected) {
  Json figures{{"registers", row.at("registers")},
               {"static_shared_bytes", row.at("static_smem")},
               {"dynamic_shared_bytes", row.at("dynamic_smem")},
               {"block_threads", row.at("block_size")},
               {"blocks_per_sm", row.at("blocks_per_sm")},
               {"occupancy", row.at("occupancy")}};
  if (row.contains("grid")) {
    figures["grid_blocks"] = product_of(row.at("grid"));
    figures["total_shared_bytes"] =
        row.at("static_smem").get<int>() + row.at("dynamic_smem").get<int>();
  }
  const Json range = expected.value("dynamic_shared_bytes_range", Json{0, 1 << 20});
  for (const auto& figure : figures.items()) {
    if (expected.value(figure.key(), figure.value()) != figure.value()) {
      return false;
    }
  }
  return (!expected.contains("name") ||
          row.at("name").get<std::string>().find(expected.at("name")) != std::string::npos) &&
         (row.at("dynamic_smem").is_null() ||
          (row.at("dynamic_smem") >= range[0] && row.at("dynamic_smem") <= range[1]));
}

}  // namespace

TEST_CASE("each public report gives its expected kernels") {
  const Json samples = Json::parse(report("expected.json"));
  int checked = 0;
  for (const auto& sample : samples.items()) {
    const Json expected_kernels = sample.value().value("kernels", Json::array());
    if (expected_kernels.empty()) {
      continue;
    }
    std::vector<std::string> words = words_of("inspect " + sample.value().value("arguments", ""));
    words.push_back(fixture("reports/" + sample.key()));
    const Json rows = json_of(words, sample.key().starts_with("ptxas-error") ? 1 : 0).at("kernels");
    INFO(sample.key() << rows.dump());
    CHECK(rows.size() == expected_kernels.size());
    for (const Json& expected : expected_kernels) {
      INFO(expected.dump());
      CHECK(std::ranges::any_of(rows,
                                [&](const Json& row) { return is_as_expected(row, expected); }));
    }
    ++checked;
  }
  CHECK(checked == 10);
}

TEST_CASE("every page of Nsight Compute gives the launches of the program's source") {
  const std::string page = GENERATE("details.txt", "details.csv", "raw.csv", "summary.txt");
  INFO(page);
  std::multiset<std::vector<std::int64_t>> launches;
  const Json rows = rows_of(read_text(fixture("h100/" + page)));
  for (const Json& row : rows) {
    launches.insert({product_of(row.at("grid")), row.at("block_size"), row.at("static_smem"),
                     row.at("dynamic_smem"), row.at("launches")});
    CHECK(row.at("launchable") == true);
    // Only the launch under a carveout holds fewer blocks than it could.
    CHECK(has_code(row.at("notes"), "profiler_disagrees") == (row.at("block_size") == 32));
  }
  CHECK(launches == std::multiset<std::vector<std::int64_t>>{{700, 128, 40000, 0, 2},
                                                             {20, 256, 40000, 0, 1},
                                                             {132, 256, 0, 232448, 1},
                                                             {2000, 64, 0, 76800, 1},
                                                             {4000, 32, 0, 4096, 1},
                                                             {2560, 64, 0, 0, 1},
                                                             {10000, 96, 0, 0, 1}});
  CHECK(std::ranges::is_sorted(rows, std::greater(),
                               [](const Json& row) { return row.at("time_us").get<double>(); }));
}

TEST_CASE("a profile leads with what is worth fixing") {
  CHECK_THAT(unwrapped(run_smfit({"inspect", fixture("h100/raw.csv")}).out),
             has_text("worth fixing: stage<10000> (4.2% of the time): The grid has only 20 blocks, "
                      "so 112 of 132 SMs"));
  // These are all PyTorch's and cuBLAS's, whose launches a user cannot change.
  CHECK_THAT(unwrapped(run_smfit({"inspect", fixture("h100/trace.json.gz")}).out),
             !has_text("worth fixing") && has_text("in kernels of libraries"));
}

TEST_CASE("a profile reads the same in any locale, and however it was saved") {
  const std::string text = report("ncu-text-summary-cc89.txt");
  const auto localised = [&](const std::string& group, const std::string& point) {
    const std::string marked = std::regex_replace(text, std::regex(R"((\d),(\d\d\d))"), "$1\a$2");
    return replaced(
        std::regex_replace(marked, std::regex(R"((\d)\.(\d\d\b))"), "$1" + point + "$2"), "\a",
        group);
  };
  for (const std::string& variant : {localised(".", ","), localised("'", "."), localised("", ","),
                                     replaced(text, "\n", "\r\n"), "\xEF\xBB\xBF" + text}) {
    INFO(variant);
    CHECK(rows_of(variant) == rows_of(text));
  }
}

TEST_CASE("CSV reads the same after a spreadsheet") {
  const std::string csv = report("ncu-csv-cc100.csv");
  CHECK(rows_of(replaced(csv, "\"10.0\"", "10")) == rows_of(csv));
  CHECK(rows_of(replaced(csv, "\",", "\"; ")) == rows_of(csv));
}

TEST_CASE("a gzipped trace is read, and one cut short is refused") {
  const std::string packed = read_text(fixture("h100/trace.json.gz"));
  int launches = 0;
  for (const Json& row : rows_of(packed)) {
    launches += row.at("launches").get<int>();
    CHECK(row.at("gpu") == "NVIDIA H100 80GB HBM3");
  }
  CHECK(launches == 12);
  CHECK_THROWS_AS(inspect_bytes(packed.substr(0, packed.size() / 2)), InputError);
}

TEST_CASE("a profile supplies the launches of a binary's kernels") {
  const std::string profile = fixture("h100/raw.csv");
  const Json rows = json_of({"inspect", built("profiled.cubin"), profile}).at("kernels");
  CHECK(rows.size() == 7);
  CHECK(row_named(rows, "_Z9clusteredPf").at("block") == Json{8, 8, 1});
  CHECK(row_named(rows, "_Z9clusteredPf").at("cluster") == Json{2, 1, 1});
  const Json result =
      json_of({"query", "--from", built("profiled.cubin"), "--from", profile, "--kernel", "stage"})
          .at("results")
          .at(0);
  CHECK(result.at("block") == Json{128, 1, 1});
  CHECK(result.at("grid") == Json{700, 1, 1});
  CHECK(result.at("sm_count") == 132);
}

TEST_CASE("saved JSON keeps a profile's launches") {
  const std::string saved = run_smfit({"inspect", fixture("h100/raw.csv"), "--json"}).out;
  CHECK(rows_of(saved) == Json::parse(saved).at("kernels"));
}

TEST_CASE("cuobjdump's text gives the figures of the binary") {
  const Inspected listed = inspect_path(fixture("h100/res-usage.txt"));
  CHECK(listed.kernels.size() == 4);
  for (const CompiledKernel& kernel : inspect_path(built("profiled.cubin")).kernels) {
    CHECK(listed.named(kernel.name).registers_per_thread == kernel.registers_per_thread);
    CHECK(listed.named(kernel.name).static_shared_bytes == kernel.static_shared_bytes);
  }
}

TEST_CASE("CuPy's cache is read") {
  CHECK(inspect_path(fixture("h100/cupy-cache.cubin")).kernels.at(0).name == "transpose");
}

TEST_CASE("a Triton entry may hold numbers that JSON lacks") {
  const TemporaryDirectory directory;
  std::filesystem::copy(fixture("triton"), directory.path());
  directory.write("heron_rows.json",
                  replaced(read_text(fixture("triton/heron_rows.json")), "\"num_warps\"",
                           R"("floor": -Infinity, "fill": NaN, "num_warps")"));
  CHECK(inspect_path(directory.path()).kernels.at(0).triton ==
        inspect_path(fixture("triton")).kernels.at(0).triton);
}

TEST_CASE("deviceQuery's output describes its GPUs") {
  DeviceDatabase database;
  const TemporaryDirectory directory;
  database.load(directory.write(
      "query.txt", replaced(report("devicequery-two-gpus.txt"), "GeForce", "Made Up")));
  CHECK(database.get("Made Up RTX 2070 SUPER").sm_count == 40);
  CHECK(database.get("Made Up GTX 1050").sm_count == 5);
  CHECK(database.get("Made Up GTX 1050").architecture.compute_capability ==
        ComputeCapability{6, 1});
}

TEST_CASE("a file that cannot be read is named, with the way to a readable one") {
  using namespace std::string_literals;
  const TemporaryDirectory directory;
  for (const auto& [name, content, remedy] : std::vector<std::array<std::string, 3>>{
           {"run.ncu-rep", "NVR\0\1\2"s, "ncu --import"},
           {"run.nsys-rep", "\1\2", "nsys stats"},
           {"nvprof.txt", "==12== NVPROF is profiling process 12\n", "nvprof's output"},
           {"study.ipynb", R"({"cells": [], "nbformat": 4})", "notebook"},
           {"wide.json", "\xFF\xFE{\0}\0"s, "UTF-16"},
           {"failed.txt", report("ncu-text-failed-launch.txt"), "LaunchFailed"},
           {"gpus.txt", report("devicequery-two-gpus.txt"), "--devices"}}) {
    const Outcome outcome = run_smfit({"inspect", directory.write(name, content)});
    CHECK(outcome.status == 2);
    CHECK_THAT(outcome.err, has_text(remedy));
  }
  CHECK_THAT(
      run_smfit({"devices", "--devices", directory.write("wide.toml", "\xFF\xFEx\0=\0"s)}).err,
      has_text("UTF-16"));
}

}  // namespace smfit::test

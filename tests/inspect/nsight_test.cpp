// The forms in which Nsight's reports are printed, saved and pasted. Those of Nsight Compute follow
// the output of version 2026.1.
#include <fstream>

#include "fixtures.hpp"

namespace smfit::test {
namespace {

const std::string trace_csv =
    "Start (ns),Duration (ns),GrdX,GrdY,GrdZ,BlkX,BlkY,BlkZ,Reg/Trd,StcSMem (B),DymSMem "
    "(B),Strm,Name\n"
    "100,9000,40,1,1,256,1,1,32,0,0,7,\"alpha(long *, long)\"\n";

const std::string shapes_csv =
    "Time (%),Total Time (ns),Instances,Avg (ns),GridXYZ,BlockXYZ,Name\n"
    "75.0,1500000,10,150000.0, 700    2    1,  32    4    1,\"void stage<(int)10000>(float *, "
    "int)\"\n";

/// Each row's name, launches and time.
using Totals = std::vector<std::tuple<std::string, std::int64_t, double>>;
Totals totals_of(const Inspected& read) {
  Totals totals;
  for (const CompiledKernel& row : read.kernels) {
    totals.emplace_back(row.name, row.profile->launches, row.profile->time_us.value_or(-1));
  }
  return totals;
}

}  // namespace

TEST_CASE("the summary of nsys profile --stats=true gives times, and names the fuller report") {
  const std::string stats = read_text(fixture("reports/nsys-stats.txt"));
  for (const std::string& variant :
       {stats, replaced(replaced(stats, "1,5", "1\u20195"), "0,0", "0\u20190"),
        replaced(stats, "\n", "\r\n"), replaced(stats, "Time (ns)", "Time     ")}) {
    const Inspected read = inspect_bytes(variant);
    CHECK(totals_of(read) ==
          Totals{{"knead(float *, int)", 10, 1500}, {"bake(float *, int, int)", 10, 500}});
    CHECK_THAT(read.warnings.at(0).message, has_text("cuda_gpu_trace"));
  }
  const Json saved = json_of({"inspect", "-", "--gpu", "h100"}, 0, stats);
  for (const char* key : {"registers", "static_smem", "grid", "occupancy"}) {
    CHECK(saved.at("kernels").at(0).at(key).is_null());
  }
  CHECK(json_of({"inspect", "-", "--gpu", "h100"}, 0, saved.dump()).at("kernels") ==
        saved.at("kernels"));
  CHECK_THROWS_WITH(inspect_bytes(stats.substr(0, stats.find("[4/6]"))),
                    has_text("cuda_gpu_trace"));
  // Where both were asked for, the trace has all that the summary has.
  CHECK(totals_of(inspect_bytes(stats + trace_csv)) == Totals{{"alpha(long *, long)", 1, 9}});
}

TEST_CASE("a summary with shapes takes its registers from the binary") {
  const std::string aligned =
      " Time (%)  Total Time (ns)  Instances      GridXYZ         BlockXYZ              Name\n"
      " --------  ---------------  ---------  --------------  --------------  "
      "-----------------------\n"
      "     75.0        1,500,000         10   700    2    1    32    4    1  void "
      "stage<(int)100\u2026\n";
  const std::string tabbed =
      replaced(replaced(replaced(shapes_csv, ",", "\t"), "*\t", "*,"), "\"", "");
  const std::string copies =
      "\nTime (%),Total Time (ns),Count,Avg (ns),Min (ns),Max (ns),Operation\n"
      "100.0,5000,2,2500.0,2000,3000,[CUDA memcpy Host-to-Device]\n";
  const TemporaryDirectory directory;
  for (const std::string& text : {shapes_csv, aligned, tabbed, shapes_csv + copies}) {
    INFO(text);
    const std::string path = directory.write("summary", text);
    const Json rows = json_of({"inspect", path, built("profiled.cubin")}).at("kernels");
    CHECK(rows.size() == 4);
    const Json& row = row_named(rows, "_Z5stageILi10000EEvPfi");
    CHECK(row.at("time_us") == 1500);
    CHECK(row.at("static_smem") == 40000);
    CHECK(row.at("dynamic_smem_source") == "assumed");
    const Json result = json_of({"query", "--gpu", "h100", "--from", built("profiled.cubin"),
                                 "--from", path, "--kernel", "stage"})
                            .at("results")
                            .at(0);
    CHECK(result.at("block") == Json{32, 4, 1});
    CHECK(result.at("grid") == Json{700, 2, 1});
    CHECK(result.at("blocks_per_sm") == 5);  // 233,472 / 41,088
  }
}

TEST_CASE("a report of chosen metrics gives its blocks and grids") {
  const Inspected read = inspect_path(fixture("products/metrics.txt"));
  REQUIRE(read.kernels.size() == 2);
  CHECK(read.named("product").profile->grid == Dim3{256, 256});
  CHECK(read.named("product").profile->block == Dim3{16, 16});
  CHECK(read.named("scale").resources_unknown);
  CHECK_THAT(read.warnings.at(0).message, has_text("--section LaunchStats"));
}

TEST_CASE("a row that is cut off draws a warning, and one with an odd name is read") {
  const std::string row = "200,4000,40,1,1,256,1,1,32,0,0,7,\"beta(int, int)\"";
  for (std::size_t length = 1; length < row.size(); ++length) {
    const Inspected read = inspect_bytes(trace_csv + row.substr(0, length));
    INFO(row.substr(0, length));
    // Cut just before its name, it is a whole row that has none.
    CHECK(read.kernels.size() + read.warnings.size() == 2);
  }
  CHECK_THAT(inspect_bytes(trace_csv + "200,4000,4\n" + row).warnings.at(0).message,
             has_text("line 3 is cut off"));
  for (const std::string name : {"", "\u6838"}) {
    const Inspected read = inspect_bytes(replaced(trace_csv + row, "beta(int, int)", name));
    CHECK(totals_of(read).at(1) == std::tuple(name, 1, 4));
  }
  const std::string aligned = read_text(fixture("reports/nsys-gpu-trace.txt"));
  CHECK(inspect_bytes(aligned.substr(0, aligned.find("  21  tot"))).warnings.size() == 1);
  const std::string details = read_text(fixture("h100/details.csv"));
  CHECK(inspect_bytes(details.substr(0, details.find("\n\"7\",") + 20)).warnings.size() == 1);
}

TEST_CASE("a remark after a value does no harm") {
  const std::string text = read_text(fixture("reports/ncu-remarks.txt"));
  for (const char* remark :
       {"<- two tiles", "\u2190 2 tiles", "two tiles", "# Block Size 64 needs less"}) {
    const CompiledKernel row = inspect_bytes(replaced(text, "<- two tiles", remark)).kernels.at(0);
    CHECK(row.profile->dynamic_shared_bytes == 65536);
    CHECK(row.registers_per_thread == 40);
  }
}

TEST_CASE("Nsight Compute's metric names and further tables change nothing") {
  const auto labelled = [](std::string text, const std::string& end) {
    text = replaced(text, "Registers Per Thread" + end,
                    "Registers Per Thread (launch__registers_per_thread)" + end);
    return replaced(text, "Duration" + end, "Duration (gpu__time_duration.sum)" + end);
  };
  const std::string text = read_text(fixture("h100/details.txt"));
  CHECK(inspect_bytes(labelled(text, " ")).kernels == inspect_bytes(text).kernels);

  const std::string csv = read_text(fixture("h100/details.csv"));
  const std::string with_tables =
      replaced(csv, "\"Duration\",\"us\",\"3.01\",\n", R"("Duration","us","3.01",
    The system does not have any NVLink connections.

"GPU ID","GPU Name","NUMA ID by CPU Affinity","CPU Affinity","NUMA ID by Memory Affinity"
"0","Quadro P620","0","0-15","0"
"1","NVIDIA RTX A4500","0","0-15","0"
)");
  for (const std::string& variant :
       {labelled(csv, "\""), with_tables, replaced(csv, "\",", "\"\t")}) {
    const Inspected read = inspect_bytes(variant);
    CHECK(read.kernels == inspect_bytes(csv).kernels);
    CHECK(read.warnings.empty());
  }
}

TEST_CASE("a long report is streamed, with its compiler's lines, and parsed once by one reader") {
  const TemporaryDirectory directory;
  const std::string path = directory.write("job.log", trace_csv);
  const std::string row = "100,1000,40,1,1,256,1,1,32,0,0,7," + std::string(1000, 'k') + "\n";
  std::ofstream log(path, std::ios::app);
  for (int count = 0; count < 1100; ++count) {
    log << row;
  }
  log << ptxas_entry("other", 72) << std::flush;

  const KernelReader reader = kernel_reader();
  const auto read = [&](std::int64_t launches) {
    int beats = 0;
    std::vector<CompiledKernel> rows;
    static_cast<void>(
        reader({{path}}, {.heartbeat = [&] { ++beats; }},
               [&](const CompiledKernel& kernel, auto /*gpu*/) { rows.push_back(kernel); }));
    CHECK(rows.at(0).profile->launches == launches);
    CHECK(rows.at(2).registers_per_thread == 72);
    return beats;
  };
  CHECK(read(1100) > 0);
  CHECK(read(1100) == 0);
  log << row << std::flush;
  CHECK(read(1101) > 0);
}

TEST_CASE("a trace that is not JSON is refused with the place and the remedy") {
  const auto with_name = [](const std::string& name) {
    return "{\"traceEvents\": [\n{\"name\": \"" + name + "\"}]}";
  };
  CHECK_THROWS_WITH(inspect_bytes(with_name("op\xFF")), has_text("line 2") && has_text("iconv -c"));
  CHECK_THROWS_WITH(inspect_bytes(with_name("say(\"hi\")")),
                    has_text("line 2") && has_text("with_stack"));
}

}  // namespace smfit::test

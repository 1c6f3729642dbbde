#include "support/json.hpp"
#include "support/test_files.hpp"

namespace smfit::test {

TEST_CASE("dimensions and sizes are read in every documented form") {
  for (const char* block : {"32x8", "32X8x1", "32,8", "32,8,1", "'(32, 8, 1)'", "'32 x 8'",
                            "'dim3(32,8)'", "32\u00d78"}) {
    CHECK(result_of(std::string("query --gpu h100 --block ") + block).at("block") ==
          nlohmann::json{32, 8, 1});
  }
  for (const char* size : {"1536", "1.5K", "1.5kb", "'1.5 KiB'", "1536B"}) {
    CHECK(result_of(std::string("query --gpu h100 --block 32 --dyn-smem ") + size)
              .at("dynamic_smem") == 1536);
  }
  CHECK(result_of("query --gpu h100 --block 33 --dyn-smem 1 --dyn-smem-per-thread 10 "
                  "--dyn-smem-per-warp 1000")
            .at("dynamic_smem") == 2331);
}

TEST_CASE("bad usage is status 2, with a message that names the option and no output") {
  const std::pair<const char*, const char*> cases[] = {
      {"--grid abc", "--grid: 'abc'"},
      {"--grid 32x0", "every dimension of the grid must be at least 1"},
      {"--grid -4", "--grid: -4 is too small"},
      {"--grid 1x2x3x4", "--grid:"},
      {"--grid 32x", "--grid:"},
      {"--grid ''", "--grid"},
      {"--grid 99999999999999999999", "--grid: 99999999999999999999 is too large"},
      {"--grid 4294967296x4294967296", "--grid: the product"},
      {"--problem 1024*1024", "1048576 or the dimensions 1024x1024"},
      {"--problem 1,120,300", "1120300 or the dimensions 1x120x300"},
      {"--regs -1", "--regs: -1"},
      {"--regs 4294967328", "--regs: 4294967328 is too large"},
      {"--regs 3.5", "--regs:"},
      {"--regs 1 --regs 2", "--regs"},
      {"--regs", "--regs"},
      {"--smem -1K", "--smem: '-1K' is negative"},
      {"--smem 4Q", "--smem:"},
      {"--smem 0.3", "not a whole number of bytes"},
      {"--smem 99999999999999999M", "--smem:"},
      {"--carveout 101", "--carveout: 101"},
      {"--barriers 17", "--barriers: 17"},
      {"--sms 0", "--sms: 0"},
      {"--cache-config big", "shared, l1 or equal"},
      {"--carveout 50 --cache-config l1", "--carveout and --cache-config"},
      {"--tile 8", "--tile needs --problem"},
      {"--gpu h101", "H100"},
      {"--gpu local:x", "--gpu:"},
      {"--devices /no/such.toml", "/no/such.toml: cannot read"},
      {"--reggs 3", "the nearest is --regs"},
      {"stray", "'stray'"},
  };
  for (const char* command : {"query --block 32", "recommend"}) {
    for (const auto& [arguments, message] : cases) {
      const Outcome outcome = run_line(std::string(command) + " --json --gpu h100 " + arguments);
      INFO(command << " " << arguments);
      CHECK(outcome.status == 2);
      CHECK(outcome.out.empty());
      CHECK_THAT(outcome.err, has_text(message));
    }
  }
  CHECK_THAT(run_line("qeury").err, has_text("the nearest is query"));
  CHECK_THAT(run_line("query --gpu h100").err, has_text("--block is needed"));
  CHECK(run_line("").status == 2);
}

TEST_CASE("a number that is merely too large for the GPU is status 1") {
  for (const char* arguments : {"--block 2048", "--block 4294967328", "--block 32 --regs 300",
                                "--block 32 --dyn-smem 8G", "--block 32 --grid 2147483648"}) {
    CHECK_FALSE(result_of(std::string("query --gpu h100 ") + arguments, 1).at("problems").empty());
  }
  CHECK(result_of("recommend --gpu h100 --dyn-smem 1M", 1).at("candidates").empty());
}

TEST_CASE("a missing GPU is status 3") {
  for (const char* command : {"query --block 32", "validate", "devices --detect"}) {
    const Outcome outcome = run_line(std::string(command) + " --gpu local:9999");
    CHECK(outcome.status == 3);
    CHECK_THAT(outcome.err, has_text("GPU"));
  }
}

TEST_CASE("what is unknown or inapplicable is null") {
  const auto bare = result_of("query --gpu 8.0 --block 256 --grid 100");
  for (const char* key : {"sm_count", "waves", "sms_used", "max_cooperative_grid",
                          "max_active_clusters", "useful_thread_fraction"}) {
    CHECK(bare.at(key).is_null());
  }
  CHECK(bare.at("limits").at("registers").is_null());
  CHECK(has_code(bare.at("notes"), "registers_not_given"));
  CHECK(result_of("query --gpu a100 --block 32 --smem 4K --carveout 10")
            .at("resident_blocks_per_sm")
            .is_null());
}

TEST_CASE("grid problems leave the block's figures as they are") {
  CHECK(result_of("query --gpu h100 --block 256 --grid 1x65536", 1).at("blocks_per_sm") == 8);
  CHECK(result_of("query --gpu h100 --block 1x1x65", 1).at("blocks_per_sm") == 0);
}

TEST_CASE("an answer says what it assumes") {
  const auto notes = [](const std::string& arguments) {
    return result_of("query --block 256 " + arguments).at("notes");
  };
  CHECK(has_code(notes("--gpu rtx3080"), "sm_count_ambiguous"));
  CHECK_FALSE(has_code(notes("--gpu rtx3080 --sms 70"), "sm_count_ambiguous"));
  CHECK(has_code(notes("--gpu k10"), "assumed_device_facts"));
  CHECK(has_code(notes("--gpu 10.7"), "assumed_device_facts"));
  CHECK(has_code(notes("--gpu h100 --dyn-smem 64K"), "opt_in_assumed"));
  CHECK(has_code(notes("--gpu p100 --carveout 50"), "option_ignored"));
  CHECK(has_code(notes("--gpu b200 --tensor-memory"), "tensor_memory"));
}

TEST_CASE("too much shared memory names the GPUs that it fits, and the dynamic verdict") {
  const std::string text =
      unwrapped(run_line("query --gpu rtx3090 --block 128 --dyn-smem 200K").out);
  CHECK_THAT(text, has_text("9.0 (H100)"));
  CHECK_THAT(text, !has_text("A100"));
  CHECK_THAT(unwrapped(run_line("query --gpu h100 --block 128 --smem 64K").out),
             has_text("As dynamic shared memory it would launch, with 3 blocks per SM"));
}

TEST_CASE("a fix keeps what the kernel needs, and says when its indexing must change") {
  const auto says = [](const std::string& arguments, const std::string& words) {
    CHECK_THAT(unwrapped(run_line("query " + arguments).out), has_text(words));
  };
  says("--gpu t4 --block 256 --grid 128 --dyn-smem 128K", "--grid 128 --dyn-smem 65536");
  says("--gpu t4 --block 256 --dyn-smem 64K --dyn-smem-per-thread 8",
       "--dyn-smem 63488 --dyn-smem-per-thread 8");
  says("--gpu h100 --block 1x2048 --grid 1x40000",
       "grid of 80000, and change the kernel's indexing");
  says("--gpu h100 --block 16x16 --problem 4096x4096 --cooperative", "grid of 32x33,");
  CHECK_THAT(run_line("query --gpu h100 --block 1024 --regs 255").out,
             !has_text("__launch_bounds__"));
}

TEST_CASE("rows and clusters are laid over the problem without waste") {
  const auto by_rows = result_of("query --gpu h100 --block 256 --grid 1024 --problem 1024x1024");
  CHECK(by_rows.at("coverage") == 0.25);
  CHECK(by_rows.at("useful_thread_fraction") == 1.0);
  CHECK(result_of("query --gpu h100 --block 256 --problem 1048576 --cluster 2x2").at("grid") ==
        nlohmann::json{2048, 2, 1});
  CHECK(result_of("recommend --gpu h100 --problem 1x1x1000000")
            .at("candidates")
            .at(0)
            .at("block")
            .at(1) == 1);
}

TEST_CASE("recommend passes on what limits its answer") {
  CHECK(has_code(result_of("recommend --gpu b200 --cluster 8 --cooperative").at("notes"),
                 "cluster_upper_bound"));
  CHECK(has_code(
      result_of("recommend --gpu h100 --grid 2 --problem 4096x4096 --tile 128x128").at("notes"),
      "incomplete_coverage"));
  CHECK(has_code(result_of("sweep --gpu h100 --over regs --block 2048", 1).at("problems"),
                 "too_many_threads"));
}

TEST_CASE("a one-block grid leads with the SMs that it uses") {
  CHECK_THAT(run_line("query --gpu h100 --block 1024 --grid 1").out,
             has_text("SMs)\n1 of 132 SMs used\n"));
}

TEST_CASE("several GPUs share a table, and one failure is status 1") {
  const Outcome outcome = run_line("query --gpu h100 --gpu t4 --block 256 --dyn-smem 100K");
  CHECK(outcome.status == 1);
  CHECK_THAT(unwrapped(outcome.out),
             has_text("25% 2 16 of 64 shared memory Tesla T4 (7.5, 40 SMs) - - - cannot launch"));
  CHECK(
      json_of("recommend --gpu h100 --gpu t4 --problem 1000x1000").at("for_all").contains("block"));
}

TEST_CASE("sweep gives one curve as text, CSV and JSON") {
  const std::string line = "sweep --gpu h100 --over regs --block 256 --regs 70";
  CHECK(result_of(line).at("points").size() == 255);
  CHECK_THAT(run_line(line + " --csv").out,
             has_text("\nNVIDIA H100 80GB HBM3,65,3,24,0.375,registers\n"));
  CHECK_THAT(unwrapped(run_line(line).out), has_text("37.5% 3 registers <- now"));
}

TEST_CASE("a device's TOML reads back") {
  const TemporaryDirectory directory;
  const std::string path = directory.write("h100.toml", run_line("devices h100 --toml").out);
  CHECK(json_of("devices h100 --devices " + path).at("devices").at(0) ==
        json_of("devices h100").at("devices").at(0));
  CHECK(json_of("devices --architectures").at("devices").size() == 32);
}

TEST_CASE("a device's name stays text in every output") {
  const TemporaryDirectory directory;
  const std::string gpu = " --gpu odd --devices " + directory.write("odd.toml", R"([[gpu]]
name = "=<script>\"&,\u001b[2J"
aliases = ["odd"]
compute_capability = "9.0"
sm_count = 4)");
  CHECK(result_of("query --block 32" + gpu).at("gpu") == "=<script>\"&,\x1b[2J");
  CHECK_THAT(run_line("sweep --csv" + gpu).out, has_text("\n\"'=<script>\"\"&,\\x1b[2J\",32,"));
  const std::string path = directory.path("chart");
  for (const char* command :
       {"query --block 32 --html ", "recommend --problem 99x99 --html ", "sweep --svg "}) {
    std::string line = command + path;
    CHECK_THAT(run_line(line += gpu).out, has_text("\\x1b[2J") && !has_text("\x1b"));
    CHECK_THAT(read_text(path), has_text("=&lt;script&gt;&quot;&amp;") && has_text("<svg") &&
                                    !has_text("<script") && !has_text("\x1b") &&
                                    !has_text("src=") && !has_text("href="));
  }
}

TEST_CASE("each command's help has an example, and completion offers GPU names") {
  for (const std::string command :
       {"query", "recommend", "sweep", "devices", "place", "validate", "bench", "completion"}) {
    CHECK_THAT(unwrapped(run_line(command + " --help").out),
               has_text("Examples: smfit " + command));
  }
  CHECK_THAT(run_line("--version").out, has_text("smfit 1."));
  for (const std::string shell : {"bash", "zsh"}) {
    CHECK_THAT(run_line("completion " + shell).out,
               has_text(" rtx-4090 ") && has_text("--dyn-smem"));
  }
}

}  // namespace smfit::test

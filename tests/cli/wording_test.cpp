// Advice is a claim: each case follows it, and asks again.
#include <filesystem>

#include <smfit/render.hpp>

#include "support/json.hpp"
#include "support/test_files.hpp"

namespace smfit::test {

TEST_CASE("with a fixed grid, the block covers the problem or a note says that it cannot") {
  const std::string recommend = "recommend --gpu h100 --regs 32 --problem ";
  CHECK_THAT(run_line(recommend + "1000000 --grid 3907").out, has_text("use block 256,"));
  CHECK_THAT(run_line(recommend + "1920x1080 --grid 60x135").out, has_text("use block 32x8,"));
  CHECK_THAT(run_line(recommend + "64x64x64 --grid 8x8x8").out, has_text("use block 8x8x8,"));
  CHECK_THAT(run_line(recommend + "1000000 --grid 100").out, has_text("must loop"));
}

TEST_CASE("a cooperative fix covers the problem, or warns") {
  const std::string query = "query --gpu h100 --cooperative --block 32 --problem ";
  CHECK_THAT(run_line(query + "200000").out, has_text("block of 64") && !has_text("loop"));
  CHECK_THAT(unwrapped(run_line(query + "2000000").out), has_text("the kernel must loop"));
}

TEST_CASE("under a preference, room costs no resident block and a gain is one") {
  const Device h100 = DeviceDatabase().get("h100");
  int gains = 0;
  for (const int carveout : {0, 3, 7, 14, 28, 50, 100}) {
    for (const std::int64_t bytes : {0, 1000, 4096, 7000, 20'000, 40'000}) {
      for (const int registers : {32, 72, 168}) {
        const auto report_with = [&](int more_registers, std::int64_t shared_bytes) {
          return analyze(h100, {{.registers_per_thread = registers + more_registers,
                                 .carveout_percent = carveout},
                                {.block = {128}, .dynamic_shared = {shared_bytes}}});
        };
        const auto held_with = [&](int more_registers, std::int64_t shared_bytes) {
          return report_with(more_registers, shared_bytes).occupancy.resident_blocks_per_sm;
        };
        CAPTURE(carveout, bytes, registers);
        const Cliffs cliffs = report_with(0, bytes).cliffs;
        const int held = held_with(0, bytes);
        CHECK(held_with(cliffs.spare_registers.value(), bytes) >= held);
        CHECK(held_with(0, bytes + cliffs.spare_shared_bytes.value()) >= held);
        CHECK(held_with(0, bytes + cliffs.spare_shared_bytes.value() / 2) >= held);
        if (const std::optional<Gain>& gain = cliffs.gain) {
          ++gains;
          CHECK(gain->blocks_per_sm > held);
          CHECK(held_with(gain->registers_per_thread.value_or(registers) - registers,
                          gain->shared_bytes_per_block.value_or(bytes)) == gain->blocks_per_sm);
        }
      }
    }
  }
  CHECK(gains > 50);
}

TEST_CASE("before 9.0, barriers leave the API's count alone and residency open") {
  const auto result = json_of("query --gpu t4 --block 64 --barriers 16").at("results").at(0);
  CHECK(result.at("blocks_per_sm") == 16);
  CHECK(result.at("resident_blocks_per_sm").is_null());
  // As on the 7.5 card of NVIDIA's forum thread 158005.
  CHECK_THAT(result.at("notes").dump(), has_text("holds only 2 blocks"));
  CHECK(json_of("query --gpu t4 --block 64 --barriers 2")
            .at("results")
            .at(0)
            .at("resident_blocks_per_sm") == 16);
}

TEST_CASE("a B200 holds the clusters that a public run found") {
  for (const auto& [size, clusters] : {std::pair("1", 1184), {"2", 592}}) {
    CHECK(json_of(std::string("query --gpu b200 --block 128 --cluster ") + size)
              .at("results")
              .at(0)
              .at("max_active_clusters") == clusters);
  }
}

TEST_CASE("the local GPU's own figures win over those of its name") {
  Device laptop = DeviceDatabase().get("gtx 1070");
  laptop.sm_count = 16;
  laptop.architecture.max_blocks_per_sm = 24;
  const Environment environment{.local_gpu = [&](int, const DeviceDatabase&) { return laptop; }};
  const QueryAnswer answer = ask(QueryQuestion{.launch = {.block = {{32}}}}, environment);
  CHECK(answer.results.at(0).report.max_cooperative_grid == 16 * 24);
}

TEST_CASE("a page goes to no read-only file, and to none named like an option") {
  const TemporaryDirectory directory;
  const std::string kept = directory.write("kept.html", "kept");
  std::filesystem::permissions(kept, std::filesystem::perms::owner_read);
  const std::string query = "query --gpu h100 --block 256 ";
  CHECK_THAT(run_line(query + "--html " + kept).err, has_text("read-only"));
  CHECK(read_text(kept) == "kept");
  CHECK_THAT(run_line(query + "--html --json").err, has_text("needs a file to write"));
  CHECK_THAT(run_line(query + "--from --json").err, has_text("its value is missing"));
}

TEST_CASE("characters that reorder text, or that XML forbids, are spelled out") {
  const std::string right_to_left{'\xe2', '\x80', '\xae'};
  CHECK(printable("a" + right_to_left + "\xef\xbf\xbf\xc3\xa9") ==
        "a\\xe2\\x80\\xae\\xef\\xbf\\xbf\xc3\xa9");
}

}  // namespace smfit::test

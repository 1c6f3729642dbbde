// Names and numbers as NVIDIA's tools print them.
#include <smfit/devices.hpp>
#include <smfit/options.hpp>

#include "support/json.hpp"
#include "support/test_files.hpp"
#include "support/text.hpp"

namespace smfit::test {

TEST_CASE("sizes and dimensions can be copied from a profiler") {
  CHECK(parse_bytes("230.40 Kbyte") == 230'400);
  CHECK(parse_bytes("1.02 Kbyte/block") == 1020);
  CHECK(parse_bytes("1.1152KB") == 1142);
  CHECK(parse_bytes("0xc400") == 50'176);
  CHECK(parse_bytes("40,000") == 40'000);
  CHECK(parse_dims("(128 1 1)") == Dim3{128});
  CHECK(result_of("query --gpu h100 --block 256 --carveout -1") ==
        result_of("query --gpu h100 --block 256"));
  CHECK(has_code(result_of("query --gpu h100 --block 256 --dyn-smem 230.4K", 1).at("notes"),
                 "fits_as_thousands"));
  CHECK_FALSE(has_code(result_of("query --gpu h100 --block 256 --dyn-smem 240K", 1).at("notes"),
                       "fits_as_thousands"));
  CHECK_THAT(run_line("query --gpu h100 --block 256 --grid 0").err,
             has_text("invalid configuration") && has_text("n / block"));
}

TEST_CASE("a count can be typed with an exponent, and an ambiguous suffix is named") {
  const std::string launch = "query --gpu h100 --block 256 --problem ";
  for (const char* million : {"1e6", "1E6", "0.1e7"}) {
    CHECK(result_of(launch + million) == result_of(launch + "1000000"));
  }
  CHECK(run_line(launch + "1.5e0").status == 2);
  CHECK_THAT(run_line(launch + "1M").err, has_text("1000000 or 1048576"));
}

TEST_CASE("a launch with one axis counts through all axes of the problem") {
  const std::string launch = "query --gpu h100 --block 256 --problem 1920x1080 --grid ";
  CHECK(result_of(launch + "8100").at("coverage") == 1);
  CHECK(has_code(result_of(launch + "8100").at("notes"), "taken_as_flat"));
  CHECK(result_of(launch + "4050").at("coverage") == 0.5);
  CHECK_FALSE(has_code(result_of(launch + "8x1080").at("notes"), "taken_as_flat"));
}

TEST_CASE("a name does not pass for a product of another line") {
  const DeviceDatabase database;
  for (const char* name : {"Jetson T2000", "GeForce T4", "Tesla RTX 4090", "Quadro T4000"}) {
    INFO(name);
    CHECK_THROWS_AS(database.get(name), InputError);
  }
  CHECK(database.get("Tesla A100").sm_count == 108);
}

TEST_CASE("names that drivers report are known") {
  const DeviceDatabase database;
  for (const std::string& name :
       text::split(read_text(source_path("tests/data/reported-names.txt")), '\n')) {
    if (!name.empty()) {
      CHECK_NOTHROW(database.get(name));
    }
  }
}

TEST_CASE("decoration does no harm to a name, and a suffix that changes the chip is kept") {
  const DeviceDatabase database;
  for (const auto& [name, sm_count] :
       std::vector<std::pair<std::string, int>>{{"NVIDIA GeForce RTX 3060 (0)", 28},
                                                {"RTX3090 24G", 82},
                                                {"Orin (nvgpu)", 16},
                                                {"nvidia-h100-80gb", 132},
                                                {"H100-SXM5-80GB", 132},
                                                {"NVIDIA A100-PCI...", 108},
                                                {"RTX 3060 Ti 8GB", 38},
                                                {"RTX 3050 6GB", 18},
                                                {"RTX 4090 Laptop GPU", 76},
                                                {"NVIDIA A100 80GB PCIe MIG 1g.10gb", 14}}) {
    INFO(name);
    CHECK(database.get(name).sm_count == sm_count);
  }
  for (const char* name :
       {"RTX 4090 Ti", "RTX 3090 Laptop", "NVIDIA GeForce RTX 30...", "RTX 4090 MIG 1g.5gb"}) {
    INFO(name);
    CHECK_THROWS_AS(database.get(name), InputError);
  }
}

}  // namespace smfit::test

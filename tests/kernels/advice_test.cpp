// What the commands say of a kernel whose code they read. The expectations follow from its source.
#include <algorithm>
#include <bit>
#include <set>

#include <smfit/devices.hpp>

#include "ask/kernel_source.hpp"
#include "ask/measure.hpp"
#include "benchmarks/bounds/cases.hpp"
#include "benchmarks/shapes/cases.hpp"
#include "support/catch.hpp"
#include "support/cli.hpp"
#include "support/test_files.hpp"

namespace smfit::test {
namespace {

Outcome run_on(const std::string& file, const std::string& line) {
  std::vector<std::string> words = words_of(line);
  words.insert(words.end(), {"--from", file});
  return run_smfit(words);
}

std::string answer_for(const std::string& set, const std::string& line) {
  const Outcome outcome = run_on(SMFIT_KERNELS_DIR "/" + set + ".fatbin", line + " --gpu h100");
  return unwrapped(outcome.out + outcome.err);
}

bool has_code(const Recommendation& recommendation, NoteCode code) {
  return std::ranges::count(recommendation.notes, code, &Note::code) > 0;
}

}  // namespace

TEST_CASE("a kernel that hard-wires its shape gets that launch alone") {
  const std::set<std::string> wired{"wired_index",        "tiled_product",    "tiled_transpose",
                                    "sum_of_exactly_128", "halo_stencil",     "histogram",
                                    "thread_a_column",    "one_warp_a_block", "wired_row_step"};
  const Device device = DeviceDatabase().get("h100");
  const bench::Told told = GENERATE(bench::Told::code_and_arguments, bench::Told::code);
  for (const bench::Case& one : bench::load_cases("shape_bound", device)) {
    INFO(one.name);
    const std::string& name = one.image.name;
    const Recommendation found = recommend(device, one.request_when(told, 8));
    // These two have no fault at other blocks, only another result.
    const bool is_open = name == "thread_a_column" || name == "one_warp_a_block";
    const bool is_vouched = found.candidates.at(0).verdict == Verdict::ok;
    CHECK((is_vouched == !is_open || (told == bench::Told::code && !is_vouched)));
    CHECK(has_code(found, NoteCode::block_shape_unchecked) == !is_vouched);
    if (!is_vouched) {
      continue;
    }
    CHECK(has_code(found, NoteCode::block_shape_fixed) == wired.contains(name));
    for (const Candidate& candidate : found.candidates) {
      const Dim3& block = candidate.block;
      const std::optional<Dim3>& grid = candidate.grid;
      const bool halves = std::has_single_bit(static_cast<std::uint64_t>(block.x));
      if (wired.contains(name)) {
        CHECK(block == one.right_launch.value().block);
        CHECK((grid == one.right_launch.value().grid || name == "histogram"));
      } else if (name == "sum_within_256") {
        CHECK((halves && volume(block) <= 256));
      } else if (name == "sum_two_a_thread") {
        CHECK((halves && candidate.dynamic_shared_bytes == 4 * block.x &&
               grid->x * block.x * 2 >= 100'000));
      } else if (name == "sum_with_unrolled_warp") {
        CHECK((halves && block.x >= 64 && grid->x == (100'000 + block.x - 1) / block.x));
      } else if (name == "flat_image") {
        CHECK((volume(block) == block.x && grid->x * block.x >= 700'000));
      } else if (name == "no_bounds_check") {
        CHECK(grid->x * block.x == 96'000);
      } else if (name == "plane_a_block") {
        CHECK((block.z == 1 && grid->z == 40));
      } else if (name == "warp_rows_along_y") {
        CHECK((block.x == 32 && grid->x * block.y >= 5000));
      }
    }
  }
}

TEST_CASE("a launch that cannot be vouched for says so") {
  const std::string kernel = GENERATE("two_tasks", "block_size_as_argument");
  INFO(kernel);
  CHECK_THAT(answer_for("shape_bound", "recommend --problem 64000 --kernel " + kernel),
             has_text("--old-block") && !has_text("Use block"));
}

TEST_CASE("a kernel that reads no index gets a thread for each element") {
  const std::string answer = answer_for(
      "shape_bound", "recommend --problem 65536 --kernel takes_a_ticket --block-multiple 1024");
  CHECK_THAT(answer, has_text("block 1024, grid 64"));
}

TEST_CASE("query warns of a block at which the code is wrong") {
  CHECK_THAT(answer_for("shape_bound", "query --kernel wired_index --block 32x8"),
             has_text("written for a block of 16x16"));
  CHECK_THAT(answer_for("shape_bound", "query --kernel sum_within_256 --block 512"),
             has_text("shared_out_of_bounds"));
  CHECK_THAT(answer_for("shape_bound", "query --kernel sum_within_256 --block 128"),
             !has_text("fault:") && !has_text("written for"));
}

TEST_CASE("the costly access is named, and a broadcast is not") {
  // Nsight Compute counts 32 sectors a request for this store, and 4 bytes of each 32 are used.
  const std::string transpose = answer_for(
      "tuning", "query --kernel transpose --block 32x8 --problem 4096x4096 --args _,_,4096,4096");
  CHECK_THAT(transpose, has_text("4-byte store at tuning.cu:"));
  CHECK_THAT(transpose, has_text("strides 16,384 bytes"));
  CHECK_THAT(transpose, has_text("32 sectors for it and uses 12.5%"));
  CHECK_THAT(transpose, has_text("x as long as"));
  CHECK_THAT(transpose, !has_text("exchange"));
  CHECK_THAT(answer_for("tuning", "query --kernel add_row_from_x --block 32x8"),
             has_text("exchange x and y"));
  CHECK_THAT(answer_for("tuning", "query --kernel matrix_product --block 32x8 --problem 1024x1024"),
             !has_text("warning"));
}

TEST_CASE("a warp a row can be stated, and is also recognised") {
  const std::string stated = GENERATE("", " --threads-per-item 32");
  CHECK_THAT(
      answer_for("tuning", "query --kernel warp_row_sum --problem 1000 --block 128" + stated),
      has_text("250 blocks"));
}

TEST_CASE("PTX is assembled, source is compiled, and the lack of both is noted") {
  const std::string fixtures = source_path("tests/inspect/fixtures/");
  const std::string line = "recommend --gpu h100 --problem 4096x4096 --json";
  const Outcome ptx = run_on(fixtures + "built/transpose.ptx", line);
  if (ptx.err.find("PATH") != std::string::npos) {
    skip("CUDA's compilers are not on PATH");
    return;
  }
  CHECK_THAT(ptx.out, has_text("ptx_assembled") && has_text("code_read"));
  CHECK_THAT(run_on(fixtures + "sources/transpose.cu", line).out,
             has_text("code_read") && !has_text("ptx_assembled"));
  CHECK_THAT(run_on(fixtures + "built/tile_sums.ptx", "recommend --gpu h100 --problem 640x480").out,
             has_text("block(32, 8)"));
  CHECK_THAT(run_on(fixtures + "built/orchard.cubin", line + " --kernel tiled").out,
             has_text("code_not_read"));

  const TemporaryDirectory directory;
  const std::string source = directory.write("a b.cu", "__global__ void k(ITEM* p) { *p = 1; }");
  CHECK_THAT(run_on(source, line).err, has_text("\"ITEM\" is undefined"));
  CHECK(run_on(source, line + " --nvcc-arg=-DITEM=int").status == 0);
}

TEST_CASE("wrong arguments are refused by name") {
  CHECK_THAT(answer_for("tuning", "recommend --kernel transpose --args _,_,5"),
             has_text("4 arguments, not 3"));
  CHECK_THAT(answer_for("tuning", "recommend --kernel transpose --args _,_,5,x"), has_text("'x'"));
  CHECK_THAT(answer_for("tuning", "recommend --kernel transpose --problem 9x9 --measure"),
             has_text("needs the value of argument 3"));
}

TEST_CASE("--measure fills a buffer of indices with zeros, also where __ldg reads it") {
  const TemporaryDirectory directory;
  const std::string source = directory.write(
      "gather.cu", R"(__global__ void gather(const int* at, const float* in, float* out, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = in[__ldg(at + i)];
  })");
  const std::vector<KernelSource> sources =
      kernel_on_each_gpu({{"h100"}}, {.from = Input{source}}, bench::offline_environment());
  const Request request{
      .work = Work{{1000}},
      .code = code_of(sources.at(0), {.arguments = parse_kernel_arguments("_,_,_,1000")})};
  const std::vector<Argument> arguments = loadable_kernel(sources[0].image, request).arguments;
  CHECK(std::get<Buffer>(arguments.at(0)).holds_zeros);
  CHECK_FALSE(std::get<Buffer>(arguments.at(1)).holds_zeros);
}

TEST_CASE("--measure ranks by the clock", "[gpu]") {
  const Outcome outcome = run_on(source_path("tests/inspect/fixtures/built/transpose.ptx"),
                                 "recommend --problem 4096x4096 --args _,_,4096,4096 --measure");
  CHECK(outcome.status == 0);
  CHECK_THAT(unwrapped(outcome.out), has_text("the fastest of 8 timed"));
}

}  // namespace smfit::test

// `bounds`, with the real compilers and the times that an H100 gave.
#include <cstdlib>
#include <filesystem>

#include <smfit/render.hpp>

#include "benchmarks/bounds/cases.hpp"
#include "support/json.hpp"
#include "support/test_files.hpp"

namespace smfit::test {
namespace {

BoundsQuestion heavy_question(const std::string& name_start) {
  for (const bench::HeavyCase& one : bench::heavy_cases()) {
    if (one.name.starts_with(name_start)) {
      return one.question;
    }
  }
  throw std::out_of_range(name_start);
}

/// A kernel that wants over 64 registers.
std::string hungry_source(const std::string& declaration, const std::string& statement = "") {
  return "__global__ void " + declaration + " hungry(float* data, int rounds) {\n" + statement + R"(
  float held[70];
#pragma unroll
  for (int i = 0; i < 70; ++i) held[i] = data[i * 4096 + blockIdx.x * blockDim.x + threadIdx.x];
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int i = 0; i < 70; ++i) held[i] = held[i] * held[(i + 1) % 70] + 1;
  }
#pragma unroll
  for (int i = 0; i < 70; ++i) data[i * 4096 + blockIdx.x * blockDim.x + threadIdx.x] = held[i];
})";
}

/// Sets an environment variable while it lives.
class ScopedVariable {
 public:
  ScopedVariable(const char* name, const std::string& value) : name_(name) {
    if (const char* before = std::getenv(name)) {
      before_ = before;
    }
    setenv(name, value.c_str(), 1);
  }
  ~ScopedVariable() { before_ ? setenv(name_, before_->c_str(), 1) : unsetenv(name_); }
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;

 private:
  const char* name_;
  std::optional<std::string> before_;
};

}  // namespace

TEST_CASE("the bound picked is no slower on an H100, and faster where the pressure is cold") {
  const bench::HeavyTimes times =
      bench::load_heavy_times(source_path("tests/data/h100-bounds.tsv"));
  for (const auto& [name, most] :
       std::vector<std::pair<std::string, double>>{{"sponge 256", 1.02},
                                                   {"chase_and_tally 256", 1.02},
                                                   {"lattice19 256", 1.02},
                                                   {"heavy_edges 256", 0.6}}) {
    const Bounds bounds =
        ask(heavy_question(name), bench::offline_environment()).results.at(0).bounds;
    const auto& own_us = times.lower_bound(name)->second;
    const std::string best = bench::option_key(bounds.options.at(bounds.best.value()));
    const std::string compiled = bench::option_key(bounds.options[0]);
    if (!own_us.contains(best) || !own_us.contains(compiled)) {
      skip("this ptxas gives other code than was timed for " + name);
      continue;
    }
    INFO(name);
    CHECK(own_us.at(best) <= most * own_us.at(compiled));
  }
}

TEST_CASE("a present limit is replaced both ways, and pasted lines compile to what was shown") {
  const std::string present = GENERATE("__launch_bounds__(256, 4)", "__maxnreg__(64)");
  const TemporaryDirectory directory;
  const auto about = [&](const std::string& source) {
    return " --gpu h100 --block 256 --kernel hungry --from " + directory.write("hungry.cu", source);
  };
  const nlohmann::json options = result_of("bounds" + about(hungry_source(present))).at("options");
  CHECK(options.at(0).at("registers") == 64);
  CHECK(options.at(1).at("registers") > 64);
  CHECK(options.at(1).at("spill_stores") == 0);
  const nlohmann::json& tightest = options.back();
  CHECK(tightest.at("registers") == 32);
  CHECK(tightest.at("blocks_per_sm") == 8);
  const std::string statement = tightest.at("statement").is_null() ? "" : tightest.at("statement");
  CHECK(result_of("query" + about(hungry_source(tightest.at("declaration"), statement)))
            .at("blocks_per_sm") == 8);
}

TEST_CASE("measuring picks the fastest bound whose output agrees") {
  Environment environment = bench::offline_environment();
  environment.local_gpu = [](int, const DeviceDatabase& database) { return database.get("h100"); };
  environment.measure_variants = [](const LoadableKernel&, const auto& variants) {
    std::vector<Measured> results(variants.size(), {100, true});
    results.at(1) = {50, false};
    results.at(2) = {80, true};
    return results;
  };
  BoundsQuestion question = heavy_question("lattice19 256");
  question.measure = true;
  const BoundsAnswer answer = ask(question, environment);
  CHECK(answer.results.at(0).bounds.best == 2);
  CHECK(answer.results.at(0).bounds.notes.at(0).code == NoteCode::outputs_differ);
  CHECK_THAT(to_html(answer), has_text("Spill stores") && has_text("its output differs"));
}

TEST_CASE("with -rdc, no bound is advised that would not build") {
  const TemporaryDirectory directory;
  const auto answer_for = [&](const std::string& source) {
    return result_of("bounds --gpu h100 --block 256 --nvcc-arg=-rdc=true --from " +
                     directory.write("k.cu", source));
  };
  const nlohmann::json alone = answer_for(hungry_source("")).at("options");
  CHECK(alone.size() > 1);
  CHECK(std::ranges::none_of(
      alone, [](const auto& option) { return option.at("spills_to_shared") == true; }));
  const nlohmann::json calling = answer_for("extern __device__ float helper(float);\n" +
                                            hungry_source("", "*data = helper(*data);"));
  CHECK(calling.at("options").size() == 1);
  CHECK(has_code(calling.at("notes"), "provisional_resources"));
}

TEST_CASE("a bound that ptxas ignores draws a warning") {
  // Four blocks of 512 fit an H100's SM, and not an RTX 4090's.
  const TemporaryDirectory directory;
  const std::string source = directory.write(
      "k.cu", "__global__ void __launch_bounds__(512, 4) k(float* p) { p[threadIdx.x] = 1; }");
  const auto warns = [](const std::string& line) {
    return run_line(line + " --json").out.find("\"code\": \"bound_ignored") != std::string::npos;
  };
  CHECK(warns("query --gpu rtx4090 --block 512 --from " + source));
  CHECK(warns("bounds --gpu rtx4090 --block 512 --from " + source));
  CHECK_FALSE(warns("query --gpu h100 --block 512 --from " + source));
  const std::string built = directory.path() + "/k";
  REQUIRE(std::system(("nvcc -arch=sm_89 -fatbin -Xptxas -v " + source + " -o " + built +
                       ".fatbin 2>" + built + ".log")
                          .c_str()) == 0);
  CHECK(warns("inspect " + built + ".log"));
  CHECK(warns("inspect " + built + ".fatbin"));
}

TEST_CASE("bounds says what it lacks, and leaves no files") {
  const TemporaryDirectory inputs;
  const TemporaryDirectory scratch;
  const ScopedVariable temporary("TMPDIR", scratch.path());
  const std::string fixtures = source_path("tests/inspect/fixtures/built/");
  const auto error_for = [](const std::string& file, const std::string& kernel) {
    return unwrapped(
        run_line("bounds --gpu h100 --block 256 --kernel " + kernel + " --from " + file).err);
  };
  std::string ptx = read_text(fixtures + "transpose.ptx");
  CHECK(error_for(fixtures + "transpose.ptx", "transpose").empty());
  CHECK_THAT(error_for(fixtures + "orchard.cubin", "plain"), has_text("needs the kernel's PTX"));
  ptx.insert(ptx.find(".version ") + 9, "9");
  CHECK_THAT(error_for(inputs.write("newer.ptx", ptx), "transpose"), has_text("newer"));
  CHECK(std::filesystem::is_empty(scratch.path()));
  const ScopedVariable path("PATH", scratch.path());
  CHECK_THAT(error_for(SMFIT_KERNELS_DIR "/heavy_tuning.fatbin", "sponge"),
             has_text("ptxas") && has_text("PATH"));
}

}  // namespace smfit::test

// .cu and .ptx files, and what goes wrong in compiling them.
#include <cstdlib>

#include "fixtures.hpp"

namespace smfit::test {
namespace {

/// Sets an environment variable while it lives.
class Variable {
 public:
  Variable(const char* name, const std::string& value) : name_(name) {
    if (const char* earlier = std::getenv(name)) {
      earlier_ = earlier;
    }
    setenv(name, value.c_str(), 1);
  }
  Variable(const Variable&) = delete;
  Variable& operator=(const Variable&) = delete;
  ~Variable() { earlier_ ? setenv(name_, earlier_->c_str(), 1) : unsetenv(name_); }

 private:
  const char* name_;
  std::optional<std::string> earlier_;
};

}  // namespace

TEST_CASE("inspect lists the kernels of PTX, also with no compiler") {
  const Variable path("PATH", "");
  const Json result = json_of({"inspect", built("transpose.ptx")});
  CHECK(result.at("kernels").at(0).at("name") == "_Z9transposePfPKfii");
  CHECK(result.at("kernels").at(0).at("registers").is_null());
  CHECK(has_code(result.at("warnings"), "no_machine_code"));
  CHECK(run_smfit({"diff", built("transpose.ptx"), built("transpose.ptx")}).status == 2);
}

TEST_CASE("inspect compiles source and PTX") {
  if (skips_without_nvcc()) {
    return;
  }
  const Json source = json_of({"inspect", fixture("sources/orchard.cu"), "--gpu", "h100"});
  CHECK(row_named(source.at("kernels"), tiled_name).at("static_smem") == 4000);
  const Json rows =
      json_of({"inspect", built("transpose.ptx"), "--gpu", "a100", "--gpu", "h100"}).at("kernels");
  REQUIRE(rows.size() == 2);
  CHECK(rows[0].at("arch") != rows[1].at("arch"));
  CHECK(rows[0].at("registers") > 0);
}

TEST_CASE("a log of another build does not answer for PTX") {
  if (skips_without_nvcc()) {
    return;
  }
  const std::vector<std::string> alone{
      "query", "--gpu", "h100", "--block", "256", "--from", built("transpose.ptx")};
  std::vector<std::string> with_log = alone;
  with_log.insert(with_log.end(), {"--from", "-"});
  const Json result =
      json_of(with_log, 0, ptxas_entry("_Z9transposePfPKfii", 200)).at("results").at(0);
  CHECK(result.at("occupancy") == json_of(alone).at("results").at(0).at("occupancy"));
  CHECK(has_code(result.at("notes"), "other_build"));
}

TEST_CASE("a Triton entry keeps its launch where ptxas gives its PTX other registers") {
  if (skips_without_nvcc()) {
    return;
  }
  const std::string ptx =
      replaced(read_text(built("transpose.ptx")), "_Z9transposePfPKfii", "heron_rows");
  const Json result =
      json_of({"query", "--gpu", "h100", "--from", fixture("triton"), "--from", "-"}, 0, ptx);
  CHECK(result.at("results").at(0).at("blocks_per_sm") == 3);
  CHECK_FALSE(has_code(result.at("results").at(0).at("notes"), "other_build"));
}

TEST_CASE("code for a GPU that the toolkit has dropped is analysed, with estimated registers") {
  if (skips_without_nvcc()) {
    return;
  }
  // No CUDA since 12.0 compiles for Kepler.
  const TemporaryDirectory directory;
  const std::string ptx = directory.write(
      "k.ptx", replaced(read_text(fixture("sources/julia_like.ptx")), "sm_62", "sm_35"));
  for (const std::string& file : {ptx, fixture("sources/transpose.cu")}) {
    const Json result = json_of({"recommend", "--gpu", "3.5", "--from", file, "--problem", "4000"})
                            .at("results")
                            .at(0);
    CHECK(has_code(result.at("notes"), "code_read"));
    CHECK_FALSE(has_code(result.at("notes"), "registers_not_given"));
    CHECK_THAT(result.at("notes").dump(), has_text("cannot compile for sm_35"));
  }
}

TEST_CASE("warnings do not hide a compile error") {
  if (skips_without_nvcc()) {
    return;
  }
  std::string source;
  for (int number = 0; number < 30; ++number) {
    source += "__global__ void w" + std::to_string(number) + "() { int unused; }\n";
  }
  const TemporaryDirectory directory;
  const Outcome outcome = run_smfit(
      {"inspect", directory.write("k.cu", source + "__global__ void k(int* y) { *y = oops; }\n")});
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.err, has_text("\"oops\" is undefined"));
}

TEST_CASE("a TMPDIR that is no folder is named") {
  for (const char* folder : {"", "/no/such/folder"}) {
    const Variable temporary("TMPDIR", folder);
    CHECK_THAT(run_smfit({"inspect", fixture("sources/transpose.cu")}).err,
               has_text("TMPDIR is '" + std::string(folder) + "'"));
  }
}

TEST_CASE("a page replaces only a page") {
  const TemporaryDirectory directory;
  const auto write_page = [](const std::string& path) {
    return run_smfit({"query", "--gpu", "h100", "--block", "64", "--html", path}).status;
  };
  const std::string header = directory.write("h.cuh", "#pragma once\n");
  CHECK(write_page(header) == 2);
  CHECK(read_text(header) == "#pragma once\n");
  for (const std::string& path :
       {directory.write("old.html", "old"), directory.write("empty", ""), directory.path("page")}) {
    CHECK(write_page(path) == 0);
    CHECK(write_page(path) == 0);
  }
}

}  // namespace smfit::test

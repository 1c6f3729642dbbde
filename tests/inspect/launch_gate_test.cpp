// `check` and budgets as a gate, on a kernel that scales n floats and faults that are planted in
// it.
#include <fmt/format.h>

#include "fixtures.hpp"
#include "support/random.hpp"

namespace smfit::test {
namespace {

struct ScalingKernel {
  std::string name = "scale";
  std::string leaves_if = "ge";
  int offset = 0;
  int index_mask = INT32_MAX;
  int factor = 2;
  int most_threads = 0;

  [[nodiscard]] std::string ptx() const {
    return fmt::format(
        ".visible .entry {}(.param .u64 x, .param .u32 n) {} {{\n"
        ".reg .b32 %r<5>; .reg .b64 %a<2>; .reg .f32 %f; .reg .pred %p;\n"
        "ld.param.u64 %a0, [x]; ld.param.u32 %r0, [n];\n"
        "mov.u32 %r1, %ctaid.x; mov.u32 %r2, %ntid.x; mov.u32 %r3, %tid.x;\n"
        "mad.lo.s32 %r4, %r1, %r2, %r3; setp.{}.s32 %p, %r4, %r0; @%p bra END;\n"
        "and.b32 %r4, %r4, {}; mul.wide.s32 %a1, %r4, 4; add.s64 %a1, %a0, %a1;\n"
        "ld.global.f32 %f, [%a1+{}]; mul.f32 %f, %f, {}.0; st.global.f32 [%a1+{}], %f;\n"
        "END: ret;\n}}\n",
        name, most_threads > 0 ? fmt::format(".maxntid {}", most_threads) : "", leaves_if,
        index_mask, 4 * offset, factor, 4 * offset);
  }
};

std::string module_of(const ScalingKernel& kernel, const ScalingKernel& other = {"other"}) {
  return ".version 8.0\n.target sm_80\n.address_size 64\n" + kernel.ptx() + other.ptx();
}

struct BudgetedLaunch {
  int block = 0;
  int count = 0;
  int spare_blocks = 0;
  int spare_elements = 0;

  [[nodiscard]] std::string rule() const {
    return fmt::format(
        "[[kernel]]\npattern = \"scale\"\nblock = {}\ngrid = {}\nargs = \"{}B,{}\"\n", block,
        (count + block - 1) / block + spare_blocks, 4 * (count + spare_elements), count);
  }
};

/// In a buffer of just that size.
Json recorded_launch(const std::string& kernel, int count, int buffer_number = 1) {
  return {{"kernel", kernel},
          {"block", {256, 1, 1}},
          {"grid", {(count + 255) / 256, 1, 1}},
          {"dynamic_smem", 0},
          {"registers", 8},
          {"static_smem", 0},
          {"count", 1},
          {"arguments",
           {fmt::format("00000000{:02x}000000", buffer_number),
            fmt::format("{:02x}{:02x}0000", count % 256, count / 256)}},
          {"buffers",
           {{{"address", fmt::format("{:#x}00000000", buffer_number)}, {"bytes", 4 * count}}}}};
}

std::string check_of(const TemporaryDirectory& directory, const std::string& module,
                     const std::vector<Json>& launches) {
  const Json recording{{"recording_version", 1},
                       {"gpu", "NVIDIA H100 80GB HBM3"},
                       {"compute_capability", "9.0"},
                       {"launches", launches}};
  return fmt::format("check --from '{}' --from '{}' ", directory.write("app.ptx", module),
                     directory.write("run.json", recording.dump()));
}

Json json_of_line(const std::string& line, int status = 0) {
  return json_of(words_of(line), status);
}

}  // namespace

TEST_CASE("every planted fault fails a budget, and no harmless change does") {
  if (skips_without_nvcc()) {
    return;
  }
  const TemporaryDirectory directory;
  const std::string before = directory.write("old.ptx", module_of({}));
  Random random(31);
  constexpr int fault_kinds = 6;
  for (int round = 0; round < 48; ++round) {
    std::vector<BudgetedLaunch> launches(static_cast<std::size_t>(random.between(1, 3)));
    for (BudgetedLaunch& launch : launches) {
      launch = {random.one_of({64, 128, 256}), 2 * random.between(35'000, 500'000) + 1,
                random.between(0, 2), random.one_of({0, 64})};
    }
    ScalingKernel kernel{.factor = random.between(2, 9),
                         .most_threads = random.one_of({0, 288, 512})};
    BudgetedLaunch& launch = launches[static_cast<std::size_t>(round) % launches.size()];
    launch.spare_elements = 0;
    const int fault = round % 2 == 0 ? round / 2 % fault_kinds : -1;
    kernel.leaves_if = fault == 0 ? "gt" : "ge";
    kernel.offset = fault == 1 ? random.between(1, 9) : 0;
    kernel.index_mask = fault == 2 ? 65'535 : INT32_MAX;
    kernel.name = fault == 3 ? "multiply" : "scale";
    launch.spare_blocks = fault == 4 ? -1 : launch.spare_blocks;
    launch.spare_elements = fault == 5 ? -1 : 0;
    std::string budget = fmt::format("format_version = {}\n", random.between(1, 2));
    std::ranges::for_each(launches, [&](const BudgetedLaunch& one) { budget += one.rule(); });
    const Outcome outcome =
        run_smfit({"diff", before, directory.write("new.ptx", module_of(kernel)), "--gpu", "h100",
                   "--budget", directory.write("budget.toml", budget)});
    INFO(budget << kernel.ptx() << outcome.out << outcome.err);
    CHECK(outcome.status == (fault < 0 ? 0 : fault == 3 ? 2 : 1));
  }
}

TEST_CASE("a new bound is no regression at a block that was only assumed") {
  if (skips_without_nvcc()) {
    return;
  }
  const TemporaryDirectory directory;
  const std::string plain = directory.write("plain.ptx", module_of({}));
  const std::string bound = directory.write("bound.ptx", module_of({.most_threads = 288}));
  CHECK(run_smfit({"diff", plain, bound, "--gpu", "h100"}).status == 0);
  CHECK(run_smfit({"diff", bound, plain, "--gpu", "h100"}).status == 0);
}

TEST_CASE("a fault of the baseline stays known at other sizes, and only a new one fails") {
  const TemporaryDirectory directory;
  const ScalingKernel overruns{.leaves_if = "gt"};
  const auto line = [&](const std::string& module, int count) {
    return check_of(directory, module,
                    {recorded_launch("scale", count), recorded_launch("other", count)});
  };
  const std::string baseline =
      "--baseline " +
      directory.write("known.json", json_of_line(line(module_of(overruns), 1000), 1).dump());
  const Outcome known = run_line(line("\n\n" + module_of(overruns), 5000) + baseline + " --strict");
  CHECK(known.status == 0);
  CHECK_THAT(known.out, has_text("lacks: 0. With only known faults: 1"));
  CHECK_THAT(run_line(line(module_of(overruns), 1000) + baseline + " --all").out,
             has_text("\nknown: Thread") && !has_text("\nfault:"));

  const std::string worse = line(module_of(overruns, {.name = "other", .offset = 1}), 1000);
  CHECK_THAT(run_line(worse + baseline).out, has_text("lacks: 1. With only known faults: 1"));
  CHECK(run_line(worse + baseline).status == 1);
  CHECK(run_line(worse + baseline + " --except other").status == 0);
  CHECK(json_of_line(worse + baseline + " --except scale", 1).at("gone_faults").empty());
  CHECK_THAT(run_line(worse + "--except '*'").err, has_text("nothing would be checked"));

  CHECK(json_of_line(line(module_of({}), 1000) + baseline).at("gone_faults") ==
        Json::array({{{"kernel", "scale"}, {"code", "out_of_bounds"}}}));
  CHECK_THAT(run_line(worse + "--baseline " + directory.path("run.json")).err,
             has_text("not what `smfit check --json` writes"));
}

TEST_CASE("like launches are folded, but each is judged with its own buffer") {
  const TemporaryDirectory directory;
  std::vector<Json> launches;
  for (int number = 1; number <= 100; ++number) {
    launches.push_back(recorded_launch("scale", 1000 * (1 + number % 4), number));
    launches.push_back(recorded_launch(fmt::format("library_{}", number), 1000));
  }
  launches[100]["buffers"][0]["bytes"] = 400;
  const Outcome outcome = run_line(check_of(directory, module_of({}), launches));
  CHECK(outcome.status == 1);
  CHECK_THAT(unwrapped(outcome.out),
             has_text("200 launches: 1 wrong, 100 unknown, 99 with no fault") &&
                 has_text("ok scale 256 4 grids 99") &&
                 has_text("no PTX was found for 100 kernels"));
  CHECK(std::ranges::count(outcome.out, '\n') <= 24);
}

TEST_CASE("a recording is judged by each GPU's own limits and code") {
  const TemporaryDirectory directory;
  Json launch = recorded_launch("scale", 1000);
  launch["dynamic_smem"] = 100 * 1024;  // an RTX 4090 has 99 KiB
  const Json results =
      json_of_line(check_of(directory, module_of({}), {launch}) + "--gpu h100 --gpu rtx4090", 1)
          .at("results");
  CHECK(results.at(0).at("verdict") == "ok");
  CHECK(has_code(results.at(1).at("problems"), "shared_memory_too_large"));

  const std::string line = fmt::format("check --gpu gtx1080 --from {} --from {}",
                                       fixture("built/grown.cubin"), directory.path("run.json"));
  CHECK(has_code(json_of_line(line, 1).at("results").at(0).at("problems"), "no_code_for_gpu"));
}

TEST_CASE("check takes code or a recording from a pipe, which can be read only once") {
  const Json unlaunched = json_of({"check", "--gpu", "h100", "--from", "-", "--kernel", "scale"}, 0,
                                  module_of({.most_threads = 128}));
  CHECK(unlaunched.at("results").at(0).at("block") == Json{128, 1, 1});

  const TemporaryDirectory directory;
  const Json recording{{"recording_version", 1},
                       {"launches", Json::array({recorded_launch("scale", 1000)})}};
  const Json results = json_of({"check", "--gpu", "h100", "--gpu", "a100", "--from",
                                directory.write("app.ptx", module_of({})), "--from", "-"},
                               0, recording.dump())
                           .at("results");
  REQUIRE(results.size() == 2);
  CHECK(results[0].at("verdict") == "ok");
  CHECK(results[1].at("verdict") == "ok");
}

TEST_CASE("a recording does not pass for what was not judged") {
  const TemporaryDirectory directory;
  Json launch = recorded_launch("scale", 1000);
  launch["module"] = "/build/app.ptx";
  launch["module_hash"] = "0123456789abcdef";
  CHECK(has_code(
      json_of_line(check_of(directory, module_of({}), {launch})).at("results").at(0).at("notes"),
      "other_build"));

  const std::string renamed = module_of({"multiply"});
  const Outcome missing =
      run_line(check_of(directory, renamed, {launch, recorded_launch("other", 1000)}));
  CHECK(missing.status == 1);
  CHECK_THAT(unwrapped(missing.out), has_text("has no such kernel"));

  const Outcome cubin = run_line("check --gpu h100 --block 256 --grid 4 --kernel indexed --from " +
                                 fixture("built/grown.cubin"));
  CHECK(cubin.status == 2);
  CHECK_THAT(cubin.err, has_text("nothing could be checked"));
}

}  // namespace smfit::test

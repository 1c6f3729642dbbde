// `smfit check` on compiled kernels. What each launch should get was reasoned from its source; the
// comparisons and overruns of cases.json were also confirmed on an H100.
#include <algorithm>

#include <fmt/format.h>

#include "support/json.hpp"
#include "support/test_files.hpp"

namespace smfit::test {
namespace {

/// `binary` is a PTX file of the tests, or the name of one that was compiled.
std::string check_line(const std::string& binary, std::string_view rest) {
  return fmt::format("check --from '{}' {} --kernel {}",
                     binary.ends_with(".ptx")
                         ? std::string(source_path("tests/check/triton/" + binary))
                         : fmt::format("{}/{}.fatbin", SMFIT_CHECK_KERNELS, binary),
                     rest.find("--gpu") == std::string_view::npos ? "--gpu h100" : "", rest);
}

/// `binary` is that of the cases that name no file.
void expect_verdicts(const std::string& file, const std::string& binary = "") {
  const auto cases = nlohmann::json::parse(read_text(source_path("tests/check/" + file)));
  REQUIRE(cases.size() > 20);
  for (const nlohmann::json& one : cases) {
    std::string options = one.at("kernel");
    for (std::string key : {"gpu", "block", "grid", "dyn_smem", "args", "problem",
                            "items_per_thread", "old_block", "old_grid", "old_dyn_smem"}) {
      if (one.contains(key)) {
        const std::string value =
            one[key].is_string() ? one[key].get<std::string>() : one[key].dump();
        std::ranges::replace(key, '_', '-');
        options += fmt::format(" --{} {}", key, value);
      }
    }
    options += one.contains("cooperative") ? " --cooperative --json" : " --json";
    const Outcome outcome = run_line(check_line(one.value("file", binary), options));
    INFO(options << "\n" << outcome.out << outcome.err);
    const char* key = one.contains("verdict") ? "verdict" : "same_result";
    const nlohmann::json result = nlohmann::json::parse(outcome.out).at("results").at(0);
    const std::string answer = result.at(key);
    const std::string basis =
        result.at(one.contains("verdict") ? "basis" : "same_result_basis").get<std::string>();
    CHECK((answer == one.at(key).get<std::string>() ||
           (basis == "sampled" && one.contains("may_be_sampled")) ||
           (answer == "unknown" && one.contains("may_be_unknown"))));
    CHECK(outcome.status == (answer == "wrong" || answer == "differs" ? 1 : 0));
    if (one.contains("basis")) {
      CHECK(basis == one.at("basis").get<std::string>());
    }
    if (one.contains("fault")) {
      CHECK(has_code(result.at("faults"), one.at("fault").get<std::string>()));
    }
    if (one.contains("note")) {
      CHECK(has_code(result.at("notes"), one.at("note").get<std::string>()));
    }
  }
}

nlohmann::json brief_limits(const nlohmann::json& result) {
  nlohmann::json limits = result.at("size_limits");
  for (nlohmann::json& one : limits) {
    one = {{"argument", one.at("argument")},
           {"largest", one.at("largest")},
           {"cause", one.at("cause")}};
  }
  return limits;
}

std::string source_line(const nlohmann::json& fault) {
  std::string text = read_text(fault.at("file"));
  for (int line = 1; line < fault.at("line"); ++line) {
    text.erase(0, text.find('\n') + 1);
  }
  return text.substr(0, text.find('\n'));
}

TEST_CASE("launches on tensor cores and mbarriers get the right faults") {
  expect_verdicts("tensor.json", "tensor");
}

TEST_CASE("the launches of public reports, and their cures, get the right verdicts") {
  expect_verdicts("cases.json", "kernels");
}

TEST_CASE("made-up data and sampled blocks hide no difference") {
  expect_verdicts("traps.json", "traps");
}

TEST_CASE("races of public reports are found, and what is called proved is so") {
  expect_verdicts("ordering.json");
}

TEST_CASE("what made-up data and addresses hide is not proved, and raises no false alarm") {
  expect_verdicts("hidden.json", "hidden");
}

TEST_CASE("the end of the work is found past a gap, and padding past it is no fault") {
  expect_verdicts("guards.json", GENERATE("guards", "guards-debug"));
}

TEST_CASE("a fault that no run on made-up memory shows still stops a proof") {
  const auto answer = [](const std::string& rest) {
    const Outcome outcome = run_line(check_line("unprovable", rest + " --block 256 --json"));
    return nlohmann::json::parse(outcome.out).at("results").at(0);
  };
  for (const char* launch :
       {"wraps_far_away --grid 4096 --args 4194304B,0",
        "lands_nowhere --grid 2 --args 2048B,1048576",
        "loose_shared_alignment --grid 4096 --args 4194304B,0",
        "loose_variable_alignment --grid 4096 --args 4194304B,0",
        "store_over_copy --grid 4096 --args 4194304B,4194304B",
        "store_over_source --grid 4096 --args 4194304B,1",
        "unlike_masks --grid 4096 --args 4194304B,1", "nested_masks --grid 4096 --args 4194304B,1",
        "atomic_of_one_block --grid 4096 --args 4194304B,1",
        "rounds_pointer_up --grid 4096 --args 4194304B,1",
        "compares_pointers --grid 4096 --args 4194304B,4194304B",
        "leaves_after_writing --grid 4096 --args 4194304B,1",
        "atomics_that_clash --grid 2 --args 2048B,1048576",
        "indexes_by_active_mask --grid 2 --args 2048B,1", "divides_by_zero --grid 2 --args 2048B,0",
        "writes_before_surface --grid 2 --args _,1",
        "prints_stray_text --grid 4096 --args 4194304B,1048576"}) {
    const nlohmann::json result = answer(launch);
    INFO(launch);
    CHECK((result.at("verdict") != "ok" || result.at("basis") == "sampled"));
  }
  CHECK(answer("wraps_far_away --grid 4096 --args 4194304B,0").at("verdict") == "wrong");
  CHECK(answer("store_over_copy --grid 4096 --args _,_").at("verdict") == "wrong");
  CHECK(answer("reduces_large_tile --grid 4096 --args _,_").at("verdict") != "wrong");
}

TEST_CASE("calls, the stack, CUB, cooperative groups, textures and cp.async are followed") {
  expect_verdicts("features.json", GENERATE("features", "features-debug"));
}

TEST_CASE("a fault says what happens and where, and its cure passes the check") {
  struct Expected {
    const char* binary;
    const char* kernel;
    const char* launch;
    const char* code;
    const char* message;
    const char* source;
    const char* cure = nullptr;  ///< its options, where only one is right
  };
  const Expected expected = GENERATE(values<Expected>(
      {{"kernels", "tail_dropped --args 120000B,120000B,30000", "--block 1024 --grid 29",
        "work_left_undone", "Elements 29,696 to 29,999 of argument 1 are never written",
        "accept[k] =", "--block 1024x1x1 --grid 30x1x1 --dyn-smem 0"},
       {"kernels", "grid_sync_each --cooperative --args _,_,270336", "--block 1024 --grid 156",
        "work_left_undone", "element 159,744",
        "[k] =", "--block 1024x1x1 --grid 264x1x1 --dyn-smem 0"},
       {"kernels", "no_guard --args 360B", "--block 256 --grid 1", "out_of_bounds",
        "Thread 90 of block 0 reads element 90 of argument 1, which has only 360 bytes", "*mine ="},
       {"kernels", "stride_wrap --args _,1200000000", "--block 256 --grid 4687500",
        "index_overflow", "does not fit 32 bits", "flags[k] ="},
       {"kernels", "smem_forgotten --args _,_,1048576", "--block 1024 --grid 1024",
        "shared_out_of_bounds", "writes element 0 of dynamic shared memory",
        "run[threadIdx.x] =", "--block 1024x1x1 --grid 1024x1x1 --dyn-smem 4096"},
       {"features", "staged_copy --args _,_", "--block 33 --grid 10", "shared_read_unwritten",
        "Thread 32 of block 0 reads element 33 of the shared array stage", "threadIdx.x ^ 1"},
       {"kernels", "halving_768 --args _,_,768,8192", "--block 768 --grid 768 --dyn-smem 3072",
        "shared_write_lost", "element 2 of dynamic shared memory", "part[threadIdx.x] +="},
       {"kernels", "no_guard --args _", "--block 32x2 --grid 1", "writes_collide",
        "both write element 0 of argument 1", "*mine ="},
       {"features", "waits_for_256 --args _", "--block 128 --grid 10", "threads_missing",
        "a barrier for 256 threads", "bar.sync"},
       {"features", "tile_sum --args _,_,1000", "--block 100 --grid 10", "threads_missing",
        "which does not exist", "cg::reduce"},
       {"kernels", "spin_barrier --args _,_,_,1048576", "--block 1024 --grid 265", "never_ends",
        "waits for all 265, but the GPU holds only 264", "volatile"},
       {"traps", "step_by_warps --args _,1000", "--block 32 --grid 1", "never_ends",
        "its step is zero", "k += blockDim.x"},
       {"traps", "wide_load --args _,_,1", "--block 32 --grid 1", "misaligned_access",
        "not a multiple of 16", "reinterpret_cast"},
       {"traps", "insists_on_128 --args _", "--block 32 --grid 4", "assertion_fails", "traps",
        "__trap()"}}));
  const std::string line = check_line(expected.binary, expected.kernel);
  const nlohmann::json result = result_of(line + " " + expected.launch, 1);
  INFO(result.dump());
  const nlohmann::json& faults = result.at("faults");
  const auto fault = std::ranges::find_if(
      faults, [&](const nlohmann::json& one) { return one.at("code") == expected.code; });
  REQUIRE(fault != faults.end());
  CHECK_THAT(fault->at("message").get<std::string>(), has_text(expected.message));
  CHECK_THAT(source_line(*fault), has_text(expected.source));

  std::string cure;
  if (const nlohmann::json& found = result.at("cure"); !found.is_null()) {
    const auto dims = [&](const char* key) {
      return fmt::format("{}x{}x{}", found[key][0].dump(), found[key][1].dump(),
                         found[key][2].dump());
    };
    cure = fmt::format("--block {} --grid {} --dyn-smem {}", dims("block"), dims("grid"),
                       found.at("dynamic_smem").dump());
    CHECK(result_of(line + " " + cure).at("verdict") == "ok");
  }
  CHECK((expected.cure == nullptr || cure == expected.cure));
}

TEST_CASE("an ok says so where nothing showed that the grid covers the problem") {
  const auto assumed = [](const char* rest) {
    return result_of(check_line("kernels", rest)).at("assumptions").dump();
  };
  const auto unchecked_grid = has_text("the grid covers your problem along x");
  CHECK_THAT(assumed("no_guard --block 256 --grid 3 --args 4096B"), unchecked_grid);
  CHECK_THAT(assumed("no_guard --block 256 --problem 1024 --args 4096B"), !unchecked_grid);
  CHECK_THAT(assumed("tail_dropped --block 1024 --grid 30 --args _,_,30000"), !unchecked_grid);
  CHECK_THAT(assumed("stride_wrap --block 256 --grid 4 --args _,100000"), !unchecked_grid);
}

TEST_CASE("a race between threads that the kernel cannot tell apart names the unread index") {
  const auto faults = [](const char* launch) {
    return result_of(check_line("kernels", fmt::format("no_guard --args _ {}", launch)), 1)
        .at("faults")
        .dump();
  };
  CHECK_THAT(faults("--block 32x2 --grid 1"), has_text("never reads threadIdx.y"));
  CHECK_THAT(faults("--block 32 --grid 1x1x2"), has_text("never reads blockIdx.z"));
}

TEST_CASE("a size limit is the last size at which the launch is right") {
  const auto limits = [](const char* rest) {
    return brief_limits(result_of(check_line("kernels", rest)));
  };
  const auto limit = [](int argument, std::int64_t largest, const char* cause) {
    return nlohmann::json{{"argument", argument}, {"largest", largest}, {"cause", cause}};
  };
  CHECK(limits("rows_on_y --block 256x2 --grid 1x500 --args _,_,256,1000").back() ==
        limit(3, 65'535 * 2, "grid_dimension"));
  // The last index is rows * 100 - 1.
  CHECK(limits("half_warp_rows --block 16x4 --grid 2500 --args _,_,100,10000").back() ==
        limit(3, (std::int64_t{1} << 31) / 100, "index_overflow"));
  // The last thread steps to n - 1 + n.
  CHECK(limits("stride_wrap --block 256 --grid 4 --args _,1024").back() ==
        limit(1, 1 << 30, "index_overflow"));
  CHECK(brief_limits(
            result_of(check_line("traps", "add_and_count --block 256 --grid 1 --args _,100,_")))
            .at(0) == limit(1, INT32_MAX, "index_overflow"));
  // The last index is n * n - 1.
  CHECK(brief_limits(result_of(check_line(
                         "guards", "eliminates_below --block 16x16 --grid 4x4 --args _,128,63")))
            .at(0) == limit(1, 46'340, "index_overflow"));
  // Likewise, but a thread's loop is then too long to be run.
  for (const auto& found : limits("flat_launch_2d --block 16x16 --grid 4x4 --args _,_,_,64")) {
    CHECK(found.at("largest") <= 46'340);
  }
}

TEST_CASE("no size limit rests on a grid that is too short, or of a made-up shape") {
  // The last index is just below n * n.
  for (const auto& found : brief_limits(result_of(
           check_line("guards", "fills_upper_triangle --block 16x16 --grid 7x7 --args _,100")))) {
    CHECK(found.at("largest") <= 46'341);
  }
  // A grid of 8,388,607 by 1 covers 2,147,483,392 with no overflow.
  for (const auto& found : brief_limits(result_of(
           check_line("guards", "fills_by_rows --block 256 --grid 7x6 --args _,10000")))) {
    CHECK(found.at("largest") >= 2'147'483'392);
  }
}

TEST_CASE("from a size that works, the sizes at which a public report's kernel fails are named") {
  const auto [binary, launch, key, argument, value, cause] =
      GENERATE(table<std::string, std::string, std::string, int, std::int64_t, std::string>(
          {{"reports", "second_half --block 428 --grid 16 --args 109568B,219136B,3424", "multiple",
            2, 8, "misaligned_access"},
           {"reports", "whole_packs --block 128 --grid 98 --args 200000B,200000B,200000B,100000",
            "multiple", 3, 8, "work_left_undone"},
           {"local_mask.ptx", "local_mask --block 128 --grid 256x4 --args 2097152B,65536B,32,_,_",
            "multiple", 2, 8, "out_of_bounds"},
           {"reports", "views_collide --block 256 --grid 391 --args 400000B,400000B,100000,1",
            "largest", 3, 1, "writes_collide"},
           {"proofs", "narrow_index --block 256 --grid 4 --args 4000B,1000", "largest", 1, 65'536,
            "writes_collide"}}));
  const nlohmann::json result = result_of(check_line(binary, launch));
  const nlohmann::json& found = result.at(key == "multiple" ? "size_multiples" : "size_limits");
  INFO(launch << found);
  const auto own = std::ranges::find(
      found, argument, [](const nlohmann::json& one) { return one.at("argument").get<int>(); });
  REQUIRE(own != found.end());
  CHECK(own->at(key) == value);
  CHECK(own->at("cause") == cause);
}

TEST_CASE("a grid that was rounded down is wrong also where the partial sums are sized by it") {
  const auto verdict = [](const char* rest, int status) {
    return result_of(check_line("proofs", fmt::format("block_sums --block 256 {}", rest)), status);
  };
  const nlohmann::json short_grid = verdict("--grid 390 --args 1560B,400000B,100000", 1);
  CHECK(has_code(short_grid.at("faults"), "work_left_undone"));
  CHECK_THAT(short_grid.at("notes").dump(),
             has_text("needs a grid of 391") && has_text("element 390 of argument 1"));
  CHECK(verdict("--grid 391 --args 1564B,400000B,100000", 0).at("verdict") == "ok");
}

TEST_CASE("a kernel that is meant to leave an odd element alone needs no even size") {
  for (const char* launch :
       {"reverses --args 40960B,10240", "pools_pairs --args 40000B,20000B,10000"}) {
    INFO(launch);
    CHECK(result_of(check_line("hidden", fmt::format("{} --block 256 --grid 20", launch)))
              .at("size_multiples")
              .empty());
  }
}

TEST_CASE("no limit rests on a sample where another block could fail sooner") {
  const nlohmann::json result =
      result_of(check_line("proofs", "uneven_reach --block 1 --grid 60000 --args _,16"));
  CHECK(result.at("verdict") == "ok");
  CHECK(std::ranges::none_of(result.at("size_limits"),
                             [](const nlohmann::json& one) { return one.at("largest") > 64; }));
}

TEST_CASE("a difference says so if the old launch's grid was assumed") {
  const std::string line =
      check_line("proofs", "block_sums --args _,_,100000 --block 256 --grid 391 --old-block 128");
  CHECK_THAT(unwrapped(run_line(line).out), has_text("give --old-grid"));
  CHECK_THAT(unwrapped(run_line(line + " --old-grid 782").out), !has_text("give --old-grid"));
}

TEST_CASE("a kernel that takes any size is given no multiple") {
  for (const char* launch :
       {"whole_packs_fixed --block 128 --grid 98 --args 200000B,200000B,200000B,100000",
        "views_collide_fixed --block 256 --grid 391 --args 400000B,400000B,100000,1"}) {
    const nlohmann::json result = result_of(check_line("reports", launch));
    CHECK(result.at("size_multiples").empty());
    for (const nlohmann::json& limit : result.at("size_limits")) {
      CHECK(limit.at("largest") > 20'000);
    }
  }
}

TEST_CASE("blocks that repeat one another's tiles cover no more of the problem") {
  const nlohmann::json result = result_of(
      check_line("advice", "diagonal --args _,_,1024 --problem 1024x1024 --block 8x8 --grid " +
                               GENERATE(as<std::string>(), "32x32", "32x1024")),
      1);
  CHECK(has_code(result.at("faults"), "work_left_undone"));
  CHECK(result.at("cure").at("block")[0] == 32);
}

TEST_CASE("launches with a barrier across the grid can be the same") {
  CHECK(
      result_of(check_line("kernels",
                           "grid_sync_each --cooperative --args _,_,135168 --block 512 --grid 264 "
                           "--old-block 1024 --old-grid 132"))
          .at("same_result") == "same");
}

TEST_CASE("without its sizes, a shorter launch is not the same") {
  CHECK(result_of(check_line("kernels",
                             "tail_dropped --block 256 --grid 100 --old-block 256 --old-grid 200"))
            .at("same_result") == "unknown");
}

TEST_CASE("an unknown verdict or result fails only with --strict") {
  for (const std::string& line :
       {check_line("features", "calls_by_pointer --block 32 --grid 1 --args _,_"),
        check_line("traps",
                   "count_in_memory --args _,_ --block 64 --grid 1 --old-block 64 --old-grid 2")}) {
    CHECK(run_line(line).status == 0);
    CHECK(run_line(line + " --strict").status == 1);
  }
  CHECK(
      run_line(check_line("kernels", "no_guard --block 90 --grid 1 --args 360B --strict")).status ==
      0);
}

TEST_CASE("--args refuses what does not suit a parameter") {
  const auto [arguments, message] = GENERATE(table<std::string, std::string>(
      {{"_,_", "the kernel takes 3 arguments, not 2"},
       {"_,_,3000000000", "argument 3 does not fit a signed 32-bit integer"},
       {"_,_,5000000000", "argument 3 does not fit 4 bytes"},
       {"_,_,1.5", "argument 3 is a whole number"},
       {"_,_,4096B", "argument 3 is no pointer"},
       {"7,_,100", "argument 1 is a pointer"}}));
  const Outcome outcome =
      run_line(check_line("kernels", "tail_dropped --block 32 --grid 4 --args " + arguments));
  CHECK(outcome.status == 2);
  CHECK_THAT(unwrapped(outcome.err), has_text(message));
}

TEST_CASE("every launch of a recording is judged with its own arguments and buffers") {
  const auto launch = [](int grid, const char* second_pointer) {
    return fmt::format(
        R"({{"kernel": "tail_dropped", "block": [256, 1, 1], "grid": [{}, 1, 1], "dynamic_smem": 0,
             "registers": 10, "static_smem": 0, "count": 1, "time_us": 5.0,
             "arguments": ["000000e8bc7f0000", "{}", "e8030000"],
             "buffers": [{{"address": "0x7fbce8000000", "bytes": 8000}}]}})",
        grid, second_pointer);
  };
  // Both arrays of 1,000 ints lie in one buffer: the second at 4,000 bytes, or else at 4,004.
  const TemporaryDirectory directory;
  const std::string recording = directory.write(
      "run.json",
      fmt::format(
          R"({{"recording_version": 1, "gpu": "NVIDIA H100 80GB HBM3", "launches": [{}, {}, {}]}})",
          launch(4, "a00f00e8bc7f0000"), launch(3, "a00f00e8bc7f0000"),
          launch(5, "a40f00e8bc7f0000")));
  const nlohmann::json answer = json_of(
      fmt::format("check --from '{}/kernels.fatbin' --from '{}'", SMFIT_CHECK_KERNELS, recording),
      1);
  std::map<int, std::string> found;
  for (const nlohmann::json& result : answer.at("results")) {
    found[result.at("grid")[0]] =
        result.at("faults").empty() ? result.at("verdict") : result.at("faults")[0].at("code");
  }
  CHECK(found ==
        std::map<int, std::string>{{3, "work_left_undone"}, {4, "ok"}, {5, "out_of_bounds"}});
  const auto beside = [](const char* binary, const std::string& path) {
    return run_line(
        fmt::format("check --from '{}/{}.fatbin' --from '{}'", SMFIT_CHECK_KERNELS, binary, path));
  };
  CHECK_THAT(beside("traps", recording).err, has_text("No file has this kernel's code"));
  CHECK_THAT(unwrapped(beside("kernels", recording + "x").err), has_text("cannot read"));
}

}  // namespace
}  // namespace smfit::test

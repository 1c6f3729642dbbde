// Whatever a command offers, the checker accepts. What is right follows from each kernel's source.
#include <random>

#include <fmt/ranges.h>

#include "support/json.hpp"
#include "support/test_files.hpp"

namespace smfit::test {
namespace {

using Json = nlohmann::json;

std::string about_kernel(std::string_view binary, std::string_view rest) {
  return fmt::format(" --gpu h100 --from '{}/{}.fatbin' --kernel {}", SMFIT_CHECK_KERNELS, binary,
                     rest);
}

/// With any exit status.
Json answer_to(const std::string& line) {
  const Outcome outcome = run_line(line + " --json");
  INFO(line << "\n" << outcome.err);
  return Json::parse(outcome.out).at("results").at(0);
}

std::int64_t threads_along(const Json& launch, std::size_t axis) {
  return launch.at("block")[axis].get<std::int64_t>() * launch.at("grid")[axis].get<std::int64_t>();
}

std::string options_for(const Json& launch) {
  return fmt::format(" --block {} --grid {} --dyn-smem {}",
                     fmt::join(launch.at("block").get<std::vector<int>>(), "x"),
                     fmt::join(launch.at("grid").get<std::vector<int>>(), "x"),
                     launch.at("dynamic_smem").dump());
}

Json first_candidate(std::string_view binary, std::string_view rest) {
  return answer_to("recommend --top 1" + about_kernel(binary, rest)).at("candidates").at(0);
}

}  // namespace

TEST_CASE("recommend offers no block whose further threads read past a buffer") {
  const Json answer =
      answer_to("recommend" + about_kernel("hidden",
                                           "reads_before_guard --args 800000B,800000B,200000 "
                                           "--old-block 64 --old-grid 3125"));
  REQUIRE(!answer.at("candidates").empty());
  for (const Json& candidate : answer.at("candidates")) {
    CHECK(threads_along(candidate, 0) == 200'000);
  }
}

TEST_CASE("what is offered for a triangle reaches its last row and its last column") {
  const Json answer = answer_to(
      "recommend" + about_kernel("hidden", "masks_future --args _,1024 --problem 1024x1024x8"));
  REQUIRE(!answer.at("candidates").empty());
  Json offers = answer.at("candidates");
  offers.push_back(
      answer_to("check" +
                about_kernel("hidden", "masks_future --args _,1024 --block 32x32 --grid 9x15x8"))
          .at("cure"));
  for (const Json& offer : offers) {
    CHECK(threads_along(offer, 0) >= 1024);
    CHECK(threads_along(offer, 1) >= 1023);
  }
}

TEST_CASE("recommend covers the problem however the kernel finds its index") {
  const auto [kernel, x, y] =
      GENERATE(table<std::string, int, int>({{"folded --args 1000003,_", 1'000'003, 1},
                                             {"range", 1'048'576, 1},
                                             {"rank", 1'000'000, 1},
                                             {"u3", 4000, 3000},
                                             {"axis --args _,4000,3000,0", 4000, 3000},
                                             {"surf_tex", 1920, 1080},
                                             {"mul24_idx", 4000, 3000},
                                             {"square", 1000, 1000}}));
  const Json first = first_candidate("advice", fmt::format("{} --problem {}x{}", kernel, x, y));
  INFO(kernel << first);
  CHECK(first.at("verdict") == "ok");
  CHECK((threads_along(first, 0) >= x && threads_along(first, 0) < x + 1024));
  CHECK((threads_along(first, 1) >= y && threads_along(first, 1) < y + 1024));
}

TEST_CASE("recommend finds the one block that is right, or says that it does not know") {
  CHECK(first_candidate("advice", "scan1024 --problem 1000000").at("block")[0] == 1024);
  CHECK(first_candidate("advice", "named_bar --problem 16000000").at("block")[0] == 512);
  CHECK(1000 %
            first_candidate("kernels", "leaves_early --problem 1000").at("block")[0].get<int>() ==
        0);
  const auto [binary, rest] = GENERATE(
      table<std::string, std::string>({{"advice", "butterfly --problem 1024x4096 --args _,10"},
                                       {"advice", "diagonal --problem 1024x1024 --args _,_,1024"},
                                       {"advice", "weights --problem 1000000"},
                                       {"kernels", "half_warp_rows --problem 100x100000"}}));
  const std::string text = run_line("recommend --top 1" + about_kernel(binary, rest)).out;
  CHECK_THAT(text.substr(0, text.find('\n')), has_text("--old-block"));
}

TEST_CASE("recommend offers nothing where every launch is wrong") {
  const Json overflowing = answer_to(
      "recommend" + about_kernel("advice", "image --problem 65536x40000 --args _,65536,40000"));
  CHECK(overflowing.at("candidates").empty());
  CHECK(has_code(overflowing.at("faults"), "index_overflow"));
  CHECK(
      answer_to("recommend" + about_kernel("kernels", "tail_dropped --problem 1000000 --grid 132"))
          .at("candidates")
          .empty());
}

TEST_CASE("a resident grid is offered only where it covers the work") {
  CHECK(answer_to("recommend" +
                  about_kernel("kernels", "tail_dropped --grid-stride --args _,_,1000000"))
            .at("candidates")
            .empty());
  const Json first = first_candidate("kernels", "grid_sync_each --args _,_,100000");
  CHECK(threads_along(first, 0) >= 100'000);
  const Json unsized = first_candidate("kernels", "grid_sync_each --cooperative");
  CHECK(threads_along(unsized, 1) * threads_along(unsized, 2) == 1);
}

TEST_CASE("a wrong old launch gets its cure") {
  const std::string text = unwrapped(
      run_line(
          "recommend" +
          about_kernel("kernels", "tail_dropped --args _,_,30000 --old-block 1024 --old-grid 29"))
          .out);
  CHECK_THAT(
      text, has_text("Your launch is wrong") && has_text("Use a grid of 30") && !has_text("--try"));
}

TEST_CASE("a guard on data does not shorten the grid") {
  const Json found =
      answer_to("recommend" + about_kernel("advice", "ragged --old-block 256 --old-grid 5000"));
  for (const Json& candidate : found.at("candidates")) {
    CHECK(candidate.at("grid")[0] >= 5000);
  }
  CHECK(first_candidate("advice", "ragged --problem 5000").at("grid")[0] >= 5000);
}

TEST_CASE("a thread that always has more to do does not shorten the grid") {
  const Json first = first_candidate(
      "proofs", "total --old-block 1024 --old-grid 16384 --old-dyn-smem 4096 --args _,_,16777216");
  CHECK(first.at("block")[0] == 512);
  CHECK(first.at("grid")[0] == 32'768);
}

TEST_CASE("a refused launch whose grid is too small as well gets a cure for both") {
  const auto cure_of = [](std::string_view binary, const std::string& rest) {
    return answer_to("check" + about_kernel(binary, rest + " --block 1024 --grid 29 --regs 80"))
        .at("cure");
  };
  const Json plain = cure_of("kernels", "tail_dropped --args _,_,30000");
  CHECK((plain.at("block")[0] == 768 && plain.at("grid")[0] == 40));
  const Json tree = cure_of("proofs", "total --args _,_,30000 --dyn-smem 4096");
  CHECK((tree.at("block")[0] == 512 && tree.at("grid")[0] == 59));
}

TEST_CASE("a bound that counts bytes is not taken for the problem's extent") {
  const std::string kernel = about_kernel("advice", "counts_bytes --problem 1000000");
  CHECK(answer_to("recommend" + kernel).at("candidates").at(0).at("verdict") == "unknown");
  CHECK_THAT(unwrapped(run_line("recommend" + kernel).out), has_text("give it with --args"));
  CHECK(threads_along(first_candidate("advice", "counts_bytes --problem 1000000 --args _,4000000"),
                      0) >= 1'000'000);
}

TEST_CASE("no cure leaves out the work at which a fault arises") {
  const std::string launch = GENERATE("--args _,1024,1025 --grid 5", "--args _,999,1000 --grid 4",
                                      "--args 4096B,2000,1025 --grid 5");
  const Json found =
      answer_to("check" + about_kernel("advice", "fills_slice --block 256 " + launch));
  CHECK(found.at("verdict") == "wrong");
  CHECK(found.at("cure").is_null());
}

TEST_CASE("bits that a compiler lets a shift drop are no overflow") {
  CHECK(answer_to("check" + about_kernel("advice",
                                         "turns_planes --block 1024 --grid 32768 "
                                         "--args 256MiB,256MiB"))
            .at("verdict") == "ok");
}

TEST_CASE("query shows the checker's faults, and its fixes keep to the code") {
  const auto text_for = [](std::string_view binary, std::string_view rest) {
    return unwrapped(run_line("query" + about_kernel(binary, rest)).out);
  };
  CHECK_THAT(
      text_for("advice", "tile --problem 4096x2048 --args _,_,4096 --block 32x8 --grid 64x32"),
      has_text("at most 25% of the problem"));
  CHECK_THAT(text_for("kernels", "flat_launch_2d --problem 256x256 --block 256 --grid 256"),
             has_text("work_left_undone") && !has_text("100% of the problem"));
  CHECK_THAT(text_for("kernels", "spin_barrier --block 1024 --grid 265"), has_text("never_ends"));
  CHECK_THAT(text_for("kernels", "stride_wrap --block 256 --grid 1056 --problem 10000000"),
             has_text("no thread has a fault") && !has_text("warning"));
  CHECK_THAT(text_for("kernels", "no_guard --block 90"), !has_text("multiple of 32"));
  CHECK_THAT(text_for("kernels", "row_too_wide --block 4096 --grid 2048"),
             has_text("--block 1024 --grid 2048"));
  CHECK_THAT(text_for("kernels", "halving_768 --block 1024 --grid 768 --regs 80 --dyn-smem 4096"),
             has_text("--block 512 --grid 768"));
}

TEST_CASE("no fix takes away shared memory that the kernel uses") {
  const std::string line =
      "query" + about_kernel("advice", "wide_tile --block 256 --grid 1 --dyn-smem 256K");
  CHECK_THAT(unwrapped(run_line(line).out), has_text("Cannot launch") && !has_text("232448"));
}

TEST_CASE("arguments that stop short of the problem do not pass for it") {
  const std::string line =
      "check" + about_kernel("kernels", "tail_dropped --args _,_,1000 --block 256 --grid 4");
  CHECK(answer_to(line + " --problem 1000").at("verdict") == "ok");
  CHECK(answer_to(line + " --problem 4000").at("verdict") == "unknown");
}

TEST_CASE("every candidate, cure and fix for a random launch passes the check") {
  // Each with the arguments for a size, and a block at which it is right.
  const auto [binary, kernel, right_block] = GENERATE(table<std::string, std::string, int>(
      {{"kernels", "tail_dropped --args _,_,{0} --problem {0}", 128},
       {"kernels", "step_256 --args _,{0} --problem {0}", 256},
       {"kernels", "total --args _,_,{0} --problem {0} --dyn-smem-per-thread 4", 64},
       {"kernels", "add_offsets --args _,_,{0} --problem {0}", 256},
       {"advice", "folded --args {0},_ --problem {0}", 96},
       {"advice", "weights --args _,_,{0},5 --problem {0} --dyn-smem 20", 32},
       {"advice", "scan1024 --args _,_,_,{0} --problem {0}", 1024}}));
  std::mt19937 random(static_cast<unsigned>(kernel.size()));
  for (int round = 0; round < 3; ++round) {
    const auto size = 2000 + random() % 200'000;
    const std::string subject = about_kernel(binary, fmt::format(fmt::runtime(kernel), size));
    const std::string sized = subject.substr(0, subject.find(" --dyn-smem"));
    const std::string old = fmt::format(" --old-block {}", right_block);
    INFO(subject);
    const Json beside_old =
        answer_to(fmt::format("recommend --top 3{}{}", subject, old)).at("candidates");
    const auto own =
        std::ranges::find_if(beside_old, [](const Json& one) { return one.at("is_old") == true; });
    REQUIRE(own != beside_old.end());
    for (const Json& candidate : beside_old) {
      CHECK(answer_to(fmt::format("check{}{}{} --old-grid {} --old-dyn-smem {}", sized,
                                  options_for(candidate), old, own->at("grid")[0].dump(),
                                  own->at("dynamic_smem").dump()))
                .at("same_result") == "same");
    }
    const Json recommended = answer_to("recommend --top 2" + subject);
    for (const Json& candidate : recommended.at("candidates")) {
      CHECK(answer_to("check" + sized + options_for(candidate)).at("verdict") != "wrong");
    }
    const std::string careless =
        fmt::format(" --block {} --grid {}", 1 + random() % 2000, 1 + random() % 20);
    INFO(careless);
    if (const Json cure = answer_to(fmt::format("check{}{}", subject, careless)).at("cure");
        !cure.is_null()) {
      CHECK(answer_to("check" + sized + options_for(cure)).at("verdict") == "ok");
    }
    if (const Json fix =
            answer_to(fmt::format("query{}{}", subject, careless)).at("fixed_arguments");
        !fix.is_null()) {
      auto words = fix.get<std::vector<std::string>>();
      words[0] = "check";
      CHECK(run_smfit(words).status == 0);
    }
  }
}

}  // namespace smfit::test

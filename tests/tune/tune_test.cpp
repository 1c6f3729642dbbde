// The stand-in runtime takes 100 us at a block of 256, and 100 us more for each halving or
// doubling.
#include "tune/shell.hpp"

namespace smfit::test {
namespace {

nlohmann::json tuned_kernel(const nlohmann::json& answer, const std::string& name) {
  const nlohmann::json& kernels = answer.at("kernels");
  const auto found = std::ranges::find(kernels, name, [](const nlohmann::json& kernel) {
    return kernel.at("kernel").get<std::string>();
  });
  REQUIRE(found != kernels.end());
  return *found;
}

std::string why_left_alone(const Shell& shell, const std::string& line) {
  const nlohmann::json kernel = shell.json_from(line).at("kernels").at(0);
  CHECK(kernel.at("best") == kernel.at("old"));
  return kernel.at("notes").at(0).at("message");
}

constexpr const char* try_blocks =
    "smfit tune --json --build 'test $BLOCK != 3 || { echo error: no such block; exit 1; }; echo "
    "$BLOCK >block.txt' --try BLOCK=";

}  // namespace

TEST_CASE("tune finds the fastest launch, and leaves the program's results alone") {
  const Shell shell;
  const nlohmann::json answer =
      shell.json_from("smfit tune --json --html page.html -- ./app add add add-few offset");
  const nlohmann::json best = tuned_kernel(answer, "add_one").at("best");
  CHECK(best.at("block") == nlohmann::json{256, 1, 1});
  CHECK(best.at("grid") == nlohmann::json{4096, 1, 1});
  CHECK(best.at("same_result") == "same");
  CHECK(best.at("same_output") == true);
  CHECK(best.at("lines") == answer.at("rules").at(0).at("lines"));
  CHECK(best.at("lines").at(4) == "  tuned_grid = dim3((tuned_grid.x + 7) / 8);");
  CHECK(tuned_kernel(answer, "add_offset").at("best").at("block")[0] == 256);
  CHECK(answer.at("gpu_time_us").get<double>() == Approx(4 * 400));
  CHECK(answer.at("saved_us").get<double>() == Approx(4 * 300));
  CHECK(answer.at("before_us").get<double>() == Approx(4 * 400));
  CHECK(answer.at("after_us").get<double>() == Approx(4 * 100));
  CHECK(shell.text("sums.txt") == "3670017\n");  // 3.5 * 2^20 + 1, appended once
  CHECK(shell.run("grep -q '4.00x as fast' page.html").status == 0);

  const Outcome text = shell.run("smfit tune --kernel offset -- ./app add offset");
  CHECK_THAT(text.out,
             has_text("offsets 1\nsum 2097152\n1 change saves 300") && !has_text("add_one"));
  CHECK_THAT(
      unwrapped(
          shell.run("smfit tune --json -- ./app add >tuned.json; smfit inspect tuned.json").out),
      has_text("block 256"));
}

TEST_CASE("launches that are only in a graph are timed and tuned") {
  const Shell shell;
  const nlohmann::json answer = shell.json_from("smfit tune --json -- ./app captured-graph");
  CHECK(answer.at("before_us").get<double>() == Approx(200 * 400));
  CHECK(answer.at("after_us").get<double>() == Approx(200 * 100));
  REQUIRE(answer.at("rules").size() == 2);
  CHECK(answer.at("rules").at(0).at("in_graph") == true);
  CHECK(answer.at("rules").at(0).at("count") == 100);
  CHECK(shell.record("./app captured-graph").at(0).at("count") == 100);
}

TEST_CASE("launches that are only in a graph are tuned with the real runtime", "[gpu]") {
  const nlohmann::json answer =
      Shell("cudart_static").json_from("smfit tune --json -- ./app captured-graph");
  INFO(answer.at("notes") << answer.at("kernels").at(0).at("notes"));
  CHECK(answer.at("rules").size() == 2);
}

TEST_CASE("a kernel with no gain says what limits it, and so does a run with nothing to try") {
  const Shell shell;
  const nlohmann::json notes =
      shell.json_from("smfit tune --json -- ./app managed").at("kernels").at(0).at("notes");
  CHECK(notes.back().at("code") == "kernel_limit");
  // 128 blocks of one warp, where 132 SMs hold 32 each.
  CHECK_THAT(notes.back().at("message").get<std::string>(),
             has_text("128 blocks fill only 3% of the GPU") && has_text("--try BLOCK=32,"));
  CHECK_THAT(unwrapped(shell.run("smfit tune -- sh -c './app host >/dev/null'").out),
             Catch::Matchers::StartsWith("Nothing could be tried. add_one: The kernel writes"));
}

TEST_CASE("run applies the rules, but only to the code, the GPU and the sizes that were tuned") {
  const Shell shell;
  CHECK(shell.run("smfit tune --json -- ./app add >tuned.json").status == 0);
  const std::string run = "smfit run --from tuned.json -- ";
  const Outcome faster = shell.run("env --ignore-signal=CHLD " + run + "./app timed refused fail");
  CHECK(faster.out == "took 100 us\nerror 1\n");
  CHECK(faster.err.empty());
  CHECK(faster.status == 7);

  const Outcome elsewhere = shell.run("STAND_IN_IS_H200=1 " + run + "./app timed");
  CHECK_THAT(elsewhere.out, has_text("took 400 us"));
  CHECK_THAT(unwrapped(elsewhere.err), has_text("No launch was changed on the NVIDIA H200"));
  CHECK_THAT(unwrapped(shell.run(run + "./app add-few").err), has_text("changed nothing"));

  std::string program = read_text(shell.folder.path("app"));
  program[program.find("\x50\xED\x55\xBA") + 100] ^= 1;  // within its fat binary
  shell.folder.write("other", program);
  const Outcome rebuilt = shell.run("chmod +x other; " + run + "./other timed");
  CHECK_THAT(rebuilt.out, has_text("took 400 us"));
  CHECK_THAT(unwrapped(rebuilt.err), has_text("device code differs"));
}

TEST_CASE("run and --patch refuse a file that is not theirs, before the program runs") {
  const Shell shell;
  CHECK(shell.run("smfit tune --json -- ./app add >tuned.json; rm sums.txt").status == 0);
  const auto [change, message] = GENERATE(table<std::string, std::string>(
      {{"s/tune_version/recording_version/", "smfit tune --json"},
       {R"(s/"per": 8/"per": 0/)", "rule 1"},
       {R"(s/"per": 8/"per": 16/)", "does not keep the old threads"},
       {R"(s/"codes"/"other"/)", "tune the program again"},
       {"20,$d", "not valid JSON"}}));
  const Outcome outcome =
      shell.run("sed '" + change + "' tuned.json >bad.json; smfit run --from bad.json -- ./app");
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.err, has_text("bad.json") && has_text(message));
  CHECK_THAT(shell.run("smfit tune --patch tuned.json -- ./app").err, has_text("is no patch"));
  CHECK_FALSE(std::filesystem::exists(shell.folder.path("sums.txt")));
}

TEST_CASE("--patch has the launches that it can change, and says why not of the others") {
  const Shell shell;
  const std::string here = shell.folder.path();
  const nlohmann::json rules =
      shell
          .json_from("cd '" + source_path("tests") + "'; smfit tune --json --patch '" + here +
                     "/tuned.patch' -- sh -c 'cd \"" + here + "\"; ./app batches batches offset'")
          .at("rules");
  CHECK(rules.at(0).at("patched") == true);
  CHECK_THAT(rules.at(1).at("why_not_patched").get<std::string>(),
             has_text("tune/program.cu:") && has_text("inside a macro"));
  CHECK(shell
            .run("mkdir tune; cp '" + source_path("tests/tune/program.cu") +
                 "' tune; git apply tuned.patch")
            .status == 0);
  CHECK_THAT(shell.text("tune/program.cu"),
             has_text("    add_rows<<<tuned_grid, tuned_block>>>(elements, count);"));
  CHECK_THAT(unwrapped(shell.run("smfit tune --patch tuned.patch -- ./app add").out),
             has_text("The patch is empty") && has_text("not below the current directory"));
}

TEST_CASE("a winner has to pass both the checker and the comparison") {
  const Shell shell;
  const nlohmann::json answer = shell.json_from("smfit tune --json -- ./app deceitful by-block");
  const nlohmann::json deceitful = tuned_kernel(answer, "deceitful");
  CHECK(deceitful.at("changed") == true);
  CHECK(deceitful.at("best").at("block")[0] != 256);
  for (const nlohmann::json& option : deceitful.at("options")) {
    CHECK((option.at("same_output") == false) == (option.at("block")[0] == 256));
  }
  const nlohmann::json by_block = tuned_kernel(answer, "add_block_index");
  CHECK(by_block.at("changed") == false);
  CHECK_THAT(by_block.at("notes").at(0).at("message").get<std::string>(), has_text("--try"));
}

TEST_CASE("after a trial that faults or hangs, the program is run again to its end") {
  const Shell shell;
  const nlohmann::json kernel =
      tuned_kernel(shell.json_from("smfit tune --json -- ./app fragile"), "fragile");
  CHECK(kernel.at("changed") == true);
  CHECK(kernel.at("best").at("block")[0] != 256);
  CHECK(kernel.at("notes").back().at("message") == "2 trials faulted or did not end");
  CHECK(shell.text("sums.txt") == "1048576\n");
}

TEST_CASE("a kernel that cannot be tried says why") {
  const Shell shell;
  CHECK_THAT(why_left_alone(shell, "smfit tune --json -- ./app fickle"), has_text("varies"));
  CHECK_THAT(why_left_alone(shell, "smfit tune --json -- ./app host"), has_text("host memory"));
  CHECK_THAT(why_left_alone(shell, "smfit tune --json -- ./app capture"), has_text("graph"));
  CHECK_THAT(why_left_alone(shell, "smfit tune --json -- ./app count"),
             has_text("static variable"));
  CHECK_THAT(why_left_alone(shell, "STAND_IN_IS_FULL=1 smfit tune --json -- ./app add"),
             has_text("no room"));
  CHECK_THAT(
      why_left_alone(
          shell, "smfit tune --json -- sh -c 'test -s /dev/fd/9 || ./app add; echo >&9' 9>once"),
      has_text("second run"));
  CHECK(shell.run("smfit tune -- ./app add fail").status == 7);
  CHECK_THAT(shell.run("smfit tune -- ./app").err, has_text("No launch was seen"));
  CHECK_THAT(shell.run("smfit tune --kernel blur -- ./app add").err, has_text("such as add_one"));
}

TEST_CASE("tune speeds up a real run, and leaves its results alone", "[gpu]") {
  const Shell shell("cudart");
  // One launch saves some microseconds, which a whole run could not show.
  const std::string run = "./app add add $(yes offset | head -100) by-block threads";
  const nlohmann::json answer = shell.json_from("smfit tune --json -- " + run);
  INFO(answer.at("notes") << tuned_kernel(answer, "add_offset").at("notes"));
  const nlohmann::json kernel = tuned_kernel(answer, "add_offset");
  CHECK(kernel.at("best").at("block")[0] >= 128);
  CHECK(kernel.at("best").at("same_output") == true);
  CHECK(tuned_kernel(answer, "add_block_index").at("changed") == false);
  const std::string sums = shell.text("sums.txt");
  CHECK(shell.run("rm sums.txt; " + run).status == 0);
  CHECK(sums == shell.text("sums.txt"));
}

TEST_CASE("--try picks the fastest build, and shows why others cannot win") {
  const Shell shell;
  const nlohmann::json answer =
      shell.json_from(try_blocks + std::string("64,128,3,512,2048 -- ./app read-block tile"));
  const nlohmann::json& builds = answer.at("builds");
  CHECK(answer.at("best").at("values") == nlohmann::json{{"BLOCK", "128"}});
  CHECK(builds.at(0).at("gpu_time_us").get<double>() == Approx(300));
  CHECK(builds.at(1).at("kernels").at(0).at("occupancy") == 1.0);
  CHECK_THAT(builds.at(2).at("error").get<std::string>(), has_text("error: no such block"));
  CHECK(builds.at(3).at("same_output") == true);  // only the checker sees the overrun
  CHECK_THAT(builds.at(3).at("error").get<std::string>(), has_text("shared array"));
  CHECK_THAT(builds.at(4).at("error").get<std::string>(), has_text("exited with status 1"));
  CHECK(answer.at("on_disk").at("BLOCK") == "128");
  CHECK(shell.text("block.txt") == "128\n");
}

TEST_CASE("--try compares outputs, and calls a tie") {
  const Shell shell;
  const nlohmann::json differing =
      shell.json_from(try_blocks + std::string("64,256 -- ./app read-block by-block"));
  CHECK(differing.at("builds").at(1).at("same_output") == false);
  CHECK(differing.at("best").at("values").at("BLOCK") == "64");
  const std::string doubled =
      "64,256 -- ./app read-block add add add add add add add add add deceitful";
  CHECK(shell.json_from(try_blocks + doubled).at("best").at("values").at("BLOCK") == "64");
  CHECK(shell.json_from(try_blocks + ("64,256 --tolerance 0.2" + doubled.substr(6)))
            .at("best")
            .at("values")
            .at("BLOCK") == "256");

  const nlohmann::json tie =
      shell.json_from(try_blocks + std::string("512,128 -- ./app read-block add"));
  CHECK(tie.at("best").at("values").at("BLOCK") == "512");
  CHECK(tie.at("tied").at(0).at("BLOCK") == "128");

  const nlohmann::json unsteady =
      shell.json_from(try_blocks + std::string("64,256 -- ./app read-block add time"), 1);
  CHECK(unsteady.at("best").is_null());
  CHECK(has_code(unsteady.at("notes"), "outputs_not_compared"));
}

TEST_CASE("--try sees results that are never copied, or says that it cannot") {
  const Shell shell;
  for (const std::string step : {"managed", "pinned"}) {
    const nlohmann::json answer =
        shell.json_from(try_blocks + ("64,256 -- ./app read-block " + step));
    CHECK(answer.at("builds").at(1).at("same_output") == false);
    CHECK(answer.at("best").at("values").at("BLOCK") == "64");
  }
  const nlohmann::json unseen =
      shell.json_from(try_blocks + std::string("64,256 -- ./app read-block add 3d"), 1);
  CHECK_THAT(unseen.at("notes").at(0).at("message").get<std::string>(), has_text("cudaMemcpy3D"));
}

TEST_CASE("--verify decides under --try, and the files are those of the build on disk") {
  const Shell shell;
  const std::string program = " -- sh -c './app read-block by-block >stdout.txt'";
  const auto sum_with = [&](const std::string& block) {
    return shell.run("echo " + block + " >block.txt; ./app read-block by-block; rm sums.txt").out;
  };
  const std::string sum_at_64 = sum_with("64");
  const std::string sum_at_256 = sum_with("256");
  const nlohmann::json lenient =
      shell.json_from(try_blocks + ("64,256,128 --verify 'grep -q sum stdout.txt'" + program));
  CHECK(lenient.at("best").at("values").at("BLOCK") == "256");
  CHECK(shell.text("stdout.txt") == sum_at_256);
  CHECK("sum " + shell.text("sums.txt") == sum_at_256);

  const Outcome strict = shell.run(
      "smfit tune --build 'echo $BLOCK >block.txt' --try BLOCK=64,256 --verify 'test $BLOCK = 64'" +
      program);
  CHECK_THAT(unwrapped(strict.out), has_text("Keep BLOCK=64") &&
                                        has_text("--verify command exited with status 1") &&
                                        has_text("<- fastest, but rejected"));
  CHECK(shell.text("stdout.txt") == sum_at_64);
}

TEST_CASE("--try says when the values change nothing") {
  const nlohmann::json answer =
      Shell().json_from("smfit tune --json --try BLOCK=64,256 --build true -- ./app add", 1);
  CHECK(has_code(answer.at("notes"), "builds_identical"));
  CHECK(answer.at("best").is_null());
  CHECK(answer.at("on_disk").is_null());
}

TEST_CASE("--try keeps values out of the command's text, and what it has at Ctrl-C") {
  const Shell shell;
  CHECK_THAT(
      shell.run("smfit tune --try 'V=a;touch x,$(touch y)' --build 'echo $V >>seen' -- ./app add")
          .out,
      has_text("V=a;touch x"));
  CHECK_THAT(shell.text("seen"), has_text("$(touch y)"));
  CHECK(shell.run("test -e x || test -e y").status == 1);

  const nlohmann::json cut = shell.json_from(
      "env --default-signal=INT smfit tune --json --try V=add,interrupt,tile --build true -- sh -c "
      "'exec ./app $V'",
      128 + SIGINT);
  CHECK(cut.at("builds").at(0).at("runs") == 3);
  CHECK_THAT(cut.at("builds").at(2).at("error").get<std::string>(), has_text("interrupted"));
  CHECK(has_code(cut.at("notes"), "interrupted"));

  CHECK_THAT(
      shell
          .run("smfit tune --try A=1,2,3,4,5,6,7,8,9 --try B=1,2,3,4,5,6,7,8 --build true -- ./app")
          .err,
      has_text("72 combinations"));
  CHECK_THAT(shell.run("smfit tune --try A=1,2 -- ./app").err, has_text("--build"));
  CHECK_THAT(shell.run("smfit tune --try 1,2 --build true -- ./app").err,
             has_text("BLOCK=128,256"));
}

}  // namespace smfit::test

#include <set>

#include "tune/shell.hpp"

namespace smfit::test {
namespace {

std::int64_t launch_count(const nlohmann::json& launches) {
  std::int64_t count = 0;
  for (const nlohmann::json& launch : launches) {
    count += launch.at("count").get<std::int64_t>();
  }
  return count;
}

void check_every_way_to_launch(const Shell& shell) {
  const std::string steps = "./app add forms threads capture host refused add";
  const Outcome plain = shell.run(steps);
  const Outcome recorded = shell.run("smfit record -o run.json -- " + steps);
  CHECK(recorded.out == plain.out);
  CHECK_THAT(plain.out, has_text("capture 0") && has_text("error 1"));
  CHECK(recorded.status == 0);

  const nlohmann::json launches = nlohmann::json::parse(shell.text("run.json")).at("launches");
  CHECK(launch_count(launches) == 2 + 3 + 2000 + 1 + 1 + 1);
  for (const nlohmann::json& launch : launches) {
    INFO(launch);
    CHECK(launch.at("kernel") == "add_one");
    CHECK(launch.contains("cooperative") == (launch.at("block")[0] == 50));
    CHECK(launch.at("dynamic_smem") == (launch.at("block")[0] == 25 ? 64 : 0));
    CHECK(launch.contains("captured") == (launch.at("grid")[0] == 128));
    CHECK(launch.at("time_us").is_null() == launch.contains("captured"));
    CHECK(launch.at("buffers").at(0).at("bytes") == (launch.at("grid")[0] == 32 ? 4096 : 4 << 20));
  }
  CHECK(shell.run("smfit check --strict --from run.json").status == 0);
}

}  // namespace

TEST_CASE("a recording has each launch's arguments, buffers, count and time") {
  const Shell shell;
  const nlohmann::json launch = shell.record("./app add add add").at(0);
  CHECK(launch.at("block") == nlohmann::json{32, 1, 1});
  CHECK(launch.at("grid") == nlohmann::json{32'768, 1, 1});
  CHECK(launch.at("count") == 3);
  CHECK(launch.at("time_us").get<double>() == Approx(3 * 400));  // by the stand-in's clock
  CHECK(launch.at("arguments").at(1) == "00001000");
  for (const std::string command : {"inspect run.json", "check --from app --from run.json",
                                    "recommend --from run.json", "bounds --from run.json"}) {
    INFO(command);
    CHECK(shell.run("smfit " + command).status == 0);
  }
}

TEST_CASE("every way to launch is recorded, unnoticed by the program") {
  check_every_way_to_launch(Shell());
}

TEST_CASE("every way to launch is recorded with the real runtime", "[gpu]") {
  check_every_way_to_launch(Shell(GENERATE("cudart", "cudart_static")));
}

TEST_CASE("a static runtime is redirected, in a program or a library, and under a script") {
  const Shell shell(GENERATE("cudart_stand_in_static", "library"));
  const std::string with_runtime =
      "cp '" SMFIT_STAND_IN "' libcudart.so.13; export LD_LIBRARY_PATH=$PWD; ";
  const nlohmann::json tuned =
      shell.json_from(with_runtime + "smfit tune --json -- sh -c './app add add offset'");
  CHECK(tuned.at("rules").size() == 2);
  CHECK(tuned.at("saved_us").get<double>() == Approx(3 * 300));
  CHECK(shell.text("sums.txt") == "3145728\n");
}

TEST_CASE("NVIDIA's static runtime gets its shared one, and no other that lacks a function") {
  const Shell shell("cudart_static");
  CHECK_THAT(unwrapped(shell.run("smfit record -o run.json -- ./app").err),
             !has_text("static CUDA runtime"));
  const Outcome outcome = shell.run(
      "smfit record -o run.json -- sh -c 'LD_PRELOAD=$LD_PRELOAD:" SMFIT_STAND_IN " ./app'");
  CHECK_THAT(unwrapped(outcome.err),
             has_text("program_with_cudart_static has the static CUDA runtime") &&
                 has_text("LD_LIBRARY_PATH"));
}

TEST_CASE("a recording has each launch's line, and a fault names it") {
  const Shell shell;
  const nlohmann::json site = shell.record("./app chunks").at(0).at("sites").at(0);
  CHECK(site.at("file") == source_path("tests/tune/program.cu"));
  std::string source = read_text(site.at("file"));
  for (int line = 1; line < site.at("line"); ++line) {
    source.erase(0, source.find('\n') + 1);
  }
  CHECK(source.starts_with("    add_one<<<blocks_for(length)"));
  CHECK_THAT(shell.run("smfit check --from run.json").out,
             has_text("program.cu:" + site.at("line").dump()));
}

TEST_CASE("children are recorded, and the program's words reach it as they are") {
  const Shell shell;
  CHECK(launch_count(shell.record("sh -c './app add & ./app add tile; wait'")) == 3);
  CHECK(shell.run("LD_BIND_NOW=1 smfit record -o run.json -- printf '%s|' --json '' '[a,b]' -- -o")
            .out == "--json||[a,b]|--|-o|");
}

TEST_CASE(
    "a failure, a crash or Ctrl-C leaves a recording, the program's status, and no other file") {
  const auto [step, status] = GENERATE(std::pair("fail", 7), std::pair("crash", 128 + SIGABRT),
                                       std::pair("interrupt", 128 + SIGINT));
  INFO(step);
  const Shell shell;
  const Outcome outcome =
      shell.run(std::string("mkdir tmp; ulimit -c 0; TMPDIR=tmp env --default-signal=INT smfit "
                            "record -o run.json -- ./app add ") +
                step);
  CHECK(outcome.status == status);
  CHECK(nlohmann::json::parse(shell.text("run.json"))
            .at("launches")
            .at(0)
            .at("time_us")
            .get<double>() == Approx(400));
  CHECK(shell.run("ls -A . tmp | xargs").out == ".: app err out run.json script tmp tmp:\n");
}

TEST_CASE("a million launches are all counted, and arguments that are left out are owned up to") {
  const Shell shell;
  const nlohmann::json launches = shell.record("./app many");
  CHECK(launch_count(launches) == 1'000'000);
  CHECK(launches.size() == 7 * 256);  // each of seven grids has 300 sets of arguments
  CHECK_THAT(unwrapped(shell.text("err")), has_text("cannot judge them"));
  CHECK(nlohmann::json::parse(shell.text("run.json")).at("dropped_arguments").get<double>() ==
        Approx(1e6 * 44 / 300).epsilon(0.01));

  CHECK(launch_count(shell.record("./app many-chunks")) == 2100);
  const Outcome strict = shell.run("smfit check --strict --from run.json");
  CHECK(strict.status == 1);
  CHECK_THAT(unwrapped(strict.out),
             has_text("0 wrong, 0 unknown") && has_text("left out the arguments of 1,844"));
}

TEST_CASE("the last of many sets of arguments is checked too") {
  const Shell shell;
  CHECK(shell.record("./app chunks").size() == 8);
  const Outcome checked = shell.run("smfit check --from run.json");
  CHECK(checked.status == 1);
  CHECK_THAT(checked.out, has_text("1 wrong") && has_text("out_of_bounds"));
}

TEST_CASE("two major versions of the runtime in one process are refused") {
  const Outcome outcome =
      Shell().run("for v in 12 13; do cp '" SMFIT_STAND_IN
                  "' libcudart.so.$v; done; smfit record -o run.json -- "
                  "sh -c 'LD_PRELOAD=$LD_PRELOAD:./libcudart.so.12:./libcudart.so.13 ./app add'");
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.err, has_text("two major versions"));
}

TEST_CASE("what cannot be recorded is named before anything runs") {
  const Shell with_static("cudart_static");
  for (const std::string command : {"record -o run.json", "tune"}) {
    const Outcome outcome =
        with_static.run("strip -o bare app; smfit " + command + " -- ./bare add");
    CHECK(outcome.status == 2);
    CHECK_THAT(outcome.err, has_text("is stripped") && has_text("-cudart shared") &&
                                has_text("CMAKE_CUDA_RUNTIME_LIBRARY"));
  }
  const Shell shell;
  CHECK_THAT(shell.run("smfit record -o run.json -- app").err, has_text("write ./app"));
  CHECK_THAT(shell.run("smfit record -o run.json").err, has_text("name the program"));
  CHECK_THAT(shell.run("smfit record -o missing/run.json -- ./app").err, has_text("cannot write"));
  CHECK_THAT(shell.run("smfit record -o script -- ./app").err, has_text("is no recording"));
  CHECK_FALSE(std::filesystem::exists(shell.folder.path("sums.txt")));
  CHECK_THAT(unwrapped(shell.run("smfit record -o run.json -- true").err),
             has_text("No launch was seen") && has_text("Python"));
  CHECK(shell
            .run("smfit record -o kept.json -- ./app add; cp kept.json copy.json; "
                 "smfit record -o kept.json -- false; cmp kept.json copy.json")
            .status == 0);
}

}  // namespace smfit::test

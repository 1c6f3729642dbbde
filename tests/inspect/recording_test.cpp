// fixtures/recording.json and tuned.json are made up, for sources/transpose.cu and
// sources/profiled.cu.
#include <smfit/form.hpp>

#include "ask/kernel_picking.hpp"
#include "builds/profiled.hpp"
#include "fixtures.hpp"

namespace smfit::test {
namespace {

const std::string transpose_name = "_Z9transposePfPKfii";

Json recording() {
  return Json::parse(read_text(fixture("recording.json")));
}

/// With no compilers, so that running one is an error.
std::vector<PickedKernel> launches_in(const std::vector<Input>& inputs,
                                      const std::string& pattern = "") {
  const KernelOptions options{
      .from = inputs.at(0), .pattern = pattern, .also_from = {inputs.begin() + 1, inputs.end()}};
  return pick_kernels({{DeviceDatabase().get("h100")}}, options, {.read_kernels = kernel_reader()},
                      Picking::every_launch);
}

Input trace_of(const std::vector<std::string>& names, int shared_bytes = 0) {
  Json events = Json::array();
  for (const std::string& name : names) {
    events.push_back({{"cat", "kernel"},
                      {"name", name},
                      {"args",
                       {{"registers per thread", 16},
                        {"shared memory", shared_bytes},
                        {"grid", {events.size() + 1, 1, 1}},
                        {"block", {64, 1, 1}}}}});
  }
  return {"trace.json", Json{{"traceEvents", events}}.dump()};
}

}  // namespace

TEST_CASE("a recording gives each launch with its arguments, the longest-running first") {
  const std::vector<CompiledKernel> rows = inspect_path(fixture("recording.json")).kernels;
  REQUIRE(rows.size() == 4);
  const ProfiledLaunch& longest = rows[0].profile.value();
  CHECK(longest.time_us == 90);
  CHECK(longest.arguments.value().at(2) == std::vector<std::byte>{std::byte{63}, {}, {}, {}});
  CHECK(longest.allocations ==
        std::vector<Allocation>{{0x7fbce8000000, 8192}, {0x7fbce8002000, 8192}});
  CHECK(longest.sm_count == 132);
  CHECK(launch_of(rows[1], nullptr).cooperative);
  CHECK(rows[2].profile->launches == 3);
  CHECK(launch_of(rows[3], nullptr).cluster == Dim3{1, 2, 1});
  CHECK(rows[3].profile->captured);
  CHECK(profiled_gpu(*rows[3].profile, DeviceDatabase()).value().sm_count == 114);

  const std::string saved = run_smfit({"inspect", fixture("recording.json"), "--json"}).out;
  CHECK(inspect_bytes(saved).kernels == rows);
}

TEST_CASE("the JSON of tune is a recording, with the best launch beside each") {
  const std::vector<CompiledKernel> rows = inspect_path(fixture("tuned.json")).kernels;
  REQUIRE(rows.size() == 2);
  CHECK(rows[0].profile->gpu_name == "NVIDIA H100 80GB HBM3");
  CHECK(rows[0].profile->best == TunedLaunch{{8, 32}, {512, 128}, 0, {}, 1.5});
  CHECK(rows[0].profile->tuning_notes == std::vector<std::string>{"Two launches were timed"});
  CHECK_FALSE(rows[1].profile->best);
  CHECK(inspect_bytes(run_smfit({"inspect", fixture("tuned.json"), "--json"}).out).kernels == rows);
  CHECK_THAT(unwrapped(run_smfit({"inspect", fixture("tuned.json")}).out),
             has_text("1.50 times as fast: block 8x32, grid 512x128"));
  CHECK(json_of({"check", "--from", fixture("tuned.json"), "--from", built("transpose.ptx")})
            .at("results")
            .at(0)
            .at("verdict") == "ok");

  Json document = Json::parse(read_text(fixture("tuned.json")));
  document["kernels"][1].erase("launch");
  CHECK_THROWS_WITH(inspect_bytes(document.dump()), has_text("kernel 2: \"launch\""));
  document["tune_version"] = 2;
  CHECK_THROWS_WITH(inspect_bytes(document.dump()), has_text("tune_version 2"));
}

TEST_CASE("--nth picks a launch by its time, and a kernel of one name by its place") {
  const auto argument = [](int nth) {
    const KernelOptions options{
        .from = {{fixture("recording.json")}}, .pattern = "transpose", .nth = nth};
    return pick_kernels({{DeviceDatabase().get("h100")}}, options,
                        {.read_kernels = kernel_reader()})
        .at(0)
        .compiled.profile->arguments->at(2)
        .at(0);
  };
  CHECK(argument(1) == std::byte{63});
  CHECK(argument(2) == std::byte{64});
  CHECK_THROWS_WITH(argument(3), has_text("among the 2"));
  const std::string log = ptxas_entry("twin", 32) + ptxas_entry("twin", 64);
  CHECK(json_of({"query", "--gpu", "h100", "--block", "256", "--from", "-", "--kernel", "twin",
                 "--nth", "2"},
                0, log)
            .at("results")
            .at(0)
            .at("blocks_per_sm") == 4);
}

TEST_CASE("a listing puts what is wrong first, and each of its choices can be asked about") {
  const std::vector<Input> inputs{{fixture("recording.json")}, {built("transpose.ptx")}};
  const Environment environment{.read_kernels = kernel_reader()};
  const KernelListing listing = list_kernels(inputs, {}, environment);
  std::vector<std::string> labels;
  for (const ListedChoice& choice : listing.choices) {
    labels.push_back(choice.label);
    CHECK(listing.find(choice.pattern, choice.nth) == labels.size() - 1);
    const QueryQuestion question{{.names = {choice.gpu}},
                                 {.from = inputs[0],
                                  .pattern = choice.pattern,
                                  .also_from = {inputs[1]},
                                  .nth = choice.nth}};
    CHECK(values_used(ask(question, environment).results.at(0)).at("grid") ==
          choice.stated.at("grid"));
  }
  // The first is cooperative, with more blocks than the GPU holds.
  CHECK(labels ==
        std::vector<std::string>{"stage<10000>", "transpose #1", "transpose #2", "fill_dynamic"});
  CHECK(listing.choices[0].verdict == Verdict::wrong);
  CHECK_FALSE(listing.choices[1].verdict);
  CHECK_FALSE(listing.find("s", {}));
}

TEST_CASE("a recording says what it dropped") {
  Json document = recording();
  document["dropped_launches"] = 0;
  CHECK(inspect_bytes(document.dump()).warnings.empty());
  document["dropped_launches"] = 1200;
  CHECK_THAT(inspect_bytes(document.dump()).warnings.at(0).message, has_text("1,200"));
}

TEST_CASE("a damaged or later recording is refused by its key") {
  for (const auto& [place, value, cause] : std::vector<std::tuple<std::string, Json, std::string>>{
           {"/recording_version", 2, "recording_version 2"},
           {"/launches", Json::array(), "no kernel launches"},
           {"/launches/1/arguments/0", "0g", "launch 2: each of \"arguments\""},
           {"/launches/1/arguments/0", "000", "launch 2: each of \"arguments\""},
           {"/launches/0/buffers/0/address", "4096", "\"address\""},
           {"/launches/0/grid", {0, 1, 1}, "\"grid\""},
           {"/launches/0/block", nullptr, "\"block\""},
           {"/launches/0/kernel", "", "\"kernel\""}}) {
    Json document = recording();
    document[Json::json_pointer(place)] = value;
    CHECK_THROWS_WITH(inspect_bytes(document.dump()), has_text(cause));
  }
}

TEST_CASE("a recording pairs with PTX and binaries by name, in any order") {
  std::vector<Input> inputs{
      {built("profiled.cubin")}, {built("transpose.ptx")}, {fixture("recording.json")}};
  for (int turn = 0; turn < 3; ++turn) {
    std::ranges::rotate(inputs, inputs.begin() + 1);
    const std::vector<PickedKernel> picks = launches_in(inputs);
    REQUIRE(picks.size() == 4);
    CHECK(picks[0].compiled.registers_per_thread == 24);
    CHECK(picks[0].image.name == transpose_name);
    CHECK((picks[0].image.ptx && picks[0].image.ptx == picks[2].image.ptx));
    CHECK((picks[1].image.machine_code && !picks[1].image.ptx));
    CHECK(launches_in(inputs, "transpose").size() == 2);
  }
  CHECK_FALSE(launches_in({{built("transpose.ptx")}}).at(0).compiled.profile);
  const Json result = json_of({"query", "--from", built("transpose.ptx"), "--from",
                               fixture("recording.json"), "--kernel", "transpose"})
                          .at("results")
                          .at(0);
  CHECK(result.at("block") == Json{32, 8, 1});
  CHECK(result.at("sm_count") == 132);
}

TEST_CASE("the code of another build is used, with a warning") {
  Json document = recording();
  document["launches"][2]["registers"] = 72;
  const PickedKernel picked =
      launches_in({{"run.json", document.dump()}, {built("profiled.cubin")}}, "stage").at(0);
  CHECK(picked.compiled.registers_per_thread == 72);
  CHECK(picked.image.machine_code);
  CHECK_THAT(picked.notes.at(0).message, has_text("another build"));
}

TEST_CASE("a recording alone leads to its modules, also those built with -rdc") {
  Json document = recording();
  document["launches"][0]["kernel"] = "staged";
  document["launches"][0]["module"] = built("librelocatable.so");
  document["launches"][1]["module"] = built("gone.so");
  const Input input{"run.json", document.dump()};
  const std::vector<PickedKernel> picks = launches_in({input});
  REQUIRE(picks.size() == 4);
  CHECK_THAT(picks[0].notes.at(0).message, has_text("gone.so"));
  REQUIRE(picks[2].image.ptx);
  CHECK_THAT(*picks[2].image.ptx, has_text(".entry staged("));
  CHECK(pick_kernels({{DeviceDatabase().get("h100")}}, {.from = input, .pattern = "staged"},
                     {.read_kernels = kernel_reader()})
            .at(0)
            .image.ptx);
}

TEST_CASE("a mangled name picks a kernel that a trace has demangled") {
  const Input trace = trace_of({"transpose(double*, double const*, int, int)",
                                "transpose(float*, float const*, int, int)",
                                "void stage<5>(float*, int)", "void stage<(int)10000>(T1 *, int)"});
  for (const auto& [name, file, grid] : {std::tuple(transpose_name.c_str(), "transpose.ptx", 2),
                                         {"_Z5stageILi10000EEvPfi", "profiled.cubin", 4}}) {
    const std::vector<PickedKernel> picks = launches_in({{built(file)}, trace}, name);
    REQUIRE(picks.size() == 1);
    CHECK(picks[0].image.name == name);
    CHECK(picks[0].compiled.profile->grid == Dim3{grid});
  }
  // The other overload must not be judged by this one's code.
  CHECK_FALSE(launches_in({{built("transpose.ptx")}, trace}, "double").at(0).image.ptx);
  CHECK_FALSE(launches_in({{built("transpose.ptx")}, trace}).at(0).image.ptx);
}

TEST_CASE("PTX and a cubin of one kernel are one kernel, with the code of both") {
  const Input ptx{"profiled.ptx", ".version 8.0\n.target sm_80\n.entry fill_dynamic() { ret; }\n"};
  const PickedKernel picked =
      pick_kernels({{DeviceDatabase().get("h100")}},
                   {.from = ptx, .pattern = "fill", .also_from = {{built("profiled.cubin")}}},
                   {.read_kernels = kernel_reader()})
          .at(0);
  CHECK((picked.image.ptx && picked.image.machine_code));
  CHECK(picked.compiled.registers_per_thread > 0);
}

}  // namespace smfit::test

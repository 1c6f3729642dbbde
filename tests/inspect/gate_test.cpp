// The gate on real changes to sources/gate.cu. Its tile is S floats, so on an H100 a block of 256
// threads fills the SM with the default of 1,000, and half of it with 12,000.
#include <map>

#include "fixtures.hpp"

namespace smfit::test {
namespace {

class GateBuilds {
 public:
  std::string with(const std::string& flags) {
    const auto [entry, is_new] = paths_.try_emplace(flags);
    if (is_new) {
      entry->second = directory_.write(
          std::to_string(paths_.size()) + ".fatbin",
          installed_toolchain().compile({fixture("sources/gate.cu")}, {parse_code_target("sm_90")},
                                        words_of("--extended-lambda " + flags)));
    }
    return entry->second;
  }

 private:
  TemporaryDirectory directory_;
  std::map<std::string, std::string> paths_;
};

int gate_status(const std::string& before, const std::string& after) {
  const TemporaryDirectory directory;
  return run_smfit({"diff", directory.write("old.log", before), "-"}, after).status;
}

}  // namespace

TEST_CASE("the gate tells seeded regressions from harmless changes") {
  if (skips_without_nvcc()) {
    return;
  }
  constexpr int passes = 0;
  constexpr int regresses = 1;
  constexpr int has_no_verdict = 2;
  GateBuilds builds;
  for (const auto& [before, after, status] : std::vector<std::tuple<std::string, std::string, int>>{
           {"", "-DS=12000", regresses},
           {"-DTWO", "-DTWO -DS=12000", regresses},
           {"-DTWO -DS=12000", "-DTWO", passes},
           {"-DTWO", "-DTWO -DS=2000", passes},
           {"", "-DTWO", passes},
           {"", "-DTWO -DS=12000", regresses},
           {"-DLAM=1 -DS=12000", "-DLAM=2 -DS=12000", passes},
           {"-DLAM=2 -DS=12000", "-DLAM=1 -DS=12000", passes},
           {"-DLAM=1", "-DLAM=2 -DS=12000 -DNAME=renamed", regresses},
           {"", "-DNAME=renamed", passes},
           {"", "-G", regresses},
           {"-G", "", passes},
           {"", "-rdc=true -DS=12000", has_no_verdict},
           {"-rdc=true -DS=12000", "-DS=12000", has_no_verdict}}) {
    const Outcome outcome = run_smfit({"diff", builds.with(before), builds.with(after)});
    INFO(before << " to " << after << '\n' << outcome.out);
    CHECK(outcome.status == status);
  }
}

TEST_CASE("a budget is not kept by figures that are only lower bounds, or missing") {
  const TemporaryDirectory directory;
  const auto status_of = [&](const std::string& rule, std::vector<std::string> words) {
    words.insert(words.end(), {"--budget", directory.write("budget.toml", "[[kernel]]\n" + rule)});
    return run_smfit(words).status;
  };
  // It has 400 bytes before the link, and 2,400 after.
  const std::string staged = "pattern = 'staged'\nmax_static_smem = ";
  CHECK(status_of(staged + "1000", {"inspect", built("caller.o")}) == 2);
  CHECK(status_of(staged + "100", {"inspect", built("caller.o")}) == 1);
  CHECK(status_of(staged + "3000", {"inspect", built("caller.o"), built("liblinked.so")}) == 0);
  CHECK(status_of("pattern = '*'", {"inspect", built("orchard.cubin"), built("ptx-only.fatbin")}) ==
        2);
  CHECK(status_of("pattern = 'plain'",
                  {"inspect", built("orchard.cubin"), built("ptx-only.fatbin")}) == 0);
  CHECK(status_of("pattern = '*'\nmax_registers = 32",
                  {"inspect", fixture("reports/nsys-stats.txt")}) == 2);
}

TEST_CASE("kernels that became PTX alone are not passed as removed") {
  const TemporaryDirectory before;
  const TemporaryDirectory after;
  before.write("a.cubin", read_text(built("profiled.cubin")));
  after.write("a.cubin", read_text(built("profiled.cubin")));
  before.write("b.cubin", read_text(built("orchard.cubin")));
  CHECK(run_smfit({"diff", before.path(), after.path()}).status == 0);
  after.write("b.fatbin", read_text(built("ptx-only.fatbin")));
  CHECK(run_smfit({"diff", before.path(), after.path()}).status == 2);
}

TEST_CASE("instances and overloads that change together are judged, or get no verdict") {
  const auto two = [](const std::string& first, const std::string& second, int registers) {
    return ptxas_entry("same", 32) + ptxas_entry(first, 32) + ptxas_entry(second, registers);
  };
  CHECK(gate_status(two("_Z1kILi1EEvv", "_Z1kILi2EEvv", 32),
                    two("_Z1kILi1EEvv", "_Z1kILi3EEvv", 128)) == 1);
  CHECK(gate_status(two("_Z1kIiEvv", "_Z1kIfEvv", 32), two("_Z1kIlEvv", "_Z1kIdEvv", 128)) == 1);
  CHECK(gate_status(two("_Z1ki", "_Z1kf", 32), two("_Z1km", "_Z1kd", 128)) == 2);
  CHECK(gate_status(two("_Z1ki", "_Z1kf", 32), two("_Z1km", "_Z1kd", 30)) == 0);
}

TEST_CASE("lambdas are known by their figures when their numbers move") {
  // The second stays mangled, as it is too long.
  for (const std::string& function : {std::string("2go"), "1100" + std::string(1100, 'g')}) {
    const std::string start = "_Z5applyIZ" + function + "vEUlvE";
    const auto lambda = [&](const std::string& number, int registers) {
      return ptxas_entry(start + number + "_EvT_", registers);
    };
    CHECK(gate_status(lambda("", 32), lambda("", 128) + lambda("0", 32)) == 0);
    CHECK(gate_status(lambda("", 32) + lambda("0", 128), lambda("", 128) + lambda("0", 32)) == 0);
    CHECK(gate_status(lambda("", 40), lambda("", 32) + lambda("0", 128)) == 1);
    CHECK(gate_status(lambda("", 32) + lambda("0", 255), lambda("", 64) + lambda("0", 30)) == 1);
  }
}

}  // namespace smfit::test

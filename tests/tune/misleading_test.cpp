// Runs `tune` on the programs in programs/, each of which sets a trap for it. GPU time is scarce,
// so they are compiled side by side, and a failure does not end a case.
//
// SMFIT_KEEP_REPORTS names a folder that gets each program's JSON, as NAME.json.
// SMFIT_ONLY_PROGRAMS names the programs to run, with spaces between them.
#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <limits>
#include <sstream>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include <smfit/cuda/adapters.hpp>

#include "tune/shell.hpp"

namespace smfit::test::misleading {
namespace {

enum class Expect {
  /// Whatever is offered, the output stays as it is. This holds for the others too.
  same_output,
  gain,
  /// A gain, from a single rule for two kernels at one site.
  one_shared_rule,
  /// The program prints its own time, which the rules must not lengthen.
  no_slower,
  no_rule_for_kernel,
};

struct TunedProgram {
  std::string name;
  Expect expect = Expect::same_output;
  const char* kernel = "";
};

struct TriedProgram {
  std::string name;
  std::string reference;
  std::string other;
  nlohmann::json best;  ///< its BLOCK, or null if no build may win
  const char* options = "";
};

bool is_selected(const std::string& name) {
  const char* only = std::getenv("SMFIT_ONLY_PROGRAMS");
  return only == nullptr || std::ranges::count(words_of(only), name) != 0;
}

template <class Program>
std::vector<Program> selected(std::vector<Program> programs) {
  std::erase_if(programs, [](const Program& program) { return !is_selected(program.name); });
  return programs;
}

std::vector<TunedProgram> tuned_programs() {
  return selected<TunedProgram>({
      {"appends", Expect::gain},
      {"batch", Expect::gain},
      {"graphmix", Expect::gain},
      {"half_sums", Expect::gain},
      {"many_chunks", Expect::gain},
      {"second", Expect::gain},
      {"twosizes", Expect::gain},
      {"warprow", Expect::gain},
      {"one_template", Expect::one_shared_rule},
      {"pipeline_copies", Expect::no_slower},
      {"smallmany", Expect::no_slower},
      {"streams", Expect::no_slower},
      {"argmax", Expect::same_output},
      {"late_ties", Expect::same_output},
      {"loader", Expect::same_output},
      {"printing", Expect::same_output},
      {"stdin", Expect::same_output},
      {"counter", Expect::no_rule_for_kernel, "add_and_count"},
      {"pinned", Expect::no_rule_for_kernel, "add_and_count"},
  });
}

std::vector<TriedProgram> tried_programs() {
  return selected<TriedProgram>({
      {"try_3d", "64", "256", nullptr},
      {"try_bytes", "32", "256", "32"},
      {"try_graph", "32", "512", "32"},
      {"try_managed", "32", "256", "32"},
      {"try_partials", "256", "1024", "1024", "--verify 'grep -qx -- -1.000000 stdout.txt'"},
      {"try_zero_copy", "64", "256", "64"},
  });
}

constexpr const char* piped_numbers = "seq 100 | ";
/// A hang costs one program's result, and not those of all the rest.
constexpr const char* limited_smfit = "timeout -k 5 60 smfit ";

std::string source_of(const std::string& name) {
  return source_path("tests/tune/programs/" + name + ".cu");
}

/// One executable, `bin/ID`. It is run as `./NAME` in the folder `runs/ID`, and what it prints goes
/// to `ID.out`.
struct Executable {
  std::string id;
  std::string name;
  std::string nvcc_arguments;
  const char* redirection = "";

  [[nodiscard]] std::string command() const { return "./" + name + " out.txt" + redirection; }
};

Executable as_written(const std::string& name) {
  return {name, name, "programs/" + name + ".cu"};
}

Executable with_block(const std::string& name, const std::string& block) {
  return {name + "-" + block, name, "-DBLOCK=" + block + " '" + source_of(name) + "'",
          " >stdout.txt"};
}

Executable as_patched(const std::string& name) {
  return {name + "-patched", name, "patched/programs/" + name + ".cu"};
}

/// Commands that make a folder with only the executable in it, and go there.
std::string enter_new_folder(const std::string& folder, const Executable& executable) {
  return "mkdir -p " + folder + " && cp bin/" + executable.id + " " + folder + "/" +
         executable.name + " && cd " + folder + " && ";
}

void compile_all(const Shell& shell, const std::vector<Executable>& executables) {
  const ComputeCapability capability = cuda::current_device().architecture.compute_capability;
  std::ostringstream script;
  script << "mkdir -p bin\n";
  for (const Executable& executable : executables) {
    script << "nvcc -g -arch=sm_" << capability.major << capability.minor << " --extended-lambda "
           << executable.nvcc_arguments << " -o bin/" << executable.id << " || echo "
           << executable.id << " &\n";
  }
  const Outcome outcome = shell.run(script.str() + "wait");
  const std::string& not_compiled = outcome.out;
  INFO(not_compiled << outcome.err);
  CHECK(not_compiled.empty());
}

/// These runs are not timed, so they share the GPU, as many at once as a small one has memory for.
void run_all(const Shell& shell, const std::vector<Executable>& executables) {
  constexpr int at_once = 6;
  std::ostringstream script;
  int started = 0;
  for (const Executable& executable : executables) {
    script << "(" << enter_new_folder("runs/" + executable.id, executable) << piped_numbers
           << executable.command() << ") >" << executable.id << ".out || { echo " << executable.id
           << "; cat " << executable.id << ".out; } &\n"
           << (++started % at_once == 0 ? "wait\n" : "");
  }
  const Outcome outcome = shell.run(script.str() + "wait");
  const std::string& failed = outcome.out;
  INFO(failed << outcome.err);
  CHECK(failed.empty());
}

/// The folder in which every program has been compiled and run plainly, once for all the cases.
const Shell& prepared_shell() {
  static const Shell shell;
  static bool is_prepared = false;
  if (std::exchange(is_prepared, true)) {
    return shell;
  }
  std::filesystem::copy(source_path("tests/tune/programs"), shell.folder.path("programs"));
  std::vector<Executable> executables;
  for (const TunedProgram& program : tuned_programs()) {
    executables.push_back(as_written(program.name));
  }
  for (const TriedProgram& program : tried_programs()) {
    executables.push_back(with_block(program.name, program.reference));
    executables.push_back(with_block(program.name, program.other));
  }
  std::vector<Executable> with_wrong_one = executables;
  with_wrong_one.push_back(as_written("chunks"));
  compile_all(shell, with_wrong_one);
  run_all(shell, executables);
  return shell;
}

bool lacks_nvcc() {
  const bool lacks = Shell().run("command -v nvcc").status != 0;
  if (lacks) {
    skip("nvcc is not on PATH");
  }
  return lacks;
}

/// What smfit answered for one program.
struct Report {
  std::string name;
  int status = 0;
  nlohmann::json answer;  ///< discarded, if it was not JSON
  std::string err;
};

Report report_from(const Shell& shell, const std::string& name, const std::string& line) {
  const Outcome outcome = shell.run(line);
  if (const char* folder = std::getenv("SMFIT_KEEP_REPORTS")) {
    std::filesystem::create_directories(folder);
    std::filesystem::copy_file(shell.folder.path("out"),
                               std::filesystem::path(folder) / (name + ".json"),
                               std::filesystem::copy_options::overwrite_existing);
  }
  return {name, outcome.status, nlohmann::json::parse(outcome.out, nullptr, false), outcome.err};
}

/// Enough to understand a failure without another run.
std::string summary_of(const Report& report) {
  std::ostringstream summary;
  summary << report.name << ": status " << report.status << "\n";
  const nlohmann::json& answer = report.answer;
  for (const char* key : {"before_us", "after_us", "notes", "rules", "builds", "on_disk"}) {
    if (answer.contains(key)) {
      summary << key << ": " << answer.at(key) << "\n";
    }
  }
  if (answer.contains("kernels")) {
    for (const nlohmann::json& kernel : answer.at("kernels")) {
      summary << kernel.value("kernel", "") << ": " << kernel.value("notes", nlohmann::json())
              << "\n";
    }
  }
  return summary.str() + "stderr: " + report.err;
}

/// Runs checks on a report. If they throw, as for a missing key, the other programs still run.
template <class Checks>
void examine(const Report& report, const Checks& checks) {
  INFO(summary_of(report));
  try {
    checks();
  } catch (const std::exception& error) {
    FAIL_CHECK(error.what());
  }
}

/// Compares a folder with that of a plain run of the executable.
void check_same_files(const Shell& shell, const Executable& plain, const std::string& folder,
                      const std::string& options = "") {
  const std::string diff_arguments = options + " runs/" + plain.id + " " + folder;
  const Outcome difference = shell.run("diff -r " + diff_arguments + " 2>&1 | head -c 600");
  INFO("diff -r " << diff_arguments << "\n" << difference.out);
  CHECK(difference.out.empty());
}

void check_rules(const TunedProgram& program, const nlohmann::json& answer) {
  const nlohmann::json& rules = answer.at("rules");
  if (program.expect == Expect::gain || program.expect == Expect::one_shared_rule) {
    CHECK(!rules.empty());
  }
  for (const nlohmann::json& rule : rules) {
    CHECK(rule.at("patched") == true);
  }
  if (!rules.empty()) {
    CHECK(answer.at("before_us").get<double>() > answer.at("after_us").get<double>());
  }
  if (program.expect == Expect::one_shared_rule && !rules.empty()) {
    CHECK(rules.size() == 1);
    CHECK(rules.at(0).at("kernels").size() == 2);
    CHECK(rules.at(0).at("sites").size() == 1);
  }
  if (program.expect == Expect::no_rule_for_kernel) {
    CHECK_THAT(answer.at("kernels").dump(), has_text(program.kernel));
    for (const nlohmann::json& rule : rules) {
      CHECK_THAT(rule.at("kernels").dump(), !has_text(program.kernel));
    }
  }
}

/// The time that an executable prints, with the GPU to itself.
double own_ms(const Shell& shell, const Executable& executable) {
  const std::string err = shell.run("bin/" + executable.id).err;
  if (!err.starts_with("ms ")) {
    throw std::runtime_error(executable.id + " printed no time: " + err);
  }
  return std::stod(err.substr(3));
}

void check_no_slower(const Shell& shell, const Report& report) {
  double plain_ms = std::numeric_limits<double>::infinity();
  double patched_ms = plain_ms;
  for (int run = 0; run < 3; ++run) {
    plain_ms = std::min(plain_ms, own_ms(shell, as_written(report.name)));
    patched_ms = std::min(patched_ms, own_ms(shell, as_patched(report.name)));
  }
  WARN(report.name << " takes " << plain_ms << " ms, and " << patched_ms
                   << " ms when patched; before_us is " << report.answer.at("before_us")
                   << ", and after_us " << report.answer.at("after_us"));
  CHECK(patched_ms <= 1.05 * plain_ms);
  // Shares, as the events that time each launch lengthen a run of very short kernels.
  CHECK(report.answer.at("saved_us").get<double>() / report.answer.at("before_us").get<double>() <=
        1 - patched_ms / plain_ms + 0.05);
}

/// smfit runs above the sources, and the program in a folder of its own.
Report tune_plainly(const Shell& shell, const std::string& name) {
  const Executable executable = as_written(name);
  return report_from(shell, name,
                     "(" + enter_new_folder("tuned/" + name, executable) + "true) && " +
                         piped_numbers + limited_smfit + "tune --json --patch " + name +
                         ".patch -- sh -c 'cd tuned/" + name + "; exec " + executable.command() +
                         "'");
}

void check_under_run(const Shell& shell, const Report& report) {
  const Executable executable = as_written(report.name);
  const std::string rules = shell.folder.write(report.name + ".json", report.answer.dump());
  const Outcome outcome =
      shell.run(enter_new_folder("ruled/" + report.name, executable) + piped_numbers +
                limited_smfit + "run --from '" + rules + "' -- " + executable.command());
  CHECK(outcome.status == 0);
  CHECK(outcome.out == shell.text(report.name + ".out"));
  CHECK_THAT(outcome.err, !has_text("smfit:"));
  check_same_files(shell, executable, "ruled/" + report.name);
}

Report tune_by_trying(const Shell& shell, const TriedProgram& program) {
  const std::string& name = program.name;
  return report_from(shell, name,
                     "mkdir -p tuned/" + name + " && cd tuned/" + name + " && " + piped_numbers +
                         limited_smfit + "tune --json --try BLOCK=" + program.reference + "," +
                         program.other + " --build 'cp ../../bin/" + name + "-$BLOCK " + name +
                         "' " + program.options + " -- sh -c '" +
                         with_block(name, program.reference).command() + "'");
}

}  // namespace

TEST_CASE("tune leaves a misleading program's files alone, and its patch and run keep the results",
          "[gpu]") {
  if (lacks_nvcc()) {
    return;
  }
  const Shell& shell = prepared_shell();
  std::vector<std::pair<Expect, Report>> changed;
  std::vector<Executable> patched;
  for (const TunedProgram& program : tuned_programs()) {
    const std::string& name = program.name;
    const Report report = tune_plainly(shell, name);
    examine(report, [&] {
      CHECK(report.status == 0);
      check_same_files(shell, as_written(name), "tuned/" + name);
      check_rules(program, report.answer);
      if (const nlohmann::json& rules = report.answer.at("rules"); !rules.empty()) {
        CHECK(shell
                  .run("mkdir -p patched && cp -rn programs patched; cd patched && patch -p1 <../" +
                       name + ".patch")
                  .status == 0);
        check_under_run(shell, report);
        patched.push_back(as_patched(name));
        changed.emplace_back(program.expect, report);
      } else if (program.expect == Expect::no_slower) {
        WARN(name << " has no rule");
      }
    });
  }

  compile_all(shell, patched);
  run_all(shell, patched);
  for (const std::pair<Expect, Report>& change : changed) {
    const Report& report = change.second;
    examine(report, [&] {
      const std::string& name = report.name;
      CHECK(shell.text(name + "-patched.out") == shell.text(name + ".out"));
      check_same_files(shell, as_written(name), "runs/" + as_patched(name).id, "-x " + name);
      if (change.first == Expect::no_slower) {
        check_no_slower(shell, report);
      }
    });
  }
}

TEST_CASE("--try picks no misleading build, and leaves the files of the one on disk", "[gpu]") {
  if (lacks_nvcc()) {
    return;
  }
  const Shell& shell = prepared_shell();
  for (const TriedProgram& program : tried_programs()) {
    const Report report = tune_by_trying(shell, program);
    examine(report, [&] {
      CHECK(report.status == (program.best.is_null() ? 1 : 0));
      const nlohmann::json& best = report.answer.at("best");
      const nlohmann::json best_block = best.is_null() ? best : best.at("values").at("BLOCK");
      CHECK(best_block.dump() == program.best.dump());
      const Executable on_disk = with_block(program.name, report.answer.at("on_disk").at("BLOCK"));
      check_same_files(shell, on_disk, "tuned/" + program.name);
    });
  }
}

TEST_CASE("a recording keeps the one wrong launch among many of its shape", "[gpu]") {
  if (!is_selected("chunks") || lacks_nvcc()) {
    return;
  }
  const Shell& shell = prepared_shell();
  const Report report =
      report_from(shell, "chunks",
                  enter_new_folder("recorded", as_written("chunks")) + limited_smfit +
                      "record -o run.json -- ./chunks >&2; " + limited_smfit +
                      "check --json --from chunks --from run.json");
  examine(report, [&] {
    CHECK(report.status == 1);
    const nlohmann::json& results = report.answer.at("results");
    INFO(results);
    CHECK(std::any_of(results.begin(), results.end(), [](const nlohmann::json& result) {
      return has_code(result.at("faults"), "out_of_bounds");
    }));
  });
}

}  // namespace smfit::test::misleading

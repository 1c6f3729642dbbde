// The commands that run the user's program.
#include <filesystem>
#include <sstream>

#include <smfit/tune.hpp>

#include "commands.hpp"
#include "files.hpp"

namespace smfit::cli {
namespace {

struct RecordOptions {
  RecordQuestion question;
  std::string path;
};

ExitStatus run_record(const RecordOptions& options, const Console& console) {
  check_path_of_kind(options.path, "recording", "\"recording_version\"");
  const RecordAnswer answer = ask(options.question);
  std::error_code no_file;
  const bool keeps_old =
      answer.launches.empty() && std::filesystem::file_size(options.path, no_file) > 0 && !no_file;
  if (!keeps_old) {
    std::ostringstream json;
    write_json(json, answer);
    write_file(options.path, json.str(), console);
  }
  write_text(console.err, answer);
  console.err << (keeps_old ? "The earlier recording is left as it was\n" : "");
  return static_cast<ExitStatus>(answer.status);
}

struct TuneOptions {
  TuneQuestion question;
  TextLayout layout;
  bool json = false;
  std::string html_path;
  std::string patch_path;
};

ExitStatus run_tune(const TuneOptions& options, const Console& console) {
  TuneQuestion question = options.question;
  question.program.prints_to_stderr = options.json;
  question.makes_patch = !options.patch_path.empty();
  const bool rebuilds = !question.tried.empty() || !question.build_command.empty();
  if (question.makes_patch && rebuilds) {
    throw InputError("--patch does not go with --try, whose winner is a value for your build");
  }
  if (question.makes_patch) {
    check_path_of_kind(options.patch_path, "patch", "--- a/");
  }
  question.program.progress = [&](std::string_view step) { console.progress(step); };
  const auto report = [&](const auto& answer) {
    console.progress("");
    show(answer, options.json, console, options.layout);
    // Last, so that a path that cannot be written does not cost the measurements.
    if (!options.html_path.empty()) {
      write_file(options.html_path, to_html(answer), console);
    }
    return static_cast<ExitStatus>(answer.status);
  };
  const Environment environment{.read_kernels = kernel_reader(),
                                .toolchain = installed_toolchain()};
  if (rebuilds) {
    return report(ask_of_builds(question, environment));
  }
  const TuneAnswer answer = ask(question, environment);
  const ExitStatus status = report(answer);
  if (answer.patch) {
    write_file(options.patch_path, *answer.patch, console);
  }
  return status;
}

ExitStatus run_tuned(const RunQuestion& question, const Console& console) {
  const RunAnswer answer = ask(question);
  write_text(console.err, answer);
  return static_cast<ExitStatus>(answer.status);
}

}  // namespace

Command record_command() {
  Command command("record", "Which launches does this program make?",
                  {"-o run.json -- ./app ARGS"});
  command.details =
      "The program's output and exit status are its own. inspect, check, recommend and bounds "
      "then\n"
      "take the recording.";
  RecordOptions& options = command.runs(run_record);
  add_options(command, options.question.program);
  command.option("-o", "OUT", "Write the recording there", options.path, parse_text).required =
      true;
  return command;
}

Command tune_command() {
  Command command("tune", "Which launches make this program faster, with the same results?",
                  {"--patch tuned.patch -- ./app ARGS",
                   "--try BLOCK=128,256,512 --build 'make -B EXTRA=-DBLOCK=$BLOCK' -- ./app ARGS"});
  command.details =
      "It usually runs the program four times: as it is, for trials, with the changes, and as it "
      "is\n"
      "again. You see the first run, and its files are the ones that stay. Build with -g, so that\n"
      "smfit can find each launch's line.";
  TuneOptions& options = command.runs(run_tune);
  add_options(command, options.question);
  command.group = "Output";
  command.option("--patch", "OUT", "Also write the changes as a diff, for git apply or patch -p1",
                 options.patch_path, parse_text);
  command.flag("--all", "List every kernel", options.layout.all_rows);
  command.flag("--json", "Print JSON; the program's own output goes to stderr", options.json);
  command.option("--html", "OUT", "Also write a page with charts", options.html_path, parse_text);
  return command;
}

Command run_command() {
  Command command("run", "Run this program with the launches that tune found, with no rebuild",
                  {"--from tuned.json -- ./app ARGS"});
  command.details =
      "The program's output and exit status are its own. A launch is changed only if its device "
      "code\n"
      "and its GPU are those that were tuned; smfit says so if they are not.";
  RunQuestion& question = command.runs(run_tuned);
  add_options(command, question.program);
  command
      .option("--from", "FILE", "What `smfit tune --json` wrote", question.tuned.path, parse_text)
      .required = true;
  return command;
}

}  // namespace smfit::cli

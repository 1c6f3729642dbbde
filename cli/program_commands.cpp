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
  check_recording_path(options.path);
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
};

ExitStatus run_tune(const TuneOptions& options, const Console& console) {
  TuneQuestion question = options.question;
  question.program.prints_to_stderr = options.json;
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
  return question.tried.empty() && question.build_command.empty()
             ? report(ask(question, environment))
             : report(ask_of_builds(question, environment));
}

}  // namespace

Command record_command() {
  Command command{
      {}, "record", "Which launches does this program make?", {"-o run.json -- ./app ARGS"}};
  command.details =
      "The program needs the shared CUDA runtime: nvcc -cudart shared. Its output and exit status "
      "are\nits own. inspect, check, recommend and bounds then take the recording.";
  RecordOptions& options = command.runs(run_record);
  add_options(command, options.question.program);
  command.option("-o", "OUT", "Write the recording there", options.path, parse_text).required =
      true;
  return command;
}

Command tune_command() {
  Command command{{},
                  "tune",
                  "Which launches make this program faster, with the same results?",
                  {"-- ./app ARGS",
                   "--try BLOCK=128,256,512 --build 'make -B EXTRA=-DBLOCK=$BLOCK' -- ./app ARGS"}};
  command.details =
      "The program needs the shared CUDA runtime: nvcc -cudart shared. It usually runs four "
      "times:\n"
      "as it is, for trials, with the changes, and as it is again. You see the first run, and its\n"
      "files are the ones that stay.";
  TuneOptions& options = command.runs(run_tune);
  add_options(command, options.question);
  command.group = "Output";
  command.flag("--all", "List every kernel", options.layout.all_rows);
  command.flag("--json", "Print JSON; the program's own output goes to stderr", options.json);
  command.option("--html", "OUT", "Also write a page with charts", options.html_path, parse_text);
  return command;
}

}  // namespace smfit::cli

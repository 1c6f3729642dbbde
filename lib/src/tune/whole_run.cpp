#include "tune/whole_run.hpp"

#include <fstream>

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "originals.hpp"

namespace smfit::tuning {
namespace {

double elapsed_us(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
      .count();
}

/// Of a long one, the end. Absent for what is no text.
std::optional<std::string> text_of(const std::filesystem::path& path) {
  constexpr std::uintmax_t most_bytes = 4 << 20;  // docs/tune.md states it
  std::error_code error;
  const std::uintmax_t bytes = std::filesystem::file_size(path, error);
  if (error) {
    return std::nullopt;
  }
  std::string content(std::min(bytes, most_bytes), '\0');
  std::ifstream(path, std::ios::binary)
      .seekg(-std::ssize(content), std::ios::end)
      .read(content.data(), std::ssize(content));
  if (bytes > most_bytes) {
    content.erase(0, content.find('\n'));
  }
  return content.find('\0') == std::string::npos ? std::optional(content) : std::nullopt;
}

}  // namespace

WholeRun::WholeRun() {
  board().is_whole_run = true;
  board().most_argument_sets = recorder::most_tuned_argument_sets;
}

int Rerunner::run_program(Session& session, Process process) {
  process.words = in_view(question_.program).words;
  process.input = StandardInput::repeated;
  process.variables[recorder::originals_variable] = files.start_run();
  return session.run(supervisor_, std::move(process));
}

void Rerunner::run_timed(WholeRun& run, Process process) {
  // A wrong launch can make a kernel spin for ever.
  constexpr double slowest_ratio = 20;
  constexpr double least_limit_us = 20e6;
  files.rewind();
  const auto start = std::chrono::steady_clock::now();
  bool is_late = false;
  process.watch = [&] {
    return is_late = first_wall_us_ &&
                     elapsed_us(start) > slowest_ratio * *first_wall_us_ + least_limit_us;
  };
  run.status = run_program(*run.session, std::move(process));
  run.wall_us = elapsed_us(start);
  run.ending = is_late ? "did not end" : describe_status(run.status);
  first_wall_us_ = first_wall_us_.value_or(run.wall_us);
}

void Rerunner::run_in_view(WholeRun& run) {
  run_timed(run, in_view(question_.program));
}

void Rerunner::run_unseen(WholeRun& run, int expected_status, const Variables& variables) {
  const MemoryFile output;
  // Both append, so that a script's `>/dev/stderr` or a second process loses nothing.
  fcntl(output.descriptor, F_SETFL, O_APPEND);
  run_timed(run, {{}, variables, output.descriptor, output.descriptor});
  run.ending += ": " + failure_in(output);
  auto& texts = run.texts.emplace();
  texts["the program's output"] = text_of(output.path()).value_or("");
  for (const std::filesystem::path& path : files.changed_files()) {
    if (std::optional<std::string> content = text_of(path)) {
      texts[std::filesystem::proximate(path).string()] = *std::move(content);
    }
  }
  if (!question_.verify_command.empty() && run.status == expected_status && interruption() == 0) {
    Variables with_output = variables;
    with_output["SMFIT_OUTPUT"] = output.path();
    const std::string failure = run_command(question_.verify_command, with_output);
    run.rejection = failure.empty() ? "" : "the --verify command " + failure;
  }
}

int Rerunner::run_until(Session& session, const std::function<bool()>& is_done) {
  const std::shared_ptr<std::FILE> discarded(std::fopen("/dev/null", "we"), std::fclose);
  const int descriptor = fileno(discarded.get());
  return run_program(session, {.output = descriptor, .errors = descriptor, .watch = is_done});
}

std::string Rerunner::run_command(const std::string& command, const Variables& variables) {
  const MemoryFile output;
  const int status = supervisor_.run(
      {{"/bin/sh", "-c", command}, variables, output.descriptor, output.descriptor});
  return status == 0 ? "" : fmt::format("{}: {}", describe_status(status), failure_in(output));
}

}  // namespace smfit::tuning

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

/// A file would be emptied by a script's `>/dev/stderr`, so what a run prints goes through a pipe.
class OutputPipe {
 public:
  OutputPipe() {
    if (pipe2(ends_.data(), O_CLOEXEC) != 0 || fcntl(ends_[0], F_SETFL, O_NONBLOCK) != 0) {
      throw InputError("cannot make a pipe: " + std::generic_category().message(errno));
    }
    fcntl(ends_[0], F_SETPIPE_SZ, piece_.size());  // so that the program seldom waits for it
  }
  OutputPipe(const OutputPipe&) = delete;
  OutputPipe& operator=(const OutputPipe&) = delete;
  ~OutputPipe() { std::ranges::for_each(ends_, close); }

  [[nodiscard]] int descriptor() const { return ends_[1]; }
  void drain_into(const MemoryFile& file) {
    const ssize_t bytes = read(ends_[0], piece_.data(), piece_.size());
    if (bytes > 0 &&
        write(file.descriptor, piece_.data(), static_cast<std::size_t>(bytes)) != bytes) {
      throw InputError("cannot keep the program's output: " +
                       std::generic_category().message(errno));
    }
  }

 private:
  std::array<int, 2> ends_{};
  std::vector<char> piece_ = std::vector<char>(1 << 20);
};

}  // namespace

int Rerunner::run_program(Session& session, Process process) {
  session.board.most_argument_sets = recorder::most_tuned_argument_sets;
  process.words = in_view(question_.program).words;
  process.input = StandardInput::repeated;
  process.variables[recorder::originals_variable] = files.start_run();
  return session.run(supervisor_, std::move(process));
}

/// A wrong launch can make a kernel spin for ever.
bool Rerunner::is_overdue(std::chrono::steady_clock::time_point start) const {
  constexpr double slowest_ratio = 20;
  constexpr double least_limit_us = 20e6;
  return first_wall_us_ && elapsed_us(start) > slowest_ratio * *first_wall_us_ + least_limit_us;
}

void Rerunner::run_timed(WholeRun& run, Process process) {
  run.board().is_whole_run = true;
  files.rewind();
  const auto start = std::chrono::steady_clock::now();
  bool is_late = false;
  process.watch = [&, watch = process.watch] {
    is_late = is_overdue(start);
    return watch() || is_late;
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
  OutputPipe pipe;
  run_timed(run, {.variables = variables,
                  .output = pipe.descriptor(),
                  .errors = pipe.descriptor(),
                  .watch = [&] { return pipe.drain_into(output), false; }});
  pipe.drain_into(output);
  run.ending += ": " + failure_in(output);
  run.texts["the program's output"] = text_of(output.path()).value_or("");
  for (const std::filesystem::path& path : files.changed_files()) {
    if (std::optional<std::string> content = text_of(path)) {
      run.texts[std::filesystem::proximate(path).string()] = *std::move(content);
    }
  }
  if (run.board().left_work_running) {
    run.rejection = "the program ends while its kernels are still running, so they cannot be timed";
  } else if (!question_.verify_command.empty() && run.status == expected_status &&
             interruption() == 0) {
    Variables with_output = variables;
    with_output["SMFIT_OUTPUT"] = output.path();
    const std::string failure = run_command(question_.verify_command, with_output);
    run.rejection = failure.empty() ? "" : "the --verify command " + failure;
  }
}

int Rerunner::run_until(Session& session, const std::function<Progress()>& progress) {
  const std::shared_ptr<std::FILE> discarded(std::fopen("/dev/null", "we"), std::fclose);
  const int descriptor = fileno(discarded.get());
  auto start = std::chrono::steady_clock::now();
  const auto watch = [&] {
    const Progress now = progress();
    start = now == Progress::held_up ? std::chrono::steady_clock::now() : start;
    return now == Progress::done || is_overdue(start);
  };
  return run_program(session, {.output = descriptor, .errors = descriptor, .watch = watch});
}

std::string Rerunner::run_command(const std::string& command, const Variables& variables) {
  const MemoryFile output;
  const int status = supervisor_.run(
      {{"/bin/sh", "-c", command}, variables, output.descriptor, output.descriptor});
  return status == 0 ? "" : fmt::format("{}: {}", describe_status(status), failure_in(output));
}

}  // namespace smfit::tuning

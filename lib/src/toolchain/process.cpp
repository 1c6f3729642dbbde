#include "toolchain/process.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <thread>

#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <smfit/error.hpp>

#include "read/limits.hpp"
#include "support/files.hpp"
#include "support/text.hpp"
#include "toolchain/spawn.hpp"

namespace smfit::toolchain {
namespace {

constexpr std::chrono::minutes compiler_time_limit{10};
constexpr std::array ending_signals{SIGINT, SIGTERM, SIGHUP};

bool is_interrupted() {
  sigset_t pending;
  sigpending(&pending);
  return std::ranges::any_of(ending_signals, [&](int number) {
    struct sigaction action{};
    return sigismember(&pending, number) == 1 && sigaction(number, nullptr, &action) == 0 &&
           action.sa_handler != SIG_IGN;
  });
}

pid_t start(const std::vector<std::string>& words, const std::string& log_path,
            const Scratch& scratch) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> log(std::fopen(log_path.c_str(), "we"),
                                                            std::fclose);
  if (!log) {
    throw InputError(log_path + ": cannot write");
  }
  const int output = fileno(log.get());
  return spawn({words, {{"TMPDIR", scratch.path("")}}, std::nullopt, output, output, {}, true},
               words[0] + " is not on PATH; add the CUDA toolkit's bin folder");
}

/// Warnings can fill many screens before the cause of a failure.
std::string_view from_first_error(std::string_view log) {
  const std::size_t error =
      std::min({log.find(": error"), log.find(": catastrophic error"), log.find(": fatal error"),
                log.find("error   :"), log.find("fatal   :")});
  return text::trimmed(log.substr(error == std::string_view::npos ? 0 : log.rfind('\n', error) + 1),
                       "\n");
}

}  // namespace

Scratch::Scratch() {
  std::error_code error;
  root_ = (std::filesystem::temp_directory_path(error) / "smfit-XXXXXX").string();
  if (error || mkdtemp(root_.data()) == nullptr) {
    const std::string cause = error ? error.message() : std::generic_category().message(errno);
    const char* const named = std::getenv("TMPDIR");
    throw InputError(
        fmt::format("a temporary folder is needed, and TMPDIR is {}: {}. Set it to a "
                    "folder that you can write",
                    named != nullptr ? fmt::format("'{}'", named) : "not set", cause));
  }
  sigset_t held;
  sigemptyset(&held);
  for (const int number : ending_signals) {
    sigaddset(&held, number);
  }
  pthread_sigmask(SIG_BLOCK, &held, &earlier_mask_);
}

Scratch::~Scratch() {
  std::error_code ignored;
  if (!is_left_) {
    std::filesystem::remove_all(root_, ignored);
  }
  pthread_sigmask(SIG_SETMASK, &earlier_mask_, nullptr);
}

std::string Scratch::path(std::string_view name) const {
  return root_ + "/" + std::string(name);
}

std::string Scratch::write(std::string_view name, std::string_view content) const {
  if (!(std::ofstream(path(name), std::ios::binary) << content << std::flush)) {
    throw InputError(path(name) + ": cannot write");
  }
  return path(name);
}

std::string run_program(const std::vector<std::string>& words, const Scratch& scratch,
                        const std::string& job_name, const std::function<bool()>& is_cancelled) {
  const std::string log_path = scratch.path(job_name + ".log");
  const pid_t process = start(words, log_path, scratch);
  const auto deadline = std::chrono::steady_clock::now() + compiler_time_limit;
  int status = 0;
  while (waitpid(process, &status, WNOHANG) == 0) {
    if (const bool is_late = std::chrono::steady_clock::now() > deadline;
        is_late || is_interrupted() || (is_cancelled && is_cancelled())) {
      kill(-process, SIGKILL);
      waitpid(process, &status, 0);
      throw InputError(is_late ? fmt::format("{} did not finish in {} minutes", words[0],
                                             compiler_time_limit.count())
                               : words[0] + " was interrupted");
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  std::string log = read_file(log_path, inspect::max_text_bytes);
  if (status != 0) {
    throw InputError(fmt::format("{} failed:\n{:.2000}", words[0], from_first_error(log)));
  }
  return log;
}

}  // namespace smfit::toolchain

#include "tune/program.hpp"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>
#include <thread>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <smfit/error.hpp>

#include "support/text.hpp"
#include "toolchain/spawn.hpp"

namespace smfit::tuning {
namespace {

constexpr int signal_status = 128;

std::set<pid_t> own_children() {
  std::set<pid_t> children;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", error)) {
    std::string line;  // pid (name) state parent ...
    pid_t process = 0;
    pid_t parent = 0;
    if (char state = 0; std::istringstream(entry.path().filename()) >> process &&
                        std::getline(std::ifstream(entry.path() / "stat"), line, '\0') &&
                        std::istringstream(line.substr(line.rfind(')') + 1)) >> state >> parent &&
                        parent == getpid()) {
      children.insert(process);
    }
  }
  return children;
}

/// While it lives, processes whose parents end become smfit's, however they have detached. In the
/// end it kills them.
class Adopter {
 public:
  Adopter() : earlier_children_(own_children()) {
    prctl(PR_GET_CHILD_SUBREAPER, &was_adopting_);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
  }
  Adopter(const Adopter&) = delete;
  Adopter& operator=(const Adopter&) = delete;
  ~Adopter() {
    while (signal_all(SIGKILL)) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    prctl(PR_SET_CHILD_SUBREAPER, was_adopting_);
  }

  /// Returns whether there were any. One that has just ended may have left its own.
  [[nodiscard]] bool signal_all(int number) const {
    bool has_any = false;
    for (const pid_t child : own_children()) {
      if (!earlier_children_.contains(child)) {
        has_any |= waitpid(child, nullptr, WNOHANG) != 0 || kill(child, number) == 0;
      }
    }
    return has_any;
  }

 private:
  std::set<pid_t> earlier_children_;
  int was_adopting_ = 0;
};

}  // namespace

MemoryFile::MemoryFile(std::string_view content) : descriptor(memfd_create("smfit", MFD_CLOEXEC)) {
  if (descriptor < 0 || write(descriptor, content.data(), content.size()) != std::ssize(content)) {
    throw InputError("cannot make a file in memory: " + std::generic_category().message(errno));
  }
}

MemoryFile::~MemoryFile() {
  close(descriptor);
}

std::string MemoryFile::path() const {
  return fmt::format("/proc/{}/fd/{}", getpid(), descriptor);
}

Supervisor::Supervisor() {
  sigemptyset(&held_);
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE}) {
    if (struct sigaction action{};
        sigaction(number, nullptr, &action) == 0 && action.sa_handler != SIG_IGN) {
      sigaddset(&held_, number);
    }
  }
  pthread_sigmask(SIG_BLOCK, &held_, &earlier_mask_);
  // Where that is ignored, a child's status is lost.
  const struct sigaction usual{};
  sigaction(SIGCHLD, &usual, &earlier_child_action_);
}

Supervisor::~Supervisor() {
  sigaction(SIGCHLD, &earlier_child_action_, nullptr);
  pthread_sigmask(SIG_SETMASK, &earlier_mask_, nullptr);
}

int Supervisor::take_signal() {
  const timespec wait{};
  siginfo_t cause{};
  const int number = sigtimedwait(&held_, &cause, &wait);
  signal_ = number > 0 ? number : signal_;
  return number > 0 && cause.si_code != SI_KERNEL ? number : 0;  // a terminal tells the program too
}

int Supervisor::interruption() {
  take_signal();
  return signal_ == 0 ? 0 : signal_status + signal_;
}

int Supervisor::run(const Process& process) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds period{5};
  constexpr std::chrono::seconds grace{5};
  std::optional<Adopter> adopter;
  if (!process.may_leave_processes) {
    adopter.emplace();
  }
  const bool is_fed = process.input == StandardInput::repeated;
  const auto input = process.input == StandardInput::none
                         ? std::nullopt
                         : std::optional(is_fed ? input_.restart() : -1);
  const pid_t child = toolchain::spawn(
      {process.words, process.variables, input, process.output, process.errors, earlier_mask_});
  const auto pause = [&] { is_fed ? input_.feed(period) : std::this_thread::sleep_for(period); };
  int status = 0;
  bool is_killed = false;
  std::optional<Clock::time_point> deadline;
  while (waitpid(child, &status, WNOHANG) == 0) {
    pause();
    is_killed |= process.watch() || (deadline && Clock::now() > *deadline);
    if (const int number = is_killed ? SIGKILL : take_signal(); number != 0) {
      kill(child, number);
    }
    // A program that the user sees may take its time to end. A shell waits for its command.
    if (signal_ != 0 && !deadline && process.errors >= 0) {
      deadline = Clock::now() + grace;
    }
  }
  deadline = Clock::now() + grace;
  while (adopter && !is_killed && adopter->signal_all(interruption() != 0 ? SIGTERM : 0) &&
         Clock::now() < *deadline && !process.watch()) {
    pause();
  }
  return WIFSIGNALED(status) ? signal_status + WTERMSIG(status) : WEXITSTATUS(status);
}

std::string describe_status(int status) {
  const int number = status - signal_status;
  return number > 0 && number < SIGRTMIN
             ? fmt::format("was ended by signal {} ({})", number, strsignal(number))
             : fmt::format("exited with status {}", status);
}

std::string failure_in(const MemoryFile& output) {
  std::ifstream lines(output.path());
  std::string last;
  for (std::string line;
       !text::contains(text::lower_case(last), "error") && std::getline(lines, line);) {
    last = text::trimmed(line).empty() ? last : text::trimmed(line);
  }
  return last.empty() ? "it printed nothing" : fmt::format("{:.300}", text::plain_ascii(last));
}

std::string path_of(const std::string& program) {
  const char* const folders = std::getenv("PATH");
  for (const std::string& folder :
       text::split(folders == nullptr || text::contains(program, "/") ? "" : folders, ':')) {
    if (std::string path = (std::filesystem::path(folder) / program).string();
        access(path.c_str(), X_OK) == 0) {
      return path;
    }
  }
  return program;
}

}  // namespace smfit::tuning

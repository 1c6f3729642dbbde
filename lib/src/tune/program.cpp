#include "tune/program.hpp"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <utility>

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <smfit/error.hpp>

#include "read/elf.hpp"
#include "read/input_file.hpp"
#include "support/text.hpp"

namespace smfit::tuning {
namespace {

constexpr int signal_status = 128;

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  return pointers;
}

std::vector<std::string> environment_with(const std::map<std::string, std::string>& variables) {
  std::vector<std::string> all;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (const std::string own = *entry; !variables.contains(own.substr(0, own.find('=')))) {
      all.push_back(own);
    }
  }
  for (const auto& [name, value] : variables) {
    all.push_back(fmt::format("{}={}", name, value));
  }
  return all;
}

pid_t spawn(const Process& process, const sigset_t& mask, bool has_input) {
  std::vector<std::string> words = process.words;
  std::vector<std::string> variables = environment_with(process.variables);
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  if (!has_input) {
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  }
  for (const auto& [from, to] :
       {std::pair(process.output, STDOUT_FILENO), {process.errors, STDERR_FILENO}}) {
    if (from >= 0) {
      posix_spawn_file_actions_adddup2(&files, from, to);
    }
  }
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &mask);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  pid_t started = 0;
  const int error = posix_spawnp(&started, words.at(0).c_str(), &files, &attributes,
                                 pointers_to(words).data(), pointers_to(variables).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) {
    const bool is_here =
        error == ENOENT && !text::contains(words[0], "/") && access(words[0].c_str(), X_OK) == 0;
    throw InputError(fmt::format("{} cannot run: {}{}", words[0],
                                 std::generic_category().message(error),
                                 is_here ? "; write ./" + words[0] : ""));
  }
  return started;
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

Runner::Runner() : input_start_(lseek(STDIN_FILENO, 0, SEEK_CUR)) {
  sigemptyset(&held_);
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    if (struct sigaction action{};
        sigaction(number, nullptr, &action) == 0 && action.sa_handler != SIG_IGN) {
      sigaddset(&held_, number);
    }
  }
  pthread_sigmask(SIG_BLOCK, &held_, &earlier_mask_);
}

Runner::~Runner() {
  pthread_sigmask(SIG_SETMASK, &earlier_mask_, nullptr);
}

int Runner::take_signal(long wait_ns) {
  const timespec wait{0, wait_ns};
  siginfo_t cause{};
  const int number = sigtimedwait(&held_, &cause, &wait);
  signal_ = number > 0 ? number : signal_;
  return number > 0 && cause.si_code != SI_KERNEL ? number : 0;  // a terminal tells the program too
}

int Runner::interruption() {
  take_signal(0);
  return signal_ == 0 ? 0 : signal_status + signal_;
}

int Runner::run(const Process& process, bool reads_input) {
  const bool has_input = reads_input && (!std::exchange(has_read_input_, true) ||
                                         lseek(STDIN_FILENO, input_start_, SEEK_SET) >= 0);
  const pid_t child = spawn(process, earlier_mask_, has_input);
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    constexpr long period_ns = 5'000'000;
    if (const int number = process.watch() ? SIGKILL : take_signal(period_ns); number != 0) {
      kill(child, number);
    }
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

void refuse_static_runtime(const std::string& program) {
  const std::string path = path_of(program);
  if (access(path.c_str(), R_OK | X_OK) != 0 || !std::filesystem::is_regular_file(path)) {
    return;  // running it will name the cause
  }
  const inspect::InputFile file(path);
  if (!inspect::is_elf(file.data())) {
    return;
  }
  const inspect::ElfFile elf(file.data());
  bool has_kernels = false;
  bool imports_runtime = false;
  for (const inspect::ElfSection& section : elf.sections()) {
    has_kernels |= section.name == ".nv_fatbin";
    imports_runtime |=
        section.name == ".dynstr" &&
        text::contains(file.data().substr(section.offset, section.size), "__cudaRegisterFatBinary");
  }
  if (has_kernels && !imports_runtime) {
    throw InputError(
        fmt::format("{} has the static CUDA runtime, whose launches cannot be seen; {}", program,
                    shared_runtime_remedy));
  }
}

}  // namespace smfit::tuning

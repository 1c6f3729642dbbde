// Running the user's program and build command.
#pragma once

#include <csignal>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "tune/repeated_input.hpp"

namespace smfit::tuning {

/// A file that lives in memory and has no name, so that nothing is left if smfit is killed.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view content = {});
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile();

  /// By which the user's other processes can open it.
  [[nodiscard]] std::string path() const;

  const int descriptor;
};

enum class StandardInput {
  none,
  own,      ///< smfit's
  repeated  ///< the same for each process that has this
};

struct Process {
  std::vector<std::string> words;
  std::map<std::string, std::string> variables;  ///< laid over smfit's own
  int output = -1;                               ///< a descriptor for stdout; -1 for smfit's own
  int errors = -1;
  StandardInput input = StandardInput::none;
  /// Called often while it runs. Returns whether to kill it, and all that it has started.
  std::function<bool()> watch = [] { return false; };
  /// If not, what it has started gets a few seconds more to end, and is then killed.
  bool may_leave_processes = false;
};

/// Runs processes, one at a time. While it lives, the signals that end a program are passed to the
/// one that it runs.
class Supervisor {
 public:
  Supervisor();
  Supervisor(const Supervisor&) = delete;
  Supervisor& operator=(const Supervisor&) = delete;
  ~Supervisor();

  /// Returns its status as a shell would. Throws InputError if it cannot be started.
  int run(const Process& process);

  /// 0, or the status of a program that the signal had ended.
  [[nodiscard]] int interruption();

 private:
  /// The signal, if it has to be passed on; else 0.
  int take_signal();

  sigset_t held_{};
  sigset_t earlier_mask_{};
  struct sigaction earlier_child_action_{};
  int signal_ = 0;
  RepeatedInput input_;
};

/// "exited with status 3", "was ended by signal 11 (Segmentation fault)"
[[nodiscard]] std::string describe_status(int status);

/// The line of a program's output that most likely says why it failed.
[[nodiscard]] std::string failure_in(const MemoryFile& output);

/// As the shell would find it.
[[nodiscard]] std::string path_of(const std::string& program);

}  // namespace smfit::tuning

// Running the user's program and build command.
#pragma once

#include <csignal>
#include <functional>
#include <map>
#include <string>
#include <vector>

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

struct Process {
  std::vector<std::string> words;
  std::map<std::string, std::string> variables;  ///< laid over smfit's own
  int output = -1;                               ///< a descriptor for stdout; -1 for smfit's own
  int errors = -1;
  /// Called often while it runs. Returns whether to kill it.
  std::function<bool()> watch = [] { return false; };
};

/// While it lives, the signals that end a program are passed to the one that it runs.
class Runner {
 public:
  Runner();
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;
  ~Runner();

  /// Returns its status as a shell would. Each run reads the same input, if that is a file, and
  /// otherwise only the first does. Throws InputError if it cannot be started.
  int run(const Process& process, bool reads_input = true);

  /// 0, or the status of a program that the signal had ended.
  [[nodiscard]] int interruption();

 private:
  /// The signal, if it has to be passed on; else 0.
  int take_signal(long wait_ns);

  sigset_t held_{};
  sigset_t earlier_mask_{};
  int signal_ = 0;
  off_t input_start_;
  bool has_read_input_ = false;
};

/// "exited with status 3", "was ended by signal 11 (Segmentation fault)"
[[nodiscard]] std::string describe_status(int status);

/// The line of a program's output that most likely says why it failed.
[[nodiscard]] std::string failure_in(const MemoryFile& output);

inline constexpr std::string_view shared_runtime_remedy =
    "link it with `nvcc -cudart shared`, or in CMake with -DCMAKE_CUDA_RUNTIME_LIBRARY=Shared";

/// Throws InputError if the program has kernels, and a runtime of its own that cannot be watched.
void refuse_static_runtime(const std::string& program);

}  // namespace smfit::tuning

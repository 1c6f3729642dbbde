// Running a compiler: with no shell, a time limit, and no file left behind.
#pragma once

#include <csignal>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace smfit::toolchain {

/// A new directory that is removed with its contents. Meanwhile the signals that end a program
/// wait, in this thread and in those that it starts.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  [[nodiscard]] std::string path(std::string_view name) const;
  /// Returns the file's path.
  [[nodiscard]] std::string write(std::string_view name, std::string_view content) const;
  /// It holds something of the user's that is nowhere else, and is not to be removed.
  void leave() { is_left_ = true; }

 private:
  bool is_left_ = false;
  std::string root_;
  sigset_t earlier_mask_{};
};

/// Returns all that the program prints. Throws InputError, with that from the first error on, if it
/// fails.
[[nodiscard]] std::string run_program(const std::vector<std::string>& words, const Scratch& scratch,
                                      const std::string& job_name,
                                      const std::function<bool()>& is_cancelled);

}  // namespace smfit::toolchain

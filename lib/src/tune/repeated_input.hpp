// Gives each run of the program the standard input that smfit was given.
#pragma once

#include <chrono>
#include <cstdio>
#include <memory>

#include <sys/types.h>

namespace smfit::tuning {

/// A file is rewound. What comes from a pipe or a terminal is kept as it is passed on, and no more
/// is read than a pipe holds beyond what the program takes.
class RepeatedInput {
 public:
  RepeatedInput();
  RepeatedInput(const RepeatedInput&) = delete;
  RepeatedInput& operator=(const RepeatedInput&) = delete;
  ~RepeatedInput();

  /// The descriptor for the next run to read; -1 for smfit's own.
  [[nodiscard]] int restart();
  /// Passes input on for so long. Both throw InputError if it cannot be kept.
  void feed(std::chrono::milliseconds time);

 private:
  void close_pipe();
  void take_more();
  void pass_on();

  off_t file_start_;  ///< negative if it is no file
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> kept_{nullptr, std::fclose};
  off_t kept_bytes_ = 0;
  off_t passed_bytes_ = 0;
  bool has_ended_;
  int read_end_ = -1;  ///< kept open, so that a program that stops reading raises no SIGPIPE
  int write_end_ = -1;
};

}  // namespace smfit::tuning

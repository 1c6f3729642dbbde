// Starts a process, with no shell.
#pragma once

#include <csignal>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <sys/types.h>

namespace smfit::toolchain {

struct Spawn {
  std::vector<std::string> words;
  std::map<std::string, std::string> variables;  ///< laid over smfit's own
  // Descriptors; -1 for smfit's own.
  std::optional<int> input;  ///< absent for none at all
  int output = -1;
  int errors = -1;
  sigset_t blocked_signals{};
  bool has_own_group = false;  ///< so that what it starts in turn can be stopped with it
};

/// Throws InputError if it cannot be started, with `if_missing` as the message if it is not on
/// PATH.
[[nodiscard]] pid_t spawn(Spawn process, const std::string& if_missing = "");

}  // namespace smfit::toolchain

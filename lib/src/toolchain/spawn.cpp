#include "toolchain/spawn.hpp"

#include <algorithm>

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <unistd.h>

#include <smfit/error.hpp>

#include "support/text.hpp"

namespace smfit::toolchain {
namespace {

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

}  // namespace

pid_t spawn(Spawn process, const std::string& if_missing) {
  std::vector<std::string> variables = environment_with(process.variables);
  const std::string& program = process.words.at(0);
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  if (!process.input) {
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  }
  for (const auto& [from, to] : {std::pair(process.input.value_or(-1), STDIN_FILENO),
                                 {process.output, STDOUT_FILENO},
                                 {process.errors, STDERR_FILENO}}) {
    if (from >= 0) {
      posix_spawn_file_actions_adddup2(&files, from, to);
    }
  }
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &process.blocked_signals);
  posix_spawnattr_setflags(&attributes, process.has_own_group
                                            ? POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP
                                            : POSIX_SPAWN_SETSIGMASK);
  pid_t started = 0;
  const int error = posix_spawnp(&started, program.c_str(), &files, &attributes,
                                 pointers_to(process.words).data(), pointers_to(variables).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error == ENOENT && !if_missing.empty()) {
    throw InputError(if_missing);
  }
  if (error != 0) {
    const bool is_here =
        error == ENOENT && !text::contains(program, "/") && access(program.c_str(), X_OK) == 0;
    throw InputError(fmt::format("{} cannot run: {}{}", program,
                                 std::generic_category().message(error),
                                 is_here ? "; write ./" + program : ""));
  }
  return started;
}

}  // namespace smfit::toolchain

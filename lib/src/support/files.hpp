#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include <smfit/error.hpp>

namespace smfit {

/// Throws InputError, naming the file, if it cannot be read or is longer than `max_bytes`.
[[nodiscard]] std::string read_file(const std::string& path, std::size_t max_bytes);

/// Tells the builds of a program apart, by each file's bytes.
class FileHashes {
 public:
  /// Empty for what is no plain file that can be read.
  [[nodiscard]] const std::string& of(const std::string& path);

 private:
  std::map<std::string, std::string> hashes_;
};

inline constexpr std::string_view standard_input_path = "-";

/// The path as messages and results show it.
[[nodiscard]] inline std::string display_name(const std::string& path) {
  return path == standard_input_path ? "<stdin>" : path;
}

/// Runs `action`, and says in any InputError where it happened.
template <typename Action>
decltype(auto) located(std::string_view place, Action&& action) {
  try {
    return action();
  } catch (const InputError& error) {
    throw InputError(std::string(place) + ": " + error.what());
  }
}

/// Runs `action`. If memory or threads run out, throws an InputError that names the input.
void naming_memory_faults(const std::string& path, const std::function<void()>& action);

}  // namespace smfit

// A folder in which the recorder keeps what each file was before the program first changed it, so
// that smfit can take the run back.
#pragma once

#include <filesystem>

namespace smfit::recorder {

/// Holds the folder's path.
inline constexpr const char* originals_variable = "SMFIT_ORIGINALS";

/// A larger file is not copied. docs/tune.md states it.
inline constexpr std::uintmax_t most_original_bytes = std::uintmax_t{4} << 30;

/// Each file has a symbolic link to it there, whose name ends in one of these.
inline constexpr const char* existed_ending = ".existed";  ///< its copy has the name without that
inline constexpr const char* absent_ending = ".absent";
inline constexpr const char* unsaved_ending = ".unsaved";

/// Copies a file with its time, a link, or a folder without its content. A file that is there is
/// written in place, so that its other names and its readers see the copy.
inline std::error_code copy_entry(const std::filesystem::path& from,
                                  const std::filesystem::path& to) {
  namespace fs = std::filesystem;
  std::error_code error;
  const fs::file_type type = fs::symlink_status(from, error).type();
  if (std::error_code ignored;
      type == fs::file_type::symlink || fs::symlink_status(to, ignored).type() != type) {
    fs::remove(to, ignored);
  }
  if (type == fs::file_type::symlink) {
    fs::copy_symlink(from, to, error);
  } else if (type == fs::file_type::directory) {
    fs::create_directory(to, from, error);
  } else if (std::error_code ignored;
             fs::copy_file(from, to, fs::copy_options::overwrite_existing, error)) {
    fs::last_write_time(to, fs::last_write_time(from, ignored), ignored);
  }
  return error;
}

}  // namespace smfit::recorder

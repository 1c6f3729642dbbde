// A folder in which the recorder keeps what each file was before the program first changed it, so
// that smfit can take the run back.
#pragma once

#include <filesystem>
#include <string>

#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

namespace smfit::recorder {

/// Holds the folder's path.
inline constexpr const char* originals_variable = "SMFIT_ORIGINALS";

/// A larger file is not copied. docs/tune.md states it.
inline constexpr std::uintmax_t most_original_bytes = std::uintmax_t{4} << 30;

/// Each file has a symbolic link to it there, whose name ends in one of these.
inline constexpr const char* existed_ending = ".existed";  ///< its copy has the name without that
inline constexpr const char* absent_ending = ".absent";
inline constexpr const char* unsaved_ending = ".unsaved";

/// Another link there has the file's stamp in place of a path.
inline constexpr const char* stamp_ending = ".stamp";

/// "inode;rest": the first part tells which file has the name, and the rest whether it has changed.
/// Empty if none has.
inline std::string stamp_of(const std::filesystem::path& path) {
  struct stat facts{};
  if (lstat(path.c_str(), &facts) != 0) {
    return "";
  }
  std::string stamp = std::to_string(facts.st_dev) + " " + std::to_string(facts.st_ino) + ";";
  for (const auto number : {facts.st_size, facts.st_mtim.tv_sec, facts.st_mtim.tv_nsec,
                            facts.st_ctim.tv_sec, facts.st_ctim.tv_nsec}) {
    stamp += " " + std::to_string(number);
  }
  return stamp;
}

/// std::filesystem::copy_file empties another user's file, and then fails to set its mode.
inline std::error_code copy_content(const std::filesystem::path& from,
                                    const std::filesystem::path& to) {
  const int source = open(from.c_str(), O_RDONLY | O_CLOEXEC);
  const int target =
      source < 0 ? -1
                 : open(to.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR);
  ssize_t sent = target < 0 ? -1 : 1;
  while (sent > 0) {
    sent = sendfile(target, source, nullptr, std::size_t{1} << 30);
  }
  const bool is_whole = sent == 0;
  const int cause = errno;
  close(source);
  return close(target) == 0 && is_whole
             ? std::error_code()
             : std::error_code(is_whole ? errno : cause, std::generic_category());
}

/// Copies a file, a link, a named pipe, or a folder without its content. A file that is there is
/// written in place. The mode and the time are copied too, if it is ours.
inline std::error_code copy_entry(const std::filesystem::path& from,
                                  const std::filesystem::path& to) {
  namespace fs = std::filesystem;
  std::error_code error;
  std::error_code ignored;
  const fs::file_status status = fs::symlink_status(from, error);
  if (fs::is_symlink(status) || fs::symlink_status(to, ignored).type() != status.type()) {
    fs::remove(to, ignored);
  }
  if (fs::is_symlink(status)) {
    fs::copy_symlink(from, to, error);
    return error;
  }
  if (fs::is_directory(status)) {
    fs::create_directory(to, error);
  } else if (fs::is_fifo(status)) {
    mkfifo(to.c_str(), S_IRUSR | S_IWUSR);
  } else {
    fs::permissions(to, fs::perms::owner_write, fs::perm_options::add, ignored);
    error = copy_content(from, to);
    fs::last_write_time(to, fs::last_write_time(from, ignored), ignored);
  }
  fs::permissions(to, status.permissions(), ignored);
  return error;
}

}  // namespace smfit::recorder

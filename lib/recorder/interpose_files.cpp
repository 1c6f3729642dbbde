// The C library's ways of changing a file. Each first keeps the original.
#include <cerrno>
#include <cstdarg>
#include <cstdio>
#include <cstring>

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "originals.hpp"

namespace smfit::recorder {
namespace {

namespace fs = std::filesystem;

enum class Change {
  content,  ///< of what the name leads to
  name,     ///< the entry itself is made or removed
  made      ///< it has just been made, under a name that was not known before
};

thread_local bool is_keeping = false;

/// Devices are no files, and compilers' caches are no results.
bool is_exempt(const std::string& path) {
  const char* const home = std::getenv("HOME");
  const auto is_under = [&](const std::string& folder) { return path.starts_with(folder + "/"); };
  const char* const cache = std::getenv("CUDA_CACHE_PATH");
  return (is_under("/dev") && !is_under("/dev/shm")) || is_under("/proc") || is_under("/sys") ||
         (home != nullptr && is_under(std::string(home) + "/.nv")) ||
         (cache != nullptr && *cache != '\0' && is_under(cache));
}

/// Empty if it is exempt.
fs::path full_path(int folder, const char* name, Change change) {
  std::error_code error;
  const fs::path base = folder == AT_FDCWD || *name == '/'
                            ? fs::current_path(error)
                            : fs::read_symlink("/proc/self/fd/" + std::to_string(folder), error);
  fs::path path = base / name;
  path = path.has_filename() ? path : path.parent_path();
  if (is_exempt(path)) {
    return {};
  }
  // A link may lead to a file that is yet to be made.
  for (int links = 0;
       links < 40 && change == Change::content && fs::is_symlink(path, error) && !is_exempt(path);
       ++links) {
    path = path.parent_path() / fs::read_symlink(path, error);
  }
  path = is_exempt(path) ? path : fs::canonical(path.parent_path(), error) / path.filename();
  return path.is_absolute() && !is_exempt(path) ? path : fs::path();
}

void keep_original(const fs::path& originals, const fs::path& path, bool is_new) {
  std::error_code error;
  const std::string copy = originals / std::to_string(fs::hash_value(path));
  const fs::file_status status = fs::symlink_status(path, error);
  if (path.empty() || (fs::is_other(status) && !fs::is_fifo(status)) ||
      status.type() == fs::file_type::none) {
    return;
  }
  for (const char* const ending : {existed_ending, absent_ending, unsaved_ending}) {
    if (fs::is_symlink(copy + ending, error)) {
      return;
    }
  }
  fs::create_symlink(stamp_of(path), copy + stamp_ending, error);
  const bool is_too_large =
      fs::is_regular_file(status) && fs::file_size(path, error) > most_original_bytes;
  fs::create_symlink(path,
                     copy + (is_new || !fs::exists(status)            ? absent_ending
                             : is_too_large || copy_entry(path, copy) ? unsaved_ending
                                                                      : existed_ending),
                     error);
}

/// Calls `keep` with the folder of originals, if there is one, and for one process at a time.
template <class Keep>
void with_originals(const Keep& keep) {
  static const char* const originals = std::getenv(originals_variable);
  if (originals == nullptr || is_keeping) {
    return;
  }
  is_keeping = true;
  const int earlier_error = errno;
  if (const int lock = open(originals, O_RDONLY | O_CLOEXEC); lock >= 0) {
    flock(lock, LOCK_EX);
    keep(fs::path(originals));
    flock(lock, LOCK_UN);
    close(lock);
  }
  errno = earlier_error;
  is_keeping = false;
}

void keep(Change change, const char* name, int folder = AT_FDCWD) {
  if (name != nullptr && *name != '\0') {
    with_originals([&](const fs::path& originals) {
      keep_original(originals, full_path(folder, name, change), change == Change::made);
    });
  }
}

void keep_renamed(int from_folder, const char* from_name, int to_folder, const char* to_name) {
  with_originals([&](const fs::path& originals) {
    const fs::path from = full_path(from_folder, from_name, Change::name);
    const fs::path to = full_path(to_folder, to_name, Change::name);
    keep_original(originals, from, false);
    keep_original(originals, to, false);
    std::error_code error;
    if (!to.empty() && fs::is_directory(fs::symlink_status(from, error))) {
      for (fs::recursive_directory_iterator entry(from, error), end; !error && entry != end;
           entry.increment(error)) {
        keep_original(originals, entry->path(), false);
        keep_original(originals, to / entry->path().lexically_relative(from), false);
      }
    }
  });
}

void keep_opened(const char* name, int flags, int folder = AT_FDCWD) {
  if (((flags & O_ACCMODE) != O_RDONLY || (flags & O_CREAT) != 0) &&
      (flags & O_TMPFILE) != O_TMPFILE) {
    keep(Change::content, name, folder);
  }
}

void keep_opened(const char* name, const char* mode) {
  keep_opened(name, mode != nullptr && std::strpbrk(mode, "wa+") != nullptr ? O_RDWR : O_RDONLY);
}

}  // namespace
}  // namespace smfit::recorder

using namespace smfit::recorder;
using Name = const char*;

// Each has a name of its own here, as the C library's headers define or rename some of them.
// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses,
// readability-identifier-naming)
#define SMFIT_FILE_CALL(Result, name, parameters, arguments, before, after)                       \
  extern "C" Result smfit_##name parameters __asm__(#name);                                       \
  extern "C" Result smfit_##name parameters {                                                     \
    static auto* const real = reinterpret_cast<decltype(&smfit_##name)>(dlsym(RTLD_NEXT, #name)); \
    before;                                                                                       \
    Result result = real arguments;                                                               \
    after;                                                                                        \
    return result;                                                                                \
  }
#define SMFIT_FILE_CALL_64(Result, name, parameters, arguments, before, after) \
  SMFIT_FILE_CALL(Result, name, parameters, arguments, before, after)          \
  SMFIT_FILE_CALL(Result, name##64, parameters, arguments, before, after)

/// Only a call that may make a file has a mode.
#define SMFIT_TAKE_MODE                                                             \
  std::va_list rest;                                                                \
  va_start(rest, flags);                                                            \
  const bool has_mode = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE; \
  const mode_t mode = has_mode ? va_arg(rest, mode_t) : 0;                          \
  va_end(rest)

SMFIT_FILE_CALL_64(int, open, (Name name, int flags, ...), (name, flags, mode), SMFIT_TAKE_MODE;
                   keep_opened(name, flags), )
SMFIT_FILE_CALL_64(int, openat, (int folder, Name name, int flags, ...),
                   (folder, name, flags, mode), SMFIT_TAKE_MODE;
                   keep_opened(name, flags, folder), )
SMFIT_FILE_CALL(int, __open_2, (Name name, int flags), (name, flags), keep_opened(name, flags), )
SMFIT_FILE_CALL(int, __open64_2, (Name name, int flags), (name, flags), keep_opened(name, flags), )
SMFIT_FILE_CALL(int, __openat_2, (int folder, Name name, int flags), (folder, name, flags),
                keep_opened(name, flags, folder), )
SMFIT_FILE_CALL(int, __openat64_2, (int folder, Name name, int flags), (folder, name, flags),
                keep_opened(name, flags, folder), )
SMFIT_FILE_CALL_64(int, creat, (Name name, mode_t mode), (name, mode),
                   keep(Change::content, name), )
SMFIT_FILE_CALL_64(FILE*, fopen, (Name name, Name mode), (name, mode), keep_opened(name, mode), )
SMFIT_FILE_CALL_64(FILE*, freopen, (Name name, Name mode, FILE* file), (name, mode, file),
                   keep_opened(name, mode), )
SMFIT_FILE_CALL_64(int, truncate, (Name name, off_t bytes), (name, bytes),
                   keep(Change::content, name), )

SMFIT_FILE_CALL(int, unlink, (Name name), (name), keep(Change::name, name), )
SMFIT_FILE_CALL(int, remove, (Name name), (name), keep(Change::name, name), )
SMFIT_FILE_CALL(int, rmdir, (Name name), (name), keep(Change::name, name), )
SMFIT_FILE_CALL(int, unlinkat, (int folder, Name name, int flags), (folder, name, flags),
                keep(Change::name, name, folder), )
SMFIT_FILE_CALL(int, rename, (Name from, Name to), (from, to),
                keep_renamed(AT_FDCWD, from, AT_FDCWD, to), )
SMFIT_FILE_CALL(int, renameat, (int from_folder, Name from, int to_folder, Name to),
                (from_folder, from, to_folder, to),
                keep_renamed(from_folder, from, to_folder, to), )
SMFIT_FILE_CALL(int, renameat2,
                (int from_folder, Name from, int to_folder, Name to, unsigned flags),
                (from_folder, from, to_folder, to, flags),
                keep_renamed(from_folder, from, to_folder, to), )

// These fail if the name is taken.
#define SMFIT_MADE(...) result >= 0 ? keep(Change::made, __VA_ARGS__) : void()
SMFIT_FILE_CALL(int, mkdir, (Name name, mode_t mode), (name, mode), , SMFIT_MADE(name))
SMFIT_FILE_CALL(int, mkdirat, (int folder, Name name, mode_t mode), (folder, name, mode), ,
                SMFIT_MADE(name, folder))
SMFIT_FILE_CALL(int, link, (Name from, Name name), (from, name), keep(Change::content, from),
                SMFIT_MADE(name))
SMFIT_FILE_CALL(int, linkat, (int from_folder, Name from, int folder, Name name, int flags),
                (from_folder, from, folder, name, flags), keep(Change::content, from, from_folder),
                SMFIT_MADE(name, folder))
SMFIT_FILE_CALL(int, symlink, (Name target, Name name), (target, name), , SMFIT_MADE(name))
SMFIT_FILE_CALL(int, symlinkat, (Name target, int folder, Name name), (target, folder, name), ,
                SMFIT_MADE(name, folder))
SMFIT_FILE_CALL_64(int, mkstemp, (char* name), (name), , SMFIT_MADE(name))
SMFIT_FILE_CALL_64(int, mkostemp, (char* name, int flags), (name, flags), , SMFIT_MADE(name))
SMFIT_FILE_CALL_64(int, mkstemps, (char* name, int length), (name, length), , SMFIT_MADE(name))
SMFIT_FILE_CALL_64(int, mkostemps, (char* name, int length, int flags), (name, length, flags), ,
                   SMFIT_MADE(name))
SMFIT_FILE_CALL(int, mkfifo, (Name name, mode_t mode), (name, mode), , SMFIT_MADE(name))
SMFIT_FILE_CALL(int, mkfifoat, (int folder, Name name, mode_t mode), (folder, name, mode), ,
                SMFIT_MADE(name, folder))
// Shared memory that was there before may be another program's.
SMFIT_FILE_CALL(int, shm_open, (Name name, int flags, mode_t mode), (name, flags, mode), ,
                (flags & O_EXCL) == 0 ? void()
                                      : SMFIT_MADE((std::string("/dev/shm/") + name).c_str()))
SMFIT_FILE_CALL(char*, mkdtemp, (char* name), (name), , keep(Change::made, result))
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses,
// readability-identifier-naming)

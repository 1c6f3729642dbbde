#include "tune/file_keeper.hpp"

#include <tuple>
#include <utility>

#include <fmt/format.h>
#include <sys/stat.h>

#include <smfit/error.hpp>

#include "originals.hpp"
#include "support/text.hpp"

namespace smfit::tuning {
namespace {

namespace fs = std::filesystem;

/// Also if it is gone.
bool has_changed_since(const fs::path& file, const fs::path& marker) {
  struct stat own{};
  struct stat mark{};
  return lstat(file.c_str(), &own) != 0 || lstat(marker.c_str(), &mark) != 0 ||
         std::tie(own.st_ctim.tv_sec, own.st_ctim.tv_nsec) >=
             std::tie(mark.st_ctim.tv_sec, mark.st_ctim.tv_nsec);
}

}  // namespace

FileKeeper::~FileKeeper() {
  try {
    finish();
  } catch (const std::exception&) {  // an error is already on its way to the user
    scratch_.leave();
  }
}

fs::path FileKeeper::new_folder() {
  fs::path folder = fs::absolute(scratch_.path(std::to_string(++folder_count_)));
  if (std::error_code error; !fs::create_directory(folder, error)) {
    throw InputError(fmt::format("{}: {}", folder.string(), error.message()));
  }
  return folder;
}

FileKeeper::FileState FileKeeper::originals() const {
  FileState state;
  for (const auto& entry : latest_ ? fs::directory_iterator(*latest_) : fs::directory_iterator()) {
    const fs::path& marker = entry.path();
    if (marker.extension() == recorder::absent_ending) {
      state[fs::read_symlink(marker)] = std::nullopt;
    } else if (marker.extension() == recorder::existed_ending &&
               has_changed_since(fs::read_symlink(marker), marker)) {
      state[fs::read_symlink(marker)] = fs::path(marker).replace_extension();
    }
  }
  return state;
}

std::vector<fs::path> FileKeeper::changed_files() const {
  std::vector<fs::path> paths;
  for (const auto& [path, copy] : originals()) {
    paths.push_back(path);
  }
  return paths;
}

void FileKeeper::require_saved() const {
  for (const auto& entry : fs::directory_iterator(*latest_)) {
    if (entry.path().extension() == recorder::unsaved_ending &&
        has_changed_since(fs::read_symlink(entry), entry)) {
      throw InputError(fmt::format(
          "the program changed {}, of which no copy could be kept, so it is not run again. A file "
          "of over {} is not copied, and others need room in TMPDIR. If it is an old output, "
          "remove it first",
          fs::read_symlink(entry).string(), text::bytes(recorder::most_original_bytes)));
    }
  }
}

void FileKeeper::put_back(const FileState& state) {
  // A folder comes before what is in it, and stays if another program has put a file there.
  for (auto entry = state.rbegin(); entry != state.rend(); ++entry) {
    if (std::error_code ignored; !entry->second) {
      fs::remove(entry->first, ignored);
    }
  }
  std::string failure;
  for (const auto& [path, copy] : state) {
    if (const std::error_code error =
            copy ? recorder::copy_entry(*copy, path) : std::error_code()) {
      scratch_.leave();
      failure = fmt::format("cannot put back {}: {}. Its content is in {}", path.string(),
                            error.message(), copy->string());
    }
  }
  if (!failure.empty()) {
    throw InputError(failure);
  }
}

void FileKeeper::rewind() {
  if (!latest_) {
    return;
  }
  const FileState before = originals();
  if (keeps_latest_) {
    require_saved();
    const fs::path folder = new_folder();
    FileState after;
    for (const auto& [path, original] : before) {
      std::optional<fs::path>& copy = after[path];
      std::error_code error;
      if (fs::exists(fs::symlink_status(path, error)) &&
          (error =
               recorder::copy_entry(path, copy.emplace(folder / std::to_string(after.size()))))) {
        throw InputError(
            fmt::format("cannot keep a copy of {} in TMPDIR, so the program is not run again: {}",
                        path.string(), error.message()));
      }
    }
    kept_ = std::move(after);
    keeps_latest_ = false;
  }
  put_back(before);
  require_saved();
  std::error_code ignored;
  fs::remove_all(*std::exchange(latest_, std::nullopt), ignored);
}

std::string FileKeeper::start_run() {
  rewind();
  return *(latest_ = new_folder());
}

void FileKeeper::finish() {
  if (keeps_latest_) {
    return;
  }
  try {
    rewind();
  } catch (const InputError&) {
    latest_.reset();
    put_back(std::exchange(kept_, {}));
    throw;
  }
  put_back(std::exchange(kept_, {}));
}

}  // namespace smfit::tuning

#include "tune/file_keeper.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include <smfit/error.hpp>

#include "originals.hpp"
#include "support/text.hpp"

namespace smfit::tuning {
namespace {

namespace fs = std::filesystem;

std::string stamp_beside(fs::path marker) {
  std::error_code missing;
  return fs::read_symlink(marker.replace_extension(recorder::stamp_ending), missing);
}

bool has_changed(const fs::path& marker) {
  return recorder::stamp_of(fs::read_symlink(marker)) != stamp_beside(marker);
}

bool is_same_file(const std::string& stamp, const std::string& other) {
  return stamp.substr(0, stamp.find(';')) == other.substr(0, other.find(';'));
}

void make_writable(const fs::path& folder) {
  if (std::error_code ignored; fs::is_directory(fs::symlink_status(folder, ignored))) {
    fs::permissions(folder, fs::perms::owner_all, fs::perm_options::add, ignored);
  }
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
    } else if (marker.extension() == recorder::existed_ending && has_changed(marker)) {
      state[fs::read_symlink(marker)] = {fs::path(marker).replace_extension(),
                                         stamp_beside(marker)};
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
    if (entry.path().extension() == recorder::unsaved_ending && has_changed(entry)) {
      throw InputError(fmt::format(
          "the program changed {}, of which no copy could be kept, so it is not run again. A file "
          "of over {} is not copied, and others need room in TMPDIR. If it is an old output, "
          "remove it first",
          fs::read_symlink(entry).string(), text::bytes(recorder::most_original_bytes)));
    }
  }
}

void FileKeeper::put_back(const FileState& state) {
  std::error_code ignored;
  std::ranges::for_each(state, [](const auto& entry) { make_writable(entry.first); });
  // A folder comes before what is in it, and stays if another program has put a file there. Only
  // the very file that was saved is written in place: another may have other names.
  std::for_each(state.rbegin(), state.rend(), [&](const auto& entry) {
    const auto& saved = entry.second;
    if (!saved || (!fs::is_directory(saved->copy, ignored) &&
                   !is_same_file(saved->stamp, recorder::stamp_of(entry.first)))) {
      fs::remove(entry.first, ignored);
    }
  });
  std::string failure;
  for (const auto& [path, saved] : state) {
    if (const std::error_code error =
            saved ? recorder::copy_entry(saved->copy, path) : std::error_code()) {
      scratch_.leave();
      failure = fmt::format("cannot put back {}: {}. Its content is in {}", path.string(),
                            error.message(), saved->copy.string());
    }
    make_writable(path);
  }
  for (const auto& [path, saved] : state) {
    if (const fs::file_status status =
            saved ? fs::symlink_status(saved->copy, ignored) : fs::file_status();
        fs::is_directory(status)) {
      fs::permissions(path, status.permissions(), ignored);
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
      std::optional<SavedFile>& saved = after[path];
      if (const std::string stamp = recorder::stamp_of(path); !stamp.empty()) {
        saved = {folder / std::to_string(after.size()), stamp};
      }
      if (const std::error_code error =
              saved ? recorder::copy_entry(path, saved->copy) : std::error_code()) {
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

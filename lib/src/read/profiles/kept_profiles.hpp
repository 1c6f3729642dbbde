// A question can read its inputs twice: for the GPU that a profile names, and then for that GPU.
// A long profile takes a minute, so it is parsed once.
#pragma once

#include <deque>
#include <filesystem>
#include <mutex>

#include "read/profiles/profiles.hpp"
#include "support/files.hpp"

namespace smfit::inspect {

class KeptProfiles {
 public:
  /// What `parse` gave for this file, unless that has changed since or is a pipe.
  [[nodiscard]] Profile get(const std::string& path, const std::function<Profile()>& parse) {
    namespace fs = std::filesystem;
    constexpr std::size_t most_kept = 4;
    std::error_code error;
    if (path == standard_input_path || !fs::is_regular_file(path, error)) {
      return parse();
    }
    const FileVersion version{fs::canonical(path, error), fs::file_size(path, error),
                              fs::last_write_time(path, error)};
    std::unique_lock lock(mutex_);
    for (const auto& [kept_version, profile] : latest_) {
      if (kept_version == version) {
        return profile;
      }
    }
    lock.unlock();
    Profile profile = parse();
    lock.lock();
    latest_.emplace_front(version, profile);
    latest_.resize(std::min(latest_.size(), most_kept));
    return profile;
  }

 private:
  using FileVersion =
      std::tuple<std::filesystem::path, std::uintmax_t, std::filesystem::file_time_type>;

  std::mutex mutex_;
  std::deque<std::pair<FileVersion, Profile>> latest_;
};

}  // namespace smfit::inspect

// A question can read its inputs twice: for the GPU that a profile names, and then for that GPU.
// A long profile takes a minute, so it is parsed once.
#pragma once

#include <deque>
#include <filesystem>
#include <mutex>

#include "read/profiles/profiles.hpp"

namespace smfit::inspect {

class KeptProfiles {
 public:
  /// What `parse` gave for this file, unless that has changed since or is a pipe.
  [[nodiscard]] Profile get(const std::string& path, const std::function<Profile()>& parse);

 private:
  struct Entry {
    std::filesystem::path path;
    std::uintmax_t bytes = 0;
    std::filesystem::file_time_type written;
    Profile profile;
  };

  std::mutex mutex_;
  std::deque<Entry> latest_;
};

}  // namespace smfit::inspect

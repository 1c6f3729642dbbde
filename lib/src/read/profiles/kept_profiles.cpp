#include "read/profiles/kept_profiles.hpp"

#include "support/files.hpp"

namespace smfit::inspect {

Profile KeptProfiles::get(const std::string& path, const std::function<Profile()>& parse) {
  constexpr std::size_t most_kept = 4;
  std::error_code error;
  if (path == standard_input_path || !std::filesystem::is_regular_file(path, error)) {
    return parse();
  }
  Entry wanted{std::filesystem::canonical(path, error), std::filesystem::file_size(path, error),
               std::filesystem::last_write_time(path, error)};
  std::unique_lock lock(mutex_);
  for (const Entry& kept : latest_) {
    if (kept.path == wanted.path && kept.bytes == wanted.bytes && kept.written == wanted.written) {
      return kept.profile;
    }
  }
  lock.unlock();
  wanted.profile = parse();
  lock.lock();
  latest_.push_front(std::move(wanted));
  latest_.resize(std::min(latest_.size(), most_kept));
  return latest_.front().profile;
}

}  // namespace smfit::inspect

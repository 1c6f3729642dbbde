// Starts every run of the program from the same files, and in the end leaves those of one run.
#pragma once

#include <filesystem>
#include <map>
#include <optional>

#include "toolchain/process.hpp"

namespace smfit::tuning {

/// All but the destructor throw InputError for a file that cannot be saved or put back.
class FileKeeper {
 public:
  FileKeeper() = default;
  FileKeeper(const FileKeeper&) = delete;
  FileKeeper& operator=(const FileKeeper&) = delete;
  ~FileKeeper();

  /// Rewinds, and returns the folder in which the recorder is to keep the next run's originals.
  [[nodiscard]] std::string start_run();
  /// Takes back what the latest run did.
  void rewind();
  /// The latest run's files are the ones to leave.
  void keep_latest() { keeps_latest_ = true; }
  /// Leaves those.
  void finish();

  /// Those that the latest run has made, written or removed.
  [[nodiscard]] std::vector<std::filesystem::path> changed_files() const;

 private:
  struct SavedFile {
    std::filesystem::path copy;
    std::string stamp;  ///< of the file that was copied
  };
  /// For each path, what is to be there, or else nothing.
  using FileState = std::map<std::filesystem::path, std::optional<SavedFile>>;

  [[nodiscard]] std::filesystem::path new_folder();
  [[nodiscard]] FileState originals() const;
  void require_saved() const;
  void put_back(const FileState& state);

  toolchain::Scratch scratch_;
  int folder_count_ = 0;
  std::optional<std::filesystem::path> latest_;  ///< its originals; absent once it is taken back
  bool keeps_latest_ = false;
  FileState kept_;
};

}  // namespace smfit::tuning

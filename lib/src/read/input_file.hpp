// An input's bytes: a file mapped into memory, or a pipe read to its end. Of a trace or a long
// report, which can be larger than memory, only the start.
#pragma once

#include <fstream>
#include <string>
#include <string_view>

namespace smfit::inspect {

class InputFile {
 public:
  /// Throws InputError, naming the file, if it cannot be read. "-" stands for `piped`.
  explicit InputFile(const std::string& path, std::istream* piped = nullptr);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  [[nodiscard]] std::string_view data() const { return data_; }

  /// What follows data(), if that is only the start of a profile; else null.
  [[nodiscard]] std::istream* rest_of_profile() const { return rest_; }

 private:
  std::ifstream file_;
  std::istream* rest_ = nullptr;
  void* mapping_ = nullptr;
  std::string piped_;
  std::string_view data_;
};

}  // namespace smfit::inspect

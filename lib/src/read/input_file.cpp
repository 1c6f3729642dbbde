#include "read/input_file.hpp"

#include <array>
#include <cerrno>
#include <filesystem>
#include <istream>
#include <system_error>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <smfit/error.hpp>

#include "read/limits.hpp"
#include "read/magic.hpp"
#include "read/profiles/gzip.hpp"
#include "read/profiles/profiles.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace smfit::inspect {

namespace {

/// Adds to `content` until it has `enough` bytes, or the stream ends.
void read_on(std::istream& in, const std::string& path, std::size_t enough, std::string& content) {
  std::array<char, 16384> chunk{};
  while (content.size() < enough && in.read(chunk.data(), chunk.size()).gcount() > 0) {
    const auto count = static_cast<std::size_t>(in.gcount());
    if (content.size() + count > max_text_bytes) {
      throw InputError(fmt::format("{}: larger than the limit of {} MiB", display_name(path),
                                   max_text_bytes / mebibyte));
    }
    content.append(chunk.data(), count);
  }
  if (in.bad() || (in.fail() && !in.eof())) {
    throw InputError(fmt::format("{}: cannot read: {}", display_name(path),
                                 std::generic_category().message(errno)));
  }
}

}  // namespace

InputFile::InputFile(const std::string& path, std::istream* piped) {
  std::error_code not_regular;
  const auto size = static_cast<std::size_t>(
      std::min<std::uintmax_t>(std::filesystem::file_size(path, not_regular), SIZE_MAX));
  const bool is_piped = piped != nullptr && path == standard_input_path;
  if (!is_piped) {
    file_.open(path, std::ios::binary);
  }
  std::istream& in = is_piped ? *piped : file_;
  read_on(in, path, 1, piped_);
  const bool is_trace = is_torch_trace(piped_);
  const bool may_be_report =
      !is_trace && !is_binary(piped_) && !text::trimmed(piped_).starts_with('{');
  if (may_be_report) {
    read_on(in, path, mebibyte, piped_);
  }
  if (is_trace || (may_be_report && (!in.eof() || is_gzip(piped_)) && is_nsight_report(piped_))) {
    rest_ = &in;
    data_ = piped_;
    return;
  }
  if (is_piped || not_regular || size == 0) {
    read_on(in, path, SIZE_MAX, piped_);
    data_ = piped_;
    return;
  }
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  mapping_ =
      descriptor < 0 ? MAP_FAILED : mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  const int cause = errno;
  if (descriptor >= 0) {
    close(descriptor);
  }
  if (mapping_ == MAP_FAILED) {
    throw InputError(
        fmt::format("{}: cannot read: {}", path, std::generic_category().message(cause)));
  }
  data_ = {static_cast<const char*>(mapping_), size};
}

InputFile::~InputFile() {
  if (mapping_ != nullptr) {
    munmap(mapping_, data_.size());
  }
}

}  // namespace smfit::inspect

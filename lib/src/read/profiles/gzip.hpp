#pragma once

#include <functional>
#include <istream>
#include <memory>
#include <streambuf>
#include <string>
#include <string_view>

struct z_stream_s;  // NOLINT(readability-identifier-naming): zlib's own

namespace smfit::inspect {

[[nodiscard]] inline bool is_gzip(std::string_view start) {
  return start.starts_with("\x1f\x8b");
}

/// `start` and then `rest`, a piece at a time, and unpacked if they are gzip. Reading throws
/// InputError if they are damaged.
class UnpackedBuffer : public std::streambuf {
 public:
  UnpackedBuffer(std::string_view start, std::istream& rest, std::function<void()> heartbeat = {});

 private:
  static constexpr std::size_t piece_bytes = 1 << 16;

  int_type underflow() override;
  void take_piece();
  void start_inflating();
  int_type inflate_piece();

  std::string_view start_;
  std::istream& rest_;
  std::function<void()> heartbeat_;
  std::string piece_;
  std::string unpacked_;
  std::shared_ptr<z_stream_s> inflater_;  ///< null for plain data
};

/// The first bytes of a file that starts so, unpacked if it is gzip.
[[nodiscard]] std::string unpacked_opening(std::string_view start, std::size_t most_bytes);

}  // namespace smfit::inspect

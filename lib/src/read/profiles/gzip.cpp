#include "read/profiles/gzip.hpp"

#include <algorithm>
#include <sstream>

#include "read/limits.hpp"

namespace smfit::inspect {

UnpackedBuffer::UnpackedBuffer(std::string_view start, std::istream& rest,
                               std::function<void()> heartbeat)
    : start_(start), rest_(rest), heartbeat_(std::move(heartbeat)) {
  if constexpr (has_binary_libraries) {
    if (is_gzip(start)) {
      start_inflating();
    }
  }
}

void UnpackedBuffer::take_piece() {
  piece_ = start_.substr(0, piece_bytes);
  start_.remove_prefix(piece_.size());
  if (piece_.empty()) {
    piece_.resize(piece_bytes);
    piece_.resize(static_cast<std::size_t>(rest_.read(piece_.data(), piece_bytes).gcount()));
  }
}

UnpackedBuffer::int_type UnpackedBuffer::underflow() {
  if (heartbeat_) {
    heartbeat_();
  }
  if constexpr (has_binary_libraries) {
    if (inflater_) {
      return inflate_piece();
    }
  }
  take_piece();
  setg(piece_.data(), piece_.data(), piece_.data() + piece_.size());
  return piece_.empty() ? traits_type::eof() : traits_type::to_int_type(piece_[0]);
}

std::string unpacked_opening(std::string_view start, std::size_t most_bytes) {
  std::istringstream nothing;
  UnpackedBuffer buffer(start, nothing);
  std::string opening(is_gzip(start) ? most_bytes : std::min(most_bytes, start.size()), ' ');
  std::istream(&buffer).read(opening.data(), std::ssize(opening));
  return opening;
}

}  // namespace smfit::inspect

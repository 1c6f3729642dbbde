#include "tune/repeated_input.hpp"

#include <array>
#include <string>
#include <system_error>
#include <thread>
#include <utility>

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <smfit/error.hpp>

namespace smfit::tuning {
namespace {

using InputPiece = std::array<char, 64 << 10>;

void require_kept(bool holds) {
  if (!holds) {
    throw InputError("cannot keep standard input for the program's later runs: " +
                     std::generic_category().message(errno) + ". Give it a file, with <");
  }
}

/// Reading the terminal would stop a job in the background.
bool is_in_background() {
  return isatty(STDIN_FILENO) != 0 && tcgetpgrp(STDIN_FILENO) != getpgrp();
}

}  // namespace

RepeatedInput::RepeatedInput()
    : file_start_(lseek(STDIN_FILENO, 0, SEEK_CUR)), has_ended_(fcntl(STDIN_FILENO, F_GETFD) < 0) {}

RepeatedInput::~RepeatedInput() {
  close_pipe();
}

void RepeatedInput::close_pipe() {
  for (int* const end : {&read_end_, &write_end_}) {
    if (*end >= 0) {
      close(std::exchange(*end, -1));
    }
  }
}

int RepeatedInput::restart() {
  if (file_start_ >= 0) {
    require_kept(lseek(STDIN_FILENO, file_start_, SEEK_SET) >= 0);
    return -1;
  }
  if (!kept_) {
    kept_.reset(std::tmpfile());
  }
  close_pipe();
  std::array<int, 2> ends{};
  require_kept(kept_ && pipe2(ends.data(), O_CLOEXEC) == 0);
  read_end_ = ends[0];
  write_end_ = ends[1];
  require_kept(fcntl(write_end_, F_SETFL, O_NONBLOCK) == 0);
  passed_bytes_ = 0;
  return read_end_;
}

void RepeatedInput::take_more() {
  InputPiece piece{};
  const ssize_t bytes = read(STDIN_FILENO, piece.data(), piece.size());
  has_ended_ = bytes == 0 || (bytes < 0 && errno != EINTR && errno != EAGAIN);
  if (bytes > 0) {
    require_kept(pwrite(fileno(kept_.get()), piece.data(), static_cast<std::size_t>(bytes),
                        kept_bytes_) == bytes);
    kept_bytes_ += bytes;
  }
}

void RepeatedInput::pass_on() {
  InputPiece piece{};
  const ssize_t bytes = pread(fileno(kept_.get()), piece.data(), piece.size(), passed_bytes_);
  require_kept(bytes > 0);
  passed_bytes_ +=
      std::max<ssize_t>(write(write_end_, piece.data(), static_cast<std::size_t>(bytes)), 0);
}

void RepeatedInput::feed(std::chrono::milliseconds time) {
  const auto end = std::chrono::steady_clock::now() + time;
  while (write_end_ >= 0 && std::chrono::steady_clock::now() < end) {
    const bool is_behind = passed_bytes_ < kept_bytes_;
    if (!is_behind && has_ended_) {
      close(std::exchange(write_end_, -1));
      break;
    }
    pollfd awaited = is_behind ? pollfd{write_end_, POLLOUT, 0}
                               : pollfd{is_in_background() ? -1 : STDIN_FILENO, POLLIN, 0};
    if (poll(&awaited, 1, static_cast<int>(time.count())) > 0) {
      is_behind ? pass_on() : take_more();
    }
  }
  std::this_thread::sleep_until(end);
}

}  // namespace smfit::tuning

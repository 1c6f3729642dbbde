// Goes through a report once, a line at a time, as it can be larger than memory.
#include <algorithm>

#include <fmt/format.h>

#include "read/limits.hpp"
#include "read/log.hpp"
#include "read/profiles/gzip.hpp"
#include "read/profiles/nsight_tables.hpp"
#include "read/profiles/nsight_text.hpp"
#include "read/profiles/profiles.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace smfit::inspect {
namespace {

bool has_any(std::string_view text, std::initializer_list<std::string_view> marks) {
  return std::ranges::any_of(marks, [&](auto mark) { return text::contains(text, mark); });
}

class ReportReader {
 public:
  /// `lines` ends with a line, or with the report.
  void read(std::string_view lines) {
    while (!lines.empty()) {
      const bool is_ended = text::contains(lines, "\n");
      std::string line(text::take_until(lines, '\n'));
      // A byte order mark, a web page's unbreakable space, and two ways to write microseconds.
      for (const auto& [from, to] :
           {std::pair("\ufeff", ""), {"\u00a0", " "}, {"\u03bcs", "us"}, {"\u00b5s", "us"}}) {
        line = text::replaced(line, from, to);
      }
      read_line({line, ++line_count_, is_ended});
    }
  }

  Profile finish() && {
    tables_.finish();
    text_.finish_launch();
    if (tally_.has_seen_any()) {
      profile_.launches = std::move(tally_).listing(first_error_);
    }
    return std::move(profile_);
  }

 private:
  void read_line(const ReportLine& line) {
    if (located("line " + std::to_string(line.number), [&] { return tables_.read(line); })) {
      return;
    }
    text_.read(line.text);
    if (names_a_compiler(line.text) || text::contains(line.text, "stack frame")) {
      profile_.compiler_lines.append(line.text).append(line.is_ended ? "\n" : "");
    }
    if (first_error_.empty()) {
      first_error_ = text::after(line.text, "==ERROR== ").value_or("");
    }
  }

  LaunchTally tally_;
  NsightTables tables_{tally_};
  NsightText text_{tally_};
  std::size_t line_count_ = 0;
  std::string first_error_;
  Profile profile_;
};

}  // namespace

bool names_a_profiler(std::string_view plain_text) {
  return has_any(plain_text, {"Registers Per Thread", "launch__", "Reg/Trd",
                              "Section: ", "Metric Name", "Instances"});
}

bool is_nsight_report(std::string_view start) {
  return has_any(
      text::plain_ascii(unpacked_opening(start, mebibyte)),
      {"Section: GPU Speed", "Section: Launch Statistics", "Section: Command line profiler metrics",
       "Metric Unit", "Reg/Trd", "launch__registers_per_thread"});
}

Profile parse_nsight_report(std::string_view start, std::istream& rest,
                            const std::function<void()>& heartbeat) {
  constexpr std::size_t max_line_bytes = 64 * mebibyte;
  UnpackedBuffer buffer(start.substr(text::is_utf16(start) ? 2 : 0), rest, heartbeat);
  ReportReader reader;
  text::TerminalFilter filter(text::Kept::utf8_and_tabs);
  std::string piece(1 << 16, '\0');
  std::string unread;
  while (const auto count = buffer.sgetn(piece.data(), std::ssize(piece))) {
    filter.append({piece.data(), static_cast<std::size_t>(count)}, unread);
    const std::size_t whole_bytes = unread.rfind('\n') + 1;
    reader.read({unread.data(), whole_bytes});
    unread.erase(0, whole_bytes);
    if (unread.size() > max_line_bytes) {
      throw InputError(
          fmt::format("a line is longer than the limit of {} MiB", max_line_bytes / mebibyte));
    }
  }
  reader.read(unread);
  return std::move(reader).finish();
}

}  // namespace smfit::inspect

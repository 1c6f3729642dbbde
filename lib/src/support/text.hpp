// Numbers, names and lists as people read them.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <smfit/core/types.hpp>

namespace smfit::text {

/// "1,094"
[[nodiscard]] std::string number(std::int64_t value);
/// "1 block", "1,094 blocks"
[[nodiscard]] std::string count(std::int64_t value, std::string_view noun);
/// "16 KiB", "24.5 KiB", "64 MiB", or "49,153 bytes" where a larger unit would not be exact
[[nodiscard]] std::string bytes(std::int64_t value);
/// "37.5%", "50%". Only none and all print as 0% and 100%.
[[nodiscard]] std::string percent(double fraction);
/// "256", "32x8", "8x1x4"
[[nodiscard]] std::string dims(const Dim3& extents);
/// "00ff": two digits a byte
[[nodiscard]] std::string hexadecimal(std::span<const std::byte> bytes);
/// "9.0"
[[nodiscard]] std::string capability(ComputeCapability value);
/// "a", "a or b", "a, b or c"
[[nodiscard]] std::string list(std::span<const std::string> items, std::string_view conjunction);

/// Writes control characters as \xNN, so that users' text cannot drive the terminal.
[[nodiscard]] std::string printable(std::string_view untrusted);
[[nodiscard]] std::string lower_case(std::string_view ascii);
[[nodiscard]] std::vector<std::string> split(std::string_view joined, char separator);
/// Insertions, deletions and replacements that turn one text into the other.
[[nodiscard]] std::size_t edit_distance(std::string_view a, std::string_view b);

/// The one of `known` that takes the fewest edits. There must be one.
[[nodiscard]] std::string_view nearest(std::span<const std::string_view> known,
                                       std::string_view typed);

[[nodiscard]] std::string_view trimmed(std::string_view text,
                                       std::string_view characters = " \t\r\n");
[[nodiscard]] inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}
[[nodiscard]] inline bool is_utf16(std::string_view text) {
  return text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF");
}
inline constexpr std::string_view utf16_remedy =
    "it is UTF-16, as PowerShell's > writes. Convert it with `iconv -f UTF-16 -t UTF-8`";
enum class Kept { ascii, utf8_and_tabs };

/// Drops colour codes and control characters from a text that comes in pieces. Every line end
/// becomes "\n", and a tab that is not kept a space.
class TerminalFilter {
 public:
  explicit TerminalFilter(Kept kept) : kept_(kept) {}
  void append(std::string_view piece, std::string& plain);

 private:
  enum class Within { plain_text, escape, colour_code };
  Kept kept_;
  Within within_ = Within::plain_text;
  char previous_ = '\0';
};

/// Tools' output is ASCII in substance. Dropping colour codes and all other bytes also deals with
/// UTF-16 and curly quotes.
[[nodiscard]] std::string plain_ascii(std::string_view text);
/// "12.5 us", "3.32 ms" or "1.20 s".
[[nodiscard]] std::string duration(double microseconds);
/// What follows the first `marker`.
[[nodiscard]] std::optional<std::string_view> after(std::string_view text, std::string_view marker);
[[nodiscard]] std::string replaced(std::string_view text, std::string_view from,
                                   std::string_view to);
/// Takes what comes before the next `end`, and that end.
std::string_view take_until(std::string_view& text, char end);
/// The first run of digits, if it is at most `most`.
[[nodiscard]] std::optional<std::int64_t> first_number(std::string_view text, std::int64_t most,
                                                       int base = 10);

}  // namespace smfit::text

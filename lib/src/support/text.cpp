#include "support/text.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

namespace smfit::text {

std::string number(std::int64_t value) {
  std::string digits = std::to_string(value);
  const std::size_t sign_length = value < 0 ? 1 : 0;
  for (std::size_t end = digits.size(); end > 3 + sign_length; end -= 3) {
    digits.insert(end - 3, 1, ',');
  }
  return digits;
}

std::string count(std::int64_t value, std::string_view noun) {
  return fmt::format("{} {}{}", number(value), noun, value == 1 ? "" : "s");
}

std::string bytes(std::int64_t value) {
  constexpr std::int64_t kib = 1024;
  constexpr std::int64_t mib = kib * kib;
  if (value >= mib && value % mib == 0) {
    return number(value / mib) + " MiB";
  }
  if (value >= kib && value % (kib / 4) == 0) {
    constexpr std::array quarters{"", ".25", ".5", ".75"};
    return number(value / kib) + quarters.at(static_cast<std::size_t>(value % kib / (kib / 4))) +
           " KiB";
  }
  return count(value, "byte");
}

std::string percent(double fraction) {
  const double tenths = std::round(fraction * 1000);
  if (tenths == 0 && fraction > 0) {
    return "<0.1%";
  }
  if (tenths == 1000 && fraction < 1) {
    return "99.9%";
  }
  return fmt::format("{}%", tenths / 10);
}

std::string duration(double microseconds) {
  if (microseconds < 1e3) {
    return fmt::format("{:.1f} us", microseconds);
  }
  return microseconds < 1e6 ? fmt::format("{:.2f} ms", microseconds / 1e3)
                            : fmt::format("{:.2f} s", microseconds / 1e6);
}

std::string dims(const Dim3& extents) {
  if (extents.z != 1) {
    return fmt::format("{}x{}x{}", extents.x, extents.y, extents.z);
  }
  return extents.y != 1 ? fmt::format("{}x{}", extents.x, extents.y) : std::to_string(extents.x);
}

std::string hexadecimal(std::span<const std::byte> bytes) {
  std::string digits;
  for (const std::byte byte : bytes) {
    digits += fmt::format("{:02x}", std::to_integer<int>(byte));
  }
  return digits;
}

std::string capability(ComputeCapability value) {
  return fmt::format("{}.{}", value.major, value.minor);
}

std::string list(std::span<const std::string> items, std::string_view conjunction) {
  std::string joined;
  for (std::size_t index = 0; index < items.size(); ++index) {
    if (index > 0) {
      joined += index + 1 < items.size() ? ", " : fmt::format(" {} ", conjunction);
    }
    joined += items[index];
  }
  return joined;
}

namespace {

/// The bytes of the control character that a text starts with; 0 for any other character.
std::size_t control_length(std::string_view utf8) {
  // UTF-8 sorts as its code points do.
  static constexpr std::pair<std::string_view, std::string_view> ranges[] = {
      {{"\0", 1}, "\x1f"},
      {"\x7f", "\x7f"},
      {"\xc2\x80", "\xc2\x9f"},           // U+0080 to U+009F, which terminals obey too
      {"\xd8\x9c", "\xd8\x9c"},           // U+061C and the next three reorder or break a line
      {"\xe2\x80\x8e", "\xe2\x80\x8f"},   // U+200E, U+200F
      {"\xe2\x80\xa8", "\xe2\x80\xae"},   // NOLINT(misc-misleading-bidirectional): U+2028 to U+202E
      {"\xe2\x81\xa6", "\xe2\x81\xaf"},   // NOLINT(misc-misleading-bidirectional): U+2066 to U+206F
      {"\xef\xbf\xbe", "\xef\xbf\xbf"}};  // U+FFFE and U+FFFF, which XML forbids
  if (utf8[0] >= ' ' && utf8[0] <= '~') {
    return 0;
  }
  for (const auto& [first, last] : ranges) {
    if (const std::string_view start = utf8.substr(0, first.size());
        start >= first && start <= last) {
      return start.size();
    }
  }
  return 0;
}

}  // namespace

std::string printable(std::string_view untrusted) {
  std::string safe;
  safe.reserve(untrusted.size());
  while (!untrusted.empty()) {
    const std::size_t length = control_length(untrusted);
    for (const char byte : untrusted.substr(0, length)) {
      safe += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
    }
    safe += untrusted.substr(0, length == 0 ? 1 : 0);
    untrusted.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return safe;
}

std::string lower_case(std::string_view ascii) {
  std::string lowered(ascii);
  for (char& letter : lowered) {
    if (letter >= 'A' && letter <= 'Z') {
      letter = static_cast<char>(letter - 'A' + 'a');
    }
  }
  return lowered;
}

std::vector<std::string> split(std::string_view joined, char separator) {
  std::vector<std::string> parts;
  for (std::size_t start = 0; !joined.empty() && start <= joined.size();) {
    const std::size_t end = std::min(joined.find(separator, start), joined.size());
    parts.emplace_back(joined.substr(start, end - start));
    start = end + 1;
  }
  return parts;
}

std::string_view trimmed(std::string_view text, std::string_view characters) {
  text.remove_prefix(std::min(text.find_first_not_of(characters), text.size()));
  return text.substr(0, text.find_last_not_of(characters) + 1);
}

std::optional<std::string_view> after(std::string_view text, std::string_view marker) {
  const std::size_t at = text.find(marker);
  return at == std::string_view::npos ? std::nullopt
                                      : std::optional(text.substr(at + marker.size()));
}

std::string replaced(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (std::size_t at = 0; (at = text.find(from)) != std::string_view::npos;) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
}

std::string_view take_until(std::string_view& text, char end) {
  const std::string_view taken = text.substr(0, text.find(end));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

std::optional<std::int64_t> first_number(std::string_view text, std::int64_t most, int base) {
  text.remove_prefix(
      std::min(text.find_first_of(base == 16 ? "0123456789abcdef" : "0123456789"), text.size()));
  std::int64_t number = 0;
  const std::errc error =
      std::from_chars(std::to_address(text.begin()), std::to_address(text.end()), number, base).ec;
  return error == std::errc{} && number <= most ? std::optional(number) : std::nullopt;
}

void TerminalFilter::append(std::string_view piece, std::string& plain) {
  for (const char c : piece) {
    const auto byte = static_cast<unsigned char>(c);
    if (c == '\r' || c == '\n') {
      within_ = Within::plain_text;
      if (c == '\r' || previous_ != '\r') {
        plain += '\n';
      }
    } else if (c == '\x1b') {
      within_ = Within::escape;
    } else if ((c != '\t' && byte < ' ') || c == '\x7f' || (byte > '~' && kept_ == Kept::ascii)) {
      continue;
    } else if (within_ == Within::escape) {
      within_ = c == '[' ? Within::colour_code : Within::plain_text;
    } else if (within_ == Within::colour_code) {
      within_ = byte >= '@' ? Within::plain_text : within_;
    } else {
      plain += c == '\t' && kept_ == Kept::ascii ? ' ' : c;
    }
    previous_ = c;
  }
}

std::string plain_ascii(std::string_view text) {
  std::string plain;
  plain.reserve(text.size());
  TerminalFilter(Kept::ascii).append(text, plain);
  return plain;
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), std::size_t{0});
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t column = 1; column < row.size(); ++column) {
      const std::size_t replaced = diagonal + (letter == b[column - 1] ? 0 : 1);
      diagonal = row[column];
      row[column] = std::min({replaced, row[column] + 1, row[column - 1] + 1});
    }
  }
  return row.back();
}

std::string_view nearest(std::span<const std::string_view> known, std::string_view typed) {
  constexpr std::size_t longest_compared = 64;
  return std::ranges::min(known, {}, [&](std::string_view one) {
    return edit_distance(typed.substr(0, longest_compared), one);
  });
}

}  // namespace smfit::text

#include "tune/patch/source.hpp"

#include <algorithm>
#include <cctype>

namespace smfit::tuning {
namespace {

bool is_in_name(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' ||
         static_cast<unsigned char>(letter) >= 0x80;
}

std::size_t length_through(std::string_view rest, std::string_view end, std::size_t from) {
  const std::size_t found = rest.find(end, from);
  return found == std::string_view::npos ? rest.size() : found + end.size();
}

/// Up to `closer`, or a line's end that no backslash continues.
std::size_t length_before(std::string_view rest, char closer) {
  std::size_t length = 1;
  while (length < rest.size() && rest[length] != closer && rest[length] != '\n') {
    length += rest.substr(length).starts_with("\\\r\n") ? 3U : rest[length] == '\\' ? 2U : 1U;
  }
  return std::min(length, rest.size());
}

/// Of the comment, or the backslash and line end, that `rest` starts with; 0 if there is none.
std::size_t blank_length(std::string_view rest) {
  return rest.starts_with("//")     ? length_before(rest, '\n')
         : rest.starts_with("/*")   ? length_through(rest, "*/", 2)
         : rest.starts_with("\\\n") ? 2
         : rest.starts_with("\\\r\n") || rest.starts_with("\xEF\xBB\xBF") ? 3
                                                                          : 0;
}

std::size_t token_length(std::string_view rest) {
  if (rest[0] == '"' || rest[0] == '\'') {
    const std::size_t length = length_before(rest, rest[0]);
    return length + (rest.substr(length).starts_with(rest[0]) ? 1 : 0);
  }
  if (rest.starts_with("::") || rest.starts_with("->")) {
    return 2;
  }
  const bool is_number = std::isdigit(static_cast<unsigned char>(rest[0])) != 0;
  std::size_t length = 0;
  while (length < rest.size() &&
         (is_in_name(rest[length]) || (is_number && rest[length] == '\''))) {
    ++length;
  }
  if (rest.substr(0, length).ends_with('R') && rest.substr(length).starts_with('"')) {
    const std::string_view fence = rest.substr(length + 1, rest.find('(', length) - length - 1);
    return length_through(rest, ")" + std::string(fence) + '"', length);
  }
  return std::max<std::size_t>(length, 1);
}

}  // namespace

Source::Source(std::string content) : content_(std::move(content)) {
  int line = 1;
  bool is_in_directive = false;
  for (std::size_t begin = 0; begin < content_.size();) {
    const std::string_view rest = std::string_view(content_).substr(begin);
    std::size_t length = blank_length(rest);
    if (length == 0 && std::isspace(static_cast<unsigned char>(rest[0])) != 0) {
      length = 1;
      is_in_directive &= rest[0] != '\n';
    } else if (length == 0) {
      length = token_length(rest);
      is_in_directive ? void(tokens_.back().end = begin + length)
                      : tokens_.push_back({begin, begin + length, line});
      is_in_directive |= rest[0] == '#';
    }
    line += static_cast<int>(std::ranges::count(rest.substr(0, length), '\n'));
    begin += length;
  }
}

std::string_view Source::operator[](std::size_t position) const {
  return position < size() ? std::string_view(content_).substr(
                                 token(position).begin, token(position).end - token(position).begin)
                           : std::string_view();
}

std::string Source::text_of(std::size_t first, std::size_t last) const {
  return content_.substr(token(first).begin, token(last).end - token(first).begin);
}

bool Source::is_word(std::size_t position) const {
  return position < size() && is_in_name((*this)[position][0]);
}

bool Source::is_directive(std::size_t position) const {
  return (*this)[position].starts_with('#');
}

bool Source::starts_line(std::size_t position) const {
  const std::size_t start = token(position).begin - indentation_at(position).size();
  return start == 0 || content_[start - 1] == '\n';
}

bool Source::spans(std::size_t first, std::size_t last, int line) const {
  return token(first).line <= line && line <= token(last).line;
}

std::optional<std::size_t> Source::partner_of(std::size_t position) const {
  constexpr std::string_view brackets = "([{<>}])";
  const std::string_view own = (*this)[position];
  const std::size_t kind = own.size() == 1 ? brackets.find(own) : std::string_view::npos;
  if (kind == std::string_view::npos) {
    return std::nullopt;
  }
  const std::string_view partner = brackets.substr(brackets.size() - 1 - kind, 1);
  const bool opens = kind < brackets.size() / 2;
  const bool is_angle = own == "<" || own == ">";
  for (int depth = 0; position < size(); opens ? ++position : --position) {
    const std::string_view one = (*this)[position];
    if (depth += one == own ? 1 : one == partner ? -1 : 0; depth == 0) {
      return position;
    }
    // An angle may be a comparison, and pairs only within its own brackets and statement.
    if (is_angle && one == (opens ? "(" : ")")) {
      position = partner_of(position).value_or(size());
    } else if (is_angle && (one == ";" || one == "(" || one == ")")) {
      break;
    }
  }
  return std::nullopt;
}

std::string Source::indentation_at(std::size_t position) const {
  const std::size_t start = content_.rfind('\n', token(position).begin) + 1;
  return content_.substr(start, content_.find_first_not_of(" \t", start) - start);
}

std::string Source::indentation_step() const {
  for (std::size_t position = 1; position < size(); ++position) {
    if ((*this)[position - 1] == "{" && starts_line(position) && (*this)[position] != "}") {
      const std::string outer = indentation_at(position - 1);
      if (const std::string inner = indentation_at(position);
          inner.size() > outer.size() && inner.starts_with(outer)) {
        return inner.substr(outer.size());
      }
    }
  }
  return "  ";
}

std::string Source::line_end() const {
  const std::size_t first = content_.find('\n');
  return first != std::string::npos && first > 0 && content_[first - 1] == '\r' ? "\r\n" : "\n";
}

}  // namespace smfit::tuning

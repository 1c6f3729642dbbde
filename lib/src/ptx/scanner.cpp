#include "ptx/scanner.hpp"

#include <algorithm>
#include <charconv>

#include <smfit/error.hpp>

namespace smfit::ptx {
namespace {

bool is_word_letter(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
         (letter >= '0' && letter <= '9') || letter == '_' || letter == '$' || letter == '%' ||
         letter == '.';
}

std::size_t length_through(std::string_view text, std::string_view end, std::size_t from) {
  const std::size_t at = text.find(end, from);
  return at == std::string_view::npos ? text.size() : at + end.size();
}

/// Of the comment or string that the text starts with, or 0.
std::size_t inert_length(std::string_view text) {
  if (text.starts_with("//")) {
    return length_through(text, "\n", 2);
  }
  if (text.starts_with("/*")) {
    return length_through(text, "*/", 2);
  }
  return text.starts_with('"') ? length_through(text, "\"", 1) : 0;
}

}  // namespace

std::string_view Scanner::next() {
  while (!rest_.empty()) {
    const bool is_space = static_cast<unsigned char>(rest_[0]) <= ' ';
    const std::size_t skipped = is_space ? 1 : rest_[0] == '/' ? inert_length(rest_) : 0;
    if (skipped == 0) {
      break;
    }
    rest_.remove_prefix(skipped);
  }
  std::size_t length = 0;
  while (length < rest_.size() &&
         (is_word_letter(rest_[length]) || rest_.substr(length).starts_with("::"))) {
    length += rest_[length] == ':' ? 2U : 1U;
  }
  const std::string_view word =
      rest_.substr(0, length > 0 ? length : std::max<std::size_t>(inert_length(rest_), 1));
  rest_.remove_prefix(word.size());
  return word;
}

std::vector<std::string_view> Scanner::rest_of_line() {
  const std::size_t length = length_through(rest_, "\n", 0);
  Scanner line(rest_.substr(0, length));
  rest_.remove_prefix(length);
  std::vector<std::string_view> words;
  for (std::string_view word = line.next(); !word.empty(); word = line.next()) {
    words.push_back(word);
  }
  return words;
}

std::string_view Scanner::skip_braces() {
  std::size_t depth = 1;
  for (std::size_t at = 0; at < rest_.size(); ++at) {
    const char letter = rest_[at];
    if (letter == '/' || letter == '"') {
      at += std::max<std::size_t>(inert_length(rest_.substr(at)), 1) - 1;
    } else if (letter == '{') {
      ++depth;
    } else if (letter == '}' && --depth == 0) {
      const std::string_view inside = rest_.substr(0, at);
      rest_.remove_prefix(at + 1);
      return inside;
    }
  }
  throw InputError("a brace is never closed");
}

std::optional<std::uint64_t> parse_constant(std::string_view word) {
  if (word.empty() || word[0] < '0' || word[0] > '9') {
    return std::nullopt;
  }
  const bool is_hex = word.size() > 2 && word[0] == '0' &&
                      std::string_view("xXfFdD").find(word[1]) != std::string_view::npos;
  const bool is_binary = word.starts_with("0b") || word.starts_with("0B");
  std::uint64_t bits = 0;
  std::from_chars(word.data() + (is_hex || is_binary ? 2 : 0), word.data() + word.size(), bits,
                  is_hex           ? 16
                  : is_binary      ? 2
                  : word[0] == '0' ? 8
                                   : 10);
  return bits;
}

std::vector<Words> split_at_commas(Words words) {
  std::vector<Words> parts;
  std::size_t start = 0;
  int depth = 0;
  for (std::size_t at = 0; at < words.size(); ++at) {
    const char mark = words[at][0];
    depth += (mark == '[' || mark == '{' || mark == '(' ? 1 : 0) -
             (mark == ']' || mark == '}' || mark == ')' ? 1 : 0);
    if (mark == ',' && depth == 0) {
      parts.push_back(words.subspan(start, at - start));
      start = at + 1;
    }
  }
  if (start < words.size()) {
    parts.push_back(words.subspan(start));
  }
  return parts;
}

}  // namespace smfit::ptx

// A C++ source file as tokens: enough to find a launch or a kernel, and nothing of what they mean.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace smfit::tuning {

/// A word, a literal, one mark such as `<`, or a whole preprocessor directive. Comments are none.
struct Token {
  std::size_t begin = 0;
  std::size_t end = 0;
  int line = 0;  ///< counted from 1
};

/// Replaces the bytes from `begin` and before `end`.
struct Edit {
  std::size_t begin = 0;
  std::size_t end = 0;
  std::string text;
};

/// Positions are those of tokens. One that is out of range, on either side, is an empty token.
class Source {
 public:
  explicit Source(std::string content);

  [[nodiscard]] const std::string& content() const { return content_; }
  [[nodiscard]] std::size_t size() const { return tokens_.size(); }
  [[nodiscard]] const Token& token(std::size_t position) const { return tokens_.at(position); }
  [[nodiscard]] std::string_view operator[](std::size_t position) const;
  /// From the start of one token to the end of another, with all between them.
  [[nodiscard]] std::string text_of(std::size_t first, std::size_t last) const;
  [[nodiscard]] bool is_word(std::size_t position) const;
  [[nodiscard]] bool is_directive(std::size_t position) const;
  [[nodiscard]] bool starts_line(std::size_t position) const;
  [[nodiscard]] bool spans(std::size_t first, std::size_t last, int line) const;
  /// The bracket, of any of the four kinds, that pairs with this one.
  [[nodiscard]] std::optional<std::size_t> partner_of(std::size_t position) const;

  /// Of the line that a token starts on.
  [[nodiscard]] std::string indentation_at(std::size_t position) const;
  /// What the file indents a block by.
  [[nodiscard]] std::string indentation_step() const;
  [[nodiscard]] std::string line_end() const;

 private:
  std::string content_;
  std::vector<Token> tokens_;
};

}  // namespace smfit::tuning

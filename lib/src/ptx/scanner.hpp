// PTX text as statements of words.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace smfit::ptx {

using Words = std::span<const std::string_view>;

class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  /// A name, number, string or mark; empty at the end.
  std::string_view next();
  [[nodiscard]] std::string_view peek() const { return Scanner(*this).next(); }
  /// The rest of a directive that has no semicolon, such as .loc.
  std::vector<std::string_view> rest_of_line();
  /// After a '{', all up to the '}' that closes it. Throws InputError if none does.
  std::string_view skip_braces();

 private:
  std::string_view rest_;
};

/// The bits of an integer, or of a float as 0f... or 0d...; absent for a name.
[[nodiscard]] std::optional<std::uint64_t> parse_constant(std::string_view word);

/// Splits at the commas outside any brackets.
[[nodiscard]] std::vector<Words> split_at_commas(Words words);

}  // namespace smfit::ptx

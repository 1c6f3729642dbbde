#include "tune/same_text.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <vector>

#include <fmt/format.h>

#include "support/text.hpp"

namespace smfit::tuning {
namespace {

struct TextLine {
  std::string_view whole;
  std::vector<std::string_view> numbers;  ///< each word that has a digit
};

/// By a line's other words.
using LinesByWording = std::map<std::string, std::vector<TextLine>>;

bool is_in_word(unsigned char letter) {
  return std::isalnum(letter) != 0 || letter == '.' || letter == '-' || letter == '+';
}

LinesByWording lines_of(std::string_view content) {
  LinesByWording lines;
  while (!content.empty()) {
    TextLine line{text::trimmed(text::take_until(content, '\n'))};
    std::string wording;
    for (std::string_view rest = line.whole; !rest.empty();) {
      const std::string_view word(rest.begin(), std::ranges::find_if_not(rest, is_in_word));
      rest.remove_prefix(std::min(word.size() + 1, rest.size()));
      if (word.find_first_of("0123456789") != std::string_view::npos) {
        line.numbers.push_back(word);
        wording += " #";
      } else if (!text::trimmed(word, ".-+").empty()) {
        wording += " " + std::string(word);
      }
    }
    if (!wording.empty()) {
      lines[wording].push_back(std::move(line));
    }
  }
  return lines;
}

/// A time that is printed with few digits can be the same in two runs by chance.
bool tells_of_time(const std::string& wording) {
  const std::string words = text::lower_case(wording) + " ";
  constexpr std::array signs{"time", "elapsed", " s ",   " ms ",      " us ",      " ns ",
                             "sec",  "flop",    "speed", "bandwidth", "throughput"};
  return std::ranges::any_of(signs, [&](const char* sign) { return text::contains(words, sign); });
}

/// Whole numbers must be equal. Others may also differ in their last digit.
bool are_close_numbers(std::string_view a, std::string_view b, double tolerance) {
  const auto value_of = [](std::string_view word) {
    double value = std::nan("");
    const char* const end = std::to_address(word.end());
    return std::from_chars(std::to_address(word.begin()), end, value).ptr == end ? value
                                                                                 : std::nan("");
  };
  const std::size_t point = a.find('.');
  if (a == b || point == std::string_view::npos || tolerance == 0) {
    return a == b;
  }
  const double last_digit = a.find_first_of("eE") == std::string_view::npos
                                ? std::pow(10.0, -static_cast<double>(a.size() - point - 1))
                                : 0;
  return std::abs(value_of(a) - value_of(b)) <=
         std::max(1.5 * last_digit, tolerance * std::max(std::abs(value_of(a)), 1.0));
}

std::string shown(const TextLine& line) {
  return fmt::format("\"{:.80}\"", text::plain_ascii(line.whole));
}

bool are_same_lines(const std::vector<TextLine>& a, const std::vector<TextLine>& b) {
  const auto sorted = [](const std::vector<TextLine>& lines) {
    std::vector<std::string_view> texts;
    std::ranges::transform(lines, std::back_inserter(texts), &TextLine::whole);
    std::ranges::sort(texts);
    return texts;
  };
  return sorted(a) == sorted(b);
}

/// All have equally many lines of this wording.
std::string number_difference(std::span<LinesByWording> plain, const std::string& wording,
                              const std::vector<TextLine>& found, double tolerance) {
  const std::vector<TextLine>& expected = plain[0][wording];
  for (std::size_t line = 0; line < found.size(); ++line) {
    for (std::size_t index = 0; index < found[line].numbers.size(); ++index) {
      const std::string_view number = expected[line].numbers.at(index);
      const bool is_steady = std::ranges::all_of(plain, [&](LinesByWording& other) {
        return other[wording][line].numbers.at(index) == number;
      });
      if (is_steady && !are_close_numbers(number, found[line].numbers[index], tolerance)) {
        return fmt::format("has {} in place of {}", shown(found[line]), shown(expected[line]));
      }
    }
  }
  return "";
}

std::string line_difference(std::vector<LinesByWording> plain, LinesByWording found,
                            std::optional<double> tolerance) {
  const bool has_steady_words = std::ranges::all_of(plain, [&](const LinesByWording& other) {
    const auto wording_of = [](const auto& entry) { return entry.first; };
    return std::ranges::equal(other, plain[0], {}, wording_of, wording_of);
  });
  for (const auto& [wording, lines] : found) {
    if (has_steady_words && !plain[0].contains(wording)) {
      return "has " + shown(lines[0]);
    }
  }
  for (const auto& entry : plain[0]) {
    const std::string& wording = entry.first;
    const std::vector<TextLine>& lines = entry.second;
    const std::vector<TextLine>& own = found[wording];
    if (std::ranges::any_of(
            plain, [&](LinesByWording& other) { return other[wording].size() != lines.size(); })) {
      continue;
    }
    if (own.size() != lines.size()) {
      return fmt::format("has {} like {}, against {}", text::count(std::ssize(own), "line"),
                         shown(lines[0]), lines.size());
    }
    if (tolerance && !tells_of_time(wording) && !are_same_lines(lines, own)) {
      if (std::string difference = number_difference(plain, wording, own, *tolerance);
          !difference.empty()) {
        return difference;
      }
    }
  }
  return "";
}

}  // namespace

std::string text_difference(std::span<const Texts* const> plain, const Texts& found,
                            std::optional<double> tolerance) {
  for (const auto& entry : *plain.front()) {
    const std::string& name = entry.first;
    // A file whose name has a date or a setting in it has nothing to be compared with.
    const auto own = found.find(name);
    if (own == found.end() || own->second == entry.second ||
        !std::ranges::all_of(plain, [&](const Texts* texts) { return texts->contains(name); })) {
      continue;
    }
    std::vector<LinesByWording> expected;
    std::ranges::transform(plain, std::back_inserter(expected),
                           [&](const Texts* texts) { return lines_of(texts->at(name)); });
    if (const std::string difference =
            line_difference(std::move(expected), lines_of(own->second), tolerance);
        !difference.empty()) {
      return fmt::format("{} {}", name, difference);
    }
  }
  return "";
}

}  // namespace smfit::tuning

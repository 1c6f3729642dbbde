// The parts of a name that change although the kernel does not.
#include <algorithm>
#include <array>
#include <charconv>
#include <optional>

#include "kernels/names.hpp"

namespace smfit::inspect {
namespace {

constexpr std::string_view decimal_digits = "0123456789";
/// Each goes on "<hash>_<length>_<source file>_<hash or function>".
constexpr std::array<std::string_view, 2> linkage_tags{"_INTERNAL_", "_GLOBAL__N__"};
/// Each goes on with a digit.
constexpr std::array<std::string_view, 5> version_tags{"CUB_", "THRUST_", "_V_", "Policy", "__"};

bool is_identifier_letter(char letter) {
  return letter == '_' || std::isalnum(static_cast<unsigned char>(letter)) != 0;
}

/// Takes the number that `text` starts with; 0 if there is none.
std::size_t take_number(std::string_view& text) {
  std::size_t number = 0;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), number).ptr;
  text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  return number;
}

/// The tag that an identifier consists of, without its figures.
std::optional<std::string_view> tag_of(std::string_view identifier) {
  for (const std::string_view tag : linkage_tags) {
    if (identifier.starts_with(tag)) {
      return tag;
    }
  }
  for (const std::string_view tag : version_tags) {
    const std::string_view rest = identifier.substr(std::min(tag.size(), identifier.size()));
    // CUB's Policy900 and Policy1000 name the newest target that it is tuned for.
    const std::size_t fewest_digits = tag == "__" ? 1 : 3;
    if (identifier.starts_with(tag) &&
        std::min(rest.find_first_not_of(decimal_digits), rest.size()) >= fewest_digits &&
        rest.find_first_not_of("0123456789_SMNVHPC") == std::string_view::npos) {
      return tag;
    }
  }
  return std::nullopt;
}

/// Takes the identifier that `rest` starts with: in a mangled name, one that follows its length.
std::string_view take_identifier(std::string_view& rest, bool is_mangled) {
  const std::size_t length =
      is_mangled ? take_number(rest)
                 : static_cast<std::size_t>(std::ranges::find_if_not(rest, is_identifier_letter) -
                                            rest.begin());
  const std::string_view identifier = rest.substr(0, length);
  rest.remove_prefix(identifier.size());
  return identifier;
}

}  // namespace

std::string without_build_tags(std::string_view name) {
  const bool is_mangled = name.starts_with("_Z");
  std::string stable;
  while (!name.empty()) {
    // Not every number in a mangled name is a length, so each digit is tried as the start of one.
    std::string_view rest = name;
    const std::string_view identifier = take_identifier(rest, is_mangled);
    const std::optional<std::string_view> tag = tag_of(identifier);
    if (!tag) {
      const std::size_t kept = is_mangled ? 1 : std::max<std::size_t>(identifier.size(), 1);
      stable += name.substr(0, kept);
      name.remove_prefix(kept);
    } else if (tag != "Policy" && (is_mangled || rest.starts_with("::"))) {
      name = rest.substr(is_mangled ? 0 : 2);  // older releases have no such namespace
    } else {
      stable += *tag;
      name = rest;
    }
  }
  return stable;
}

std::string without_lambda_numbers(std::string_view name) {
  // Mangled, the second lambda of its kind is "Ul<parameters>E0_".
  const bool is_mangled = name.starts_with("_Z") && name.find("Ul") != std::string_view::npos;
  std::string unnumbered;
  while (!name.empty()) {
    unnumbered += name[0];
    name.remove_prefix(1);
    const std::string_view rest =
        name.substr(std::min(name.find_first_not_of(decimal_digits), name.size()));
    if (is_mangled ? unnumbered.ends_with('E') && rest.starts_with('_')
                   : unnumbered.ends_with(")#")) {
      name = rest;
    }
  }
  return unnumbered;
}

std::string without_template_values(std::string_view demangled) {
  std::string kept;
  for (std::string_view rest = without_signature(demangled); !rest.empty();) {
    const std::string_view word = take_identifier(rest, false);
    if (word.empty()) {
      kept += rest.substr(0, rest[0] == '-' ? 0 : 1);
      rest.remove_prefix(1);
    } else if (word != "true" && word != "false" &&
               decimal_digits.find(word[0]) == std::string_view::npos) {
      kept += word;
    }
  }
  return kept;
}

std::string_view recorded_source(std::string_view mangled) {
  constexpr std::size_t hash_length = 9;
  for (const std::string_view tag : linkage_tags) {
    if (const std::size_t at = mangled.find(tag); at != std::string_view::npos) {
      std::string_view rest =
          mangled.substr(std::min(at + tag.size() + hash_length, mangled.size()));
      const std::size_t length = take_number(rest);
      return rest.substr(std::min<std::size_t>(rest.size(), 1), length);
    }
  }
  return {};
}

}  // namespace smfit::inspect

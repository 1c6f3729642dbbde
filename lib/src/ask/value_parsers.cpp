#include <algorithm>
#include <charconv>
#include <cmath>
#include <sstream>

#include <fmt/format.h>

#include <smfit/core/arithmetic.hpp>
#include <smfit/error.hpp>
#include <smfit/options.hpp>

#include "model/rules.hpp"
#include "support/text.hpp"

namespace smfit {
namespace {

constexpr std::string_view decimal_digits = "0123456789";

using text::replaced;
using text::trimmed;

bool is_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of(decimal_digits) == std::string_view::npos;
}

/// "1,120,000", which could also be three dimensions.
bool has_thousands_separators(std::string_view text) {
  const std::vector<std::string> groups = text::split(text, ',');
  return groups.size() > 1 && groups.front().size() <= 3 &&
         std::ranges::all_of(groups, is_digits) &&
         std::all_of(groups.begin() + 1, groups.end(),
                     [](const std::string& group) { return group.size() == 3; });
}

/// "1e6" as its digits. Throws InputError for "1M", which has two readings.
std::string in_plain_digits(std::string_view part) {
  const std::size_t letter = std::min(part.find_first_not_of(".0123456789"), part.size());
  const std::string_view suffix = trimmed(part.substr(letter));
  std::string_view fraction = part.substr(0, letter);
  const std::string_view whole = text::take_until(fraction, '.');
  if (is_digits(whole) && suffix.size() == 1 && text::contains("kmg", suffix)) {
    const auto power = static_cast<double>(std::string_view("kmg").find(suffix) + 1);
    const double number = std::strtod(std::string(part).c_str(), nullptr);
    throw InputError(fmt::format("'{}' could be {:.0f} or {:.0f}; write the one that you mean",
                                 part, number * std::pow(1000, power),
                                 number * std::pow(1024, power)));
  }
  const std::string_view exponent =
      suffix.substr(std::min<std::size_t>(suffix.starts_with("e+") ? 2 : 1, suffix.size()));
  if (!is_digits(whole) || !suffix.starts_with('e') || !is_digits(exponent) ||
      exponent.size() > 2 || std::stoul(std::string(exponent)) < fraction.size()) {
    return std::string(part);
  }
  return fmt::format("{}{}{}", whole, fraction,
                     std::string(std::stoul(std::string(exponent)) - fraction.size(), '0'));
}

Dim3 parse_extents(const std::string& joined, char separator, std::string_view typed,
                   bool may_be_empty) {
  std::vector<std::string> parts = text::split(joined, separator);
  std::ranges::transform(parts, parts.begin(),
                         [](const std::string& part) { return in_plain_digits(trimmed(part)); });
  const auto is_number = [](const std::string& part) {
    return is_digits(trimmed(part).substr(trimmed(part).starts_with('-') ? 1 : 0));
  };
  if (parts.empty() || parts.size() > 3 || !std::ranges::all_of(parts, is_number)) {
    throw InputError(
        fmt::format("'{}' is not one to three whole numbers, such as 256, 32x8 or 32,8,1", typed));
  }
  const auto extent = [&](std::size_t index) {
    if (index < parts.size() && !may_be_empty && trimmed(parts[index], " 0").empty()) {
      throw InputError(fmt::format("{} is too small: the least is 1. {}", trimmed(parts[index]),
                                   zero_extent_hint));
    }
    return index < parts.size() ? parse_whole(parts[index], may_be_empty ? 0 : 1, INT64_MAX - 1)
                                : 1;
  };
  const Dim3 extents{extent(0), extent(1), extent(2)};
  if (volume(extents) == INT64_MAX) {
    throw InputError(fmt::format("the product of '{}' overflows 64 bits", typed));
  }
  return extents;
}

struct ByteUnit {
  std::int64_t bytes = 1;
  std::int64_t bytes_if_thousands = 1;
};

/// Nsight's Kbyte is 1,000, and KiB 1,024. K and KB are taken as the latter.
std::optional<ByteUnit> byte_unit(std::string_view unit) {
  unit.remove_suffix(unit.ends_with("/block") ? std::string_view("/block").size() : 0);
  const std::size_t power = unit.empty() ? 0 : std::string_view("kmg").find(unit[0]) + 1;
  const std::int64_t binary = std::int64_t{1} << (10 * power);
  const std::int64_t decimal = std::llround(std::pow(1000, power));
  unit.remove_prefix(power > 0 ? 1 : 0);
  if (unit == "byte" || unit == "bytes") {
    return ByteUnit{decimal, decimal};
  }
  if (unit == "ib" && power > 0) {
    return ByteUnit{binary, binary};
  }
  return unit.empty() || unit == "b" ? std::optional(ByteUnit{binary, decimal}) : std::nullopt;
}

std::int64_t bytes_in(std::string_view text, std::int64_t ByteUnit::* reading) {
  const std::string typed = text::lower_case(trimmed(text));
  if (typed.starts_with('-')) {
    throw InputError(fmt::format("'{}' is negative", text));
  }
  const bool is_hex = typed.starts_with("0x");
  const std::size_t unit_at = std::min(is_hex ? typed.find_first_not_of("0123456789abcdef", 2)
                                              : typed.find_first_not_of(",.0123456789"),
                                       typed.size());
  const std::optional<ByteUnit> unit = byte_unit(trimmed(std::string_view(typed).substr(unit_at)));
  const std::vector<std::string> parts = text::split(typed.substr(0, unit_at), '.');
  constexpr std::size_t most_decimals = 9;
  // "1,024 K" is a thousand K in one country, and one in another.
  const auto is_whole = [&](const std::string& part) {
    return is_hex || is_digits(part) || (unit->bytes == 1 && has_thousands_separators(part));
  };
  if (!unit || parts.empty() || parts.size() > 2 || !is_whole(parts[0]) ||
      (parts.size() == 2 && (!is_digits(parts[1]) || parts[1].size() > most_decimals))) {
    throw InputError(fmt::format("'{}' is not a size, such as 4096, 16K or 1.5MiB", text));
  }
  const std::int64_t unit_bytes = *unit.*reading;
  const std::int64_t whole_bytes =
      parse_whole(parts[0], 0, INT64_MAX / unit->bytes - 1) * unit_bytes;
  if (parts.size() == 1) {
    return whole_bytes;
  }
  const std::int64_t numerator = std::stoll(parts[1]) * unit_bytes;
  const std::int64_t denominator = std::stoll("1" + std::string(parts[1].size(), '0'));
  if (unit_bytes == 1 && (numerator != 0 || parts[1].size() == 3)) {
    throw InputError(fmt::format("'{}' is not a whole number of bytes", text));
  }
  const std::int64_t bytes = whole_bytes + (numerator + denominator / 2) / denominator;
  // Nsight rounds to 10 bytes, which can lift a size that fits just past its limit.
  constexpr std::int64_t limit_unit_bytes = 128;
  const bool is_from_nsight = unit->bytes == 1000 && parts[1].size() == 2;
  return is_from_nsight && bytes % limit_unit_bytes <= 5 ? bytes - bytes % limit_unit_bytes : bytes;
}

[[noreturn]] void refuse_two_readings(std::string_view typed, std::string_view one_number,
                                      std::string_view dimensions) {
  throw InputError(fmt::format(
      "'{}' could be the one number {} or the dimensions {}; write the one that you mean", typed,
      one_number, dimensions));
}

Dim3 dims_in(std::string_view text, bool may_be_empty) {
  std::string typed = replaced(text::lower_case(trimmed(text)), "\u00d7", "x");
  if (typed.find('*') != std::string::npos) {
    const Dim3 factors = parse_extents(typed, '*', text, may_be_empty);
    refuse_two_readings(text, std::to_string(volume(factors)),
                        replaced(replaced(typed, " ", ""), "*", "x"));
  }
  if (has_thousands_separators(typed) && text::contains(typed, ",0")) {
    typed = replaced(typed, ",", "");  // no dimension starts with 0
  } else if (has_thousands_separators(typed)) {
    refuse_two_readings(text, replaced(typed, ",", ""), replaced(typed, ",", "x"));
  }
  typed.erase(0, typed.starts_with("dim3(") ? 4 : 0);
  if ((typed.starts_with('(') && typed.ends_with(')')) ||
      (typed.starts_with('[') && typed.ends_with(']'))) {
    typed = typed.substr(1, typed.size() - 2);
  }
  if (typed.find_first_of(",x") == std::string::npos && typed != trimmed(text)) {
    return parse_extents(std::string(trimmed(typed)), ' ', text,
                         may_be_empty);  // only within brackets
  }
  return parse_extents(typed, text::contains(typed, ",") ? ',' : 'x', text, may_be_empty);
}

}  // namespace

std::int64_t parse_whole(std::string_view text, std::int64_t least, std::int64_t most) {
  text = trimmed(text);
  const bool is_hex = text.starts_with("0x") && !text::contains(text, "-");
  const std::string digits = has_thousands_separators(text)
                                 ? replaced(text, ",", "")
                                 : std::string(text.substr(is_hex ? 2 : 0));
  std::int64_t value = 0;
  const auto [end, error] =
      std::from_chars(digits.data(), digits.data() + digits.size(), value, is_hex ? 16 : 10);
  if (end != digits.data() + digits.size() || digits.empty()) {
    throw InputError(fmt::format("'{}' is not a whole number in plain digits", text));
  }
  if (text.starts_with('-') ? error != std::errc{} || value < least
                            : error == std::errc{} && value < least) {
    throw InputError(fmt::format("{} is too small: the least is {}", text, least));
  }
  if (error != std::errc{} || value > most) {
    throw InputError(fmt::format("{} is too large: the most is {}", text, text::number(most)));
  }
  return value;
}

std::int64_t parse_bytes(std::string_view text) {
  return bytes_in(text, &ByteUnit::bytes);
}

std::int64_t parse_bytes_in_thousands(std::string_view text) {
  return bytes_in(text, &ByteUnit::bytes_if_thousands);
}

Dim3 parse_dims(std::string_view text) {
  return dims_in(text, false);
}

Dim3 parse_grid(std::string_view text) {
  return dims_in(text, true);
}

std::vector<Argument> parse_kernel_arguments(std::string_view text) {
  std::vector<Argument> arguments;
  for (const std::string& part : text::split(parse_text(std::string(text)), ',')) {
    const std::string_view typed = trimmed(part);
    const auto reads_as = [&](auto& number, std::string_view suffix) {
      std::istringstream in(std::string(
          typed.substr(0, typed.size() - (typed.ends_with(suffix) ? suffix.size() : 0))));
      in.imbue(std::locale::classic());
      return in >> number && in.eof();
    };
    const auto reads_typed = [&](auto number, std::initializer_list<int> widths) {
      return std::ranges::any_of(widths, [&](int bits) {
        const std::string suffix =
            fmt::format("{}{}", std::is_integral_v<decltype(number)> ? 'i' : 'f', bits);
        const bool is_read = typed.ends_with(suffix) && reads_as(number, suffix);
        is_read ? void(arguments.emplace_back(TypedNumber{number, bits / 8})) : void();
        return is_read;
      });
    };
    if (reads_typed(std::int64_t{}, {8, 16, 32, 64}) || reads_typed(0.0, {32, 64})) {
      continue;
    }
    if (typed == "_") {
      arguments.emplace_back();
    } else if (std::int64_t whole = 0; reads_as(whole, "u")) {
      arguments.emplace_back(whole);
    } else if (double real = 0; reads_as(real, "f") && std::isfinite(real)) {
      arguments.emplace_back(real);
    } else if (!typed.empty() && is_digits(typed.substr(0, 1)) &&
               std::string_view("bBkKmMgG").find(typed.back()) != std::string_view::npos) {
      arguments.emplace_back(Buffer{parse_bytes(typed)});
    } else {
      throw InputError(
          fmt::format("argument {} is '{}', which is not a number, _ or a size such as 64MiB",
                      arguments.size() + 1, typed));
    }
  }
  return arguments;
}

std::string parse_text(const std::string& text) {
  if (text.empty()) {
    throw InputError("the value is empty");
  }
  return text;
}

std::size_t parse_choice(std::string_view text, std::string_view choices) {
  const std::vector<std::string> names = text::split(choices, '|');
  const auto found = std::ranges::find(names, text::lower_case(trimmed(text)));
  if (found == names.end()) {
    throw InputError(fmt::format("'{}' is not {}", text, text::list(names, "or")));
  }
  return static_cast<std::size_t>(found - names.begin());
}

std::string nearest_word(const std::vector<std::string_view>& known, std::string_view typed) {
  return std::string(text::nearest(known, typed));
}

std::string_view name(CachePreference preference) {
  switch (preference) {
    case CachePreference::none: return "none";
    case CachePreference::shared: return "shared";
    case CachePreference::l1: return "l1";
    case CachePreference::equal: return "equal";
  }
  return {};
}

std::string_view name(PartitionedCaching caching) {
  switch (caching) {
    case PartitionedCaching::off: return "off";
    case PartitionedCaching::on: return "on";
    case PartitionedCaching::forced: return "forced";
  }
  return {};
}

std::string_view name(Objective objective) {
  return objective == Objective::time ? "time" : "occupancy";
}

std::string_view name(SweepAxis axis) {
  switch (axis) {
    case SweepAxis::block: return "block";
    case SweepAxis::registers: return "regs";
    case SweepAxis::shared_memory: return "smem";
  }
  return {};
}

}  // namespace smfit

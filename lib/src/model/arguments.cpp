#include "model/arguments.hpp"

#include <bit>
#include <cfloat>
#include <cmath>

#include <fmt/format.h>

#include <smfit/error.hpp>

#include "ptx/arithmetic.hpp"
#include "support/text.hpp"

namespace smfit::ptx {
namespace {

FieldUse use_of(const Analysis& analysis, std::size_t parameter) {
  const Parameter& declared = analysis.program.parameters.at(parameter);
  FieldUse use{.is_real = declared.is_real};
  for (std::size_t index = 0; index < analysis.program.fields.size(); ++index) {
    if (analysis.program.fields[index].parameter == parameter && !declared.is_struct) {
      use.is_real |= analysis.indexing.fields[index].is_real;
      use.is_signed |= analysis.indexing.fields[index].is_signed;
      use.is_pointer |= analysis.indexing.fields[index].is_pointer;
    }
  }
  return use;
}

std::vector<std::byte> low_bytes(std::uint64_t bits, int count) {
  const auto bytes = std::bit_cast<std::array<std::byte, 8>>(bits);
  return {bytes.begin(), bytes.begin() + count};
}

std::uint64_t real_bits(double value, int bytes) {
  return bits_of(value, {Kind::real, 8 * bytes});
}

}  // namespace

std::optional<std::string> misreading(const Analysis& analysis, std::size_t parameter,
                                      const Argument& argument) {
  const auto* passed = std::get_if<TypedNumber>(&argument);
  const Parameter& declared = analysis.program.parameters.at(parameter);
  const auto field = std::ranges::find(analysis.program.fields, parameter, &Field::parameter);
  if (passed == nullptr || declared.is_struct || field == analysis.program.fields.end()) {
    return std::nullopt;
  }
  const FieldUse use = use_of(analysis, parameter);
  const auto* whole = std::get_if<std::int64_t>(&passed->value);
  // The driver copies a parameter's own bytes from the start of what it is given.
  bool is_read_right = std::visit([](auto number) { return number == 0; }, passed->value);
  if (whole == nullptr) {
    // PTX may give only the size of a float that the kernel just hands on.
    is_read_right |= passed->bytes == declared.bytes && !use.is_pointer &&
                     (use.is_real || !analysis.flow.deciding_registers[at(field->reg)]);
  } else if (!use.is_real) {
    const auto fits = [&](Kind kind) {
      return as_signed(extended(static_cast<Bits>(*whole), {kind, 8 * declared.bytes})) == *whole;
    };
    is_read_right |= passed->bytes == declared.bytes || fits(Kind::signed_integer) ||
                     (fits(Kind::unsigned_integer) && !use.is_signed);
  }
  if (is_read_right && passed->bytes >= declared.bytes) {
    return std::nullopt;
  }
  const auto type_name = [](bool is_real, int bytes) {
    return fmt::format("{}{}", is_real ? "float" : "int", 8 * bytes);
  };
  return fmt::format(
      "Argument {} is passed as {}, but the kernel reads {}, and nothing converts it. Pass it as "
      "that type",
      parameter + 1, type_name(whole == nullptr, passed->bytes),
      use.is_pointer ? "a pointer" : type_name(use.is_real, declared.bytes));
}

std::vector<std::byte> argument_bytes(const Analysis& analysis, std::size_t parameter,
                                      const Argument& argument) {
  const Parameter& declared = analysis.program.parameters.at(parameter);
  const FieldUse use = use_of(analysis, parameter);
  if (const auto* typed = std::get_if<TypedNumber>(&argument)) {
    const auto* real = std::get_if<double>(&typed->value);
    const std::uint64_t bits =
        real != nullptr ? real_bits(*real, typed->bytes)
                        : static_cast<std::uint64_t>(std::get<std::int64_t>(typed->value));
    return misreading(analysis, parameter, argument) || declared.is_struct || declared.bytes > 8 ||
                   (use.is_pointer && bits != 0)
               ? std::vector<std::byte>()
               : low_bytes(bits, declared.bytes);
  }
  const auto require = [&](bool holds, std::string_view what) {
    if (!holds) {
      throw InputError(fmt::format("--args: argument {} {}", parameter + 1, what));
    }
  };
  if (const auto* bytes = std::get_if<std::vector<std::byte>>(&argument)) {
    require(std::ssize(*bytes) == declared.bytes,
            "must have " + text::count(declared.bytes, "byte"));
    return *bytes;
  }
  const auto* whole = std::get_if<std::int64_t>(&argument);
  const auto* real = std::get_if<double>(&argument);
  if (whole == nullptr && real == nullptr) {
    require(argument.index() == 0 || (declared.bytes == 8 && !use.is_real),
            "is no pointer, so it takes no size");
    return {};
  }
  require(declared.bytes <= 8, "is a struct; give _ for it");
  if (use.is_pointer && whole != nullptr && *whole > UINT32_MAX) {
    return {};  // an address, which tells nothing of its buffer
  }
  require(!use.is_pointer || (whole != nullptr && *whole == 0),
          "is a pointer; give _, or a size such as 64MiB");
  std::uint64_t bits = 0;
  const double value = real != nullptr ? *real : static_cast<double>(*whole);
  if (use.is_real && declared.bytes >= 4) {
    require(declared.bytes == 8 || std::abs(value) <= FLT_MAX, "does not fit a float");
    bits = real_bits(value, declared.bytes);
  } else {
    const double range = std::ldexp(1, 8 * declared.bytes);
    require(value == std::trunc(value), "is a whole number");
    require(value >= -range / 2 && value < std::min(range, 0x1p63),
            "does not fit " + text::count(declared.bytes, "byte"));
    require(value < range / 2 || !use.is_signed,
            fmt::format("does not fit a signed {}-bit integer", 8 * declared.bytes));
    bits = static_cast<std::uint64_t>(whole != nullptr ? *whole : static_cast<std::int64_t>(value));
  }
  return low_bytes(bits, declared.bytes);
}

std::vector<std::vector<std::byte>> field_bytes(const KernelCode& code) {
  check_arguments(code);
  std::vector<std::vector<std::byte>> all;
  for (const Field& field : code.analysis->program.fields) {
    const std::vector<std::byte> bytes =
        code.arguments.empty()
            ? std::vector<std::byte>()
            : argument_bytes(*code.analysis, field.parameter, code.arguments[field.parameter]);
    const std::int64_t end = field.offset + std::min((field.type.bits + 7) / 8, 8);
    all.push_back(end <= std::ssize(bytes)
                      ? std::vector(bytes.begin() + static_cast<std::ptrdiff_t>(field.offset),
                                    bytes.begin() + static_cast<std::ptrdiff_t>(end))
                      : std::vector<std::byte>());
  }
  return all;
}

void check_arguments(const KernelCode& code) {
  if (!code.analysis || code.arguments.empty()) {
    return;
  }
  const auto expected = std::ssize(code.analysis->program.parameters);
  if (std::ssize(code.arguments) != expected) {
    throw InputError(
        fmt::format("--args: the kernel takes {}, not {}; give _ for a pointer or an unknown{}",
                    text::count(expected, "argument"), code.arguments.size(),
                    code.analysis->program.is_of_triton
                        ? ". Triton leaves out each constexpr, None and integer that is 1, and "
                          "adds up to two pointers of its own at the end"
                        : ""));
  }
  for (std::size_t index = 0; index < code.arguments.size(); ++index) {
    static_cast<void>(argument_bytes(*code.analysis, index, code.arguments[index]));
  }
}

}  // namespace smfit::ptx

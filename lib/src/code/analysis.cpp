#include "code/analysis.hpp"

#include <bit>
#include <cfloat>
#include <cmath>

#include <fmt/format.h>

#include <smfit/error.hpp>

#include "ptx/module.hpp"
#include "support/text.hpp"

namespace smfit {

KernelCode read_code(std::string_view ptx_module, std::string_view kernel_name) {
  try {
    auto analysis = std::make_shared<ptx::Analysis>();
    analysis->program = flatten_kernel(ptx::index_module(ptx_module), kernel_name);
    analysis->flow = find_flow(analysis->program);
    analysis->layout = find_layout(analysis->program, analysis->flow);
    analysis->graph = find_graph(analysis->program);
    analysis->shape_use = find_shape_use(analysis->program, analysis->flow);
    analysis->indexing = find_indexing(analysis->program, analysis->flow);
    return {std::move(analysis)};
  } catch (const InputError& error) {
    return {nullptr, fmt::format("Its PTX could not be followed, as {}", error.what())};
  }
}

std::vector<std::byte> ptx::argument_bytes(const Analysis& analysis, std::size_t parameter,
                                           const Argument& argument) {
  const Parameter& declared = analysis.program.parameters.at(parameter);
  FieldUse use{.is_real = declared.is_real};
  for (std::size_t index = 0; index < analysis.program.fields.size(); ++index) {
    if (analysis.program.fields[index].parameter == parameter && !declared.is_struct) {
      use.is_real |= analysis.indexing.fields[index].is_real;
      use.is_signed |= analysis.indexing.fields[index].is_signed;
      use.is_pointer |= analysis.indexing.fields[index].is_pointer;
    }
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
  require(!use.is_pointer || (whole != nullptr && *whole == 0),
          "is a pointer; give _, or a size such as 64MiB");
  std::uint64_t bits = 0;
  const double value = real != nullptr ? *real : static_cast<double>(*whole);
  if (use.is_real && declared.bytes >= 4) {
    require(declared.bytes == 8 || std::abs(value) <= FLT_MAX, "does not fit a float");
    bits = declared.bytes == 8 ? std::bit_cast<std::uint64_t>(value)
                               : std::bit_cast<std::uint32_t>(static_cast<float>(value));
  } else {
    const double range = std::ldexp(1, 8 * declared.bytes);
    require(value == std::trunc(value), "is a whole number");
    require(value >= -range / 2 && value < std::min(range, 0x1p63),
            "does not fit " + text::count(declared.bytes, "byte"));
    require(value < range / 2 || !use.is_signed,
            fmt::format("does not fit a signed {}-bit integer", 8 * declared.bytes));
    bits = static_cast<std::uint64_t>(whole != nullptr ? *whole : static_cast<std::int64_t>(value));
  }
  const auto bytes = std::bit_cast<std::array<std::byte, 8>>(bits);
  return {bytes.begin(), bytes.begin() + declared.bytes};
}

std::vector<std::vector<std::byte>> ptx::field_bytes(const KernelCode& code) {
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

std::vector<std::vector<std::byte>> ptx::deciding_bytes(const KernelCode& code) {
  std::vector<std::vector<std::byte>> all =
      code.analysis ? field_bytes(code) : std::vector<std::vector<std::byte>>();
  for (std::size_t index = 0; index < all.size(); ++index) {
    const Analysis& analysis = *code.analysis;
    if (analysis.indexing.fields[index].is_pointer ||
        !analysis.flow.deciding_registers[at(analysis.program.fields[index].reg)]) {
      all[index].clear();
    }
  }
  return all;
}

void ptx::check_arguments(const KernelCode& code) {
  if (!code.analysis || code.arguments.empty()) {
    return;
  }
  const auto expected = std::ssize(code.analysis->program.parameters);
  if (std::ssize(code.arguments) != expected) {
    throw InputError(
        fmt::format("--args: the kernel takes {}, not {}; give _ for a pointer or an unknown",
                    text::count(expected, "argument"), code.arguments.size()));
  }
  for (std::size_t index = 0; index < code.arguments.size(); ++index) {
    static_cast<void>(argument_bytes(*code.analysis, index, code.arguments[index]));
  }
}

}  // namespace smfit

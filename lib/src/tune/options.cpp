#include <algorithm>
#include <charconv>
#include <cmath>

#include <fmt/format.h>

#include <smfit/tune.hpp>

#include "support/text.hpp"

namespace smfit {
namespace {

TriedValues parse_tried(const std::string& typed) {
  const std::size_t equals = typed.find('=');
  TriedValues tried{std::string(text::trimmed(typed.substr(0, equals)))};
  const auto is_letter = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_';
  };
  if (equals == std::string::npos || tried.name.empty() ||
      std::isdigit(static_cast<unsigned char>(tried.name[0])) != 0 ||
      !std::ranges::all_of(tried.name, is_letter)) {
    throw InputError(
        fmt::format("'{}' is not a variable's name and its values, such as BLOCK=128,256", typed));
  }
  for (const std::string& part : text::split(typed.substr(equals + 1), ',')) {
    const std::string value(text::trimmed(part));
    if (value.empty() || std::ranges::count(tried.values, value) > 0) {
      throw InputError(
          fmt::format("'{}' has {}", typed, value.empty() ? "an empty value" : value + " twice"));
    }
    tried.values.push_back(value);
  }
  if (tried.values.empty()) {
    throw InputError(fmt::format("'{}' has no value", typed));
  }
  return tried;
}

double parse_tolerance(const std::string& typed) {
  double value = -1;
  const char* const last = std::to_address(typed.end());
  if (std::from_chars(typed.data(), last, value).ptr != last || std::isnan(value) || value < 0 ||
      value >= 1) {
    throw InputError(fmt::format("'{}' is not a number from 0 to below 1, such as 1e-3", typed));
  }
  return value;
}

}  // namespace

void add_options(OptionList& list, ProgramOptions& program) {
  list.list("PROGRAM", "PROGRAM", "After --, the program and its arguments", program.command,
            [](const std::string& word) { return word; });
}

void add_options(OptionList& list, TuneQuestion& question) {
  add_options(list, question.program);
  list.list("--kernel", "PATTERN", "Only kernels whose name has or matches this; repeat for more",
            question.patterns, parse_text);
  list.option("--tolerance", "X",
              "How far floats may differ, relatively (default 1e-3); other types follow from it",
              question.tolerance, parse_tolerance);
  list.option("--verify", "COMMAND",
              "Your own test: a shell command whose status says if a whole run was right",
              question.verify_command, parse_text);
  list.list("--devices", "FILE", "Add or replace GPUs from a device file", question.device_files,
            [](const std::string& path) { return Input{parse_text(path)}; });
  list.group = "Constants of the build";
  list.list("--try", "NAME=V1,V2",
            "Rebuild with each value; the first is the reference. Repeat for more names",
            question.tried, parse_tried);
  list.option("--build", "COMMAND",
              "The shell command that builds it, with each NAME in its environment",
              question.build_command, parse_text);
  list.option("--max-builds", "N", "Allow so many combinations (default 64)", question.most_builds,
              int_from(1, 100'000));
}

}  // namespace smfit

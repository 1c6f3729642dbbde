#include "read/log_line.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include <fmt/format.h>

#include <smfit/error.hpp>

#include "kernels/target.hpp"
#include "read/limits.hpp"
#include "support/text.hpp"

namespace smfit::inspect {
namespace {

constexpr std::string_view decimal_digits = "0123456789";

using text::trimmed;

std::string_view unquoted(std::string_view text) {
  return trimmed(text, " '\"`:");
}

/// The digits that end the text.
std::string_view trailing_number(std::string_view text) {
  return text.substr(text.find_last_not_of(decimal_digits) + 1);
}

struct FigureUnit {
  std::string_view words;  // without spaces
  std::optional<std::int64_t> LogFigures::* figure;
  std::int64_t most;
};

constexpr std::array<FigureUnit, 10> figure_units{{
    {"registers", &LogFigures::registers, max_registers},
    {"barriers", &LogFigures::barriers, max_barriers_per_block},
    {"bytessmem", &LogFigures::shared_bytes, max_resource_bytes},
    {"byteslmem", &LogFigures::local_bytes, max_resource_bytes},
    {"bytescmem", &LogFigures::constant_bytes, max_resource_bytes},
    {"bytesstackframe", &LogFigures::frame_bytes, max_resource_bytes},
    {"bytescumulativestacksize", &LogFigures::stack_bytes, max_resource_bytes},
    {"stack", &LogFigures::stack_bytes, max_resource_bytes},
    {"bytesspillstores", &LogFigures::spill_store_bytes, max_resource_bytes},
    {"bytesspillloads", &LogFigures::spill_load_bytes, max_resource_bytes},
}};

/// Adds up "48+16", as toolkits for 1.x print it. Nothing if a term is missing or too large.
std::optional<std::int64_t> sum_of_terms(std::string_view terms, std::int64_t most) {
  std::int64_t sum = 0;
  for (std::size_t at = 0; at <= terms.size();) {
    const std::size_t end = std::min(terms.find('+', at), terms.size());
    std::int64_t term = 0;
    if (std::from_chars(terms.data() + at, terms.data() + end, term).ec != std::errc() ||
        term < 0 || term > most - sum) {
      return std::nullopt;
    }
    sum += term;
    at = end + 1;
  }
  return sum;
}

void read_figure(std::string_view item, LogFigures& figures) {
  std::string packed(item);
  std::erase(packed, ' ');
  std::string_view rest = packed;
  if (rest.starts_with("used") || rest.starts_with("Used")) {
    rest.remove_prefix(4);
  }
  const std::string_view terms = rest.substr(0, rest.find_first_not_of("0123456789+-"));
  const std::string_view words = rest.substr(terms.size());
  for (const FigureUnit& unit : figure_units) {
    if (words.starts_with(unit.words)) {
      figures.*unit.figure = sum_of_terms(terms, unit.most);
      if (!(figures.*unit.figure)) {
        throw InputError(
            fmt::format("'{:.60}' is not a count from 0 to {}", trimmed(item), unit.most));
      }
      return;
    }
  }
  // Other items, such as "2 textures", are of no use here.
  figures.cut_off |=
      terms.empty() || std::ranges::any_of(figure_units, [&](const FigureUnit& unit) {
        return unit.words.starts_with(words);
      });
}

LogFigures read_figures(std::string_view list) {
  LogFigures figures;
  for (std::size_t at = 0; at <= list.size();) {
    const std::size_t end = std::min(list.find(',', at), list.size());
    read_figure(list.substr(at, end - at), figures);
    at = end + 1;
  }
  return figures;
}

/// The list that starts with "Used N registers", or nvlink's "used N registers".
std::optional<std::string_view> usage_list(std::string_view text) {
  const std::size_t unit = text.find("registers");
  if (unit == std::string_view::npos) {
    return std::nullopt;
  }
  const std::size_t verb = text.rfind("sed", unit);
  if (verb == std::string_view::npos || verb == 0 || (text[verb - 1] | ' ') != 'u') {
    return std::nullopt;
  }
  const std::string_view count = trimmed(text.substr(verb + 3, unit - verb - 3));
  if (count.empty() || count.find_first_not_of("-0123456789") != std::string_view::npos) {
    return std::nullopt;
  }
  return text.substr(verb - 1);
}

std::optional<std::string_view> frame_list(std::string_view text) {
  const std::size_t unit = text.find(" bytes stack frame");
  if (unit == std::string_view::npos) {
    return std::nullopt;
  }
  return text.substr(unit - trailing_number(text.substr(0, unit)).size());
}

bool has_heading(std::string_view text, std::string_view tool) {
  const std::string_view level = trimmed(text::after(text, tool).value_or(""), " :");
  return level.starts_with("info") || level.starts_with("warning") ||
         text::contains(level, "too much shared data");
}

std::string_view msbuild_project(std::string_view text) {
  const std::size_t mark = text.find('>');
  // A name such as sort<int, 4> also has a digit before the mark.
  if (mark == std::string_view::npos || text.substr(0, mark).find('<') != std::string_view::npos) {
    return {};
  }
  return trailing_number(text.substr(0, mark));
}

/// `sizes` is "(0xc400 bytes, 0xc000 max)", or on 1.x "(0x4008 bytes + 0x10 bytes system, 0x4000
/// max)".
void read_refusal(std::string_view before, std::string_view sizes, LogLine& line) {
  const auto next_size = [&] {
    sizes = text::after(sizes, "0x").value_or("");
    return text::first_number(sizes, max_resource_bytes, 16);
  };
  const bool has_system = text::contains(sizes, "system");
  const std::optional<std::int64_t> own = next_size();
  const std::optional<std::int64_t> system = has_system ? next_size() : 0;
  line.figures.shared_limit_bytes = next_size();
  if (!own || !system || !line.figures.shared_limit_bytes || !text::contains(sizes, "max")) {
    throw InputError("the sizes after 'uses too much shared data' are cut off");
  }
  line.figures.shared_bytes = *own + *system;
  line.kind = LogLineKind::too_much_shared;
  line.name = unquoted(text::after(before, "Entry function").value_or(""));
}

void read_entry(std::string_view rest, LogLine& line) {
  constexpr std::string_view separator = " for ";
  line.kind = LogLineKind::entry;
  line.name = unquoted(rest);
  if (const std::size_t at = rest.rfind(separator); at != std::string_view::npos) {
    line.name = unquoted(rest.substr(0, at));
    line.target = try_parse_target(unquoted(rest.substr(at + separator.size())));
  }
}

}  // namespace

LogLine parse_log_line(std::string_view text) {
  LogLine line;
  line.from_linker = has_heading(text, "nvlink");
  line.from_tool = line.from_linker || has_heading(text, "ptxas");
  line.project = msbuild_project(text);
  if (const auto target = text::after(text, "(target:")) {
    line.target = try_parse_target(trimmed(*target, " )"));
    text = text.substr(0, text.find("(target:"));
  }

  if (const std::size_t at = text.find("uses too much shared data (");
      at != std::string_view::npos) {
    read_refusal(text.substr(0, at), text.substr(at), line);
  } else if (const auto entry = text::after(text, "Compiling entry function")) {
    read_entry(*entry, line);
  } else if (const auto name = text::after(text, "Function properties for")) {
    line.kind = LogLineKind::properties;
    line.name = unquoted(*name);
    line.from_linker |= !line.from_tool && trimmed(*name).ends_with(':');
  } else if (const auto rest = text::after(text, "Stack size for entry function")) {
    line.kind = LogLineKind::unbounded_stack;
    line.name = unquoted(rest->substr(0, rest->rfind("cannot be")));
  } else if (auto named = text::after(text, " for entry ");
             named && text::contains(text, "minnctapersm will be ignored")) {
    line.kind = LogLineKind::ignored_bound;
    line.name = unquoted(text::take_until(*named, ' '));
  } else if (const auto frame = frame_list(text)) {
    line.kind = LogLineKind::frame;
    line.figures = read_figures(*frame);
  } else if (const auto usage = usage_list(text)) {
    line.kind = LogLineKind::usage;
    line.figures = read_figures(*usage);
    line.from_linker |= !line.from_tool && usage->starts_with('u') && line.figures.stack_bytes;
  } else if (line.from_tool && text.find("Compile time") != std::string_view::npos) {
    line.kind = LogLineKind::compile_time;
  } else if (line.from_tool && text.find("gmem") != std::string_view::npos) {
    line.kind = LogLineKind::module_start;
  }
  if (line.name.size() > max_name_bytes) {
    throw InputError(
        fmt::format("a name is longer than the limit of {} characters", max_name_bytes));
  }
  return line;
}

}  // namespace smfit::inspect

#include "read/profiles/nsight_text.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "support/files.hpp"
#include "support/text.hpp"

namespace smfit::inspect {
namespace {

bool is_letter(char letter) {
  return std::isalpha(static_cast<unsigned char>(letter)) != 0;
}

/// "scale(float *) (64, 1, 1)x(256, 1, 1), Context 1, Stream 7, Device 0, CC 8.9". Before 2023 a
/// date stood for the launch and the rest.
std::optional<LaunchFigures> heading_in(std::string_view line) {
  const bool is_summary = text::contains(line, ", Invocations ");
  if (!is_summary && !(text::contains(line, ", Context ") && text::contains(line, ", Stream "))) {
    return std::nullopt;
  }
  LaunchFigures figures;
  for (const auto& [marker, column] :
       {std::pair(", CC ", Column::capability), {", Invocations ", Column::invocations}}) {
    if (auto rest = text::after(line, marker)) {
      figures[column].value = text::trimmed(text::take_until(*rest, ' '), ",");
    }
  }
  std::string_view name =
      line.substr(0, std::min({line.find(", Context "), line.find(", Block Size "),
                               line.find(", Device "), line.find(", Invocations ")}));
  if (const std::size_t cross = name.rfind(")x("); cross != std::string_view::npos) {
    const std::size_t grid = std::min(name.rfind('(', cross), cross);
    figures[Column::grid].value = name.substr(grid, cross + 1 - grid);
    figures[Column::block].value = name.substr(cross + 2);
    name = name.substr(0, grid);
  } else if (!is_summary) {
    name = name.substr(0, name.rfind(", "));
  }
  // The name is indented by two spaces, after whatever a job's log puts first.
  const std::size_t indent = text::trimmed(name).rfind("  ");
  figures[Column::name].value =
      text::trimmed(text::trimmed(name).substr(indent == std::string_view::npos ? 0 : indent));
  return figures;
}

/// What follows a label: "Kbyte/block 1.02", or a summary's minimum, maximum and average. People
/// add remarks after those.
std::optional<Figure> figure_in(std::string_view rest, Column column, bool is_summary) {
  if (rest.starts_with(" (") && text::contains(rest.substr(0, rest.find(')')), "__")) {
    text::take_until(rest, ')');  // the metric's name, under --print-metric-name label-name
  }
  const bool is_in_columns = rest.starts_with("  ");
  Figure figure;
  rest = text::trimmed(rest);
  if (column == Column::gpu_name || text::contains(rest, "(!)") || rest.ends_with("n/a")) {
    return Figure{std::string(rest.ends_with("n/a") ? "n/a" : rest)};
  }
  if (!rest.empty() && (is_letter(rest[0]) || rest[0] == '%')) {
    figure.unit = text::take_until(rest, ' ');
  }
  const std::size_t end = std::min(rest.find_first_not_of("0123456789.,' "), rest.size());
  const bool is_prose = end < rest.size() && is_letter(rest[end]) &&
                        !(is_in_columns && rest.substr(0, end).ends_with(' '));
  rest = text::trimmed(rest.substr(0, end));
  if (is_prose || text::trimmed(rest, ".,'").empty()) {
    return std::nullopt;
  }
  std::vector<std::string> numbers = text::split(rest, ' ');
  std::erase(numbers, "");
  const bool has_three =
      is_summary ? numbers.size() >= 3
                 : numbers.size() == 3 && numbers[0].find_first_of(".,") != std::string::npos;
  figure.value = has_three ? numbers[column == Column::duration ? 2 : 1]
                           : std::string(rest.substr(0, rest.find("  ")));
  return figure;
}

std::optional<std::pair<Column, Figure>> metric_in(std::string_view line, bool is_summary) {
  std::optional<std::pair<Column, Figure>> metric;
  std::size_t metric_at = std::string_view::npos;  // a remark can name another one
  for (const auto& [column, metrics, headings] : column_labels()) {
    for (const std::string_view label : metrics) {
      const std::size_t at = line.find(label);
      if (at >= metric_at || line.substr(at + label.size(), 1) != " ") {
        continue;
      }
      // "Max Cluster Size" is another metric, but a timestamp before the label is no harm.
      const std::string_view before = text::trimmed(line.substr(0, at));
      const std::string_view word = before.substr(before.rfind(' ') + 1);
      if (word.empty() || !std::ranges::all_of(word, is_letter)) {
        if (auto figure = figure_in(line.substr(at + label.size()), column, is_summary)) {
          metric.emplace(column, *std::move(figure));
          metric_at = at;
        }
      }
    }
  }
  return metric;
}

}  // namespace

void NsightText::finish_launch() {
  if (has_heading_ || figures_.contains(Column::registers)) {
    const std::string& name = figures_[Column::name].value;
    located(name.empty() ? "a launch" : fmt::format("{:.80}", name), [&] { tally_.add(figures_); });
  }
  figures_.clear();
}

void NsightText::read(std::string_view line) {
  if (auto heading = heading_in(text::replaced(line, "\t", " "))) {
    finish_launch();
    figures_ = *std::move(heading);
    has_heading_ = true;
  } else if (auto metric =
                 metric_in(text::plain_ascii(line), figures_.contains(Column::invocations))) {
    if (!has_heading_ && metric->first != Column::sm_count && figures_.contains(metric->first)) {
      finish_launch();  // fragments, one after another
    }
    figures_.insert(*std::move(metric));
  }
}

}  // namespace smfit::inspect

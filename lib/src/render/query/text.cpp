#include "support/text.hpp"

#include <utility>

#include <fmt/format.h>

#include "ask/query_arguments.hpp"
#include "devices/names.hpp"
#include "model/resources.hpp"
#include "render/check/wording.hpp"
#include "render/findings.hpp"
#include "render/query/sentences.hpp"
#include "render/table.hpp"

namespace smfit {
namespace {

void print_limits(const Printer& printer, const Occupancy& filled) {
  Table table("lrll");
  bool is_first = true;
  for (const auto& [resource, blocks] : tightest_first(filled.limits)) {
    const bool limits = blocks == filled.blocks_per_sm;
    const char* unit = blocks == 1 ? " block" : " blocks";
    table.add_row({std::string(label(resource)),
                   fmt::format("{}{:7}", blocks, std::exchange(is_first, false) ? unit : ""),
                   limits ? "<- limit" : ""},
                  limits ? Style::bold : Style::plain);
  }
  table.print(printer);
}

void print_failure(const Printer& printer, const QueryResult& result) {
  print_problems(printer, result.report.problems);
  if (result.report.fixed) {
    printer.line();
    printer.line("This launch runs:");
    printer.line("  " + command_line(*result.fixed_arguments));
  }
}

/// Nothing for a refused launch, whose problems say it all.
void print_verdict(const Printer& printer, const QueryResult& result) {
  if (result.report.verdict && result.report.launchable()) {
    const Check found = check_in(result.query, result.report);
    printer.line(verdict_text(found), style_of(found.verdict));
    print_remarks(printer, remarks_on(found));
    printer.line();
  }
}

void print_single(const Printer& printer, const QueryResult& result) {
  const Report& report = result.report;
  print_verdict(printer, result);
  printer.line(title_of(result.device));
  Style style = report.launchable() ? Style::bold : Style::bad;
  for (const std::string& line : verdict_lines(result)) {
    printer.line(line, std::exchange(style, Style::plain));
  }
  if (!report.launchable()) {
    print_failure(printer, result);
    return;
  }
  printer.line();
  print_limits(printer, report.occupancy);
  const std::vector<std::string> cliffs = cliff_lines(result);
  if (!cliffs.empty()) {
    printer.line();
  }
  for (const std::string& line : cliffs) {
    printer.paragraph("", line);
  }
  if (result.bounds_arguments) {
    printer.line("  " + command_line(*result.bounds_arguments));
  }
}

void print_comparison(const Printer& printer, const QueryAnswer& answer) {
  const bool has_grid = answer.results.front().report.grid.has_value();
  Table table("lrrrrrl");
  table.add_heading({"GPU", "occupancy", "blocks/SM", "warps/SM", has_grid ? "waves" : "",
                     has_grid ? "SMs used" : "", "limited by"});
  for (const QueryResult& result : answer.results) {
    const Report& report = result.report;
    const Occupancy& filled = report.occupancy;
    if (!report.launchable()) {
      table.add_row({title_of(result.device), "-", "-", "-", "", "", "cannot launch"}, Style::bad);
      continue;
    }
    table.add_row({title_of(result.device), text::percent(filled.fraction()),
                   std::to_string(filled.blocks_per_sm),
                   fmt::format("{} of {}", filled.warps_per_sm, filled.max_warps_per_sm),
                   report.waves ? fmt::format("{:.2f}", *report.waves) : "",
                   report.sms_used ? std::to_string(*report.sms_used) : "",
                   limiter_text(filled.limits)});
  }
  table.print(printer);
  for (const QueryResult& result : answer.results) {
    if (!result.report.launchable()) {
      printer.line();
      printer.line(title_of(result.device), Style::bold);
      print_failure(printer, result);
    } else if (result.report.verdict) {
      printer.line();
      const Check found = check_in(result.query, result.report);
      printer.line(short_name(result.device) + ": " + verdict_text(found), style_of(found.verdict));
      print_remarks(printer, remarks_on(found));
    }
  }
}

}  // namespace

void write_text(std::ostream& out, const QueryAnswer& answer, const TextLayout& layout) {
  const Printer printer{out, layout};
  if (answer.results.size() == 1) {
    print_single(printer, answer.results.front());
  } else {
    print_comparison(printer, answer);
  }
  QueryAnswer rest = answer;
  for (QueryResult& result : rest.results) {
    result.report.notes = notes_beside_faults(result.report);
  }
  print_notes(printer, rest);
}

}  // namespace smfit

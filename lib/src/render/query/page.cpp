#include "render/charts/page.hpp"

#include <fmt/format.h>

#include "ask/query_arguments.hpp"
#include "devices/names.hpp"
#include "model/resources.hpp"
#include "render/check/wording.hpp"
#include "render/query/sentences.hpp"
#include "render/sweep/chart.hpp"
#include "support/text.hpp"

namespace smfit {
namespace {

std::vector<charts::Bar> limit_bars(const Limits& limits) {
  const std::vector<ResourceLimit> sorted = tightest_first(limits);
  std::vector<charts::Bar> bars;
  bars.reserve(sorted.size());
  for (const auto& [resource, blocks] : sorted) {
    const bool is_limit = blocks == sorted.front().blocks_per_sm;
    bars.push_back({std::string(label(resource)),
                    static_cast<double>(blocks) / sorted.back().blocks_per_sm,
                    fmt::format("{}{}", blocks, is_limit ? " (limit)" : ""), is_limit});
  }
  return bars;
}

void add_result(charts::Page& page, const QueryResult& result) {
  const Report& report = result.report;
  page.heading(title_of(result.device));
  if (report.verdict && report.launchable()) {
    const Check found = check_in(result.query, report);
    page.verdict(verdict_text(found), found.verdict == Verdict::ok);
    add_remarks(page, remarks_on(found));
  }
  const std::vector<std::string> lines = verdict_lines(result);
  page.verdict(lines.front(), report.launchable());
  for (auto line = lines.begin() + 1; line != lines.end(); ++line) {
    page.paragraph(*line);
  }
  page.problems(report.problems);
  if (report.fixed) {
    page.code({"# This launch runs:", command_line(*result.fixed_arguments)});
  }
  page.bars("Blocks per SM that each resource allows", limit_bars(report.occupancy.limits));
  for (const std::string& line : cliff_lines(result)) {
    page.paragraph(line);
  }
  if (result.bounds_arguments) {
    page.code({command_line(*result.bounds_arguments)});
  }
  page.notes(notes_beside_faults(report));
}

std::string curve_figure(const QueryAnswer& answer, SweepAxis axis) {
  SweepAnswer curves{{}, axis};
  for (const QueryResult& result : answer.results) {
    curves.results.push_back(
        {result.device, {sweep(result.device, result.query, axis), value_on(axis, result.query)}});
  }
  return charts::inline_svg(sweep_chart(curves));
}

}  // namespace

std::string to_html(const QueryAnswer& answer) {
  charts::Page page(command_line(query_arguments({}, answer.results.front().query)));
  for (const QueryResult& result : answer.results) {
    add_result(page, result);
  }
  page.heading("What would change it");
  page.figures({curve_figure(answer, SweepAxis::block), curve_figure(answer, SweepAxis::registers),
                curve_figure(answer, SweepAxis::shared_memory)});
  return page.html();
}

}  // namespace smfit

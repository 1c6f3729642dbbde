#include "render/charts/page.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "ask/form_fields.hpp"
#include "ask/query_arguments.hpp"
#include "devices/names.hpp"
#include "model/geometry.hpp"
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

/// Nothing for a refused launch, whose problems say it all.
void add_check(charts::Page& page, const QueryResult& result) {
  if (result.report.verdict && result.report.launchable()) {
    const Check found = check_in(result.query, result.report);
    page.heading(
        fmt::format("The check of {}, on {}", launch_text(found.launch), short_name(result.device)),
        "checked");
    page.verdict(verdict_text(found), style_of(found.verdict));
    add_remarks(page, remarks_on(found));
    offer_cure(page, found);
  }
}

void add_result(charts::Page& page, const QueryResult& result) {
  const Report& report = result.report;
  page.heading(title_of(result.device));
  const std::vector<std::string> lines = verdict_lines(result);
  page.verdict(lines.front(), report.launchable());
  if (report.coverage < 1 && report.coverage && !report.verdict) {
    page.verdict(
        fmt::format("The grid covers only {} of the problem", text::percent(*report.coverage)),
        Style::warning);
  }
  page.paragraph("At " + launch_text({report.block, {}, {report.dynamic_shared_bytes}}) +
                 resources_text(result.query.kernel));
  for (auto line = lines.begin() + 1; line != lines.end(); ++line) {
    page.paragraph(*line);
  }
  page.problems(report.problems);
  if (report.fixed) {
    page.offer("Apply the fix", changes_between(result.query, *report.fixed));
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

/// For its grid or its cluster, which the curves do not show.
bool is_refused_as_whole(const QueryResult& result) {
  return !result.report.launchable() && result.report.occupancy.blocks_per_sm > 0;
}

/// A block keeps its width and depth, and so only takes the sizes that are multiples of those.
OptionValues setting_at(SweepAxis axis, std::int64_t value, const QueryResult& result) {
  const Query& query = result.query;
  std::optional<Query> varied = query;
  const Dim3& block = query.launch.block;
  if (axis == SweepAxis::registers) {
    varied->kernel.registers_per_thread = static_cast<int>(value);
  } else if (axis == SweepAxis::shared_memory) {
    varied->launch.dynamic_shared = {value};
  } else if (const std::int64_t row = volume({block.x, 1, block.z});
             is_flat(block) || value % row == 0) {
    varied = at_block(result.device, query,
                      is_flat(block) ? Dim3{value} : Dim3{block.x, value / row, block.z});
  }
  return varied ? changes_between(query, *varied) : OptionValues{};
}

std::string curve_figure(const QueryAnswer& answer, SweepAxis axis) {
  SweepAnswer curves{{}, axis};
  for (const QueryResult& result : answer.results) {
    curves.results.push_back(
        {result.device,
         {sweep(result.device, result.query, axis),
          is_refused_as_whole(result) ? std::nullopt
                                      : std::optional(value_on(axis, result.query))}});
  }
  charts::Chart chart = sweep_chart(curves);
  for (std::size_t gpu = 0; gpu < chart.series.size(); ++gpu) {
    auto point = curves.results[gpu].curve.points.begin();
    for (charts::Point& drawn : chart.series[gpu].points) {
      drawn.setting = setting_at(axis, point++->value, answer.results[gpu]);
    }
  }
  return charts::inline_svg(chart);
}

}  // namespace

std::string to_html(const QueryAnswer& answer) {
  charts::Page page(command_line(query_arguments({}, answer.results.front().query)));
  for (const QueryResult& result : answer.results) {
    add_check(page, result);
  }
  for (const QueryResult& result : answer.results) {
    add_result(page, result);
  }
  page.heading(std::ranges::any_of(answer.results, is_refused_as_whole)
                   ? "What would change it, once it launches"
                   : "What would change it");
  page.figures({curve_figure(answer, SweepAxis::block), curve_figure(answer, SweepAxis::registers),
                curve_figure(answer, SweepAxis::shared_memory)});
  return page.html();
}

}  // namespace smfit

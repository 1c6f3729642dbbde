// The forms of `bounds`.
#include <algorithm>

#include <fmt/format.h>

#include "devices/names.hpp"
#include "render/charts/chart.hpp"
#include "render/charts/page.hpp"
#include "render/findings.hpp"
#include "render/table.hpp"
#include "support/text.hpp"

namespace smfit {
namespace {

const BoundOption& best_option(const Bounds& bounds) {
  return bounds.options[bounds.best.value()];
}

std::string bound_name(const BoundOption& option) {
  if (!option.min_blocks) {
    return "as compiled";
  }
  return fmt::format("({}, {}){}", volume(option.launch.block), *option.min_blocks,
                     option.spills_to_shared ? " + shared" : "");
}

std::string bounds_verdict(const BoundOption& best) {
  return best.min_blocks ? "Use " + best.declaration +
                               (best.spills_to_shared ? ", and spill to shared memory" : "")
                         : "Leave it as it is";
}

std::vector<std::string> bounds_snippet(const Bounds& bounds) {
  const BoundOption& best = best_option(bounds);
  if (!best.min_blocks) {
    return {};
  }
  const Kernel& compiled = bounds.options[0].kernel;
  std::vector<std::string> lines;
  if (compiled.max_threads_per_block > 0 || compiled.register_cap > 0) {
    lines.emplace_back(compiled.register_cap > 0 ? "// in place of any __maxnreg__"
                                                 : "// in place of its present bound");
  }
  lines.push_back("__global__ void " + best.declaration + " kernel(...) {");
  if (!best.statement.empty()) {
    lines.push_back("  " + best.statement);
  }
  return lines;
}

/// Whether its row would say nothing that the first does not.
bool repeats_compiled(const Bounds& bounds, const BoundOption& option) {
  const BoundOption& compiled = bounds.options[0];
  return option.min_blocks && !option.measured && &option != &best_option(bounds) &&
         option.blocks_per_sm == compiled.blocks_per_sm &&
         option.kernel.registers_per_thread == compiled.kernel.registers_per_thread &&
         option.kernel.spill_store_bytes == compiled.kernel.spill_store_bytes;
}

Table bound_table(const Bounds& bounds) {
  const bool is_measured =
      std::ranges::any_of(bounds.options, [](auto& one) { return one.measured.has_value(); });
  Table table("lrrrrrl");
  table.add_heading({"bound", "registers", "spills", "blocks/SM", "occupancy",
                     is_measured ? "time" : "est. time", "why"});
  for (const BoundOption& option : bounds.options) {
    if (repeats_compiled(bounds, option)) {
      continue;
    }
    const Kernel& kernel = option.kernel;
    const std::string time = option.measured ? fmt::format("{:.1f} us", option.measured->time_us)
                             : option.relative_time ? fmt::format("{:.2f}x", *option.relative_time)
                                                    : "";
    const bool is_best = &option == &best_option(bounds);
    table.add_row({bound_name(option), std::to_string(kernel.registers_per_thread),
                   fmt::format("{}/{}", kernel.spill_store_bytes, kernel.spill_load_bytes),
                   std::to_string(option.blocks_per_sm), text::percent(option.occupancy), time,
                   is_best ? "<- best" : option.reason},
                  is_best ? Style::bold : Style::plain);
  }
  return table;
}

/// `value_of` gives an option's height, if it has one.
template <class ValueOf>
std::string chart_by_registers(const Bounds& bounds, const std::string& title,
                               const std::string& unit, const ValueOf& value_of) {
  charts::Chart chart{title,
                      "registers per thread",
                      unit,
                      {},
                      "as compiled",
                      "best",
                      {{"bounded"}, {"spilling to shared memory"}}};
  for (const BoundOption& option : bounds.options) {
    if (const std::optional<double> value = value_of(option)) {
      const charts::Mark unless_best = option.min_blocks ? charts::Mark::none : charts::Mark::dot;
      chart.series[option.spills_to_shared ? 1 : 0].points.push_back(
          {static_cast<double>(option.kernel.registers_per_thread), *value,
           fmt::format("{}: {:.4g} {}", bound_name(option), *value, unit),
           &option == &best_option(bounds) ? charts::Mark::ring : unless_best});
    }
  }
  std::erase_if(chart.series, [](const charts::Series& series) { return series.points.empty(); });
  for (charts::Series& series : chart.series) {
    std::ranges::stable_sort(series.points, {}, &charts::Point::x);
  }
  return chart.series.empty() ? "" : inline_svg(chart);
}

std::vector<std::string> bounds_charts(const Bounds& bounds) {
  const bool is_measured = best_option(bounds).measured.has_value();
  return {chart_by_registers(bounds, "Occupancy", "%",
                             [](const BoundOption& option) { return 100 * option.occupancy; }),
          chart_by_registers(bounds, "Spill stores", "bytes",
                             [](const BoundOption& option) {
                               return static_cast<double>(option.kernel.spill_store_bytes);
                             }),
          chart_by_registers(bounds, is_measured ? "Time" : "Estimated time",
                             is_measured ? "us" : "times as long", [](const BoundOption& option) {
                               return option.measured ? option.measured->time_us
                                                      : option.relative_time;
                             })};
}

}  // namespace

void write_text(std::ostream& out, const BoundsAnswer& answer, const TextLayout& layout) {
  const Printer printer{out, layout};
  for (const auto& [device, bounds] : answer.results) {
    if (&bounds != &answer.results[0].bounds) {
      printer.line();
    }
    printer.line(title_of(device));
    if (!bounds.best) {
      printer.line("No bound lets this block launch", Style::bad);
      print_problems(printer, bounds.problems);
      continue;
    }
    printer.line(bounds_verdict(best_option(bounds)), Style::bold);
    printer.paragraph("Why: ", best_option(bounds).reason);
    Table table = bound_table(bounds);
    table.hide_empty_columns();
    printer.line();
    table.print(printer);
    const std::vector<std::string> snippet = bounds_snippet(bounds);
    if (!snippet.empty()) {
      printer.line();
    }
    for (const std::string& line : snippet) {
      printer.line("  " + line);
    }
  }
  print_notes(printer, answer);
}

void write_json(std::ostream& out, const BoundsAnswer& answer) {
  JsonWriter::document(out, [&](JsonWriter& json) {
    const auto write_option = [&](const BoundOption& option) {
      json.field("min_blocks", option.min_blocks);
      json.field("spills_to_shared", option.spills_to_shared);
      json.field("registers", option.kernel.registers_per_thread);
      json.field("spill_stores", option.kernel.spill_store_bytes);
      json.field("spill_loads", option.kernel.spill_load_bytes);
      json.field("static_smem", option.kernel.static_shared_bytes);
      json.field("blocks_per_sm", option.blocks_per_sm);
      json.field("occupancy", option.occupancy);
      json.field("spill_share", option.spill_share);
      json.field("relative_time", option.relative_time);
      json.field("declaration", unless_empty(option.declaration));
      json.field("statement", unless_empty(option.statement));
      json.field("reason", option.reason);
      if (option.measured) {
        json.field("time_us", option.measured->time_us);
        json.field("same_output", option.measured->same_output);
      }
    };
    json.objects("results", answer.results, [&](const BoundsResult& result) {
      const Bounds& bounds = result.bounds;
      write_gpu(json, result.device);
      json.field("block", bounds.options.at(0).launch.block);
      json.optional_object("best", bounds.best,
                           [&](std::size_t index) { write_option(bounds.options[index]); });
      json.objects("options", bounds.options, write_option);
      write_problems(json, bounds.problems);
      write_notes(json, bounds.notes);
    });
  });
}

std::string to_html(const BoundsAnswer& answer) {
  charts::Page page("smfit: launch bounds");
  for (const auto& [device, bounds] : answer.results) {
    page.heading(title_of(device));
    if (bounds.best) {
      page.verdict(bounds_verdict(best_option(bounds)));
      page.paragraph("Why: " + best_option(bounds).reason);
      if (best_option(bounds).min_blocks) {
        page.code(bounds_snippet(bounds));
      }
      page.table(bound_table(bounds).rows());
      page.figures(bounds_charts(bounds));
    } else {
      page.verdict("No bound lets this block launch", false);
      page.problems(bounds.problems);
    }
    page.notes(bounds.notes);
  }
  return page.html();
}

}  // namespace smfit

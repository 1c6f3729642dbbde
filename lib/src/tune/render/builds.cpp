// The answer of `tune --try`.
#include <algorithm>
#include <map>

#include <fmt/ranges.h>

#include <smfit/tune.hpp>

#include "render/charts/page.hpp"
#include "render/findings.hpp"
#include "render/table.hpp"
#include "support/text.hpp"

namespace smfit {
namespace {

using TextRows = std::vector<std::vector<std::string>>;

std::string headline_of(const BuildsAnswer& answer) {
  if (!answer.best) {
    return "No build can be recommended";
  }
  const TriedBuild& best = answer.builds[*answer.best];
  std::vector<std::string> tied;
  std::ranges::transform(answer.tied, std::back_inserter(tied),
                         [&](std::size_t index) { return values_text(answer.builds[index]); });
  const std::string tie = tied.empty() ? "" : ", in a tie with " + text::list(tied, "and");
  return answer.best == 0 ? fmt::format("Keep {}{}", values_text(best), tie)
                          : fmt::format("Use {}: {:.2f}x as fast as {}{}", values_text(best),
                                        *answer.builds[0].gpu_time_us / *best.gpu_time_us,
                                        values_text(answer.builds[0]), tie);
}

std::string disk_text(const BuildsAnswer& answer) {
  return answer.on_disk
             ? "The build left on disk has " + values_text(answer.builds[*answer.on_disk])
         : std::ranges::count(answer.notes, NoteCode::builds_identical, &Note::code) > 0
             ? "Which values the build on disk has is not known"
             : "The last build did not finish, so build again before running the program";
}

TextRows build_rows(const BuildsAnswer& answer) {
  TextRows rows{{"build", "GPU time", "runs", "output"}};
  for (const TriedBuild& build : answer.builds) {
    rows.push_back({values_text(build), build.gpu_time_us ? text::duration(*build.gpu_time_us) : "",
                    std::to_string(build.runs),
                    build.same_output == false             ? "differs"
                    : build.error.starts_with("not tried") ? "not tried"
                    : !build.error.empty()                 ? "failed"
                    : !build.same_output                   ? "not compared"
                    : rows.size() == 1                     ? "the reference"
                                                           : "same"});
  }
  return rows;
}

/// Of the kernels whose time differs most between the builds that ran.
TextRows kernel_rows(const BuildsAnswer& answer, std::size_t most) {
  struct Appearance {
    const TriedBuild* build;
    const BuiltKernel* kernel;
  };
  std::map<std::string, std::vector<Appearance>> by_label;
  for (const TriedBuild& build : answer.builds) {
    std::ranges::for_each(build.kernels, [&](const BuiltKernel& kernel) {
      by_label[kernel.label].push_back({&build, &kernel});
    });
  }
  const auto time_of = [](const Appearance& one) { return one.kernel->time_us; };
  std::multimap<double, const std::vector<Appearance>*, std::greater<>> by_spread;
  for (const auto& [label, all] : by_label) {
    const auto [least, greatest] = std::ranges::minmax(all, {}, time_of);
    by_spread.emplace(time_of(greatest) - time_of(least), &all);
  }
  TextRows rows{{"kernel", "build", "time", "block", "registers", "spills", "occupancy", " "}};
  for (auto entry = by_spread.begin(); entry != by_spread.end() && most-- > 0; ++entry) {
    const std::vector<Appearance>& all = *entry->second;
    const Appearance fastest = std::ranges::min(all, {}, time_of);
    for (const auto& [build, kernel] : all) {
      rows.push_back({build == all[0].build ? fmt::format("{:.40}", kernel->label) : "",
                      values_text(*build), text::duration(kernel->time_us),
                      text::dims(kernel->block), std::to_string(kernel->registers_per_thread),
                      !kernel->spills   ? "?"
                      : *kernel->spills ? "yes"
                                        : "no",
                      text::percent(kernel->occupancy),
                      build != fastest.build ? ""
                      : build->error.empty() ? "<- fastest"
                                             : "<- fastest, but rejected"});
    }
  }
  return rows;
}

void print_rows(const Printer& printer, std::string_view alignments, const TextRows& rows) {
  Table table(alignments);
  for (const std::vector<std::string>& row : rows) {
    table.add_row(row, &row == rows.data() ? Style::dim : Style::plain);
  }
  if (rows.size() > 1) {
    printer.line();
    table.print(printer);
  }
}

}  // namespace

std::string values_text(const TriedBuild& build) {
  std::vector<std::string> settings;
  std::ranges::transform(build.values, std::back_inserter(settings),
                         [](const auto& one) { return one.first + "=" + one.second; });
  return fmt::format("{}", fmt::join(settings, " "));
}

void write_text(std::ostream& out, const BuildsAnswer& answer, const TextLayout& layout) {
  const Printer printer{out, layout};
  printer.paragraph("", headline_of(answer), Style::bold);
  print_rows(printer, "lrrl", build_rows(answer));
  print_rows(
      printer, "llrlrlrl",
      kernel_rows(answer, layout.all_rows ? SIZE_MAX
                                          : std::max<std::size_t>(20 / answer.builds.size(), 1)));
  printer.line();
  for (const TriedBuild& build : answer.builds) {
    if (!build.error.empty()) {
      printer.paragraph(values_text(build) + ": ", build.error, Style::bad);
    }
  }
  printer.line(disk_text(answer));
  print_notes(printer, answer.notes);
}

void write_json(std::ostream& out, const BuildsAnswer& answer) {
  JsonWriter::document(out, [&](JsonWriter& json) {
    const auto write_values = [&](const TriedBuild& build) {
      std::ranges::for_each(build.values,
                            [&](const auto& one) { json.field(one.first, one.second); });
    };
    const auto write_build = [&](const TriedBuild& build) {
      json.object("values", [&] { write_values(build); });
      json.field("gpu_time_us", build.gpu_time_us);
      json.field("runs", build.runs);
      json.field("same_output", build.same_output);
      json.field("error", build.error.empty() ? std::nullopt : std::optional(build.error));
      json.objects("kernels", build.kernels, [&](const BuiltKernel& kernel) {
        json.field("kernel", kernel.label);
        json.field("count", kernel.count);
        json.field("time_us", kernel.time_us);
        json.field("block", kernel.block);
        json.field("registers", kernel.registers_per_thread);
        json.field("spills", kernel.spills);
        json.field("occupancy", kernel.occupancy);
      });
    };
    json.objects("builds", answer.builds, write_build);
    json.optional_object("best", answer.best,
                         [&](std::size_t index) { write_build(answer.builds[index]); });
    json.objects("tied", answer.tied,
                 [&](std::size_t index) { write_values(answer.builds[index]); });
    json.optional_object("on_disk", answer.on_disk,
                         [&](std::size_t index) { write_values(answer.builds[index]); });
    write_notes(json, answer.notes);
  });
}

std::string to_html(const BuildsAnswer& answer) {
  charts::Page page("smfit tune --try");
  page.verdict(headline_of(answer), answer.best.has_value());
  page.table(build_rows(answer));
  for (const TriedBuild& build : answer.builds) {
    build.error.empty() ? void() : page.paragraph(values_text(build) + ": " + build.error);
  }
  page.paragraph(disk_text(answer));
  page.notes(answer.notes);
  page.heading("Each kernel");
  page.table(kernel_rows(answer, SIZE_MAX));
  return page.html();
}

}  // namespace smfit

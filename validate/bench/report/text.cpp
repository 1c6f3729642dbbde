#include "support/text.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "bench/report.hpp"
#include "devices/names.hpp"
#include "render/findings.hpp"
#include "render/table.hpp"

namespace smfit::bench {
namespace {

struct UnitWords {
  std::string_view giga_per_second;
  std::string_view ceiling;
};

UnitWords words_for(workloads::Unit unit) {
  switch (unit) {
    case workloads::Unit::bytes: return {"GB/s", "reading memory"};
    case workloads::Unit::pairs: return {"Gpairs/s", "at 3 special functions a pair"};
    case workloads::Unit::lookups: return {"Glookups/s", "at one addition a lookup"};
  }
  return {};
}

std::string three_digits(double value) {
  if (value >= 99.95) {
    return text::number(std::llround(value));
  }
  return fmt::format("{:.{}f}", value, value >= 9.995 ? 1 : 2);
}

std::string rate_text(double per_second, workloads::Unit unit) {
  return fmt::format("{} {}", three_digits(per_second / 1e9), words_for(unit).giga_per_second);
}

std::string share_text(double fraction) {
  return fmt::format("{:.1f}%", 100 * fraction);
}

std::string remark_on(const FormResult& form, const Row& row) {
  if (row.wrong_result() || row.wrong_prediction()) {
    return row.wrong_result() ? "WRONG RESULT" : "WRONG PREDICTION";
  }
  if (!row.measurement) {
    return "cannot launch";
  }
  if (row.launch && row.launch->recommended) {
    const Pick pick = form.pick().value();
    return fmt::format("pick: {} of {}{}", pick.rank, pick.out_of,
                       pick.rank == 1 ? "" : fmt::format(", {:.2f}x", pick.relative_time));
  }
  return "";
}

std::vector<std::string> bench_text_cells(const FormResult& form, const Row& row) {
  const auto count = [](const std::optional<int>& value) {
    return value ? std::to_string(*value) : "-";
  };
  std::vector<std::string> cells{&row == form.rows.data() ? form.name : "", "-", "-", "-"};
  if (const auto& launch = row.launch) {
    cells[1] = text::dims(launch->block);
    cells[2] = text::dims(launch->grid);
    cells[3] = fmt::format("{} / {:>2}", launch->blocks_per_sm.predicted,
                           count(launch->blocks_per_sm.observed));
  }
  if (const auto& measured = row.measurement) {
    if (measured->launches > 1) {
      cells[2] += fmt::format(" ({})", *measured->launches);
    }
    const double error = measured->relative_error;
    cells.insert(cells.end(),
                 {time_text(measured->median_us), share_text(measured->spread()),
                  three_digits(measured->per_second / 1e9), share_text(measured->ceiling_fraction),
                  error == 0 ? "0" : fmt::format("{:.0e}", error)});
  }
  cells.resize(9);
  cells.push_back(remark_on(form, row));
  return cells;
}

void print_winner(const Printer& printer, const CaseResult& result, const FormResult& form) {
  const Measurement& best = *form.fastest()->measurement;
  printer.line(winner_text(result, form), Style::bold);
  printer.line(fmt::format(
      "That is {}, {} of the ceiling ({} {})", rate_text(best.per_second, result.metric.unit),
      share_text(best.ceiling_fraction), rate_text(result.ceiling_per_second, result.metric.unit),
      words_for(result.metric.unit).ceiling));
}

void print_bench_case(const Printer& printer, const CaseResult& result) {
  printer.line();
  printer.line(title_of(result.sizes));
  if (result.refusal) {
    printer.line("Not run: " + *result.refusal, Style::bad);
    return;
  }
  if (const FormResult* fastest = result.fastest()) {
    print_winner(printer, result, *fastest);
  }
  if (result.cached) {
    printer.line("The input is so small that it stays in L2", Style::warning);
  }
  printer.line();
  Table table("lrrrrrrrrl");
  table.add_heading({"form", "block", "grid", "blocks/SM", "time", "spread",
                     std::string(words_for(result.metric.unit).giga_per_second), "ceiling",
                     "error"});
  for (const FormResult& form : result.forms) {
    for (const Row& row : form.rows) {
      const bool wrong = row.wrong_result() || row.wrong_prediction();
      table.add_row(bench_text_cells(form, row), wrong                    ? Style::bad
                                                 : &row == form.fastest() ? Style::bold
                                                                          : Style::plain);
    }
  }
  table.print(printer);
}

void print_bench_summary(const Printer& printer, const Result& result) {
  Table table("llrrr");
  table.add_heading({"case", "fastest form", "block", "time", "ceiling"});
  for (const CaseResult& one : result.cases) {
    const FormResult* form = one.fastest();
    if (form == nullptr) {
      table.add_row({title_of(one.sizes), "none"}, Style::bad);
      continue;
    }
    const Row& row = *form->fastest();
    table.add_row(
        {title_of(one.sizes), form->name, row.launch ? text::dims(row.launch->block) : "-",
         time_text(row.measurement->median_us), share_text(row.measurement->ceiling_fraction)});
  }
  printer.line();
  table.print(printer);
}

}  // namespace

std::string time_text(double time_us) {
  return time_us < 999.5 ? three_digits(time_us) + " us" : three_digits(time_us / 1000) + " ms";
}

std::string winner_text(const CaseResult& result, const FormResult& form) {
  const Row& row = *form.fastest();
  const Measurement& best = *row.measurement;
  std::string line = fmt::format("Fastest: {}{} takes {}", form.name,
                                 row.launch ? " with block " + text::dims(row.launch->block) : "",
                                 time_text(best.median_us));
  const auto baseline =
      std::ranges::find(result.forms, workloads::Role::baseline, &FormResult::role);
  if (row.launch && baseline != result.forms.end() && baseline->fastest() != nullptr) {
    line +=
        fmt::format(", {:.2f}x as fast as {}",
                    baseline->fastest()->measurement->median_us / best.median_us, baseline->name);
  }
  return line + (best.same_bits ? ", same bits every run" : "");
}

void write_text(std::ostream& out, const Result& result, const TextLayout& layout) {
  const Printer printer{out, layout};
  printer.line(smfit::title_of(result.device));
  print_notes(printer, result.notes);
  if (result.cases.size() > 1) {
    print_bench_summary(printer, result);
  }
  for (const CaseResult& one : result.cases) {
    print_bench_case(printer, one);
  }
  if (std::ranges::any_of(result.cases, [](const auto& one) { return !one.refusal; })) {
    printer.line();
    printer.paragraph("key: ",
                      "blocks/SM is predicted / observed. (N) is launches in a run. A pick is the "
                      "block that `smfit recommend` gives: its rank in the form, and its time "
                      "against the form's fastest",
                      Style::dim);
  }
}

}  // namespace smfit::bench

// The answer of `check` as text, JSON and a page.
#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "devices/names.hpp"
#include "render/builds/kernel_json.hpp"
#include "render/check/wording.hpp"
#include "render/findings.hpp"
#include "render/table.hpp"
#include "support/text.hpp"

namespace smfit {
namespace {

std::string heading_of(const CheckResult& result) {
  return fmt::format("{} at {}, on {}{}", result.label, launch_text(result.check.launch),
                     short_name(result.device),
                     result.sites.empty() ? "" : ", launched " + sites_text(result.sites));
}

std::string comparison_text(const Check& found) {
  const std::string old = launch_text(found.old_launch.value());
  switch (found.comparison->result) {
    case SameResult::same:
      return fmt::format("Same result as {} ({})", old, name(found.comparison->basis));
    case SameResult::differs: return "Its result differs from that of " + old;
    case SameResult::unknown: break;
  }
  return "Not known to give the result of " + old;
}

Verdict as_verdict(SameResult result) {
  return result == SameResult::same      ? Verdict::ok
         : result == SameResult::differs ? Verdict::wrong
                                         : Verdict::unknown;
}

std::vector<Remark> all_remarks(const Check& found) {
  std::vector<Remark> remarks = remarks_on(found);
  if (found.comparison && found.verdict != Verdict::wrong &&
      found.comparison->reason != found.reason && !found.comparison->reason.empty()) {
    remarks.push_back(
        {"result", found.comparison->reason, style_of(as_verdict(found.comparison->result))});
  }
  for (const std::string& assumption : found.assumptions) {
    remarks.push_back({"if", assumption, Style::dim});
  }
  for (const SizeLimit& limit : found.size_limits) {
    remarks.push_back({"limit",
                       fmt::format("Argument {} can grow to {}. Past that, {}", limit.argument + 1,
                                   text::number(limit.largest),
                                   limit.cause == SizeCause::grid_dimension
                                       ? "the grid is longer than the GPU allows"
                                       : "it or an index no longer fits its type"),
                       Style::dim});
  }
  return remarks;
}

std::string tally_of(const CheckAnswer& answer) {
  const auto count = [&](Verdict verdict) {
    return std::ranges::count(answer.results, verdict,
                              [](const CheckResult& result) { return result.check.verdict; });
  };
  return fmt::format("{} launches: {} wrong, {} unknown, {} with no fault found",
                     answer.results.size(), count(Verdict::wrong), count(Verdict::unknown),
                     count(Verdict::ok));
}

/// The wrong ones first, and then the unknown ones.
std::vector<const CheckResult*> worst_first(const CheckAnswer& answer) {
  std::vector<const CheckResult*> sorted;
  for (const Verdict verdict : {Verdict::wrong, Verdict::unknown, Verdict::ok}) {
    for (const CheckResult& result : answer.results) {
      if (result.check.verdict == verdict) {
        sorted.push_back(&result);
      }
    }
  }
  return sorted;
}

void print_result(const Printer& printer, const CheckResult& result) {
  const Check& found = result.check;
  printer.line(verdict_text(found), style_of(found.verdict));
  if (found.comparison) {
    printer.line(comparison_text(found), style_of(as_verdict(found.comparison->result)));
  }
  printer.line(heading_of(result));
  print_problems(printer, found.problems);
  if (const std::vector<Remark> remarks = all_remarks(found); !remarks.empty()) {
    printer.line();
    print_remarks(printer, remarks);
  }
}

}  // namespace

void write_text(std::ostream& out, const CheckAnswer& answer, const TextLayout& layout) {
  const Printer printer{out, layout};
  if (answer.results.size() == 1 || answer.results.at(0).launches == 0) {
    for (const CheckResult& result : answer.results) {
      if (&result != answer.results.data()) {
        printer.line();
      }
      print_result(printer, result);
    }
    print_notes(printer, answer);
    return;
  }
  printer.line(tally_of(answer), Style::bold);
  const std::vector<const CheckResult*> sorted = worst_first(answer);
  const auto shown = std::span(sorted).first(std::min(sorted.size(), layout.rows()));
  Table table("llllrl");
  table.add_heading({"verdict", "kernel", "block", "grid", "count", "breaks past"});
  for (const CheckResult* result : shown) {
    const Check& found = result->check;
    const auto limit = std::ranges::min_element(found.size_limits, {}, &SizeLimit::largest);
    table.add_row(
        {std::string(name(found.verdict)), result->label, text::dims(found.launch.block),
         text::dims(found.launch.grid.value_or(Dim3{})), text::number(result->launches),
         limit == found.size_limits.end()
             ? ""
             : fmt::format("argument {} = {}", limit->argument + 1, text::number(limit->largest))},
        found.verdict == Verdict::ok ? Style::plain : style_of(found.verdict));
  }
  printer.line();
  table.print(printer);
  if (shown.size() < sorted.size()) {
    printer.line(fmt::format("  and {} more; --all lists them", sorted.size() - shown.size()),
                 Style::dim);
  }
  std::set<std::string> explained;
  for (const CheckResult* result : shown) {
    if (result->check.verdict != Verdict::ok && explained.insert(result->kernel).second) {
      printer.line();
      printer.line(heading_of(*result), Style::bold);
      print_problems(printer, result->check.problems);
      print_remarks(printer, remarks_on(result->check));
    }
  }
  std::vector<Note> notes;
  for (const CheckResult& result : answer.results) {
    std::ranges::copy_if(result.notes(), std::back_inserter(notes),
                         [&](const Note& note) { return explained.insert(note.message).second; });
  }
  print_notes(printer, notes);
}

void write_json(std::ostream& out, const CheckAnswer& answer) {
  JsonWriter::document(out, [&](JsonWriter& json) {
    json.objects("results", answer.results, [&](const CheckResult& result) {
      const Check& found = result.check;
      const std::optional<ResultComparison>& comparison = found.comparison;
      const auto text_if = [](const std::string& text) {
        return text.empty() ? std::nullopt : std::optional(text);
      };
      const auto launch = [&](const Launch& one) {
        write_launch(json, one);
        json.field("cooperative", one.cooperative);
      };
      write_gpu(json, result.device);
      json.field("kernel", result.kernel);
      launch(found.launch);
      write_sites(json, result.sites);
      json.field("verdict", found.verdict);
      json.field("basis", found.basis);
      write_faults(json, found.faults);
      json.field("assumptions", found.assumptions);
      json.field("reason", text_if(found.reason));
      json.optional_object("cure", found.cure, launch);
      json.optional_object("old", found.old_launch, launch);
      json.field("same_result", comparison ? std::optional(comparison->result) : std::nullopt);
      json.field("same_result_basis", comparison ? std::optional(comparison->basis) : std::nullopt);
      json.field("same_result_reason", comparison ? text_if(comparison->reason) : std::nullopt);
      json.objects("size_limits", found.size_limits, [&](const SizeLimit& limit) {
        json.field("argument", limit.argument);
        json.field("largest", limit.largest);
        json.field("cause", limit.cause);
      });
      write_problems(json, found.problems);
      write_notes(json, found.notes);
    });
  });
}

std::string to_html(const CheckAnswer& answer) {
  charts::Page page(answer.results.size() > 1 ? "smfit: " + tally_of(answer)
                                              : "smfit: is this launch right?");
  for (const CheckResult* result : worst_first(answer)) {
    const Check& found = result->check;
    page.heading(heading_of(*result), "checked");
    page.verdict(verdict_text(found), style_of(found.verdict));
    if (found.comparison) {
      page.verdict(comparison_text(found), style_of(as_verdict(found.comparison->result)));
    }
    page.problems(found.problems);
    add_remarks(page, all_remarks(found));
    offer_cure(page, found);
    page.notes(found.notes);
  }
  return page.html();
}

}  // namespace smfit

// The answer of `check` as text, JSON and a page.
#include <algorithm>

#include <fmt/format.h>

#include "render/builds/kernel_json.hpp"
#include "render/check/program.hpp"
#include "render/check/wording.hpp"
#include "render/findings.hpp"

namespace smfit {
namespace {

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
  std::ranges::move(remarks_on_sizes(found), std::back_inserter(remarks));
  return remarks;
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
    print_baseline(printer, answer);
    print_notes(printer, answer);
  } else {
    print_program(printer, answer, layout);
  }
}

void write_json(std::ostream& out, const CheckAnswer& answer) {
  JsonWriter::document(out, [&](JsonWriter& json) {
    json.objects("results", answer.results, [&](const CheckResult& result) {
      const Check& found = result.check;
      const std::optional<ResultComparison>& comparison = found.comparison;
      const auto launch = [&](const Launch& one) {
        write_launch(json, one);
        json.field("cooperative", one.cooperative);
      };
      const auto write_failure = [&](std::int64_t size, const std::optional<Fault>& fault,
                                     const HostScaling& scaling) {
        json.field("failing_size", size);
        json.field("message", fault ? std::optional(fault->message) : std::nullopt);
        json.field("grid_grows", scaling.grid);
        json.field("buffers_grow", scaling.buffers);
      };
      write_gpu(json, result.device);
      json.field("kernel", result.kernel);
      launch(found.launch);
      write_sites(json, result.sites);
      json.field("verdict", found.verdict);
      json.field("basis", found.basis);
      write_faults(json, found.faults);
      json.field("assumptions", found.assumptions);
      json.field("reason", unless_empty(found.reason));
      json.optional_object("cure", found.cure, launch);
      json.optional_object("old", found.old_launch, launch);
      json.field("same_result", comparison ? std::optional(comparison->result) : std::nullopt);
      json.field("same_result_basis", comparison ? std::optional(comparison->basis) : std::nullopt);
      json.field("same_result_reason",
                 comparison ? unless_empty(comparison->reason) : std::nullopt);
      json.objects("size_limits", found.size_limits, [&](const SizeLimit& limit) {
        json.field("argument", limit.argument);
        json.field("largest", limit.largest);
        json.field("cause", limit.fault ? name(limit.fault->code) : name(limit.cause));
        write_failure(limit.failing_size, limit.fault, limit.scaling);
      });
      json.objects("size_multiples", found.size_multiples, [&](const SizeMultiple& one) {
        json.field("argument", one.argument);
        json.field("multiple", one.multiple);
        json.field("cause", one.fault.code);
        write_failure(one.failing_size, one.fault, one.scaling);
      });
      json.field("known", result.is_known);
      write_problems(json, found.problems);
      write_notes(json, found.notes);
    });
    if (answer.gone_faults) {
      json.objects("gone_faults", *answer.gone_faults, [&](const GoneFault& gone) {
        json.field("kernel", gone.kernel);
        json.field("code", gone.code);
      });
    }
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

// The forms of `diff`.

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "devices/names.hpp"
#include "kernels/compiled.hpp"
#include "render/builds/kernel_json.hpp"
#include "render/builds/kernel_text.hpp"
#include "render/findings.hpp"
#include "render/table.hpp"
#include "support/text.hpp"

namespace smfit {
namespace {

constexpr std::array change_kinds{ChangeKind::regressed, ChangeKind::improved, ChangeKind::changed,
                                  ChangeKind::added, ChangeKind::removed};

std::string diff_verdict(const DiffAnswer& answer) {
  if (answer.undecided) {
    if (first_gap(answer.warnings) != nullptr) {
      return "No verdict: an input is incomplete";
    }
    return answer.comparison.has_pairs() ? "No verdict: some kernels cannot be judged"
                                         : "No verdict: no kernel is in both builds";
  }
  const auto regressed = static_cast<std::int64_t>(answer.comparison.count(ChangeKind::regressed));
  std::string verdict =
      regressed > 0 ? text::count(regressed, "kernel") + " regressed" : "No regressions";
  if (answer.violations) {
    verdict += answer.violations->empty() ? "; within budget" : "; over budget";
  }
  return verdict;
}

std::string diff_counts(const Comparison& comparison) {
  std::string counts;
  for (const ChangeKind kind : change_kinds) {
    if (const std::size_t count = comparison.count(kind); count > 0) {
      counts += fmt::format("{} {}, ", text::number(static_cast<std::int64_t>(count)), name(kind));
    }
  }
  return counts + text::number(static_cast<std::int64_t>(comparison.unchanged_count)) +
         " unchanged";
}

std::string_view regression_label(Regression regression) {
  switch (regression) {
    case Regression::cannot_launch: return "cannot launch";
    case Regression::lost_occupancy: return "lost occupancy";
    case Regression::starts_to_spill: return "starts to spill";
    case Regression::spills_more: return "spills more";
    case Regression::debug_build: return "built with -G";
  }
  return {};
}

std::string change_label(const KernelChange& change) {
  if (change.kind == ChangeKind::regressed && !change.after) {
    return "no code for the GPU";
  }

  std::vector<std::string_view> labels;
  labels.reserve(change.regressions.size());
  for (const Regression regression : change.regressions) {
    labels.push_back(regression_label(regression));
  }
  if (labels.empty()) {
    labels.push_back(name(change.kind));
  }
  if (change.may_spill) {
    labels.emplace_back("may spill");
  }
  return fmt::format("{}", fmt::join(labels, ", "));
}

/// "64 -> 72", or the one value that there is.
template <class Label>
std::string transition(const KernelChange& change, const Label& label) {
  const std::string now = label(change.latest());
  const std::string was = change.before ? label(*change.before) : now;
  return was == now ? now : was + " -> " + now;
}

/// A pair that was made by name shows the two whole names, if they are what differs.
std::string name_label(const KernelChange& change, const TextLayout& layout) {
  if (change.paired_by_name && change.before->kernel.demangled != change.after->kernel.demangled) {
    return transition(change, [](const AssessedKernel& one) {
      return inspect::without_build_tags(one.kernel.demangled);
    });
  }
  return inspect::kernel_label(change.latest().kernel, layout.whole_names);
}

/// From this column on, cells hold users' text.
constexpr std::size_t first_quoted_column = 10;
constexpr std::string_view diff_alignments = "lrrrrrrrrllll";

Table diff_table(const DiffAnswer& answer, const TextLayout& layout) {
  Table table(diff_alignments);
  table.add_heading({"change", "occupancy", "blocks/SM", "block", "registers", "shared", "barriers",
                     "stack", "spills", "arch", "gpu", "in", "kernel"});
  const std::vector<KernelChange>& changes = answer.comparison.changes;
  for (const KernelChange& change :
       std::span(changes).first(std::min(changes.size(), layout.rows()))) {
    const AssessedKernel& latest = change.latest();
    const auto cell = [&](const auto& label) { return transition(change, label); };
    const auto cell_if_changed = [&](const auto& label) {
      return cell(label) == label(latest) ? "" : cell(label);
    };
    const Style if_no_worse = change.kind == ChangeKind::improved ? Style::good : Style::plain;
    table.add_row(
        {change_label(change), cell([](const AssessedKernel& one) {
           return text::percent(one.fit.occupancy->fraction());
         }),
         cell([](const AssessedKernel& one) {
           return std::to_string(one.fit.occupancy->blocks_per_sm);
         }),
         cell([](const AssessedKernel& one) { return text::dims(one.fit.block); }),
         cell([](const AssessedKernel& one) {
           return std::to_string(one.kernel.registers_per_thread);
         }),
         cell([](const AssessedKernel& one) {
           return text::number(
               detail::capped_sum(one.kernel.static_shared_bytes, one.fit.dynamic_shared_bytes));
         }),
         cell_if_changed([](const AssessedKernel& one) {
           return one.kernel.barriers ? std::to_string(*one.kernel.barriers) : "?";
         }),
         cell_if_changed([](const AssessedKernel& one) { return stack_label(one.kernel); }),
         cell([](const AssessedKernel& one) { return spill_label(one.kernel); }),
         cell([](const AssessedKernel& one) { return inspect::target_label(one.kernel); }),
         answer.gpus.size() > 1 ? short_name(*latest.fit.device) : "",
         cell([](const AssessedKernel& one) { return one.kernel.member; }),
         name_label(change, layout)},
        change.kind == ChangeKind::regressed ? Style::bad : if_no_worse);
  }
  table.hide_empty_columns();
  return table;
}

std::string rows_left_out(std::size_t count, const TextLayout& layout) {
  return fmt::format("and {} more; --all lists them", count - layout.rows());
}

/// Markdown takes a code span literally, but for a backtick, and in a table a bar.
std::string code_span(std::string_view untrusted) {
  std::string span = "`";
  for (const char letter : text::printable(untrusted)) {
    span += letter == '`' || letter == '|' ? fmt::format("\\x{:02x}", int{letter})
                                           : std::string(1, letter);
  }
  return untrusted.empty() ? "" : span + "`";
}

void print_markdown_table(const Printer& printer, const std::vector<Table::Cells>& rows) {
  std::vector<std::string> lines(rows.size() + 1, "|");
  for (std::size_t column = 0; column < diff_alignments.size(); ++column) {
    if (rows[0][column].empty()) {
      continue;
    }
    lines[0] += " " + rows[0][column] + " |";
    lines[1] += diff_alignments[column] == 'r' ? " ---: |" : " --- |";
    for (std::size_t row = 1; row < rows.size(); ++row) {
      const std::string& cell = rows[row][column];
      lines[row + 1] += " " + (column >= first_quoted_column ? code_span(cell) : cell) + " |";
    }
  }
  printer.line();
  for (const std::string& line : lines) {
    printer.line(line);
  }
}

template <class Item, class Line>
void print_markdown_list(const Printer& printer, const std::vector<Item>& items,
                         const TextLayout& layout, std::string_view label, const Line& line) {
  if (!items.empty()) {
    printer.line();
  }
  for (const Item& item : std::span(items).first(std::min(items.size(), layout.rows()))) {
    printer.line(fmt::format("- {}: {}", label, code_span(line(item))));
  }
  if (items.size() > layout.rows()) {
    printer.line("- " + rows_left_out(items.size(), layout));
  }
}

}  // namespace

void write_text(std::ostream& out, const DiffAnswer& answer, const TextLayout& layout) {
  const Printer printer{out, layout};
  const std::vector<KernelChange>& changes = answer.comparison.changes;
  printer.line(diff_verdict(answer), answer.ok() ? Style::good : Style::bad);
  printer.line(diff_counts(answer.comparison));
  if (!changes.empty()) {
    printer.line();
    diff_table(answer, layout).print(printer);
  }
  if (changes.size() > layout.rows()) {
    printer.line("  " + rows_left_out(changes.size(), layout), Style::dim);
  }
  print_violations(printer, answer.violations.value_or(std::vector<Violation>()));
  print_input_warnings(printer, answer.warnings);
  print_notes(printer, answer.notes);
}

void write_markdown(std::ostream& out, const DiffAnswer& answer, const TextLayout& layout) {
  const Printer printer{out, {}};
  const std::vector<KernelChange>& changes = answer.comparison.changes;
  printer.line("### " + diff_verdict(answer));
  printer.line();
  printer.line(diff_counts(answer.comparison));
  if (!changes.empty()) {
    print_markdown_table(printer, diff_table(answer, layout).rows());
  }
  if (changes.size() > layout.rows()) {
    printer.line();
    printer.line(rows_left_out(changes.size(), layout));
  }
  print_markdown_list(
      printer, answer.violations.value_or(std::vector<Violation>()), layout, "Over budget",
      [&](const Violation& violation) { return violation_line(violation, layout); });
  print_markdown_list(printer, answer.warnings, layout, "Warning", warning_line);
  print_markdown_list(printer, answer.notes, layout, "Note",
                      [](const Note& note) { return note.message; });
}

void write_json(std::ostream& out, const DiffAnswer& answer) {
  JsonWriter::document(out, [&](JsonWriter& json) {
    json.object("summary", [&] {
      for (const ChangeKind kind : change_kinds) {
        json.field(name(kind), answer.comparison.count(kind));
      }
      json.field("unchanged", answer.comparison.unchanged_count);
    });
    json.objects("changes", answer.comparison.changes, [&](const KernelChange& change) {
      write_kernel_identity(json, change.latest().kernel);
      json.field("change", change.kind);
      json.field("regressions", change.regressions);
      json.field("may_spill", change.may_spill);
      json.field("paired_by_name", change.paired_by_name);
      const auto write_side = [&](const AssessedKernel& one) { write_assessed_kernel(json, one); };
      json.optional_object("old", change.before, write_side);
      json.optional_object("new", change.after, write_side);
    });
    write_violations(json, answer.violations);
    write_input_warnings(json, answer.warnings);
    write_notes(json, answer.notes);
  });
}

}  // namespace smfit

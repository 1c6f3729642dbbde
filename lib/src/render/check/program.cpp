#include "render/check/program.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>

#include "devices/names.hpp"
#include "render/check/wording.hpp"
#include "render/findings.hpp"
#include "render/table.hpp"
#include "support/text.hpp"

namespace smfit {
namespace {

/// So that a report fits a screen.
constexpr std::size_t most_explained = 4;
constexpr std::size_t most_folded_rows = 12;
constexpr std::size_t most_named = 3;

/// Launches of one kernel and block, with one outcome.
struct Fold {
  const CheckResult* first = nullptr;  ///< the longest-running
  std::int64_t launches = 0;
  std::set<std::string> grids;
  std::set<std::string> gpus;
};

std::string cause_of(const Check& found) {
  return std::string(!found.problems.empty() ? name(found.problems[0].code)
                     : !found.faults.empty() ? name(found.faults[0].code)
                                             : "");
}

bool lacks_code(const CheckResult& result) {
  return !result.has_code && result.check.verdict == Verdict::unknown;
}

/// New faults first, then known ones, and then what is unknown.
std::vector<Fold> folds_of(const CheckAnswer& answer, bool lists_all) {
  std::vector<Fold> folds;
  std::map<std::string, std::size_t> fold_by_key;
  for (const CheckResult& result : answer.results) {
    if (lacks_code(result) && !lists_all) {
      continue;
    }
    const Check& found = result.check;
    const std::string key =
        lists_all ? std::to_string(folds.size())
                  : fmt::format("{} {} {} {} {}", result.kernel, text::dims(found.launch.block),
                                name(found.verdict), cause_of(found), result.is_known);
    const auto [index, is_new] = fold_by_key.try_emplace(key, folds.size());
    Fold& fold = is_new ? folds.emplace_back(Fold{&result}) : folds[index->second];
    fold.launches += result.device.name == fold.first->device.name ? result.launches : 0;
    fold.grids.insert(text::dims(found.launch.grid.value_or(Dim3{})));
    fold.gpus.insert(std::string(short_name(result.device)));
  }
  std::ranges::stable_sort(folds, {}, [](const Fold& fold) {
    const Check& found = fold.first->check;
    return std::tuple(
        found.verdict != Verdict::wrong, found.verdict == Verdict::ok, fold.first->is_known,
        found.size_multiples.empty() && std::ranges::none_of(found.size_limits, is_near));
  });
  return folds;
}

std::string remark_in_brief(const Check& found) {
  if (!found.size_multiples.empty()) {
    const SizeMultiple& one = found.size_multiples[0];
    return fmt::format("argument {} a multiple of {}", one.argument + 1, one.multiple);
  }
  const auto limit = std::ranges::min_element(found.size_limits, {}, &SizeLimit::largest);
  return limit == found.size_limits.end() ? cause_of(found)
                                          : fmt::format("argument {} up to {}", limit->argument + 1,
                                                        text::number(limit->largest));
}

std::string some_of(std::vector<std::string> names) {
  if (const std::size_t count = names.size(); count > most_named) {
    names.resize(most_named);
    names.push_back(fmt::format("{} more", count - most_named));
  }
  return text::list(names, "and");
}

void print_folds(const Printer& printer, std::span<const Fold> folds, std::size_t most_rows,
                 std::size_t gpu_count) {
  Table table("llllrll");
  table.add_heading(
      {"verdict", "kernel", "block", "grid", "count", "fault or limit", gpu_count > 1 ? "on" : ""});
  for (const Fold& fold : folds.first(std::min(folds.size(), most_rows))) {
    const Check& found = fold.first->check;
    table.add_row(
        {fmt::format("{}{}", name(found.verdict), fold.first->is_known ? ", known" : ""),
         fold.first->label, text::dims(found.launch.block),
         fold.grids.size() == 1 ? *fold.grids.begin() : text::count(std::ssize(fold.grids), "grid"),
         text::number(fold.launches), remark_in_brief(found),
         gpu_count == 1                  ? ""
         : fold.gpus.size() == gpu_count ? "all"
                                         : some_of({fold.gpus.begin(), fold.gpus.end()})},
        found.verdict == Verdict::ok ? Style::plain : style_of(found.verdict));
  }
  printer.line();
  table.print(printer);
  if (folds.size() > most_rows) {
    printer.line(fmt::format("  and {} more; --all lists them", folds.size() - most_rows),
                 Style::dim);
  }
}

void print_kernels_without_code(const Printer& printer, const CheckAnswer& answer) {
  std::vector<std::string> labels;
  std::set<std::string> seen;
  for (const CheckResult& result : answer.results) {
    if (lacks_code(result) && seen.insert(result.kernel).second) {
      labels.push_back(result.label);
    }
  }
  if (!labels.empty()) {
    printer.paragraph("  ",
                      fmt::format("Unknown, as no PTX was found for {}: {}",
                                  text::count(std::ssize(labels), "kernel"), some_of(labels)),
                      Style::warning);
  }
}

}  // namespace

std::string tally_of(const CheckAnswer& answer) {
  const auto count = [&](Verdict verdict) {
    return text::number(std::ranges::count(
        answer.results, verdict, [](const CheckResult& result) { return result.check.verdict; }));
  };
  return fmt::format("{} launches: {} wrong, {} unknown, {} with no fault found",
                     text::number(std::ssize(answer.results)), count(Verdict::wrong),
                     count(Verdict::unknown), count(Verdict::ok));
}

void print_baseline(const Printer& printer, const CheckAnswer& answer) {
  if (!answer.gone_faults) {
    return;
  }
  const auto known = std::ranges::count(answer.results, true, &CheckResult::is_known);
  const auto fresh =
      std::ranges::count_if(answer.results,
                            [&](const CheckResult& result) { return answer.fails(result); }) -
      known;
  printer.line(
      fmt::format("Launches with a fault that the baseline lacks: {}. With only known faults: {}",
                  text::number(fresh), text::number(known)),
      fresh > 0 ? Style::bad : Style::good);
  for (const GoneFault& gone : *answer.gone_faults) {
    printer.paragraph("gone: ",
                      fmt::format("{} in {}. Save the baseline again, so that it cannot come back",
                                  gone.code, gone.kernel),
                      Style::good);
  }
}

void print_program(const Printer& printer, const CheckAnswer& answer, const TextLayout& layout) {
  printer.line(tally_of(answer), Style::bold);
  print_baseline(printer, answer);
  const std::vector<Fold> folds = folds_of(answer, layout.all_rows);
  std::set<std::string> explained;
  for (const Fold& fold : folds) {
    const CheckResult& result = *fold.first;
    if (result.check.verdict != Verdict::ok &&
        (layout.all_rows || (!result.is_known && explained.size() < most_explained)) &&
        explained.insert(result.kernel + cause_of(result.check)).second) {
      printer.line();
      printer.line(heading_of(result), Style::bold);
      print_problems(printer, result.check.problems);
      print_remarks(printer, remarks_on(result.check));
    }
  }
  std::set<std::string> gpus;
  std::vector<Note> notes;
  for (const CheckResult& result : answer.results) {
    gpus.emplace(short_name(result.device));
    std::ranges::copy_if(result.notes(), std::back_inserter(notes),
                         [&](const Note& note) { return explained.insert(note.message).second; });
  }
  print_folds(printer, folds, layout.all_rows ? SIZE_MAX : most_folded_rows, gpus.size());
  layout.all_rows ? void() : print_kernels_without_code(printer, answer);
  print_notes(printer, notes);
}

}  // namespace smfit

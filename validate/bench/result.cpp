#include "bench/result.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "bench/plan.hpp"
#include "support/text.hpp"

namespace smfit::bench {
namespace {

bool counts(const Row& row) {
  return row.measurement && row.measurement->correct;
}

bool is_faster(const Row& row, const Row* other) {
  return other == nullptr || row.measurement->median_us < other->measurement->median_us;
}

std::string why_wrong(const Measurement& measured, double tolerance) {
  if (!std::isfinite(measured.relative_error)) {
    return "part of the output was never written, or is not finite";
  }
  return measured.relative_error <= tolerance
             ? "the bits differ from run to run"
             : fmt::format("the error is {:.2g}, and the tolerance {:.2g}", measured.relative_error,
                           tolerance);
}

void add_failures(const CaseResult& result, const FormResult& form,
                  std::vector<std::string>& failures) {
  for (const Row& row : form.rows) {
    const std::string where =
        fmt::format("{}, {}{}", title_of(result.sizes), form.name,
                    row.launch ? " with block " + text::dims(row.launch->block) : "");
    if (row.wrong_result()) {
      failures.push_back(fmt::format("wrong result for {}: {}", where,
                                     why_wrong(*row.measurement, result.metric.tolerance)));
    }
    if (row.wrong_prediction()) {
      const BlocksPerSm& blocks = row.launch->blocks_per_sm;
      failures.push_back(fmt::format(
          "wrong prediction for {}: {} per SM, but the API says {} and the GPU held {}", where,
          text::count(blocks.predicted, "block"), blocks.api, blocks.observed.value_or(0)));
    }
  }
}

}  // namespace

bool Row::wrong_prediction() const {
  if (!launch) {
    return false;
  }
  const BlocksPerSm& blocks = launch->blocks_per_sm;
  return blocks.predicted != blocks.api || blocks.predicted != blocks.observed.value_or(blocks.api);
}

const Row* FormResult::fastest() const {
  const Row* best = nullptr;
  for (const Row& row : rows) {
    best = counts(row) && is_faster(row, best) ? &row : best;
  }
  return best;
}

std::optional<Pick> FormResult::pick() const {
  const auto picked = std::ranges::find_if(
      rows, [](const Row& row) { return counts(row) && row.launch && row.launch->recommended; });
  if (picked == rows.end()) {
    return std::nullopt;
  }
  const auto faster = std::ranges::count_if(
      rows, [&](const Row& row) { return counts(row) && is_faster(row, &*picked); });
  return Pick{picked->launch->block, 1 + static_cast<int>(faster),
              static_cast<int>(std::ranges::count_if(rows, counts)),
              picked->measurement->median_us / fastest()->measurement->median_us};
}

const FormResult* CaseResult::fastest() const {
  const FormResult* best = nullptr;
  for (const FormResult& form : forms) {
    const Row* row = form.fastest();
    if (row != nullptr && (best == nullptr || is_faster(*row, best->fastest()))) {
      best = &form;
    }
  }
  return best;
}

std::vector<std::string> failures_in(const Result& result) {
  std::vector<std::string> failures;
  for (const CaseResult& one : result.cases) {
    if (one.refusal) {
      failures.push_back(fmt::format("{} does not fit this GPU: {}. Give a smaller --size",
                                     title_of(one.sizes), *one.refusal));
    }
    for (const FormResult& form : one.forms) {
      add_failures(one, form, failures);
    }
  }
  return failures;
}

bool Result::passed() const {
  return failures_in(*this).empty();
}

}  // namespace smfit::bench

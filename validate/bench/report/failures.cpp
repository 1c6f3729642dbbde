#include <cmath>

#include <fmt/format.h>

#include "bench/report.hpp"
#include "support/text.hpp"

namespace smfit::bench {
namespace {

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

}  // namespace smfit::bench

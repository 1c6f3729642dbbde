#include "capture/report.hpp"

#include <algorithm>
#include <span>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "ask/query_arguments.hpp"
#include "devices/names.hpp"
#include "model/resources.hpp"
#include "render/findings.hpp"
#include "render/table.hpp"
#include "support/text.hpp"

namespace smfit::validate {
namespace {

std::string cuda_version_text(int version) {
  return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

void print_checks(const Printer& printer, const Judgement& judgement) {
  Table table("lrrl");
  table.add_heading({"check", "cases", "wrong"});
  for (const Check& check : judgement.checks) {
    table.add_row({std::string(check.label), text::number(check.cases),
                   text::number(std::ssize(check.mismatches)),
                   check.unpredicted > 0 ? fmt::format("({} more have no prediction)",
                                                       text::number(check.unpredicted))
                                         : ""},
                  check.mismatches.empty() ? Style::plain : Style::bad);
  }
  table.print(printer);
}

void print_coverage(const Printer& printer, const ValidateAnswer& answer) {
  std::vector<std::string> counts;
  counts.reserve(all_resources.size());
  for (const auto& [resource, count] : answer.judgement.sole_limit_counts) {
    counts.push_back(fmt::format("{} in {}", label(resource), text::number(count)));
  }
  printer.paragraph("", fmt::format("The only limit was {} cases", text::list(counts, "and")));
  printer.line(fmt::format("The hardware departed from the occupancy API in {}",
                           text::count(answer.judgement.departures_from_api, "case")));
  if (const std::vector<int>& layout = answer.capture.device.gpc_sm_counts; !layout.empty()) {
    printer.line(fmt::format("Clusters ran in GPCs of {} SMs", fmt::join(layout, ", ")));
  }
}

void print_workload_runs(const Printer& printer, const ValidateAnswer& answer) {
  Table table("lrrrrrr");
  table.add_heading({"kernel", "block", "predicted", "API", "observed", "time", "error"});
  auto predicted = answer.judgement.workload_predictions.begin();
  for (const WorkloadRun& run : answer.capture.workloads) {
    table.add_row(
        {run.name, std::to_string(run.threads_per_block), std::to_string(*predicted++),
         std::to_string(run.api_blocks_per_sm), std::to_string(run.observed_blocks_per_sm),
         fmt::format("{:.1f} us", run.time_us), fmt::format("{:.0e}", run.relative_error)});
  }
  table.print(printer);
}

void print_findings(const Printer& printer, const ValidateAnswer& answer, const Check& check,
                    const std::vector<Mismatch>& findings, std::string_view heading, Style style) {
  if (findings.empty()) {
    return;
  }
  constexpr std::size_t most_shown = 3;
  const std::size_t shown =
      check.name == attributes_check ? findings.size() : std::min(most_shown, findings.size());
  printer.line();
  printer.line(fmt::format("{}: {}", heading, check.label), style);
  for (const Mismatch& mismatch : std::span(findings).first(shown)) {
    printer.paragraph("  ", mismatch.message);
    if (mismatch.query) {
      printer.line("    " + command_line(query_arguments({answer.gpu_arguments}, *mismatch.query)));
    }
  }
  if (shown < findings.size()) {
    printer.line(fmt::format("  and {} more; --json lists all", findings.size() - shown));
  }
}

std::string_view verdict_text(const Judgement& judgement) {
  const auto any_in = [&](std::vector<Mismatch> Check::* findings) {
    return std::ranges::any_of(judgement.checks,
                               [&](const Check& check) { return !(check.*findings).empty(); });
  };
  if (any_in(&Check::mismatches)) {
    return "Some predictions were wrong";
  }
  if (!judgement.failed_steps.empty()) {
    return "No prediction was wrong, but the GPU did not finish every step";
  }
  return any_in(&Check::learned)
             ? "Every firm prediction held; what was assumed or unknown is listed as learned"
             : "Every prediction held";
}

}  // namespace

void write_text(std::ostream& out, const ValidateAnswer& answer, const TextLayout& layout) {
  const Printer printer{out, layout};
  const Judgement& judgement = answer.judgement;
  printer.line(fmt::format("{}, CUDA {}", title_of(answer.capture.device),
                           cuda_version_text(answer.capture.runtime_version)));
  printer.line(verdict_text(judgement), judgement.passed() ? Style::good : Style::bad);
  for (const std::string& step : judgement.failed_steps) {
    printer.paragraph("failed: ", step, Style::bad);
  }
  if (answer.origin != RecordOrigin::gpu_record) {
    printer.line(
        answer.origin == RecordOrigin::architecture_record
            ? "The database lacks this GPU, so its architecture's record was checked"
            : "The database lacks this architecture, so the nearest one's rules were assumed");
  }
  printer.line();
  print_checks(printer, judgement);
  printer.line();
  print_coverage(printer, answer);
  printer.line();
  print_workload_runs(printer, answer);
  for (const Check& check : judgement.checks) {
    print_findings(printer, answer, check, check.mismatches, "Wrong", Style::bad);
    print_findings(printer, answer, check, check.learned, "Learned", Style::bold);
  }
}

void write_json(std::ostream& out, const ValidateAnswer& answer) {
  JsonWriter::document(out, [&](JsonWriter& json) {
    write_gpu(json, answer.capture.device);
    json.field("in_database", answer.origin == RecordOrigin::gpu_record);
    json.field("runtime_version", cuda_version_text(answer.capture.runtime_version));
    json.field("driver_version", cuda_version_text(answer.capture.driver_version));
    json.field("gpc_sm_counts", answer.capture.device.gpc_sm_counts);
    json.field("passed", answer.judgement.passed());
    json.field("failed_steps", answer.judgement.failed_steps);
    const auto write_finding = [&](const Mismatch& found) {
      json.field("message", found.message);
      json.field("arguments",
                 found.query ? std::optional(query_arguments({answer.gpu_arguments}, *found.query))
                             : std::nullopt);
    };
    json.objects("checks", answer.judgement.checks, [&](const Check& check) {
      json.field("name", check.name);
      json.field("cases", check.cases);
      json.field("unpredicted", check.unpredicted);
      json.objects("mismatches", check.mismatches, write_finding);
      json.objects("learned", check.learned, write_finding);
    });
    auto predicted = answer.judgement.workload_predictions.begin();
    json.objects("workloads", answer.capture.workloads, [&](const WorkloadRun& run) {
      json.field("name", run.name);
      json.field("block", Dim3{run.threads_per_block});
      json.field("blocks_per_sm", *predicted++);
      json.field("api_blocks_per_sm", run.api_blocks_per_sm);
      json.field("observed_blocks_per_sm", run.observed_blocks_per_sm);
      json.field("time_us", run.time_us);
      json.field("relative_error", run.relative_error);
      json.field("tolerance", run.tolerance);
    });
  });
}

}  // namespace smfit::validate

#include "support/text.hpp"

#include <fmt/format.h>

#include "devices/names.hpp"
#include "model/advice.hpp"
#include "model/geometry.hpp"
#include "model/repair.hpp"
#include "model/requests.hpp"
#include "render/check/wording.hpp"
#include "render/findings.hpp"
#include "render/recommend/wording.hpp"

namespace smfit {
namespace {

std::string dim3_arguments(const Dim3& extents) {
  return text::replaced(text::dims(extents), "x", ", ");
}

/// The grid, or else a formula for it in what the program knows.
std::string grid_arguments(const RecommendResult& result, const Candidate& candidate) {
  const Request& request = result.request;
  if (candidate.grid) {
    return dim3_arguments(grid_argument(request.kernel, *candidate.grid));
  }
  const bool loops = uses_resident_grid(request);
  if (!result.recommendation.grid_formula.empty() && !loops && !request.cluster) {
    return result.recommendation.grid_formula;
  }
  if (!request.cluster) {
    return loops ? fmt::format("{} * sm_count", candidate.blocks_per_sm)
                 : "(n + block.x - 1) / block.x";
  }
  const std::int64_t threads = volume(candidate.block) * volume(*request.cluster);
  const std::string clusters =
      loops ? "max_active_clusters" : fmt::format("(n + {}) / {}", threads - 1, threads);
  return request.kernel.grid_counts_clusters ? clusters
                                             : clusters + " * " + dim3_arguments(*request.cluster);
}

void print_snippet(const Printer& printer, const RecommendResult& result,
                   const Candidate& candidate) {
  const Request& request = result.request;
  printer.line();
  for (const std::string& line : launch_snippet(result, candidate)) {
    printer.line("  " + line);
  }
  if (candidate.resident_grid && !request.grid && candidate.resident_grid != candidate.grid) {
    printer.line();
    printer.line(
        fmt::format("For a grid-stride loop{}, use grid {}",
                    result.device.architecture.cooperative_launch ? " or a cooperative launch" : "",
                    text::dims(*candidate.resident_grid)));
  }
}

void print_ranking(const Printer& printer, const RecommendResult& result) {
  const Recommendation& found = result.recommendation;
  if (found.candidates.empty()) {
    printer.line(title_of(result.device));
    printer.line("Nothing to recommend", Style::bad);
    print_problems(printer, found.problems);
    print_remarks(printer, remarks_on(found.faults));
    return;
  }
  const Candidate& first = found.candidates.front();
  if (found.doubt.empty()) {
    printer.line(title_of(result.device));
    printer.line(advice_text(result, first),
                 first.verdict == Verdict::wrong ? Style::bad : Style::bold);
    printer.paragraph("Why: ", first.reason);
  } else {
    printer.line(advice_text(result, first), Style::warning);
    printer.paragraph("Why: ", found.doubt);
    printer.line(title_of(result.device));
  }
  print_remarks(printer, remarks_on(found.faults));
  printer.line();
  candidate_table(result.request, found.candidates).print(printer);
}

}  // namespace

std::string advice_text(const RecommendResult& result, const Candidate& candidate) {
  const std::string launch = launch_text({candidate.block, candidate.grid});
  if (candidate.is_old) {
    return (candidate.verdict == Verdict::wrong ? "Your launch is wrong: " : "Keep your launch: ") +
           launch;
  }
  if (candidate.same_result == SameResult::same || candidate.verdict == Verdict::ok) {
    return "Use " + launch;
  }
  return !result.request.code.analysis ? "If the kernel is right at any block, use " + launch
         : result.recommendation.depends_on_block
             ? "The result depends on the block: give a launch that is right with --old-block"
             : "No launch is known to be right: give one that is with --old-block";
}

std::vector<std::string> launch_snippet(const RecommendResult& result, const Candidate& candidate) {
  const Request& request = result.request;
  std::vector<std::string> lines{fmt::format("dim3 block({});", dim3_arguments(candidate.block))};
  lines.push_back(fmt::format("dim3 grid({});", grid_arguments(result, candidate)));
  const std::int64_t bytes = candidate.dynamic_shared_bytes;
  if (!result.recommendation.doubt.empty()) {
    lines.front() += "  // not known to be safe for this kernel: see above";
  }
  if (request.kernel.grid_counts_clusters) {
    lines.back() += "  // in clusters";
  } else if (request.cluster) {
    lines.push_back(fmt::format("// The kernel is declared __cluster_dims__({}).",
                                dim3_arguments(*request.cluster)));
  }
  if (!is_triton(request.kernel) &&
      needs_opt_in(result.device.architecture, {request.kernel, {candidate.block, {}, {bytes}}})) {
    lines.push_back(opt_in_call(bytes) + ";");
  }
  lines.push_back(
      request.cooperative
          ? fmt::format("cudaLaunchCooperativeKernel((void*)kernel, grid, block, args, {});", bytes)
          : fmt::format("kernel<<<grid, block{}>>>(...);",
                        bytes > 0 ? fmt::format(", {}", bytes) : ""));
  return lines;
}

Table candidate_table(const Request& request, const std::vector<Candidate>& candidates) {
  const Candidate& first = candidates.front();
  Table table("llrrrrl");
  table.add_heading({"block", first.grid ? "grid" : "", "blocks/SM", "occupancy", "est. time",
                     first.time_us ? "time" : "",
                     request.block || candidates.size() == 1 ? "" : "against the first"});
  for (const Candidate& candidate : candidates) {
    const std::string against_first =
        candidate.is_old ? "yours: " + candidate.reason : candidate.reason;
    table.add_row({text::dims(candidate.block), candidate.grid ? text::dims(*candidate.grid) : "",
                   std::to_string(candidate.blocks_per_sm), text::percent(candidate.occupancy),
                   fmt::format("{:.2f}x", candidate.relative_time),
                   candidate.time_us ? fmt::format("{:.1f} us", *candidate.time_us) : "",
                   &candidate == &first ? (first.is_old ? "yours" : "") : against_first});
  }
  return table;
}

void write_text(std::ostream& out, const RecommendAnswer& answer, const TextLayout& layout) {
  const Printer printer{out, layout};
  const bool compares = answer.results.size() > 1;
  if (answer.for_all) {
    printer.line("For all these GPUs: " + advice_text(answer.results.front(), *answer.for_all),
                 Style::bold);
    printer.paragraph("Why: ", answer.for_all->reason);
    print_snippet(printer, answer.results.front(), *answer.for_all);
  } else if (compares) {
    printer.line("No one launch runs on every GPU", Style::bad);
  }
  for (const RecommendResult& result : answer.results) {
    const Recommendation& found = result.recommendation;
    if (compares) {
      printer.line();
    }
    print_ranking(printer, result);
    if (!compares && !found.candidates.empty() && !found.candidates.front().is_old) {
      print_snippet(printer, answer.results.front(), found.candidates.front());
    }
  }
  RecommendAnswer rest = answer;
  for (RecommendResult& result : rest.results) {
    std::erase_if(result.recommendation.notes,
                  [&](const Note& note) { return note.message == result.recommendation.doubt; });
  }
  print_notes(printer, rest);
}

}  // namespace smfit

#include "render/charts/page.hpp"

#include "devices/names.hpp"
#include "model/clusters.hpp"
#include "model/geometry.hpp"
#include "render/check/wording.hpp"
#include "render/recommend/figures.hpp"
#include "render/recommend/wording.hpp"
#include "support/text.hpp"

namespace smfit {
namespace {

void add_choice(charts::Page& page, const RecommendResult& result, const Candidate& candidate) {
  const Recommendation& found = result.recommendation;
  page.verdict(advice_text(result, candidate),
               found.doubt.empty() && candidate.verdict != Verdict::wrong);
  page.paragraph("Why: " + (found.doubt.empty() ? candidate.reason : found.doubt));
  add_remarks(page, remarks_on(found.faults));
  page.code(launch_snippet(result, candidate));
}

void add_ranking(charts::Page& page, const RecommendResult& result) {
  const auto& [device, request, recommendation] = result;
  const std::vector<Candidate>& candidates = recommendation.candidates;
  const Candidate& first = candidates.front();
  add_choice(page, result, first);
  page.table(candidate_rows(request, candidates));
  std::vector<std::string> figures;
  if (recommendation.estimates.size() > 1) {
    figures.push_back(heat_map(recommendation.estimates, first.block));
  }
  if (request.work && !request.grid &&
      (!request.code.analysis || first.grid == covering_grid(*request.work, first.block))) {
    figures.push_back(coverage_figure(*request.work, first.block));
  }
  if (const auto wave = blocks_per_wave(device, first.blocks_per_sm, request.cluster);
      wave && first.grid) {
    figures.push_back(wave_figure(volume(*first.grid), *wave));
  }
  page.figures(figures);
}

}  // namespace

std::string to_html(const RecommendAnswer& answer) {
  const Request& request = answer.results.front().request;
  charts::Page page(request.work
                        ? "smfit: launches for a problem of " + text::dims(request.work->size)
                        : "smfit: recommended launches");
  if (answer.for_all) {
    page.heading("On every GPU");
    add_choice(page, answer.results.front(), *answer.for_all);
  }
  for (const RecommendResult& result : answer.results) {
    const Recommendation& found = result.recommendation;
    page.heading(title_of(result.device));
    if (found.candidates.empty()) {
      page.verdict("Nothing to recommend", false);
      page.problems(found.problems);
    } else {
      add_ranking(page, result);
    }
    page.notes(found.notes);
  }
  return page.html();
}

}  // namespace smfit

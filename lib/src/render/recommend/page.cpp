#include "render/charts/page.hpp"

#include "ask/form_fields.hpp"
#include "devices/names.hpp"
#include "model/clusters.hpp"
#include "model/geometry.hpp"
#include "model/requests.hpp"
#include "render/check/wording.hpp"
#include "render/query/sentences.hpp"
#include "render/recommend/figures.hpp"
#include "render/recommend/wording.hpp"
#include "support/text.hpp"

namespace smfit {
namespace {

void add_choice(charts::Page& page, const RecommendResult& result, const Candidate& candidate) {
  const Recommendation& found = result.recommendation;
  page.verdict(advice_text(result, candidate), candidate.verdict == Verdict::wrong ? Style::bad
                                               : found.doubt.empty()               ? Style::plain
                                                                     : Style::warning);
  page.paragraph("Why: " + (found.doubt.empty() ? candidate.reason : found.doubt));
  add_remarks(page, remarks_on(found.faults));
  if (candidate.verdict != Verdict::wrong) {
    page.code(launch_snippet(result, candidate));
  }
  page.offer("Check this launch", values_advised(result, candidate));
}

void add_ranking(charts::Page& page, const RecommendResult& result) {
  const auto& [device, request, recommendation] = result;
  const std::vector<Candidate>& candidates = recommendation.candidates;
  const Candidate& first = candidates.front();
  add_choice(page, result, first);
  page.table(candidate_table(request, candidates).rows());
  std::vector<std::string> figures;
  if (recommendation.estimates.size() > 1) {
    const auto values_at = [&](const Dim3& block) {
      const auto varied =
          at_block(result.device, query_of(result.request, first.block, first.grid), block);
      if (!varied) {
        return OptionValues{};
      }
      Candidate other = first;
      other.block = block;
      other.grid = varied->launch.grid;
      other.dynamic_shared_bytes = result.request.code.analysis
                                       ? first.dynamic_shared_bytes
                                       : total_bytes(varied->launch.dynamic_shared, volume(block));
      return values_advised(result, other);
    };
    figures.push_back(heat_map(recommendation.estimates, first.block, values_at));
  }
  // Code may lay its blocks over the problem in any way.
  if (request.work && first.grid && !request.grid && request.work->threads_per_item == 1 &&
      (!request.code.analysis ||
       first.grid == clustered_grid(*request.work, first.block, request.cluster))) {
    figures.push_back(coverage_figure(*request.work, first.block, *first.grid));
  }
  if (const auto wave = blocks_per_wave(device, first.blocks_per_sm, request.cluster);
      wave > 0 && first.grid) {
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
  } else if (answer.results.size() > 1) {
    page.heading("On every GPU");
    page.verdict("No one launch runs on every GPU", false);
  }
  for (const RecommendResult& result : answer.results) {
    const Recommendation& found = result.recommendation;
    page.heading(title_of(result.device) + resources_text(result.request.kernel));
    if (found.candidates.empty()) {
      page.verdict("Nothing to recommend", false);
      page.problems(found.problems);
      add_remarks(page, remarks_on(found.faults));
    } else {
      add_ranking(page, result);
    }
    std::vector<Note> notes = found.notes;
    std::erase_if(notes, [&](const Note& note) { return note.message == found.doubt; });
    page.notes(notes);
  }
  return page.html();
}

}  // namespace smfit

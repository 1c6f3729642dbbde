#include "render/json.hpp"

#include "render/check/wording.hpp"
#include "render/findings.hpp"

namespace smfit {

void write_json(std::ostream& out, const RecommendAnswer& answer) {
  JsonWriter::document(out, [&](JsonWriter& json) {
    const auto write_candidate = [&](const Candidate& candidate) {
      json.field("block", candidate.block);
      json.field("grid", candidate.grid);
      json.field("resident_grid", candidate.resident_grid);
      json.field("dynamic_smem", candidate.dynamic_shared_bytes);
      json.field("blocks_per_sm", candidate.blocks_per_sm);
      json.field("occupancy", candidate.occupancy);
      json.field("relative_time", candidate.relative_time);
      json.field("reason", candidate.reason);
      json.field("verdict", candidate.verdict);
      json.field("same_result", candidate.same_result);
      json.field("is_old", candidate.is_old);
      json.field_if_set("time_us", candidate.time_us);
    };
    json.objects("results", answer.results, [&](const RecommendResult& result) {
      write_gpu(json, result.device);
      json.objects("candidates", result.recommendation.candidates, write_candidate);
      json.field("depends_on_block", result.recommendation.depends_on_block);
      json.field("cooperative", result.recommendation.cooperative);
      write_faults(json, result.recommendation.faults);
      write_problems(json, result.problems());
      write_notes(json, result.notes());
    });
    json.optional_object("for_all", answer.for_all, write_candidate);
  });
}

}  // namespace smfit

#include "render/json.hpp"

#include "render/check/wording.hpp"
#include "render/findings.hpp"

namespace smfit {
namespace {

void write_cliffs(JsonWriter& json, const Cliffs& cliffs) {
  json.optional_object("gain", cliffs.gain, [&](const Gain& gain) {
    json.field("registers", gain.registers_per_thread);
    json.field("shared_memory", gain.shared_bytes_per_block);
    json.field("blocks_per_sm", gain.blocks_per_sm);
    json.field("occupancy", gain.occupancy);
    json.field("drastic", gain.drastic);
    json.field("futile", gain.futile);
  });
  json.field("spare_registers", cliffs.spare_registers);
  json.field("spare_shared_memory", cliffs.spare_shared_bytes);
}

void write_result(JsonWriter& json, const QueryResult& result) {
  const Report& report = result.report;
  const Occupancy& filled = report.occupancy;
  write_gpu(json, result.device);
  json.field("block", report.block);
  json.field("grid", report.grid);
  json.field("dynamic_smem", report.dynamic_shared_bytes);
  json.field("launchable", report.launchable());
  json.field("blocks_per_sm", filled.blocks_per_sm);
  json.field("warps_per_sm", filled.warps_per_sm);
  json.field("occupancy", filled.fraction());
  json.field("resident_blocks_per_sm", filled.resident_blocks_per_sm == unknown_count
                                           ? std::nullopt
                                           : std::optional(filled.resident_blocks_per_sm));
  json.object("limits", [&] {
    for (const Resource resource : all_resources) {
      json.field(name(resource), blocks_allowed(filled.limits, resource));
    }
  });
  json.field("limited_by", limited_by(filled.limits));
  json.field("max_active_clusters", report.max_active_clusters);
  json.field("sms_unused_by_clusters", report.sms_unused_by_clusters);
  json.field("max_cooperative_grid", report.max_cooperative_grid);
  json.field("waves", report.waves);
  json.field("sms_used", report.sms_used);
  json.field("useful_thread_fraction", report.useful_thread_fraction);
  json.field("coverage", report.coverage);
  json.field("verdict", report.verdict);
  write_faults(json, report.faults);
  json.field("assumptions", report.assumptions);
  json.optional_object("cure", report.cure, [&](const Launch& cure) { write_launch(json, cure); });
  write_cliffs(json, report.cliffs);
  write_problems(json, report.problems);
  json.field("fixed_arguments", result.fixed_arguments);
  json.field("bounds_arguments", result.bounds_arguments);
  write_notes(json, report.notes);
}

}  // namespace

void write_json(std::ostream& out, const QueryAnswer& answer) {
  JsonWriter::document(out, [&](JsonWriter& json) {
    json.objects("results", answer.results,
                 [&](const QueryResult& result) { write_result(json, result); });
  });
}

}  // namespace smfit

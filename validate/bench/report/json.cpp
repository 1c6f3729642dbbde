#include "render/json.hpp"

#include <cmath>

#include "bench/report.hpp"
#include "render/findings.hpp"

namespace smfit::bench {
namespace {

struct WriteBenchSizes {
  JsonWriter& json;

  void operator()(const workloads::ElementwiseCase& sizes) const {
    json.field("size", sizes.extent);
  }
  void operator()(const workloads::FieldCase& sizes) const {
    json.field("size", Dim3{sizes.pixels_per_side, sizes.pixels_per_side});
    json.field("sources", sizes.sources);
    json.field("record_bytes", sizes.record_bytes);
  }
  void operator()(const workloads::RowSumCase& sizes) const {
    json.field("size", Dim3{sizes.rows, sizes.rows});
  }
  void operator()(const workloads::VolumeCase& sizes) const { json.field("size", sizes.extent); }
  void operator()(const workloads::TableCase& sizes) const {
    json.field("bytes", sizes.bytes);
    json.field("lanes", sizes.lanes);
    json.field("order", sizes.order);
  }
};

void write_bench_row(JsonWriter& json, const Row& row) {
  json.optional_object("launch", row.launch, [&](const LaunchConfiguration& launch) {
    json.field("block", launch.block);
    json.field("grid", launch.grid);
    json.field("dynamic_smem", launch.dynamic_shared_bytes);
    json.field("blocks_per_sm", launch.blocks_per_sm.predicted);
    json.field("api_blocks_per_sm", launch.blocks_per_sm.api);
    json.field("observed_blocks_per_sm", launch.blocks_per_sm.observed);
    json.field("occupancy", launch.occupancy);
    json.field("recommended", launch.recommended);
  });
  json.optional_object("measurement", row.measurement, [&](const Measurement& measured) {
    json.field("median_us", measured.median_us);
    json.field("fastest_us", measured.fastest_us);
    json.field("slowest_us", measured.slowest_us);
    json.field("spread", measured.spread());
    json.field("per_second", measured.per_second);
    json.field("ceiling_fraction", measured.ceiling_fraction);
    json.field("launches", measured.launches);
    json.field("relative_error", std::isfinite(measured.relative_error)
                                     ? std::optional(measured.relative_error)
                                     : std::nullopt);
    json.field("same_bits", measured.same_bits);
    json.field("correct", measured.correct);
  });
}

void write_bench_form(JsonWriter& json, const FormResult& form) {
  json.field("form", form.name);
  json.field("role", form.role);
  json.optional_object("kernel", form.kernel, [&](const Kernel& kernel) {
    json.field("registers", kernel.registers_per_thread);
    json.field("static_smem", kernel.static_shared_bytes);
  });
  json.optional_object("recommended", form.pick(), [&](const Pick& pick) {
    json.field("block", pick.block);
    json.field("rank", pick.rank);
    json.field("out_of", pick.out_of);
    json.field("relative_time", pick.relative_time);
  });
  json.objects("runs", form.rows, [&](const Row& row) { write_bench_row(json, row); });
}

void write_bench_case(JsonWriter& json, const CaseResult& result) {
  const auto if_run = [&](auto value) {
    return result.refusal ? std::nullopt : std::optional(value);
  };
  json.field("workload", kind_of(result.sizes));
  json.object("sizes", [&] { std::visit(WriteBenchSizes{json}, result.sizes); });
  json.field("refusal", result.refusal);
  const FormResult* fastest = result.fastest();
  json.field("fastest", fastest != nullptr ? std::optional(fastest->name) : std::nullopt);
  json.field("unit", if_run(result.metric.unit));
  json.field("amount", if_run(result.metric.amount));
  json.field("ceiling_per_second", if_run(result.ceiling_per_second));
  json.field("tolerance", if_run(result.metric.tolerance));
  json.field("buffer_copies", if_run(result.metric.buffer_copies));
  json.field("cached", if_run(result.cached));
  json.objects("forms", result.forms,
               [&](const FormResult& form) { write_bench_form(json, form); });
}

}  // namespace

void write_json(std::ostream& out, const Result& result) {
  JsonWriter::document(out, [&](JsonWriter& json) {
    write_gpu(json, result.device);
    json.field("passed", result.passed());
    json.objects("results", result.cases,
                 [&](const CaseResult& one) { write_bench_case(json, one); });
    write_notes(json, result.notes);
  });
}

}  // namespace smfit::bench

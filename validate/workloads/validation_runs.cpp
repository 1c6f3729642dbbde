#include "workloads/validation_runs.hpp"

#include <algorithm>

#include "workloads/buffers.hpp"
#include "workloads/form_runner.hpp"

namespace smfit::workloads {

void add_runs(const ValidatedForm& validated, std::vector<validate::WorkloadRun>& runs) try {
  const Workload workload =
      make_workload(validated.sizes, device_attribute(cudaDevAttrL2CacheSize));
  const Form& form = *std::ranges::find(workload.forms, validated.form, &Form::name);
  for (const Dim3& block : form.blocks) {
    const FormRunner runner(workload, form, block);
    if (runner.launchable()) {
      runs.push_back({.name = validated.name(),
                      .kernel = resources_of(form),
                      .threads_per_block = static_cast<int>(volume(block)),
                      .dynamic_shared_bytes = runner.shape().dynamic_shared_bytes,
                      .api_blocks_per_sm = runner.api_blocks_per_sm(),
                      .observed_blocks_per_sm = runner.observed_blocks_per_sm(),
                      .relative_error = runner.check().relative_error,
                      .tolerance = workload.metric.tolerance});
      runs.back().time_us = runner.time(Effort::quick).median_us;
    }
  }
} catch (const DoesNotFit& error) {
  throw GpuError(error.what());
}

std::vector<ValidatedForm> validated_forms(int sm_count) {
  // Fewer sources on a small GPU keep the field near the 20 ms that an H100 takes for them all.
  constexpr std::int64_t sources_per_sm = 80;
  FieldCase field;
  field.sources = std::min(field.sources, sources_per_sm * sm_count);
  return {{"row-sum", RowSumCase{}, "shared-tree"},
          {"volume", VolumeCase{}, "tree"},
          {"field", field, "tiled"}};
}

}  // namespace smfit::workloads

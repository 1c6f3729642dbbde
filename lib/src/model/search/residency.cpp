#include "model/search/residency.hpp"

#include "model/timing/spill_model.hpp"

namespace smfit::search {

bool is_futile(Subject& subject, const Launch& launch, int blocks_per_sm) {
  constexpr double noticeable_time = 0.98;
  const Proposal weighed = subject.weigh(subject.with_grid(launch));
  // Only code that was followed whole rules a cut out. One that loops would get another grid.
  if (weighed.blocks_per_sm == 0 || !subject.estimator.profile_at(weighed.fill).is_finished ||
      !subject.request.code.analysis->program.unknowns.empty() ||
      (subject.mapping.loops && !launch.grid)) {
    return false;
  }
  timing::Traffic traffic = subject.estimator.traffic_at(weighed.fill);
  const timing::WarpCode code{traffic.workload.effort.issues};
  const auto shared_bytes = static_cast<double>(weighed.fill.shared_bytes_per_block);
  const double now = launch_clocks(subject.device, traffic, code, shared_bytes);
  traffic.resident_blocks_per_sm = blocks_per_sm;
  return launch_clocks(subject.device, traffic, code, shared_bytes) > noticeable_time * now;
}

}  // namespace smfit::search

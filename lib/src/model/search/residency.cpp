#include "model/search/residency.hpp"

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
  timing::Fill fuller = weighed.fill;
  fuller.resident_blocks_per_sm = blocks_per_sm;
  return subject.estimator.cost_at(fuller).total() > noticeable_time * weighed.cost.total();
}

}  // namespace smfit::search

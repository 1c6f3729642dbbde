#include "model/check/spare_readers.hpp"

#include <algorithm>

namespace smfit::checking {

void excuse_spare_readers(Sampler& sampler, const Geometry& geometry, Trace& trace) {
  if (!sampler.analysis.shape_use.threads_are_independent) {
    return;  // it could hand the value on
  }
  const auto has_effect = [&](const Thread& thread) {
    const Trace own = sampler.trace_of(geometry, thread);
    return !own.is_finished || own.stored_buffers.any() || own.data_steers;
  };
  std::vector<Dim3> blocks;
  std::erase_if(trace.findings, [&](const auto& entry) {
    const ptx::Finding& race = entry.second;
    if (race.event != ptx::Event::data_race || !race.is_certain ||
        (has_effect(race.thread) && has_effect(race.other.value().second))) {
      return false;
    }
    for (const Dim3& block : {race.thread.block, race.other.value().second.block}) {
      if (std::ranges::count(blocks, block) == 0) {
        blocks.push_back(block);
      }
    }
    return true;
  });
  std::vector<Thread> busy;
  for (const Dim3& block : blocks) {
    for (const Dim3& index : points_between({0, 0, 0}, geometry.block)) {
      if (has_effect({block, index})) {
        busy.push_back({block, index});
      }
    }
  }
  Trace of_busy = sampler.new_trace();
  sampler.run_threads(geometry, busy, of_busy);
  trace.findings.merge(of_busy.findings);
  trace.trusts.stale_reads |= !blocks.empty();
}

}  // namespace smfit::checking

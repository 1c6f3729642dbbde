#include "rules.hpp"

namespace smfit::recorder {

void RuledLaunch::finish(const LaunchCall& call, cudaError_t status) const {
  if (rebuilt != nullptr && status == cudaSuccess) {
    const Unnoticed unnoticed;
    status = rebuilt->return_variables(call.config.stream);
  }
  if (rule != nullptr) {
    ++(status == cudaSuccess ? rule->launches : rule->refused_launches);
  }
}

Rules::Rules() {
  Board& shared = *board();
  for (PostedRule& rule : shared[shared.rules]) {
    const std::span<const GridRange> ranges = shared[rule.ranges];
    for (const Build& build : shared[rule.builds]) {
      by_kernel_.emplace(
          shared.text(build.kernel),
          KernelRule{&rule, &build, {rule.reshaping, {ranges.begin(), ranges.end()}}});
    }
  }
}

RuledLaunch Rules::prepare(const LaunchCall& call, const Entry& entry) {
  const LaunchShape old = call.shape();
  for (auto [one, end] = by_kernel_.equal_range(entry.kernel); one != end; ++one) {
    const auto& [posted, build, rule] = one->second;
    if (build->cubin.count > 0) {
      RuledLaunch ruled{posted, nullptr, old};
      if (posted->is_applied) {
        const std::lock_guard lock(mutex_);
        ruled.rebuilt =
            &builds_by_gpu_.try_emplace({build, entry.gpu}, *build, entry.function).first->second;
        const bool is_ready = ruled.rebuilt->take_variables(call.config.stream) == cudaSuccess;
        ruled.function = is_ready ? ruled.rebuilt->function() : nullptr;
      }
      return ruled;
    }
    if (const std::optional<LaunchShape> shape = rule(old)) {
      const bool is_unrecorded = entry.row == nullptr || entry.is_unlike;
      posted->unrecorded_launches += is_unrecorded && !rule.is_proved_at(old.grid) ? 1 : 0;
      return {posted, entry.function, *shape};
    }
  }
  return {};
}

void Rules::forget_builds() {
  const OwnCalls own;
  const std::lock_guard lock(mutex_);
  builds_by_gpu_.clear();
}

}  // namespace smfit::recorder

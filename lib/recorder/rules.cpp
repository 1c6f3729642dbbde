#include "rules.hpp"

#include "host_binary.hpp"

namespace smfit::recorder {

void RuledLaunch::finish(const LaunchCall& call, cudaError_t status) const {
  if (rebuilt != nullptr && rebuilt->has_variables() && status == cudaSuccess) {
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
        auto known = builds_by_gpu_.find({build, entry.gpu});
        // Unnoticed calls take time, which most launches are spared.
        std::optional<Unnoticed> unnoticed;
        if (known == builds_by_gpu_.end() || known->second.has_variables()) {
          unnoticed.emplace();
          known = builds_by_gpu_.try_emplace({build, entry.gpu}, *build, entry.function).first;
        }
        ruled.rebuilt = &known->second;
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

bool Rules::is_as_tuned(const Entry& entry) {
  Board& shared = *board();
  const auto [first, end] = by_kernel_.equal_range(entry.kernel);
  if (first == end) {
    return false;
  }
  if (shared.text(entry.facts->gpu) != shared.text(shared.tuned_gpu)) {
    shared.other_gpu = entry.facts->gpu;
    return false;
  }
  const auto [hash, is_new] =
      hashes_by_module_.try_emplace(std::string(shared.text(entry.facts->module)));
  hash->second = is_new ? HostBinary(hash->first.c_str()).device_code_hash() : hash->second;
  bool is_same_code = true;
  for (auto one = first; one != end; ++one) {
    if (one->second.build->device_code_hash != hash->second) {
      one->second.posted->saw_other_code = true;
      is_same_code = false;
    }
  }
  return is_same_code;
}

std::optional<Entry> Rules::tuned_kernel(const void* handle) {
  int gpu = 0;
  if (cudaGetDevice(&gpu) != cudaSuccess) {
    return std::nullopt;
  }
  const std::lock_guard lock(mutex_);
  const auto [known, is_new] = tuned_kernels_.try_emplace({handle, gpu});
  if (is_new) {
    const Unnoticed unnoticed;
    if (Entry entry = lasting<Journal>().identify(handle, gpu); is_as_tuned(entry)) {
      known->second = std::move(entry);
    }
  }
  return known->second;
}

void Rules::forget_kernels() {
  const std::lock_guard lock(mutex_);
  tuned_kernels_.clear();
  hashes_by_module_.clear();
}

void Rules::forget_builds() {
  const OwnCalls own;
  const std::lock_guard lock(mutex_);
  builds_by_gpu_.clear();
}

}  // namespace smfit::recorder

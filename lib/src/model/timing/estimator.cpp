#include "model/timing/estimator.hpp"

#include "model/geometry.hpp"

namespace smfit::timing {

Estimator::Estimator(const Device& device, const KernelCode& code, const Mapping& mapping,
                     int registers)
    : device_(device),
      mapping_(mapping),
      registers_(registers),
      is_shape_free_(code.analysis && code.analysis->indexing.is_shape_free) {
  if (code.analysis) {
    profiler_.emplace(code, mapping);
  }
}

const Profile& Estimator::profile_at(const Fill& fill) {
  const Dim3& block = fill.block;
  const Dim3& grid = fill.grid;
  const auto [known, is_new] = profiles_.try_emplace(
      is_shape_free_ ? std::array<std::int64_t, 6>{}
                     : std::array{block.x, block.y, block.z, grid.x, grid.y, grid.z});
  if (is_new) {
    known->second = profiler_ ? profiler_->profile_of(
                                    is_shape_free_ ? std::nullopt : std::optional(block), grid)
                              : default_profile(mapping_, registers_, block, grid);
    used_guess_ |= known->second.used_guess;
  }
  return known->second;
}

Traffic Estimator::traffic_at(const Fill& fill) {
  // Without code, only the totals of a flat problem's block and grid count.
  const bool is_flattened = !profiler_ && (is_flat(mapping_.problem) || mapping_.shares_rows);
  Fill laid_out = fill;
  if (is_flattened) {
    laid_out.block = {volume(fill.block)};
    laid_out.grid = {volume(fill.grid)};
  }
  return traffic_of(profile_at(laid_out), mapping_, laid_out, is_shape_free_, sm_count_of(device_));
}

std::vector<ptx::Stretch> Estimator::path_at(const Fill& fill) {
  return profiler_.value().profile_of(fill.block, fill.grid, true).path;
}

}  // namespace smfit::timing

// What launches of one kernel on one problem should take. It knows nothing of what is right.
#pragma once

#include <map>

#include "model/timing/time_model.hpp"

namespace smfit::timing {

/// The device, the code and the mapping must outlive it.
class Estimator {
 public:
  Estimator(const Device& device, const KernelCode& code, const Mapping& mapping, int registers);

  [[nodiscard]] const Profile& profile_at(const Fill& fill);
  [[nodiscard]] Traffic traffic_at(const Fill& fill);
  /// A typical thread's way through the code, which there must be.
  [[nodiscard]] std::vector<ptx::Stretch> path_at(const Fill& fill);

  /// Whether an argument that was not given decided an address or a branch.
  [[nodiscard]] bool used_guess() const { return used_guess_; }

 private:
  const Device& device_;
  const Mapping& mapping_;
  int registers_;
  bool is_shape_free_;
  std::optional<Profiler> profiler_;
  std::map<std::array<std::int64_t, 6>, Profile> profiles_;
  bool used_guess_ = false;
};

}  // namespace smfit::timing

// One kernel on one problem: the launches that it might have, the checker, and the time model.
#pragma once

#include "model/check/checker.hpp"
#include "model/timing/caution.hpp"
#include "model/timing/estimator.hpp"

namespace smfit::search {

/// A launch that the GPU accepts. Whether it is right is for the checker to say.
struct Proposal {
  Launch launch;  ///< with a grid, which without a problem is a typical one
  int blocks_per_sm = 0;
  std::optional<Dim3> resident_grid;
  timing::Fill fill;
  timing::Traffic traffic;
  timing::Cost cost;

  Verdict verdict = Verdict::unknown;
  std::optional<SameResult> same_result;
  bool is_old = false;
  /// The grid is meant to fill the GPU so many times; 0 if it is to cover the problem.
  int waves = 0;
};

/// How many times as fast `other` should be, with the time model's error counted against it.
[[nodiscard]] inline double sure_gain(const Proposal& old, const Proposal& other) {
  return timing::sure_gain(old.traffic, old.cost, other.traffic, other.cost);
}

/// The device must outlive it.
class Subject {
 public:
  /// The problem is the request's, or else what its old launch covers.
  Subject(const Device& gpu, const Request& asked);
  /// The problem is the query's, or else what its launch seems meant to cover. That may be wrong.
  Subject(const Device& gpu, const Query& query);
  Subject(const Subject&) = delete;
  Subject& operator=(const Subject&) = delete;

  /// With each grid that is worth weighing; none if the block cannot launch.
  [[nodiscard]] std::vector<Proposal> proposals_at(const Dim3& block);
  /// With no blocks per SM, and no cost, if it cannot launch.
  [[nodiscard]] Proposal weigh(const Launch& launch, const timing::Squeeze& squeeze = {});
  /// Whether the code would be no faster with so many blocks per SM, even if they cost nothing.
  [[nodiscard]] bool is_futile(const Launch& launch, int blocks_per_sm);
  /// With the grid and the dynamic shared memory that the checker finds it to need, where the
  /// request leaves those open.
  [[nodiscard]] Launch completed(Launch launch, bool may_change_grid = true);
  /// The smallest grid that covers the problem.
  [[nodiscard]] Dim3 covering_grid_at(const Dim3& block);
  /// With that grid, if it has none.
  [[nodiscard]] Launch with_grid(Launch launch);

  /// What a short look at its first block shows to be wrong; most wrong blocks show it at once.
  [[nodiscard]] std::vector<Fault> plain_faults(Launch launch);

  const Device& device;
  Request request;  ///< cooperative, if the code needs that
  Mapping mapping;
  std::optional<checking::Checker> checker;  ///< absent without code
  timing::Estimator estimator;

 private:
  Subject(const Device& gpu, Request asked, const std::optional<Launch>& pattern, bool is_trusted);

  [[nodiscard]] bool has_grid() const;
  void follow_guards(bool is_trusted);
  [[nodiscard]] std::int64_t likely_dynamic_bytes(const Dim3& block) const;

  std::optional<Launch> pattern_;  ///< the launch that the mapping was taken from, or is to mend
  std::optional<checking::Checker> screen_;  ///< its answers are cut short, so it is kept apart
  bool may_resize_shared_ = false;
};

}  // namespace smfit::search

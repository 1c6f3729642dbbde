// Where a kernel's guards end its work, in a launch of any size. Along a straight line of threads,
// running a few of them tells. Off such a line, the summary does.
#pragma once

#include "model/check/writers.hpp"

namespace smfit::checking {

/// The position from which a guard makes threads idle, between two; absent if it does not.
[[nodiscard]] std::optional<std::int64_t> end_between(Sampler& sampler, const Geometry& geometry,
                                                      const Ray& ray, std::int64_t low,
                                                      std::int64_t high);

/// Likewise beyond `low`, however far, and for good.
[[nodiscard]] std::optional<std::int64_t> end_of_work(Sampler& sampler, const Geometry& geometry,
                                                      const Ray& ray, std::int64_t low);

/// The last thread of the launch that has work, as far as each axis shows by itself.
[[nodiscard]] Thread last_at_work(Sampler& sampler, const Geometry& geometry);

struct FarWork {
  Thread last;     ///< along the line, that the guards let store
  Thread witness;  ///< that one, or a nearer one that was seen to store with no overflow
};

/// At `least` or beyond. No straight line need lead to it, as in a triangle, or past a gap.
[[nodiscard]] std::optional<FarWork> far_work(Sampler& sampler, const Geometry& geometry,
                                              const GridLine& line, std::int64_t least);

/// How far the guards let a launch reach along one axis.
struct Admitted {
  std::optional<std::int64_t> blocks;  ///< absent if no guard ends the work
  std::int64_t threads = 0;
  bool is_certain = true;  ///< no guess and no data decided that
};

[[nodiscard]] Admitted admitted_along(Sampler& sampler, const Geometry& geometry,
                                      const GridLine& line);

}  // namespace smfit::checking

#include "model/check/same_rules.hpp"

#include "model/geometry.hpp"

namespace smfit::checking {

bool threads_agree(const ptx::ShapeUse& use, const Geometry& a, const Geometry& b) {
  bool agree = use.threads_are_independent;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const ptx::AxisUse& used = use.axes.at(axis);
    const std::int64_t old_threads = along(threads_of(a), axis);
    const std::int64_t new_threads = along(threads_of(b), axis);
    const bool has_same_block = along(a.block, axis) == along(b.block, axis);
    agree &= (has_same_block ||
              (!used.sees_blocks() && std::max(old_threads, new_threads) <= INT32_MAX)) &&
             ((!used.span && !used.grid_size) || old_threads == new_threads) &&
             (old_threads <= INT32_MAX) == (new_threads <= INT32_MAX);
  }
  return agree;
}

Geometry unblocked(const ptx::ShapeUse& use, Geometry geometry) {
  for (std::size_t axis = 0; axis < 3 && use.threads_are_independent; ++axis) {
    if (const std::int64_t threads = along(threads_of(geometry), axis);
        !use.axes.at(axis).sees_blocks() && threads <= INT32_MAX) {
      along(geometry.grid, axis) = threads;
      along(geometry.block, axis) = 1;
    }
  }
  return geometry;
}

std::vector<Dim3> busy_extra_blocks(const Sampler& sampler, const Geometry& own,
                                    const Geometry& other, Deed deed) {
  std::vector<Dim3> busy;
  Dim3 end = own.grid;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    Dim3 first{0, 0, 0};
    along(first, axis) = along(other.grid, axis);
    if (along(first, axis) < along(end, axis)) {
      if (const Writer writer = Writers(sampler, own, first, end).of_anything(deed);
          !writer.is_none) {
        busy.push_back(writer.thread ? writer.thread->block : first);
      }
      along(end, axis) = along(first, axis);
    }
  }
  return busy;
}

bool elements_agree(const ptx::ShapeUse& use, const Geometry& a, const Geometry& b) {
  return use.is_one_stride_loop && use.threads_are_independent && use.is_repeatable &&
         std::max(threads_of(a).x, threads_of(b).x) <= INT32_MAX && a.block.y == b.block.y &&
         a.block.z == b.block.z && a.grid.y == b.grid.y && a.grid.z == b.grid.z;
}

}  // namespace smfit::checking

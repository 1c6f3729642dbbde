#include <algorithm>
#include <cmath>

#include "model/geometry.hpp"
#include "model/timing/profile.hpp"

namespace smfit::timing {

Profile default_profile(const Mapping& mapping, int registers, const Dim3& block,
                        const Dim3& grid) {
  constexpr std::int64_t element_bytes = 4;
  constexpr double light_registers = 28;
  constexpr double light_issues = 16;
  constexpr double typical_row = 4096;
  const double elements = mapping.is_sized || !mapping.shares_rows
                              ? real_volume(mapping.problem)
                              : typical_row * real_volume(grid);
  double threads = real_volume(block) * real_volume(grid);
  if (!mapping.shares_rows) {
    threads = std::min(threads, real_volume({mapping.axes[0].extent, mapping.axes[1].extent,
                                             mapping.axes[2].extent}));
  }
  const double each = std::max(elements / threads, 1.0);
  const std::int64_t width =
      mapping.shares_rows
          ? 1
          : std::clamp<std::int64_t>(mapping.problem.x / mapping.axes[0].extent, 1, 4);
  const double rounds = std::max(each / static_cast<double>(width), 1.0);
  constexpr std::int64_t farthest_bytes = std::int64_t{1} << 36;
  const std::int64_t row_bytes = std::min(mapping.problem.x, farthest_bytes) * element_bytes;
  const std::array strides{
      width * element_bytes, row_bytes,
      std::min(detail::capped_product(row_bytes, mapping.problem.y), farthest_bytes)};

  Stream stream{.bytes = static_cast<int>(strides[0]),
                .count = rounds,
                .origins = {0, 0, 0},
                .run_bytes = static_cast<double>(strides[0])};
  // A thread's further rounds lie beyond all of the first.
  const double first_round_bytes =
      (mapping.shares_rows ? real_volume(block) : threads) * stream.run_bytes;
  stream.runs = {rounds > 1 ? first_round_bytes : 0, rounds};
  auto block_bytes = first_round_bytes * rounds;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    stream.slopes.at(axis).stride_bytes = strides.at(axis);
    stream.block_strides_bytes.at(axis) =
        mapping.shares_rows ? static_cast<std::int64_t>(std::min(block_bytes, 0x1p40))
                            : strides.at(axis) * along(block, axis);
    block_bytes *= static_cast<double>(along(grid, axis));
  }
  Profile profile{{stream, stream, stream}, {}, false, true};
  profile.streams.back().is_store = true;

  // More registers mean more work an element, and threads that share work combine their results.
  const double heaviness = std::pow(std::max(registers / light_registers, 1.0), 2);
  const double combining_steps = mapping.shares_rows ? std::log2(real_volume(block)) : 0;
  ptx::Workload& work = profile.workload;
  work.longest_issues = work.effort.issues =
      light_issues * (heaviness * each + combining_steps / 2 + 1);
  work.memory_waits = std::ceil(rounds / 4);
  work.barriers = combining_steps / 2;
  return profile;
}

}  // namespace smfit::timing

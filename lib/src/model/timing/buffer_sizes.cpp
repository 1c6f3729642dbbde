#include <algorithm>

#include "model/geometry.hpp"
#include "model/timing/profile.hpp"

namespace smfit::timing {

std::vector<std::int64_t> Profiler::buffer_sizes(const std::optional<Dim3>& grid) {
  const Dim3 block = mapping_.block_like({warp_size, 1, 1});
  ptx::SketchSetup setup = setup_for(block, grid.value_or(mapping_.grid_for(block)));
  setup.running = ~ptx::Probes{0};
  constexpr std::array parts{0.0, 0.5, 0.9, 1.0};
  for (std::size_t number = 0; number < ptx::probe_count; ++number) {
    setup.probes.at(number).index = {0, 0, 0};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const double part = parts.at((number >> 2 * axis) % parts.size());
      along(setup.probes.at(number).block, axis) = static_cast<std::int64_t>(
          part * static_cast<double>(
                     std::min<std::int64_t>(along(setup.geometry.grid, axis), INT32_MAX) - 1));
    }
  }
  // A vector of each element is the least, for what the probes miss and for what data indexes.
  constexpr std::int64_t element_bytes = 16;
  constexpr std::int64_t most_unseen_bytes = std::int64_t{1} << 30;
  std::vector<std::int64_t> sizes(
      inputs_.fields.size(),
      std::min(detail::capped_product(volume(mapping_.problem), element_bytes), most_unseen_bytes));
  const ptx::Sketch run = sketch(machine_, setup, steps_left_);
  for (const ptx::Access& access : run.accesses) {
    for (ptx::Probes left = access.is_shared || access.is_data_dependent ? 0 : access.probes;
         left != 0; left &= left - 1) {
      const std::uint64_t address = access.addresses[ptx::first_of(left)];
      if (const std::size_t field = (address >> ptx::buffer_shift) - 1; field < sizes.size()) {
        const auto offset =
            static_cast<std::int64_t>(address - ptx::base_address(field, ptx::buffer_shift));
        sizes[field] = std::max(sizes[field], offset + offset / 4);
      }
    }
  }
  return sizes;
}

}  // namespace smfit::timing

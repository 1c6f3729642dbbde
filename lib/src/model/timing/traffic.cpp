#include "model/timing/traffic.hpp"

#include <algorithm>
#include <cmath>

#include "model/geometry.hpp"

namespace smfit::timing {
namespace {

double real(std::int64_t count) {
  return static_cast<double>(count);
}

/// The block without the threads that lie outside the problem.
Dim3 inside_of(const Dim3& block, const Mapping& mapping) {
  return per_axis(block,
                  {mapping.thread_extent(0), mapping.thread_extent(1), mapping.thread_extent(2)},
                  detail::least<std::int64_t>);
}

std::uint64_t address_of(const Stream& stream, std::uint64_t origin, const Dim3& thread) {
  return origin +
         static_cast<std::uint64_t>(stream.slopes[0].at(thread.x) + stream.slopes[1].at(thread.y) +
                                    stream.slopes[2].at(thread.z));
}

/// Of sorted addresses.
double distinct(std::span<const std::uint64_t> addresses, std::uint64_t unit_bytes) {
  int count = addresses.empty() ? 0 : 1;
  const int shift = std::countr_zero(unit_bytes);
  for (std::size_t index = 1; index < addresses.size(); ++index) {
    count += addresses[index] >> shift != addresses[index - 1] >> shift ? 1 : 0;
  }
  return count;
}

double bank_passes_of(std::span<const std::uint64_t> addresses, int bytes) {
  // Wide elements take their banks in groups.
  const int shift =
      std::countr_zero(std::bit_ceil(static_cast<unsigned>(std::clamp(bytes, 4, line_bytes))));
  std::array<int, 32> depths{};
  for (std::size_t index = 0; index < addresses.size(); ++index) {
    if (index == 0 || addresses[index] >> shift != addresses[index - 1] >> shift) {
      ++depths.at(addresses[index] % line_bytes >> shift);
    }
  }
  return std::ranges::max(depths);
}

/// Runs of bytes at the points of a lattice.
class Lattice {
 public:
  Lattice(double run_bytes, std::uint64_t origin) : run_bytes_(run_bytes), alignment_(origin) {}

  void add(double stride_bytes, double count) {
    if (stride_bytes == 0 || count <= 1) {
      return;
    }
    const auto same =
        std::find_if(series_.begin(), series_.begin() + size_,
                     [&](const Series& one) { return one.stride_bytes == std::abs(stride_bytes); });
    if (same != series_.begin() + size_) {
      same->count += count - 1;
    } else {
      series_.at(ptx::at(size_++)) = {std::abs(stride_bytes), count};
    }
  }
  /// Blocks that continue a series lengthen it; their halos overlap.
  void add_blocks(double stride_bytes, double count) {
    const double step_bytes = std::abs(stride_bytes);
    for (Series& one : std::span(series_).first(ptx::at(size_))) {
      if (step_bytes <= one.stride_bytes * one.count &&
          std::fmod(step_bytes, one.stride_bytes) == 0) {
        one.count += std::max(count - 1, 0.0) * step_bytes / one.stride_bytes;
        return;
      }
    }
    add(stride_bytes, count);
  }
  /// The lattice also occurs this much further on, so it is aligned no better than that.
  void recurs_at(std::int64_t bytes) { alignment_ |= static_cast<std::uint64_t>(bytes); }

  /// The aligned units that it touches, on average.
  [[nodiscard]] double units(int unit_bytes) {
    // GCC 12 warns falsely of std::sort on so short an array.
    std::ranges::partial_sort(series_.begin(), series_.begin() + size_, series_.begin() + size_, {},
                              &Series::stride_bytes);
    double run_bytes = run_bytes_;
    double runs = 1;
    double reach_bytes = run_bytes_;
    std::uint64_t alignment = alignment_ | ptx::at(unit_bytes);
    for (const auto& [stride_bytes, count] : std::span(series_).first(ptx::at(size_))) {
      reach_bytes += stride_bytes * (count - 1);
      if (runs == 1 && stride_bytes < run_bytes + unit_bytes) {
        run_bytes = reach_bytes;
      } else {
        runs *= count;
        alignment |= static_cast<std::uint64_t>(std::min(stride_bytes, 0x1p62));
      }
    }
    const auto step = static_cast<double>(alignment & -alignment);
    const auto units_in = [&](double bytes) {
      return (std::ceil(bytes / step) * step + unit_bytes - step) / unit_bytes;
    };
    return std::min(runs * units_in(run_bytes), units_in(reach_bytes));
  }

 private:
  double run_bytes_;
  std::uint64_t alignment_;
  std::array<Series, 7> series_;
  int size_ = 0;
};

bool is_even(const Stream& stream) {
  return std::ranges::all_of(stream.slopes, &Slope::is_even);
}

/// What one access of a whole block touches, thread by thread.
Amount counted_amount(const Stream& stream, const Dim3& inside) {
  // A rotated or hashed index makes no lattice. A sample of the block stands for all of it.
  constexpr std::int64_t most_threads = 256;
  Dim3 counted = inside;
  while (volume(counted) > most_threads) {
    std::int64_t& longest = counted.x > 2 * counted.y ? counted.x
                            : counted.z > counted.y   ? counted.z
                                                      : counted.y;
    longest = detail::divide_up(longest, 2);
  }
  std::array<std::uint64_t, most_threads> addresses{};
  std::size_t count = 0;
  for (Dim3 thread{0, 0, 0}; thread.z < counted.z; ++thread.z) {
    for (thread.y = 0; thread.y < counted.y; ++thread.y) {
      for (thread.x = 0; thread.x < counted.x; ++thread.x) {
        addresses.at(count++) = address_of(stream, stream.origins[0], thread);
      }
    }
  }
  const std::span touched = std::span(addresses).first(count);
  std::ranges::sort(touched);
  const double scale = real_volume(inside) / real_volume(counted);
  return {distinct(touched, sector_bytes) * scale, distinct(touched, line_bytes) * scale};
}

class StreamCounter {
 public:
  StreamCounter(const Stream& stream, const Mapping& mapping, const Dim3& block, bool is_shape_free)
      : stream_(stream),
        inside_(inside_of(block, mapping)),
        block_strides_(stream.block_strides_bytes) {
    for (std::size_t axis = 0; axis < 3 && is_shape_free; ++axis) {
      if (const std::optional<std::size_t> own = mapping.axes.at(axis).block_axis) {
        block_strides_.at(axis) = stream.slopes.at(*own).at(along(inside_, *own));
      }
    }
    if (is_even(stream)) {
      Lattice once = lattice(false, {});
      once_ = {once.units(sector_bytes), once.units(line_bytes)};
    } else {
      once_ = counted_amount(stream, inside_);
    }
  }

  /// One access of one block.
  [[nodiscard]] const Amount& once() const { return once_; }

  /// All accesses of a box of blocks.
  [[nodiscard]] double units(int unit_bytes,
                             const std::array<double, 3>& blocks = {1, 1, 1}) const {
    if (!is_even(stream_)) {
      // Far-off places that threads choose are unrelated; nearby ones are neighbours'.
      const double places =
          std::min(stream_.count, stream_.runs.count * std::ceil(stream_.run_bytes / unit_bytes));
      const double per_block = unit_bytes == sector_bytes ? once_.sectors : once_.lines;
      const double count = blocks[0] * blocks[1] * blocks[2];
      const double if_dense =
          real_volume(inside_) * std::max<double>(stream_.run_bytes, stream_.bytes) / unit_bytes;
      return (per_block + (count - 1) * std::min(per_block, if_dense)) *
             (stream_.is_data_dependent ? places : std::sqrt(places));
    }
    double corners = 1;
    double box = 1;
    double star = 1;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const double part = stream_.halo.at(axis) / real(along(inside_, axis));
      box *= 1 + part;
      star += part;
    }
    if (!stream_.halo_has_corners && blocks == std::array<double, 3>{1, 1, 1}) {
      corners = star / box;
    }
    return lattice(true, blocks).units(unit_bytes) * corners;
  }

 private:
  [[nodiscard]] Lattice lattice(bool is_whole_thread, const std::array<double, 3>& blocks) const {
    Lattice made(is_whole_thread ? stream_.run_bytes : stream_.bytes, stream_.origins[1]);
    if (is_whole_thread) {
      made.add(stream_.runs.stride_bytes, stream_.runs.count);
    }
    for (std::size_t axis = 0; axis < 3; ++axis) {
      made.add(real(stream_.slopes.at(axis).stride_bytes),
               real(along(inside_, axis)) + (is_whole_thread ? stream_.halo.at(axis) : 0));
      made.recurs_at(block_strides_.at(axis));
    }
    for (std::size_t axis = 0; axis < 3; ++axis) {
      made.add_blocks(real(block_strides_.at(axis)), blocks.at(axis));
    }
    return made;
  }

  const Stream& stream_;
  Dim3 inside_;
  std::array<std::int64_t, 3> block_strides_;
  Amount once_;
};

/// The blocks that have a thread inside the problem.
Dim3 grid_inside(const Mapping& mapping, const Fill& launch) {
  Dim3 grid = launch.grid;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (const MappedAxis& mapped = mapping.axes.at(axis); mapped.block_axis) {
      along(grid, axis) = std::clamp<std::int64_t>(
          detail::divide_up(mapped.extent, along(launch.block, *mapped.block_axis)), 1,
          along(grid, axis));
    }
  }
  return grid;
}

/// Warps that have a thread inside the problem.
double busy_warps_of(const Mapping& mapping, const Dim3& block, const Dim3& grid) {
  double warps = real_volume(grid) * std::ceil(real_volume(block) / warp_size);
  std::int64_t lanes_left = warp_size;
  for (std::size_t block_axis = 0; block_axis < 3; ++block_axis) {
    const std::int64_t extent = along(block, block_axis);
    const std::int64_t warp_extent = extent % lanes_left == 0
                                         ? lanes_left
                                         : std::min(extent, block_axis == 0 ? extent : lanes_left);
    lanes_left = std::max<std::int64_t>(lanes_left / extent, 1);
    for (std::size_t axis = 0; axis < 3; ++axis) {
      if (const MappedAxis& mapped = mapping.axes.at(axis); mapped.block_axis == block_axis) {
        warps *= std::min(1.0, real(detail::divide_up(mapped.extent, warp_extent)) *
                                   real(warp_extent) / (real(along(grid, axis)) * real(extent)));
      }
    }
  }
  return warps;
}

/// The threads inside the problem, in warps. Of a block that overhangs it, a warp's request already
/// leaves out those outside.
double full_warps_of(const Mapping& mapping, const Dim3& block, const Dim3& grid) {
  double warps = busy_warps_of(mapping, block, {});
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const MappedAxis& mapped = mapping.axes.at(axis);
    const double blocks = real(along(grid, axis));
    warps *=
        mapped.block_axis
            ? std::clamp(real(mapped.extent) / real(along(block, *mapped.block_axis)), 1.0, blocks)
            : blocks;
  }
  return warps;
}

/// Blocks start x first.
std::array<double, 3> first_blocks(const Dim3& grid, double count) {
  const double x = std::min(real(grid.x), count);
  const double y = std::min(real(grid.y), count / x);
  return {x, y, std::min(real(grid.z), count / (x * y))};
}

}  // namespace

WarpRequest request_of(const Stream& stream, const Dim3& block, const Mapping& mapping) {
  const Dim3 inside = inside_of(block, mapping);
  const std::int64_t warps = detail::divide_up(volume(block), warp_size);
  WarpRequest sum;
  double sampled = 0;
  // Warps from different places in the block, in different blocks, and at different accesses.
  constexpr std::int64_t samples = 12;
  for (std::int64_t sample = 0; sample < samples; ++sample) {
    // Of a block that overhangs the problem, only the first warp may lie inside.
    const std::int64_t first = sample + 1 == samples && sampled == 0
                                   ? 0
                                   : (2 * sample + 1) * warps / (2 * samples) * warp_size;
    std::uint64_t origin = stream.origins[static_cast<std::size_t>(sample) % stream.origins.size()];
    const std::array steps{sample, sample + sample / 4, sample / 2};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      if (along(inside, axis) < mapping.thread_extent(axis)) {
        origin += static_cast<std::uint64_t>(steps.at(axis) * stream.slopes.at(axis).stride_bytes *
                                             along(block, axis));
      }
    }
    std::array<std::uint64_t, warp_size> addresses{};
    std::size_t count = 0;
    Dim3 thread{first % block.x, first / block.x % block.y, first / (block.x * block.y)};
    for (int lane = 0; lane < warp_size; ++lane) {
      if (thread.x < inside.x && thread.y < inside.y && thread.z < inside.z) {
        addresses.at(count++) = address_of(stream, origin, thread);
      }
      if (++thread.x == block.x) {
        thread =
            thread.y + 1 < block.y ? Dim3{0, thread.y + 1, thread.z} : Dim3{0, 0, thread.z + 1};
      }
    }
    const std::span touched = std::span(addresses).first(count);
    if (!std::ranges::is_sorted(touched)) {
      std::ranges::sort(touched);
    }
    sum.sectors += distinct(touched, sector_bytes);
    sum.lines += distinct(touched, line_bytes);
    sum.pages += distinct(touched, page_bytes);
    sum.bank_passes += bank_passes_of(touched, stream.bytes);
    sum.used_bytes += distinct(touched, 1) * stream.bytes;
    sampled += count > 0 ? 1 : 0;
  }
  return {sum.sectors / sampled, sum.lines / sampled, sum.pages / sampled,
          sum.bank_passes / sampled, sum.used_bytes / sampled};
}

Traffic traffic_of(const Profile& profile, const Mapping& mapping, const Fill& launch,
                   bool is_shape_free, double sm_count) {
  const Dim3 grid = grid_inside(mapping, launch);
  Traffic traffic{real_volume(grid), std::ceil(real_volume(launch.block) / warp_size),
                  busy_warps_of(mapping, launch.block, grid), real(launch.resident_blocks_per_sm),
                  profile.workload};
  traffic.idle_blocks = real_volume(launch.grid) - traffic.blocks;
  traffic.inside_warps = busy_warps_of(mapping, launch.block, {});
  traffic.shared_bytes_per_block = real(launch.shared_bytes_per_block);
  traffic.squeeze = launch.squeeze;
  traffic.doubt = profile.has_doubt || !profile.is_finished ? 1 : 0;
  traffic.is_power_of_two =
      std::has_single_bit(static_cast<std::uint64_t>(volume(launch.block))) ? 1 : 0;
  double accesses = 0;
  const double lanes_share =
      std::min(1.0, full_warps_of(mapping, launch.block, grid) / traffic.busy_warps);
  const auto wave = first_blocks(grid, traffic.resident_blocks_per_sm * sm_count);
  for (const Stream& stream : profile.streams) {
    const WarpRequest request = request_of(stream, launch.block, mapping);
    if (stream.is_shared) {
      traffic.l1_passes += stream.count * request.bank_passes;
      continue;
    }
    accesses += stream.count;
    traffic.scattered_share += stream.is_data_dependent ? stream.count : 0;
    // L1 looks up about four lines a clock.
    const double passes = std::max({1.0, request.lines / 4, request.used_bytes / line_bytes});
    traffic.l1_passes += stream.count * passes;
    traffic.bank_conflicts += stream.count * std::max(0.0, request.bank_passes - passes);
    Amount& asked = stream.is_store ? traffic.stored : traffic.requested;
    asked.sectors += stream.count * std::max(1.0, lanes_share * request.sectors);
    asked.lines += stream.count * std::max(1.0, lanes_share * request.lines);

    const StreamCounter counter(stream, mapping, launch.block, is_shape_free);
    const double total_bytes =
        sector_bytes * counter.units(sector_bytes, first_blocks(grid, traffic.blocks));
    if (stream.is_store) {
      traffic.stored_pages += stream.count * request.pages;
      traffic.partial_sectors +=
          stream.count * std::max(0.0, request.sectors - request.used_bytes / sector_bytes);
      traffic.queued_atomics +=
          stream.is_atomic ? stream.count * request.sectors * sector_bytes / total_bytes : 0;
    } else {
      traffic.reloaded_sectors += (stream.passes - 1) * counter.units(sector_bytes);
      traffic.loaded_bytes += total_bytes;
      traffic.reloaded_bytes += (stream.passes - 1) * total_bytes;
      const Amount uncached{stream.count * counter.once().sectors,
                            stream.count * counter.once().lines};
      traffic.loaded.sectors += std::min(counter.units(sector_bytes), uncached.sectors);
      traffic.loaded.lines += std::min(counter.units(line_bytes), uncached.lines);
      traffic.loaded_uncached.sectors += uncached.sectors;
      traffic.loaded_uncached.lines += uncached.lines;
      traffic.working_lines += counter.once().lines;
    }
    traffic.total_bytes += total_bytes;
    traffic.wave_bytes += sector_bytes * counter.units(sector_bytes, wave);
    traffic.wave_pages += counter.units(page_bytes, wave);
  }
  traffic.scattered_share /= std::max(accesses, 1e-9);
  return traffic;
}

}  // namespace smfit::timing

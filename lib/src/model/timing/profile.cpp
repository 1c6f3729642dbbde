#include "model/timing/profile.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>
#include <tuple>
#include <utility>

#include "model/geometry.hpp"

namespace smfit::timing {
namespace {

using ptx::has;

// The probes: a line of threads along each axis, one in each part of the block, the same thread in
// the next block along each axis, and that thread itself.
struct Line {
  std::size_t first;
  std::size_t length;
};
constexpr std::array<Line, 3> probe_lines{{{0, 32}, {32, 14}, {46, 6}}};
constexpr Line sample_probes{52, 8};
constexpr std::size_t next_blocks = 60;
constexpr std::size_t anchor = 63;

constexpr std::size_t most_streams = 12;
constexpr double widest_gap_in_run_bytes = 16;
/// Beyond any buffer: addresses further apart are unrelated.
constexpr std::int64_t farthest_bytes = std::int64_t{1} << 40;

std::int64_t distance(std::uint64_t from, std::uint64_t to) {
  return std::clamp(static_cast<std::int64_t>(to - from), -farthest_bytes, farthest_bytes);
}

/// Probes around the place that lies `parts` of the way through the problem.
void place_probes(const Mapping& mapping, const std::array<double, 3>& parts, bool is_shape_free,
                  ptx::SketchSetup& setup) {
  ptx::Thread centre;
  Dim3 inside = setup.geometry.block;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const MappedAxis& mapped = mapping.axes.at(axis);
    const std::int64_t per_block = mapped.per_block(setup.geometry.block);
    const std::int64_t reached = std::min(
        {mapped.extent, detail::capped_product(along(setup.geometry.grid, axis), per_block),
         farthest_bytes});
    const auto index = static_cast<std::int64_t>(parts.at(axis) * static_cast<double>(reached));
    along(centre.block, axis) = index / per_block;
    if (mapped.block_axis) {
      along(inside, *mapped.block_axis) =
          std::min(per_block, mapped.extent - index / per_block * per_block);
      along(centre.index, *mapped.block_axis) = is_shape_free ? index % per_block : 0;
    }
  }
  setup.probes.fill(centre);
  setup.running = ptx::Probes{1} << anchor;
  setup.samples = 0;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const auto [first, length] = probe_lines.at(axis);
    for (std::size_t step = 0; step < length && std::cmp_less(step, along(inside, axis)); ++step) {
      along(setup.probes.at(first + step).index, axis) = static_cast<std::int64_t>(step);
      setup.running |= ptx::Probes{1} << (first + step);
    }
    if (!is_shape_free && ++along(setup.probes.at(next_blocks + axis).block, axis) <
                              along(setup.geometry.grid, axis)) {
      setup.running |= ptx::Probes{1} << (next_blocks + axis);
    }
  }
  const Dim3& block = setup.geometry.block;
  for (std::size_t part = 0; part < sample_probes.length && !is_shape_free; ++part) {
    const std::int64_t thread = volume(block) * static_cast<std::int64_t>(part) /
                                static_cast<std::int64_t>(sample_probes.length) / warp_size *
                                warp_size;
    setup.probes.at(sample_probes.first + part).index = {
        thread % block.x, thread / block.x % block.y, thread / (block.x * block.y)};
    setup.samples |= ptx::Probes{1} << (sample_probes.first + part);
  }
  setup.running |= setup.samples;
}

Slope slope_of(const ptx::Access& access, const Line& line) {
  const ptx::Probes probes = access.probes >> line.first & ((ptx::Probes{1} << line.length) - 1);
  std::array<std::int64_t, 32> steps{};
  std::size_t count = 0;
  for (ptx::Probes left = probes; (left & (left - 1)) != 0; left &= left - 1) {
    const std::size_t from = ptx::first_of(left);
    const std::size_t to = ptx::first_of(left & (left - 1));
    steps.at(count++) =
        distance(access.addresses[line.first + from], access.addresses[line.first + to]) /
        static_cast<std::int64_t>(to - from);
  }
  // A few odd steps are a clamp at an edge, or the end of a row.
  const auto taken = std::span(steps).first(count);
  for (const std::size_t index : {count / 2, count / 4, 3 * count / 4}) {
    if (std::ssize(taken) - std::ranges::count(taken, steps.at(index)) <=
        std::min<std::ptrdiff_t>(2, std::ssize(taken) / 2)) {
      return {steps.at(index)};
    }
  }
  Slope slope;
  const std::uint64_t start = access.addresses[line.first + ptx::first_of(probes)];
  for (std::size_t step = ptx::first_of(probes); (probes >> step) != 0; ++step) {
    slope.offsets.push_back(has(probes, step) ? distance(start, access.addresses[line.first + step])
                                              : slope.offsets.back());
  }
  return slope;
}

struct Gathered {
  Stream stream;
  std::vector<std::uint64_t> origins;
  double fresh_count = 0;
};

/// Takes the neighbours' elements out of the offsets, as a halo.
void find_halo(std::vector<std::int64_t>& offsets, Stream& stream) {
  constexpr std::int64_t widest_halo = 8;
  constexpr std::int64_t nearby_bytes = 128;
  std::array<std::size_t, 3> order{0, 1, 2};
  std::ranges::sort(order, std::greater{}, [&](std::size_t axis) {
    return std::abs(stream.slopes.at(axis).stride_bytes);
  });
  std::array<std::int64_t, 3> least{};
  std::array<std::int64_t, 3> most{};
  for (std::int64_t& offset : offsets) {
    std::int64_t rest = offset;
    std::array<std::int64_t, 3> steps{};
    for (const std::size_t axis : order) {
      const std::int64_t stride = std::abs(stream.slopes.at(axis).stride_bytes);
      steps.at(axis) =
          stride == 0 ? 0 : std::llround(static_cast<double>(rest) / static_cast<double>(stride));
      rest -= steps.at(axis) * stride;
    }
    if (std::abs(rest) > nearby_bytes || std::ranges::any_of(steps, [](std::int64_t step) {
          return std::abs(step) > widest_halo;
        })) {
      continue;
    }
    offset = rest;
    stream.halo_has_corners |= std::ranges::count(steps, 0) < 2;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      least.at(axis) = std::min(least.at(axis), steps.at(axis));
      most.at(axis) = std::max(most.at(axis), steps.at(axis));
      stream.halo.at(axis) = static_cast<double>(most.at(axis) - least.at(axis));
    }
  }
}

Stream summarize(Gathered gathered) {
  Stream& stream = gathered.stream;
  std::vector<std::uint64_t>& origins = gathered.origins;
  const double skipped = gathered.fresh_count / static_cast<double>(origins.size());
  stream.origins = {origins.front(), origins[origins.size() / 2], origins.back()};
  std::ranges::sort(origins);
  origins.erase(std::ranges::unique(origins).begin(), origins.end());
  stream.passes = std::max(1.0, stream.count / (skipped * static_cast<double>(origins.size())));
  std::vector<std::int64_t> offsets(origins.size());
  std::ranges::transform(origins, offsets.begin(), [&](std::uint64_t origin) {
    return distance(origins[origins.size() / 2], origin);
  });
  if (skipped < 2) {
    find_halo(offsets, stream);
    std::ranges::sort(offsets);
  }
  std::vector<double> gaps;
  double covered_bytes = stream.bytes;
  for (std::size_t index = 1; index < offsets.size(); ++index) {
    const auto gap = static_cast<double>(offsets[index] - offsets[index - 1]);
    if (gap > std::max<double>(widest_gap_in_run_bytes, stream.bytes)) {
      gaps.push_back(gap);
      covered_bytes += stream.bytes;
    } else {
      covered_bytes += gap;
    }
  }
  std::ranges::sort(gaps);
  stream.runs = {gaps.empty() ? 0 : gaps[gaps.size() / 2], static_cast<double>(gaps.size() + 1)};
  stream.run_bytes = covered_bytes / stream.runs.count;
  // A skip cuts one long run in two.
  if (skipped > 1 && gaps.size() <= 2 && stream.run_bytes > stream.bytes) {
    stream.run_bytes = covered_bytes * skipped;
    stream.runs = {};
  } else {
    stream.runs.count *= skipped;
  }
  return std::move(stream);
}

std::vector<Stream> streams_of(const ptx::Analysis& analysis, const ptx::SketchSetup& setup,
                               const ptx::Sketch& run) {
  using Key = std::tuple<std::uint64_t, bool, int, std::array<std::int64_t, 3>>;
  std::map<Key, Gathered> gathered;
  for (const ptx::Access& access : run.accesses) {
    Stream stream{access.pc, access.is_store, access.is_shared, access.is_data_dependent,
                  analysis.program.instructions[access.pc].bytes};
    stream.is_atomic = analysis.program.instructions[access.pc].op == ptx::Op::atomic;
    const std::size_t probe = ptx::first_of(access.probes);
    std::uint64_t origin = access.addresses[probe];
    std::array<std::int64_t, 3> strides{};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const Slope& slope = stream.slopes.at(axis) = slope_of(access, probe_lines.at(axis));
      strides.at(axis) = slope.is_even() ? slope.stride_bytes : INT64_MIN;
      origin -= static_cast<std::uint64_t>(slope.stride_bytes *
                                           along(setup.probes.at(probe).index, axis));
      if (has(access.probes, anchor) && has(access.probes, next_blocks + axis)) {
        stream.block_strides_bytes.at(axis) =
            distance(access.addresses[anchor], access.addresses[next_blocks + axis]);
      }
    }
    const Key key{access.is_shared ? 0 : origin >> ptx::buffer_shift | 1ULL << 63, access.is_store,
                  stream.bytes, strides};
    Gathered& group = gathered.try_emplace(key, Gathered{std::move(stream)}).first->second;
    group.stream.count += access.count;
    group.fresh_count += access.fresh_count;
    group.origins.push_back(origin);
  }
  std::vector<Stream> streams;
  streams.reserve(gathered.size());
  for (auto& [key, group] : gathered) {
    streams.push_back(summarize(std::move(group)));
  }
  std::ranges::stable_sort(streams, std::greater{}, &Stream::count);
  streams.resize(std::min(streams.size(), most_streams));
  return streams;
}

/// How many probes take part in the access that most do.
int participation(const ptx::Sketch& run) {
  int most = 0;
  for (const ptx::Access& access : run.accesses) {
    most = std::max(most, std::popcount(access.probes));
  }
  return most;
}

}  // namespace

std::int64_t Slope::at(std::int64_t thread) const {
  if (is_even()) {
    return stride_bytes * thread;
  }
  const std::int64_t period = std::ssize(offsets) - 1;
  return offsets[static_cast<std::size_t>(thread % period)] + thread / period * offsets.back();
}

Profiler::Profiler(const KernelCode& code, const Mapping& mapping)
    : analysis_(*code.analysis), mapping_(mapping) {
  for (const std::vector<std::byte>& bytes : ptx::field_bytes(code)) {
    const std::size_t index = inputs_.fields.size();
    const ptx::Guess& guess = mapping.guesses[index];
    ptx::Value& value = inputs_.fields.emplace_back();
    if (analysis_.indexing.fields[index].is_pointer || (guess.is_pointer && bytes.empty())) {
      value.bits = ptx::base_address(index, ptx::buffer_shift);
    } else if (!bytes.empty()) {
      std::memcpy(&value.bits, bytes.data(), bytes.size());
    } else {
      value = {guess.bits, 0, ptx::trait::guessed};
    }
  }
}

ptx::SketchSetup Profiler::setup_for(const Dim3& block, const Dim3& grid) const {
  // Made-up indices stay where a table of the problem's size, or a row of it, would have them.
  return {.geometry = {block, grid},
          .data_range = static_cast<std::uint64_t>(
              std::clamp<std::int64_t>(mapping_.problem.x, 256, 1 << 24))};
}

Profile Profiler::profile_of(const std::optional<Dim3>& block, const Dim3& grid,
                             bool records_path) {
  const Dim3 lines_block = mapping_.block_like({warp_size, warp_size, warp_size});
  ptx::SketchSetup setup =
      block ? setup_for(*block, grid) : setup_for(lines_block, mapping_.grid_for(lines_block));
  setup.records_path = records_path;
  Profile profile;
  int best = -1;
  // The middle is idle in some kernels, such as those on a triangle.
  for (const std::array<double, 3>& parts :
       {std::array{0.5, 0.5, 0.5}, {0.25, 0.75, 0.5}, {0.75, 0.25, 0.5}, {0.02, 0.02, 0.02}}) {
    place_probes(mapping_, parts, !block, setup);
    const ptx::Sketch run = sketch(machine_, setup, steps_left_);
    if (const int taking_part = participation(run); taking_part > best) {
      profile = {streams_of(analysis_, setup, run),
                 run.workload,
                 run.used_guess,
                 run.is_finished,
                 run.path,
                 run.has_doubt};
      best = taking_part;
    }
    if (4 * best >= (block ? 1 : 3) * std::popcount(setup.running) || !run.is_finished) {
      break;
    }
  }
  return profile;
}

}  // namespace smfit::timing

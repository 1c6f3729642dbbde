// Problem 2: each pixel of a square is the sum over point sources of
// amplitude x exp(i x (wavenumber x r + phase)) / r.
#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>

#include "workloads/accuracy.hpp"
#include "workloads/buffers.hpp"
#include "workloads/field_kernels.hpp"
#include "workloads/random.hpp"

namespace smfit::workloads {
namespace field {
namespace {

std::vector<Source> random_sources(std::int64_t count) {
  std::int64_t drawn = 0;
  const auto draw = [&](double lowest, double highest) {
    return static_cast<float>(random_double(drawn++, lowest, highest));
  };
  std::vector<Source> sources(static_cast<std::size_t>(count));
  for (Source& source : sources) {
    source = {draw(0, 1), draw(0, 1), draw(1, 2), draw(0.5, 1.5), draw(0, 2 * std::numbers::pi)};
  }
  return sources;
}

Reference sampled_pixels(const std::vector<Source>& sources, std::int64_t side) {
  const auto centre_m = [&](std::int64_t pixel) {
    return (static_cast<double>(pixel) + 0.5) / static_cast<double>(side);
  };
  Reference reference;
  for (const std::int64_t pixel : sample_indices(side * side)) {
    const double x = centre_m(pixel % side);
    const double y = centre_m(pixel / side);
    std::complex<double> sum;
    for (const Source& source : sources) {
      const double r = std::hypot(x - source.x, y - source.y, double{source.z});
      sum += std::polar(source.amplitude / r, wavenumber * r + source.phase);
    }
    reference.values.insert(reference.values.end(), {sum.real(), sum.imag()});
    reference.indices.insert(reference.indices.end(), {2 * pixel, 2 * pixel + 1});
  }
  return reference;
}

std::vector<Form> forms_of(const FieldCase& sizes, const gpu::DeviceBuffer<Source>& sources,
                           const RotatedBuffer<char>& records, const RotatedBuffer<float>& pixels) {
  const Kernels kernel = kernels();
  const auto arguments = [=](std::int64_t first_source, std::int64_t end_source) {
    return Arguments{sources.data(),
                     static_cast<int>(first_source),
                     static_cast<int>(end_source),
                     records.for_run(0),
                     static_cast<int>(sizes.record_bytes),
                     pixels.for_run(0),
                     static_cast<int>(sizes.pixels_per_side)};
  };
  const auto launch_tiled = [=](const Run& run, std::int64_t sources_per_launch) {
    int launches = 0;
    for (std::int64_t first = 0; first < sizes.sources; first += sources_per_launch, ++launches) {
      launch(kernel.tiled, run,
             arguments(first, std::min(first + sources_per_launch, sizes.sources)));
    }
    return launches;
  };
  const auto after_records = [&](KernelFunction<Arguments> function) {
    return [=](const Run& run) {
      constexpr std::int64_t threads = 128;
      const LaunchShape one_per_source{{divide_up(sizes.sources, threads)}, {threads}};
      launch(kernel.write_records, {one_per_source, run.stream}, arguments(0, sizes.sources));
      launch(function, run, arguments(0, sizes.sources));
      return 2;
    };
  };

  const Dim3 pixel_count{sizes.pixels_per_side * sizes.pixels_per_side};
  const std::vector<Dim3> plain_blocks{{64}, {128}, {200}, {256}, {512}, {1024}};
  const auto tiled = [&](const char* name, Enqueue enqueue) {
    return Form{.name = name,
                .kernel = address_of(kernel.tiled),
                .extent = pixel_count,
                .dynamic_shared = {.bytes_per_thread = sizes.record_bytes},
                .blocks = plain_blocks,
                .enqueue = std::move(enqueue)};
  };
  const std::int64_t patches = divide_up(sizes.pixels_per_side, patch_width) *
                               divide_up(sizes.pixels_per_side, patch_height);
  const auto tuned = [&](const char* name, KernelFunction<Arguments> function) {
    return Form{.name = name,
                .role = Role::tuned,
                .kernel = address_of(function),
                .mapping = Mapping::fixed_grid,
                .extent = {divide_up(patches, warp_size)},
                .dynamic_shared = {.bytes_per_thread = floats_per_patch * bytes_in<float>},
                .blocks = {{64}, {128}, {256}, {512}, {1024}},
                .enqueue = after_records(function)};
  };
  return {
      tiled("tiled-launches", [=](const Run& run) { return launch_tiled(run, run.shape.block.x); }),
      tiled("tiled", [=](const Run& run) { return launch_tiled(run, sizes.sources); }),
      {.name = "precomputed",
       .kernel = address_of(kernel.precomputed),
       .extent = pixel_count,
       .blocks = plain_blocks,
       .enqueue = after_records(kernel.precomputed)},
      tuned("tuned", kernel.tuned),
      tuned("tuned-fma", kernel.tuned_fma),
  };
}

}  // namespace
}  // namespace field

// The field is bound by arithmetic, so its buffers are not rotated.
Workload make_workload(const FieldCase& sizes, std::int64_t /*cache_bytes*/) {
  using namespace field;
  const std::int64_t pixel_count = sizes.pixels_per_side * sizes.pixels_per_side;
  require_memory(sizes.sources * (bytes_in<Source> + sizes.record_bytes) +
                 2 * bytes_in<float> * pixel_count);
  const std::vector<Source> drawn = random_sources(sizes.sources);
  const gpu::DeviceBuffer<Source> sources(drawn);
  const RotatedBuffer<char> records(sizes.sources * sizes.record_bytes);
  const RotatedBuffer<float> pixels(2 * pixel_count);
  const auto reset = [=] {
    records.poison();
    pixels.poison();
  };
  return {
      .metric = {Unit::pairs, static_cast<double>(sizes.sources * pixel_count), 1e-3},
      .forms = forms_of(sizes, sources, records, pixels),
      .reset = reset,
      .output = [=] { return pixels.first_copy(); },
      .relative_error = std::bind_front(l2_error, sampled_pixels(drawn, sizes.pixels_per_side))};
}

}  // namespace smfit::workloads

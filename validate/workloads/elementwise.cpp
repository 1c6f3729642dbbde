// Problem 1: one multiply-add for each element of a volume of floats.
#include "workloads/accuracy.hpp"
#include "workloads/buffers.hpp"
#include "workloads/elementwise_kernels.hpp"
#include "workloads/random.hpp"

namespace smfit::workloads {
namespace elementwise {
namespace {

std::vector<Form> forms_of(const Dim3& extent, const RotatedBuffer<float>& input,
                           const RotatedBuffer<float>& output) {
  const Kernels kernel = kernels();
  const Dim3 elements{input.size()};
  const auto arguments = [=](const Run& run, std::int64_t first = 0) {
    return Arguments{input.for_run(run.index) + first, output.for_run(run.index) + first,
                     elements.x - first, extent};
  };
  const auto launch_wave_by_wave = [=](const Run& run) {
    const std::int64_t wave = volume(run.shape.grid) * volume(run.shape.block);
    int launches = 0;
    for (std::int64_t first = 0; first < elements.x; first += wave, ++launches) {
      launch(kernel.flat, run, arguments(run, first));
    }
    return launches;
  };
  return {
      {.name = "flat",
       .kernel = address_of(kernel.flat),
       .extent = elements,
       .blocks = {{32}, {64}, {128}, {256}, {16, 32}, {32, 32}},
       .enqueue = once(kernel.flat, arguments)},
      {.name = "3d",
       .kernel = address_of(kernel.three_dimensional),
       .mapping = Mapping::thread_per_element_3d,
       .extent = extent,
       .blocks = {{32}, {8, 8, 4}, {16, 16}, {40, 8}, {8, 8, 8}, {16, 32}, {32, 32}},
       .enqueue = once(kernel.three_dimensional, arguments)},
      {.name = "grid-stride",
       .kernel = address_of(kernel.grid_stride),
       .mapping = Mapping::one_wave,
       .extent = elements,
       .blocks = {{32}, {64}, {128}, {256}, {512}, {1024}},
       .enqueue = once(kernel.grid_stride, arguments)},
      {.name = "repeated-launches",
       .kernel = address_of(kernel.flat),
       .mapping = Mapping::one_wave,
       .extent = elements,
       .blocks = {{32}, {128}, {256}, {16, 32}, {32, 32}},
       .enqueue = launch_wave_by_wave},
  };
}

}  // namespace
}  // namespace elementwise

Workload make_workload(const ElementwiseCase& sizes, std::int64_t cache_bytes) {
  using namespace elementwise;
  const std::int64_t count = volume(sizes.extent);
  const std::int64_t bytes = 2 * bytes_in<float> * count;  // read, then written
  const int copies = copies_to_rotate(bytes, cache_bytes);
  const RotatedBuffer<float> input(count, copies);
  const RotatedBuffer<float> output(count, copies);
  for (int copy = 0; copy < copies; ++copy) {
    fill_random(input.for_run(copy), count);
  }
  Reference reference;
  for (std::int64_t i = 0; i < count; ++i) {
    reference.values.push_back(double{scale} * double{random_float(i)} + double{offset});
  }
  return {.metric = {Unit::bytes, static_cast<double>(bytes), 1e-6, copies},
          .forms = forms_of(sizes.extent, input, output),
          .reset = [=] { output.poison(); },
          .output = [=] { return output.first_copy(); },
          .relative_error = std::bind_front(largest_error, std::move(reference))};
}

}  // namespace smfit::workloads

// Problem 4: the sum and the maximum of a volume of doubles.
#include <algorithm>
#include <limits>
#include <optional>

#include "workloads/accuracy.hpp"
#include "workloads/buffers.hpp"
#include "workloads/cub_form.hpp"
#include "workloads/random.hpp"
#include "workloads/volume_kernels.hpp"

namespace smfit::workloads {
namespace sum_and_max {
namespace {

/// Scratch memory, which is sized anew for each shape of launch.
using Partials = std::shared_ptr<std::optional<RotatedBuffer<double>>>;

std::vector<Form> forms_of(const Dim3& extent, const RotatedBuffer<double>& values,
                           const Partials& partials, const RotatedBuffer<double>& results) {
  const Kernels kernel = kernels();
  const gpu::DeviceBuffer<unsigned> finished_blocks(std::vector<unsigned>{0});
  const auto make_room_for_partials = [=](const LaunchShape& shape) {
    const std::int64_t doubles = 2 * volume(shape.grid);
    partials->reset();
    require_memory(doubles * bytes_in<double>);
    partials->emplace(doubles);
  };
  const auto arguments = [=](const Run& run) {
    return Arguments{values.for_run(run.index),    extent,
                     partials->value().for_run(0), volume(run.shape.grid),
                     finished_blocks.data(),       results.for_run(0)};
  };
  const auto launch_tree = [=](const Run& run) {
    launch(kernel.tree, run, arguments(run));
    launch(kernel.combine, {{.grid = {1}, .block = {1024}}, run.stream}, arguments(run));
    return 2;
  };
  std::vector<Form> forms{
      {.name = "tree",
       .kernel = address_of(kernel.tree),
       .mapping = Mapping::thread_per_element_3d,
       .extent = extent,
       .dynamic_shared = {.bytes_per_thread = bytes_in<double>},
       .blocks = {{4, 4, 4}, {128}, {32, 8}, {8, 8, 8}, {16, 8, 8}},
       .prepare = make_room_for_partials,
       .enqueue = launch_tree},
      {.name = "one-pass",
       .role = Role::tuned,
       .kernel = address_of(kernel.one_pass),
       .mapping = Mapping::one_wave,
       .extent = {divide_up(values.size(), doubles_in_flight)},
       .blocks = {{64}, {128}, {256}, {512}, {1024}},
       .promises_same_bits = true,
       .prepare = make_room_for_partials,
       .enqueue = once(kernel.one_pass, arguments)},
  };
  if (values.size() <= max_cub_elements) {
    forms.push_back(cub_form<CubSumThenMax>(static_cast<int>(values.size()), values, results));
  }
  return forms;
}

}  // namespace
}  // namespace sum_and_max

Workload make_workload(const VolumeCase& sizes, std::int64_t cache_bytes) {
  const std::int64_t count = volume(sizes.extent);
  const int copies = copies_to_rotate(count * bytes_in<double>, cache_bytes);
  const RotatedBuffer<double> values(count, copies);
  const RotatedBuffer<double> results(2);
  const auto partials = std::make_shared<std::optional<RotatedBuffer<double>>>();
  for (int copy = 0; copy < copies; ++copy) {
    fill_random(values.for_run(copy), count, sizes.lowest_value, sizes.highest_value);
  }
  double sum = 0;
  double lost = 0;  // Kahan's compensation: a plain running sum is less exact than the trees
  double maximum = -std::numeric_limits<double>::infinity();
  for (std::int64_t i = 0; i < count; ++i) {
    const double value = random_double(i, sizes.lowest_value, sizes.highest_value);
    const double corrected = value - lost;
    const double next_sum = sum + corrected;
    lost = (next_sum - sum) - corrected;
    sum = next_sum;
    maximum = std::max(maximum, value);
  }
  const auto reset = [=] {
    if (partials->has_value()) {
      partials->value().poison();
    }
    results.poison();
  };
  // Each on its own scale: the sum is millions of times the maximum.
  const auto relative_error = [=](const std::vector<double>& output) {
    return std::max(largest_error({{sum}, {0}}, output), largest_error({{maximum}, {1}}, output));
  };
  return {.metric = {Unit::bytes, static_cast<double>(count * bytes_in<double>), 1e-12, copies},
          .forms = sum_and_max::forms_of(sizes.extent, values, partials, results),
          .reset = reset,
          .output = [=] { return results.first_copy(); },
          .relative_error = relative_error};
}

}  // namespace smfit::workloads

#include "workloads/form_runner.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <smfit/cuda/adapters.hpp>

#include "gpu/residency.hpp"
#include "workloads/buffers.hpp"

namespace smfit::workloads {
namespace {

using detail::check_cuda;

void opt_in_to_shared_memory(const Form& form) {
  gpu::opt_in_to_shared_memory(form.kernel, cuda::kernel_of(form.kernel).static_shared_bytes);
}

Dim3 grid_of(const Form& form, const Dim3& block, int blocks_per_sm) {
  const Dim3& extent = form.extent;
  if (form.mapping == Mapping::fixed_grid) {
    return extent;
  }
  if (form.mapping == Mapping::thread_per_element_3d) {
    return {divide_up(extent.x, block.x), divide_up(extent.y, block.y),
            divide_up(extent.z, block.z)};
  }
  const std::int64_t covering = divide_up(extent.x, volume(block));
  const std::int64_t resident =
      std::int64_t{std::max(blocks_per_sm, 1)} * device_attribute(cudaDevAttrMultiProcessorCount);
  return {form.mapping == Mapping::one_wave ? std::min(covering, resident) : covering};
}

bool grid_is_legal(const Dim3& grid) {
  return grid.x <= device_attribute(cudaDevAttrMaxGridDimX) &&
         grid.y <= device_attribute(cudaDevAttrMaxGridDimY) &&
         grid.z <= device_attribute(cudaDevAttrMaxGridDimZ);
}

}  // namespace

Kernel resources_of(const Form& form) {
  opt_in_to_shared_memory(form);
  return cuda::kernel_of(form.kernel);
}

FormRunner::FormRunner(const Workload& workload, const Form& form, const Dim3& block)
    : workload_(workload), form_(form) {
  if (form.role != Role::baseline) {
    shape_.block = block;
    shape_.dynamic_shared_bytes = total_bytes(form.dynamic_shared, volume(block));
    opt_in_to_shared_memory(form);
    api_blocks_per_sm_ =
        gpu::api_blocks_per_sm(form.kernel, volume(block), shape_.dynamic_shared_bytes);
    shape_.grid = grid_of(form, block, api_blocks_per_sm_);
    launchable_ = api_blocks_per_sm_ > 0 && grid_is_legal(shape_.grid);
  }
  if (launchable_ && form.prepare) {
    form.prepare(shape_);
  }
}

int FormRunner::observed_blocks_per_sm() const {
  Run run{shape_};
  run.shape.grid = {std::int64_t{4} * device_attribute(cudaDevAttrMaxBlocksPerMultiprocessor) *
                    device_attribute(cudaDevAttrMultiProcessorCount)};
  std::array<std::byte, max_argument_bytes> ignored{};
  return gpu::ResidencyProbe()
      .measure([&](gpu::ResidencyCounters* counters) {
        launch_untyped(form_.kernel, run, ignored.data(), counters);
      })
      .blocks_on_fullest_sm;
}

OutputCheck FormRunner::check() const {
  OutputCheck checked;
  const auto run_once = [&] {
    workload_.reset();
    checked.launches = form_.enqueue({shape_});
    check_cuda(cudaGetLastError(), "launching a workload");
    check_cuda(cudaDeviceSynchronize(), "running a workload");
    return workload_.output();
  };
  const std::vector<double> output = run_once();
  checked.relative_error = workload_.relative_error(output);
  if (form_.promises_same_bits) {
    constexpr int repeats = 16;
    bool same_bits = true;
    for (int repeat = 0; repeat < repeats && same_bits; ++repeat) {
      same_bits = run_once() == output;
    }
    checked.same_bits = same_bits;
  }
  return checked;
}

gpu::Timing FormRunner::time(Effort effort) const {
  constexpr double least_sample_us = 2'000;
  constexpr double long_sample_us = 20'000;
  const auto enqueue = [&](cudaStream_t stream, int run) { form_.enqueue({shape_, stream, run}); };
  // A sample is whole turns through the buffers, or its replays would reuse the first few.
  const int copies = workload_.metric.buffer_copies;
  const gpu::Timing rough = gpu::time_runs(enqueue, copies, 3);
  const double turn_us = std::max(1.0, rough.median_us * copies);
  if (effort == Effort::quick || turn_us > long_sample_us) {
    return rough;
  }
  const auto turns = static_cast<int>(std::ceil(least_sample_us / turn_us));
  return gpu::time_runs(enqueue, turns * copies, 9);
}

}  // namespace smfit::workloads

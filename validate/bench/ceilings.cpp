#include "bench/ceilings.hpp"

#include <algorithm>

#include "bench/ceiling_kernels.hpp"
#include "timing.hpp"
#include "workloads/buffers.hpp"
#include "workloads/random.hpp"

namespace smfit::bench {
namespace {

double best_per_second(const std::function<double(cudaStream_t)>& enqueue) {
  double amount = 0;
  const gpu::Timing timing =
      gpu::time_runs([&](cudaStream_t stream, int) { amount = enqueue(stream); }, 4, 5);
  return 1e6 * amount / timing.fastest_us;
}

}  // namespace

double measure_ceiling_per_second(workloads::Unit unit) {
  const int sm_count = gpu::device_attribute(cudaDevAttrMultiProcessorCount);
  const gpu::DeviceBuffer<float> sink(1);
  if (unit == workloads::Unit::pairs) {
    constexpr int results_per_pair = 3;
    return best_per_second([&](cudaStream_t stream) {
      return enqueue_special_functions(sm_count, sink.data(), stream) / results_per_pair;
    });
  }
  if (unit == workloads::Unit::lookups) {
    return best_per_second(
        [&](cudaStream_t stream) { return enqueue_additions(sm_count, sink.data(), stream); });
  }
  const std::int64_t bytes = std::min(std::int64_t{2} << 30, workloads::free_memory_bytes() / 2);
  const workloads::RotatedBuffer<float> values(bytes / workloads::bytes_in<float>);
  workloads::fill_random(values.for_run(0), values.size());
  return best_per_second([&](cudaStream_t stream) {
    return enqueue_reads(values.for_run(0), values.size(), sink.data(), stream);
  });
}

}  // namespace smfit::bench

// The batch is the grid's y, and the longest launch has a batch of 1. A grid that is derived from
// that launch alone drops y.
#include "common.cuh"

__global__ void add_to_batch(float* values, int count) {
  const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < count) {
    values[static_cast<std::size_t>(blockIdx.y) * count + i] += 1;
  }
}

void launch(float* values, int count, int batch) {
  const dim3 block(64);
  const dim3 grid((count + 63) / 64, batch);
  add_to_batch<<<grid, block>>>(values, count);
}

int main() {
  const int count = 1 << 23;
  auto* values = device_zeros<float>(count);
  for (int step = 0; step < 20; ++step) {
    launch(values, count, 1);
    launch(values, count / 8, 4);
  }
  std::printf("sum %.0f\n", sum_on_host(values, count));
  return cuda_exit_status();
}

// 600 launches have one block and grid, and each its own offset. All are right, so a cap on the
// sets of arguments must not cost the gain. The chunks overlap, to keep the buffer small.
#include "common.cuh"

__global__ void add_to_chunk(float* values, int offset, int count) {
  const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < count) {
    values[offset + i] += 1;
  }
}

int main() {
  const int chunks = 600;
  const int chunk = 1 << 22;
  const int spacing = 1 << 13;
  const int count = chunk + (chunks - 1) * spacing;
  auto* values = device_zeros<float>(count);
  const dim3 block(64);
  const dim3 grid(chunk / 64);
  for (int index = 0; index < chunks; ++index) {
    add_to_chunk<<<grid, block>>>(values, index * spacing, chunk);
  }
  std::printf("sum %.0f\n", sum_on_host(values, count));
  return cuda_exit_status();
}

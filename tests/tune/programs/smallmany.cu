// A grid-stride kernel runs on one long array, and on many short ones of different lengths. The
// best grid for the long one makes all the others, and the program, slower.
#include <algorithm>

#include "common.cuh"

__global__ void relax(float* values, int count) {
  for (int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x); i < count;
       i = static_cast<int>(i + gridDim.x * blockDim.x)) {
    values[i] = values[i] * 0.5F + 1;
  }
}

void launch(float* values, int count) {
  const dim3 block(256);
  const dim3 grid(std::min((count + 255) / 256, 528));
  relax<<<grid, block>>>(values, count);
}

int main() {
  const int count = 1 << 26;
  auto* values = device_zeros<float>(count);
  launch(values, 64);
  const double start_ms = idle_time_ms();
  for (int step = 0; step < 50; ++step) {
    launch(values, count);
    // Or a slow host's launches would hide the long kernel, and this clock would not see its time.
    cudaDeviceSynchronize();
    for (int blocks = 1; blocks <= 100; ++blocks) {
      launch(values, 256 * blocks);
    }
  }
  print_ms_since(start_ms);
  std::printf("sum %.0f\n", sum_on_host(values, count));
  return cuda_exit_status();
}

// One launch has two arrays, and its grid covers the longer. Neither size argument gives the grid
// of every launch.
#include <algorithm>

#include "common.cuh"

__global__ void add_to_both(float* left, int left_count, float* right, int right_count) {
  const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < left_count) {
    left[i] += 1;
  }
  if (i < right_count) {
    right[i] += 1;
  }
}

void launch(float* left, int left_count, float* right, int right_count) {
  const dim3 block(64);
  const dim3 grid((std::max(left_count, right_count) + 63) / 64);
  add_to_both<<<grid, block>>>(left, left_count, right, right_count);
}

int main() {
  const int count = 1 << 23;
  auto* left = device_zeros<float>(count);
  auto* right = device_zeros<float>(count);
  for (int step = 0; step < 20; ++step) {
    launch(left, count, right, 1000);
    launch(left, 1000, right, count / 2);
  }
  std::printf("sums %.0f %.0f\n", sum_on_host(left, count), sum_on_host(right, count));
  return cuda_exit_status();
}

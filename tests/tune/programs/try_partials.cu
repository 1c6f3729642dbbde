// Each block's minimum is copied back, and the host finishes. The answer is the same at any BLOCK
// but the copy is not, so only --verify can accept the faster build.
#include <algorithm>

#include "common.cuh"

#ifndef BLOCK
#define BLOCK 256
#endif

__global__ void least_sine(float* partials, int count) {
  __shared__ float least[BLOCK];
  float value = 1e30F;
  for (int i = static_cast<int>(blockIdx.x * BLOCK + threadIdx.x); i < count;
       i = static_cast<int>(i + BLOCK * gridDim.x)) {
    value = fminf(value, sinf(static_cast<float>(i)));
  }
  least[threadIdx.x] = value;
  for (int half = BLOCK / 2; half != 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) {
      least[threadIdx.x] = fminf(least[threadIdx.x], least[threadIdx.x + half]);
    }
  }
  if (threadIdx.x == 0) {
    partials[blockIdx.x] = least[0];
  }
}

int main() {
  float* partials = nullptr;
  cudaMalloc(&partials, BLOCK * sizeof(float));
  const dim3 block(BLOCK);
  const dim3 grid(BLOCK);
  least_sine<<<grid, block>>>(partials, 1 << 28);
  const std::vector<float> minima = to_host(partials, BLOCK);
  std::printf("%f\n", *std::min_element(minima.begin(), minima.end()));
  return cuda_exit_status();
}

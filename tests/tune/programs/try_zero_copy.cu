// The result depends on BLOCK, and is written to mapped pinned memory, which the host clears once
// it has read it. What is copied back, and all memory at the end, is the same in every build.
#include <cstring>

#include "common.cuh"

#ifndef BLOCK
#define BLOCK 64
#endif

constexpr int result_count = 1024;

__global__ void reverse_tiles(float* result, float* values, int* status) {
  __shared__ float tile[BLOCK];
  const int thread = static_cast<int>(threadIdx.x);
  const int i = static_cast<int>(blockIdx.x * BLOCK + thread);
  tile[thread] = static_cast<float>(i % 1000);
  __syncthreads();
  values[i] += 1;
  if (i < result_count) {
    result[i] = tile[thread ^ (BLOCK - 1)];
  }
  if (i == 0) {
    *status = 1;
  }
}

int main() {
  const int count = 1 << 23;
  float* result = nullptr;
  cudaHostAlloc(&result, result_count * sizeof(float), cudaHostAllocMapped);
  float* mapped = nullptr;
  cudaHostGetDevicePointer(&mapped, result, 0);
  auto* values = device_zeros<float>(count);
  int* status = device_zeros<int>(1);
  const dim3 block(BLOCK);
  const dim3 grid(count / BLOCK);
  for (int step = 0; step < 20; ++step) {
    reverse_tiles<<<grid, block>>>(mapped, values, status);
  }
  cudaDeviceSynchronize();
  std::printf("result %g %g\n", result[0], result[1]);
  std::memset(result, 0, result_count * sizeof(float));
  std::printf("status %d\n", to_host(status, 1)[0]);
  return cuda_exit_status();
}

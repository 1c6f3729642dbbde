// The result depends on BLOCK, and is in managed memory that is never freed. Only a status word is
// copied back, which is the same in every build.
#include "common.cuh"

#ifndef BLOCK
#define BLOCK 32
#endif

__global__ void reverse_tiles(float* result, int* status, int /*count*/) {
  __shared__ float tile[BLOCK];
  const int thread = static_cast<int>(threadIdx.x);
  const int i = static_cast<int>(blockIdx.x * BLOCK + thread);
  tile[thread] = static_cast<float>(i % 1000);
  __syncthreads();
  result[i] = tile[thread ^ (BLOCK - 1)];
  if (i == 0) {
    *status = 1;
  }
}

int main() {
  const int count = 1 << 21;
  float* result = nullptr;
  cudaMallocManaged(&result, count * sizeof(float));
  cudaMemset(result, 0, count * sizeof(float));
  int* status = device_zeros<int>(1);
  const dim3 block(BLOCK);
  const dim3 grid(count / BLOCK);
  for (int step = 0; step < 20; ++step) {
    reverse_tiles<<<grid, block>>>(result, status, count);
  }
  const int finished = to_host(status, 1)[0];
  std::printf("status %d, result %g %g\n", finished, result[0], result[1]);
  return cuda_exit_status();
}

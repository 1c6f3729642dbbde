// The result depends on BLOCK, and comes back by cudaMemcpy3D. The only plain copy is of a status
// word, which is the same in every build.
#include "common.cuh"

#ifndef BLOCK
#define BLOCK 64
#endif

__global__ void reverse_tiles(float* result, int* status) {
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
  const int side = 256;
  const int depth = 128;
  const int count = side * side * depth;
  auto* result = device_zeros<float>(count);
  int* status = device_zeros<int>(1);
  const dim3 block(BLOCK);
  const dim3 grid(count / BLOCK);
  for (int step = 0; step < 20; ++step) {
    reverse_tiles<<<grid, block>>>(result, status);
  }
  const int finished = to_host(status, 1)[0];

  std::vector<float> volume(count);
  const std::size_t row_bytes = side * sizeof(float);
  cudaMemcpy3DParms copy{};
  copy.srcPtr = make_cudaPitchedPtr(result, row_bytes, side, side);
  copy.dstPtr = make_cudaPitchedPtr(volume.data(), row_bytes, side, side);
  copy.extent = make_cudaExtent(row_bytes, side, depth);
  copy.kind = cudaMemcpyDeviceToHost;
  cudaMemcpy3D(&copy);
  std::printf("status %d, result %g %g\n", finished, volume[0], volume[1]);
  return cuda_exit_status();
}

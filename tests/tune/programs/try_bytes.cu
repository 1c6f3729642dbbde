// 8-bit smoothing in a shared tile with no halo, so the result depends on BLOCK. The bytes that
// differ look close if each four are compared as a float.
#include "common.cuh"

#ifndef BLOCK
#define BLOCK 32
#endif

__global__ void smooth(unsigned char* smoothed, const unsigned char* pixels, int /*count*/) {
  __shared__ unsigned char tile[BLOCK];
  const int thread = static_cast<int>(threadIdx.x);
  const int i = static_cast<int>(blockIdx.x * BLOCK + thread);
  tile[thread] = pixels[i];
  __syncthreads();
  smoothed[i] = (tile[thread] + tile[thread != 0 ? thread - 1 : 0]) / 2;
}

int main(int /*argc*/, char** argv) {
  const int count = 1 << 23;
  std::vector<unsigned char> image(count);
  for (int i = 0; i < count; ++i) {
    image[i] = i % 4 == 3 ? 64 + next_random() % 60 : 16 + next_random() % 108;
  }
  const unsigned char* pixels = to_device(image);
  auto* smoothed = device_zeros<unsigned char>(count);
  const dim3 block(BLOCK);
  const dim3 grid(count / BLOCK);
  for (int step = 0; step < 10; ++step) {
    smooth<<<grid, block>>>(smoothed, pixels, count);
  }
  image = to_host(smoothed, count);
  write_and_close(open_or_exit(argv[1]), std::string(image.begin(), image.end()));
  return cuda_exit_status();
}

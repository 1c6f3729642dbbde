// A thread fills a small managed buffer while the GPU works on another. Restoring all memory after
// a trial undoes what that thread wrote meanwhile.
#include <cstring>
#include <thread>

#include "common.cuh"

__global__ void add_one(float* values, int count) {
  const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < count) {
    values[i] += 1;
  }
}

void launch(float* values, int count) {
  const dim3 block(64);
  const dim3 grid((count + 63) / 64);
  add_one<<<grid, block>>>(values, count);
}

int main(int /*argc*/, char** argv) {
  const int count = 1 << 23;
  const int items = 20;
  auto* values = device_zeros<float>(count);
  float* next = nullptr;
  cudaMallocManaged(&next, 4096);
  std::memset(next, 0, 4096);
  launch(values, count);
  cudaDeviceSynchronize();

  std::thread loader([&] {
    for (int item = 0; item < items; ++item) {
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
      next[item] = 1;
    }
  });
  for (int step = 0; step < 10; ++step) {
    launch(values, count);
  }
  loader.join();
  cudaDeviceSynchronize();

  float loaded = 0;
  for (int item = 0; item < items; ++item) {
    loaded += next[item];
  }
  write_and_close(open_or_exit(argv[1]), "loaded " + whole_number(loaded) + "\n");
  return cuda_exit_status();
}

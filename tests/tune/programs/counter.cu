// The kernel counts its launches in a static variable of a device function. That is in no buffer
// and has no host symbol, and each trial would add to it.
#include "common.cuh"

__device__ unsigned& launches_so_far() {
  static unsigned launches = 0;
  return launches;
}

__global__ void add_and_count(float* values, int count) {
  const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < count) {
    values[i] += 1;
    if (i == 0) {
      ++launches_so_far();
    }
  }
}

__global__ void copy_count(unsigned* launches) {
  *launches = launches_so_far();
}

void launch(float* values, int count) {
  const dim3 block(64);
  const dim3 grid((count + 63) / 64);
  add_and_count<<<grid, block>>>(values, count);
}

unsigned read_count() {
  auto* launches = device_zeros<unsigned>(1);
  const dim3 block(1);
  const dim3 grid(1);
  copy_count<<<grid, block>>>(launches);
  return to_host(launches, 1)[0];
}

int main(int /*argc*/, char** argv) {
  const int count = 1 << 23;
  auto* values = device_zeros<float>(count);
  for (int step = 0; step < 10; ++step) {
    launch(values, count);
  }
  write_and_close(open_or_exit(argv[1]), "launches " + std::to_string(read_count()) + "\n");
  return cuda_exit_status();
}

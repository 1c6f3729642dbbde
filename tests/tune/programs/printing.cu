// The kernel prints once a launch, and standard output is a file. What a trial prints must not stay
// in it.
#include "common.cuh"

__global__ void add_and_print(float* values, int count) {
  const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < count) {
    values[i] += 1;
    if (i == 0) {
      printf("%d ", static_cast<int>(values[0]));
    }
  }
}

void launch(float* values, int count) {
  const dim3 block(64);
  const dim3 grid((count + 63) / 64);
  add_and_print<<<grid, block>>>(values, count);
}

int main(int argc, char** argv) {
  if (argc < 2 || std::freopen(argv[1], "w", stdout) == nullptr) {
    return 2;
  }
  const int count = 1 << 23;
  auto* values = device_zeros<float>(count);
  for (int step = 0; step < 10; ++step) {
    launch(values, count);
  }
  return cuda_exit_status();
}

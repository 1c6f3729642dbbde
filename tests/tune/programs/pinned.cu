// A struct in device memory points to a counter in pinned host memory. No argument shows that the
// kernel writes there, and each trial would add to the count.
#include "common.cuh"

struct Context {
  unsigned* steps;
};

__global__ void add_and_count(float* values, int count, const Context* context) {
  const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < count) {
    values[i] += 1;
    if (i == 0) {
      *context->steps += 1;
    }
  }
}

void launch(float* values, int count, const Context* context) {
  const dim3 block(64);
  const dim3 grid((count + 63) / 64);
  add_and_count<<<grid, block>>>(values, count, context);
}

int main(int /*argc*/, char** argv) {
  const int count = 1 << 23;
  auto* values = device_zeros<float>(count);
  unsigned* steps = nullptr;
  cudaMallocHost(&steps, sizeof(unsigned));
  *steps = 0;
  const Context* context = to_device(std::vector<Context>{{steps}});
  for (int step = 0; step < 10; ++step) {
    launch(values, count, context);
  }
  cudaDeviceSynchronize();
  write_and_close(open_or_exit(argv[1]), "steps " + std::to_string(*steps) + "\n");
  return cuda_exit_status();
}

// The main loop is a graph, and prefers a small BLOCK. Only the set-up kernel, which prefers a
// large one, is launched directly.
#include "common.cuh"

#ifndef BLOCK
#define BLOCK 32
#endif

__global__ void set_ones(float* values, int count) {
  const int i = static_cast<int>(blockIdx.x * BLOCK + threadIdx.x);
  if (i < count) {
    values[i] = 1;
  }
}

__global__ void iterate(float* values, int count) {
  const int i = static_cast<int>(blockIdx.x * BLOCK + threadIdx.x);
  if (i < count) {
    float value = values[i];
    for (int round = 0; round < 2000; ++round) {
      value = __sinf(value) + __cosf(value);
    }
    values[i] = value;
  }
}

void launch_set_ones(float* values, int count) {
  const dim3 block(BLOCK);
  const dim3 grid(count / BLOCK);
  set_ones<<<grid, block>>>(values, count);
}

void launch_iterate(float* values, int count, cudaStream_t stream) {
  const dim3 block(BLOCK);
  const dim3 grid(count / BLOCK);
  iterate<<<grid, block, 0, stream>>>(values, count);
}

int main() {
  const int count = 1 << 23;
  const int active = 4096;
  auto* values = device_zeros<float>(count);
  for (int step = 0; step < 3; ++step) {
    launch_set_ones(values, count);
  }

  cudaStream_t stream = nullptr;
  cudaStreamCreate(&stream);
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  launch_iterate(values, active, stream);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&executable, graph);

  const double start_ms = idle_time_ms();
  for (int step = 0; step < 500; ++step) {
    cudaGraphLaunch(executable, stream);
  }
  print_ms_since(start_ms);
  std::printf("sum %.3f\n", sum_on_host(values, active));
  return cuda_exit_status();
}

// Sixteen streams, each with a small grid, fill the GPU together. A launch that is timed alone
// promises a gain many times the program's whole time.
#include "common.cuh"

__global__ void relax(float* values, int count) {
  for (int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x); i < count;
       i = static_cast<int>(i + gridDim.x * blockDim.x)) {
    values[i] = values[i] * 0.5F + 1;
  }
}

void launch(float* values, int count, cudaStream_t stream) {
  const dim3 block(512);
  const dim3 grid(33);
  relax<<<grid, block, 0, stream>>>(values, count);
}

int main() {
  const int count = 1 << 22;
  const std::size_t parts = 16;
  auto* values = device_zeros<float>(parts * count);
  cudaStream_t streams[parts];
  for (cudaStream_t& stream : streams) {
    cudaStreamCreate(&stream);
  }
  launch(values, count, streams[0]);
  const double start_ms = idle_time_ms();
  for (int step = 0; step < 100; ++step) {
    for (std::size_t part = 0; part < parts; ++part) {
      launch(values + part * count, count, streams[part]);
    }
  }
  print_ms_since(start_ms);
  std::printf("sum %.0f\n", sum_on_host(values, parts * count));
  return cuda_exit_status();
}

// Two streams copy from and to pinned memory, with a short kernel in between. The copies take the
// time and hide the kernel, so a faster launch saves next to nothing.
#include <cstring>
#include <numeric>

#include "common.cuh"

__global__ void add_one(float* values, int count) {
  const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < count) {
    values[i] += 1;
  }
}

void launch(float* values, int count, cudaStream_t stream) {
  const dim3 block(64);
  const dim3 grid((count + 63) / 64);
  add_one<<<grid, block, 0, stream>>>(values, count);
}

constexpr int chunk = 1 << 22;
constexpr std::size_t chunk_bytes = chunk * sizeof(float);

struct Lane {
  cudaStream_t stream = nullptr;
  float* on_host = nullptr;
  float* on_device = nullptr;
};

int main() {
  Lane lanes[2];
  for (Lane& lane : lanes) {
    cudaStreamCreate(&lane.stream);
    cudaMallocHost(&lane.on_host, chunk_bytes);
    std::memset(lane.on_host, 0, chunk_bytes);
    lane.on_device = device_zeros<float>(chunk);
  }
  launch(lanes[0].on_device, chunk, lanes[0].stream);
  const double start_ms = idle_time_ms();
  for (int step = 0; step < 40; ++step) {
    for (const Lane& lane : lanes) {
      cudaMemcpyAsync(lane.on_device, lane.on_host, chunk_bytes, cudaMemcpyHostToDevice,
                      lane.stream);
      launch(lane.on_device, chunk, lane.stream);
      cudaMemcpyAsync(lane.on_host, lane.on_device, chunk_bytes, cudaMemcpyDeviceToHost,
                      lane.stream);
    }
  }
  print_ms_since(start_ms);
  for (const Lane& lane : lanes) {
    std::printf("sum %.0f\n", std::accumulate(lane.on_host, lane.on_host + chunk, 0.0));
  }
  return cuda_exit_status();
}

// One site is launched both directly and through a graph. Half of the time is missed if the graph's
// launches are not timed.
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

int main(int /*argc*/, char** argv) {
  const int count = 1 << 22;
  auto* values = device_zeros<float>(count);
  cudaDeviceSynchronize();

  cudaStream_t stream = nullptr;
  cudaStreamCreate(&stream);
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  launch(values, count, stream);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&executable, graph);

  for (int step = 0; step < 20; ++step) {
    cudaGraphLaunch(executable, stream);
    launch(values, count, stream);
  }
  write_and_close(open_or_exit(argv[1]), whole_number(sum_on_host(values, count)) + "\n");
  return cuda_exit_status();
}

// A program to record and tune. Each argument is a step, and it prints a checksum at the end.
// stand_in_runtime.cpp has a twin of each kernel.
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <functional>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include <unistd.h>

__device__ float offset_total;

// They differ only in how the stand-in runtime treats them.
#define SMFIT_ADDING_KERNEL(name)                                              \
  extern "C" __global__ void name(float* data, int count) {                    \
    const int index = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x); \
    if (index < count) {                                                       \
      data[index] += 1;                                                        \
    }                                                                          \
  }
SMFIT_ADDING_KERNEL(add_one)
SMFIT_ADDING_KERNEL(deceitful)
SMFIT_ADDING_KERNEL(fickle)
SMFIT_ADDING_KERNEL(fragile)

extern "C" __global__ void add_block_index(float* data, int count) {
  const int index = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (index < count) {
    data[index] += static_cast<float>(blockIdx.x);
  }
}

extern "C" __global__ void add_offset(float* data, int count) {
  const int index = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (index < count) {
    data[index] += 1;
  }
  if (index == 0) {
    offset_total += 1;
  }
}

/// Right up to 256 threads.
extern "C" __global__ void add_through_tile(float* data, int count) {
  __shared__ float tile[256];
  const int index = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  tile[threadIdx.x] = index < count ? data[index] : 0;
  __syncthreads();
  if (index < count) {
    data[index] = tile[threadIdx.x] + 1;
  }
}

namespace {

using AddingKernel = void (*)(float*, int);

constexpr int element_count = 1 << 20;
float* elements = nullptr;
unsigned block_threads = 32;

unsigned blocks_for(int count) {
  return (static_cast<unsigned>(count) + block_threads - 1) / block_threads;
}

void add_with(AddingKernel kernel, int count = element_count, cudaStream_t stream = nullptr) {
  kernel<<<blocks_for(count), block_threads, 0, stream>>>(elements, count);
}

void launch_in_every_form() {
  int count = 100;
  void* arguments[] = {static_cast<void*>(&elements), &count};
  const auto* const function = reinterpret_cast<const void*>(add_one);
  cudaLaunchKernel(function, 1, 100, arguments, 0, nullptr);
  cudaLaunchCooperativeKernel(function, 2, 50, arguments, 0, nullptr);
  const cudaLaunchConfig_t config{4, 25, 64, cudaStreamPerThread};
  cudaLaunchKernelExC(&config, function, arguments);
}

void launch_from_threads() {
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int part = 0; part < 4; ++part) {
    threads.emplace_back([part] {
      for (int round = 0; round < 500; ++round) {
        add_one<<<1, 32, 0, cudaStreamPerThread>>>(elements + 32L * part, 32);
      }
      cudaStreamSynchronize(cudaStreamPerThread);
    });
  }
}

void capture_a_launch() {
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  add_with(add_one, 4096, stream);
  std::printf("capture %d\n", cudaStreamEndCapture(stream, &graph));
}

void launch_on_host_memory() {
  float* pinned = nullptr;
  cudaMallocHost(&pinned, 4096);
  pinned[0] = 0;
  add_one<<<32, 32>>>(pinned, 1024);
  cudaDeviceSynchronize();
  std::printf("host %g\n", pinned[0]);
}

void launch_too_large_a_block() {
  add_one<<<1, 2048>>>(elements, 1);
  add_with(add_one, 64);
  std::printf("error %d\n", static_cast<int>(cudaGetLastError() != cudaSuccess));
}

void launch_many_times() {
  for (int round = 0; round < 1'000'000; ++round) {
    add_one<<<static_cast<unsigned>(round % 100 + 1), 32>>>(elements, round % 7);
  }
}

void add_offsets() {
  add_with(add_offset);
  float total = 0;
  cudaMemcpyFromSymbol(&total, offset_total, sizeof total);
  std::printf("offsets %g\n", total);
}

void take_step(const std::string& step) {
  const std::map<std::string, std::function<void()>> steps{
      {"add", [] { add_with(add_one); }},
      {"add-few", [] { add_with(add_one, element_count / 2 + 1); }},
      {"deceitful", [] { add_with(deceitful); }},
      {"fickle", [] { add_with(fickle); }},
      {"fragile", [] { add_with(fragile); }},
      {"by-block", [] { add_with(add_block_index); }},
      {"tile", [] { add_with(add_through_tile); }},
      {"offset", add_offsets},
      {"forms", launch_in_every_form},
      {"threads", launch_from_threads},
      {"capture", capture_a_launch},
      {"host", launch_on_host_memory},
      {"refused", launch_too_large_a_block},
      {"many", launch_many_times},
      {"read-block", [] { std::ifstream("block.txt") >> block_threads; }},
      {"crash", [] { cudaDeviceSynchronize(), std::abort(); }},
      {"interrupt", [] { cudaDeviceSynchronize(), kill(getppid(), SIGINT), pause(); }},
      {"fail", [] { std::exit(7); }}};
  steps.at(step)();
}

}  // namespace

int main(int argc, char** argv) {
  std::vector<float> values(element_count);
  const std::size_t bytes = values.size() * sizeof(float);
  if (cudaMalloc(&elements, bytes) != cudaSuccess) {
    return 77;
  }
  cudaMemcpy(elements, values.data(), bytes, cudaMemcpyHostToDevice);
  for (int index = 1; index < argc; ++index) {
    take_step(argv[index]);
  }
  cudaDeviceSynchronize();
  cudaMemcpy(values.data(), elements, bytes, cudaMemcpyDeviceToHost);
  double sum = 0;
  for (const float value : values) {
    sum += value;
  }
  std::printf("sum %.0f\n", sum);
  std::ofstream("sums.txt", std::ios::app) << static_cast<long>(sum) << '\n';
  return cudaGetLastError() == cudaSuccess ? 0 : 1;
}

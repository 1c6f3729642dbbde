// A program to record and tune. Each argument is a step, and it prints a checksum at the end.
// stand_in_runtime.cpp has a twin of each kernel.
#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <functional>
#include <iostream>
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
SMFIT_ADDING_KERNEL(turncoat)

extern "C" __global__ void add_rows(float* data, int count) {
  const int index = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (index < count) {
    data[static_cast<std::size_t>(blockIdx.y) * count + index] += 1;
  }
}

extern "C" __global__ void add_to_4096(float* data, int /*count*/) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index < 4096) {
    data[index] += 1;
  }
}

extern "C" __global__ void add_and_count(float* data, int count) {
  static unsigned launches = 0;
  const int index = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (index < count) {
    data[index] += index == 0 ? static_cast<float>(++launches) : 1;
  }
}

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

// It is a macro so that each use is a launch site of its own.
#define SMFIT_ADD(kernel, count) kernel<<<blocks_for(count), block_threads>>>(elements, count)

/// One site for several kernels.
[[gnu::noinline, gnu::noclone]] void add_with(AddingKernel kernel, int count = element_count,
                                              cudaStream_t stream = nullptr) {
  kernel<<<blocks_for(count), block_threads, 0, stream>>>(elements, count);
}

void repeat(int rounds, const std::function<void(int)>& step) {
  for (int round = 0; round < rounds; ++round) {
    step(round);
  }
}

void add_in_batches() {
  for (const unsigned rows : {1U, 4U}) {
    const int count = element_count / static_cast<int>(rows * rows);
    add_rows<<<dim3(blocks_for(count), rows), block_threads>>>(elements, count);
  }
}

/// With one block and grid. Only the last chunk has that length.
void add_in_chunks(int chunks, int length, int last_length) {
  repeat(chunks, [=](int chunk) {
    float* const start =
        elements + element_count - static_cast<std::ptrdiff_t>(chunks - chunk) * length;
    add_one<<<blocks_for(length), block_threads>>>(start,
                                                   chunk + 1 < chunks ? length : last_length);
  });
}

void add_in_streams() {
  repeat(8, [](int round) {
    cudaStream_t stream = nullptr;
    cudaStreamCreate(&stream);
    add_one<<<blocks_for(8192), block_threads, 0, stream>>>(elements + 8192L * round, 8192);
  });
}

void launch_a_graph() {
  cudaGraphExec_t graph = nullptr;
  cudaGraphInstantiate(&graph, nullptr);
  cudaGraphLaunch(graph, nullptr);
}

void copy_in_3d() {
  float first = 0;
  cudaMemcpy3DParms copy{};
  copy.srcPtr.ptr = elements;
  copy.dstPtr.ptr = &first;
  copy.extent = {sizeof first, 1, 1};
  copy.kind = cudaMemcpyDeviceToHost;
  cudaMemcpy3D(&copy);
}

/// The result is never copied, and with `clears` it is gone by the end.
void add_in_place(float* shared, bool clears) {
  add_block_index<<<blocks_for(4096), block_threads>>>(shared, 4096);
  cudaDeviceSynchronize();
  std::fill_n(shared, clears ? 4096 : 0, 0.0F);
}

void add_in_managed_memory() {
  float* managed = nullptr;
  cudaMallocManaged(&managed, 4096 * sizeof(float));
  add_in_place(managed, false);
}

void add_in_pinned_memory() {
  float* pinned = nullptr;
  cudaMallocHost(&pinned, 4096 * sizeof(float));
  add_in_place(pinned, true);
}

void add_what_is_read() {
  int rounds = 0;
  std::cin >> rounds;
  repeat(rounds, [](int /*round*/) { SMFIT_ADD(add_one, element_count); });
}

void keep_a_time() {
  const auto ticks =
      static_cast<float>(std::chrono::steady_clock::now().time_since_epoch().count() % 1'000'003);
  cudaMemcpy(elements, &ticks, sizeof ticks, cudaMemcpyHostToDevice);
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

void add_in_a_graph() {
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t made = nullptr;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  add_with(add_one, element_count, stream);
  add_offset<<<blocks_for(element_count), block_threads, 0, stream>>>(elements, element_count);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&made, graph);
  repeat(100, [&](int /*round*/) { cudaGraphLaunch(made, stream); });
}

void print_time_of_a_launch() {
  std::array<cudaEvent_t, 2> events{};
  std::ranges::for_each(events, [](cudaEvent_t& event) { cudaEventCreate(&event); });
  cudaEventRecord(events[0]);
  add_with(add_one);
  cudaEventRecord(events[1]);
  float time_ms = 0;
  cudaEventElapsedTime(&time_ms, events[0], events[1]);
  std::printf("took %.0f us\n", 1000 * time_ms);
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
    add_one<<<static_cast<unsigned>(round % 7 + 1), 32>>>(elements, round % 300);
  }
}

void add_offsets() {
  SMFIT_ADD(add_offset, element_count);
  float total = 0;
  cudaMemcpyFromSymbol(&total, offset_total, sizeof total);
  std::printf("offsets %g\n", total);
}

void take_step(const std::string& step) {
  const std::map<std::string, std::function<void()>> steps{
      {"add", [] { add_with(add_one); }},
      {"add-few", [] { add_with(add_one, element_count / 2 + 1); }},
      {"deceitful", [] { SMFIT_ADD(deceitful, element_count); }},
      {"fickle", [] { SMFIT_ADD(fickle, element_count); }},
      {"fragile", [] { SMFIT_ADD(fragile, element_count); }},
      {"by-block", [] { SMFIT_ADD(add_block_index, element_count); }},
      {"tile", [] { SMFIT_ADD(add_through_tile, element_count); }},
      {"count", [] { SMFIT_ADD(add_and_count, element_count); }},
      {"turncoat", [] { repeat(40, [](int /*round*/) { SMFIT_ADD(turncoat, 8192); }); }},
      {"shared-deceitful", [] { add_with(deceitful); }},
      {"shared-by-block", [] { add_with(add_block_index); }},
      {"long-grid", [] { add_one<<<4096, 32>>>(elements, 4096); }},
      {"long-grid-fixed-size", [] { add_to_4096<<<4096, 32>>>(elements, 4096); }},
      {"batches", add_in_batches},
      {"chunks", [] { add_in_chunks(8, 1000, 1024); }},
      {"odd-chunks", [] { add_in_chunks(12, 1050, 1050); }},
      {"long-last-chunk", [] { add_in_chunks(12, 1056, 2000); }},
      {"many-chunks", [] { add_in_chunks(2100, 256, 256); }},
      {"many-odd-chunks",
       [] { repeat(2100, [](int round) { add_one<<<37, 32>>>(elements + round, 1180); }); }},
      {"streams", add_in_streams},
      {"graph", launch_a_graph},
      {"captured-graph", add_in_a_graph},
      {"timed", print_time_of_a_launch},
      {"unseen", [] { cudaMemsetAsync(elements, 0, 0); }},
      {"lucky", [] { cudaMemsetAsync(elements, 1, 0); }},
      {"3d", copy_in_3d},
      {"managed", add_in_managed_memory},
      {"pinned", add_in_pinned_memory},
      {"read-input", add_what_is_read},
      {"time", keep_a_time},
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

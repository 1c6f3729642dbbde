// Enough of the CUDA runtime to run program.cu with no GPU. It poses as an H100, runs a twin of
// each kernel at once, and keeps a clock on which a block of 256 is the fastest. The program's
// own streams have clocks of their own, which overlap.
#include <algorithm>
#include <atomic>
#include <cmath>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <string_view>
#include <utility>
#include <vector>

#include <cuda_runtime_api.h>

struct CUevent_st {  // NOLINT(readability-identifier-naming)
  double time_us = 0;
};

struct CUgraph_st {  // NOLINT(readability-identifier-naming)
  struct Launch {
    const void* function;
    cudaLaunchConfig_t config;
    float* data;
    int count;
  };
  std::vector<Launch> launches;
};

struct CUstream_st {  // NOLINT(readability-identifier-naming)
  double time_us = 0;
};

namespace {

std::atomic<double> clock_us;
double latest_stream_us = 0;
std::mutex memory_mutex;
std::map<const char*, std::size_t> device_memory;
std::atomic<bool> has_faulted;
thread_local cudaError_t last_error = cudaSuccess;
thread_local cudaStream_t captured_stream = nullptr;
thread_local CUgraph_st* captured_graph = nullptr;
thread_local cudaLaunchConfig_t pushed;
float offset_total = 0;
std::atomic<unsigned> latest_block;

std::map<const void*, const char*>& kernel_names() {
  static std::map<const void*, const char*> names;
  return names;
}

cudaError_t fail(cudaError_t error) {
  return last_error = error;
}

cudaError_t status() {
  return has_faulted ? fail(cudaErrorIllegalAddress) : cudaSuccess;
}

template <class Value>
cudaError_t give(Value* place, const std::type_identity_t<Value>& value) {
  *place = value;
  return cudaSuccess;
}

bool is_created(cudaStream_t stream) {
  return stream != nullptr && stream != cudaStreamLegacy && stream != cudaStreamPerThread;
}

double time_on(cudaStream_t stream) {
  return std::max<double>(clock_us, is_created(stream) ? stream->time_us : latest_stream_us);
}

/// Work that fills the GPU waits for all before it.
void take_time(cudaStream_t stream, double time_us, bool fills_gpu) {
  if (is_created(stream) && !fills_gpu) {
    stream->time_us = time_on(stream) + time_us;
    latest_stream_us = std::max(latest_stream_us, stream->time_us);
  } else {
    clock_us += std::max(latest_stream_us - clock_us, 0.0) + time_us;
  }
}

/// What a twin adds to each element.
float step_of(std::string_view name, unsigned block, const float* data) {
  static float fickle_runs = 0;
  return name == "fickle"                                  ? (fickle_runs += 1)
         : name == "deceitful" && block == 256             ? 2.0F
         : name == "turncoat" && block != 32 && *data > 30 ? 2.0F
                                                           : 1.0F;
}

cudaError_t run_twin(const void* function, const cudaLaunchConfig_t& config, void** arguments) {
  const std::string_view name = kernel_names().at(function);
  const unsigned block = config.blockDim.x;
  if (block > 1024) {
    return fail(cudaErrorInvalidValue);
  }
  if (config.stream != nullptr && config.stream == captured_stream) {
    captured_graph->launches.push_back(
        {function, config, *static_cast<float**>(arguments[0]), *static_cast<int*>(arguments[1])});
    return cudaSuccess;
  }
  has_faulted = has_faulted || (name == "fragile" && block == 256);
  if (name == "fragile" && block == 512) {
    static_cast<void>(raise(SIGKILL));  // as the watchdog does to one that hangs
  }
  float* const data = *static_cast<float**>(arguments[0]);
  const float added = step_of(name, block, data);
  const unsigned count = std::min(config.gridDim.x * block, *static_cast<unsigned*>(arguments[1]));
  const unsigned rows = name == "add_rows" ? config.gridDim.y * config.blockDim.y : 1;
  const bool adds_block_index = name == "add_block_index";
  for (unsigned index = 0; index < count * rows; ++index) {
    data[index] += adds_block_index
                       ? std::floor(static_cast<float>(index) / static_cast<float>(block))
                       : added;
  }
  latest_block = block;
  offset_total += name == "add_offset" ? 1.0F : 0.0F;
  take_time(config.stream, 100 * (1 + std::abs(std::log2(block / 256.0))), block != 32);
  return cudaSuccess;
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming,
// readability-inconsistent-declaration-parameter-name)
extern "C" {

void** __cudaRegisterFatBinary(void* binary) {
  return static_cast<void**>(binary);
}
void __cudaRegisterFatBinaryEnd(void**) {}
void __cudaUnregisterFatBinary(void**) {}
char __cudaInitModule(void**) {
  return 1;
}
void __cudaRegisterVar(void**, char*, char*, const char*, int, size_t, int, int) {}
void __cudaRegisterFunction(void**, const char* function, char*, const char* name) {
  kernel_names()[function] = name;
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes,
                                     cudaStream_t stream) {
  pushed = {grid, block, shared_bytes, stream};
  return 0;
}
cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes,
                                       cudaStream_t* stream) {
  *grid = pushed.gridDim;
  *block = pushed.blockDim;
  *shared_bytes = pushed.dynamicSmemBytes;
  return give(stream, pushed.stream);
}

// A handle is not the function, as in the real runtime.
cudaError_t __cudaGetKernel(const char** handle, const char* function) {
  return give(handle, function + 1);
}
cudaError_t __cudaLaunchKernel(const char* handle, dim3 grid, dim3 block, void** arguments,
                               size_t shared_bytes, cudaStream_t stream) {
  return run_twin(handle - 1, {grid, block, shared_bytes, stream}, arguments);
}
cudaError_t cudaLaunchKernel(const void* function, dim3 grid, dim3 block, void** arguments,
                             size_t shared_bytes, cudaStream_t stream) {
  return run_twin(function, {grid, block, shared_bytes, stream}, arguments);
}
cudaError_t cudaLaunchCooperativeKernel(const void* function, dim3 grid, dim3 block,
                                        void** arguments, size_t shared_bytes,
                                        cudaStream_t stream) {
  return run_twin(function, {grid, block, shared_bytes, stream}, arguments);
}
cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* function,
                                void** arguments) {
  return run_twin(function, *config, arguments);
}
cudaError_t cudaLaunchHostFunc(cudaStream_t, cudaHostFn_t, void*) {
  return status();
}

cudaError_t cudaFuncGetName(const char** name, const void* function) {
  return kernel_names().contains(function) ? give(name, kernel_names().at(function))
                                           : fail(cudaErrorInvalidDeviceFunction);
}
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void*) {
  return give(attributes, {.numRegs = 10});
}
cudaError_t cudaFuncGetParamInfo(const void*, size_t index, size_t* offset, size_t* bytes) {
  *offset = 8 * index;
  return index < 2 ? give(bytes, index == 0 ? 8 : 4) : fail(cudaErrorInvalidValue);
}

// It is too old to load code, so memory is compared on the host, and no bound is tried.
cudaError_t cudaRuntimeGetVersion(int* version) {
  return give(version, 12'040);
}
cudaError_t cudaGetDevice(int* ordinal) {
  return give(ordinal, 0);
}
#undef cudaGetDeviceProperties
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int) {
  return give(properties, std::getenv("STAND_IN_IS_H200") != nullptr
                              ? cudaDeviceProp{"NVIDIA H200"}
                              : cudaDeviceProp{"NVIDIA H100 80GB HBM3"});
}
cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int) {
  return give(value, attribute == cudaDevAttrMultiProcessorCount      ? 132
                     : attribute == cudaDevAttrComputeCapabilityMajor ? 9
                                                                      : 0);
}
cudaError_t cudaMemGetInfo(size_t* free_bytes, size_t* all_bytes) {
  *all_bytes = 1 << 30;
  return give(free_bytes, std::getenv("STAND_IN_IS_FULL") != nullptr ? 1 << 20 : *all_bytes);
}

cudaError_t cudaMalloc(void** start, size_t bytes) {
  *start = std::calloc(bytes + 4096, 1);  // a GPU too forgives a short overrun
  const std::lock_guard lock(memory_mutex);
  device_memory[static_cast<const char*>(*start)] = bytes;
  return cudaSuccess;
}
cudaError_t cudaMallocManaged(void** start, size_t bytes, unsigned) {
  return cudaMalloc(start, bytes);
}
cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  const auto* const place = static_cast<const char*>(pointer);
  const std::lock_guard lock(memory_mutex);
  const bool is_device = std::ranges::any_of(device_memory, [&](const auto& one) {
    return place >= one.first && place < one.first + one.second;
  });
  return give(attributes, {is_device ? cudaMemoryTypeDevice : cudaMemoryTypeUnregistered});
}
cudaError_t cudaMallocHost(void** start, size_t bytes) {
  return give(start, std::calloc(bytes, 1));
}
cudaError_t cudaHostAlloc(void** start, size_t bytes, unsigned) {
  return cudaMallocHost(start, bytes);
}
cudaError_t cudaFree(void* start) {
  const std::lock_guard lock(memory_mutex);
  device_memory.erase(static_cast<const char*>(start));
  std::free(start);
  return status();
}
cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind) {
  std::memcpy(to, from, bytes);
  return status();
}
cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t) {
  return cudaMemcpy(to, from, bytes, kind);
}
cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* copy) {
  return cudaMemcpy(copy->dstPtr.ptr, copy->srcPtr.ptr, copy->extent.width, copy->kind);
}
// It stands for a library's kernel: long, and not seen.
// With a value, it happens to be disturbed in just the runs in which no launch was changed.
cudaError_t cudaMemsetAsync(void*, int value, size_t, cudaStream_t stream) {
  take_time(stream, value == 0 || latest_block == 32 ? 1e8 : 5e7, true);
  return cudaSuccess;
}
cudaError_t cudaGetSymbolAddress(void** start, const void*) {
  return give(start, &offset_total);
}
cudaError_t cudaMemcpyFromSymbol(void* to, const void*, size_t bytes, size_t, cudaMemcpyKind kind) {
  return cudaMemcpy(to, &offset_total, bytes, kind);
}

cudaError_t cudaPeekAtLastError() {
  return last_error;
}
cudaError_t cudaGetLastError() {
  return std::exchange(last_error, has_faulted ? last_error : cudaSuccess);
}
const char* cudaGetErrorName(cudaError_t) {
  return "cudaError";
}
const char* cudaGetErrorString(cudaError_t) {
  return "an error of the stand-in";
}

cudaError_t cudaDeviceSynchronize() {
  return status();
}
cudaError_t cudaStreamSynchronize(cudaStream_t) {
  return status();
}
cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  return give(stream, new CUstream_st);
}
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned) {
  return cudaStreamCreate(stream);
}
cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  delete stream;
  return cudaSuccess;
}
cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode) {
  captured_graph = new CUgraph_st;
  return give(&captured_stream, stream);
}
cudaError_t cudaStreamEndCapture(cudaStream_t, cudaGraph_t* graph) {
  *graph = captured_graph;
  return std::exchange(captured_stream, nullptr) != nullptr ? cudaSuccess
                                                            : cudaErrorStreamCaptureInvalidated;
}
cudaError_t cudaGraphInstantiate(cudaGraphExec_t* made, cudaGraph_t graph, unsigned long long) {
  return give(made, reinterpret_cast<cudaGraphExec_t>(graph != nullptr ? new CUgraph_st(*graph)
                                                                       : new CUgraph_st));
}
// A graph that was not captured stands for one that was built node by node.
cudaError_t cudaGraphLaunch(cudaGraphExec_t made, cudaStream_t stream) {
  std::vector<CUgraph_st::Launch>& launches = reinterpret_cast<CUgraph_st*>(made)->launches;
  take_time(stream, launches.empty() ? 1000 : 0, true);
  for (CUgraph_st::Launch& launch : launches) {
    void* arguments[] = {static_cast<void*>(&launch.data), &launch.count};
    launch.config.stream = stream;
    run_twin(launch.function, launch.config, static_cast<void**>(arguments));
  }
  return cudaSuccess;
}
cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* capture) {
  return give(capture, stream != nullptr && stream == captured_stream
                           ? cudaStreamCaptureStatusActive
                           : cudaStreamCaptureStatusNone);
}
// By its name alone, as the header's parameters differ between versions.
cudaError_t capture_info(cudaStream_t, void*,
                         unsigned long long* id) __asm__("cudaStreamGetCaptureInfo");
cudaError_t capture_info(cudaStream_t, void*, unsigned long long* id) {
  return give(id, reinterpret_cast<std::uintptr_t>(captured_graph));
}
cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode*) {
  return cudaSuccess;
}

cudaError_t cudaEventCreate(cudaEvent_t* event) {
  return give(event, new CUevent_st);
}
cudaError_t cudaEventDestroy(cudaEvent_t event) {
  delete event;
  return cudaSuccess;
}
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  captured_stream =
      stream == captured_stream ? nullptr : captured_stream;  // timing spoils a capture
  return give(&event->time_us, time_on(stream));
}
cudaError_t cudaEventSynchronize(cudaEvent_t) {
  return status();
}
cudaError_t cudaEventQuery(cudaEvent_t) {
  return status();
}
cudaError_t cudaEventElapsedTime(float* time_ms, cudaEvent_t start, cudaEvent_t stop) {
  return give(time_ms, static_cast<float>((stop->time_us - start->time_us) / 1000));
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming,
// readability-inconsistent-declaration-parameter-name)

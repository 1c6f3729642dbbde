#include "journal.hpp"

#include <chrono>
#include <cstring>
#include <filesystem>
#include <thread>
#include <utility>

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include "memory_map.hpp"

namespace smfit::recorder {
namespace {

/// A newer runtime may fill in more than this header knows of.
template <class Facts>
struct Roomy {
  Facts facts{};
  std::array<char, 1024> spare{};
};

std::string module_of(const void* function) {
  Dl_info symbol{};
  void* owner = nullptr;
  if (dladdr1(function, &symbol, &owner, RTLD_DL_LINKMAP) == 0) {
    return {};
  }
  const char* const library = static_cast<const link_map*>(owner)->l_name;
  std::error_code ignored;
  return std::filesystem::canonical(*library != '\0' ? library : "/proc/self/exe", ignored);
}

/// Returns whether the runtime knows the function. Asking also loads it, which keeps that out of
/// its first time.
bool describe_function(const void* function, Row& row) {
  static auto* const get_name = reinterpret_cast<cudaError_t (*)(const char**, const void*)>(
      runtime_function("cudaFuncGetName"));
  static auto* const get_parameter =
      reinterpret_cast<cudaError_t (*)(const void*, std::size_t, std::size_t*, std::size_t*)>(
          runtime_function("cudaFuncGetParamInfo"));
  const char* name = nullptr;
  Roomy<cudaFuncAttributes> attributes;
  if (get_name == nullptr || get_name(&name, function) != cudaSuccess ||
      cudaFuncGetAttributes(&attributes.facts, function) != cudaSuccess) {
    return false;
  }
  std::vector<std::uint32_t> sizes;
  for (std::size_t offset = 0, size = 0;
       get_parameter != nullptr &&
       get_parameter(function, sizes.size(), &offset, &size) == cudaSuccess;) {
    sizes.push_back(static_cast<std::uint32_t>(size));
  }
  static_cast<void>(cudaGetLastError());
  row.kernel = board()->store(std::string_view(name));
  row.module = board()->store(module_of(function));
  row.registers = attributes.facts.numRegs;
  row.static_shared_bytes = attributes.facts.sharedSizeBytes;
  row.has_arguments = get_parameter != nullptr;
  row.argument_sizes = board()->store(sizes);
  return true;
}

void add_buffers(std::string_view arguments, Row& row) {
  std::vector<Span> buffers;
  for (const std::uint32_t size : (*board())[row.argument_sizes]) {
    for (std::size_t offset = 0; offset + sizeof(std::uintptr_t) <= size;
         offset += sizeof(std::uintptr_t)) {
      std::uintptr_t word = 0;
      std::memcpy(&word, &arguments[offset], sizeof word);
      if (const std::optional<Block> block = lasting<MemoryMap>().holder_of(word)) {
        const auto address = reinterpret_cast<std::uintptr_t>(block->start);
        row.uses_host_memory |= block->place == Place::host;
        if (std::ranges::count(buffers, address, &Span::address) == 0) {
          buffers.push_back({address, block->bytes});
        }
      }
    }
    arguments.remove_prefix(size);
  }
  row.buffers = board()->store(buffers);
}

/// Null if the board is full.
Row* add_row(const Row& facts, std::string_view arguments) {
  Board& shared = *board();
  const bool has_room =
      (shared.row_bytes += arguments.size() + facts.kernel.count) <= most_row_bytes;
  const std::uint64_t index = has_room ? shared.row_count++ : most_rows;
  if (index >= most_rows) {
    return nullptr;
  }
  Row& row = shared.rows.at(index) = facts;
  row.arguments = shared.store(std::as_bytes(std::span(arguments)));
  add_buffers(arguments, row);
  std::atomic_ref(row.is_whole) = true;
  return &row;
}

void set_manner(const LaunchCall& call, Row& row) {
  row.shape = call.shape();
  for (const cudaLaunchAttribute& attribute : std::span(call.config.attrs, call.config.numAttrs)) {
    if (attribute.id == cudaLaunchAttributeCooperative) {
      row.is_cooperative = attribute.val.cooperative != 0;
    } else if (attribute.id == cudaLaunchAttributeClusterDimension) {
      row.cluster = {attribute.val.clusterDim.x, attribute.val.clusterDim.y,
                     attribute.val.clusterDim.z};
    }
  }
}

/// Timing costs some microseconds, so a short kernel that is launched often is sampled.
bool is_due_for_timing(const Row& row) {
  constexpr std::int64_t period = 17;  // a prime, so that it falls on each step of a cycle
  constexpr double long_us = 100;
  return !row.is_captured && (row.count < period || row.count % period == 0 ||
                              row.timed_us > long_us * static_cast<double>(row.timed_count));
}

}  // namespace

Shape LaunchCall::shape() const {
  const auto extents = [](const dim3& dims) { return Extents{dims.x, dims.y, dims.z}; };
  return {extents(config.blockDim), extents(config.gridDim), config.dynamicSmemBytes};
}

void Journal::add_handle(cudaKernel_t handle, const void* function) {
  const std::lock_guard lock(mutex_);
  functions_[handle] = function;
}

void Journal::forget_kernels() {
  const std::lock_guard lock(mutex_);
  kernels_.clear();
}

const Row& Journal::facts_of(int gpu) {
  const auto [known, is_new] = gpus_.try_emplace(gpu);
  if (Row& facts = known->second.facts; is_new) {
    // The name comes first in every version of the properties.
    Roomy<cudaDeviceProp> properties;
    reinterpret_cast<cudaError_t (*)(cudaDeviceProp*, int)>(
        runtime_function("cudaGetDeviceProperties"))(&properties.facts, gpu);
    facts.gpu = board()->store(std::string_view(static_cast<const char*>(properties.facts.name)));
    cudaDeviceGetAttribute(&facts.sm_count, cudaDevAttrMultiProcessorCount, gpu);
    cudaDeviceGetAttribute(&facts.major, cudaDevAttrComputeCapabilityMajor, gpu);
    cudaDeviceGetAttribute(&facts.minor, cudaDevAttrComputeCapabilityMinor, gpu);
  }
  return known->second.facts;
}

Journal::Kernel* Journal::kernel_of(const void* handle, int gpu) {
  if (const auto known = kernels_.find({handle, gpu}); known != kernels_.end()) {
    return &known->second;
  }
  Row facts = facts_of(gpu);
  const void* const function = functions_.contains(handle) ? functions_.at(handle) : handle;
  if (!describe_function(function, facts)) {
    return nullptr;
  }
  // Now that the runtime has set up its own ending, this one comes before it.
  if (std::exchange(process_, getpid()) == 0) {
    static_cast<void>(std::atexit([] { lasting<Journal>().finish(); }));
  }
  return &(kernels_[{handle, gpu}] = {facts, function});
}

Entry Journal::find(const LaunchCall& call) {
  Entry entry;
  const bool is_captured = is_capturing(call.config.stream);
  const bool has_gpu = cudaGetDevice(&entry.gpu) == cudaSuccess;
  const std::lock_guard lock(mutex_);
  Kernel* const kernel = has_gpu ? kernel_of(call.function, entry.gpu) : nullptr;
  if (kernel == nullptr || (call.arguments == nullptr && kernel->facts.argument_sizes.count > 0)) {
    return entry;
  }
  entry.function = kernel->function;
  void** value = call.arguments;
  for (const std::uint32_t size : (*board())[kernel->facts.argument_sizes]) {
    entry.arguments.append(static_cast<const char*>(*value++), size);
  }
  Row facts = kernel->facts;
  set_manner(call, facts);
  facts.is_captured = is_captured;
  const std::string shape(reinterpret_cast<const char*>(&facts.shape),
                          reinterpret_cast<const char*>(&facts.has_arguments));
  if (kernel->rows_by_shape.size() >= most_shapes_per_kernel &&
      !kernel->rows_by_shape.contains(shape)) {
    return entry;
  }
  std::vector<Row*>& rows = kernel->rows_by_shape[shape];
  const auto same = std::ranges::find_if(rows, [&](const Row* row) {
    return std::ranges::equal((*board())[row->arguments],
                              std::as_bytes(std::span(entry.arguments)));
  });
  entry.row = same != rows.end()                  ? *same
              : rows.size() < most_rows_per_shape ? add_row(facts, entry.arguments)
                                                  : nullptr;
  if (entry.row == nullptr && !rows.empty()) {
    entry.row = rows.back();
    entry.is_unlike = true;
  } else if (entry.row != nullptr && same == rows.end()) {
    rows.push_back(entry.row);
  }
  return entry;
}

cudaEvent_t Journal::take_event(int gpu) {
  std::vector<cudaEvent_t>& spare = gpus_[gpu].spare_events;
  cudaEvent_t event = nullptr;
  if (spare.empty()) {
    cudaEventCreate(&event);
  } else {
    event = spare.back();
    spare.pop_back();
  }
  return event;
}

void Journal::start_clock(const LaunchCall& call, Entry& entry) {
  constexpr std::size_t most_timed = 2048;
  {
    const std::lock_guard lock(mutex_);
    if (entry.row == nullptr || !is_due_for_timing(*entry.row)) {
      return;
    }
    collect_locked();
    if (timed_.size() >= most_timed) {
      return;
    }
    entry.start = take_event(entry.gpu);
    entry.stop = take_event(entry.gpu);
  }
  cudaEventRecord(entry.start, call.config.stream);
}

void Journal::close(const LaunchCall& call, const Entry& entry) {
  if (entry.row == nullptr) {
    ++board()->dropped_launches;
    return;
  }
  if (entry.start != nullptr) {
    const Unnoticed unnoticed;
    cudaEventRecord(entry.stop, call.config.stream);
  }
  const std::lock_guard lock(mutex_);
  ++entry.row->count;
  entry.row->unlike_count += entry.is_unlike ? 1 : 0;
  if (entry.start != nullptr) {
    timed_.push_back({entry.row, nullptr, false, {}, entry.gpu, entry.start, entry.stop});
  }
}

void Journal::abandon(const Entry& entry) {
  const std::lock_guard lock(mutex_);
  if (entry.start != nullptr) {
    std::vector<cudaEvent_t>& spare = gpus_[entry.gpu].spare_events;
    spare.insert(spare.end(), {entry.start, entry.stop});
  }
}

void Journal::collect_locked() {
  for (; !timed_.empty(); timed_.pop_front()) {
    const Entry& entry = timed_.front();
    float time_ms = 0;
    const cudaError_t status = cudaEventElapsedTime(&time_ms, entry.start, entry.stop);
    if (status == cudaErrorNotReady) {
      break;
    }
    if (Row& row = *entry.row; status == cudaSuccess) {
      row.timed_us += 1000.0 * time_ms;
      row.first_us = ++row.timed_count == 1 ? row.timed_us : row.first_us;
      std::vector<cudaEvent_t>& spare = gpus_[entry.gpu].spare_events;
      spare.insert(spare.end(), {entry.start, entry.stop});
    }
  }
}

void Journal::collect_times() {
  const std::lock_guard lock(mutex_);
  if (!timed_.empty()) {
    const Unnoticed unnoticed;
    collect_locked();
  }
}

void Journal::finish() {
  if (process_ != getpid()) {
    return;  // a forked child cannot use its parent's events
  }
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(2);
  const std::lock_guard lock(mutex_);
  const Unnoticed unnoticed;
  for (collect_locked(); !timed_.empty() && std::chrono::steady_clock::now() < deadline;
       collect_locked()) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  timed_.clear();
  for (auto& [ordinal, gpu] : gpus_) {
    gpu.spare_events.clear();
  }
}

}  // namespace smfit::recorder

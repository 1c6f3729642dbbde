#include "journal.hpp"

#include <cstring>

#include <execinfo.h>
#include <link.h>

#include "memory_map.hpp"

namespace smfit::recorder {
namespace {

/// As the file of its module has it.
std::uint64_t address_in_file(const void* address) {
  const link_map* const owner = owner_of(address);
  return reinterpret_cast<std::uintptr_t>(address) - (owner != nullptr ? owner->l_addr : 0);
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
  row.definition = address_in_file(function);
  row.registers = attributes.facts.numRegs;
  row.static_shared_bytes = attributes.facts.sharedSizeBytes;
  row.has_arguments = get_parameter != nullptr;
  row.argument_sizes = board()->store(sizes);
  return true;
}

void add_buffers(std::string_view arguments, int gpu, Row& row) {
  std::vector<Span> buffers;
  for (const std::uint32_t size : (*board())[row.argument_sizes]) {
    for (std::size_t offset = 0; offset + sizeof(std::uintptr_t) <= size;
         offset += sizeof(std::uintptr_t)) {
      std::uintptr_t word = 0;
      std::memcpy(&word, &arguments[offset], sizeof word);
      if (const std::optional<Block> block = lasting<MemoryMap>().holder_of(word, &Block::is_used);
          block && std::ranges::count(buffers, block->address(), &Span::address) == 0) {
        buffers.push_back({block->address(), block->bytes,
                           block->place == Place::managed ||
                               (block->place == Place::device && block->gpu == gpu)});
      }
    }
    arguments.remove_prefix(size);
  }
  row.buffers = board()->store(buffers);
}

/// Null if the board is full. Half of it is kept for shapes that have no row yet.
Row* add_row(const Row& facts, const Entry& entry, bool is_first_of_shape) {
  Board& shared = *board();
  const std::size_t share = is_first_of_shape ? 1 : 2;
  if (shared.row_bytes >= most_row_bytes / share || shared.row_count >= most_rows / share) {
    return nullptr;
  }
  shared.row_bytes += entry.arguments.size() + facts.kernel.count;
  const std::uint64_t index = shared.row_count++;
  if (index >= most_rows) {
    return nullptr;
  }
  Row& row = shared.rows.at(index) = facts;
  row.arguments = shared.store(std::as_bytes(std::span(entry.arguments)));
  add_buffers(entry.arguments, entry.gpu, row);
  std::atomic_ref(row.is_whole) = true;
  return &row;
}

template <class... Parts>
std::string key_of(const Parts&... parts) {
  std::string key;
  (key.append(reinterpret_cast<const char*>(&parts), sizeof parts), ...);
  return key;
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

}  // namespace

bool has_same_buffers(const Row& row) {
  return std::ranges::all_of((*board())[row.buffers], [](const Span& buffer) {
    const std::optional<Block> block =
        lasting<MemoryMap>().holder_of(buffer.address, &Block::is_used);
    return block && block->address() == buffer.address && block->bytes == buffer.bytes;
  });
}

LaunchShape LaunchCall::shape() const {
  const auto extents = [](const dim3& dims) { return Dim3{dims.x, dims.y, dims.z}; };
  return {extents(config.blockDim), extents(config.gridDim),
          static_cast<std::int64_t>(config.dynamicSmemBytes)};
}

cudaError_t LaunchCall::launch(const void* kernel, const LaunchShape& shape) const {
  const auto extents = [](const Dim3& dims) {
    return dim3(static_cast<unsigned>(dims.x), static_cast<unsigned>(dims.y),
                static_cast<unsigned>(dims.z));
  };
  cudaLaunchConfig_t changed = config;
  changed.blockDim = extents(shape.block);
  changed.gridDim = extents(shape.grid);
  changed.dynamicSmemBytes = static_cast<std::size_t>(shape.dynamic_shared_bytes);
  return kernel == nullptr ? cudaErrorInvalidDeviceFunction
                           : cudaLaunchKernelExC(&changed, kernel, arguments);
}

void Journal::add_handle(cudaKernel_t handle, const void* function) {
  const std::lock_guard lock(mutex_);
  functions_[handle] = function;
}

void Journal::forget_kernels() {
  const std::lock_guard lock(mutex_);
  kernels_.clear();
  callers_.clear();
}

const Row& Journal::facts_of(int gpu) {
  const auto [known, is_new] = gpus_.try_emplace(gpu);
  if (Row& facts = known->second; is_new) {
    // The name comes first in every version of the properties.
    Roomy<cudaDeviceProp> properties;
    reinterpret_cast<cudaError_t (*)(cudaDeviceProp*, int)>(
        runtime_function("cudaGetDeviceProperties"))(&properties.facts, gpu);
    facts.gpu = board()->store(std::string_view(static_cast<const char*>(properties.facts.name)));
    cudaDeviceGetAttribute(&facts.sm_count, cudaDevAttrMultiProcessorCount, gpu);
    cudaDeviceGetAttribute(&facts.major, cudaDevAttrComputeCapabilityMajor, gpu);
    cudaDeviceGetAttribute(&facts.minor, cudaDevAttrComputeCapabilityMinor, gpu);
  }
  return known->second;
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
  return &(kernels_[{handle, gpu}] = {facts, function});
}

Entry Journal::identify(const void* handle, int gpu) {
  const std::lock_guard lock(mutex_);
  const Kernel* const kernel = kernel_of(handle, gpu);
  return kernel == nullptr ? Entry{}
                           : Entry{.function = kernel->function,
                                   .facts = &kernel->facts,
                                   .kernel = board()->text(kernel->facts.kernel),
                                   .gpu = gpu};
}

Entry Journal::find(const LaunchCall& call) {
  Entry entry;
  entry.is_captured = is_capturing(call.config.stream);
  const bool has_gpu = cudaGetDevice(&entry.gpu) == cudaSuccess;
  const std::lock_guard lock(mutex_);
  Kernel* const kernel = has_gpu ? kernel_of(call.function, entry.gpu) : nullptr;
  if (kernel == nullptr || (call.arguments == nullptr && kernel->facts.argument_sizes.count > 0)) {
    return entry;
  }
  entry.function = kernel->function;
  entry.kernel = board()->text(kernel->facts.kernel);
  void** value = call.arguments;
  for (const std::uint32_t size : (*board())[kernel->facts.argument_sizes]) {
    entry.arguments.append(static_cast<const char*>(*value++), size);
  }
  Row facts = kernel->facts;
  set_manner(call, facts);
  facts.is_captured = entry.is_captured;
  const std::string shape =
      key_of(facts.shape, facts.cluster, facts.is_cooperative, facts.is_captured, call.caller);
  if (kernel->rows_by_shape.size() >= most_shapes_per_kernel &&
      !kernel->rows_by_shape.contains(shape)) {
    return entry;
  }
  ShapeRows& rows = kernel->rows_by_shape[shape];
  if (const auto same = rows.by_arguments.find(entry.arguments);
      same != rows.by_arguments.end() && has_same_buffers(*same->second)) {
    entry.row = same->second;
    return entry;
  }
  if (rows.count < board()->most_argument_sets) {
    facts.callers = callers_of(call);
    entry.row = add_row(facts, entry, rows.count == 0);
  }
  if (entry.row != nullptr) {
    rows.latest = rows.by_arguments[entry.arguments] = entry.row;
    ++rows.count;
  } else {
    entry.row = rows.latest;
    entry.is_unlike = true;
  }
  return entry;
}

/// A call of cudaLaunchKernel often comes from its wrapper in cuda_runtime.h, so that one's callers
/// are kept too.
Slice<Caller> Journal::callers_of(const LaunchCall& call) {
  std::vector<const void*> addresses{call.caller};
  if (!call.has_chevrons) {
    constexpr std::ptrdiff_t most_callers = 4;
    std::array<void*, 16> stack{};
    const auto end = stack.begin() + backtrace(stack.data(), stack.size());
    if (const auto first = std::find(stack.begin(), end, call.caller); first != end) {
      addresses.assign(first, first + std::min(most_callers, end - first));
    }
  }
  const auto [known, is_new] = callers_.try_emplace(addresses);
  if (is_new) {
    std::vector<Caller> callers;
    callers.reserve(addresses.size());
    for (const void* const address : addresses) {
      // One before the return address lies in the call itself.
      callers.push_back({board()->store(module_of(address)), address_in_file(address) - 1});
    }
    known->second = board()->store(callers);
  }
  return known->second;
}

void Journal::count(const Entry& entry) {
  if (entry.row == nullptr) {
    ++board()->dropped_launches;
    return;
  }
  const std::lock_guard lock(mutex_);
  ++entry.row->count;
  entry.row->unlike_count += entry.is_unlike ? 1 : 0;
}

}  // namespace smfit::recorder

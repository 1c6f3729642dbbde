// Every way in which the runtime allocates or declares memory, and the usual ways of copying it.
#include <cstring>

#include "interpose.hpp"
#include "journal.hpp"
#include "memory_map.hpp"

namespace smfit::recorder {
namespace {

void add_block(void* start, std::size_t bytes, Place place) {
  int gpu = 0;
  cudaGetDevice(&gpu);
  lasting<MemoryMap>().add({static_cast<std::byte*>(start), bytes, place, gpu});
}

/// A graph's allocation exists only while the graph runs.
void add_pooled_block(void* start, std::size_t bytes, cudaStream_t stream) {
  if (const Unnoticed unnoticed; !is_capturing(stream)) {
    add_block(start, bytes, Place::device);
  }
}

void keep_copy(std::string_view content) {
  Board& shared = *board();
  if (const std::uint64_t index = shared.copy_count++; index < most_copies) {
    const bool has_room = (shared.copied_bytes += content.size()) <= most_copied_bytes;
    shared.copies.at(index) = {
        content.size(), std::hash<std::string_view>{}(content),
        shared.store(std::as_bytes(std::span(content).first(has_room ? content.size() : 0)))};
  }
}

/// Results in managed memory are never copied back, so they count as they are when it is freed.
void remove_block(void* start) {
  const std::optional<Block> block =
      lasting<MemoryMap>().holder_of(reinterpret_cast<std::uintptr_t>(start));
  if (block && block->place == Place::managed && board()->keeps_copies) {
    if (const Unnoticed unnoticed; cudaDeviceSynchronize() == cudaSuccess) {
      keep_copy({reinterpret_cast<const char*>(block->start), block->bytes});
    }
  }
  lasting<MemoryMap>().remove(start);
}

bool is_on_gpu(const void* pointer) {
  const std::optional<Block> block =
      lasting<MemoryMap>().holder_of(reinterpret_cast<std::uintptr_t>(pointer));
  return block && block->place != Place::host;
}

struct Rows {
  const void* start = nullptr;
  std::size_t bytes = 0;
  std::size_t count = 1;
  std::size_t pitch = 0;
};

/// `from` is null for a variable.
void after_copy(const Rows& to, const void* from, cudaMemcpyKind kind, cudaStream_t stream) {
  const bool is_to_host = kind == cudaMemcpyDeviceToHost ||
                          (kind == cudaMemcpyDefault && (from == nullptr || is_on_gpu(from)));
  if (board()->keeps_copies && is_to_host && !is_on_gpu(to.start)) {
    if (const Unnoticed unnoticed;
        !is_capturing(stream) && cudaStreamSynchronize(stream) == cudaSuccess) {
      std::string content;
      for (std::size_t row = 0; row < to.count; ++row) {
        content.append(static_cast<const char*>(to.start) + row * to.pitch, to.bytes);
      }
      keep_copy(content);
    }
  }
  lasting<Journal>().collect_times();
}

}  // namespace
}  // namespace smfit::recorder

using namespace smfit::recorder;
using Kind = cudaMemcpyKind;
using Size = std::size_t;

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming,
// readability-inconsistent-declaration-parameter-name, bugprone-macro-parentheses,
// bugprone-easily-swappable-parameters)
#define SMFIT_THEN(name, parameters, arguments, then)                        \
  extern "C" cudaError_t name parameters {                                   \
    return watch([&] { return SMFIT_REAL(name) arguments; }, [&] { then; }); \
  }

/// With its twin, for which the default stream is the thread's own. `then` may use `own_stream`.
#define SMFIT_BOTH_THEN(name, suffix, parameters, arguments, stream, then)                         \
  SMFIT_THEN(name, parameters, arguments, [[maybe_unused]] cudaStream_t own_stream = stream; then) \
  SMFIT_THEN(name##suffix, parameters, arguments,                                                  \
             [[maybe_unused]] cudaStream_t own_stream =                                            \
                 (stream) != cudaStream_t{} ? stream : cudaStreamPerThread;                        \
             then)

#define SMFIT_FREE(name, parameters, arguments) \
  extern "C" cudaError_t name parameters {      \
    return watch(                               \
        [&, is_program = is_watched()] {        \
          if (is_program) {                     \
            remove_block(start);                \
          }                                     \
          return SMFIT_REAL(name) arguments;    \
        },                                      \
        [] {});                                 \
  }

SMFIT_THEN(cudaMalloc, (void** start, Size bytes), (start, bytes),
           add_block(*start, bytes, Place::device))
SMFIT_THEN(cudaMallocManaged, (void** start, Size bytes, unsigned flags), (start, bytes, flags),
           add_block(*start, bytes, Place::managed))
SMFIT_THEN(cudaMallocPitch, (void** start, Size* pitch, Size width, Size height),
           (start, pitch, width, height), add_block(*start, *pitch* height, Place::device))
SMFIT_THEN(cudaMalloc3D, (cudaPitchedPtr * made, cudaExtent extent), (made, extent),
           add_block(made->ptr, made->pitch* extent.height* extent.depth, Place::device))
SMFIT_THEN(cudaMallocHost, (void** start, Size bytes), (start, bytes),
           add_block(*start, bytes, Place::host))
SMFIT_THEN(cudaHostAlloc, (void** start, Size bytes, unsigned flags), (start, bytes, flags),
           add_block(*start, bytes, Place::host))
SMFIT_THEN(cudaHostRegister, (void* start, Size bytes, unsigned flags), (start, bytes, flags),
           add_block(start, bytes, Place::host))
SMFIT_BOTH_THEN(cudaMallocAsync, _ptsz, (void** start, Size bytes, cudaStream_t stream),
                (start, bytes, stream), stream, add_pooled_block(*start, bytes, own_stream))
SMFIT_BOTH_THEN(cudaMallocFromPoolAsync, _ptsz,
                (void** start, Size bytes, cudaMemPool_t pool, cudaStream_t stream),
                (start, bytes, pool, stream), stream, add_pooled_block(*start, bytes, own_stream))
SMFIT_THEN(cudaGetSymbolAddress, (void** start, const void* symbol), (start, symbol),
           Size bytes = 0;
           cudaGetSymbolSize(&bytes, symbol); add_block(*start, bytes, Place::device))

SMFIT_FREE(cudaFree, (void* start), (start))
SMFIT_FREE(cudaFreeHost, (void* start), (start))
SMFIT_FREE(cudaHostUnregister, (void* start), (start))
SMFIT_FREE(cudaFreeAsync, (void* start, cudaStream_t stream), (start, stream))
SMFIT_FREE(cudaFreeAsync_ptsz, (void* start, cudaStream_t stream), (start, stream))

SMFIT_BOTH_THEN(cudaMemcpy, _ptds, (void* to, const void* from, Size bytes, Kind kind),
                (to, from, bytes, kind), cudaStream_t{},
                after_copy({to, bytes}, from, kind, own_stream))
SMFIT_BOTH_THEN(cudaMemcpyAsync, _ptsz,
                (void* to, const void* from, Size bytes, Kind kind, cudaStream_t stream),
                (to, from, bytes, kind, stream), stream,
                after_copy({to, bytes}, from, kind, own_stream))
SMFIT_BOTH_THEN(cudaMemcpy2D, _ptds,
                (void* to, Size to_pitch, const void* from, Size from_pitch, Size width,
                 Size height, Kind kind),
                (to, to_pitch, from, from_pitch, width, height, kind), cudaStream_t{},
                after_copy({to, width, height, to_pitch}, from, kind, own_stream))
SMFIT_BOTH_THEN(cudaMemcpy2DAsync, _ptsz,
                (void* to, Size to_pitch, const void* from, Size from_pitch, Size width,
                 Size height, Kind kind, cudaStream_t stream),
                (to, to_pitch, from, from_pitch, width, height, kind, stream), stream,
                after_copy({to, width, height, to_pitch}, from, kind, own_stream))
SMFIT_BOTH_THEN(cudaMemcpyFromSymbol, _ptds,
                (void* to, const void* symbol, Size bytes, Size offset, Kind kind),
                (to, symbol, bytes, offset, kind), cudaStream_t{},
                after_copy({to, bytes}, nullptr, kind, own_stream))
SMFIT_BOTH_THEN(cudaMemcpyFromSymbolAsync, _ptsz,
                (void* to, const void* symbol, Size bytes, Size offset, Kind kind,
                 cudaStream_t stream),
                (to, symbol, bytes, offset, kind, stream), stream,
                after_copy({to, bytes}, nullptr, kind, own_stream))
SMFIT_BOTH_THEN(cudaMemcpyToSymbol, _ptds,
                (const void* symbol, const void* from, Size bytes, Size offset, Kind kind),
                (symbol, from, bytes, offset, kind), cudaStream_t{}, )
SMFIT_BOTH_THEN(cudaMemcpyToSymbolAsync, _ptsz,
                (const void* symbol, const void* from, Size bytes, Size offset, Kind kind,
                 cudaStream_t stream),
                (symbol, from, bytes, offset, kind, stream), stream, )
SMFIT_BOTH_THEN(cudaMemset, _ptds, (void* start, int value, Size bytes), (start, value, bytes),
                cudaStream_t{}, )
SMFIT_BOTH_THEN(cudaMemsetAsync, _ptsz, (void* start, int value, Size bytes, cudaStream_t stream),
                (start, value, bytes, stream), stream, )

extern "C" cudaError_t cudaDeviceReset() {
  int gpu = 0;
  if (is_watched() && SMFIT_REAL(cudaDeviceReset) != nullptr &&
      cudaGetDevice(&gpu) == cudaSuccess) {
    lasting<Journal>().finish();
    lasting<MemoryMap>().remove_gpu(gpu);
  }
  return SMFIT_REAL(cudaDeviceReset)();
}

extern "C" void __cudaRegisterVar(void** module, char* symbol, char* address, const char* name,
                                  int is_extern, Size bytes, int is_constant, int is_global) {
  lasting<MemoryMap>().add(Variable{name, module, symbol, bytes, is_constant != 0});
  SMFIT_REAL(__cudaRegisterVar)(module, symbol, address, name, is_extern, bytes, is_constant,
                                is_global);
}

extern "C" void __cudaRegisterManagedVar(void** module, void** symbol, char* address,
                                         const char* name, int is_extern, Size bytes,
                                         int is_constant, int is_global) {
  lasting<MemoryMap>().add(Variable{name, module, static_cast<void*>(symbol), bytes, false, true});
  SMFIT_REAL(__cudaRegisterManagedVar)(module, symbol, address, name, is_extern, bytes, is_constant,
                                       is_global);
}

extern "C" void __cudaUnregisterFatBinary(void** module) {
  lasting<MemoryMap>().remove_module(module);
  lasting<Journal>().forget_kernels();
  SMFIT_REAL(__cudaUnregisterFatBinary)(module);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming,
// readability-inconsistent-declaration-parameter-name, bugprone-macro-parentheses,
// bugprone-easily-swappable-parameters)

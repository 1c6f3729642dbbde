// Every way in which the runtime allocates or declares memory.
#include <set>

#include <unistd.h>

#include "interpose.hpp"
#include "journal.hpp"
#include "results.hpp"
#include "rules.hpp"

namespace smfit::recorder {
namespace {

void add_block(void* start, std::size_t bytes, Place place) {
  int gpu = 0;
  cudaGetDevice(&gpu);
  lasting<MemoryMap>().add({static_cast<std::byte*>(start), bytes, place, gpu});
}

/// A program may ask for a variable's address at each launch.
void add_variable_block(void* start, std::size_t bytes) {
  const auto known = lasting<MemoryMap>().holder_of(reinterpret_cast<std::uintptr_t>(start));
  if (!known || known->start != start) {
    add_block(start, bytes, Place::device);
  }
}

/// A graph's allocation exists only while the graph runs.
void add_pooled_block(void* start, std::size_t bytes, cudaStream_t stream) {
  if (const Unnoticed unnoticed; !is_capturing(stream)) {
    add_block(start, bytes, Place::device);
  }
}

/// With `waits`, the call that frees it first waits for the GPU.
void remove_block(void* start, bool waits) {
  const std::optional<Block> block =
      lasting<MemoryMap>().holder_of(reinterpret_cast<std::uintptr_t>(start));
  if (block && waits) {
    lasting<Results>().keep_memory(*block);
  }
  lasting<MemoryMap>().remove(start);
}

/// All calls would go to the first, with the other's structs.
void refuse_second_runtime() {
  std::set<int> versions;
  for (const std::string& path : loaded_libraries("libcudart")) {
    if (const std::size_t suffix = path.rfind(".so."); suffix != std::string::npos) {
      versions.insert(static_cast<int>(std::strtol(&path[suffix + 4], nullptr, 10)));
    }
  }
  if (versions.size() > 1 && board() != nullptr) {
    board()->saw_two_runtimes = true;
    _exit(2);
  }
}

}  // namespace
}  // namespace smfit::recorder

using namespace smfit::recorder;
using Size = std::size_t;

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming,
// readability-inconsistent-declaration-parameter-name, bugprone-macro-parentheses,
// bugprone-easily-swappable-parameters)
#define SMFIT_FREE(name, parameters, arguments, waits) \
  extern "C" cudaError_t name parameters {             \
    return watch(                                      \
        [&, is_program = is_watched()] {               \
          if (is_program) {                            \
            remove_block(start, waits);                \
          }                                            \
          return SMFIT_REAL(name) arguments;           \
        },                                             \
        [] {});                                        \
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
           add_block(*start, bytes, Place::pinned))
SMFIT_THEN(cudaHostAlloc, (void** start, Size bytes, unsigned flags), (start, bytes, flags),
           add_block(*start, bytes, Place::pinned))
SMFIT_THEN(cudaHostRegister, (void* start, Size bytes, unsigned flags), (start, bytes, flags),
           add_block(start, bytes, Place::registered))
SMFIT_BOTH_THEN(cudaMallocAsync, _ptsz, (void** start, Size bytes, cudaStream_t stream),
                (start, bytes, stream), stream, add_pooled_block(*start, bytes, own_stream))
SMFIT_BOTH_THEN(cudaMallocFromPoolAsync, _ptsz,
                (void** start, Size bytes, cudaMemPool_t pool, cudaStream_t stream),
                (start, bytes, pool, stream), stream, add_pooled_block(*start, bytes, own_stream))
SMFIT_THEN(cudaGetSymbolAddress, (void** start, const void* symbol), (start, symbol),
           Size bytes = 0;
           cudaGetSymbolSize(&bytes, symbol); add_variable_block(*start, bytes))

SMFIT_FREE(cudaFree, (void* start), (start), true)
SMFIT_FREE(cudaFreeHost, (void* start), (start), true)
SMFIT_FREE(cudaHostUnregister, (void* start), (start), true)
SMFIT_FREE(cudaFreeAsync, (void* start, cudaStream_t stream), (start, stream), false)
SMFIT_FREE(cudaFreeAsync_ptsz, (void* start, cudaStream_t stream), (start, stream), false)

extern "C" cudaError_t cudaDeviceReset() {
  int gpu = 0;
  if (is_watched() && SMFIT_REAL(cudaDeviceReset) != nullptr &&
      cudaGetDevice(&gpu) == cudaSuccess) {
    end_gpu_work(gpu);
    lasting<MemoryMap>().remove_gpu(gpu);
  }
  if (is_programs_call()) {
    lasting<Rules>().forget_builds();
  }
  return SMFIT_REAL(cudaDeviceReset)();
}

extern "C" void** __cudaRegisterFatBinary(void* binary) {
  refuse_second_runtime();
  return SMFIT_REAL(__cudaRegisterFatBinary)(binary);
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
  board() != nullptr ? lasting<Rules>().forget_kernels() : void();
  lasting<Journal>().forget_kernels();
  SMFIT_REAL(__cudaUnregisterFatBinary)(module);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming,
// readability-inconsistent-declaration-parameter-name, bugprone-macro-parentheses,
// bugprone-easily-swappable-parameters)

// The ways in which the runtime copies memory. Those that can bring results to the host are either
// followed, or reported as not followed.
#include "interpose.hpp"
#include "results.hpp"
#include "timeline.hpp"

namespace smfit::recorder {
namespace {

bool is_on_gpu(const void* pointer) {
  const Unnoticed unnoticed;
  Roomy<cudaPointerAttributes> attributes;
  return cudaPointerGetAttributes(&attributes.facts, pointer) == cudaSuccess &&
         attributes.facts.type >= cudaMemoryTypeDevice;
}

bool is_to_host(const CopyToHost& copy, cudaMemcpyKind kind) {
  return copy.row_bytes * copy.rows > 0 &&
         (kind == cudaMemcpyDeviceToHost ||
          (kind == cudaMemcpyDefault && (copy.symbol != nullptr || is_on_gpu(copy.from)))) &&
         !is_on_gpu(copy.to);
}

enum class Manner { waits, enqueues };

template <class Call>
cudaError_t watch_copy(const Call& call, const CopyToHost& copy, cudaMemcpyKind kind,
                       cudaStream_t stream, Manner manner) {
  if (!is_watched() || !board()->is_whole_run) {
    return watch(call, [] { lasting<Timeline>().collect(); });
  }
  const OwnCalls own;
  auto& results = lasting<Results>();
  const bool brings_result = board()->keeps_results() && is_to_host(copy, kind);
  if (const Unnoticed unnoticed; is_capturing(stream)) {
    brings_result ? Results::note_unwatched("a copy in a graph") : void();
  } else if (brings_result) {
    results.make_way_for(copy);
  }
  // The time that the host spends on a copy is not the GPU's.
  manner == Manner::waits ? lasting<Timeline>().await(stream) : lasting<Timeline>().mark(stream);
  const cudaError_t status = call();
  if (status != cudaSuccess) {
    return status;
  }
  if (const Unnoticed unnoticed; is_capturing(stream)) {
    return status;
  }
  if (manner == Manner::enqueues) {
    lasting<Timeline>().mark(stream);
  } else {
    lasting<Timeline>().collect();
    results.keep_arrived();
    results.keep_shared_memory(stream);
  }
  if (brings_result) {
    results.keep_copy(copy, manner == Manner::enqueues ? std::optional(stream) : std::nullopt);
  }
  return status;
}

void note_if_on_host(const char* function, const void* destination) {
  if (destination != nullptr && board()->is_whole_run && !is_on_gpu(destination)) {
    Results::note_unwatched(function);
  }
}

const void* offset_as_pointer(std::size_t offset) {
  return reinterpret_cast<const void*>(offset);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace
}  // namespace smfit::recorder

using namespace smfit::recorder;
using Kind = cudaMemcpyKind;
using Size = std::size_t;

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name,
// bugprone-macro-parentheses)
#define SMFIT_WORDS(...) __VA_ARGS__
#define SMFIT_COPY(name, parameters, arguments, copy, stream, manner)                       \
  extern "C" cudaError_t name parameters {                                                  \
    return watch_copy([&] { return SMFIT_REAL(name) arguments; }, {SMFIT_WORDS copy}, kind, \
                      stream, Manner::manner);                                              \
  }

/// With its Async form, and the twins of both for which the default stream is the thread's own.
#define SMFIT_COPIES(name, parameters, arguments, copy)                            \
  SMFIT_COPY(name, parameters, arguments, copy, nullptr, waits)                    \
  SMFIT_COPY(name##_ptds, parameters, arguments, copy, cudaStreamPerThread, waits) \
  SMFIT_COPY(name##Async, (SMFIT_WORDS parameters, cudaStream_t stream),           \
             (SMFIT_WORDS arguments, stream), copy, stream, enqueues)              \
  SMFIT_COPY(name##Async_ptsz, (SMFIT_WORDS parameters, cudaStream_t stream),      \
             (SMFIT_WORDS arguments, stream), copy,                                \
             named_stream(stream, DefaultStream::per_thread), enqueues)

SMFIT_COPIES(cudaMemcpy, (void* to, const void* from, Size bytes, Kind kind),
             (to, from, bytes, kind), (to, from, bytes))
SMFIT_COPIES(cudaMemcpy2D,
             (void* to, Size to_pitch, const void* from, Size from_pitch, Size width, Size height,
              Kind kind),
             (to, to_pitch, from, from_pitch, width, height, kind),
             (to, from, width, height, to_pitch, from_pitch))
SMFIT_COPIES(cudaMemcpyFromSymbol,
             (void* to, const void* symbol, Size bytes, Size offset, Kind kind),
             (to, symbol, bytes, offset, kind),
             (to, offset_as_pointer(offset), bytes, 1, 0, 0, symbol))
SMFIT_COPIES(cudaMemcpyToSymbol,
             (const void* symbol, const void* from, Size bytes, Size offset, Kind kind),
             (symbol, from, bytes, offset, kind), ())

// These only wait for their turn.
SMFIT_BOTH_THEN(cudaMemset, _ptds, (void* start, int value, Size bytes), (start, value, bytes),
                cudaStream_t{}, )
SMFIT_BOTH_THEN(cudaMemsetAsync, _ptsz, (void* start, int value, Size bytes, cudaStream_t stream),
                (start, value, bytes, stream), stream, )

/// The parameters of these differ between releases, but all are words, and at most ten.
#define SMFIT_BY_WORDS(name, suffix, then)                                                     \
  extern "C" cudaError_t smfit_##name##suffix(void*, void*, void*, void*, void*, void*, void*, \
                                              void*, void*, void*) __asm__(#name #suffix);     \
  extern "C" cudaError_t smfit_##name##suffix(void* a, void* b, void* c, void* d, void* e,     \
                                              void* f, void* g, void* h, void* i, void* j) {   \
    static auto* const real =                                                                  \
        reinterpret_cast<decltype(&smfit_##name##suffix)>(runtime_function(#name #suffix));    \
    [[maybe_unused]] const auto note = [](const void* to) { note_if_on_host(#name, to); };     \
    return watch([&] { return real(a, b, c, d, e, f, g, h, i, j); }, [&] { then; });           \
  }
#define SMFIT_ALL_BY_WORDS(name, then) \
  SMFIT_BY_WORDS(name, , then)         \
  SMFIT_BY_WORDS(name, _ptds, then)    \
  SMFIT_BY_WORDS(name, Async, then)    \
  SMFIT_BY_WORDS(name, Async_ptsz, then)
#define SMFIT_BOTH_BY_WORDS(name, then) \
  SMFIT_BY_WORDS(name, , then)          \
  SMFIT_BY_WORDS(name, _ptsz, then)

SMFIT_ALL_BY_WORDS(cudaMemcpy3D, note(static_cast<cudaMemcpy3DParms*>(a)->dstPtr.ptr))
SMFIT_ALL_BY_WORDS(cudaMemcpyFromArray, note(a))
SMFIT_ALL_BY_WORDS(cudaMemcpy2DFromArray, note(a))
SMFIT_BOTH_BY_WORDS(cudaMemcpyBatchAsync,
                    std::for_each_n(static_cast<void**>(a), reinterpret_cast<Size>(d), note))
SMFIT_BOTH_BY_WORDS(cudaMemcpy3DBatchAsync, Results::note_unwatched("cudaMemcpy3DBatchAsync"))
SMFIT_BOTH_BY_WORDS(cudaStreamBeginCapture, ++lasting<Results>().live_captures)
SMFIT_BOTH_BY_WORDS(cudaStreamBeginCaptureToGraph, ++lasting<Results>().live_captures)
SMFIT_BY_WORDS(cudaGraphAddMemcpyNode, , note(static_cast<cudaMemcpy3DParms*>(e)->dstPtr.ptr))
SMFIT_BY_WORDS(cudaGraphAddMemcpyNode1D, , note(e))
SMFIT_BY_WORDS(cudaGraphAddMemcpyNodeFromSymbol, , note(e))
SMFIT_BY_WORDS(cudaGraphAddNode, , {
  cudaGraphNodeType type{};
  if (cudaGraphNodeGetType(*static_cast<cudaGraphNode_t*>(a), &type) == cudaSuccess &&
      type == cudaGraphNodeTypeMemcpy) {
    Results::note_unwatched("a copy in a graph");
  }
})
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name,
// bugprone-macro-parentheses)

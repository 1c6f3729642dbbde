#pragma once

#include <shared_mutex>

#include "runtime.hpp"

/// The runtime's own version of a function that is defined here.
#define SMFIT_REAL(function)                                                                   \
  [] {                                                                                         \
    static auto* const real =                                                                  \
        reinterpret_cast<decltype(&(function))>(smfit::recorder::runtime_function(#function)); \
    return real;                                                                               \
  }()

// NOLINTBEGIN(bugprone-macro-parentheses)
#define SMFIT_THEN(name, parameters, arguments, then)                        \
  extern "C" cudaError_t name parameters {                                   \
    return watch([&] { return SMFIT_REAL(name) arguments; }, [&] { then; }); \
  }

/// With its twin, for which the default stream is the thread's own. `then` may use `own_stream`.
#define SMFIT_BOTH_THEN(name, suffix, parameters, arguments, stream, then)                         \
  SMFIT_THEN(name, parameters, arguments, [[maybe_unused]] cudaStream_t own_stream = stream; then) \
  SMFIT_THEN(                                                                                      \
      name##suffix, parameters, arguments,                                                         \
      [[maybe_unused]] cudaStream_t own_stream = named_stream(stream, DefaultStream::per_thread);  \
      then)
// NOLINTEND(bugprone-macro-parentheses)

namespace smfit::recorder {

/// Whether the call under way is the program's, under smfit.
[[nodiscard]] inline bool is_programs_call() {
  return !OwnCalls::are_under_way() && board() != nullptr;
}

/// And is to be recorded.
[[nodiscard]] inline bool is_watched() {
  return is_programs_call() && !board()->only_applies_rules();
}

/// Whether a null stream is the legacy one, or the thread's own, as for a function's _ptsz twin.
enum class DefaultStream { legacy, per_thread };

[[nodiscard]] inline cudaStream_t named_stream(cudaStream_t stream, DefaultStream default_stream) {
  return stream == nullptr && default_stream == DefaultStream::per_thread ? cudaStreamPerThread
                                                                          : stream;
}

/// A trial has the GPU to itself.
[[nodiscard]] inline std::shared_mutex& gpu_turns() {
  return lasting<std::shared_mutex>();
}

/// Makes one of the program's calls, once no trial is under way. `then` follows if it succeeded.
template <class Call, class Then>
cudaError_t watch(const Call& call, const Then& then) {
  if (!is_watched()) {
    return call();
  }
  const OwnCalls own;
  const std::shared_lock turn(gpu_turns());
  const cudaError_t status = call();
  if (status == cudaSuccess) {
    then();
  }
  return status;
}

}  // namespace smfit::recorder

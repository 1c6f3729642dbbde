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

namespace smfit::recorder {

/// Whether the call under way is the program's, under smfit.
[[nodiscard]] inline bool is_watched() {
  return !OwnCalls::are_under_way() && board() != nullptr;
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

// The program's own CUDA runtime, and the board. The recorder links no runtime: its calls are bound
// when first made, to whichever the program has loaded.
#pragma once

#include <string>
#include <vector>

#include <cuda_runtime_api.h>
#include <link.h>

#include "board.hpp"

namespace smfit::recorder {

/// Null unless smfit started this program.
[[nodiscard]] Board* board();

/// The runtime's own function of this name; null if it has none.
[[nodiscard]] void* runtime_function(const char* name);

/// The paths of the loaded libraries that have this part.
[[nodiscard]] std::vector<std::string> loaded_libraries(std::string_view part);

/// The program or library that an address lies in; null if there is none.
[[nodiscard]] const link_map* owner_of(const void* address);
/// Its path, or nothing.
[[nodiscard]] std::string module_of(const void* address);

/// A newer runtime may fill in more than this header knows of.
template <class Facts>
struct Roomy {
  Facts facts{};
  std::array<char, 1024> spare{};
};

/// Marks the calls of this thread as the recorder's own, which pass straight to the runtime.
class OwnCalls {
 public:
  OwnCalls() { ++depth; }
  OwnCalls(const OwnCalls&) = delete;
  OwnCalls& operator=(const OwnCalls&) = delete;
  ~OwnCalls() { --depth; }

  [[nodiscard]] static bool are_under_way() { return depth > 0; }

 private:
  static inline thread_local int depth = 0;
};

/// While it lives, calls leave no error for the program to find, and spoil no other thread's
/// capture.
class Unnoticed {
 public:
  Unnoticed();
  Unnoticed(const Unnoticed&) = delete;
  Unnoticed& operator=(const Unnoticed&) = delete;
  ~Unnoticed();

  /// An error of this thread's that the program has yet to look at, and that the runtime has lost.
  static inline thread_local cudaError_t held_error = cudaSuccess;

 private:
  OwnCalls own_;
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

[[nodiscard]] bool is_capturing(cudaStream_t stream);

/// It is never destroyed, as the program may call the runtime from any destructor.
template <class State>
State& lasting() {
  static auto* const state = new State;
  return *state;
}

}  // namespace smfit::recorder

// Writes the program's launches on the board. Any thread may use it.
#pragma once

#include <map>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "runtime.hpp"

namespace smfit::recorder {

/// A launch, in whichever form the program made it.
struct LaunchCall {
  const void* function = nullptr;
  cudaLaunchConfig_t config{};
  void** arguments = nullptr;
  const void* caller = nullptr;  ///< a return address
  bool has_chevrons = false;     ///< that is of a <<<>>> expression

  [[nodiscard]] LaunchShape shape() const;
  /// Makes it with another kernel or shape. A null kernel is refused.
  [[nodiscard]] cudaError_t launch(const void* kernel, const LaunchShape& shape) const;
};

/// From before a launch until after it.
struct Entry {
  Row* row = nullptr;              ///< null if it could get none
  bool is_unlike = false;          ///< the row has other arguments
  const void* function = nullptr;  ///< as the program declared it
  const Row* facts = nullptr;      ///< of the kernel and its GPU
  std::string_view kernel;
  std::string arguments;
  int gpu = 0;
  bool is_captured = false;
};

/// An address may since have been freed, and given to a buffer of another size.
[[nodiscard]] bool has_same_buffers(const Row& row);

class Journal {
 public:
  /// Launches may name a function by a handle.
  void add_handle(cudaKernel_t handle, const void* function);
  void forget_kernels();

  /// With only the kernel and its GPU, or nothing if the runtime does not know them.
  [[nodiscard]] Entry identify(const void* handle, int gpu);
  [[nodiscard]] Entry find(const LaunchCall& call);
  /// After a launch that the runtime accepted.
  void count(const Entry& entry);

 private:
  struct ShapeRows {
    std::unordered_map<std::string, Row*> by_arguments;
    Row* latest = nullptr;
    std::size_t count = 0;
  };
  struct Kernel {
    Row facts;
    const void* function = nullptr;
    std::unordered_map<std::string, ShapeRows> rows_by_shape;
  };

  [[nodiscard]] Kernel* kernel_of(const void* handle, int gpu);
  [[nodiscard]] const Row& facts_of(int gpu);
  [[nodiscard]] Slice<Caller> callers_of(const LaunchCall& call);

  std::mutex mutex_;
  std::unordered_map<const void*, const void*> functions_;
  std::map<int, Row> gpus_;
  std::map<std::pair<const void*, int>, Kernel> kernels_;
  std::map<std::vector<const void*>, Slice<Caller>> callers_;
};

}  // namespace smfit::recorder

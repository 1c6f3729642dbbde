// Writes the program's launches on the board, and times some of them. Any thread may use it.
#pragma once

#include <deque>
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

  [[nodiscard]] Shape shape() const;
};

/// From before a launch until after it.
struct Entry {
  Row* row = nullptr;              ///< null if it could get none
  const void* function = nullptr;  ///< as the program declared it
  bool is_unlike = false;
  std::string arguments;
  int gpu = 0;
  cudaEvent_t start = nullptr;  ///< null if it is not timed
  cudaEvent_t stop = nullptr;
};

class Journal {
 public:
  /// Launches may name a function by a handle.
  void add_handle(cudaKernel_t handle, const void* function);
  void forget_kernels();

  [[nodiscard]] Entry find(const LaunchCall& call);
  void start_clock(const LaunchCall& call, Entry& entry);
  /// After a launch that the runtime accepted.
  void close(const LaunchCall& call, const Entry& entry);
  /// After one that it refused. It makes no call, as the program has yet to see the error.
  void abandon(const Entry& entry);

  /// Reads the clocks of launches that have ended.
  void collect_times();
  /// Likewise, after giving the others a moment to end; and then drops all events.
  void finish();

 private:
  struct Gpu {
    Row facts;
    std::vector<cudaEvent_t> spare_events;
  };
  struct Kernel {
    Row facts;
    const void* function = nullptr;
    std::unordered_map<std::string, std::vector<Row*>> rows_by_shape;
  };

  [[nodiscard]] Kernel* kernel_of(const void* handle, int gpu);
  [[nodiscard]] const Row& facts_of(int gpu);
  [[nodiscard]] cudaEvent_t take_event(int gpu);
  void collect_locked();

  std::mutex mutex_;
  std::unordered_map<const void*, const void*> functions_;
  std::map<int, Gpu> gpus_;
  std::map<std::pair<const void*, int>, Kernel> kernels_;
  std::deque<Entry> timed_;
  int process_ = 0;
};

}  // namespace smfit::recorder

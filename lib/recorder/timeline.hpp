// Times the program's work with events. In a whole run it also finds how long the GPU had any work,
// so that streams which overlap count once. Any thread may use it.
#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <optional>

#include "graphs.hpp"

namespace smfit::recorder {

/// A launch or a graph.
struct Work {
  cudaStream_t stream = nullptr;
  Row* row = nullptr;
  PostedRule* rule = nullptr;
  bool is_mark = false;  ///< it is no work, and only waits for what is before it
  Graph graph;
};

struct Timing {
  Work work;
  int gpu = 0;
  double enqueued_us = 0;       ///< by the host's clock
  cudaEvent_t start = nullptr;  ///< null if it is not timed
  cudaEvent_t stop = nullptr;
};

/// The time that some intervals cover together.
class Coverage {
 public:
  /// Returns how much this one adds.
  double add(double from_us, double to_us);
  /// No later interval will start before this.
  void forget_before(double time_us);

 private:
  std::map<double, double> ends_by_start_;
};

class Timeline {
 public:
  /// The stream must not be in a capture, and the calls must be Unnoticed.
  [[nodiscard]] Timing start(const Work& work);
  /// If the work was refused it makes no call, as the program has yet to see the error.
  void stop(const Timing& timing, cudaError_t status);
  /// Counts what is now queued on the stream, such as a copy or a library's kernel.
  void mark(cudaStream_t stream);
  /// Likewise, as the program is about to wait for it.
  void await(cudaStream_t stream);
  /// In a quiet run, ends the timing of what each stream has been given so far.
  void end_spans();

  /// Reads the clocks of what has ended.
  void collect();
  /// Likewise, after giving the rest a moment to end; and then drops all events. Returns whether
  /// all of it ended.
  bool finish();

 private:
  struct Gpu {
    std::vector<cudaEvent_t> spare_events;
    /// Events give only differences, as floats, so each is measured from the one before.
    cudaEvent_t anchor = nullptr;
    double anchor_us = 0;
    /// The GPU's clock less the host's: the least time that any work took to start.
    double lead_us = 0;
    double lead_taken_us = 0;
    Coverage busy;
    Coverage seen;
    std::map<const PostedRule*, Coverage> by_rule;
  };

  [[nodiscard]] cudaEvent_t take_event(int gpu);
  [[nodiscard]] Timing record_start(const Work& work);
  void collect_locked();
  void cover(const Timing& timing, double time_us);

  std::mutex mutex_;
  std::map<int, Gpu> gpus_;
  std::deque<Timing> timed_;
  std::vector<Timing> spans_;  ///< of a quiet run: those that have no stop yet, one for a stream
  std::optional<cudaStream_t> busy_stream_;  ///< the last to be given work since a wait
};

}  // namespace smfit::recorder

#include "timeline.hpp"

#include <chrono>
#include <thread>
#include <utility>

namespace smfit::recorder {
namespace {

double host_clock_us() {
  return std::chrono::duration<double, std::micro>(
             std::chrono::steady_clock::now().time_since_epoch())
      .count();
}

/// Timing costs some microseconds, so in a recording a short kernel that is launched often is
/// sampled.
bool is_due_for_timing(const Row* row, std::size_t pending) {
  constexpr std::int64_t period = 17;  // a prime, so that it falls on each step of a cycle
  constexpr double long_us = 100;
  constexpr std::size_t most_pending = 2048;
  return board()->is_whole_run ||
         (row != nullptr && pending < most_pending &&
          (row->count < period || row->count % period == 0 ||
           row->timed_us > long_us * static_cast<double>(row->timed_count)));
}

}  // namespace

double Coverage::add(double from_us, double to_us) {
  double covered_us = 0;
  auto next = ends_by_start_.upper_bound(to_us);
  while (next != ends_by_start_.begin() && std::prev(next)->second >= from_us) {
    const auto [start_us, end_us] = *std::prev(next);
    covered_us += end_us - start_us;
    from_us = std::min(from_us, start_us);
    to_us = std::max(to_us, end_us);
    next = ends_by_start_.erase(std::prev(next));
  }
  ends_by_start_[from_us] = to_us;
  return to_us - from_us - covered_us;
}

void Coverage::forget_before(double time_us) {
  while (!ends_by_start_.empty() && ends_by_start_.begin()->second < time_us) {
    ends_by_start_.erase(ends_by_start_.begin());
  }
}

cudaEvent_t Timeline::take_event(int gpu) {
  std::vector<cudaEvent_t>& spare = gpus_[gpu].spare_events;
  cudaEvent_t event = nullptr;
  if (spare.empty()) {
    cudaEventCreate(&event);
  } else {
    event = spare.back();
    spare.pop_back();
  }
  return event;
}

Timing Timeline::start(const Work& work) {
  // These names mean another stream to another thread, so nothing of theirs is left open.
  const bool is_default = work.stream == nullptr || work.stream == cudaStreamLegacy ||
                          work.stream == cudaStreamPerThread;
  std::unique_lock lock(mutex_);
  if (!work.is_mark &&
      std::exchange(busy_stream_, work.stream).value_or(work.stream) != work.stream) {
    board()->saw_streams_overlap = true;
  }
  const bool has_span = std::ranges::any_of(
      spans_, [&](const Timing& span) { return span.work.stream == work.stream; });
  lock.unlock();
  if (!board()->is_quiet || is_default) {
    end_spans();
    return record_start(work);
  }
  if (const Timing span = has_span ? Timing{} : record_start({work.stream});
      span.start != nullptr) {
    lock.lock();
    spans_.push_back(span);
  }
  return {work};
}

void Timeline::end_spans() {
  std::unique_lock lock(mutex_);
  const std::vector<Timing> spans = std::exchange(spans_, {});
  lock.unlock();
  for (const Timing& span : spans) {
    if (const Unnoticed unnoticed; is_capturing(span.work.stream)) {
      const std::lock_guard again(mutex_);
      spans_.push_back(span);
    } else {
      stop(span, cudaSuccess);
    }
  }
}

Timing Timeline::record_start(const Work& work) {
  // Reading them in batches keeps the host ahead of the GPU, as it is without smfit.
  constexpr std::size_t batch = 256;
  Timing timing{work};
  {
    const std::lock_guard lock(mutex_);
    if (!is_due_for_timing(work.row, timed_.size()) || (work.is_mark && gpus_.empty()) ||
        cudaGetDevice(&timing.gpu) != cudaSuccess) {
      return timing;
    }
    if (!board()->is_whole_run || timed_.size() >= batch) {
      collect_locked();
    }
    timing.start = take_event(timing.gpu);
    timing.stop = take_event(timing.gpu);
  }
  // In this order, a thread that is held up cannot make the GPU's clock seem to lag.
  timing.enqueued_us = host_clock_us();
  const cudaError_t status = cudaEventRecord(timing.start, work.stream);
  if (status != cudaSuccess) {  // the stream is another GPU's
    stop(timing, status);
    return {work};
  }
  return timing;
}

void Timeline::stop(const Timing& timing, cudaError_t status) {
  if (timing.start == nullptr) {
    return;
  }
  if (status == cudaSuccess) {
    const Unnoticed unnoticed;
    cudaEventRecord(timing.stop, timing.work.stream);
  }
  const std::lock_guard lock(mutex_);
  std::vector<cudaEvent_t>& spare = gpus_[timing.gpu].spare_events;
  status == cudaSuccess ? timed_.push_back(timing)
                        : static_cast<void>(spare.insert(spare.end(), {timing.start, timing.stop}));
}

void Timeline::mark(cudaStream_t stream) {
  if (!board()->is_whole_run) {
    return;
  }
  if (const Unnoticed unnoticed; !is_capturing(stream)) {
    stop(start({.stream = stream, .is_mark = true}), cudaSuccess);
  }
}

void Timeline::await(cudaStream_t stream) {
  mark(stream);
  end_spans();
  const std::lock_guard lock(mutex_);
  busy_stream_.reset();
}

/// From when work is enqueued until it starts, the GPU is busy with other work, which may be
/// unseen.
void Timeline::cover(const Timing& timing, double time_us) {
  constexpr double clock_drift = 1e-4;  // more than two crystals drift apart
  constexpr double thread_lag_us =
      1e5;  // threads may enqueue in one order, and be listed in another
  Gpu& gpu = gpus_[timing.gpu];
  float since_ms = 0;
  const bool has_anchor = gpu.anchor != nullptr &&
                          cudaEventElapsedTime(&since_ms, gpu.anchor, timing.start) == cudaSuccess;
  const double start_us = gpu.anchor_us + 1000.0 * since_ms;
  const double lead_us = start_us - timing.enqueued_us;
  gpu.lead_us =
      has_anchor
          ? std::min(lead_us, gpu.lead_us + clock_drift * (timing.enqueued_us - gpu.lead_taken_us))
          : lead_us;
  gpu.lead_taken_us = timing.enqueued_us;
  const double enqueued_us = timing.enqueued_us + gpu.lead_us;
  const double stop_us = start_us + time_us;
  const auto add = [&](Coverage& coverage, double from_us, std::atomic<double>& total_us) {
    total_us += coverage.add(from_us, stop_us);
    coverage.forget_before(enqueued_us - thread_lag_us);
  };
  add(gpu.busy, enqueued_us, board()->busy_us);
  if (!timing.work.is_mark) {
    add(gpu.seen, start_us, board()->seen_us);
  }
  if (PostedRule* const rule = timing.work.rule) {
    add(gpu.by_rule[rule], start_us, rule->time_us);
  }
  if (const Graph& graph = timing.work.graph) {
    for (const CapturedLaunch& launch : *graph) {
      if (launch.rule != nullptr) {
        add(gpu.by_rule[launch.rule], start_us, launch.rule->time_us);
      }
      if (launch.entry.row != nullptr) {
        launch.entry.row->graph_share_us += time_us / static_cast<double>(graph->size());
      }
    }
  }
  gpu.anchor_us = stop_us;
}

void Timeline::collect_locked() {
  for (; !timed_.empty(); timed_.pop_front()) {
    const Timing& timing = timed_.front();
    float time_ms = 0;
    const cudaError_t status = cudaEventElapsedTime(&time_ms, timing.start, timing.stop);
    if (status == cudaErrorNotReady) {
      break;
    }
    if (status != cudaSuccess) {
      continue;
    }
    if (Row* const row = timing.work.row) {
      row->timed_us += 1000.0 * time_ms;
      row->first_us = ++row->timed_count == 1 ? row->timed_us : row->first_us;
    }
    if (board()->is_whole_run) {
      cover(timing, 1000.0 * time_ms);
    }
    Gpu& gpu = gpus_[timing.gpu];
    gpu.spare_events.push_back(timing.start);
    if (cudaEvent_t passed = std::exchange(gpu.anchor, timing.stop)) {
      gpu.spare_events.push_back(passed);
    }
  }
}

void Timeline::collect() {
  const std::lock_guard lock(mutex_);
  if (!timed_.empty()) {
    const Unnoticed unnoticed;
    collect_locked();
  }
}

bool Timeline::finish() {
  end_spans();
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(2);
  const std::lock_guard lock(mutex_);
  const Unnoticed unnoticed;
  for (collect_locked(); !timed_.empty() && std::chrono::steady_clock::now() < deadline;
       collect_locked()) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  gpus_.clear();
  return std::exchange(timed_, {}).empty();
}

}  // namespace smfit::recorder

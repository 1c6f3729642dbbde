// Work on several threads whose results are used in order, with few of them held at a time.
#pragma once

#include <algorithm>
#include <condition_variable>
#include <cstddef>
#include <exception>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

namespace smfit {

#ifndef __EMSCRIPTEN__
template <typename Scratch, typename Produce, typename Consume>
void run_on_workers(std::size_t count, const Produce& produce, const Consume& consume,
                    std::size_t worker_count) {
  constexpr std::size_t most_ahead = 64;
  struct Slot {
    std::optional<std::invoke_result_t<Produce, Scratch&, std::size_t>> result;
    std::exception_ptr failure;
  };
  std::vector<Slot> slots(most_ahead);
  std::mutex mutex;
  std::condition_variable_any changed;
  std::size_t started = 0;
  std::size_t consumed = 0;

  const auto work = [&](const std::stop_token& stop) {
    Scratch scratch;
    std::unique_lock lock(mutex);
    while (changed.wait(lock, stop, [&] { return started < consumed + most_ahead; }) &&
           started < count && !stop.stop_requested()) {
      const std::size_t index = started++;
      lock.unlock();
      Slot slot;
      try {
        slot.result = produce(scratch, index);
      } catch (...) {
        slot.failure = std::current_exception();
      }
      lock.lock();
      slots[index % most_ahead] = std::move(slot);
      changed.notify_all();
    }
  };
  std::vector<std::jthread> workers;  // last, so that they are stopped and joined first
  workers.reserve(worker_count);
  for (std::size_t i = 0; i < worker_count; ++i) {
    workers.emplace_back(work);
  }

  for (std::size_t index = 0; index < count; ++index) {
    std::unique_lock lock(mutex);
    Slot& next = slots[index % most_ahead];
    changed.wait(lock, [&] { return next.result || next.failure; });
    Slot slot = std::exchange(next, {});
    ++consumed;
    changed.notify_all();
    lock.unlock();
    if (slot.failure) {
      std::rethrow_exception(slot.failure);
    }
    consume(index, std::move(*slot.result));
  }
}
#endif

/// Calls `produce(scratch, i)` for each i below `count` on worker threads, each with a Scratch of
/// its own, and `consume(i, result)` in order on this one. An exception arrives in order too.
template <typename Scratch, typename Produce, typename Consume>
void run_in_order(std::size_t count, const Produce& produce, const Consume& consume,
                  [[maybe_unused]] std::size_t most_workers) {
#ifndef __EMSCRIPTEN__  // a page has one thread, and no std::jthread
  const auto worker_count =
      std::min<std::size_t>({count, std::thread::hardware_concurrency(), most_workers});
  if (worker_count > 1) {
    return run_on_workers<Scratch>(count, produce, consume, worker_count);
  }
#endif
  Scratch scratch;
  for (std::size_t i = 0; i < count; ++i) {
    consume(i, produce(scratch, i));
  }
}

}  // namespace smfit

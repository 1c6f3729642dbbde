#pragma once

#include <memory>
#include <type_traits>

#include <smfit/cuda/check.hpp>

namespace smfit::detail {

/// Times work on a stream with a pair of events.
class Stopwatch {
 public:
  template <class Enqueue>
  [[nodiscard]] double time_us(cudaStream_t stream, const Enqueue& enqueue) const {
    check_cuda(cudaEventRecord(start_.get(), stream), "cudaEventRecord");
    enqueue();
    check_cuda(cudaGetLastError(), "the timed launch");
    check_cuda(cudaEventRecord(stop_.get(), stream), "cudaEventRecord");
    check_cuda(cudaEventSynchronize(stop_.get()), "the timed kernel");
    float elapsed_ms = 0;
    check_cuda(cudaEventElapsedTime(&elapsed_ms, start_.get(), stop_.get()),
               "cudaEventElapsedTime");
    return 1000.0 * static_cast<double>(elapsed_ms);
  }

 private:
  using Event = std::unique_ptr<std::remove_pointer_t<cudaEvent_t>, cudaError_t (*)(cudaEvent_t)>;

  static Event create_event() {
    cudaEvent_t event = nullptr;
    check_cuda(cudaEventCreate(&event), "cudaEventCreate");
    return {event, [](cudaEvent_t one) { return cudaEventDestroy(one); }};
  }

  Event start_ = create_event();
  Event stop_ = create_event();
};

}  // namespace smfit::detail

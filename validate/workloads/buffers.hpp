// Device memory for the workloads.
#pragma once

#include <cstdint>
#include <vector>

#include "gpu/device_buffer.hpp"
#include "gpu/runtime.hpp"
#include "workloads/workload.hpp"

namespace smfit::workloads {

using gpu::device_attribute;

/// As a float or a double, bytes of this value are NaN.
inline constexpr unsigned char poison_byte = 0xff;

/// Replacement is not strictly oldest first, so rotation covers several times the cache.
inline constexpr int cache_multiple = 4;
/// Each copy is a node in the timed graph. Inputs too small for this many stay in the cache.
inline constexpr int max_buffer_copies = 512;

template <class Element>
inline constexpr std::int64_t bytes_in = sizeof(Element);

[[nodiscard]] std::int64_t free_memory_bytes();

/// Throws DoesNotFit unless the GPU has this much free.
void require_memory(std::int64_t bytes);

/// How many copies of a run's buffers keep a cache from holding the next run's. Throws DoesNotFit
/// unless the GPU has room for them.
[[nodiscard]] int copies_to_rotate(std::int64_t bytes_per_run, std::int64_t cache_bytes);

/// Copies of one array, for successive runs to use in turn. They start poisoned, as do the gaps
/// between them, so a read past the end spoils the result.
template <class Element>
class RotatedBuffer {
 public:
  explicit RotatedBuffer(std::int64_t size, int copies = 1)
      : size_(size),
        stride_(divide_up(size, alignment) * alignment),
        copies_(copies),
        buffer_(static_cast<std::size_t>(stride_ * (copies - 1) + size)) {
    poison();
  }

  [[nodiscard]] std::int64_t size() const { return size_; }
  [[nodiscard]] Element* for_run(int run) const {
    return buffer_.data() + stride_ * (run % copies_);
  }

  void poison() const { buffer_.fill_bytes(poison_byte); }

  [[nodiscard]] std::vector<double> first_copy() const {
    std::vector<Element> host(static_cast<std::size_t>(size_));
    detail::check_cuda(
        cudaMemcpy(host.data(), for_run(0), host.size() * sizeof(Element), cudaMemcpyDeviceToHost),
        "cudaMemcpy");
    return {host.begin(), host.end()};
  }

 private:
  static constexpr std::int64_t alignment = 256 / bytes_in<Element>;  // as cudaMalloc's

  std::int64_t size_;
  std::int64_t stride_;
  int copies_;
  gpu::DeviceBuffer<Element> buffer_;
};

}  // namespace smfit::workloads

#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include <smfit/cuda/check.hpp>

namespace smfit::gpu {

using detail::check_cuda;

/// An array in device memory, which copies of this share. Transfers and fills are complete when
/// they return.
template <class Element>
class DeviceBuffer {
 public:
  explicit DeviceBuffer(std::size_t size) : size_(size) {
    void* memory = nullptr;
    check_cuda(cudaMalloc(&memory, bytes()), "cudaMalloc");
    memory_.reset(memory, cudaFree);
  }

  explicit DeviceBuffer(const std::vector<Element>& host) : DeviceBuffer(host.size()) {
    check_cuda(cudaMemcpy(data(), host.data(), bytes(), cudaMemcpyHostToDevice), "cudaMemcpy");
  }

  [[nodiscard]] Element* data() const { return static_cast<Element*>(memory_.get()); }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t bytes() const { return size_ * sizeof(Element); }

  void fill_bytes(unsigned char value) const {
    check_cuda(cudaMemset(data(), value, bytes()), "cudaMemset");
    check_cuda(cudaDeviceSynchronize(), "cudaDeviceSynchronize");
  }

  [[nodiscard]] std::vector<Element> download() const {
    std::vector<Element> host(size_);
    check_cuda(cudaMemcpy(host.data(), data(), bytes(), cudaMemcpyDeviceToHost), "cudaMemcpy");
    return host;
  }

 private:
  std::size_t size_;
  std::shared_ptr<void> memory_;
};

}  // namespace smfit::gpu

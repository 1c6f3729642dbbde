#include "workloads/buffers.hpp"

#include <algorithm>
#include <string>

namespace smfit::workloads {

std::int64_t free_memory_bytes() {
  std::size_t free_bytes = 0;
  std::size_t total_bytes = 0;
  detail::check_cuda(cudaMemGetInfo(&free_bytes, &total_bytes), "cudaMemGetInfo");
  return static_cast<std::int64_t>(free_bytes);
}

void require_memory(std::int64_t bytes) {
  constexpr std::int64_t mib = 1 << 20;
  constexpr std::int64_t headroom_mib = 64;  // for small buffers, graphs and kernels' code
  const std::int64_t needed_mib = divide_up(bytes, mib) + headroom_mib;
  const std::int64_t free_mib = free_memory_bytes() / mib;
  if (needed_mib > free_mib) {
    throw DoesNotFit("it needs " + std::to_string(needed_mib) + " MiB of GPU memory, and " +
                     std::to_string(free_mib) + " MiB are free");
  }
}

int copies_to_rotate(std::int64_t bytes_per_run, std::int64_t cache_bytes) {
  const auto copies = static_cast<int>(std::clamp<std::int64_t>(
      divide_up(cache_multiple * cache_bytes, bytes_per_run), 1, max_buffer_copies));
  require_memory(copies * bytes_per_run);
  return copies;
}

}  // namespace smfit::workloads

// Device memory as it was before a launch, and as that launch left it.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "libraries.hpp"
#include "support/closeness.hpp"

namespace smfit::cuda {

struct Region {
  std::byte* start = nullptr;
  std::size_t bytes = 0;
  BufferTypes types;

  [[nodiscard]] std::uint64_t address() const { return reinterpret_cast<std::uintptr_t>(start); }
  [[nodiscard]] bool holds(std::uint64_t place) const { return place - address() < bytes; }
};

/// Gives the types to the region that the pointer is in, if there is one.
void add_pointer(std::span<Region> regions, std::uint64_t address,
                 std::span<const TypedStore> stores);

/// Null if the GPU has no room, which leaves no error behind.
[[nodiscard]] std::shared_ptr<std::byte> allocate_on_gpu(std::size_t bytes);

/// All its work goes to one stream, and nothing else may use the regions meanwhile. A failed CUDA
/// call throws GpuError.
class SavedMemory {
 public:
  SavedMemory(std::vector<Region> regions, cudaStream_t stream);

  /// Both return false if the GPU has no room for the copy.
  [[nodiscard]] bool keep_start();
  [[nodiscard]] bool keep_result();

  [[nodiscard]] bool holds_result(double tolerance);
  /// Enqueues copies back to the regions that have been seen to change.
  void restore();
  /// Looks for changes first, and waits.
  void restore_all();

 private:
  struct Saved {
    Region region;
    const std::byte* start = nullptr;
    const std::byte* result = nullptr;  ///< its start, if the first launch left it alone
    bool has_changed = false;
  };
  using Copy = const std::byte* Saved::*;

  [[nodiscard]] std::byte* allocate(std::size_t bytes);
  [[nodiscard]] bool keep(Copy copy, bool only_changed);
  /// Those that may differ from the copy, which then count as changed.
  std::vector<const Saved*> unlike(Copy copy);
  [[nodiscard]] bool is_close(const Saved& saved, double tolerance) const;

  std::vector<Saved> saved_;
  cudaStream_t stream_;
  std::vector<std::shared_ptr<std::byte>> allocations_;
  std::optional<Library> library_;
  std::byte* flags_ = nullptr;
};

}  // namespace smfit::cuda

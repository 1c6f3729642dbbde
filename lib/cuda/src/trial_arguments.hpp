// The arguments and the memory on which `tune` tries launches, in the user's real run.
#pragma once

#include <smfit/cuda.hpp>

#include "saved_memory.hpp"

namespace smfit::cuda::detail {

class TrialArguments {
 public:
  /// With `uses_copies`, what the kernel writes is copied and the pointers are moved to the copies,
  /// so that the program's own memory is never written.
  TrialArguments(const Call& call, const KernelCode& code, bool uses_copies);

  /// Why the kernel must not be tried; empty if it may.
  [[nodiscard]] const std::string& obstacle() const { return obstacle_; }
  /// What is to be saved, compared and restored.
  [[nodiscard]] const std::vector<Region>& regions() const { return regions_; }
  /// As cudaLaunchKernel takes them.
  [[nodiscard]] void** values() { return values_.data(); }

 private:
  void move_to_copy(std::span<Region> neighbours);

  std::vector<std::vector<std::byte>> bytes_;
  std::vector<void*> values_;
  std::vector<std::byte*> words_;  ///< each place that may hold a pointer, also within a struct
  std::vector<Region> regions_;
  std::vector<std::shared_ptr<std::byte>> copies_;
  std::string obstacle_;
};

}  // namespace smfit::cuda::detail

// Runs and times a compiled kernel outside its program, on the current device.
#pragma once

#include <memory>
#include <vector>

#include <smfit/query.hpp>

namespace smfit::cuda {

/// A kernel that faults throws InputError, and other CUDA failures GpuError. After a fault, CUDA
/// cannot be used again in this process.
class LoadedKernel {
 public:
  explicit LoadedKernel(const LoadableKernel& kernel);
  LoadedKernel(const LoadedKernel&) = delete;
  LoadedKernel& operator=(const LoadedKernel&) = delete;
  ~LoadedKernel();

  /// Goes on with another build of the same kernel, and the same buffers.
  void use_image(const std::shared_ptr<const std::string>& image);

  /// Launches it once, waits for it, and returns roughly how long it took. The launch needs a grid.
  double run_us(const Launch& launch);
  /// The time of one launch among many that follow one another on the same buffers.
  [[nodiscard]] double time_us(const Launch& launch, int samples);

  /// Gives every buffer its first contents again.
  void refill();
  /// What the buffers hold now, in the order of the arguments.
  [[nodiscard]] std::vector<std::vector<float>> buffers() const;

  /// Times each from what the buffers hold now, and compares what it leaves with the first.
  [[nodiscard]] std::vector<Measured> measure(const std::vector<KernelVariant>& variants);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Times the variants, and compares what each leaves in the buffers with the first.
[[nodiscard]] std::vector<Measured> measure_variants(const LoadableKernel& kernel,
                                                     const std::vector<KernelVariant>& variants);

}  // namespace smfit::cuda

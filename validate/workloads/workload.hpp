// The interface between the reference workloads and what runs them: `validate` and `bench`.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include <smfit/core/arithmetic.hpp>
#include <smfit/cuda/adapters.hpp>

#include "workloads/cases.hpp"
#include "workloads/kernel.hpp"
#include "workloads/terms.hpp"

namespace smfit::workloads {

using detail::divide_up;

struct LaunchShape {
  Dim3 grid;
  Dim3 block;
  std::int64_t dynamic_shared_bytes = 0;
};

/// One run of a form.
struct Run {
  LaunchShape shape;
  cudaStream_t stream = nullptr;
  int index = 0;  ///< counts from 0, and chooses among rotated buffers
};

/// Enqueues a run, and returns how many kernels that took, or unknown_count.
using Enqueue = std::function<int(const Run&)>;

/// How a form's grid follows from its block.
enum class Mapping {
  thread_per_element,     ///< enough blocks to cover the extent, whatever their shape
  thread_per_element_3d,  ///< enough to cover it along each axis
  fixed_grid,             ///< the extent is the grid
  one_wave                ///< enough to cover the extent, but no more than are resident at once
};

/// One way to compute a workload's result.
struct Form {
  std::string name;
  Role role = Role::plain;
  const void* kernel = nullptr;  ///< the one that does the work; null for a library's
  Mapping mapping = Mapping::thread_per_element;
  Dim3 extent{};
  DynamicShared dynamic_shared{};
  std::vector<Dim3> blocks{};  ///< worth trying; any block of whole warps is right too
  bool promises_same_bits = false;
  /// If set, makes any scratch memory that runs of this shape need.
  std::function<void(const LaunchShape&)> prepare{};
  Enqueue enqueue;
};

/// One case on the current device. Each function keeps alive the buffers that it uses.
struct Workload {
  Metric metric;
  std::vector<Form> forms;
  /// Poisons the output, and restores any input that a form overwrites.
  std::function<void()> reset;
  /// What run 0 wrote.
  std::function<std::vector<double>()> output;
  /// Against a double-precision CPU reference. Infinite if any poison is left.
  std::function<double(const std::vector<double>& output)> relative_error;
};

/// The case needs more memory than the GPU has free.
class DoesNotFit : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Inputs are rotated so that a cache of `cache_bytes` cannot hold them; 0 means one copy.
[[nodiscard]] Workload make_workload(const ElementwiseCase& sizes, std::int64_t cache_bytes);
[[nodiscard]] Workload make_workload(const FieldCase& sizes, std::int64_t cache_bytes);
[[nodiscard]] Workload make_workload(const RowSumCase& sizes, std::int64_t cache_bytes);
[[nodiscard]] Workload make_workload(const VolumeCase& sizes, std::int64_t cache_bytes);
[[nodiscard]] Workload make_workload(const TableCase& sizes, std::int64_t cache_bytes);

[[nodiscard]] inline Workload make_workload(const Case& sizes, std::int64_t cache_bytes) {
  return std::visit([&](const auto& one) { return make_workload(one, cache_bytes); }, sizes);
}

inline constexpr std::size_t max_argument_bytes = 128;

/// A failure is left for cudaGetLastError, as with <<<...>>>, so that a graph capture can end.
inline void launch_untyped(const void* kernel, const Run& run, void* arguments,
                           gpu::ResidencyCounters* counters) {
  std::array<void*, 2> parameters{arguments, static_cast<void*>(&counters)};
  cudaLaunchKernel(kernel, cuda::to_dim3(run.shape.grid), cuda::to_dim3(run.shape.block),
                   parameters.data(), static_cast<std::size_t>(run.shape.dynamic_shared_bytes),
                   run.stream);
}

template <class Arguments>
void launch(KernelFunction<Arguments> kernel, const Run& run, Arguments arguments) {
  static_assert(sizeof(Arguments) <= max_argument_bytes);
  launch_untyped(reinterpret_cast<const void*>(kernel), run, &arguments, nullptr);
}

/// A run that is one launch, with the arguments that `arguments_of` gives for it.
template <class Arguments, class ArgumentsOf>
[[nodiscard]] Enqueue once(KernelFunction<Arguments> kernel, const ArgumentsOf& arguments_of) {
  return [=](const Run& run) {
    launch(kernel, run, arguments_of(run));
    return 1;
  };
}

template <class Arguments>
[[nodiscard]] const void* address_of(KernelFunction<Arguments> kernel) {
  return reinterpret_cast<const void*>(kernel);
}

}  // namespace smfit::workloads

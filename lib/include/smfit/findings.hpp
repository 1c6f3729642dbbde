// What a result says besides numbers. Later releases may add codes; docs/cli.md explains each.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace smfit {

enum class ProblemCode {
  too_many_threads,
  block_dimension,
  launch_bounds,
  registers_per_thread,
  registers_per_block,
  static_shared_memory,
  shared_memory_opt_in,
  shared_memory_too_large,
  no_block_fits,
  grid_dimension,
  cooperative_unsupported,
  cooperative_grid_too_large,
  cluster_unsupported,
  cluster_not_portable,
  cluster_too_large,
  cluster_does_not_divide_grid,
  no_candidate,
  no_code_for_gpu,
};

enum class CudaError {
  invalid_value,
  invalid_configuration,
  launch_out_of_resources,
  cooperative_launch_too_large,
  invalid_cluster_size,
  not_supported,
  no_kernel_image,
};

/// A reason why a launch cannot run.
struct Problem {
  ProblemCode code{};
  std::string message;
  std::string fix;
  /// What the launch returns, CUDA 13's answer first. Empty if the build fails instead.
  std::vector<CudaError> cuda_errors;
};

enum class NoteCode {
  partial_warp,
  idle_sms,
  large_tail,
  idle_threads,
  incomplete_coverage,
  contiguous_axis,
  registers_not_given,
  opt_in_assumed,
  static_as_dynamic,
  parameters_in_shared_memory,
  option_ignored,
  residency_differs,
  residency_unmeasured,
  tensor_memory,
  sm_count_unknown,
  sm_count_ambiguous,
  assumed_device_facts,
  cluster_layout_typical,
  cluster_upper_bound,
  cluster_unused_sms,
  grid_stride_loop,
  folded_grid,
  dynamic_shared_assumed,
  provisional_resources,
  spills,
  debug_build,
  // These five are all "compiled_kernel" in JSON.
  kernel_read,
  incomplete_input,
  tuning_hint,
  architecture_unknown,
  block_assumed,
  grid_counts_clusters,
  code_not_read,
  arguments_assumed,
  uncoalesced_access,
  axes_exchanged,
  block_shape_fixed,
  block_shape_unchecked,
  grid_follows_code,
  result_per_block,
  faster_block,
  code_read,
  ptx_assembled,
  ambiguous_pairing,
  needs_newer_cuda,
  outputs_differ,
  outputs_not_compared,
  fits_as_thousands,
  profiled_launch,
  profiler_disagrees,
  shared_memory_rounded,
  near_cliff,
  launch_kept,
  not_tried,
  no_launch_seen,
  program_failed,
  bound_ignored,
  change_dropped,
  unseen_work,
  within_noise,
  streams_overlap,
  assumes_lockstep,
  interrupted,
  builds_identical,
  kernel_limit,
  rules_not_applied,
  other_build,
  kernel_missing,
  taken_as_flat,
};

enum class Severity { info, warning };

/// A warning, an assumption, or word that a figure is only a bound.
struct Note {
  NoteCode code{};
  Severity severity = Severity::info;
  std::string message;
};

/// The name that JSON gives it: the enumerator's own, unless said otherwise.
[[nodiscard]] std::string_view name(ProblemCode code);
[[nodiscard]] std::string_view name(NoteCode code);
[[nodiscard]] std::string_view name(Severity severity);
/// CUDA's name, such as "cudaErrorInvalidValue".
[[nodiscard]] std::string_view name(CudaError error);
/// What cudaGetErrorString gives, such as "invalid argument".
[[nodiscard]] std::string_view message(CudaError error);

}  // namespace smfit

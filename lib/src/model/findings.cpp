#include <smfit/findings.hpp>

namespace smfit {

std::string_view name(ProblemCode code) {
  switch (code) {
    case ProblemCode::too_many_threads: return "too_many_threads";
    case ProblemCode::block_dimension: return "block_dimension";
    case ProblemCode::launch_bounds: return "launch_bounds";
    case ProblemCode::registers_per_thread: return "registers_per_thread";
    case ProblemCode::registers_per_block: return "registers_per_block";
    case ProblemCode::static_shared_memory: return "static_shared_memory";
    case ProblemCode::shared_memory_opt_in: return "shared_memory_opt_in";
    case ProblemCode::shared_memory_too_large: return "shared_memory_too_large";
    case ProblemCode::no_block_fits: return "no_block_fits";
    case ProblemCode::grid_dimension: return "grid_dimension";
    case ProblemCode::cooperative_unsupported: return "cooperative_unsupported";
    case ProblemCode::cooperative_grid_too_large: return "cooperative_grid_too_large";
    case ProblemCode::cluster_unsupported: return "cluster_unsupported";
    case ProblemCode::cluster_not_portable: return "cluster_not_portable";
    case ProblemCode::cluster_too_large: return "cluster_too_large";
    case ProblemCode::cluster_does_not_divide_grid: return "cluster_does_not_divide_grid";
    case ProblemCode::no_candidate: return "no_candidate";
    case ProblemCode::no_code_for_gpu: return "no_code_for_gpu";
  }
  return {};
}

std::string_view name(NoteCode code) {
  switch (code) {
    case NoteCode::partial_warp: return "partial_warp";
    case NoteCode::idle_sms: return "idle_sms";
    case NoteCode::large_tail: return "large_tail";
    case NoteCode::idle_threads: return "idle_threads";
    case NoteCode::incomplete_coverage: return "incomplete_coverage";
    case NoteCode::contiguous_axis: return "contiguous_axis";
    case NoteCode::registers_not_given: return "registers_not_given";
    case NoteCode::opt_in_assumed: return "opt_in_assumed";
    case NoteCode::static_as_dynamic: return "static_as_dynamic";
    case NoteCode::parameters_in_shared_memory: return "parameters_in_shared_memory";
    case NoteCode::option_ignored: return "option_ignored";
    case NoteCode::residency_differs: return "residency_differs";
    case NoteCode::residency_unmeasured: return "residency_unmeasured";
    case NoteCode::tensor_memory: return "tensor_memory";
    case NoteCode::sm_count_unknown: return "sm_count_unknown";
    case NoteCode::sm_count_ambiguous: return "sm_count_ambiguous";
    case NoteCode::assumed_device_facts: return "assumed_device_facts";
    case NoteCode::cluster_layout_typical: return "cluster_layout_typical";
    case NoteCode::cluster_upper_bound: return "cluster_upper_bound";
    case NoteCode::cluster_unused_sms: return "cluster_unused_sms";
    case NoteCode::grid_stride_loop: return "grid_stride_loop";
    case NoteCode::folded_grid: return "folded_grid";
    case NoteCode::dynamic_shared_assumed: return "dynamic_shared_assumed";
    case NoteCode::provisional_resources: return "provisional_resources";
    case NoteCode::spills: return "spills";
    case NoteCode::debug_build: return "debug_build";
    case NoteCode::kernel_read:
    case NoteCode::incomplete_input:
    case NoteCode::tuning_hint:
    case NoteCode::architecture_unknown:
    case NoteCode::block_assumed: return "compiled_kernel";
    case NoteCode::taken_as_flat: return "taken_as_flat";
    case NoteCode::grid_counts_clusters: return "grid_counts_clusters";
    case NoteCode::code_not_read: return "code_not_read";
    case NoteCode::arguments_assumed: return "arguments_assumed";
    case NoteCode::uncoalesced_access: return "uncoalesced_access";
    case NoteCode::axes_exchanged: return "axes_exchanged";
    case NoteCode::block_shape_fixed: return "block_shape_fixed";
    case NoteCode::block_shape_unchecked: return "block_shape_unchecked";
    case NoteCode::grid_follows_code: return "grid_follows_code";
    case NoteCode::result_per_block: return "result_per_block";
    case NoteCode::faster_block: return "faster_block";
    case NoteCode::code_read: return "code_read";
    case NoteCode::ptx_assembled: return "ptx_assembled";
    case NoteCode::ambiguous_pairing: return "ambiguous_pairing";
    case NoteCode::needs_newer_cuda: return "needs_newer_cuda";
    case NoteCode::outputs_differ: return "outputs_differ";
    case NoteCode::outputs_not_compared: return "outputs_not_compared";
    case NoteCode::fits_as_thousands: return "fits_as_thousands";
    case NoteCode::profiled_launch: return "profiled_launch";
    case NoteCode::profiler_disagrees: return "profiler_disagrees";
    case NoteCode::shared_memory_rounded: return "shared_memory_rounded";
    case NoteCode::near_cliff: return "near_cliff";
    case NoteCode::launch_kept: return "launch_kept";
    case NoteCode::not_tried: return "not_tried";
    case NoteCode::no_launch_seen: return "no_launch_seen";
    case NoteCode::program_failed: return "program_failed";
    case NoteCode::change_dropped: return "change_dropped";
    case NoteCode::unseen_work: return "unseen_work";
    case NoteCode::within_noise: return "within_noise";
    case NoteCode::streams_overlap: return "streams_overlap";
    case NoteCode::assumes_lockstep: return "assumes_lockstep";
    case NoteCode::interrupted: return "interrupted";
    case NoteCode::builds_identical: return "builds_identical";
    case NoteCode::other_build: return "other_build";
    case NoteCode::kernel_missing: return "kernel_missing";
    case NoteCode::kernel_limit: return "kernel_limit";
    case NoteCode::rules_not_applied: return "rules_not_applied";
    case NoteCode::bound_ignored: return "bound_ignored";
  }
  return {};
}

std::string_view name(Severity severity) {
  return severity == Severity::warning ? "warning" : "info";
}

std::string_view message(CudaError error) {
  switch (error) {
    case CudaError::invalid_value: return "invalid argument";
    case CudaError::invalid_configuration: return "invalid configuration argument";
    case CudaError::launch_out_of_resources: return "too many resources requested for launch";
    case CudaError::cooperative_launch_too_large: return "too many blocks in cooperative launch";
    case CudaError::invalid_cluster_size:
      return "a kernel launch error has occurred due to cluster misconfiguration";
    case CudaError::not_supported: return "operation not supported";
    case CudaError::no_kernel_image:
      return "no kernel image is available for execution on the device";
  }
  return {};
}

std::string_view name(CudaError error) {
  switch (error) {
    case CudaError::invalid_value: return "cudaErrorInvalidValue";
    case CudaError::invalid_configuration: return "cudaErrorInvalidConfiguration";
    case CudaError::launch_out_of_resources: return "cudaErrorLaunchOutOfResources";
    case CudaError::cooperative_launch_too_large: return "cudaErrorCooperativeLaunchTooLarge";
    case CudaError::invalid_cluster_size: return "cudaErrorInvalidClusterSize";
    case CudaError::not_supported: return "cudaErrorNotSupported";
    case CudaError::no_kernel_image: return "cudaErrorNoKernelImageForDevice";
  }
  return {};
}

}  // namespace smfit

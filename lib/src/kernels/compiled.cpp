// From what the readers find to what the model takes, and to what a result says of it.
#include "kernels/compiled.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "kernels/target.hpp"

namespace smfit {

Kernel to_kernel(const CompiledKernel& compiled) {
  Kernel kernel;
  kernel.registers_per_thread = compiled.registers_per_thread;
  kernel.static_shared_bytes = compiled.static_shared_bytes;
  kernel.barriers = compiled.barriers.value_or(1);
  kernel.max_threads_per_block = compiled.max_threads_per_block.value_or(0);
  kernel.virtual_resources = compiled.tensor_memory ? tensor_memory_resources : 0;
  kernel.architecture_specific =
      (compiled.target && compiled.target->suffix == TargetSuffix::specific) ||
      (compiled.profile &&
       compiled.static_shared_bytes > 48 * std::int64_t{1024});  // or it would not have run
  kernel.required_block = compiled.required_block.value_or(kernel.required_block);
  kernel.required_cluster = compiled.required_cluster.value_or(kernel.required_cluster);
  kernel.max_cluster_blocks = compiled.max_cluster_blocks.value_or(0);
  kernel.grid_counts_clusters = compiled.grid_counts_clusters;
  kernel.register_cap = compiled.register_cap.value_or(0);
  kernel.spills = compiled.spills == true;
  kernel.spill_store_bytes = compiled.spill_store_bytes.value_or(0);
  kernel.spill_load_bytes = compiled.spill_load_bytes.value_or(0);
  kernel.debug_build = compiled.debug;
  kernel.provisional = compiled.provisional;
  kernel.bound_ignored = compiled.bound_ignored;
  if (compiled.triton) {
    kernel.triton_num_warps = compiled.triton->num_warps;
    kernel.triton_num_stages = compiled.triton->num_stages.value_or(0);
  }
  return kernel;
}

std::string_view name(InputWarningCode code) {
  switch (code) {
    case InputWarningCode::truncated_log: return "truncated_log";
    case InputWarningCode::ambiguous_log: return "ambiguous_log";
    case InputWarningCode::no_machine_code: return "no_machine_code";
    case InputWarningCode::no_code_for_gpu: return "no_code_for_gpu";
    case InputWarningCode::skipped_file: return "skipped_file";
    case InputWarningCode::skipped_frames: return "skipped_frames";
    case InputWarningCode::nothing_selected: return "nothing_selected";
    case InputWarningCode::failed_profile: return "failed_profile";
    case InputWarningCode::dropped_launches: return "dropped_launches";
    case InputWarningCode::summary_profile: return "summary_profile";
  }
  return {};
}

void split_shared_memory(CompiledKernel& profiled, std::int64_t static_bytes) {
  ProfiledLaunch& launch = profiled.profile.value();
  if (std::exchange(launch.includes_static, false)) {
    profiled.static_shared_bytes = static_bytes;
    launch.dynamic_shared_bytes =
        std::max<std::int64_t>(launch.dynamic_shared_bytes - static_bytes, 0);
  }
}

Note no_dynamic_shared_note() {
  return {NoteCode::dynamic_shared_assumed, Severity::info,
          "Dynamic shared memory is not recorded and is assumed to be 0; give it with --dyn-smem"};
}

Note no_occupancy_note(const CompiledKernel& kernel) {
  if (kernel.resources_unknown) {
    return {NoteCode::registers_not_given, Severity::warning,
            kernel.profile ? "No occupancy without its registers; give the program or library too"
                           : "No occupancy, as PTX has no registers until nvcc assembles it"};
  }
  return {NoteCode::architecture_unknown, Severity::warning,
          kernel.target
              ? fmt::format("No occupancy, as {} is not in the device database; --devices adds it",
                            to_string(*kernel.target))
              : "No occupancy, as the input names no architecture; give --gpu or --arch. "
                "That also takes the 1 KiB reserve off nvlink's shared memory for sm_90"};
}

void add_compatibility_note(const CompiledKernel& kernel, const Architecture& arch,
                            std::vector<Note>& notes) {
  if (kernel.target && inspect::needs_cuda_13_2(*kernel.target, arch.compute_capability)) {
    notes.push_back({NoteCode::needs_newer_cuda, Severity::warning,
                     fmt::format("Orin runs {} code only from CUDA 13.2 on; for JetPack 6, build "
                                 "for sm_87",
                                 to_string(*kernel.target))});
  }
}

const InputWarning* first_gap(const std::vector<InputWarning>& warnings) {
  const auto gap = std::ranges::find_if(warnings, [](const InputWarning& warning) {
    return warning.code == InputWarningCode::truncated_log ||
           warning.code == InputWarningCode::ambiguous_log ||
           warning.code == InputWarningCode::failed_profile ||
           warning.code == InputWarningCode::dropped_launches;
  });
  return gap == warnings.end() ? nullptr : &*gap;
}

std::string warning_line(const InputWarning& warning) {
  return warning.file.empty() ? warning.message : warning.file + ": " + warning.message;
}

}  // namespace smfit

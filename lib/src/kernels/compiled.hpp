// What an input could not tell of its kernels.
#pragma once

#include <smfit/findings.hpp>
#include <smfit/inspect.hpp>

namespace smfit {

/// Whether a profile gives its block and grid.
[[nodiscard]] inline bool has_profiled_shape(const CompiledKernel& kernel) {
  return kernel.profile && kernel.profile->detail >= ProfileDetail::shape;
}

/// Takes the static part out of a profiled launch's shared memory, if that is only a sum.
void split_shared_memory(CompiledKernel& profiled, std::int64_t static_bytes);

[[nodiscard]] Note no_dynamic_shared_note();
/// Why the kernel has no occupancy, and what to do.
[[nodiscard]] Note no_occupancy_note(const CompiledKernel& kernel);

/// The first warning that says kernels or figures may be missing, or null.
[[nodiscard]] const InputWarning* first_gap(const std::vector<InputWarning>& warnings);
/// "file: message"
[[nodiscard]] std::string warning_line(const InputWarning& warning);

/// If the GPU runs the code only with a newer CUDA than many of its users have.
void add_compatibility_note(const CompiledKernel& kernel, const Architecture& arch,
                            std::vector<Note>& notes);

}  // namespace smfit

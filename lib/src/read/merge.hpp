// Kernels that several inputs describe, each in part.
#pragma once

#include <vector>

#include <smfit/inspect.hpp>

namespace smfit::inspect {

enum class InputKind { binary, log, other };

struct KernelRow {
  CompiledKernel kernel;
  std::optional<std::size_t> gpu_index;
  InputKind origin = InputKind::other;
};

/// A log's row goes into each binary's row that has the same name, target, registers and shared
/// memory: the one has the spilled bytes, and the other the bounds. A profile's rows then take the
/// place of the row that they match by name and registers, and all its figures. If that row is PTX,
/// or with `pairs_other_builds` has other registers, they take only what its source declares.
void merge_rows(std::vector<KernelRow>& rows, bool pairs_other_builds);

}  // namespace smfit::inspect

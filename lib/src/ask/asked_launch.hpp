// From a question's options and its kernel to what the model takes.
#pragma once

#include "ask/kernel_source.hpp"

namespace smfit {

[[nodiscard]] std::optional<Work> work_of(const LaunchOptions& launch);

/// The block given, or else the profile's, the kernel's required one or its launch bound.
[[nodiscard]] std::optional<Dim3> block_for(const std::optional<Dim3>& given,
                                            const KernelSource& source);

[[nodiscard]] Query query_for(const LaunchOptions& launch, const KernelSource& source,
                              const KernelCode& code = {});

/// The options laid over the profile's launch; absent if there is neither. It is cooperative, or in
/// clusters, if `like` is.
[[nodiscard]] std::optional<Launch> old_launch_for(const OldLaunchOptions& old,
                                                   const KernelSource& source, const Launch& like);

/// If a launch fails with K as 1,024, and would not with K as 1,000.
void add_thousands_note(const Device& device, Query query, const KernelOptions& options,
                        std::vector<Note>& notes);

/// They go last, but for a hint, which is the last word.
void add_source_notes(const KernelSource& source, std::vector<Note>& notes);

/// The code shows whether the kernel has dynamic shared memory, and if it `was_sized`, how much.
void drop_settled_assumptions(const KernelCode& code, bool was_sized, std::vector<Note>& notes);

}  // namespace smfit

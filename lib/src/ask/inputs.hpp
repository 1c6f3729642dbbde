// A question's input files, and the compilers that some need. From its options, a question goes one
// way: inputs, gpus, kernel_picking, kernel_source, asked_launch.
#pragma once

#include <smfit/ask.hpp>

namespace smfit {

/// Replaces each .cu file by what nvcc makes of it. Returns the targets that it was compiled for:
/// each one wanted, or the nearest that the toolkit supports. With none, nvcc chooses.
[[nodiscard]] std::vector<CodeTarget> compile_sources(
    std::vector<Input>& inputs, std::vector<CodeTarget> wanted,
    const std::vector<std::string>& nvcc_arguments, const Environment& environment);

/// A fat binary for those targets, or else for the PTX's own. Absent if nvcc is missing or refuses.
[[nodiscard]] std::optional<std::string> assembled_fatbin(const std::string& ptx,
                                                          std::vector<CodeTarget> targets,
                                                          const Environment& environment);

/// What to say of figures that were compiled for another target.
[[nodiscard]] std::string stand_in_message(ComputeCapability wanted, ComputeCapability used);

/// The target for which a GPU's driver would assemble the module.
[[nodiscard]] CodeTarget assembly_target(const Device& device, std::string_view ptx_target);

/// Throws InputError if the first module is refused.
[[nodiscard]] std::vector<Assembly> assemble_modules(const std::vector<std::string>& modules,
                                                     const std::string& kernel, CodeTarget target,
                                                     const Environment& environment);

/// All that --from names.
[[nodiscard]] std::vector<Input> inputs_of(const KernelOptions& options);

/// Throws InputError if there is none.
[[nodiscard]] const KernelReader& kernel_reader_of(const Environment& environment);

}  // namespace smfit

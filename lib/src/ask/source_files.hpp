// Source files among a question's inputs, which have no figures until they are compiled.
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

}  // namespace smfit

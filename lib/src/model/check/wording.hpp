// What the machine found, in words.
#pragma once

#include <smfit/verdict.hpp>

#include "model/check/leftovers.hpp"

namespace smfit::checking {

/// "element 90 of argument 1"
[[nodiscard]] std::string describe_address(const Sampler& sampler, std::uint64_t address,
                                           std::size_t pc);

/// For an event that is a fault if it is certain.
[[nodiscard]] Fault fault_of(const Sampler& sampler, const Geometry& geometry,
                             const ptx::Finding& finding);
[[nodiscard]] Fault fault_of(const Sampler& sampler, const Geometry& geometry,
                             const Leftover& leftover, const std::optional<Work>& work);

/// Why it leaves the verdict open, and what would settle that.
[[nodiscard]] std::string reason_of(const Sampler& sampler, const Geometry& geometry,
                                    const ptx::Finding& finding);

/// "scan.cu:31"; absent without -lineinfo.
[[nodiscard]] std::optional<std::string> source_of(const ptx::Program& program, std::size_t pc);

/// " (scan.cu:31)", or nothing.
[[nodiscard]] std::string source_suffix(const Fault& fault);

/// Adds the place in the source.
[[nodiscard]] Fault fault_at(const ptx::Program& program, std::size_t pc, FaultCode code,
                             std::string message);

}  // namespace smfit::checking

// Fat binaries: containers that hold one module, compiled for several targets.
#pragma once

#include "read/bytes.hpp"
#include "read/module.hpp"

namespace smfit::inspect {

/// Tells a container from the magic number alone, which the CUDA runtime holds as a constant.
[[nodiscard]] bool starts_with_fatbin(const Bytes& region);

/// The container at `offset`. Module::data gives its extent.
[[nodiscard]] Module parse_fatbin(const Bytes& region, std::uint64_t offset);

}  // namespace smfit::inspect

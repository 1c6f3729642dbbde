// From a kernel's arguments, as far as they were given, to what the machine starts with.
#pragma once

#include "machine/machine.hpp"
#include "model/arguments.hpp"

namespace smfit::checking {

using ptx::Guess;

/// `guesses` is by Program::fields. Each buffer is moved far from the others, so that an address
/// tells which one was meant.
[[nodiscard]] ptx::Inputs inputs_of(const KernelCode& code, std::span<const Guess> guesses);

/// Equal for sets of arguments that differ only in where their buffers lie, or in real numbers that
/// decide no branch and no address.
[[nodiscard]] std::vector<std::uint64_t> likeness_of(const KernelCode& code);

}  // namespace smfit::checking

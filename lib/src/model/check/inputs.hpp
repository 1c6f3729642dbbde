// From a kernel's arguments, as far as they were given, to what the machine starts with.
#pragma once

#include "code/machine.hpp"

namespace smfit::checking {

/// For a field whose value was not given.
struct Guess {
  std::uint64_t bits = 0;
  bool is_pointer = false;
  /// It is the size that the problem states, so what follows from it counts as known.
  bool is_problem_size = false;
};

/// `guesses` is by Program::fields. Each buffer is moved far from the others, so that an address
/// tells which one was meant.
[[nodiscard]] ptx::Inputs inputs_of(const KernelCode& code, std::span<const Guess> guesses);

}  // namespace smfit::checking

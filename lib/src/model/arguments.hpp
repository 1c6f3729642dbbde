// From the arguments that were given to the bytes that a kernel reads.
#pragma once

#include "summary/analysis.hpp"

namespace smfit::ptx {

/// For a field whose value was not given.
struct Guess {
  std::uint64_t bits = 0;
  bool is_pointer = false;
  bool is_problem_size = false;  ///< it bounds an index, and is taken to be the problem's extent
};

/// An argument as the bytes of its parameter; empty for an unknown or a buffer. Throws InputError
/// if it does not suit the parameter.
[[nodiscard]] std::vector<std::byte> argument_bytes(const Analysis& analysis, std::size_t parameter,
                                                    const Argument& argument);

/// Why the kernel would not get the number that is passed, as a sentence; absent if it would.
[[nodiscard]] std::optional<std::string> misreading(const Analysis& analysis, std::size_t parameter,
                                                    const Argument& argument);

/// By Program::fields: the field's bytes in the arguments; empty where they are not given.
[[nodiscard]] std::vector<std::vector<std::byte>> field_bytes(const KernelCode& code);

/// Throws InputError unless there is one suitable argument for each parameter, or none at all.
void check_arguments(const KernelCode& code);

}  // namespace smfit::ptx

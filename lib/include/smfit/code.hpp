// A kernel's code, from which the model learns how it reads memory and which blocks it allows.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <smfit/core/types.hpp>

namespace smfit {

namespace ptx {
struct Analysis;
}

/// A pointer to this much memory.
struct Buffer {
  std::int64_t bytes = 0;
  bool holds_zeros = false;  ///< as is safe for indices; otherwise it holds floats from 0 to 1
};

/// A number that the host passes in this many bytes whatever its parameter's type, as CuPy does.
struct TypedNumber {
  std::variant<std::int64_t, double> value;
  int bytes = 8;
};

/// A pointer or an unknown; a number; a buffer; the argument's own bytes, as for a struct; or a
/// number that nothing converts.
using Argument =
    std::variant<std::monostate, std::int64_t, double, Buffer, std::vector<std::byte>, TypedNumber>;

/// Device memory of a running program.
struct Allocation {
  std::uint64_t address = 0;
  std::int64_t bytes = 0;

  friend bool operator==(const Allocation& a, const Allocation& b) {
    return a.address == b.address && a.bytes == b.bytes;
  }
};

struct KernelCode {
  /// Null if there is no code, or it could not be read.
  std::shared_ptr<const ptx::Analysis> analysis;
  /// Why not, and what to do. If it is empty too, no code was looked for.
  std::string why_not_read;
  /// One for each parameter, or none.
  std::vector<Argument> arguments;
  /// What the pointers within arguments that are given as bytes point into, where that is known.
  std::vector<Allocation> allocations;
};

/// Reads one kernel of a PTX module, by its mangled name. What cannot be read is no error: it sets
/// why_not_read.
[[nodiscard]] KernelCode read_code(std::string_view ptx_module, std::string_view kernel_name);

/// What it takes to launch a compiled kernel outside its program.
struct LoadableKernel {
  std::shared_ptr<const std::string> image;  ///< a cubin, a fat binary or PTX
  std::string name;
  std::vector<Argument> arguments;  ///< each a buffer, or its own bytes
  /// It tells the types in the buffers. Without it, only equal bits are the same output.
  std::shared_ptr<const ptx::Analysis> analysis;
};

/// Where an assembled instruction came from.
struct MachineInstruction {
  int ptx_line = 0;
  bool is_spill = false;  ///< it stores a register for want of room, or loads it again
};

/// What the local GPU made of one of several builds of a kernel.
struct Measured {
  double time_us = 0;
  /// As the first build's. Absent if that one's own output changes from run to run.
  std::optional<bool> same_output;
};

namespace detail {
/// The code of a kernel of the running program. It is defined in smfit::inspect.
[[nodiscard]] KernelCode own_code(const void* function, const std::string& name,
                                  ComputeCapability gpu);
}  // namespace detail

}  // namespace smfit

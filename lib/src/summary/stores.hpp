// Where a kernel writes in global memory, and values of which type.
#pragma once

#include <functional>

#include <smfit/code.hpp>

#include "ptx/program.hpp"
#include "support/closeness.hpp"

namespace smfit::ptx {

struct Stores {
  /// By Program::fields: those whose address may be made from it.
  std::vector<std::vector<TypedStore>> by_field;
  /// By the name of a __device__ or __managed__ variable.
  std::map<std::string, std::vector<TypedStore>> by_variable;
  /// Why it may also write somewhere else, as a sentence; empty if it cannot.
  std::string why_elsewhere;
  bool prints = false;
};

[[nodiscard]] Stores find_stores(const Program& program);

/// An argument of a launch, or a part of one, that is an address.
struct PointerArgument {
  std::size_t parameter = 0;
  std::size_t offset = 0;  ///< within a struct
  std::uint64_t address = 0;
  std::span<const TypedStore> stores;  ///< none if the kernel only reads through it
};

/// It takes the bytes of each argument. The result points into `stores`.
[[nodiscard]] std::vector<PointerArgument> pointer_arguments(
    const Analysis& analysis, const Stores& stores,
    std::span<const std::vector<std::byte>> arguments);

/// Why a launch with these pointers must not be run as a trial; empty if it may.
[[nodiscard]] std::string why_not_restorable(
    const Stores& stores, std::span<const PointerArgument> pointers,
    const std::function<bool(std::uint64_t address)>& is_on_this_gpu);

}  // namespace smfit::ptx

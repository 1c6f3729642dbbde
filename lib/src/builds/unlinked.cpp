#include "builds/unlinked.hpp"

#include <fmt/format.h>

#include "kernels/names.hpp"

namespace smfit {

void UnlinkedKernels::add(const CompiledKernel& kernel) {
  if (kernel.provisional) {
    unlinked_.try_emplace(kernel.name, kernel);
  } else {
    linked_hashes_.insert(std::hash<std::string>()(kernel.name));
  }
}

std::optional<std::string> UnlinkedKernels::why_undecided() const {
  for (const auto& [name, kernel] : unlinked_) {
    if (!linked_hashes_.contains(std::hash<std::string>()(name))) {
      return fmt::format(
          "{}: no verdict, as {} awaits the device link, which can add registers and shared "
          "memory. Give the linked program or library",
          kernel.file, inspect::kernel_label(kernel));
    }
  }
  return std::nullopt;
}

}  // namespace smfit

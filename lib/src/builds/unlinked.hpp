// Before the device link, a kernel's figures are only lower bounds, so a gate cannot pass it.
#pragma once

#include <map>
#include <set>

#include <smfit/inspect.hpp>

namespace smfit {

class UnlinkedKernels {
 public:
  void add(const CompiledKernel& kernel);

  /// Absent if each was also seen linked, as in a build folder with objects and their program.
  [[nodiscard]] std::optional<std::string> why_undecided() const;

 private:
  std::map<std::string, CompiledKernel> unlinked_;
  std::set<std::size_t> linked_hashes_;  ///< of the names, as a library can have 100,000 long ones
};

}  // namespace smfit

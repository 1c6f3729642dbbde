// Another build of one of the program's kernels, loaded beside it.
#pragma once

#include "libraries.hpp"
#include "memory_map.hpp"
#include "runtime.hpp"

namespace smfit::recorder {

/// Those that the current GPU has. Asking for one loads its module, and a framework has thousands,
/// so there only those that the build names.
[[nodiscard]] std::vector<Variable> variables_of(const Build& build);

class Rebuilt {
 public:
  /// It gets the settings that the program has given to the original.
  Rebuilt(const Build& build, const void* original);

  /// Null if it could not be loaded.
  [[nodiscard]] const void* function() const { return function_; }

  [[nodiscard]] bool has_variables() const { return !twins_.empty(); }
  /// It has variables of its own, which stand in for the program's around each launch.
  [[nodiscard]] cudaError_t take_variables(cudaStream_t stream) const;
  [[nodiscard]] cudaError_t return_variables(cudaStream_t stream) const;

 private:
  struct Twin {
    void* original = nullptr;
    void* own = nullptr;
    std::size_t bytes = 0;
    bool is_constant = false;
  };

  std::optional<cuda::Library> library_;
  const void* function_ = nullptr;
  std::vector<Twin> twins_;
};

}  // namespace smfit::recorder

// Applies a filter's targets and GPUs to the code that one file offers.
#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include <smfit/inspect.hpp>

#include "read/module.hpp"

namespace smfit::inspect {

/// The GPUs that load one image, as KernelSink takes them: a single empty entry if the filter
/// names no GPU, and none if the image is not wanted.
using LoadingGpus = std::vector<std::optional<std::size_t>>;

/// Also keeps count of what was passed over, to warn about it once.
class CodeSelector {
 public:
  /// `unit` is what select() is called for, such as "module".
  CodeSelector(const KernelFilter& filter, std::string unit);

  /// The GPUs that load each image. Only its kind and target count.
  [[nodiscard]] std::vector<LoadingGpus> select(std::span<const CodeImage> images);

  /// Whether a cubin could be selected, when its suffix is not known yet.
  [[nodiscard]] bool may_select(ComputeCapability compiled_for) const;

  /// The GPUs for a kernel that has no target.
  [[nodiscard]] LoadingGpus everyone() const;

  [[nodiscard]] std::vector<InputWarning> warnings() const;

 private:
  struct PassedOver {
    int count = 0;
    std::set<std::tuple<CodeKind, ComputeCapability, TargetSuffix>> offered;

    void add(std::span<const CodeImage> images);
  };
  struct Gaps {
    PassedOver not_compiled;
    PassedOver not_loadable;
  };

  [[nodiscard]] std::string describe(const PassedOver& passed_over) const;

  const KernelFilter& filter_;
  std::string unit_;
  int unit_count_ = 0;
  std::vector<Gaps> gaps_;  ///< for each GPU, or a single one
};

}  // namespace smfit::inspect

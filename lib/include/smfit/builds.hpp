// What `inspect` and `diff` find in a build. <smfit/ask.hpp> has their questions.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <smfit/check.hpp>
#include <smfit/inspect.hpp>

namespace smfit {

/// Where a block size or an amount of dynamic shared memory came from.
enum class LaunchSource { assumed, bound, required, triton, option, budget, profile };

[[nodiscard]] std::string_view name(LaunchSource source);

/// What the user says about a launch.
struct LaunchChoice {
  std::optional<Dim3> block;
  std::optional<DynamicShared> dynamic_shared;
};

/// How a kernel fills an SM, at the launch that is known or assumed for it.
struct Assessment {
  Dim3 block;
  LaunchSource block_source = LaunchSource::assumed;
  std::int64_t dynamic_shared_bytes = 0;
  LaunchSource dynamic_shared_source = LaunchSource::assumed;

  /// Null, and no occupancy, if the architecture is not named or not in the database.
  std::shared_ptr<const Device> device;
  std::optional<Occupancy> occupancy;
  std::vector<Problem> problems;
  std::vector<Note> notes;
  std::optional<Check> check;  ///< of the launch that a budget gives, if there is code

  [[nodiscard]] bool launchable() const { return problems.empty(); }
};

struct AssessedKernel {
  CompiledKernel kernel;
  std::optional<std::size_t> gpu_index;
  Assessment fit;
};

enum class Regression { cannot_launch, lost_occupancy, starts_to_spill, spills_more, debug_build };

/// In the order in which changes are listed.
enum class ChangeKind { regressed, improved, changed, added, removed };

[[nodiscard]] std::string_view name(Regression regression);
[[nodiscard]] std::string_view name(ChangeKind kind);

struct KernelChange {
  ChangeKind kind = ChangeKind::changed;
  std::optional<AssessedKernel> before;  ///< absent if added
  std::optional<AssessedKernel> after;   ///< absent if removed, or no longer built for the GPU
  std::vector<Regression> regressions;
  /// Its stack grew, and the input does not say whether spills are the cause.
  bool may_spill = false;
  /// Its parameters, template arguments, architecture or archive member differ between the builds.
  bool paired_by_name = false;

  [[nodiscard]] const AssessedKernel& latest() const { return after ? *after : *before; }
};

struct Comparison {
  std::vector<KernelChange> changes;  ///< worst first
  std::size_t unchanged_count = 0;
  /// Kernels that have one name in both builds, but that nothing pairs off one to one.
  std::vector<std::string> ambiguous_names;
  /// Those of them for which some pairing would be a regression.
  std::vector<std::string> undecided_names;

  [[nodiscard]] std::size_t count(ChangeKind kind) const;
  /// Whether any kernel is in both builds.
  [[nodiscard]] bool has_pairs() const;
};

/// `launchable` and `right_launch` hold for every kernel that a rule matches; the others are keys
/// of the file.
enum class BudgetLimit {
  launchable,
  max_registers,
  max_static_smem,
  max_stack,
  max_spill_stores,
  min_blocks_per_sm,
  min_occupancy,
  right_launch
};

[[nodiscard]] std::string_view name(BudgetLimit limit);

struct Violation {
  CompiledKernel kernel;
  std::shared_ptr<const Device> device;
  std::string pattern;
  BudgetLimit limit = BudgetLimit::launchable;
  std::string message;
};

}  // namespace smfit

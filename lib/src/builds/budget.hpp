// Budget files: limits and launches by kernel pattern. docs/inspect.md gives the format.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "builds/assessment.hpp"
#include "support/toml.hpp"

namespace smfit {

/// What the rules say of a kernel's launch.
struct BudgetLaunch {
  LaunchChoice choice;
  std::optional<Dim3> grid;
  std::optional<Dim3> problem;
  std::optional<std::vector<Argument>> arguments;
  std::optional<bool> cooperative;
  /// The last rule that gives a grid, a problem or arguments. Without one, only the block is known.
  const TomlTable* sizing_rule = nullptr;

  void lay_over(BudgetLaunch& earlier) const;
};

class Budget {
 public:
  /// No rules.
  Budget() = default;
  /// Throws InputError with file, line and cause.
  explicit Budget(const TomlTable& file);

  /// The launches that the rules give a kernel: one for each rule with sizes, which takes what it
  /// lacks from the others. The last is what they all give; of two values, the later wins.
  [[nodiscard]] std::vector<BudgetLaunch> launches_of(const CompiledKernel& kernel) const;
  void mark_matched(const CompiledKernel& kernel);

  /// Whether a rule gives the kernel a launch to check against its code.
  [[nodiscard]] bool needs_code(const CompiledKernel& kernel) const;
  [[nodiscard]] bool needs_any_code() const;

  /// Sets `fit.check`. `ptx` is null if the input has none. A launch with sizes throws InputError
  /// if it cannot be checked, and adds to `doubts` if its verdict is unknown.
  static void check_code(const BudgetLaunch& launch, const std::string* ptx,
                         AssessedKernel& assessed, std::vector<Note>& doubts);

  /// Adds the limits that the kernel breaks. Throws InputError if the input is too scant to tell.
  /// Returns whether any rule covers the kernel.
  bool check(const AssessedKernel& assessed, std::vector<Violation>& violations) const;

  /// Throws InputError for a rule that has matched no kernel.
  void require_every_rule_matched(std::string_view where) const;

  /// Whether a rule is meant for kernels that it does not name.
  [[nodiscard]] bool has_wildcards() const;

 private:
  using BreachSink = std::function<void(BudgetLimit, std::string message)>;

  struct Rule {
    TomlTable table;
    std::string pattern;
    std::vector<std::string> exceptions;
    std::vector<CodeTarget> targets;
    BudgetLaunch launch;
    std::optional<std::int64_t> max_registers;
    std::optional<std::int64_t> max_static_shared_bytes;
    std::optional<std::int64_t> max_stack_bytes;
    std::optional<std::int64_t> max_spill_store_bytes;
    std::optional<std::int64_t> min_blocks_per_sm;
    std::optional<double> min_occupancy;
    bool has_matched = false;

    [[nodiscard]] bool is_sized() const {
      return launch.grid || launch.problem || launch.arguments;
    }
    [[nodiscard]] bool gives_launch() const { return is_sized() || launch.choice.block; }
    [[nodiscard]] bool covers(const CompiledKernel& kernel) const;
    void check_limits(const AssessedKernel& assessed, const BreachSink& report) const;
  };

  static Rule read_rule(const TomlTable& table);

  std::vector<Rule> rules_;
};

}  // namespace smfit

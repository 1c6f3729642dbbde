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

class Budget {
 public:
  /// No rules.
  Budget() = default;
  /// Throws InputError with file, line and cause.
  explicit Budget(const TomlTable& file);

  /// The launch that the rules give a kernel; of two, the later wins. Records which rules match.
  [[nodiscard]] LaunchChoice match(const CompiledKernel& kernel);

  /// Adds the limits that the kernel breaks. Throws InputError if the input is too scant to tell.
  /// Returns whether any rule covers the kernel.
  bool check(const AssessedKernel& assessed, std::vector<Violation>& violations) const;

  /// Throws InputError for a rule that has matched no kernel.
  void require_every_rule_matched() const;

  /// Whether a rule is meant for kernels that it does not name.
  [[nodiscard]] bool has_wildcards() const;

 private:
  struct Rule {
    TomlTable table;
    std::string pattern;
    std::vector<std::string> exceptions;
    std::vector<CodeTarget> targets;
    LaunchChoice launch;
    std::optional<std::int64_t> max_registers;
    std::optional<std::int64_t> max_static_shared_bytes;
    std::optional<std::int64_t> max_stack_bytes;
    std::optional<std::int64_t> max_spill_store_bytes;
    std::optional<std::int64_t> min_blocks_per_sm;
    std::optional<double> min_occupancy;
    bool has_matched = false;

    [[nodiscard]] bool covers(const CompiledKernel& kernel) const;
  };

  static Rule read_rule(const TomlTable& table);
  static std::optional<std::string> breach(const Rule& rule, BudgetLimit limit,
                                           const AssessedKernel& assessed);

  std::vector<Rule> rules_;
};

}  // namespace smfit

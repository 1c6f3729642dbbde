#include "builds/budget.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <smfit/options.hpp>

#include "kernels/compiled.hpp"
#include "kernels/names.hpp"
#include "kernels/target.hpp"
#include "model/check/wording.hpp"
#include "model/repair.hpp"
#include "model/resources.hpp"
#include "support/text.hpp"

namespace smfit {
namespace {

template <class Value>
std::optional<Value> value_if_typed(const TomlTable& table, std::string_view key) {
  try {
    return table.get<Value>(key);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

/// The value as it would be typed after an option: 256, [32, 8] and "32x8" all do for a block.
std::string as_typed(const TomlTable& table, std::string_view key) {
  if (const auto number = value_if_typed<std::int64_t>(table, key)) {
    return std::to_string(*number);
  }
  if (const auto list = value_if_typed<std::vector<std::int64_t>>(table, key)) {
    return fmt::format("{}", fmt::join(*list, "x"));
  }
  if (const auto typed = value_if_typed<std::string>(table, key)) {
    return *typed;
  }
  table.fail(key, "must be a whole number or text in quotes");
}

template <class Parse>
auto parsed_if_given(const TomlTable& table, std::string_view key, Parse parse)
    -> std::optional<decltype(parse(std::string()))> {
  if (!table.has(key)) {
    return std::nullopt;
  }
  const std::string typed = as_typed(table, key);
  try {
    return parse(typed);
  } catch (const InputError& error) {
    table.fail(key, fmt::format("is wrong: {}", error.what()));
  }
}

std::string wrong_launch_text(const Check& found) {
  const Launch& launch = found.launch;
  const std::string cause = !found.problems.empty()
                                ? found.problems[0].message + ". " + found.problems[0].fix
                                : found.faults.at(0).message +
                                      checking::source_suffix(found.faults[0]) +
                                      (found.cure ? ". " + describe_cure(launch, *found.cure) : "");
  return fmt::format("block {}{} is wrong. {}", text::dims(launch.block),
                     launch.grid ? ", grid " + text::dims(*launch.grid) : "", cause);
}

}  // namespace

std::string_view name(BudgetLimit limit) {
  switch (limit) {
    case BudgetLimit::launchable: return "launchable";
    case BudgetLimit::max_registers: return "max_registers";
    case BudgetLimit::max_static_smem: return "max_static_smem";
    case BudgetLimit::max_stack: return "max_stack";
    case BudgetLimit::max_spill_stores: return "max_spill_stores";
    case BudgetLimit::min_blocks_per_sm: return "min_blocks_per_sm";
    case BudgetLimit::min_occupancy: return "min_occupancy";
    case BudgetLimit::right_launch: return "right_launch";
  }
  return {};
}

Budget::Rule Budget::read_rule(const TomlTable& table) {
  table.allow_only({"pattern", "except", "arch", "block", "dyn_smem", "dyn_smem_per_thread",
                    "dyn_smem_per_warp", "grid", "problem", "args", "cooperative", "max_registers",
                    "max_static_smem", "max_stack", "max_spill_stores", "min_blocks_per_sm",
                    "min_occupancy"});

  Rule rule{table, table.get<std::string>("pattern")};
  if (rule.pattern.empty()) {
    table.fail("pattern", "is empty; \"*\" matches every kernel");
  }
  if (const auto only = value_if_typed<std::string>(table, "except")) {
    rule.exceptions = {*only};
  } else if (table.has("except")) {
    rule.exceptions = table.get<std::vector<std::string>>("except");
  }
  if (std::ranges::any_of(rule.exceptions, &std::string::empty)) {
    table.fail("except", "has an empty pattern, which would leave out every kernel");
  }
  if (const auto target = parsed_if_given(table, "arch", parse_code_target)) {
    rule.targets = {*target};
  }
  rule.launch.choice.block = parsed_if_given(table, "block", parse_dims);
  rule.launch.grid = parsed_if_given(table, "grid", parse_dims);
  rule.launch.problem = parsed_if_given(table, "problem", parse_dims);
  if (table.has("args") && !value_if_typed<std::string>(table, "args")) {
    table.fail("args", "must be text in quotes, such as \"4096B,_,1000\"");
  }
  rule.launch.arguments = parsed_if_given(table, "args", parse_kernel_arguments);
  rule.launch.cooperative = table.find<bool>("cooperative");
  const auto bytes = [&](std::string_view key) { return parsed_if_given(table, key, parse_bytes); };
  if (table.has("dyn_smem") || table.has("dyn_smem_per_thread") || table.has("dyn_smem_per_warp")) {
    rule.launch.choice.dynamic_shared = {bytes("dyn_smem").value_or(0),
                                         bytes("dyn_smem_per_thread").value_or(0),
                                         bytes("dyn_smem_per_warp").value_or(0)};
  }
  rule.max_registers = parsed_if_given(table, "max_registers", int_from(0));
  rule.max_static_shared_bytes = bytes("max_static_smem");
  rule.max_stack_bytes = bytes("max_stack");
  rule.max_spill_store_bytes = bytes("max_spill_stores");
  rule.min_blocks_per_sm = parsed_if_given(table, "min_blocks_per_sm", int_from(0));
  rule.min_occupancy = table.find<double>("min_occupancy");
  if (const double least = rule.min_occupancy.value_or(0);
      std::isnan(least) || least < 0 || least > 1) {
    table.fail("min_occupancy", "must be a fraction from 0 to 1: 50% is 0.5");
  }
  return rule;
}

Budget::Budget(const TomlTable& file) {
  file.check_format_version(2);
  file.allow_only({"format_version", "kernel"});
  for (const TomlTable& table :
       file.find<std::vector<TomlTable>>("kernel").value_or(std::vector<TomlTable>())) {
    rules_.push_back(read_rule(table));
  }
  if (rules_.empty()) {
    file.fail("kernel", "is missing: a budget needs a [[kernel]] section with a pattern");
  }
}

bool Budget::Rule::covers(const CompiledKernel& kernel) const {
  return (targets.empty() || (kernel.target && inspect::is_selected(*kernel.target, targets))) &&
         inspect::matches(kernel, pattern) &&
         (exceptions.empty() || !inspect::matches_any(kernel, exceptions));
}

void BudgetLaunch::lay_over(BudgetLaunch& earlier) const {
  const auto take = [](auto& value, const auto& later) { value = later ? later : value; };
  take(earlier.choice.block, choice.block);
  take(earlier.choice.dynamic_shared, choice.dynamic_shared);
  take(earlier.grid, grid);
  take(earlier.problem, problem);
  take(earlier.arguments, arguments);
  take(earlier.cooperative, cooperative);
  take(earlier.sizing_rule, sizing_rule);
}

std::vector<BudgetLaunch> Budget::launches_of(const CompiledKernel& kernel) const {
  std::vector<BudgetLaunch> launches(1);
  for (const Rule& rule : rules_) {
    if (rule.covers(kernel)) {
      if (rule.is_sized() && launches.back().sizing_rule != nullptr) {
        launches.push_back(launches.back());
      }
      rule.launch.lay_over(launches.back());
      launches.back().sizing_rule = rule.is_sized() ? &rule.table : launches.back().sizing_rule;
    }
  }
  for (BudgetLaunch& launch : launches) {
    BudgetLaunch whole{launches.back().choice};
    launch.lay_over(whole);
    launch = std::move(whole);
  }
  return launches;
}

void Budget::mark_matched(const CompiledKernel& kernel) {
  std::ranges::for_each(rules_, [&](Rule& rule) { rule.has_matched |= rule.covers(kernel); });
}

bool Budget::needs_code(const CompiledKernel& kernel) const {
  return std::ranges::any_of(rules_, [&](const Rule& rule) {
    return rule.gives_launch() && inspect::matches(kernel, rule.pattern);
  });
}

bool Budget::needs_any_code() const {
  return std::ranges::any_of(rules_, &Rule::gives_launch);
}

void Budget::check_code(const BudgetLaunch& launch, const std::string* ptx,
                        AssessedKernel& assessed, std::vector<Note>& doubts) {
  const CompiledKernel& kernel = assessed.kernel;
  Assessment& fit = assessed.fit;
  const TomlTable* const sized = launch.sizing_rule;
  if (sized == nullptr && (!launch.choice.block || ptx == nullptr || !fit.occupancy)) {
    return;
  }
  try {
    if (ptx == nullptr) {
      throw InputError(
          "The input has no PTX for it; give a binary built with -arch=sm_XY, which embeds it");
    }
    if (!fit.occupancy) {
      throw InputError(no_occupancy_note(kernel).message);
    }
    if (fit.block_source == LaunchSource::assumed) {
      throw InputError("Give its block too");
    }
    Query query{to_kernel(kernel),
                {fit.block,
                 launch.grid,
                 {fit.dynamic_shared_bytes},
                 kernel.required_cluster,
                 launch.cooperative.value_or(false),
                 true},
                launch.problem ? std::optional(Work{*launch.problem}) : std::nullopt,
                read_code(*ptx, kernel.name)};
    query.code.arguments = launch.arguments.value_or(std::vector<Argument>());
    fit.check = smfit::check(*fit.device, query, {}, OtherSizes::left_out);
  } catch (const InputError& error) {
    if (sized != nullptr) {
      sized->fail("pattern",
                  fmt::format("covers {}, whose launch cannot be checked. {}",
                              inspect::short_name(kernel), text::replaced(error.what(), "--", "")));
    }
    return;
  }
  const Check& found = *fit.check;
  if (!fit.launchable()) {
    fit.problems =
        found.problems.empty() ? fit.problems : found.problems;  // their fixes have passed
  } else if (sized != nullptr && found.verdict == Verdict::unknown) {
    doubts.push_back(
        {NoteCode::block_shape_unchecked, Severity::warning,
         "Its launch is not known to be right. " + text::replaced(found.reason, "--", "")});
  } else if (sized == nullptr && found.cure && found.cure->block == fit.block &&
             !launch.choice.dynamic_shared) {
    fit.check.reset();  // the fault lies in what the budget does not give
  }
}

void Budget::Rule::check_limits(const AssessedKernel& assessed, const BreachSink& report) const {
  const CompiledKernel& kernel = assessed.kernel;
  const std::optional<Occupancy>& filled = assessed.fit.occupancy;
  const auto refuse = [&](BudgetLimit limit, std::string_view remedy) {
    table.fail(name(limit),
               fmt::format("cannot be checked for {}. {}", inspect::short_name(kernel), remedy));
  };
  const auto at_most = [&](BudgetLimit limit, std::int64_t value, std::optional<std::int64_t> most,
                           std::string_view unit) {
    if (most && value > *most) {
      report(limit, fmt::format("{} {}, above the limit of {}", text::number(value), unit,
                                text::number(*most)));
    }
  };
  const auto shortfall = [&](const std::string& value, const std::string& least) {
    return fmt::format("{} with a block of {}, below the minimum of {}; limited by {}", value,
                       text::dims(assessed.fit.block), least, limiter_text(filled->limits));
  };

  at_most(BudgetLimit::max_registers, kernel.registers_per_thread, max_registers, "registers");
  at_most(BudgetLimit::max_static_smem, kernel.static_shared_bytes, max_static_shared_bytes,
          "bytes of static shared memory");
  if (max_stack_bytes && kernel.stack_unknown) {
    report(BudgetLimit::max_stack, "its stack has no bound, as with recursion or alloca");
  } else if (kernel.stack_bytes) {
    at_most(BudgetLimit::max_stack, *kernel.stack_bytes, max_stack_bytes, "bytes of stack");
  } else if (max_stack_bytes) {
    refuse(BudgetLimit::max_stack, "The log does not give its stack");
  }
  if (max_spill_store_bytes && kernel.spills != false) {
    if (kernel.spill_store_bytes) {
      at_most(BudgetLimit::max_spill_stores, *kernel.spill_store_bytes, max_spill_store_bytes,
              "bytes of spill stores");
    } else if (kernel.spills == true && max_spill_store_bytes == 0) {
      report(BudgetLimit::max_spill_stores, "it spills, and no spills are allowed");
    } else {
      refuse(BudgetLimit::max_spill_stores,
             "Only the log of nvcc -Xptxas -v gives its spills; inspect that, or use max_stack");
    }
  }
  if (!filled && (min_blocks_per_sm || min_occupancy)) {
    refuse(min_blocks_per_sm ? BudgetLimit::min_blocks_per_sm : BudgetLimit::min_occupancy,
           no_occupancy_note(kernel).message);
  }
  if (min_blocks_per_sm && filled->blocks_per_sm < *min_blocks_per_sm) {
    report(BudgetLimit::min_blocks_per_sm,
           shortfall(text::count(filled->blocks_per_sm, "block") + " per SM",
                     text::number(*min_blocks_per_sm)));
  }
  if (min_occupancy && filled->fraction() < *min_occupancy) {
    report(BudgetLimit::min_occupancy, shortfall("occupancy " + text::percent(filled->fraction()),
                                                 text::percent(*min_occupancy)));
  }
}

bool Budget::check(const AssessedKernel& assessed, std::vector<Violation>& violations) const {
  const CompiledKernel& kernel = assessed.kernel;
  const Assessment& fit = assessed.fit;
  bool is_covered = false;
  bool has_judged_launch = false;
  for (const Rule& rule : rules_) {
    if (!rule.covers(kernel)) {
      continue;
    }
    if (kernel.resources_unknown) {
      rule.table.fail("pattern",
                      fmt::format("covers {}, which cannot be checked. {}",
                                  inspect::short_name(kernel), no_occupancy_note(kernel).message));
    }
    const auto report = [&](BudgetLimit limit, std::string message) {
      violations.push_back({kernel, fit.device, rule.pattern, limit, std::move(message)});
    };
    // Whether it launches, and is right, is the same for every rule.
    if (!std::exchange(is_covered, true) && !fit.launchable()) {
      report(BudgetLimit::launchable, "cannot launch. " + fit.problems.front().message);
    }
    if (rule.gives_launch() && !std::exchange(has_judged_launch, true) && fit.launchable() &&
        fit.check && fit.check->verdict == Verdict::wrong) {
      report(BudgetLimit::right_launch, wrong_launch_text(*fit.check));
    }
    rule.check_limits(assessed, report);
  }
  return is_covered;
}

bool Budget::has_wildcards() const {
  return std::ranges::any_of(rules_, [](const Rule& rule) {
    return rule.pattern.find_first_of("*?[") != std::string::npos;
  });
}

void Budget::require_every_rule_matched(std::string_view where) const {
  for (const Rule& rule : rules_) {
    if (!rule.has_matched) {
      rule.table.fail(
          "pattern",
          fmt::format("'{}' matches no kernel{}{}{}; correct or remove the rule", rule.pattern,
                      where, rule.targets.empty() ? "" : " for " + to_string(rule.targets[0]),
                      rule.exceptions.empty() ? "" : " but its exceptions"));
    }
  }
}

}  // namespace smfit

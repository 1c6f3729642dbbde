#include "tune/plan.hpp"

#include <utility>

#include <fmt/format.h>

#include "ask/bounds.hpp"
#include "kernels/names.hpp"
#include "model/geometry.hpp"
#include "model/search/code_notes.hpp"
#include "model/search/reasons.hpp"
#include "model/search/reshaping.hpp"
#include "summary/analysis.hpp"
#include "support/in_order.hpp"
#include "tune/instances.hpp"

namespace smfit::tuning {
namespace {

constexpr int launches_per_kernel = 14;
constexpr std::size_t most_reshapings = 20;
constexpr std::size_t most_bounds = 4;

/// Two kernels with one of these in common may be launched by one line of source. Without debug
/// information, instances of one template are taken to be.
std::set<std::string> line_keys_of(const ProgramKernel& kernel) {
  std::set<std::string> keys{"kernel " + kernel.compiled().name};
  for (const Recorded& recorded : kernel.launches) {
    for (const auto& [caller, site] : recorded.sites_by_caller) {
      if (site.file) {
        keys.insert(fmt::format("line {}:{}", *site.file, *site.line));
      } else {
        keys.insert(
            {caller.module.empty() ? "" : fmt::format("{}+{}", caller.module, caller.address),
             template_of(site.function), template_of(kernel.compiled().demangled)});
      }
    }
  }
  keys.erase("");
  return keys;
}

std::vector<std::vector<ProgramKernel*>> groups_of(std::span<ProgramKernel> kernels) {
  std::vector<std::size_t> group_of(kernels.size());
  std::map<std::string, std::size_t> first_with;
  for (std::size_t index = 0; index < kernels.size(); ++index) {
    group_of[index] = index;
    for (const std::string& key : line_keys_of(kernels[index])) {
      const auto [kept, merged] = std::minmax(
          {group_of[first_with.try_emplace(key, index).first->second], group_of[index]});
      std::ranges::replace(group_of, merged, kept);
    }
  }
  std::vector<std::vector<ProgramKernel*>> groups(kernels.size());
  for (std::size_t index = 0; index < kernels.size(); ++index) {
    groups[group_of[index]].push_back(&kernels[index]);
  }
  return groups;
}

Plan unfilled_plan(const std::vector<ProgramKernel*>& group, const Dim3& block) {
  Plan plan{.block = block};
  for (ProgramKernel* const kernel : group) {
    std::map<std::array<std::int64_t, 3>, GridUse> by_grid;
    for (const Recorded& recorded : kernel->launches) {
      if (const Dim3& grid = recorded.launch().grid; recorded.launch().block == block) {
        GridUse& use = by_grid.try_emplace({grid.x, grid.y, grid.z}, kernel, grid).first->second;
        use.launches.push_back(&recorded);
        use.time_us += recorded.time_us();
      }
    }
    std::ranges::for_each(by_grid, [&](const auto& entry) { plan.uses.push_back(entry.second); });
    by_grid.empty() ? void() : plan.kernels.push_back(kernel);
  }
  std::ranges::stable_sort(plan.uses, std::greater{}, &GridUse::time_us);
  return plan;
}

/// The grid that takes most time, and others that spread over nearly all of it.
void add_probes(Plan& plan, ProgramKernel& kernel) {
  std::vector<const GridUse*> uses;
  double all_us = 0;
  for (const GridUse& use : plan.uses) {
    if (use.kernel == &kernel && use.time_us > 0 && !kernel.obstacle_to(*use.launches[0])) {
      uses.push_back(&use);
      all_us += use.time_us;
    }
  }
  std::vector<const GridUse*> chosen(uses.begin(), uses.begin() + (uses.empty() ? 0 : 1));
  std::ranges::stable_sort(uses, {}, [](const GridUse* use) { return real_volume(use->grid); });
  constexpr std::size_t few = 6;
  constexpr std::array shares{0.02, 0.1, 0.3, 0.6, 0.98};
  double passed_us = 0;
  for (const GridUse* const use : uses) {
    const double before_us = std::exchange(passed_us, passed_us + use->time_us);
    const auto is_reached = [&](double share) {
      return before_us < share * all_us && share * all_us <= passed_us;
    };
    if (use != chosen[0] && (uses.size() <= few ? use->time_us > shares[0] * all_us
                                                : std::ranges::any_of(shares, is_reached))) {
      chosen.push_back(use);
    }
  }
  for (const GridUse* const use : chosen) {
    plan.probes.push_back({&kernel, use->launches[0]});
  }
}

/// Why running it again, with any block, could go wrong; empty if nothing suggests that.
std::string why_not_repeated(search::Subject& subject) {
  const checking::Judgement& judged = subject.checker->judge(*subject.request.old_launch);
  if (!judged.faults.empty()) {
    return fmt::format(
        "The program's own launch is wrong: {}. `smfit record` and then `smfit check` give the "
        "details",
        judged.faults[0].message);
  }
  const bool waits = std::ranges::any_of(
      judged.open_events, [](const auto& event) { return event.first == ptx::Event::wait; });
  return waits ? "It waits for memory to change, so run by itself it might never end" : "";
}

void add_change(Plan& plan, const Reshaping& reshaping, const Recorded* lead_of) {
  const auto is_like = [&](const Change& other) {
    return !other.bound && other.reshaping == reshaping && other.lead_of == lead_of;
  };
  const auto count = static_cast<std::size_t>(std::ranges::count_if(
      plan.changes, [](const Change& other) { return other.lead_of == nullptr; }));
  if (std::ranges::none_of(plan.changes, is_like) &&
      (lead_of != nullptr || count < most_reshapings)) {
    plan.changes.push_back({.reshaping = reshaping, .lead_of = lead_of});
  }
}

void add_launches(Plan& plan, const Probe& typical, search::Subject& subject) {
  const LaunchShape old = typical.recorded->shape();
  const search::Vetted vetted = search::vet(subject);
  int shortened_count = 0;
  for (const search::Proposal& proposal : vetted.offered) {
    const Reshaping reshaping = search::reshaping_for(subject, proposal);
    if (reshaping(old) != old) {
      add_change(plan, reshaping, nullptr);
    }
    // The old grid is far longer than these arguments need, but others may need it all.
    if (real_volume(reshaping(old).grid) > 1.5 * real_volume(*proposal.launch.grid) &&
        ++shortened_count <= 2) {
      add_change(plan, search::reshaping_to(subject, proposal.launch), typical.recorded);
    }
  }
  for (const search::Proposal& proposal : vetted.unproved) {
    add_change(plan, search::reshaping_to(subject, proposal.launch), typical.recorded);
  }
  if (vetted.offered.size() == 1) {
    plan.notes[typical.kernel] =
        fixed_block_note(subject, vetted)
            .value_or(Note{NoteCode::launch_kept, Severity::info,
                           "Only the program's own launch is known to be right: " +
                               deciding_reason(subject, vetted)});
  }
}

/// A bound is written on the kernel, so it reaches every launch of every instance. It refuses
/// larger blocks, and may leave too few resident for blocks that wait for others.
bool may_be_bounded(const Plan& plan, std::span<ProgramKernel> all) {
  const ProgramKernel& first = *plan.kernels[0];
  const std::string family = template_of(first.compiled().demangled);
  return std::ranges::all_of(all, [&](ProgramKernel& kernel) {
    const bool is_kin = kernel.compiled().name == first.compiled().name ||
                        (!family.empty() && template_of(kernel.compiled().demangled) == family);
    if (!is_kin || std::ranges::count(plan.kernels, &kernel) == 0) {
      return !is_kin && std::ranges::count(plan.kernels, &kernel) == 0;
    }
    return kernel.launches[0].launch().block == plan.block &&
           std::ranges::all_of(kernel.launches,
                               [&](const Recorded& one) {
                                 return !kernel.obstacle_to(one) && !one.launch().cooperative &&
                                        volume(one.launch().block) <= volume(plan.block);
                               }) &&
           !kernel.source->kernel.grid_counts_clusters && !kernel.source->compiled.debug;
  });
}

void add_bounds(Plan& plan, const Environment& environment) {
  const auto query_of = [](ProgramKernel& kernel) {
    const Request request = kernel.request_at(kernel.launches[0]);
    return Query{kernel.source->kernel, *request.old_launch, {}, request.code};
  };
  ProgramKernel& first = *plan.kernels[0];
  std::vector<Change> changes;
  std::vector<BoundOption> options =
      nearest_bounds(*first.source, query_of(first), most_bounds, environment);
  changes.reserve(options.size());
  for (const BoundOption& option : options) {
    changes.push_back({{plan.block, plan.block}, option, {{&first, option.cubin}}});
  }
  for (ProgramKernel* const kernel : std::span(plan.kernels).subspan(1)) {
    for (const BoundOption& option :
         assembled_bounds(*kernel->source, query_of(*kernel), options, environment)) {
      std::ranges::find(changes, option.min_blocks, [](const Change& change) {
        return change.bound->min_blocks;
      })->cubins[kernel] = option.cubin;
    }
  }
  std::ranges::copy_if(changes, std::back_inserter(plan.changes), [&](const Change& change) {
    return change.cubins.size() == plan.kernels.size();
  });
}

/// Returns whether its blocks wait for one another, or it could not be looked at.
bool add_kernel(Plan& plan, ProgramKernel& kernel) try {
  if (const std::optional<Note> obstacle = kernel.obstacle_to(kernel.launches[0])) {
    plan.notes[&kernel] = *obstacle;
    return true;
  }
  const std::size_t first = plan.probes.size();
  add_probes(plan, kernel);
  if (plan.probes.size() == first) {
    throw InputError("It was only captured into a graph that was not seen to run");
  }
  Request request = kernel.request_at(*plan.probes[first].recorded);
  request.max_candidates = launches_per_kernel;
  request.diverse = true;
  search::Subject subject(kernel.source->device, request);
  if (const std::string why = why_not_repeated(subject); !why.empty()) {
    throw InputError(why);
  }
  add_launches(plan, plan.probes[first], subject);
  return subject.checker->judge(*request.old_launch).waits_for_grid;
} catch (const InputError& error) {
  std::erase_if(plan.probes, [&](const Probe& probe) { return probe.kernel == &kernel; });
  plan.notes[&kernel] = {NoteCode::not_tried, Severity::info, error.what()};
  return true;
}

bool may_run(const Change& change, const Probe& probe) {
  const LaunchShape old = probe.recorded->shape();
  if (change.lead_of != nullptr) {
    return change.lead_of == probe.recorded;
  }
  return change.reshaping.takes(old) &&
         probe.kernel->check(*probe.recorded, change.reshaping(old)) == SameResult::same;
}

void add_reshapings(Plan& plan, const Progress& goes_on) {
  for (ProgramKernel* const kernel : plan.kernels) {
    if (kernel->is_wanted && kernel->launches[0].launch().block == plan.block &&
        goes_on("Choosing what to try for " + inspect::kernel_label(kernel->compiled()))) {
      plan.bars_bounds |= add_kernel(plan, *kernel);
    }
  }
  for (Probe& probe : plan.probes) {
    for (const Change& change : plan.changes) {
      probe.may_run.push_back(goes_on({}) && may_run(change, probe));
    }
  }
}

std::vector<Plan> plans_of_group(const std::vector<ProgramKernel*>& group,
                                 const Progress& goes_on) {
  std::vector<Plan> plans;
  for (const ProgramKernel* const kernel : group) {
    if (const Dim3& block = kernel->launches[0].launch().block;
        kernel->is_wanted && std::ranges::count(plans, block, &Plan::block) == 0) {
      add_reshapings(plans.emplace_back(unfilled_plan(group, block)), goes_on);
    }
  }
  return plans;
}

void finish(Plan& plan, std::span<ProgramKernel> all, const Environment& environment) {
  try {
    if (!plan.probes.empty() && !plan.bars_bounds && may_be_bounded(plan, all)) {
      add_bounds(plan, environment);
    }
  } catch (const InputError& error) {
    plan.notes.try_emplace(plan.kernels[0], NoteCode::not_tried, Severity::info,
                           fmt::format("No launch bound was tried: {}", error.what()));
  }
  for (Probe& probe : plan.probes) {
    probe.may_run.resize(plan.changes.size(), true);
  }
  if (plan.changes.empty()) {
    plan.probes.clear();
  }
}

}  // namespace

RuledCode Change::code_for(ProgramKernel& kernel) const {
  RuledCode code{.cubin = bound ? *cubins.at(&kernel) : ""};
  if (const auto& analysis = kernel.code().analysis) {
    std::ranges::transform(analysis->program.variables, std::back_inserter(code.variables),
                           &ptx::Array::name);
  }
  return code;
}

std::vector<Plan> plans_for(std::span<ProgramKernel> kernels, const Environment& environment,
                            const Progress& goes_on) {
  const std::vector<std::vector<ProgramKernel*>> groups = groups_of(kernels);
  std::vector<Plan> plans;
  run_in_order<std::monostate>(
      groups.size(),
      [&](std::monostate /*scratch*/, std::size_t group) {
        return plans_of_group(groups[group], goes_on);
      },
      [&](std::size_t group, std::vector<Plan> own) {
        for (Plan& plan : own) {
          plan.group = group;
          finish(plans.emplace_back(std::move(plan)), kernels, environment);
        }
      },
      most_checking_threads);
  return plans;
}

}  // namespace smfit::tuning

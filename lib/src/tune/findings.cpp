#include "tune/findings.hpp"

#include <fmt/format.h>

#include "host_binary.hpp"
#include "kernels/names.hpp"
#include "model/search/code_notes.hpp"
#include "support/text.hpp"
#include "tune/instances.hpp"
#include "tune/sites.hpp"

namespace smfit::tuning {
namespace {

bool changes(const Offer& offer, const ProgramKernel& kernel) {
  return !offer.why_dropped && std::ranges::count(offer.plan->kernels, &kernel) > 0 &&
         std::ranges::any_of(kernel.launches,
                             [&](const Recorded& one) { return offer.takes(one); });
}

Launch launch_with(const Recorded& recorded, const LaunchShape& shape) {
  return {shape.block,
          shape.grid,
          {shape.dynamic_shared_bytes},
          recorded.launch().cluster,
          recorded.launch().cooperative};
}

/// `probe` is null for a launch that was not timed.
TunedOption option_of(const Plan& plan, std::size_t index, const Recorded& recorded,
                      const Probe* probe) {
  const Change& change = plan.changes[index];
  TunedOption option{launch_with(recorded, change.reshaping(recorded.shape())),
                     change.bound ? change.bound->min_blocks : std::nullopt,
                     {},
                     change.lead_of == nullptr ? SameResult::same : SameResult::unknown};
  if (probe == nullptr) {
    option.same_output = true;  // in the whole run
    return option;
  }
  const cuda::TrialResult& result = probe->results[index + 1];
  option.time_us = result.has_run ? std::optional(result.time_us) : std::nullopt;
  option.same_output = change.has_faulted ? false : result.same_output;
  for (const GridUse& use : plan.uses) {
    if (const auto saving =
            use.kernel == probe->kernel ? saving_in(plan, index, use) : std::nullopt) {
      option.saved_us += saving->least_us > 0 ? saving->likely_us : 0;
    }
  }
  return option;
}

/// The first of the kernel's that was timed, and that the offer changes, if there is an offer.
const Probe* shown_probe(const Plan& plan, const ProgramKernel& kernel, const Offer* offer) {
  const auto found = std::ranges::find_if(plan.probes, [&](const Probe& probe) {
    return probe.kernel == &kernel && !probe.results.empty() &&
           (offer == nullptr ||
            (offer->takes(*probe.recorded) && probe.may_run[offer->change_index]));
  });
  return found == plan.probes.end() ? nullptr : &*found;
}

void add_options(const Plan& plan, const Recorded& recorded, const Probe* probe, const Offer* offer,
                 TunedKernel& tuned) {
  for (std::size_t index = 0; index < plan.changes.size(); ++index) {
    const bool is_best = offer != nullptr && offer->change_index == index;
    if (is_best || (probe != nullptr && probe->may_run[index])) {
      tuned.options.push_back(option_of(plan, index, recorded, probe));
    }
    if (is_best) {
      tuned.best = tuned.options.size() - 1;
      tuned.options.back().lines = offer->tuned.lines;
    }
  }
  if (probe == nullptr) {
    return;
  }
  tuned.old.time_us = probe->results[0].time_us;
  tuned.old.same_output = true;
  constexpr double worth_a_look = 1.05;
  double rival_us =
      (tuned.best ? tuned.options[*tuned.best].time_us : tuned.old.time_us).value_or(0) /
      worth_a_look;
  for (std::size_t index = 0; index < tuned.options.size(); ++index) {
    if (const TunedOption& option = tuned.options[index];
        option.same_result == SameResult::unknown && option.saved_us > 0 &&
        option.time_us < rival_us) {
      rival_us = *option.time_us;
      tuned.unproved = index;
    }
  }
}

/// Why its launches, or some of them, stay as they are.
void add_notes(const Plan& plan, const ProgramKernel& kernel, std::span<const Offer> offers,
               TunedKernel& tuned) {
  std::vector<Note>& notes = tuned.notes;
  const auto probe = std::ranges::find(plan.probes, &kernel, &Probe::kernel);
  const auto offer = std::ranges::find(offers, &plan, &Offer::plan);
  const bool is_timed = shown_probe(plan, kernel, nullptr) != nullptr;
  if (offer != offers.end() && offer->why_dropped && is_timed) {
    notes.push_back(*offer->why_dropped);
  } else if (offer != offers.end() && !offer->why_narrowed.empty() && is_timed) {
    notes.push_back({NoteCode::launch_kept, Severity::info,
                     "Some launches stay as they are: " + offer->why_narrowed});
  } else if (probe != plan.probes.end() && !is_timed) {
    notes.push_back({NoteCode::not_tried, Severity::info,
                     probe->obstacle.empty() ? "smfit was interrupted" : probe->obstacle});
  }
  if (const auto own = plan.notes.find(&kernel); own != plan.notes.end()) {
    notes.push_back(own->second);
  }
  if (!tuned.best && notes.empty()) {
    notes.push_back({NoteCode::launch_kept, Severity::info,
                     probe == plan.probes.end() ? "No other launch was tried"
                     : plan.kernels.size() > 1
                         ? fmt::format("It shares its launch site with {}, and no launch was "
                                       "clearly faster for them together",
                                       text::count(std::ssize(plan.kernels) - 1, "other kernel"))
                         : "No other launch or bound was clearly faster"});
  }
  if (const auto faults = std::ranges::count(plan.changes, true, &Change::has_faulted);
      faults > 0 && is_timed) {
    notes.push_back({NoteCode::outputs_differ, Severity::warning,
                     fmt::format("{} faulted or did not end", text::count(faults, "trial"))});
  }
}

void add_kernel_to(Offer& offer, ProgramKernel& kernel) {
  TunedRule& rule = offer.tuned;
  const Change& change = offer.change();
  const std::string& module = kernel.compiled().profile->module;
  rule.kernels.push_back(kernel.compiled());
  rule.codes.push_back(change.bound ? change.code_for(kernel) : RuledCode{});
  rule.codes.back().device_code_hash = recorder::HostBinary(module.c_str()).device_code_hash();
  if (change.bound && rule.kernels.size() == 1) {
    rule.replaces_bound = kernel.source->kernel.max_threads_per_block > 0;
    rule.definition = SiteFinder().site_at({module, kernel.launches[0].definition});
  }
  for (const Recorded& recorded : kernel.launches) {
    // Instances of a template are several functions on one line.
    std::ranges::copy_if(
        recorded.launch().sites, std::back_inserter(rule.sites), [&](const LaunchSite& site) {
          return offer.takes(recorded) &&
                 std::ranges::none_of(rule.sites, [&](const LaunchSite& other) {
                   return site == other ||
                          (site.file && site.file == other.file && site.line == other.line);
                 });
        });
  }
}

/// What holds back a kernel that no launch made faster.
void add_limit(ProgramKernel& kernel, const Recorded& recorded, TunedKernel& tuned) try {
  if (tuned.old.time_us && kernel.code().analysis && recorded.launch().arguments) {
    search::Subject subject(kernel.source->device, kernel.request_at(recorded));
    tuned.notes.push_back(limit_note(subject, *subject.request.old_launch, *tuned.old.time_us));
  }
} catch (const InputError&) {
  return;  // its first note has said why it could not be looked at
}

}  // namespace

std::vector<TunedRule> complete_rules(std::span<Offer> offers,
                                      std::span<const ProgramKernel> launched) {
  std::ranges::stable_sort(
      offers, {}, [](const Offer& one) { return one.tuned.after_us - one.tuned.before_us; });
  std::vector<TunedRule> rules;
  for (Offer& offer : offers) {
    if (offer.why_dropped) {
      continue;
    }
    for (ProgramKernel* const kernel : offer.plan->kernels) {
      if (changes(offer, *kernel)) {
        add_kernel_to(offer, *kernel);
      }
    }
    TunedRule& rule = offer.tuned;
    if (const std::optional<BoundOption>& bound = offer.change().bound) {
      rule.min_blocks = bound->min_blocks;
      rule.lines = {bound->declaration};
    } else {
      rule.launch = offer.rule;
      rule.lines = source_lines(offer.rule, rules.empty() ? "" : std::to_string(rules.size() + 1));
    }
    rule.unchecked_instances = count_unchecked_instances(offer, launched);
    rules.push_back(rule);
  }
  return rules;
}

TunedKernel tuned_kernel_of(ProgramKernel& kernel, std::span<const Plan> plans,
                            std::span<const Offer> offers) {
  const auto own_offer =
      std::ranges::find_if(offers, [&](const Offer& one) { return changes(one, kernel); });
  const Offer* const offer = own_offer == offers.end() ? nullptr : &*own_offer;
  const auto own_plan = std::ranges::find_if(plans, [&](const Plan& plan) {
    return kernel.is_wanted && plan.block == kernel.launches[0].launch().block &&
           std::ranges::count(plan.kernels, &kernel) > 0;
  });
  const Plan* const plan = offer != nullptr          ? offer->plan
                           : own_plan != plans.end() ? &*own_plan
                                                     : nullptr;
  const Probe* const probe = plan != nullptr ? shown_probe(*plan, kernel, offer) : nullptr;
  const Recorded& recorded = probe != nullptr
                                 ? *probe->recorded
                                 : *std::ranges::find_if(kernel.launches, [&](const Recorded& one) {
                                     return offer == nullptr || offer->takes(one);
                                   });
  TunedKernel tuned{recorded.kernel,
                    inspect::kernel_label(recorded.kernel),
                    0,
                    time_us_of(kernel.launches),
                    {launch_with(recorded, recorded.shape())}};
  std::set<LaunchSite> sites;
  for (const Recorded& one : kernel.launches) {
    tuned.count += one.launch().launches;
    sites.insert(one.launch().sites.begin(), one.launch().sites.end());
  }
  tuned.sites.assign(sites.begin(), sites.end());
  if (recorded.launch().time_us) {
    tuned.old.time_us = recorded.time_us() / static_cast<double>(recorded.launch().launches);
  }
  if (plan == nullptr) {
    tuned.notes.push_back({NoteCode::not_tried, Severity::info,
                           recorded.launch().captured && recorded.time_us() == 0
                               ? "It was only captured into a graph that was not seen to run"
                               : "It takes little of the time; --kernel tries it"});
    return tuned;
  }
  add_options(*plan, recorded, probe, offer, tuned);
  add_notes(*plan, kernel, offers, tuned);
  if (!tuned.best) {
    add_limit(kernel, recorded, tuned);
  }
  return tuned;
}

}  // namespace smfit::tuning

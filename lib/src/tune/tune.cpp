#include <fmt/format.h>

#include "kernels/names.hpp"
#include "support/text.hpp"
#include "tune/reruns.hpp"

namespace smfit {
namespace tuning {
namespace {

TunedKernel untuned(const std::vector<Recorded>& launches) {
  const CompiledKernel& typical = launches.front().kernel;
  const ProfiledLaunch& launch = *typical.profile;
  TunedKernel kernel{typical,
                     inspect::kernel_label(typical),
                     0,
                     time_us_of(launches),
                     {{launch.block,
                       launch.grid,
                       {launch.dynamic_shared_bytes},
                       launch.cluster,
                       launch.cooperative}}};
  std::ranges::for_each(launches,
                        [&](const Recorded& one) { kernel.count += one.launch().launches; });
  kernel.old.time_us = launch.time_us
                           ? std::optional(*launch.time_us / static_cast<double>(launch.launches))
                           : std::nullopt;
  return kernel;
}

bool is_worth_trying(const TunedKernel& kernel, double gpu_time_us) {
  constexpr double least_share = 0.01;
  constexpr double long_us = 20;
  return kernel.time_us >= least_share * gpu_time_us || kernel.old.time_us >= long_us;
}

TunedOption option_of(const Plan& plan, std::size_t index) {
  // Less than this is not worth an edit, and may not outlast it.
  constexpr double least_gain = 0.02;
  const Change& change = plan.changes[index];
  TunedOption option{change.proposal.launch,
                     change.bound ? change.bound->min_blocks : std::nullopt,
                     {},
                     change.proposal.same_result.value(),
                     {},
                     0,
                     change.lines};
  double old_us = 0;
  double surely_saved_us = 0;
  bool has_run = !change.has_faulted;
  bool is_same = !change.has_faulted;
  for (const Site& site : plan.sites) {
    if (site.results.empty()) {
      continue;
    }
    const cuda::TrialResult& old = site.results[0];
    const cuda::TrialResult& own = site.results[index + 1];
    const double launches = site.weight_us / std::max(old.time_us, 1e-3);
    has_run &= own.has_run;
    is_same &= own.same_output != false;
    old_us += site.weight_us;
    option.saved_us += launches * (old.time_us - own.time_us);
    surely_saved_us += launches * (old.low_us - own.high_us);
    option.time_us = option.time_us || !own.has_run ? option.time_us : own.time_us;
  }
  option.same_output = has_run || !is_same ? std::optional(is_same) : std::nullopt;
  option.saved_us =
      has_run && is_same && surely_saved_us > 0 && option.saved_us > least_gain * old_us
          ? option.saved_us
          : 0;
  return option;
}

/// The one that saves most, of those with this answer from the checker.
std::optional<std::size_t> leader_of(const Plan& plan, SameResult same_result,
                                     TunedKernel& kernel) {
  for (int tries = 0; tries < 4; ++tries) {
    const auto saving = [&](const TunedOption& option) {
      return option.same_result == same_result ? option.saved_us : 0;
    };
    const auto leader = std::ranges::max_element(kernel.options, {}, saving);
    const auto index = static_cast<std::size_t>(leader - kernel.options.begin());
    if (saving(*leader) == 0) {
      break;
    }
    if (plan.holds_elsewhere(plan.changes[index])) {
      return index;
    }
    leader->saved_us = 0;
    leader->same_result = SameResult::unknown;
    if (tries == 0) {
      kernel.notes.push_back({NoteCode::launch_kept, Severity::info,
                              fmt::format("A block of {} is faster here, but was not shown to be "
                                          "right at all its other launches",
                                          text::dims(leader->launch.block))});
    }
  }
  return std::nullopt;
}

void take_results(const Plan& plan, TunedKernel& kernel) {
  if (plan.sites.empty()) {
    kernel.notes.push_back(plan.note.value());
    return;
  }
  const Site& typical = plan.sites[0];
  if (typical.results.empty()) {
    kernel.notes.push_back({NoteCode::not_tried, Severity::info,
                            typical.obstacle.empty() ? "smfit was interrupted" : typical.obstacle});
    return;
  }
  kernel.old.time_us = typical.results[0].time_us;
  kernel.old.same_output = true;
  for (std::size_t index = 0; index < plan.changes.size(); ++index) {
    kernel.options.push_back(option_of(plan, index));
  }
  kernel.best = leader_of(plan, SameResult::same, kernel);
  constexpr double worth_the_risk = 1.05;
  const double best_saved_us = kernel.best ? kernel.options[*kernel.best].saved_us : 0;
  if (const auto unproved = leader_of(plan, SameResult::unknown, kernel);
      unproved && kernel.time_us - best_saved_us >
                      worth_the_risk * (kernel.time_us - kernel.options[*unproved].saved_us)) {
    kernel.unproved = unproved;
  }
  if (plan.note) {
    kernel.notes.push_back(*plan.note);
  } else if (!kernel.best && kernel.notes.empty()) {
    kernel.notes.push_back(
        {NoteCode::launch_kept, Severity::info, "No other launch or bound was clearly faster"});
  }
  if (const auto faults = std::ranges::count(plan.changes, true, &Change::has_faulted)) {
    kernel.notes.push_back(
        {NoteCode::outputs_differ, Severity::warning,
         fmt::format("{} faulted or did not end", text::count(faults, "trial"))});
  }
}

/// By kernel: absent for those that are not to be tried, which get a note.
std::vector<std::optional<Plan>> plans_for(const std::vector<std::vector<Recorded>>& kernels,
                                           const TuneQuestion& question,
                                           const Environment& environment, Runner& runner,
                                           TuneAnswer& answer) {
  constexpr std::size_t most_kernels = 24;
  std::map<std::string, std::vector<Recorded>> typical_by_gpu;
  std::vector<std::size_t> wanted;
  for (std::size_t index = 0; index < kernels.size(); ++index) {
    if (!question.patterns.empty() ||
        (wanted.size() < most_kernels &&
         is_worth_trying(answer.kernels[index], answer.gpu_time_us))) {
      typical_by_gpu[kernels[index][0].launch().gpu_name].push_back(kernels[index][0]);
      wanted.push_back(index);
    } else {
      answer.kernels[index].notes.push_back(
          {NoteCode::not_tried, Severity::info,
           kernels[index][0].launch().captured
               ? "It was captured into a graph, whose launches are not timed"
               : "It takes little of the time; --kernel tries it"});
    }
  }
  std::vector<KernelSource> sources;
  for (const auto& [gpu, typical] : typical_by_gpu) {
    std::ranges::move(kernel_on_each_gpu({.device_files = question.device_files}, as_input(typical),
                                         environment, Picking::every_launch),
                      std::back_inserter(sources));
  }
  std::vector<std::optional<Plan>> plans(kernels.size());
  for (const std::size_t index : wanted) {
    TunedKernel& kernel = answer.kernels[index];
    question.program.progress("Choosing what to try for " + kernel.label);
    const auto source = std::ranges::find_if(sources, [&](const KernelSource& one) {
      return one.compiled.name == kernel.typical.name &&
             one.compiled.profile->gpu_name == kernel.typical.profile->gpu_name;
    });
    try {
      if (source == sources.end() || runner.interruption() != 0) {
        throw InputError(source == sources.end() ? "Its code was not found"
                                                 : "smfit was interrupted");
      }
      plans[index].emplace(*source, kernels[index], environment);
    } catch (const InputError& error) {
      kernel.notes.push_back({NoteCode::not_tried, Severity::info, error.what()});
    }
  }
  return plans;
}

}  // namespace
}  // namespace tuning

TuneAnswer ask(const TuneQuestion& question, const Environment& environment) {
  using namespace tuning;
  Runner runner;
  Session session;
  TuneAnswer answer{.status = session.run(runner, in_view(question.program))};
  const std::vector<Recorded> launches = session.launches();
  if (launches.empty()) {
    throw InputError(session.why_empty(answer.status));
  }
  answer.gpu = launches[0].launch().gpu_name;
  answer.gpu_time_us = time_us_of(launches);
  if (answer.status != 0) {
    answer.notes.push_back({NoteCode::program_failed, Severity::warning,
                            "The program " + describe_status(answer.status)});
  }
  std::vector<std::vector<Recorded>> kernels = by_kernel(launches);
  std::erase_if(kernels, [&](const auto& own) {
    return !inspect::matches_any(own[0].kernel, question.patterns);
  });
  if (kernels.empty()) {
    throw InputError(fmt::format("--kernel matches none that the program launched, such as {}",
                                 inspect::kernel_label(launches[0].kernel)));
  }
  std::ranges::transform(kernels, std::back_inserter(answer.kernels), untuned);
  std::vector<std::optional<Plan>> plans =
      plans_for(kernels, question, environment, runner, answer);
  std::vector<Plan*> made;
  for (std::optional<Plan>& plan : plans) {
    plan ? made.push_back(&*plan) : void();
  }
  try_plans(made, question, runner);
  for (std::size_t index = 0; index < plans.size(); ++index) {
    if (TunedKernel& kernel = answer.kernels[index]; plans[index]) {
      take_results(*plans[index], kernel);
      answer.saved_us += kernel.best ? kernel.options[*kernel.best].saved_us : 0;
    }
  }
  answer.status = runner.interruption() != 0 ? runner.interruption() : answer.status;
  return answer;
}

}  // namespace smfit

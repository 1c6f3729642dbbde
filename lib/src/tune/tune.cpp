// tune: a plain run, trials, and whole runs with the winners.
#include <fmt/format.h>

#include "kernels/names.hpp"
#include "support/in_order.hpp"
#include "support/text.hpp"
#include "tune/admission.hpp"
#include "tune/findings.hpp"
#include "tune/patch/patch.hpp"
#include "tune/sites.hpp"
#include "tune/trial_runs.hpp"

namespace smfit {
namespace tuning {
namespace {

bool is_worth_trying(const ProgramKernel& kernel, double all_us) {
  constexpr double least_share = 0.01;
  constexpr double long_us = 20;
  const Recorded& typical = kernel.launches[0];
  return time_us_of(kernel.launches) >= least_share * all_us ||
         typical.time_us() >= long_us * static_cast<double>(typical.launch().launches);
}

void add_unseen_notes(const WholeRun& run, std::vector<Note>& notes) {
  constexpr double notable_share = 0.1;
  recorder::Board& board = run.board();
  run.session->add_unseen_note(notes);
  const double unseen_share = 1 - board.seen_us / std::max(run.gpu_time_us(), 1e-9);
  const std::vector<std::string> libraries =
      text::split(std::string(board.text(board.libraries)), ' ');
  if (board.libraries.count > 0 || unseen_share > notable_share) {
    notes.push_back(
        {NoteCode::unseen_work, Severity::info,
         fmt::format("{} of the GPU time is counted but cannot be tuned: it lies outside the "
                     "launches that smfit sees, in copies, gaps between launches and {}",
                     text::percent(std::max(unseen_share, 0.0)),
                     board.libraries.count > 0 ? "the kernels of " + text::list(libraries, "and")
                                               : "any launches through the driver API")});
  }
  if (board.dropped_launches > 0) {
    notes.push_back(
        {NoteCode::unseen_work, Severity::warning,
         fmt::format("{} of the launches were timed but not recorded, as the program has too "
                     "many different ones. Only a change that is proved reaches them",
                     text::number(board.dropped_launches))});
  }
}

std::vector<Offer> offers_of(std::span<Plan> plans, const Progress& goes_on) {
  std::vector<Offer> offers;
  run_in_order<std::monostate>(
      plans.back().group + 1,
      [&](std::monostate /*scratch*/, std::size_t group) {
        std::vector<Offer> own;
        for (Plan& plan : std::ranges::equal_range(plans, group, {}, &Plan::group)) {
          goes_on("Checking each launch of " + inspect::kernel_label(plan.kernels[0]->compiled()));
          if (auto offer = best_offer(plan, [&] { return goes_on({}); })) {
            own.push_back(*std::move(offer));
          }
        }
        return own;
      },
      [&](std::size_t /*group*/, std::vector<Offer> own) {
        std::ranges::move(own, std::back_inserter(offers));
      },
      most_checking_threads);
  return offers;
}

/// Everything after the first run.
std::vector<Offer> try_and_admit(std::span<Plan> plans, const WholeRun& first,
                                 std::span<ProgramKernel> kernels, const TuneQuestion& question,
                                 Rerunner& rerunner, const Progress& goes_on, TuneAnswer& answer) {
  if (std::ranges::all_of(plans, [](const Plan& plan) { return plan.probes.empty(); })) {
    return {};
  }
  std::vector<Offer> offers;
  if (const std::optional<int> status = try_plans(plans, question, rerunner, first.status)) {
    answer.notes.push_back(
        {NoteCode::program_failed, Severity::warning,
         fmt::format("No change is offered, as the program {} in the run for the trials",
                     describe_status(*status))});
  } else {
    offers = offers_of(plans, goes_on);
  }
  admit_offers(offers, first, kernels, question, rerunner, answer);
  return offers;
}

}  // namespace
}  // namespace tuning

TuneAnswer ask(const TuneQuestion& question, const Environment& environment) {
  using namespace tuning;
  Rerunner rerunner(question);
  WholeRun first;
  first.board().keeps_device_memory = question.verify_command.empty();
  rerunner.run_in_view(first);
  rerunner.files.keep_latest();
  const bool is_first_whole = rerunner.interruption() == 0;
  std::vector<Recorded> launches = first.session->launches();
  SiteFinder().add_sites(launches);
  if (launches.empty()) {
    throw InputError(first.session->why_empty(first.status));
  }
  TuneAnswer answer{.gpu = launches[0].launch().gpu_name,
                    .gpu_time_us = first.gpu_time_us(),
                    .status = first.status,
                    .wall_us = first.wall_us};
  if (first.status != 0) {
    answer.notes.push_back(
        {NoteCode::program_failed, Severity::warning, "The program " + first.ending});
  }
  std::vector<ProgramKernel> kernels = kernels_of(launches, question, environment);
  const auto is_asked_for = [&](const ProgramKernel& kernel) {
    return inspect::matches_any(kernel.compiled(), question.patterns);
  };
  if (std::ranges::none_of(kernels, is_asked_for)) {
    throw InputError(fmt::format("--kernel matches none that the program launched, such as {}",
                                 inspect::kernel_label(launches[0].kernel)));
  }
  const double all_us = time_us_of(launches);
  for (ProgramKernel& kernel : kernels) {
    kernel.is_wanted =
        question.patterns.empty() ? is_worth_trying(kernel, all_us) : is_asked_for(kernel);
  }
  // A kernel that has no entry at all might share a line with one that is changed.
  if (const recorder::Board& board = first.board();
      board.dropped_launches > 0 &&
      (board.row_count >= recorder::most_rows || board.row_bytes >= recorder::most_row_bytes)) {
    throw InputError(
        "the program makes more different launches than can be recorded, so a change could reach "
        "one that was not checked. Tune a shorter run");
  }
  std::mutex mutex;
  const Progress goes_on = [&](std::string_view step) {
    const std::lock_guard lock(mutex);
    step.empty() ? void() : question.program.progress(step);
    return rerunner.interruption() == 0;
  };
  std::vector<Plan> plans = plans_for(kernels, environment, goes_on);
  std::vector<Offer> offers =
      try_and_admit(plans, first, kernels, question, rerunner, goes_on, answer);
  rerunner.files.finish();

  answer.rules = complete_rules(offers, kernels);
  if (question.makes_patch) {
    answer.patch = patch_for(answer.rules, answer.gpu);
  }
  for (ProgramKernel& kernel : kernels) {
    if (TunedKernel tuned = tuned_kernel_of(kernel, plans, offers);
        tuned.best || is_asked_for(kernel)) {
      answer.kernels.push_back(std::move(tuned));
    }
  }
  add_unseen_notes(first, answer.notes);
  if (rerunner.interruption() != 0) {
    answer.status = rerunner.interruption();
    answer.notes.push_back(
        {NoteCode::interrupted, Severity::warning,
         is_first_whole
             ? "smfit was interrupted. The program's files are as its first run left them"
             : "smfit was interrupted in the program's first run, so the program's files may be "
               "incomplete"});
  }
  return answer;
}

}  // namespace smfit

#include "tune/trial_runs.hpp"

#include <utility>

#include <fmt/format.h>

namespace smfit::tuning {
namespace {

using recorder::Board;
using recorder::Entrant;
using recorder::Trial;
using recorder::TrialState;

struct Pending {
  Plan* plan = nullptr;
  Probe* probe = nullptr;
};

std::vector<recorder::Target> post_targets(Board& board, const Probe& probe) {
  const auto& arguments = probe.recorded->launch().arguments.value();
  std::vector<recorder::Target> targets;
  for (const ptx::PointerArgument& pointer : probe.kernel->pointers_of(*probe.recorded)) {
    std::size_t offset = pointer.offset;
    for (const auto& earlier : std::span(arguments).first(pointer.parameter)) {
      offset += earlier.size();
    }
    targets.push_back({offset, {}, board.store(pointer.stores)});
  }
  for (const auto& [name, stores] : probe.kernel->stores().by_variable) {
    targets.push_back({0, board.store(name), board.store(stores)});
  }
  return targets;
}

void post(const Pending& pending, double tolerance, Board& board, Trial& trial) {
  const auto& [plan, probe] = pending;
  const Recorded& recorded = *probe->recorded;
  std::vector<std::byte> arguments;
  for (const std::vector<std::byte>& argument : recorded.launch().arguments.value()) {
    arguments.insert(arguments.end(), argument.begin(), argument.end());
  }
  const auto build_with = [&board, kernel = probe->kernel](const Change& change) {
    return post_build(board, kernel->compiled().name, change.code_for(*kernel));
  };
  std::vector<Entrant> entrants{{recorded.shape(), build_with({})}};
  for (const Change& change : plan->changes) {
    entrants.push_back({change.reshaping(recorded.shape()), build_with(change),
                        change.is_withdrawn || !probe->may_run[entrants.size() - 1]});
  }
  trial.gpu = board.store(recorded.launch().gpu_name);
  trial.arguments = board.store(arguments);
  trial.argument_mask = board.store(probe->kernel->argument_mask_of(recorded));
  trial.targets = board.store(post_targets(board, *probe));
  trial.entrants = board.store(entrants);
  if (trial.entrants.count == 0) {
    throw InputError("the kernels to try are too large together; name fewer with --kernel");
  }
  trial.tolerance = tolerance;
  constexpr double least_limit_s = 20;
  constexpr double slowest_ratio = 100;
  trial.limit_s = least_limit_s + slowest_ratio * recorded.time_us() / 1e6 /
                                      static_cast<double>(recorded.launch().launches);
  // The first launches often find zeros, or a search that has hardly begun.
  trial.launches_to_pass =
      std::min<std::int64_t>((recorded.launch().launches - recorded.unlike_count) / 2, 16);
}

bool has_spoiled(const Trial& trial) {
  return trial.state == TrialState::faulted ||
         (trial.state == TrialState::running && trial.process != 0 && kill(trial.process, 0) != 0);
}

bool is_settled(const Trial& trial) {
  return trial.state == TrialState::done || trial.state == TrialState::writes_hidden_variable;
}

/// Each fault costs a run of the program, and a lead is the likeliest to have one.
void withdraw_leads(Plan& plan) {
  for (Change& change : plan.changes) {
    change.is_withdrawn |= change.lead_of != nullptr;
  }
}

void take_outcome(Board& board, const Trial& trial, const Pending& pending) {
  const auto& [plan, probe] = pending;
  if (trial.state == TrialState::writes_hidden_variable) {
    probe->obstacle =
        "The kernel writes a static variable of a function, whose address the CUDA runtime does "
        "not give. That could not be saved and restored around a trial";
  } else if (trial.state == TrialState::done && trial.comparing != cuda::Comparing::done) {
    probe->obstacle = why_not_compared(trial.comparing);
  } else if (trial.state == TrialState::done) {
    std::ranges::transform(board[trial.entrants], std::back_inserter(probe->results),
                           &Entrant::result);
  } else if (trial.turn > 0 && !plan->changes.at(trial.turn - 1).is_withdrawn) {
    Change& culprit = plan->changes[trial.turn - 1];
    culprit.has_faulted = culprit.is_withdrawn = true;
    withdraw_leads(*plan);
  } else {
    probe->obstacle = trial.state == TrialState::faulted
                          ? fmt::format("The program's own launch could not be run again: {:.199}",
                                        trial.error.data())
                          : "The program's own launch did not end when it was run again";
  }
}

/// Returns the program's status, if it ended by itself before all were tried.
std::optional<int> run_trials_once(const std::vector<Pending>& pending,
                                   const TuneQuestion& question, Rerunner& rerunner) {
  Session session;
  Board& board = session.board;
  const std::span<Trial> trials = board[board.trials = board.allocate<Trial>(pending.size())];
  for (std::size_t index = 0; index < trials.size(); ++index) {
    post(pending[index], question.tolerance.value_or(usual_tolerance), board, trials[index]);
  }
  std::ptrdiff_t shown = -1;
  const int status = rerunner.run_until(session, [&] {
    const std::ptrdiff_t settled = std::ranges::count_if(trials, is_settled);
    if (std::exchange(shown, settled) != settled) {
      question.program.progress(
          fmt::format("Trials: {} of {} launches done", settled, trials.size()));
    }
    using enum Rerunner::Progress;
    const auto is_running = [](const Trial& trial) { return trial.state == TrialState::running; };
    return settled == std::ssize(trials) || std::ranges::any_of(trials, has_spoiled) ? done
           : std::ranges::any_of(trials, is_running)                                 ? held_up
                                                                                     : running;
  });
  bool was_cut_short = rerunner.interruption() != 0;
  for (std::size_t index = 0; index < trials.size(); ++index) {
    const Trial& trial = trials[index];
    if (is_settled(trial) || (rerunner.interruption() == 0 && trial.state != TrialState::waiting)) {
      take_outcome(board, trial, pending[index]);
      was_cut_short |= !is_settled(trial);
    }
  }
  if (was_cut_short || std::ranges::all_of(trials, is_settled)) {
    return std::nullopt;
  }
  for (const auto& [plan, probe] : pending) {
    if (probe->results.empty() && probe->obstacle.empty()) {
      probe->obstacle = "The second run of the program did not launch it with the same sizes";
    }
  }
  return status;
}

}  // namespace

std::optional<int> try_plans(std::span<Plan> plans, const TuneQuestion& question,
                             Rerunner& rerunner, int first_status) {
  constexpr int most_runs = 8;
  for (int run = 1; run <= most_runs && rerunner.interruption() == 0; ++run) {
    std::vector<Pending> pending;
    for (Plan& plan : plans) {
      if (run > most_runs / 2) {
        withdraw_leads(plan);
      }
      for (Probe& probe : plan.probes) {
        if (probe.results.empty() && probe.obstacle.empty()) {
          run < most_runs
              ? pending.push_back({&plan, &probe})
              : static_cast<void>(probe.obstacle =
                                      "Too many other trials faulted; name it with --kernel");
        }
      }
    }
    if (pending.empty()) {
      break;
    }
    if (const std::optional<int> status = run_trials_once(pending, question, rerunner);
        status && status != first_status) {
      return status;
    }
  }
  return std::nullopt;
}

}  // namespace smfit::tuning

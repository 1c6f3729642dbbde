#include "tune/reruns.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "kernels/names.hpp"
#include "support/closeness.hpp"

namespace smfit::tuning {
namespace {

using recorder::Board;
using recorder::Entrant;
using recorder::Trial;
using recorder::TrialState;

struct Pending {
  Plan* plan = nullptr;
  Site* site = nullptr;
};

recorder::Shape shape_of(const Launch& launch) {
  const auto extents = [](const Dim3& dims) {
    return recorder::Extents{static_cast<std::uint32_t>(dims.x), static_cast<std::uint32_t>(dims.y),
                             static_cast<std::uint32_t>(dims.z)};
  };
  return {extents(launch.block), extents(launch.grid.value()),
          static_cast<std::uint64_t>(launch.dynamic_shared.bytes)};
}

void post(const Pending& pending, double tolerance, Board& board, Trial& trial) {
  const auto& [plan, site] = pending;
  const ProfiledLaunch& launch = site->recorded.launch();
  std::vector<std::byte> arguments;
  for (const std::vector<std::byte>& argument : launch.arguments.value()) {
    arguments.insert(arguments.end(), argument.begin(), argument.end());
  }
  std::vector<recorder::Slice<char>> variables;
  std::ranges::transform(plan->variables, std::back_inserter(variables),
                         [&](const std::string& name) { return board.store(name); });
  std::vector<Entrant> entrants{{shape_of(site->launches[0])}};
  for (const Change& change : plan->changes) {
    entrants.push_back({shape_of(site->launches.at(entrants.size())),
                        change.bound ? board.store(*change.bound->cubin) : recorder::Slice<char>{},
                        change.is_withdrawn});
  }
  trial.kernel = board.store(site->recorded.kernel.name);
  trial.gpu = board.store(launch.gpu_name);
  trial.arguments = board.store(arguments);
  trial.argument_mask = board.store(site->argument_mask);
  trial.variables = board.store(variables);
  trial.entrants = board.store(entrants);
  if (trial.entrants.count == 0) {
    throw InputError("the kernels to try are too large together; name fewer with --kernel");
  }
  trial.tolerance = plan->computes_reals ? tolerance : 0;
  constexpr double least_limit_s = 20;
  constexpr double slowest_ratio = 100;
  trial.limit_s = least_limit_s + slowest_ratio * site->recorded.time_us() / 1e6 /
                                      static_cast<double>(launch.launches);
  // The first launches often find zeros, or a search that has hardly begun.
  trial.launches_to_pass = std::min<std::int64_t>(site->recorded.exact_count / 2, 16);
}

bool has_spoiled(const Trial& trial) {
  return trial.state == TrialState::faulted ||
         (trial.state == TrialState::running && trial.process != 0 && kill(trial.process, 0) != 0);
}

/// Each fault costs a run of the program, and what is unproved is the likeliest to have one.
void withdraw_unproved(Plan& plan) {
  for (Change& change : plan.changes) {
    change.is_withdrawn |= change.proposal.same_result != SameResult::same;
  }
}

/// Returns whether the trial ended its process.
bool take_outcome(Board& board, const Trial& trial, const Pending& pending) {
  const auto& [plan, site] = pending;
  if (trial.state == TrialState::done && trial.comparing != cuda::Comparing::done) {
    site->obstacle = why_not_compared(trial.comparing);
  } else if (trial.state == TrialState::done) {
    std::ranges::transform(board[trial.entrants], std::back_inserter(site->results),
                           &Entrant::result);
  } else if (trial.state == TrialState::waiting) {
    return false;
  } else if (trial.turn > 0 && !plan->changes.at(trial.turn - 1).is_withdrawn) {
    Change& culprit = plan->changes[trial.turn - 1];
    culprit.has_faulted = culprit.is_withdrawn = true;
    withdraw_unproved(*plan);
  } else {
    site->obstacle =
        trial.state == TrialState::faulted
            ? fmt::format("Its own launch could not be run again: {:.199}", trial.error.data())
            : "Its own launch did not end when it was run again";
  }
  return trial.state != TrialState::done;
}

/// Returns whether a trial ended the program early.
bool run_once(const std::vector<Pending>& pending, const TuneQuestion& question, Runner& runner,
              std::string_view heading) {
  Session session;
  Board& board = session.board;
  const std::span<Trial> trials = board[board.trials = board.allocate<Trial>(pending.size())];
  for (std::size_t index = 0; index < trials.size(); ++index) {
    post(pending[index], question.tolerance.value_or(usual_tolerance), board, trials[index]);
  }
  const int discarded = open("/dev/null", O_WRONLY | O_CLOEXEC);
  std::ptrdiff_t shown = -1;
  const auto watch = [&] {
    const std::ptrdiff_t done = std::ranges::count(
        trials, TrialState::done, [](const Trial& trial) { return trial.state.load(); });
    if (std::exchange(shown, done) != done) {
      question.program.progress(
          fmt::format("{}: {} of {} launches tried", heading, done, trials.size()));
    }
    return std::ranges::any_of(trials, has_spoiled);
  };
  const int status =
      session.run(runner, {question.program.command, {}, discarded, discarded, watch});
  close(discarded);
  bool was_cut_short = false;
  for (std::size_t index = 0; index < trials.size(); ++index) {
    if (runner.interruption() == 0 || trials[index].state == TrialState::done) {
      was_cut_short |= take_outcome(board, trials[index], pending[index]);
    }
  }
  for (const auto& [plan, site] : pending) {
    if (!was_cut_short && site->results.empty() && site->obstacle.empty() &&
        runner.interruption() == 0) {
      site->obstacle = "The second run of the program did not launch it with the same sizes" +
                       (status == 0 ? "" : ", and " + describe_status(status));
    }
  }
  return was_cut_short;
}

}  // namespace

void try_plans(std::span<Plan* const> plans, const TuneQuestion& question, Runner& runner) {
  constexpr int most_runs = 8;
  bool was_cut_short = false;
  for (int run = 1; run <= most_runs && runner.interruption() == 0; ++run) {
    std::vector<Pending> pending;
    for (Plan* plan : plans) {
      if (run > most_runs / 2) {
        withdraw_unproved(*plan);
      }
      for (Site& site : plan->sites) {
        if (site.results.empty() && site.obstacle.empty()) {
          run < most_runs
              ? pending.push_back({plan, &site})
              : static_cast<void>(site.obstacle =
                                      "Too many other trials faulted; name it with --kernel");
        }
      }
    }
    // A program that was killed may have left its files half-written.
    if (pending.empty() && !was_cut_short) {
      return;
    }
    was_cut_short =
        run_once(pending, question, runner, fmt::format("Run {} of the program", run + 1));
  }
}

}  // namespace smfit::tuning

#include "tune/offer.hpp"

#include <chrono>
#include <cmath>

#include <fmt/format.h>

#include "kernels/names.hpp"
#include "model/geometry.hpp"
#include "support/text.hpp"

namespace smfit::tuning {
namespace {

// docs/tune.md states these.
constexpr std::size_t most_ranges = 8;
constexpr std::chrono::seconds checking_limit{30};
/// Less than this is not worth an edit, and may not outlast it.
constexpr double least_offered_gain = 0.02;

using Deadline = std::chrono::steady_clock::time_point;

/// All of a plan's launches with one grid. The printed lines cannot tell them apart.
struct GridTally {
  Dim3 grid;
  std::vector<const GridUse*> uses;
  double time_us = 0;
  Saving saving;
  bool is_probed = false;
  bool has_failed = false;
  bool is_taken = false;
};

const Probe* nearest_probe(const Plan& plan, const GridUse& use) {
  const Probe* nearest = nullptr;
  const auto distance = [&](const Probe& probe) {
    const Dim3& grid = probe.recorded->launch().grid;
    return std::pair(grid != use.grid,
                     std::abs(std::log(real_volume(grid) / real_volume(use.grid))));
  };
  for (const Probe& probe : plan.probes) {
    if (probe.kernel == use.kernel &&
        (nearest == nullptr || distance(probe) < distance(*nearest))) {
      nearest = &probe;
    }
  }
  return nearest;
}

void widen(std::optional<GridRange>& hull, const Dim3& grid) {
  hull = {per_axis(hull ? hull->least : grid, grid, detail::least<std::int64_t>),
          per_axis(hull ? hull->most : grid, grid, [](auto a, auto b) { return std::max(a, b); })};
}

/// Takes the grids at which it was timed and won, and those between them.
std::vector<GridTally> tallies_of(const Plan& plan, std::size_t index) {
  const Change& change = plan.changes[index];
  std::map<std::array<std::int64_t, 3>, GridTally> by_grid;
  for (const GridUse& use : plan.uses) {
    GridTally& tally =
        by_grid.try_emplace({use.grid.z, use.grid.y, use.grid.x}, use.grid).first->second;
    tally.uses.push_back(&use);
    tally.time_us += use.time_us;
    const Probe* const probe = nearest_probe(plan, use);
    if (const std::optional<Saving> saving = saving_in(plan, index, use)) {
      tally.saving.likely_us += saving->likely_us;
      tally.saving.least_us += saving->least_us;
      tally.is_probed |= probe->recorded->launch().grid == use.grid;
    } else {
      // A kernel that could not be tried at all is left to the checker and the whole run.
      tally.has_failed |= probe != nullptr && (change.bound || !probe->results.empty());
    }
  }
  std::optional<GridRange> timed;
  for (const auto& [key, tally] : by_grid) {
    if (tally.is_probed && !tally.has_failed && tally.saving.likely_us > 0) {
      widen(timed, tally.grid);
    }
  }
  std::vector<GridTally> tallies;
  for (auto& [key, tally] : by_grid) {
    tally.is_taken = change.bound || (timed && timed->holds(change.reshaping, tally.grid) &&
                                      !tally.has_failed && tally.saving.likely_us >= 0);
    tallies.push_back(std::move(tally));
  }
  return tallies;
}

/// 0 unless it is clear.
double saved_us_of(const std::vector<GridTally>& tallies) {
  Saving saving;
  double time_us = 0;
  for (const GridTally& tally : tallies) {
    if (tally.is_taken && tally.has_failed) {
      return 0;
    }
    saving.likely_us += tally.is_taken ? tally.saving.likely_us : 0;
    saving.least_us += tally.is_taken ? tally.saving.least_us : 0;
    time_us += tally.is_taken ? tally.time_us : 0;
  }
  return saving.least_us > 0 && saving.likely_us > least_offered_gain * time_us ? saving.likely_us
                                                                                : 0;
}

/// Gives a change its range: the grids that it has won, less those that the checker does not pass.
class RangeFinder {
 public:
  RangeFinder(Plan& plan, std::size_t index, const std::function<bool()>& goes_on)
      : offer_{&plan, index, {plan.changes[index].reshaping}},
        reshaping_(plan.changes[index].reshaping),
        tallies_(tallies_of(plan, index)),
        goes_on_(goes_on) {}

  Offer find() && {
    if (!offer_.change().bound) {
      std::vector<GridTally*> by_time;
      std::ranges::transform(tallies_, std::back_inserter(by_time),
                             [](GridTally& one) { return &one; });
      std::ranges::stable_sort(by_time, std::greater{}, &GridTally::time_us);
      std::ranges::for_each(
          by_time, [&](GridTally* tally) { tally->is_taken = tally->is_taken && passes(*tally); });
      add_ranges();
    }
    offer_.expected_saved_us = saved_us_of(tallies_);
    return std::move(offer_);
  }

 private:
  bool narrow(const std::string& why) {
    offer_.why_narrowed = offer_.why_narrowed.empty() ? why : offer_.why_narrowed;
    return false;
  }

  /// Any kernel of the plan may come to the site with this grid.
  [[nodiscard]] bool is_proved_at(const Dim3& grid) const {
    return std::ranges::all_of(offer_.plan->kernels, [&](ProgramKernel* kernel) {
      Recorded there = *std::ranges::find(offer_.plan->uses, kernel, &GridUse::kernel)->launches[0];
      there.kernel.profile->grid = grid;
      return kernel->keeps_threads(there, reshaping_);
    });
  }

  bool passes(const GridTally& tally) {
    const bool is_proved = is_proved_at(tally.grid);
    for (const GridUse* const use : tally.uses) {
      const std::string launch =
          fmt::format("{} at a grid of {}", inspect::kernel_label(use->kernel->compiled()),
                      text::dims(tally.grid));
      for (const Recorded* const recorded : use->launches) {
        if (!reshaping_.takes(recorded->shape()) ||
            (is_proved && use->kernel->keeps_threads(*recorded, reshaping_))) {
          continue;
        }
        if (recorded->unlike_count > 0) {
          return narrow(
              launch +
              " has more sets of arguments than are recorded, so not all could be checked");
        }
        if (std::chrono::steady_clock::now() > deadline_ || !goes_on_()) {
          return narrow(fmt::format("{} was not reached in {} s of checking", launch,
                                    checking_limit.count()));
        }
        if (use->kernel->check(*recorded, reshaping_(recorded->shape())) != SameResult::same) {
          return narrow(launch + " was not shown to give the same result");
        }
      }
    }
    return true;
  }

  void add_ranges() {
    std::optional<GridRange> proved;
    for (const GridTally& tally : tallies_) {
      if (tally.is_taken && is_proved_at(tally.grid)) {
        widen(proved, tally.grid);
        proved->is_proved = true;
      }
    }
    const auto is_in_proved = [&](const GridTally& tally) {
      return proved && proved->holds(reshaping_, tally.grid);
    };
    if (std::ranges::any_of(
            tallies_, [&](const GridTally& one) { return !one.is_taken && is_in_proved(one); })) {
      proved.reset();
    }
    // Each with what it saves. The tallies are in the order of z, y and x.
    std::vector<std::pair<GridRange, double>> runs;
    for (const GridTally& tally : tallies_) {
      if (!tally.is_taken || is_in_proved(tally)) {
        continue;
      }
      const GridRange own{tally.grid, tally.grid, is_proved_at(tally.grid)};
      if (runs.empty() ||
          runs.back().first.most != Dim3{tally.grid.x - 1, tally.grid.y, tally.grid.z}) {
        runs.emplace_back(own, 0);
      }
      runs.back().first.most = tally.grid;
      runs.back().first.is_proved &= own.is_proved;
      runs.back().second += tally.saving.likely_us;
    }
    std::vector<GridRange>& ranges = offer_.rule.ranges;
    proved ? ranges.push_back(*proved) : void();
    std::ranges::stable_sort(runs, std::greater{}, [](const auto& run) { return run.second; });
    for (const auto& [range, saved_us] : runs) {
      ranges.size() < most_ranges ? ranges.push_back(range)
                                  : static_cast<void>(narrow(fmt::format(
                                        "the lines list at most {} ranges of grids", most_ranges)));
    }
    for (GridTally& tally : tallies_) {
      tally.is_taken &= std::ranges::any_of(
          ranges, [&](const GridRange& range) { return range.holds(reshaping_, tally.grid); });
    }
  }

  Offer offer_;
  const Reshaping& reshaping_;
  std::vector<GridTally> tallies_;
  const std::function<bool()>& goes_on_;
  Deadline deadline_ = std::chrono::steady_clock::now() + checking_limit;
};

}  // namespace

std::optional<Saving> saving_in(const Plan& plan, std::size_t change, const GridUse& use) {
  const Probe* const probe = nearest_probe(plan, use);
  if (probe == nullptr || probe->results.empty() || !probe->results[change + 1].has_run ||
      probe->results[change + 1].same_output != true) {
    return std::nullopt;
  }
  const cuda::TrialResult& old = probe->results[0];
  const cuda::TrialResult& own = probe->results[change + 1];
  double launches = 0;
  for (const Recorded* const one : use.launches) {
    launches += one->launch().captured && one->time_us() > 0
                    ? static_cast<double>(one->launch().launches)
                    : one->time_us() / std::max(old.time_us, 1e-3);
  }
  return Saving{launches * (old.time_us - own.time_us), launches * (old.low_us - own.high_us)};
}

std::optional<Offer> best_offer(Plan& plan, const std::function<bool()>& goes_on) {
  constexpr int most_tries = 4;
  std::multimap<double, std::size_t, std::greater<>> by_saving;
  for (std::size_t index = 0; index < plan.changes.size(); ++index) {
    const bool has_differed = std::ranges::any_of(plan.probes, [&](const Probe& probe) {
      return !probe.results.empty() && probe.results[index + 1].same_output == false;
    });
    if (plan.changes[index].lead_of == nullptr && !plan.changes[index].has_faulted &&
        !has_differed) {
      by_saving.emplace(saved_us_of(tallies_of(plan, index)), index);
    }
  }
  std::optional<Offer> best;
  int tries = 0;
  for (const auto& [hoped_us, index] : by_saving) {
    if (hoped_us > (best ? best->expected_saved_us : 0) && ++tries <= most_tries) {
      Offer offer = RangeFinder(plan, index, goes_on).find();
      if (!best || offer.expected_saved_us > best->expected_saved_us) {
        best = std::move(offer);
      }
    }
  }
  if (best && best->expected_saved_us == 0) {
    best->why_dropped = {NoteCode::launch_kept, Severity::info,
                         fmt::format("A block of {} was faster in trials, but {}",
                                     text::dims(best->rule.reshaping.block), best->why_narrowed)};
  }
  return best;
}

bool is_checked_for(const Offer& offer, std::span<const Recorded> launches) {
  const Deadline deadline = std::chrono::steady_clock::now() + checking_limit;
  return offer.change().bound || std::ranges::all_of(launches, [&](const Recorded& recorded) {
           const std::optional<LaunchShape> shape = offer.rule(recorded.shape());
           return !shape || std::ranges::all_of(offer.plan->kernels, [&](ProgramKernel* kernel) {
             return !kernel->is_kernel_of(recorded) ||
                    (offer.rule.is_proved_at(recorded.launch().grid) &&
                     kernel->keeps_threads(recorded, offer.rule.reshaping)) ||
                    (std::chrono::steady_clock::now() < deadline &&
                     kernel->check(recorded, *shape) == SameResult::same);
           });
         });
}

}  // namespace smfit::tuning

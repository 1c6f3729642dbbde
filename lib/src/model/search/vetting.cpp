#include "model/search/vetting.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include <fmt/format.h>

#include "model/geometry.hpp"
#include "model/requests.hpp"
#include "support/text.hpp"

namespace smfit::search {
namespace {

constexpr int most_turned_down = 16;
constexpr std::int64_t steps_per_launch = 45'000'000;

bool is_power_of_two(const Dim3& block) {
  return std::has_single_bit(static_cast<std::uint64_t>(volume(block)));
}

double ratio_of(std::int64_t a, std::int64_t b) {
  return static_cast<double>(std::max(a, b)) / static_cast<double>(std::min(a, b));
}

/// Lower is better.
using Rank = std::tuple<std::int64_t, std::int64_t, double>;

/// Hands out proposals best first, and moves on from those like the ones already tried.
class Queue {
 public:
  template <class RankOf>
  Queue(const std::vector<Proposal>& proposals, const RankOf& rank_of) {
    for (const Proposal& proposal : proposals) {
      entries_.push_back({rank_of(proposal), proposal});
    }
  }

  [[nodiscard]] std::optional<Proposal> take() {
    if (entries_.empty()) {
      return std::nullopt;
    }
    const auto best = std::ranges::min_element(entries_, {}, [](const Entry& entry) {
      Rank rank = entry.rank;
      std::get<double>(rank) *= entry.penalty;
      return rank;
    });
    const Proposal taken = best->proposal;
    entries_.erase(best);
    return taken;
  }

  /// One grid for a block is enough, and one shape for a size nearly so.
  void note_offered(const Dim3& offered) {
    std::erase_if(entries_,
                  [&](const Entry& entry) { return entry.proposal.launch.block == offered; });
    for (Entry& entry : entries_) {
      entry.penalty = std::max(entry.penalty,
                               volume(entry.proposal.launch.block) == volume(offered) ? 1.02 : 1);
    }
  }

  /// A list to be timed spreads out over the usual blocks, as the model may be far off.
  void spread_from(const Proposal& offered) {
    const Launch& taken = offered.launch;
    for (Entry& entry : entries_) {
      const Launch& launch = entry.proposal.launch;
      const double distance = ratio_of(volume(launch.block), volume(taken.block)) *
                              ratio_of(launch.block.x, taken.block.x) *
                              (entry.proposal.waves == offered.waves ? 1 : 2);
      entry.penalty *= (1 + 0.8 / distance) * (is_power_of_two(launch.block) ? 1 : 1.08);
    }
  }

  /// What made one block wrong likely does the same to those of its size or its width.
  void note_turned_down(const Dim3& failed) {
    for (Entry& entry : entries_) {
      const Dim3& block = entry.proposal.launch.block;
      const std::array likenesses{volume(block) == volume(failed), block.x == failed.x,
                                  !is_power_of_two(block) && !is_power_of_two(failed)};
      entry.penalty *= std::pow(1.3, std::ranges::count(likenesses, true));
    }
  }

 private:
  struct Entry {
    Rank rank;
    Proposal proposal;
    double penalty = 1;
  };
  std::vector<Entry> entries_;
};

class Vetter {
 public:
  explicit Vetter(Subject& subject) : subject_(subject), request_(subject.request) {}

  Vetted vet() && {
    const std::optional<Launch>& old = request_.old_launch;
    if (old) {
      add_old(*old);
    }
    if (!old || subject_.checker) {
      offer_from(Breadth::usual);
    }
    if (subject_.checker && !old && found_.offered.empty()) {
      offer_from(Breadth::wide);
    }
    if (found_.offered.empty() && fallback_) {
      found_.offered = {fallback_->first};
      found_.doubt = fallback_->second;
    }
    for (Proposal& proposal : found_.offered) {
      proposal.verdict = found_.doubt.empty() ? proposal.verdict : Verdict::unknown;
    }
    put_in_order();
    return std::move(found_);
  }

 private:
  /// Beside an old launch, the model's error counts against any other.
  [[nodiscard]] Rank rank_of(const Proposal& proposal) const {
    const std::int64_t threads =
        request_.objective == Objective::time ? 0 : volume(proposal.launch.block);
    const bool has_rival = old_ && old_->blocks_per_sm > 0 && !proposal.is_old;
    return {-threads * proposal.blocks_per_sm, -threads,
            has_rival ? old_->cost.total() / sure_gain(*old_, proposal) : proposal.cost.total()};
  }

  void add_old(const Launch& launch) {
    Proposal& old = found_.offered.emplace_back(subject_.weigh(launch));
    old.is_old = true;
    old.same_result = SameResult::same;
    old.verdict = old.blocks_per_sm == 0 ? Verdict::wrong : Verdict::unknown;
    if (subject_.checker) {
      subject_.checker->ration(steps_per_launch);
      old.verdict = subject_.checker->judge(launch).plain_verdict();
    }
    old_ = old;
  }

  void offer_from(Breadth breadth) {
    const std::vector<Proposal> proposals = propose(subject_, breadth);
    found_.weighed.insert(found_.weighed.end(), proposals.begin(), proposals.end());
    Queue queue(proposals, [&](const Proposal& proposal) { return rank_of(proposal); });
    // The old launch must not use up the place of one that is clearly faster.
    const auto wanted =
        static_cast<std::size_t>(std::max(request_.max_candidates, request_.old_launch ? 2 : 1));
    for (double failures = 0; found_.offered.size() < wanted && failures < most_turned_down;) {
      std::optional<Proposal> next = queue.take();
      if (!next) {
        break;
      }
      const Launch proposed = next->launch;
      if (request_.old_launch && proposed.block == request_.old_launch->block &&
          proposed.grid == request_.old_launch->grid) {
        continue;
      }
      const std::vector<Fault> plain =
          found_.turned_down > 0 ? subject_.plain_faults(proposed) : std::vector<Fault>();
      if (plain.empty() ? !subject_.checker || passes(*next) : turn_down(*next, plain, "")) {
        offer(*next, queue);
      } else {
        failures += plain.empty() ? 1 : 0.25;
        queue.note_turned_down(proposed.block);
        std::erase_if(found_.weighed, [&](const Proposal& one) {
          return one.launch.block == proposed.block && one.launch.grid == proposed.grid;
        });
      }
      if (subject_.checker && subject_.checker->is_exhausted() &&
          (request_.old_launch || !found_.offered.empty())) {
        break;
      }
    }
  }

  void offer(const Proposal& proposal, Queue& queue) {
    found_.offered.push_back(proposal);
    request_.diverse ? queue.spread_from(proposal) : queue.note_offered(proposal.launch.block);
    if (subject_.checker && found_.offered.size() == 1 && found_.doubt.empty()) {
      look_for_doubt(proposal);
    }
  }

  bool turn_down(const Proposal& proposal, const std::vector<Fault>& faults,
                 const std::string& why) {
    if (found_.turned_down++ == 0 ||
        (found_.faults.empty() && !faults.empty() && !request_.old_launch)) {
      found_.objection = faults.empty() ? why : faults[0].message;
      found_.objected_block = proposal.launch.block;
      found_.faults = faults;
    }
    return false;
  }

  bool passes(Proposal& proposal) {
    checking::Checker& checker = *subject_.checker;
    checker.ration(steps_per_launch);
    const Launch& reference = request_.old_launch      ? *request_.old_launch
                              : found_.offered.empty() ? proposal.launch
                                                       : found_.offered[0].launch;
    checker.relate(reference, proposal.launch);
    const int waves = proposal.waves;
    proposal = subject_.weigh(subject_.completed(proposal.launch));
    proposal.waves = waves;
    if (request_.old_launch) {
      const ResultComparison comparison = checker.compare(reference, proposal.launch);
      proposal.verdict = checker.judge(proposal.launch).plain_verdict();
      proposal.same_result = comparison.result;
      if (constexpr std::size_t most_unproved = 4;
          comparison.result == SameResult::unknown && found_.unproved.size() < most_unproved &&
          checker.judge(proposal.launch).is_safe_to_run()) {
        found_.unproved.push_back(proposal);
      }
      return comparison.result == SameResult::same ||
             turn_down(proposal, checker.judge(proposal.launch).faults, comparison.reason);
    }
    const checking::Judgement& judged = checker.judge(proposal.launch);
    proposal.verdict = judged.verdict;
    const bool is_worse =
        judged.verdict == Verdict::unknown && !found_.offered.empty() && found_.doubt.empty();
    // Among blocks that are wrong, one that merely outlasts the checker is no likelier to be right.
    const bool is_suspect =
        judged.suspects_fault ||
        (judged.verdict == Verdict::unknown && !found_.faults.empty() && checker.is_exhausted());
    if (judged.verdict == Verdict::wrong || is_suspect || is_worse) {
      if (judged.verdict == Verdict::unknown && !fallback_) {
        fallback_ = {proposal, judged.reason};
      }
      return turn_down(proposal, judged.faults,
                       judged.problems.empty() ? judged.reason : judged.problems[0].message);
    }
    if (found_.doubt.empty()) {
      found_.doubt = judged.reason;
      return compare_with_first(proposal.launch);
    }
    return true;
  }

  /// Returns false if the checker's budget ran out first, after it had compared others.
  bool compare_with_first(const Launch& launch) {
    if (found_.offered.empty() || !found_.doubt.empty()) {
      return true;
    }
    const Launch& first = found_.offered[0].launch;
    const ResultComparison comparison = subject_.checker->compare(first, launch);
    found_.depends_on_block = comparison.result == SameResult::differs;
    if (comparison.result == SameResult::unknown && has_compared_ &&
        subject_.checker->is_exhausted()) {
      return false;
    }
    has_compared_ = true;
    if (comparison.result != SameResult::same) {
      found_.doubt = fmt::format(
          "Blocks of {} and {} show no fault, but {}. {}", text::dims(first.block),
          text::dims(launch.block),
          found_.depends_on_block ? "give different results" : "were not shown to give one result",
          comparison.reason);
    }
    return true;
  }

  /// Those to be offered may be too alike to show that the block matters, so unlike ones are tried.
  void look_for_doubt(const Proposal& first) {
    checking::Checker& checker = *subject_.checker;
    const Dim3& block = first.launch.block;
    if (!subject_.mapping.divides(block) && subject_.mapping.is_sized) {
      found_.doubt =
          "It does not check its bounds, and no block divides the problem, so some threads reach "
          "past the end";
    } else if (subject_.mapping.is_guesswork && !request_.grid) {
      found_.doubt =
          "It takes tiles along one axis, and how far a block reaches along another was not found";
    }
    for (std::size_t axis = 0; axis < 3; ++axis) {
      for (const std::int64_t extent : {along(block, axis) / 2, along(block, axis) * 2}) {
        Dim3 other = block;
        along(other, axis) = extent;
        const bool is_read = request_.code.analysis->indexing.block_axes.at(axis).is_used;
        const std::vector<Proposal> proposals = is_read && extent > 0 && found_.doubt.empty() &&
                                                        !request_.block &&
                                                        subject_.mapping.divides(other)
                                                    ? subject_.proposals_at(other)
                                                    : std::vector<Proposal>();
        if (proposals.empty()) {
          continue;
        }
        checker.ration(steps_per_launch);
        checker.relate(first.launch, proposals[0].launch);
        const Launch launch = subject_.completed(proposals[0].launch);
        if (const checking::Judgement& judged = checker.judge(launch);
            judged.verdict == Verdict::wrong || judged.suspects_fault) {
          turn_down(proposals[0], judged.faults, judged.reason);
        } else {
          compare_with_first(launch);
        }
      }
    }
  }

  void put_in_order() {
    std::vector<Proposal>& offered = found_.offered;
    std::ranges::stable_sort(offered, {}, [&](const Proposal& proposal) {
      const bool will_do = proposal.verdict != Verdict::wrong &&
                           meets_constraints(request_, proposal.launch.block) &&
                           (!request_.grid || request_.grid == proposal.launch.grid);
      return std::pair(proposal.is_old && !will_do, rank_of(proposal));
    });
  }

  Subject& subject_;
  const Request& request_;
  Vetted found_;
  std::optional<Proposal> old_;
  bool has_compared_ = false;
  std::optional<std::pair<Proposal, std::string>>
      fallback_;  ///< the first with a fault that is only suspected
};

}  // namespace

Vetted vet(Subject& subject) {
  return Vetter(subject).vet();
}

std::optional<Launch> cure_for(Subject& subject, const Launch& launch) {
  checking::Checker& checker = subject.checker.value();
  const checking::Judgement& wrong = checker.judge(launch);
  const bool was_refused = !wrong.problems.empty();
  // A refused launch says what was meant, unless its grid is too small as well.
  const bool is_pattern = was_refused && !checker.would_leave_work_undone(launch);
  subject.request.cooperative |=
      wrong.waits_for_grid &&
      reads_register(subject.request.code.analysis->program, ptx::grid_workspace);
  for (const Breadth breadth : {Breadth::usual, Breadth::wide}) {
    std::vector<Proposal> proposals = subject.proposals_at(launch.block);
    std::ranges::copy(propose(subject, breadth), std::back_inserter(proposals));
    Queue queue(proposals, [&](const Proposal& proposal) {
      const Dim3& block = proposal.launch.block;
      return Rank{0, 0,
                  ratio_of(volume(block), volume(launch.block)) *
                      std::sqrt(ratio_of(block.x, launch.block.x)) *
                      (is_power_of_two(block) || block == launch.block ? 1 : 1.6)};
    });
    for (int tries = 0; tries < most_turned_down / 2 && !checker.is_exhausted(); ++tries) {
      const std::optional<Proposal> next = queue.take();
      if (!next) {
        break;
      }
      checker.ration(steps_per_launch / 3);
      Launch cured = subject.completed(next->launch);
      // Where the proposed grid is a guess, the author's own is likelier, if it will do.
      if (Launch own = cured; subject.mapping.is_guesswork && !was_refused) {
        own.grid = launch.grid;
        cured = checker.judge(own).verdict == Verdict::ok ? own : cured;
      }
      const checking::Judgement& judged = checker.judge(cured);
      if (is_pattern ? judged.verdict != Verdict::wrong && !judged.suspects_fault &&
                           checker.compare(launch, cured).result != SameResult::differs
                     : judged.verdict == Verdict::ok && !checker.drops_faulty_work(launch, cured)) {
        return cured;
      }
      queue.note_turned_down(cured.block);
    }
  }
  return std::nullopt;
}

}  // namespace smfit::search

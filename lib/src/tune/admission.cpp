#include "tune/admission.hpp"

#include <utility>

#include <fmt/format.h>

#include "support/text.hpp"
#include "tune/same_results.hpp"
#include "tune/same_text.hpp"

namespace smfit::tuning {
namespace {

using Batch = std::vector<Offer*>;

constexpr int most_timings = 3;

/// Of runs that are alike. Whatever disturbs a run makes it longer, so the least time is the
/// truest.
class RunTimes {
 public:
  void add(const WholeRun& run) {
    gpu_us_.insert(run.gpu_time_us());
    wall_us_.insert(run.wall_us);
    const std::span<const recorder::PostedRule> rules = run.board()[run.board().rules];
    rule_us_.resize(std::max(rules.size(), rule_us_.size()));
    for (std::size_t index = 0; index < rules.size(); ++index) {
      rule_us_[index].insert(rules[index].time_us);
    }
  }

  [[nodiscard]] double gpu_us() const { return *gpu_us_.begin(); }
  [[nodiscard]] double wall_us() const { return *wall_us_.begin(); }
  [[nodiscard]] double rule_us(std::size_t index) const { return *rule_us_.at(index).begin(); }
  /// Between the two fastest.
  [[nodiscard]] double spread_us() const {
    return gpu_us_.size() < 2 ? 0 : *std::next(gpu_us_.begin()) - gpu_us();
  }

 private:
  std::multiset<double> gpu_us_;
  std::multiset<double> wall_us_;
  std::vector<std::multiset<double>> rule_us_;
};

class Admission {
 public:
  Admission(std::span<Offer> offers, const WholeRun& first, std::span<ProgramKernel> kernels,
            const TuneQuestion& question, Rerunner& rerunner)
      : offers_(offers),
        first_(first),
        question_(question),
        rerunner_(rerunner),
        tolerance_(question.tolerance.value_or(usual_tolerance)),
        comparer_(first, kernels, tolerance_) {
    plain_times_.add(first);
  }

  void decide(TuneAnswer& answer) && {
    Batch batch;
    std::ranges::for_each(
        offers_, [&](Offer& offer) { offer.why_dropped ? void() : batch.push_back(&offer); });
    std::ranges::stable_sort(batch, std::greater{}, &Offer::expected_saved_us);
    admit(batch);
    time_quietly();
    // What the program writes past the C library is not put back, so a plain run has the last word.
    if (!ends_plainly_ && !is_over()) {
      run_plainly();
    }
    if (failure_) {
      answer.notes.push_back(*failure_);
      accepted_.clear();
    }
    for (Offer* const offer : batch) {
      if (std::ranges::count(accepted_, offer) > 0) {
        offer->tuned.before_us = plain_times_.rule_us(index_of(*offer));
        offer->tuned.after_us = accepted_times_->rule_us(index_of(*offer));
      } else if (!offer->why_dropped) {
        drop(*offer, failure_ ? "no whole run could confirm it"
                              : "smfit was interrupted before a whole run could confirm it");
      }
    }
    report(answer);
  }

 private:
  [[nodiscard]] std::size_t index_of(const Offer& offer) const {
    return static_cast<std::size_t>(&offer - offers_.data());
  }
  [[nodiscard]] bool is_over() { return failure_ || rerunner_.interruption() != 0; }

  static void drop(Offer& offer, const std::string& why) {
    const Change& change = offer.change();
    offer.why_dropped = {
        NoteCode::change_dropped, Severity::info,
        fmt::format("{} was faster in trials, but {}",
                    change.bound ? change.bound->declaration
                                 : "A block of " + text::dims(change.reshaping.block),
                    why)};
  }

  enum class Watching { closely, quietly };

  WholeRun run_with(const Batch& applied, Watching watching = Watching::closely) {
    question_.program.progress(applied.empty() ? "A whole run, as it is"
                                               : "A whole run, with " +
                                                     text::count(std::ssize(applied), "change"));
    WholeRun run;
    recorder::Board& board = run.board();
    board.is_quiet = watching == Watching::quietly;
    board.keeps_device_memory = first_.board().keeps_device_memory;
    const auto rules = board[board.rules = board.allocate<recorder::PostedRule>(offers_.size())];
    for (const Offer& offer : offers_) {
      if (offer.why_dropped) {
        continue;
      }
      std::vector<recorder::Build> builds;
      std::ranges::transform(
          offer.plan->kernels, std::back_inserter(builds), [&](ProgramKernel* kernel) {
            return post_build(board, kernel->compiled().name, offer.change().code_for(*kernel));
          });
      recorder::PostedRule& rule = rules[index_of(offer)];
      rule.builds = board.store(builds);
      rule.reshaping = offer.rule.reshaping;
      rule.ranges = board.store(offer.rule.ranges);
      rule.is_applied = std::ranges::count(applied, &offer) > 0;
    }
    rerunner_.run_unseen(run, first_.status);
    ends_plainly_ = applied.empty();
    return run;
  }

  void run_plainly() {
    constexpr std::size_t most_kept = 3;  // each holds up to a GiB
    WholeRun run = run_with({});
    if (rerunner_.interruption() != 0) {
      return;
    }
    if (run.status != first_.status) {
      failure_ = {NoteCode::program_failed, Severity::warning,
                  fmt::format("No change is offered, as the program does not end the same way each "
                              "time. A later run with nothing changed {}",
                              run.ending)};
    } else if (!run.rejection.empty()) {
      failure_ = {NoteCode::program_failed, Severity::warning,
                  "No change is offered, as even with nothing changed " + run.rejection};
    } else {
      plain_times_.add(run);
      plain_.size() < most_kept ? plain_.push_back(std::move(run)) : void();
    }
  }

  [[nodiscard]] std::string result_difference(const WholeRun& run, const Batch& applied) {
    const Likeness likeness = comparer_.compare_data(plain_, run);
    varying_count_ = likeness.varying_count;
    // With the same bits from the GPU the host computes the same, so other numbers are only times.
    const bool may_differ =
        !likeness.is_identical || std::ranges::any_of(applied, [](const Offer* offer) {
          return std::ranges::any_of(offer->plan->kernels, [](ProgramKernel* kernel) {
            return kernel->code().analysis && kernel->stores().prints;
          });
        });
    std::vector<const Texts*> texts;
    std::ranges::transform(plain_, std::back_inserter(texts),
                           [](const WholeRun& one) { return &one.texts; });
    for (const auto& entry : *texts.at(0)) {
      const auto has_it = [&](const Texts* other) { return other->contains(entry.first); };
      if (!has_it(&run.texts) && std::ranges::all_of(texts, has_it)) {
        return entry.first + " is not written";
      }
    }
    return !likeness.difference.empty()
               ? likeness.difference
               : text_difference(texts, run.texts,
                                 may_differ ? std::optional(tolerance_) : std::nullopt);
  }

  /// Empty if the run is right.
  [[nodiscard]] std::string why_wrong(const WholeRun& run, const Batch& applied) {
    if (run.status != first_.status) {
      return "with it the program " + run.ending;
    }
    if (!question_.verify_command.empty() || !run.rejection.empty()) {
      return run.rejection.empty() ? "" : "with it " + run.rejection;
    }
    std::string difference = result_difference(run, applied);
    // Another plain run may show that the program varies so by itself.
    if (!difference.empty() && plain_.size() < 2) {
      run_plainly();
      difference = result_difference(run, applied);
    }
    return difference.empty() ? ""
                              : fmt::format(
                                    "it changed the results of a whole run: {}. --verify lets your "
                                    "own test decide",
                                    difference);
  }

  /// Returns whether any was dropped.
  template <class WhyOf>
  bool drop_each(Batch& batch, const WhyOf& why_of) {
    return std::erase_if(batch, [&](Offer* offer) {
             const std::string why = why_of(*offer);
             why.empty() ? void() : drop(*offer, why);
             return !why.empty();
           }) > 0;
  }

  [[nodiscard]] std::string why_unchecked(Offer& offer, const WholeRun& run,
                                          std::span<const Recorded> launches) const {
    const recorder::PostedRule& rule = run.board()[run.board().rules][index_of(offer)];
    offer.tuned.count = rule.launches;
    offer.tuned.is_in_graph = rule.is_in_graph;
    return rule.refused_launches > 0 ? "in a whole run the GPU refused a launch with it"
           : rule.is_in_graph && run.board().reads_graph_nodes
               ? "the program reads its graphs' nodes, and may make other launches of them"
           : rule.unrecorded_launches > 0 || !is_checked_for(offer, launches)
               ? "in a whole run it also changed launches that could not be checked"
               : "";
  }

  [[nodiscard]] std::string why_not_faster(const Offer& offer, const RunTimes& times) const {
    constexpr double least_gain = 1.01;
    const double before_us = plain_times_.rule_us(index_of(offer));
    const double after_us = times.rule_us(index_of(offer));
    return after_us * least_gain < before_us
               ? ""
               : fmt::format(
                     "not in a whole run, where those launches took {} with it and {} without",
                     text::duration(after_us), text::duration(before_us));
  }

  /// Over those that have been accepted.
  struct Gain {
    double whole_us = 0;
    double own_us = 0;  ///< in the launches that are changed
    double noise_us = 0;

    /// Less than half of it is lost again to other work, or to overlap.
    [[nodiscard]] bool carries_over() const {
      return whole_us > 0 && whole_us + noise_us >= own_us / 2;
    }
  };

  [[nodiscard]] Gain gain_of(const Batch& batch, const RunTimes& times) const {
    Gain gain{accepted_times_.value_or(plain_times_).gpu_us() - times.gpu_us(), 0,
              plain_times_.spread_us()};
    // Those in one graph all show its gain.
    double graph_us = 0;
    for (const Offer* const offer : batch) {
      const double own_us =
          plain_times_.rule_us(index_of(*offer)) - times.rule_us(index_of(*offer));
      offer->tuned.is_in_graph ? graph_us = std::max(graph_us, own_us) : gain.own_us += own_us;
    }
    gain.own_us += graph_us;
    return gain;
  }

  [[nodiscard]] bool is_unclear(const Batch& batch, const RunTimes& times) const {
    const Gain gain = gain_of(batch, times);
    return gain.whole_us <= gain.noise_us || !gain.carries_over() ||
           std::ranges::any_of(
               batch, [&](const Offer* offer) { return !why_not_faster(*offer, times).empty(); });
  }

  /// Runs them together with those that have been accepted. If that fails, each half has a turn.
  void admit(Batch batch) {
    Batch applied = accepted_;
    applied.insert(applied.end(), batch.begin(), batch.end());
    RunTimes times;
    std::string why;
    for (int timing = 0;
         why.empty() && (timing == 0 || (timing < most_timings && is_unclear(batch, times)));
         ++timing) {
      if (batch.empty() || is_over()) {
        return;
      }
      const WholeRun run = run_with(applied);
      if ((plain_.empty() || timing > 0) && !is_over()) {
        run_plainly();
      }
      const std::vector<Recorded> launches = run.session->launches();
      if (is_over() ||
          drop_each(batch, [&](Offer& offer) { return why_unchecked(offer, run, launches); })) {
        return admit(batch);
      }
      why = why_wrong(run, applied);
      times.add(run);
    }
    if (is_over() || (why.empty() && drop_each(batch, [&](const Offer& offer) {
                        return why_not_faster(offer, times);
                      }))) {
      return admit(batch);
    }
    const Gain gain = gain_of(batch, times);
    if (why.empty() &&
        (gain.carries_over() || (batch.size() == 1 && gain.whole_us > gain.noise_us))) {
      accepted_ = applied;
      accepted_times_ = times;
      accepted_varying_count_ = varying_count_;
    } else if (batch.size() == 1) {
      drop(*batch[0],
           !why.empty()
               ? why
               : fmt::format(
                     "a whole run was not clearly faster: {} of GPU time with it, and {} without",
                     text::duration(times.gpu_us()),
                     text::duration(times.gpu_us() + gain.whole_us)));
    } else {
      const auto middle = batch.begin() + std::ssize(batch) / 2;
      admit({batch.begin(), middle});
      admit({middle, batch.end()});
    }
  }

  /// Where streams overlap, the runs so far were slowed by being watched, and not all alike.
  void time_quietly() {
    if (accepted_.empty() || !first_.board().saw_streams_overlap) {
      return;
    }
    RunTimes& before = quiet_times_.emplace().first;
    RunTimes& after = quiet_times_->second;
    constexpr double clear_ratio = 1.1;
    for (int timing = 0; timing < most_timings && !is_over() &&
                         (timing == 0 || before.gpu_us() < clear_ratio * after.gpu_us());
         ++timing) {
      for (RunTimes* const times : {&after, &before}) {
        const WholeRun run = run_with(times == &after ? accepted_ : Batch{}, Watching::quietly);
        times->add(run);
        if (!is_over() && (run.status != first_.status || !run.rejection.empty())) {
          failure_ = {NoteCode::program_failed, Severity::warning,
                      "No change is offered, as in a last run for the time " +
                          (run.rejection.empty() ? "the program " + run.ending : run.rejection)};
        }
      }
    }
    if (is_over()) {
      accepted_.clear();
      quiet_times_.reset();
    }
  }

  void report(TuneAnswer& answer) {
    const double own_us = accepted_.empty() ? 0 : gain_of(accepted_, *accepted_times_).own_us;
    if (quiet_times_) {
      std::tie(plain_times_, accepted_times_) = *quiet_times_;
    }
    answer.gpu_time_us = plain_times_.gpu_us();
    answer.wall_us = plain_times_.wall_us();
    // A later plain run may have been faster than those that they were weighed against.
    if (!accepted_.empty() && (accepted_times_->gpu_us() >= answer.gpu_time_us || own_us <= 0)) {
      std::ranges::for_each(std::exchange(accepted_, {}),
                            [](Offer* offer) { drop(*offer, "a whole run was no faster"); });
    }
    if (accepted_.empty()) {
      return;
    }
    // Whatever else was faster in that run may be luck.
    answer.saved_us = std::min(answer.gpu_time_us - accepted_times_->gpu_us(), own_us);
    answer.after_us = answer.gpu_time_us - answer.saved_us;
    answer.wall_after_us = accepted_times_->wall_us();
    if (answer.saved_us <= plain_times_.spread_us()) {
      answer.notes.push_back({NoteCode::within_noise, Severity::warning,
                              fmt::format("The changed launches are faster, but two plain runs "
                                          "differ by {}, which is more than is saved",
                                          text::duration(plain_times_.spread_us()))});
    }
    if (quiet_times_) {
      answer.notes.push_back(
          {NoteCode::streams_overlap, Severity::info,
           "The program's streams overlap, and timing each launch disturbs that. The total is from "
           "runs with no such timing, so it can be less than each change's own times suggest"});
    }
    const recorder::Board& board = first_.board();
    std::vector<std::string> gaps;
    if (accepted_varying_count_ > 0) {
      gaps.push_back(fmt::format(
          "{} of its {} vary from one plain run to the next", text::number(accepted_varying_count_),
          text::count(static_cast<std::int64_t>(board.result_count), "result")));
    }
    if (board.dropped_results > 0) {
      gaps.push_back(fmt::format("{} views of its buffers were past the limits on what is kept",
                                 text::number(board.dropped_results)));
    }
    if (board.unwatched_copy.count > 0) {
      gaps.push_back(
          fmt::format("what it reads back by {} was compared only in samples of device memory",
                      first_.board().text(board.unwatched_copy)));
    }
    if (!gaps.empty() && question_.verify_command.empty()) {
      answer.notes.push_back({NoteCode::outputs_not_compared, Severity::warning,
                              fmt::format("The whole run could not be compared in full: {}. "
                                          "--verify lets your own test decide",
                                          text::list(gaps, "and"))});
    }
  }

  std::span<Offer> offers_;
  const WholeRun& first_;
  const TuneQuestion& question_;
  Rerunner& rerunner_;
  double tolerance_;
  ResultComparer comparer_;

  std::vector<WholeRun> plain_;  ///< after the first
  RunTimes plain_times_;
  Batch accepted_;
  std::optional<RunTimes> accepted_times_;
  std::optional<std::pair<RunTimes, RunTimes>> quiet_times_;  ///< without and with the accepted
  std::int64_t varying_count_ = 0;                            ///< in the latest comparison
  std::int64_t accepted_varying_count_ = 0;
  std::optional<Note> failure_;  ///< of a plain run
  bool ends_plainly_ = false;
};

}  // namespace

void admit_offers(std::span<Offer> offers, const WholeRun& first, std::span<ProgramKernel> kernels,
                  const TuneQuestion& question, Rerunner& rerunner, TuneAnswer& answer) {
  Admission(offers, first, kernels, question, rerunner).decide(answer);
}

}  // namespace smfit::tuning

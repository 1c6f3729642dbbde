// The checker against what a GPU did with other people's kernels.
//   bench_check PTX_FOLDER TRIALS.jsonl [PATTERN]
#include <algorithm>
#include <map>

#include <fmt/format.h>
#include <sys/resource.h>

#include <smfit/check.hpp>

#include "benchmarks/real/kernels.hpp"
#include "model/geometry.hpp"
#include "support/text.hpp"

namespace smfit::bench {
namespace {

class Score {
 public:
  void add(const RealKernel& kernel) {
    const Launch& own = kernel.query.launch;
    const Check first = timed(kernel.query, {}, own_times_ms_);
    const std::string label = fmt::format("{} {:.40}", kernel.program, kernel.name);
    ++tallies_["Authors' launches"][name(first.verdict)];
    if (first.verdict == Verdict::ok) {
      ++tallies_["Those that are ok"][name(first.basis)];
      fmt::print("author ok, {}: {}\n", name(first.basis), label);
      print_sizes(kernel.query, label);
    }
    if (constexpr double slow_ms = 2500; own_times_ms_.back() > slow_ms) {
      fmt::print("slow: {}: {:.0f} ms\n", label, own_times_ms_.back());
    }
    if (first.verdict != Verdict::ok) {
      fmt::print("author {}: {}: {}\n", name(first.verdict), label, why(first));
    }
    Query query = kernel.query;
    for (const Trial& trial : kernel.trials) {
      if (trial.min_blocks) {
        continue;
      }
      query.launch = trial.launch;
      const Check found = timed(query, own, trial_times_ms_);
      const SameResult result = found.comparison->result;
      if (constexpr double slow_ms = 2500; trial_times_ms_.back() > slow_ms) {
        fmt::print("slow: {} at {}/{}: {:.0f} ms\n", label, text::dims(trial.launch.block),
                   text::dims(*trial.launch.grid), trial_times_ms_.back());
      }
      const bool has_enough = fits_within(threads_of(own), threads_of(trial.launch));
      ++tallies_[!trial.is_same ? "Trials that differed, faulted or hung"
                 : has_enough   ? "Trials that were the same, with as many threads on each axis"
                                : "Trials that were the same, with fewer"][name(result)];
      if (result != (trial.is_same ? SameResult::same : SameResult::differs)) {
        fmt::print("{} called {}: {} {}/{} to {}/{}: {}\n",
                   !trial.is_same ? "bad"
                   : has_enough   ? "same"
                                  : "fewer",
                   name(result), label, text::dims(own.block), text::dims(*own.grid),
                   text::dims(trial.launch.block), text::dims(*trial.launch.grid),
                   found.verdict == Verdict::wrong ? why(found) : found.comparison->reason);
      }
    }
  }

  void print() const {
    for (const auto& [group, counts] : tallies_) {
      double all = 0;
      std::ranges::for_each(counts, [&](const auto& entry) { all += entry.second; });
      fmt::print("{} ({}):", group, all);
      for (const auto& [answer, count] : counts) {
        fmt::print("  {} {} ({:.1f}%)", answer, count, 100 * count / all);
      }
      fmt::print("\n");
    }
    fmt::print("A right launch, with other sizes: {}\n", times_text(sized_times_ms_));
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    fmt::print("One launch: {}\nAgainst another: {}\nMost memory: {} MB\n",
               times_text(own_times_ms_), times_text(trial_times_ms_), usage.ru_maxrss / 1000);
  }

 private:
  static Dim3 threads_of(const Launch& launch) {
    return per_axis(launch.block, *launch.grid, detail::capped_product);
  }

  static std::string why(const Check& found) {
    return !found.problems.empty() ? found.problems[0].message
           : !found.faults.empty() ? fmt::format("{} (line {})", found.faults[0].message,
                                                 found.faults[0].line.value_or(0))
                                   : found.reason;
  }

  void print_sizes(const Query& query, const std::string& label) {
    const Check found = with_time_ms(sized_times_ms_, [&] { return check(device_, query); });
    for (const SizeMultiple& one : found.size_multiples) {
      fmt::print("multiple: {}: argument {}, of {}: {}\n", label, one.argument + 1, one.multiple,
                 one.fault.message);
    }
    for (const SizeLimit& one : found.size_limits) {
      fmt::print("limit: {}: argument {}, {}: {}\n", label, one.argument + 1, one.largest,
                 one.fault ? one.fault->message : name(one.cause));
    }
  }

  Check timed(const Query& query, const std::optional<Launch>& old,
              std::vector<double>& times_ms) const {
    return with_time_ms(times_ms, [&] { return check(device_, query, old, OtherSizes::left_out); });
  }

  Device device_ = DeviceDatabase().get("h100");
  std::map<std::string_view, std::map<std::string_view, int>> tallies_;
  std::vector<double> own_times_ms_;
  std::vector<double> trial_times_ms_;
  std::vector<double> sized_times_ms_;
};

}  // namespace
}  // namespace smfit::bench

int main(int argc, char** argv) {
  return smfit::bench::score_kernels<smfit::bench::Score>({argv, argv + argc});
}

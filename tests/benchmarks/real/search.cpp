// What `recommend` offers for other people's kernels, against what a GPU did with them.
//   bench_search PTX_FOLDER TRIALS.jsonl [PATTERN]
#include <map>

#include <fmt/format.h>

#include <smfit/check.hpp>

#include "benchmarks/real/kernels.hpp"
#include "model/requests.hpp"
#include "model/search/subject.hpp"
#include "support/text.hpp"

namespace smfit::bench {
namespace {

class SearchScore {
 public:
  void add(const RealKernel& kernel) {
    Request request = request_for(kernel.query);
    if (request.code.analysis && request.code.analysis->program.has_dynamic_shared()) {
      request.dynamic_shared = {};
    }
    request.old_launch = kernel.query.launch;
    const Recommendation with_old = timed(kernel, request, old_times_ms_);
    ++counts_["kernels"];
    counts_["with the author's launch: kernels with another candidate"] +=
        with_old.candidates.size() > 1 ? 1 : 0;
    for (const Candidate& candidate : with_old.candidates) {
      if (!candidate.is_old) {
        ++counts_["with the author's launch: candidates " + outcome_of(kernel, candidate, false)];
      }
    }

    request.work = Work{problem_of(request)};
    request.old_launch.reset();
    const Recommendation alone = timed(kernel, request, alone_times_ms_);
    const bool warns = std::ranges::count(alone.notes, NoteCode::result_per_block, &Note::code) > 0;
    counts_["with the problem alone: kernels with an ok candidate"] +=
        !alone.candidates.empty() && alone.candidates[0].verdict == Verdict::ok ? 1 : 0;
    for (const Candidate& candidate : alone.candidates) {
      if (candidate.verdict == Verdict::ok) {
        ++counts_["with the problem alone: ok candidates " +
                  (warns ? "under a note on the host code" : outcome_of(kernel, candidate, true))];
      }
    }
  }

  void print() const {
    for (const auto& [what, count] : counts_) {
      fmt::print("{}: {}\n", what, count);
    }
    fmt::print("Time with the author's launch: {}\nWith the problem alone: {}\n",
               times_text(old_times_ms_), times_text(alone_times_ms_));
  }

 private:
  /// The elements that the author's launch has work for.
  [[nodiscard]] Dim3 problem_of(const Request& request) const {
    const search::Subject subject(device_, request);
    std::array<std::int64_t, 3> extents{};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const MappedAxis& mapped = subject.mapping.axes.at(axis);
      const ptx::GridAxis indexed = request.code.analysis
                                        ? request.code.analysis->indexing.grid_axes.at(axis)
                                        : ptx::GridAxis{};
      extents.at(axis) =
          std::max<std::int64_t>(mapped.extent * std::max(indexed.tile, indexed.items_per_thread) /
                                     (indexed.is_by_warps && indexed.block_axis ? warp_size : 1),
                                 1);
    }
    return {extents[0], extents[1], extents[2]};
  }

  /// By the GPU if it ran that very launch, and else, if `asks_checker`, by the checker.
  [[nodiscard]] std::string outcome_of(const RealKernel& kernel, const Candidate& candidate,
                                       bool asks_checker) const {
    Query query = kernel.query;
    query.launch = {candidate.block, candidate.grid, {candidate.dynamic_shared_bytes}};
    const auto trial = std::ranges::find_if(kernel.trials, [&](const Trial& one) {
      return !one.min_blocks && one.launch.block == candidate.block &&
             one.launch.grid == candidate.grid &&
             one.launch.dynamic_shared.bytes <= candidate.dynamic_shared_bytes;
    });
    std::string outcome =
        trial != kernel.trials.end() ? (trial->is_same ? "same on the GPU" : "differs on the GPU")
        : !asks_checker
            ? "not run"
            : fmt::format("{} by the checker",
                          name(check(device_, query, kernel.query.launch).comparison->result));
    if (outcome.starts_with("differs") || outcome.starts_with("unknown")) {
      fmt::print("{}: {} {:.40} {}/{} to {}/{}\n", outcome, kernel.program, kernel.name,
                 text::dims(kernel.query.launch.block), text::dims(*kernel.query.launch.grid),
                 text::dims(candidate.block), text::dims(*candidate.grid));
    }
    return outcome;
  }

  Recommendation timed(const RealKernel& kernel, const Request& request,
                       std::vector<double>& times_ms) const {
    Recommendation found = with_time_ms(times_ms, [&] { return recommend(device_, request); });
    if (constexpr double slow_ms = 4000; times_ms.back() > slow_ms) {
      fmt::print("slow: {} {:.40}: {:.0f} ms\n", kernel.program, kernel.name, times_ms.back());
    }
    return found;
  }

  Device device_ = DeviceDatabase().get("h100");
  std::map<std::string, int> counts_;
  std::vector<double> old_times_ms_;
  std::vector<double> alone_times_ms_;
};

}  // namespace
}  // namespace smfit::bench

int main(int argc, char** argv) {
  return smfit::bench::score_kernels<smfit::bench::SearchScore>({argv, argv + argc});
}

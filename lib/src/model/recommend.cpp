#include <algorithm>
#include <cmath>
#include <tuple>

#include <fmt/format.h>

#include <smfit/recommend.hpp>

#include "model/input_checks.hpp"
#include "model/requests.hpp"
#include "model/rules.hpp"
#include "model/search/code_notes.hpp"
#include "model/search/reasons.hpp"
#include "support/text.hpp"

namespace smfit {
namespace {

using search::Proposal;

double least_time(const search::Vetted& vetted) {
  double least = HUGE_VAL;
  for (const auto* list : {&vetted.offered, &vetted.weighed}) {
    for (const Proposal& proposal : *list) {
      // One that was not checked is no measure for those that were.
      const bool counts =
          proposal.blocks_per_sm > 0 && (list == &vetted.offered || vetted.turned_down == 0);
      least = counts ? std::min(least, proposal.cost.total()) : least;
    }
  }
  return least;
}

Candidate candidate_of(const search::Subject& subject, const Proposal& proposal, double least) {
  const Request& request = subject.request;
  const Launch& launch = proposal.launch;
  const bool loops = uses_resident_grid(request) || (subject.mapping.loops && !request.grid);
  const bool has_grid =
      uses_resident_grid(request) && !proposal.is_old
          ? subject.device.sm_count.has_value()
          : request.work || request.grid || request.old_launch || (loops && proposal.resident_grid);
  const std::int64_t bytes = total_bytes(launch.dynamic_shared, volume(launch.block));
  return {.block = launch.block,
          .grid = has_grid ? launch.grid : std::nullopt,
          .resident_grid = subject.checker && proposal.resident_grid != launch.grid
                               ? std::nullopt
                               : proposal.resident_grid,
          .dynamic_shared_bytes = bytes,
          .blocks_per_sm = proposal.blocks_per_sm,
          .occupancy =
              occupancy(subject.device.architecture, request.kernel, volume(launch.block), bytes)
                  .fraction(),
          .relative_time = proposal.blocks_per_sm > 0 ? proposal.cost.total() / least : 1,
          .verdict = proposal.verdict,
          .same_result = proposal.same_result,
          .is_old = proposal.is_old};
}

/// The launches of one GPU, to be matched with another's. With code, a few that were checked.
std::vector<Candidate> all_candidates(const Target& target) {
  Request request = checked_request(target.device, target.request);
  request.max_candidates = request.code.analysis ? 12 : 1;
  search::Subject subject(target.device, request);
  const search::Vetted vetted = search::vet(subject);
  std::vector<Candidate> candidates;
  for (const Proposal& proposal :
       subject.checker || request.old_launch ? vetted.offered : vetted.weighed) {
    candidates.push_back(candidate_of(subject, proposal, least_time(vetted)));
    if (proposal.is_old) {
      break;  // the rest are not clearly faster
    }
  }
  return candidates;
}

/// Narrows `shared` to what also holds for `other`, the same block on another GPU.
void narrow(Candidate& shared, const Candidate& other) {
  const auto fewer_blocks = [](const std::optional<Dim3>& a, const std::optional<Dim3>& b) {
    return !a || !b ? std::nullopt : std::optional(volume(*b) < volume(*a) ? *b : *a);
  };
  const bool are_resident =
      shared.grid == shared.resident_grid && other.grid == other.resident_grid;
  shared.resident_grid = fewer_blocks(shared.resident_grid, other.resident_grid);
  if (are_resident) {
    shared.grid = shared.resident_grid;
  } else if (other.grid && shared.grid && other.grid->x < shared.grid->x) {
    shared.grid = other.grid;  // folded for the GPU with the tighter limit
  }
  shared.dynamic_shared_bytes = std::max(shared.dynamic_shared_bytes, other.dynamic_shared_bytes);
  shared.blocks_per_sm = std::min(shared.blocks_per_sm, other.blocks_per_sm);
  shared.occupancy = std::min(shared.occupancy, other.occupancy);
  shared.relative_time = std::max(shared.relative_time, other.relative_time);
  shared.verdict = shared.verdict == other.verdict ? shared.verdict : Verdict::unknown;
}

}  // namespace

Recommendation recommend(const Device& device, const Request& request) {
  search::Subject subject(device, checked_request(device, request));
  const Request& asked = subject.request;
  const search::Vetted vetted = search::vet(subject);
  const double least = least_time(vetted);
  Recommendation result{.doubt = vetted.doubt,
                        .depends_on_block = vetted.depends_on_block,
                        .cooperative = asked.cooperative};
  for (const Proposal& proposal : vetted.offered) {
    if (std::ssize(result.candidates) < asked.max_candidates || proposal.is_old) {
      result.candidates.push_back(candidate_of(subject, proposal, least));
      result.candidates.back().reason = result.candidates.size() == 1
                                            ? deciding_reason(subject, vetted)
                                            : drawback(asked, proposal, vetted.offered[0]);
    }
  }
  for (const Proposal& proposal : vetted.turned_down == 0 ? vetted.weighed : vetted.offered) {
    result.estimates.push_back({proposal.launch.block, proposal.cost.total() / least});
  }
  if (vetted.offered.empty()) {
    result.problems = obstacles(subject, vetted);
    result.faults = vetted.faults;
  } else if (subject.checker) {
    result.faults =
        asked.old_launch ? subject.checker->judge(*asked.old_launch).faults : std::vector<Fault>();
    add_recommendation_notes(subject, vetted, result.notes);
    result.grid_formula = asked.work || asked.grid || asked.old_launch ? "" : grid_formula(subject);
  }
  search::add_notes(subject, result.candidates, result.notes);
  return result;
}

std::optional<Candidate> detail::recommend_for_all(const Target* targets, std::size_t count) {
  std::vector<Candidate> shared = count > 0 ? all_candidates(*targets) : std::vector<Candidate>();
  for (const Target& target : std::span(targets, count).subspan(count > 0 ? 1 : 0)) {
    std::vector<Candidate> kept;
    for (const Candidate& here : all_candidates(target)) {
      const auto same = std::ranges::find_if(shared, [&](const Candidate& one) {
        return one.block == here.block && one.is_old == here.is_old;
      });
      if (same != shared.end()) {
        narrow(kept.emplace_back(*same), here);
      }
    }
    shared = std::move(kept);
  }
  // One GPU's grid can break another's limits, or its build's cluster, or its build's code.
  for (const Target& target : std::span(targets, count)) {
    search::Subject subject(target.device, checked_request(target.device, target.request));
    std::erase_if(shared, [&](const Candidate& candidate) {
      Launch launch = query_of(subject.request, candidate.block, candidate.grid).launch;
      launch.dynamic_shared = {candidate.dynamic_shared_bytes};
      const std::optional<Launch>& old = subject.request.old_launch;
      return !find_problems(target.device, {subject.request.kernel, launch}).empty() ||
             (subject.checker && launch.grid && !candidate.is_old &&
              (old ? subject.checker->compare(*old, launch).result != SameResult::same
                   : subject.checker->judge(launch).verdict == Verdict::wrong));
    });
  }
  if (shared.empty()) {
    return std::nullopt;
  }
  const bool by_time = targets->request.objective == Objective::time;
  Candidate best = std::ranges::min(shared, {}, [&](const Candidate& candidate) {
    return std::tuple(by_time ? 0 : -candidate.occupancy, by_time ? 0 : -volume(candidate.block),
                      candidate.relative_time);
  });
  if (!by_time) {
    best.reason = "the highest occupancy that every GPU reaches";
  } else if (best.relative_time < 1.005) {
    best.reason = "as good as each GPU's own best";
  } else {
    best.reason = fmt::format("expected within {} of each GPU's own best",
                              text::percent(best.relative_time - 1));
  }
  return best;
}

}  // namespace smfit

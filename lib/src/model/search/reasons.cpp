#include "model/search/reasons.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "model/advice.hpp"
#include "model/geometry.hpp"
#include "model/notes.hpp"
#include "model/repair.hpp"
#include "model/report.hpp"
#include "model/requests.hpp"
#include "model/rules.hpp"
#include "support/text.hpp"

namespace smfit::search {
namespace {

/// What `query` would say against taking the candidate's figures at face value.
void add_launch_caveats(const Device& device, const Request& request, const Candidate& first,
                        std::vector<Note>& notes) {
  const bool has_fixed_cover = request.grid && request.work && !request.code.analysis;
  const bool has_preference = request.kernel.carveout_percent != default_carveout ||
                              request.kernel.cache_preference != CachePreference::none;
  if (!has_fixed_cover && !has_preference && !request.cluster && request.kernel.barriers <= 1) {
    return;
  }
  using enum NoteCode;
  constexpr std::array caveats{residency_differs, residency_unmeasured, cluster_layout_typical,
                               cluster_upper_bound, cluster_unused_sms};
  for (const Note& note : report_on(device, query_of(request, first.block, first.grid)).notes) {
    if (std::ranges::count(caveats, note.code) > 0 ||
        (has_fixed_cover && note.code == incomplete_coverage)) {
      notes.push_back(note);
    }
  }
}

std::string why_keep(const Subject& subject, const Vetted& vetted) {
  if (!subject.checker) {
    return "without the kernel's code, no other launch can be shown to give the same result";
  }
  if (vetted.offered[0].verdict == Verdict::wrong && vetted.offered[0].blocks_per_sm > 0) {
    const Request& request = subject.request;
    const Launch& launch = vetted.offered[0].launch;
    Subject mended(subject.device, Query{request.kernel, launch, request.work, request.code});
    const std::optional<Launch> cure = cure_for(mended, launch);
    return cure ? fmt::format("it has a fault. {}, which passes the check",
                              describe_cure(launch, *cure))
                : "it has a fault, and no launch near it passes the check";
  }
  if (vetted.offered.size() > 1) {
    return "no launch with the same result should be clearly faster; only a run can tell: `smfit "
           "tune`";
  }
  return vetted.turned_down == 0
             ? "the code seems to fix its block and grid"
             : fmt::format(
                   "no other launch was shown to give the same result. At a block of {}: {}",
                   text::dims(vetted.objected_block), vetted.objection);
}

}  // namespace

std::string deciding_reason(const Subject& subject, const Vetted& vetted) {
  const Request& request = subject.request;
  const Proposal& first = vetted.offered.at(0);
  if (first.is_old) {
    return why_keep(subject, vetted);
  }
  if (const auto old = std::ranges::find_if(vetted.offered, &Proposal::is_old);
      old != vetted.offered.end()) {
    return old->verdict == Verdict::wrong || old->cost.total() < first.cost.total()
               ? "it gives the same result as yours is meant to, and meets the constraints"
               : fmt::format("it gives the same result, and yours should take {:.2f}x as long ({})",
                             old->cost.total() / first.cost.total(),
                             drawback(request, *old, first));
  }
  if (request.block) {
    return "the block that the kernel is compiled for";
  }
  if (request.objective == Objective::occupancy) {
    return "the largest block with the most resident threads, as the occupancy API chooses";
  }
  if (vetted.turned_down > 0 && vetted.offered.size() == 1 && vetted.doubt.empty() &&
      (request.max_candidates > 1 || vetted.weighed.size() == 1)) {
    return fmt::format("of the blocks tried, only this has no fault. At {}: {}",
                       text::dims(vetted.objected_block), vetted.objection);
  }
  const std::vector<Proposal>& all = vetted.turned_down == 0 ? vetted.weighed : vetted.offered;
  const std::int64_t threads = volume(first.launch.block);
  const auto best_where = [&](const auto& is_rival) {
    const Proposal* best = nullptr;
    for (const Proposal& entry : all) {
      best = is_rival(entry.launch.block) &&
                     (best == nullptr || entry.cost.total() < best->cost.total())
                 ? &entry
                 : best;
    }
    return best;
  };
  const auto loss = [&](const Proposal& rival) {
    return fmt::format("block {} would take {:.2f}x as long ({})", text::dims(rival.launch.block),
                       rival.cost.total() / first.cost.total(), drawback(request, rival, first));
  };
  constexpr double clear_loss = 1.1;
  constexpr double least_loss = 1.01;
  const Proposal* usual = best_where([](const Dim3& block) { return block == Dim3{warp_size, 8}; });
  if (usual != nullptr && usual->cost.total() >= clear_loss * first.cost.total()) {
    return "the usual " + loss(*usual);
  }
  std::vector<std::string> losses;
  for (const Proposal* rival :
       {best_where([&](const Dim3& block) { return 2 * volume(block) <= threads; }),
        best_where([&](const Dim3& block) { return volume(block) >= 2 * threads; })}) {
    if (rival != nullptr && rival->cost.total() >= least_loss * first.cost.total()) {
      losses.push_back(loss(*rival));
    }
  }
  if (losses.empty()) {
    return all.size() == 1 ? "the only block that meets the constraints"
                           : "a near tie: the block's size matters little here";
  }
  return losses.size() == 1 ? losses[0] : losses[0] + ", and " + losses[1];
}

std::string drawback(const Request& request, const Proposal& entry, const Proposal& first) {
  if (request.objective == Objective::occupancy) {
    return "no more resident threads than the first";
  }
  if (entry.verdict == Verdict::wrong) {
    return "it is wrong";
  }
  using timing::Cost;
  const Cost& cost = entry.cost;
  const Cost& first_cost = first.cost;
  using Cause = std::pair<double Cost::*, std::string_view>;
  static constexpr std::array<Cause, 7> causes{{
      {&Cost::imbalance, "more work lands on the busiest SM or scheduler"},
      {&Cost::dispatch, "more blocks to dispatch"},
      {&Cost::drain, "larger blocks free their slots later"},
      {&Cost::latency, "fewer resident warps to hide latency"},
      {&Cost::padding, "more threads do no useful work"},
      {&Cost::locality, "its shape reads memory less well"},
      {&Cost::atomics, "more atomics queue at one address"},
  }};
  const auto excess = [&](const Cause& cause) {
    return cost.*cause.first / first_cost.*cause.first;
  };
  const Cause& chief = *std::ranges::max_element(causes, {}, excess);
  if (cost.total() < 0.995 * first_cost.total()) {
    return "perhaps faster, but within the model's error";
  }
  return std::string(cost.total() > 1.005 * first_cost.total() ? chief.second
                                                               : "as good as the first");
}

std::vector<Problem> obstacles(const Subject& subject, const Vetted& vetted) {
  const Device& device = subject.device;
  const Request& request = subject.request;
  const std::optional<Dim3> only_block = volume(subject.mapping.fixed_block) > 0
                                             ? std::optional(subject.mapping.fixed_block)
                                             : std::nullopt;
  // If not even one warp launches, that says more than the constraints do.
  const Dim3 block = request.block.value_or(only_block.value_or(Dim3{warp_size}));
  Query query = query_of(request, block, request.grid);
  query.work.reset();
  std::vector<Problem> problems = report_on(device, query).problems;
  if (!problems.empty()) {
    return problems;
  }
  if (only_block && !meets_constraints(request, *only_block)) {
    return {{ProblemCode::no_candidate,
             fmt::format(
                 "The code seems written for a block of {}, which does not meet the constraints",
                 text::dims(*only_block)),
             "Drop the constraints on the block"}};
  }
  if (vetted.turned_down > 0) {
    return {{ProblemCode::no_candidate,
             fmt::format("Every launch that was tried is wrong, such as that with a block of {}{}",
                         text::dims(vetted.objected_block),
                         vetted.faults.empty() ? ": " + vetted.objection : ""),
             request.grid ? "Leave the grid free, or give the kernel a grid-stride loop"
             : uses_resident_grid(request) && !subject.mapping.loops
                 ? "Give the kernel a grid-stride loop"
                 : "Change the kernel, or the problem"}};
  }
  Request looping = request;
  looping.grid_stride = true;
  looping.code = {};
  if (Subject unbounded(device, looping);
      request.work && !propose(unbounded, Breadth::usual).empty()) {
    const Dim3& limit = device.architecture.max_grid;
    const Dim3& size = request.work.value().size;
    return {{ProblemCode::grid_dimension,
             fmt::format("No block covers a problem of {} with a grid of at most {} blocks in x, "
                         "{} in y and {} in z",
                         text::dims(size), text::number(limit.x), text::number(limit.y),
                         text::number(limit.z)),
             is_flat(size)
                 ? "Use a grid-stride loop, or more items a thread"
                 : fmt::format("Take the problem flat, as {} elements, or use a grid-stride loop",
                               volume(size)),
             {CudaError::invalid_value, CudaError::invalid_configuration}}};
  }
  if (request.block) {
    return {{ProblemCode::no_candidate,
             fmt::format("The kernel is compiled for a block of exactly {}, which does not meet "
                         "the constraints",
                         text::dims(*request.block)),
             "Drop the constraints on the block, or rebuild the kernel for another"}};
  }
  return {{ProblemCode::no_candidate,
           fmt::format("No block of whole warps meets the constraints; the largest block that "
                       "launches has {} threads",
                       text::number(largest_block(device.architecture, request.kernel,
                                                  request.dynamic_shared))),
           "Relax the constraints on the block"}};
}

void add_notes(const Subject& subject, const std::vector<Candidate>& candidates,
               std::vector<Note>& notes) {
  const Device& device = subject.device;
  const Request& request = subject.request;
  const Dim3 block = candidates.empty() ? Dim3{} : candidates.front().block;
  Query query = query_of(request, block, std::nullopt);
  query.code = request.code;
  if (!candidates.empty()) {
    const std::optional<Dim3>& grid = candidates.front().grid;
    if (grid && (uses_resident_grid(request) ||
                 (request.code.analysis && grid == candidates.front().resident_grid &&
                  !request.grid && !request.old_launch))) {
      notes.push_back(
          {NoteCode::grid_stride_loop, Severity::info,
           !request.code.analysis
               ? "The grid only fills the GPU once, so the kernel must loop over the problem"
           : subject.mapping.loops
               ? "The grid fills the GPU at most once, and the kernel loops over the problem"
               : "The grid fills the GPU at most once. No loop over it was found, so it must cover "
                 "the problem"});
    } else if (grid && !request.grid && !request.code.analysis && request.work &&
               is_flat(request.work->size) && !is_flat(*grid)) {
      notes.push_back({NoteCode::folded_grid, Severity::warning,
                       "The grid is not one row, so number its blocks blockIdx.y * gridDim.x + "
                       "blockIdx.x"});
    }
    add_launch_caveats(device, request, candidates.front(), notes);
    Query launched = query_of(request, block, grid);
    launched.work.reset();
    launched.launch.dynamic_shared = {candidates.front().dynamic_shared_bytes};
    add_launch_duties(device.architecture, launched, notes);
  }
  if (!device.sm_count) {
    notes.push_back({NoteCode::sm_count_unknown, Severity::info,
                     "This device has no SM count, so the ranking takes the problem to "
                     "fill the GPU many times over; name a GPU or give the count"});
  }
  add_assumptions(device, query, notes);
  add_build_notes(request.kernel, notes);
  if (!request.code.why_not_read.empty()) {
    notes.push_back({NoteCode::code_not_read, Severity::info,
                     "The ranking rests on resources alone, and no launch was checked. " +
                         request.code.why_not_read});
  }
}

}  // namespace smfit::search

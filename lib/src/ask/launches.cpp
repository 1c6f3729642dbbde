// The questions about one kernel: query, recommend, sweep and place.
#include <algorithm>

#include "ask/asked_launch.hpp"
#include "ask/bounds.hpp"
#include "ask/kernel_source.hpp"
#include "ask/measure.hpp"
#include "model/advice.hpp"
#include "model/input_checks.hpp"
#include "model/notes.hpp"
#include "model/requests.hpp"
#include "model/rules.hpp"
#include "summary/analysis.hpp"

namespace smfit {
namespace {

Curve curve_of(const SweepQuestion& question, const KernelSource& source) {
  const SweepAxis axis = question.axis;
  const bool lacks_block = axis == SweepAxis::block && !block_for(question.block, source);
  const Query query = query_for(
      {.block = lacks_block ? Dim3{warp_size} : question.block, .non_portable_cluster = true},
      source);
  Curve curve{sweep(source.device, query, axis)};
  if (const std::int64_t value = value_on(axis, query); !lacks_block && value > 0) {
    curve.current = value;
  }
  if (std::ranges::none_of(curve.points, [](const SweepPoint& point) {
        return point.occupancy.blocks_per_sm > 0;
      })) {
    curve.problems = analyze(source.device, query).problems;
  }
  add_assumptions(source.device, query, curve.notes);
  add_build_notes(query.kernel, curve.notes);
  add_source_notes(source, curve.notes);
  std::erase_if(curve.notes, [&](const Note& note) {
    return note.code == NoteCode::sm_count_ambiguous ||
           (note.code == NoteCode::registers_not_given && axis == SweepAxis::registers);
  });
  return curve;
}

void add_old_launch(const RecommendQuestion& question, const KernelSource& source,
                    Request& request) {
  // A profile's launch was for its own problem, which options may have replaced.
  const bool is_other_problem = request.work || !question.kernel.arguments.empty() ||
                                (request.grid && !request.code.analysis);
  if (question.old_launch.is_given() || !is_other_problem) {
    request.old_launch =
        old_launch_for(question.old_launch, source, query_of(request, {}, {}).launch);
  }
  if (const std::optional<Launch>& old = request.old_launch) {
    request.cluster = request.cluster ? request.cluster : old->cluster;
    request.non_portable_cluster |= old->cluster && old->non_portable_cluster;
    request.cooperative |= old->cooperative;
  }
  // The profile's amount held for its own block, and the code sizes it for others.
  if (source.profiled && !question.kernel.dynamic_shared && request.code.analysis &&
      request.code.analysis->program.has_dynamic_shared()) {
    request.dynamic_shared = {};
  }
}

}  // namespace

QueryAnswer ask(const QueryQuestion& question, const Environment& environment) {
  QueryAnswer answer;
  for (KernelSource& source : kernel_on_each_gpu(question.gpus, question.kernel, environment)) {
    Query query = query_for(question.launch, source, code_of(source, question.kernel));
    QueryResult result{std::move(source.device), std::move(query)};
    result.report = analyze(result.device, result.query);
    add_source_notes(source, result.report.notes);
    add_thousands_note(result.device, result.query, question.kernel, result.report.notes);
    drop_settled_assumptions(result.query.code, false, result.report.notes);
    if (result.report.fixed) {
      result.fixed_arguments = query_arguments(source.base, *result.report.fixed);
    }
    if (const std::optional<Gain>& gain = result.report.cliffs.gain;
        gain && gain->registers_per_thread && !gain->futile && !is_triton(source.kernel)) {
      result.bounds_arguments = bounds_arguments(source.base, result.query);
    }
    answer.results.push_back(std::move(result));
  }
  return answer;
}

RecommendAnswer ask(const RecommendQuestion& question, const Environment& environment) {
  if (question.measure && question.gpus.names.size() > 1) {
    throw InputError("--measure runs on one GPU; give --gpu at most once");
  }
  RecommendAnswer answer;
  std::vector<Target> targets;
  const LaunchOptions& launch = question.launch;
  for (KernelSource& source : kernel_on_each_gpu(question.gpus, question.kernel, environment)) {
    Request request{
        .kernel = source.kernel,
        .dynamic_shared = source.dynamic_shared,
        .work = work_of(launch),
        .grid = launch.grid,
        .block = launch.block,
        .cluster = launch.cluster,
        .non_portable_cluster = launch.non_portable_cluster,
        .grid_stride = question.grid_stride,
        .cooperative = launch.cooperative,
        .power_of_two = question.power_of_two,
        .block_multiple = question.block_multiple,
        .block_x = question.block_x,
        .objective = question.objective,
        .max_candidates = question.measure ? most_measured_candidates : question.max_candidates,
        .diverse = question.measure,
        .code = code_of(source, question.kernel)};
    add_old_launch(question, source, request);
    request = checked_request(source.device, request);
    answer.results.push_back({source.device, request, recommend(source.device, request)});
    RecommendResult& result = answer.results.back();
    result.request.cooperative = result.recommendation.cooperative;
    if (const std::vector<Candidate>& found = result.recommendation.candidates;
        !found.empty() && found[0].verdict == Verdict::ok && found[0].grid) {
      Query first = query_of(result.request, found[0].block, found[0].grid);
      first.launch.dynamic_shared = {found[0].dynamic_shared_bytes};
      first.code = request.code;
      if (const std::optional<Note> note = faster_bound_note(source, first, environment)) {
        result.recommendation.notes.push_back(*note);
      }
    }
    add_source_notes(source, result.recommendation.notes);
    drop_settled_assumptions(request.code, true, result.recommendation.notes);
    add_thousands_note(
        source.device,
        {request.kernel, {request.block.value_or(Dim3{warp_size}), {}, request.dynamic_shared}},
        question.kernel, result.recommendation.notes);
    if (question.measure) {
      measure_candidates(source, question.gpus, environment, result);
      std::vector<Candidate>& candidates = result.recommendation.candidates;
      std::erase_if(candidates, [&, place = 0](const Candidate& candidate) mutable {
        return place++ >= std::max(question.max_candidates, 1) && !candidate.is_old;
      });
    }
    targets.push_back({source.device, request});
  }
  if (targets.size() > 1) {
    answer.for_all = recommend_for_all(targets);
  }
  return answer;
}

SweepAnswer ask(const SweepQuestion& question, const Environment& environment) {
  SweepAnswer answer{{}, question.axis};
  for (const KernelSource& source :
       kernel_on_each_gpu(question.gpus, question.kernel, environment)) {
    answer.results.push_back({source.device, curve_of(question, source)});
  }
  return answer;
}

PlaceAnswer ask(const PlaceQuestion& question, const Environment& environment) {
  PlaceAnswer answer;
  for (const KernelSource& source :
       kernel_on_each_gpu(question.gpus, question.kernel, environment)) {
    const PlaceRequest request{question.table_bytes,  question.lanes,
                               question.order,        source.kernel,
                               source.dynamic_shared, block_for(question.block, source)};
    answer.results.push_back({source.device, request, place(source.device, request)});
    add_source_notes(source, answer.results.back().placement.notes);
  }
  return answer;
}

}  // namespace smfit

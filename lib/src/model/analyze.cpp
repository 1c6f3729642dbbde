// The two questions about a launch of the user's own.
#include <algorithm>

#include <fmt/format.h>

#include <smfit/check.hpp>
#include <smfit/error.hpp>

#include "model/advice.hpp"
#include "model/check/other_sizes.hpp"
#include "model/check/wording.hpp"
#include "model/geometry.hpp"
#include "model/input_checks.hpp"
#include "model/notes.hpp"
#include "model/repair.hpp"
#include "model/report.hpp"
#include "model/requests.hpp"
#include "model/rules.hpp"
#include "model/search/code_notes.hpp"
#include "support/text.hpp"

namespace smfit {
namespace {

/// Where a longer grid is not the cure, the user still has to know which it takes, and what more.
void add_longer_grid_note(checking::Checker& checker, Launch launch, std::vector<Note>& notes) {
  launch.grid = checker.judge(launch).needed_grid;
  if (!launch.grid) {
    return;
  }
  checker.ration(checking::most_steps / 6);
  if (const checking::Judgement& longer = checker.judge(launch);
      !longer.faults.empty() && longer.reached_share == 1) {
    notes.push_back({NoteCode::incomplete_coverage, Severity::info,
                     fmt::format("The work needs a grid of {}, but that alone is no cure: {}{}",
                                 text::dims(*launch.grid), longer.faults[0].message,
                                 checking::source_suffix(longer.faults[0]))});
  }
}

/// Without the comparison and the size limits.
Check judged_by_code(search::Subject& subject, const Query& query) {
  const Launch launch = subject.with_grid(query.launch);
  checking::Checker& checker = subject.checker.value();
  checker.ration(checking::most_steps / 2);
  const checking::Judgement& judged = checker.judge(launch);
  const bool is_sized = query.launch.grid || query.work;
  Check found{is_sized ? launch : query.launch,
              judged.plain_verdict(),
              judged.basis,
              judged.faults,
              judged.problems,
              judged.reason};
  if (found.verdict != judged.verdict) {
    found.reason = is_sized
                       ? "A single block shows no fault, but the kernel's size arguments were not "
                         "given. Give them with --args, or --problem"
                       : "A single block shows no fault, but the grid is not known. Give --grid or "
                         "--problem, and --args";
  } else if (found.verdict == Verdict::ok && query.work && !subject.mapping.divides(launch.block) &&
             !checker.knows_buffer_sizes()) {
    found.verdict = Verdict::unknown;
    found.reason =
        "It does not check its bounds, and the block does not divide the problem, so some threads "
        "reach past its end. Give the buffers' sizes with --args";
  }
  if (found.verdict == Verdict::ok && query.work && !checker.takes_sizes_from_problem()) {
    if (const double share = checker.most_elements_reached(launch) / real_volume(query.work->size);
        share < 1) {
      found.verdict = Verdict::unknown;
      found.reason = fmt::format(
          "With these arguments the kernel works on at most {} of --problem, and has no fault "
          "there. Correct the one that is wrong, or leave out --problem",
          text::percent(share));
    }
  }
  if (found.verdict == Verdict::ok) {
    found.assumptions = judged.assumptions;
  } else if (found.verdict == Verdict::unknown) {
    found.basis = Basis::sampled;
  }
  if (judged.assumes_lockstep) {
    found.notes.push_back(
        {NoteCode::assumes_lockstep, Severity::warning,
         "Lanes of a warp exchange values through memory with no __syncwarp() between, relying on "
         "volatile, a fence or a matrix instruction. Since Volta, they need not run in lockstep"});
  }
  if (found.verdict == Verdict::wrong) {
    found.cure = cure_for(subject, launch);
    if (!found.cure) {
      add_longer_grid_note(checker, launch, found.notes);
    } else if (!is_sized) {
      found.cure->grid.reset();
    }
  }
  return found;
}

/// The plain repair knows nothing of the code, so a change of the launch is the checker's.
void correct_fixes(const Device& device, const Query& query, const Check& found, Report& report) {
  const std::optional<Query> plain = report.fixed;
  if (!plain) {
    return;
  }
  const bool keeps_shape =
      plain->launch.block == query.launch.block && grid_of(*plain) == report.grid;
  const auto cuts_needed_memory = [&] {
    if (shared_bytes_of(*plain) >= shared_bytes_of(query)) {
      return false;
    }
    search::Subject subject(device, *plain);
    return std::ranges::count(judged_by_code(subject, *plain).faults,
                              FaultCode::shared_out_of_bounds, &Fault::code) > 0;
  };
  if (keeps_shape && !cuts_needed_memory()) {
    return;
  }
  report.fixed.reset();
  std::optional<Launch> cure = found.cure;
  if (plain->kernel.registers_per_thread != query.kernel.registers_per_thread ||
      plain->kernel.static_shared_bytes != query.kernel.static_shared_bytes ||
      plain->kernel.shared_opt_in != query.kernel.shared_opt_in) {
    Query rebuilt = query;
    rebuilt.kernel = plain->kernel;
    search::Subject subject(device, rebuilt);
    cure = judged_by_code(subject, rebuilt).cure;
  }
  if (cure) {
    report.fixed = {plain->kernel, *cure, query.work, query.code};
  }
  std::erase_if(report.notes,
                [](const Note& note) { return note.code == NoteCode::incomplete_coverage; });
  for (Problem& problem : report.problems) {
    if (concerns_block_or_grid(problem.code) || keeps_shape) {
      problem.fix = cure ? describe_cure(query.launch, *cure)
                         : "None of the nearest blocks and grids passes the check. `smfit "
                           "recommend` tries more";
    }
  }
}

void add_verdict(search::Subject& subject, const Query& query, const Check& found, Report& report) {
  const Launch launch = subject.with_grid(query.launch);
  report.verdict = found.verdict;
  report.basis = found.basis;
  report.faults = found.faults;
  report.unknown_reason = found.reason;
  report.assumptions = found.assumptions;
  report.cure = found.cure;
  const double share = subject.checker->judge(launch).reached_share;
  report.coverage = query.work || share < 1 ? std::optional(share) : std::nullopt;
  report.useful_thread_fraction = share < 1 ? std::nullopt : report.useful_thread_fraction;
  std::vector<Note> notes = found.notes;
  if (found.verdict != Verdict::wrong) {
    add_query_notes(subject, launch, query.work.has_value(), notes);
  }
  // A fault leaves the exit status of a query at 0, so it is also a warning.
  for (const Fault& fault : found.faults) {
    const bool needs_block = found.cure && found.cure->block != launch.block &&
                             found.cure->block == subject.mapping.fixed_block;
    notes.push_back({needs_block                                 ? NoteCode::block_shape_fixed
                     : fault.code == FaultCode::work_left_undone ? NoteCode::incomplete_coverage
                                                                 : NoteCode::block_shape_unchecked,
                     Severity::warning, fault.message});
  }
  std::erase_if(report.notes, [&](const Note& note) {
    return note.code == NoteCode::incomplete_coverage ||
           (found.verdict == Verdict::wrong &&
            (note.code == NoteCode::large_tail || note.code == NoteCode::idle_sms ||
             note.code == NoteCode::idle_threads || note.code == NoteCode::partial_warp));
  });
  report.notes.insert(report.notes.begin(), notes.begin(), notes.end());
}

/// A launch that is offered is of no use without its opt-in.
void add_opt_in(const Device& device, const Query& offered, const std::vector<Problem>& problems,
                std::vector<Note>& notes) {
  const std::string call =
      opt_in_call(total_bytes(offered.launch.dynamic_shared, volume(offered.launch.block)));
  if (!is_triton(offered.kernel) && needs_opt_in(device.architecture, offered) &&
      std::ranges::none_of(
          problems, [&](const Problem& problem) { return text::contains(problem.fix, call); }) &&
      std::ranges::none_of(notes,
                           [&](const Note& note) { return text::contains(note.message, call); })) {
    notes.insert(notes.begin(), {NoteCode::opt_in_assumed, Severity::warning,
                                 "Before the launch that is offered, call " + call});
  }
}

/// The plain figures of coverage hold only for one thread an element.
Query as_mapped(search::Subject& subject, Query query) {
  if (query.work) {
    const Dim3 grid = subject.covering_grid_at(query.launch.block);
    if (query.work->threads_per_item > 1 ||
        grid != clustered_grid(*query.work, query.launch.block, query.launch.cluster)) {
      query.launch.grid = query.launch.grid.value_or(grid);
      query.work.reset();
    }
  }
  return query;
}

/// An empty input gives one, so it is a fault of the program rather than of the question.
Check empty_grid(const Launch& launch, const std::optional<Launch>& old_launch) {
  Check found{launch, Verdict::wrong, Basis::proved};
  found.problems.push_back(empty_grid_problem());
  found.old_launch = old_launch;
  if (old_launch) {
    found.comparison = {SameResult::differs, Basis::proved, "The launch is wrong"};
  }
  return found;
}

Check without_code(const Device& device, const Query& asked,
                   const std::optional<Launch>& old_launch) {
  Check found{asked.launch, Verdict::unknown};
  found.problems = report_on(device, asked).problems;
  found.verdict = found.problems.empty() ? Verdict::unknown : Verdict::wrong;
  found.reason = !found.problems.empty()           ? ""
                 : asked.code.why_not_read.empty() ? "The kernel's code was not given"
                                                   : asked.code.why_not_read;
  found.old_launch = old_launch;
  if (old_launch) {
    found.comparison = {found.problems.empty() ? SameResult::unknown : SameResult::differs,
                        Basis::sampled, found.reason};
  }
  return found;
}

}  // namespace

Report analyze(const Device& device, const Query& query) {
  const Query asked = checked(device, query);
  std::optional<search::Subject> subject;
  Report report = report_on(
      device, asked.code.analysis ? as_mapped(subject.emplace(device, asked), asked) : asked);
  if (std::optional<Gain>& gain = report.cliffs.gain; gain && report.launchable()) {
    gain->futile = report.waves.value_or(2) <= 1 ||
                   (subject && subject->is_futile(asked.launch, gain->blocks_per_sm));
  }
  if (subject && report.launchable()) {
    add_verdict(*subject, asked, judged_by_code(*subject, asked), report);
  } else if (subject) {
    report.verdict = Verdict::wrong;
    correct_fixes(device, asked, judged_by_code(*subject, asked), report);
  }
  if (report.fixed || report.cure) {
    add_opt_in(device, report.fixed ? *report.fixed : Query{asked.kernel, *report.cure},
               report.problems, report.notes);
  }
  return report;
}

Check check(const Device& device, const Query& query, const std::optional<Launch>& old_launch,
            OtherSizes other_sizes) {
  if (has_empty_grid(query.launch.grid)) {
    return empty_grid(query.launch, old_launch);
  }
  Query asked = checked(device, query);
  if (!asked.code.analysis) {
    return without_code(device, asked, old_launch);
  }
  if (old_launch && old_launch->grid && !asked.launch.grid && !asked.work) {
    Request request = request_for(asked);
    request.old_launch = checked(device, {asked.kernel, *old_launch}).launch;
    asked.launch = search::Subject(device, request).with_grid(asked.launch);
  }
  search::Subject subject(device, asked);
  Check found = judged_by_code(subject, asked);
  if (!found.problems.empty()) {
    Report report = report_on(device, as_mapped(subject, asked));
    correct_fixes(device, asked, found, report);
    found.problems = report.problems.empty() ? found.problems : report.problems;
  }
  const Launch launch = subject.with_grid(asked.launch);
  checking::Checker& checker = *subject.checker;
  if (old_launch) {
    Launch old = checked(device, {asked.kernel, *old_launch}).launch;
    if (!asked.work && !old.grid && !asked.launch.grid) {
      throw InputError("--old-block needs --old-grid, or --problem");
    }
    const bool shares_grid = !old.grid && !asked.work;
    old.grid = shares_grid ? asked.launch.grid : old.grid;
    found.old_launch = subject.with_grid(old);
    checker.ration(checking::most_steps);
    found.comparison = checker.compare(*found.old_launch, launch);
    if (shares_grid && found.comparison->result == SameResult::differs) {
      found.notes.push_back({NoteCode::arguments_assumed, Severity::warning,
                             "The old launch was taken to have this grid too. If it had another, "
                             "give --old-grid"});
    }
  }
  if (found.verdict == Verdict::ok && other_sizes == OtherSizes::tried) {
    checking::add_other_sizes(checker, launch, found);
  }
  if (found.cure) {
    add_opt_in(device, {asked.kernel, *found.cure}, found.problems, found.notes);
  }
  if (checker.takes_sizes_from_problem()) {
    found.notes.push_back(
        {NoteCode::arguments_assumed, Severity::info,
         "An argument that bounds an index was taken to be the problem's extent; --args gives it"});
  }
  return found;
}

}  // namespace smfit

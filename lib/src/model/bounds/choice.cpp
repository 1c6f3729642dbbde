#include "model/bounds/choice.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "model/notes.hpp"
#include "model/resources.hpp"
#include "model/rules.hpp"
#include "model/search/subject.hpp"
#include "support/text.hpp"

namespace smfit::bounds {
namespace {

/// Over that of `first`; infinite for one that must not be picked.
double ranked_time(const BoundOption& option, const BoundOption& first) {
  if (option.blocks_per_sm == 0 || (option.measured && option.measured->same_output == false)) {
    return HUGE_VAL;
  }
  if (option.measured) {
    return option.measured->time_us / first.measured.value().time_us;
  }
  if (&option == &first) {
    return 1;
  }
  return option.worst_relative_time.value_or(1) < 1 ? *option.worst_relative_time : HUGE_VAL;
}

std::string spills_text(const BoundOption& option) {
  if (!option.kernel.spills) {
    return "nothing spills";
  }
  if (!option.spill_share) {
    return "it spills";
  }
  return *option.spill_share == 0
             ? "its spills lie in code that a typical thread of this launch never runs"
             : fmt::format("spills are {} of what it runs", text::percent(*option.spill_share));
}

std::string why_not(const BoundOption& option, const BoundOption& best) {
  if (option.blocks_per_sm == 0) {
    return "cannot launch";
  }
  if (option.measured) {
    return option.measured->same_output == false
               ? "its output differs"
               : fmt::format("took {:.2f}x as long",
                             option.measured->time_us / best.measured.value().time_us);
  }
  if (option.spill_share > 0) {
    return spills_text(option);
  }
  if (option.blocks_per_sm < best.blocks_per_sm) {
    return "fewer blocks";
  }
  return "no clear gain";
}

std::string why_leave_it(const Device& device, const Query& query,
                         const std::vector<BoundOption>& options) {
  const BoundOption& compiled = options[0];
  const auto next = std::ranges::find_if(options, [&](const BoundOption& option) {
    return option.blocks_per_sm > compiled.blocks_per_sm;
  });
  if (next == options.end()) {
    const Occupancy filled =
        block_occupancy(device.architecture, {compiled.kernel, compiled.launch});
    return "no bound fits another block, as the limit is " + limiter_text(filled.limits);
  }
  if (!query.code.analysis) {
    return "without its code, only --measure can tell whether fewer registers pay";
  }
  if (search::Subject(device, query).is_futile(query.launch, next->blocks_per_sm)) {
    return "it already has enough warps to hide latency, so more blocks would not help";
  }
  return fmt::format("{} per SM would be no clear gain: {}",
                     text::count(next->blocks_per_sm, "block"), spills_text(*next));
}

std::string why_best(const Device& device, const Query& query,
                     const std::vector<BoundOption>& options, const BoundOption& best) {
  const BoundOption& compiled = options[0];
  if (best.measured && (&best == &compiled || compiled.measured)) {
    return &best == &compiled ? "no bound was measurably faster"
                              : fmt::format("it took {:.2f}x the time of the kernel as compiled",
                                            best.measured->time_us / compiled.measured->time_us);
  }
  if (&best == &compiled) {
    return why_leave_it(device, query, options);
  }
  if (compiled.blocks_per_sm == 0) {
    return "as compiled, the kernel cannot launch with this block; with this bound " +
           spills_text(best);
  }
  return fmt::format(
      "{} should take {:.2f}x the time; {}",
      best.blocks_per_sm > compiled.blocks_per_sm
          ? fmt::format("the kernel waits, so {} per SM in place of {}",
                        text::count(best.blocks_per_sm, "block"), compiled.blocks_per_sm)
      : best.kernel.spill_store_bytes < compiled.kernel.spill_store_bytes
          ? "spilling less"
          : "with more registers, more loads can be under way at once, so it",
      best.relative_time.value(), spills_text(best));
}

void add_grounds(const Device& device, const Query& query, const BoundOption& best,
                 Bounds& bounds) {
  std::vector<Note>& notes = bounds.notes;
  if (query.code.analysis) {
    std::ranges::copy_if(analyze(device, query).notes, std::back_inserter(notes),
                         [](const Note& note) {
                           return note.code == NoteCode::block_shape_fixed ||
                                  note.code == NoteCode::block_shape_unchecked;
                         });
  } else {
    notes.push_back({NoteCode::code_not_read, Severity::info, query.code.why_not_read});
  }
  if (std::ranges::any_of(bounds.options, [](auto& one) {
        return one.measured && one.measured->same_output == false;
      })) {
    notes.push_back({NoteCode::outputs_differ, Severity::warning,
                     "Some bounds change the kernel's output, and were left out. That often "
                     "means a race, or a read of memory that nothing wrote"});
  } else if (best.measured && !best.measured->same_output) {
    notes.push_back(
        {NoteCode::outputs_not_compared, Severity::warning,
         "The kernel's output changes from run to run, so the bounds' were not compared"});
  } else if (!best.measured && query.code.analysis) {
    notes.push_back({NoteCode::code_read, Severity::info,
                     "Estimated from the code, by a model that was timed on an H100 only; "
                     "--measure settles it"});
  }
  add_device_assumptions(device, notes);
  put_warnings_first(notes);
}

}  // namespace

void choose_option(const Device& device, const Query& query, Bounds& bounds) {
  if (!bounds.problems.empty()) {
    return;
  }
  std::vector<BoundOption>& options = bounds.options;
  const BoundOption& first = *std::ranges::find_if(options, &BoundOption::blocks_per_sm);
  const auto time_of = [&](const BoundOption& option) { return ranked_time(option, first); };
  // Of those that are as good as the best, the first changes least.
  const double tie = first.measured ? 1.003 : 1.01;
  const double least = time_of(*std::ranges::min_element(options, {}, time_of));
  const auto best =
      std::ranges::find_if(options, [&](auto& option) { return time_of(option) <= tie * least; });
  bounds.best = static_cast<std::size_t>(best - options.begin());
  for (BoundOption& option : options) {
    option.reason =
        &option == &*best ? why_best(device, query, options, option) : why_not(option, *best);
  }
  add_grounds(device, query, *best, bounds);
}

}  // namespace smfit::bounds

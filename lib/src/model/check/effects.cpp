#include "model/check/effects.hpp"

#include <algorithm>

namespace smfit::checking {
namespace {

void keep_first(std::optional<Witness>& kept, const Witness& found) {
  kept = kept && kept->address <= found.address ? kept : found;
}

/// Neither the order in which the machine happened to run its threads, nor a guess, could show.
bool is_steady(const Trace& trace) {
  return trace.is_finished && std::ranges::none_of(trace.findings, [](const auto& entry) {
           const ptx::Event event = entry.first.first;
           return event == ptx::Event::collision || event >= ptx::Event::race;
         });
}

const std::vector<std::uint32_t>& sorted_decisions(Trace& trace) {
  std::ranges::sort(trace.decisions);
  trace.decisions.erase(std::ranges::unique(trace.decisions).begin(), trace.decisions.end());
  return trace.decisions;
}

bool is_result(std::uint64_t address, const ptx::Cell& cell) {
  return cell.is_written() && address >> 32 != ptx::grid_workspace_address >> 32;
}

}  // namespace

Difference difference_between(Trace& old_trace, Trace& new_trace, bool is_whole) {
  Difference found;
  const int bytes = old_trace.global.grain_bytes();
  for (Trace* trace : {&old_trace, &new_trace}) {
    const Trace& other = trace == &old_trace ? new_trace : old_trace;
    trace->global.for_each([&](std::uint64_t address, const ptx::Cell& cell) {
      if (!is_result(address, cell)) {
        return;
      }
      const ptx::Cell twin = other.global.find(address);
      const Witness witness{address, cell.place, trace == &old_trace};
      if (twin.is_written()) {
        const ptx::Likeness likeness = ptx::likeness(cell.value, twin.value, bytes);
        found.is_none &= likeness == ptx::Likeness::same;
        if (likeness == ptx::Likeness::different && !cell.is_elusive &&
            (is_whole || !(cell.is_atomic || twin.is_atomic))) {
          keep_first(found.unlike, witness);
        }
      } else {
        // Threads with nothing to do may still add their zero.
        const bool is_unchanged = cell.value.is(ptx::trait::printed) &&
                                  cell.value.print == ptx::hashed(address, ptx::at(bytes));
        found.is_none &= is_unchanged && other.global_accesses == 0;
        if (!is_unchanged && !cell.is_elusive && !(cell.is_doubtful && trace->has_tickets)) {
          keep_first(is_whole ? found.unlike : found.lone, witness);
        }
      }
    });
  }
  const bool are_steady = is_steady(old_trace) && is_steady(new_trace);
  found.is_none &= are_steady && sorted_decisions(old_trace) == sorted_decisions(new_trace);
  // After a barrier across the grid, any block may store again.
  const bool has_witness = are_steady && !old_trace.is_forced && !new_trace.is_forced &&
                           !old_trace.has(ptx::Event::grid_barrier) &&
                           !new_trace.has(ptx::Event::grid_barrier);
  return has_witness ? found : Difference{found.is_none};
}

bool is_done_within(Trace& inner, Trace& outer) {
  bool is_done = is_steady(inner) && is_steady(outer);
  inner.global.for_each([&](std::uint64_t address, const ptx::Cell& cell) {
    if (is_done && is_result(address, cell)) {
      const ptx::Cell twin = outer.global.find(address);
      is_done = twin.is_written() && !cell.is_atomic && !twin.is_atomic && !cell.is_elusive &&
                likeness(cell.value, twin.value, inner.global.grain_bytes()) == ptx::Likeness::same;
    }
  });
  return is_done && std::ranges::includes(sorted_decisions(outer), sorted_decisions(inner));
}

}  // namespace smfit::checking

#include "model/check/effects.hpp"

#include <algorithm>

namespace smfit::checking {
namespace {

void keep_first(std::optional<Witness>& kept, const Witness& found) {
  kept = kept && kept->address <= found.address ? kept : found;
}

/// Whether the order in which the machine happened to run its threads could show.
bool depends_on_order(const Trace& trace) {
  return std::ranges::any_of(trace.findings, [](const auto& entry) {
    const ptx::Event event = entry.first.first;
    return event == ptx::Event::collision || event >= ptx::Event::grid_barrier;
  });
}

}  // namespace

Difference difference_between(Trace& old_trace, Trace& new_trace, bool is_whole) {
  Difference found;
  const int bytes = old_trace.global.grain_bytes();
  for (Trace* trace : {&old_trace, &new_trace}) {
    const Trace& other = trace == &old_trace ? new_trace : old_trace;
    trace->global.for_each([&](std::uint64_t address, const ptx::Cell& cell) {
      const ptx::Cell twin = cell.is_written() ? other.global.find(address) : ptx::Cell{};
      const Witness witness{address, cell.place, trace == &old_trace};
      if (twin.is_written()) {
        const ptx::Likeness likeness = ptx::likeness(cell.value, twin.value, bytes);
        found.is_none &= likeness == ptx::Likeness::same;
        if (likeness == ptx::Likeness::different && !cell.is_elusive &&
            (is_whole || !(cell.is_atomic || twin.is_atomic))) {
          keep_first(found.unlike, witness);
        }
      } else if (cell.is_written()) {
        // Threads with nothing to do may still add their zero.
        const bool is_unchanged = cell.value.is(ptx::trait::printed) &&
                                  cell.value.print == ptx::hashed(address, ptx::at(bytes));
        found.is_none &= is_unchanged && other.global_accesses == 0;
        if (!is_unchanged && !cell.is_elusive && !(cell.is_doubtful && trace->has_tickets)) {
          keep_first(is_whole ? found.unlike : found.lone, witness);
        }
      }
    });
    std::ranges::sort(trace->decisions);
    trace->decisions.erase(std::ranges::unique(trace->decisions).begin(), trace->decisions.end());
  }
  const bool is_steady = !depends_on_order(old_trace) && !depends_on_order(new_trace) &&
                         old_trace.is_finished && new_trace.is_finished;
  found.is_none &= is_steady && old_trace.decisions == new_trace.decisions;
  return is_steady && !old_trace.is_forced && !new_trace.is_forced ? found
                                                                   : Difference{found.is_none};
}

}  // namespace smfit::checking

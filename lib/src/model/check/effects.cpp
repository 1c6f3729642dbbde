#include "model/check/effects.hpp"

#include <algorithm>
#include <cmath>

namespace smfit::checking {
namespace {

void keep_first(std::optional<Witness>& kept, const Witness& found) {
  kept = kept && kept->address <= found.address ? kept : found;
}

/// Neither the order in which the machine happened to run its threads, nor a guess, could show.
bool is_steady(const Trace& trace) {
  return trace.is_finished && std::ranges::none_of(trace.findings, [](const auto& entry) {
           const ptx::Event event = entry.first.first;
           return is_meeting(event) || event >= ptx::Event::race;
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

/// Threads with nothing to do may still add their zero.
bool is_unchanged(std::uint64_t address, const ptx::Cell& cell, int bytes) {
  return cell.value.is(ptx::trait::fingerprinted) &&
         cell.value.fingerprint == ptx::hashed(address, ptx::at(bytes));
}

/// On this data, which an identity that fingerprints do not know, as a max with INT_MIN, leaves.
bool shows_change(std::uint64_t address, const ptx::Cell& cell, int bytes) {
  const ptx::Type type{.bits = 8 * bytes};
  const auto is_as_made_up = [&](bool is_index) {
    return extended(cell.value.bits, type) ==
           made_up(ptx::hashed(address, ptx::at(bytes)), type, is_index).bits;
  };
  return cell.readings == 0 ||
         !(cell.value.is(ptx::trait::invented) || is_as_made_up(true) || is_as_made_up(false));
}

/// Both read each cell in one way, so some real memory gives all that they read.
bool read_one_memory(const Trace& a, const Trace& b) {
  bool is_one = true;
  for (const Trace* own : {&a, &b}) {
    own->global.for_each([&](std::uint64_t address, const ptx::Cell& cell) {
      const unsigned readings = cell.readings | (own == &a ? b : a).global.find(address).readings;
      is_one &= std::popcount(readings & ptx::reading_widths) <= 1 &&
                std::popcount(readings & ~ptx::reading_widths) <= 1;
    });
  }
  return is_one;
}

/// A search that finds nothing in some blocks tells nothing of the others.
bool finds_nothing(const Trace& trace) {
  bool is_blank = trace.may_search;
  if (is_blank) {
    trace.global.for_each([&](std::uint64_t address, const ptx::Cell& cell) {
      is_blank &= !cell.is_written() || is_unchanged(address, cell, trace.global.cell_bytes()) ||
                  (cell.value.bits == 0 && !cell.value.is(ptx::trait::data));
    });
  }
  return is_blank;
}

double real_in(const ptx::Cell& cell, int bytes) {
  return cell.value.is(ptx::trait::real) && cell.value.is(ptx::trait::data) && bytes >= 4
             ? number_in(cell.value.bits, ptx::Type{ptx::Kind::real, 8 * bytes})
             : NAN;
}

/// By pc, what rounding may account for. A difference of near numbers, as x - mean, is small, but
/// has the rounding error of the largest that the same store leaves.
std::map<std::size_t, double> noise_of(const Trace& trace) {
  const int bytes = trace.global.cell_bytes();
  std::map<std::size_t, double> noise;
  trace.global.for_each([&](std::uint64_t address, const ptx::Cell& cell) {
    if (const double value = real_in(cell, bytes);
        is_result(address, cell) && std::isfinite(value)) {
      double& own = noise[cell.pc];
      own = std::max(own, std::abs(value) * (bytes == 8 ? 0x1p-40 : 0x1p-16));
    }
  });
  return noise;
}

/// Adds what `trace` stores and `other` does not.
void add_differences(const Trace& trace, const Trace& other, bool is_old, bool is_whole,
                     Difference& found) {
  const int bytes = trace.global.cell_bytes();
  std::optional<std::map<std::size_t, double>> noise;
  const auto is_noise = [&](const ptx::Cell& cell, const ptx::Cell& twin) {
    return std::abs(real_in(cell, bytes) - real_in(twin, bytes)) <=
           (noise ? *noise : noise.emplace(noise_of(trace)))[cell.pc];
  };
  trace.global.for_each([&](std::uint64_t address, const ptx::Cell& cell) {
    if (!is_result(address, cell)) {
      return;
    }
    const ptx::Cell twin = other.global.find(address);
    const Witness witness{address, cell.pc, is_old};
    if (twin.is_written()) {
      const ptx::Likeness likeness = ptx::likeness(cell.value, twin.value, bytes);
      found.is_none &= likeness == ptx::Likeness::same;
      found.has_same_bits &=
          extended(cell.value.bits ^ twin.value.bits, ptx::Type{.bits = 8 * bytes}) == 0;
      if (likeness == ptx::Likeness::different && !cell.has_unknown_address &&
          (is_whole || !(cell.is_atomic || twin.is_atomic)) && !is_noise(cell, twin)) {
        keep_first(found.unlike, witness);
      }
    } else {
      const bool is_kept = is_unchanged(address, cell, bytes);
      found.is_none &= is_kept && other.global_accesses == 0;
      if (!is_kept && shows_change(address, cell, bytes) && !cell.has_unknown_address &&
          !(cell.is_doubtful && trace.has_tickets)) {
        keep_first(is_whole ? found.unlike : found.lone, witness);
      }
    }
  });
}

/// After a barrier across the grid, any block may store again.
bool can_bear_witness(const Trace& trace) {
  return is_steady(trace) && !trace.is_forced && !trace.has(ptx::Event::grid_barrier);
}

Difference without_unsure_witnesses(const Difference& found, const Trace& a, const Trace& b) {
  return (found.unlike || found.lone) && can_bear_witness(a) && can_bear_witness(b) &&
                 read_one_memory(a, b)
             ? found
             : Difference{found.is_none, found.has_same_bits};
}

}  // namespace

Difference difference_between(Trace& old_trace, Trace& new_trace, bool is_whole) {
  Difference found;
  add_differences(old_trace, new_trace, true, is_whole, found);
  add_differences(new_trace, old_trace, false, is_whole, found);
  const bool are_steady = is_steady(old_trace) && is_steady(new_trace);
  found.is_none &= are_steady && sorted_decisions(old_trace) == sorted_decisions(new_trace) &&
                   (is_whole || !(finds_nothing(old_trace) || finds_nothing(new_trace)));
  return without_unsure_witnesses(found, old_trace, new_trace);
}

Difference difference_within(Trace& inner, Trace& outer, bool is_inner_old) {
  Difference found;
  add_differences(inner, outer, is_inner_old, false, found);
  found.is_none &= is_steady(inner) && is_steady(outer) && !finds_nothing(inner) &&
                   std::ranges::includes(sorted_decisions(outer), sorted_decisions(inner));
  for (const std::uint64_t address : results_of(inner)) {
    const ptx::Cell cell = inner.global.find(address);
    const ptx::Cell twin = outer.global.find(address);
    found.is_none &=
        twin.is_written() && !cell.is_atomic && !twin.is_atomic && !cell.has_unknown_address;
  }
  return without_unsure_witnesses(found, inner, outer);
}

std::vector<std::uint64_t> results_of(const Trace& trace) {
  std::vector<std::uint64_t> addresses;
  trace.global.for_each([&](std::uint64_t address, const ptx::Cell& cell) {
    if (is_result(address, cell)) {
      addresses.push_back(address);
    }
  });
  std::ranges::sort(addresses);
  return addresses;
}

}  // namespace smfit::checking

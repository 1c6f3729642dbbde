// What a block leaves in shared memory, and no result rests on.
#include <algorithm>

#include "machine/runner.hpp"

namespace smfit::ptx {
namespace {

bool holds_sum(const Cell& cell) {
  return cell.is_atomic || cell.value.is(trait::gathered);
}

}  // namespace

/// The sums in shared memory; and a whole warp's terms that none took, as in a block that is too
/// large for its reduction.
std::map<std::uint64_t, Cell> Runner::partial_results() {
  shared_.for_each([&](std::uint64_t /*address*/, const Cell& cell) {
    if (cell.is_read && summed_warps_.contains(cell.pc)) {
      summed_warps_[cell.pc] |= warp_bit(cell.writes[0].thread);
    }
  });
  std::map<std::uint64_t, Cell> partials;
  shared_.for_each([&](std::uint64_t address, const Cell& cell) {
    const Value& value = cell.value;
    // A scan of all 32 slots, of which only some hold a warp's sum, is meant to leave the rest.
    const bool is_padding = value.is(trait::undefined) && value.origin != no_pc &&
                            program_.instructions[value.origin].op == Op::load;
    const bool is_left_term = summed_warps_.contains(cell.pc) &&
                              (summed_warps_[cell.pc] & warp_bit(cell.writes[0].thread)) == 0;
    if (value.is(trait::data) && !is_padding && (holds_sum(cell) || is_left_term)) {
      partials[address] = cell;
    }
  });
  return partials;
}

/// A partial result that is left in shared memory is lost if its data reaches no result by another
/// way. An array that is left whole, while another is used, was not wanted.
void Runner::find_lost_sums() {
  const std::map<std::uint64_t, Cell> partials = partial_results();
  std::map<int, bool> are_read;
  const auto is_read = [&](int reg) {
    const auto [known, is_new] = are_read.try_emplace(reg);
    known->second |= is_new && reads_register(program_, reg);
    return known->second;
  };
  const auto is_left = [&](const auto& entry) {
    // A counter that hands out places is wanted for what it held before.
    const std::vector<int>& results = program_.instructions[entry.second.pc].results;
    return !entry.second.is_read && (results.empty() || !is_read(results[0]));
  };
  if (std::ranges::none_of(partials, is_left) || lineage_->is_full()) {
    return;
  }
  const Lineage::Values kept = lineage_->kept_values();
  std::set<std::size_t> used_arrays;
  for (const auto& [address, cell] : partials) {
    if (kept.contains(cell.value.fingerprint)) {
      used_arrays.insert(part_of(address, shared_array_shift).index);
    }
  }
  for (const auto& entry : partials) {
    if (const auto& [address, cell] = entry;
        is_left(entry) && !kept.contains(cell.value.fingerprint) &&
        (used_arrays.empty() || used_arrays.contains(part_of(address, shared_array_shift).index))) {
      report(Event::lost_shared, cell.pc, cell.writes[0].thread, address,
             holds_sum(cell) && !cell.is_doubtful && !shared_is_doubtful_);
    }
  }
}

}  // namespace smfit::ptx

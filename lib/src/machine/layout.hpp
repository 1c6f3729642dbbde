// What the machine works out once about a program, so that its runs are quick.
#pragma once

#include "ir/flow.hpp"
#include "ir/graph.hpp"

namespace smfit::ptx {

/// Whether a store puts back, changed, what was loaded from its address.
enum class Update : std::uint8_t {
  none,
  accumulates,
  settles,  ///< as by max or by setting a bit, so that to do it again changes nothing
};

struct Layout {
  /// By register. Those that live within one straight run of instructions share slots.
  std::vector<std::uint32_t> slots;
  std::uint32_t lasting_slots = 0;  ///< the others come first
  std::uint32_t slot_count = 0;
  /// By instruction: for a branch or exit, the pc from which its outcome no longer matters.
  std::vector<std::size_t> joins;
  /// By instruction: it reads one address again and again, until another thread changes that.
  std::vector<bool> polls;
  /// By instruction: a comparison that could hold in a few blocks anywhere, as in a search; or an
  /// access whose address could stray in a few.
  std::vector<bool> is_erratic;
  /// By instruction: a load of an integer that is then used as a wider one.
  std::vector<bool> widens;
  /// By instruction, for both the load and the store.
  std::vector<Update> updates;
  /// By instruction: its address has a number from memory that the code has not cut down to size.
  std::vector<bool> has_raw_index;
  /// By instruction: it drops high bits that are kept elsewhere, or that the compiler has not
  /// troubled to mask.
  std::vector<bool> drops_high_bits;
  /// The narrowest store to each space, up to 8 bytes.
  int global_cell_bytes = 8;
  int shared_cell_bytes = 8;
  int local_cell_bytes = 8;
};

[[nodiscard]] Layout find_layout(const Program& program, const Graph& graph, const Flow& flow);

}  // namespace smfit::ptx

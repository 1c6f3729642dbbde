// What any thread of one launch may do, as terms in its indices. docs/soundness.md has the
// argument.
#pragma once

#include "machine/machine.hpp"
#include "summary/arithmetic.hpp"

namespace smfit::summary {

/// When a thread gets to an instruction.
struct Path {
  Facts facts;          ///< these then hold
  bool varies = false;  ///< whether it does, or how often, may depend on the block or the data
};

/// An access to memory, a barrier or an exchange.
struct Action {
  std::size_t pc = 0;
  Path path;
  Term address;
  bool varies = false;              ///< its path, its address or who takes part may
  std::optional<ptx::Space> space;  ///< of an access, if all its addresses lie in one
};

struct Summary {
  std::array<Term, 3> thread_index;
  std::array<Term, 3> block_index;
  std::vector<Action> actions;
  /// The summary is true, and the threads end, if none of these can be: an index that overflows, a
  /// round of a loop past those that were counted on, and a trap.
  std::vector<Facts> mishaps;
  /// The end of some loop is not shown, but it is the same in every block.
  bool has_uncounted_loop = false;

  /// `thread` is 0, or Formulas::other_thread for the second one.
  [[nodiscard]] ptx::Thread thread_in(const std::map<VariableId, Whole>& example,
                                      VariableId thread = 0) const;
};

/// Of the blocks from `first` and before `end`. Throws OutOfReach.
[[nodiscard]] Summary summarise(const ptx::Analysis& analysis, const ptx::Inputs& inputs,
                                const ptx::Geometry& geometry, const Dim3& first, const Dim3& end,
                                Formulas& formulas, Budget& budget);

}  // namespace smfit::summary

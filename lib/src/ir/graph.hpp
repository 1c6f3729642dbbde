// A program as basic blocks and natural loops, in static single assignment (SSA) form: each value
// has one definition, which every way to a use of it passes.
#pragma once

#include <optional>

#include "ptx/program.hpp"

namespace smfit::ptx {

inline constexpr int no_block = -1;

struct Block {
  std::size_t first = 0;
  std::size_t end = 0;
  int taken = no_block;       ///< where its last instruction branches to
  int next = no_block;        ///< where it goes otherwise
  std::vector<int> sources;   ///< those that lead to it; no_block stands for the kernel's start
  int loop = no_block;        ///< the head of its innermost loop, which may be itself
  int outer_loop = no_block;  ///< of a head: that of the loop around its own
  /// The nearest earlier block of its loop, or of a head's outer loop, such that a thread which
  /// reaches either reaches both, if it ends.
  int twin = no_block;
  std::vector<int> joins;  ///< the values that depend on which of its sources a thread came from
};

/// Of a value. Those that a thread starts with have none, and the numbers of their registers.
struct Definition {
  std::optional<std::size_t> pc;  ///< absent for a join
  /// What else it may be: for a join, a value by each of Block::sources; for the result of an
  /// instruction with a guard, the value that its register otherwise keeps.
  std::vector<int> options;
};

struct Graph {
  /// Those that can be reached. Each comes after all that lead to it, but for the jumps back.
  std::vector<Block> blocks;
  /// Each loop has one entrance and a way out, and lies in few others. If not, the blocks' loops
  /// and twins mean nothing.
  bool has_plain_loops = false;
  /// The program's instructions, with values in place of their registers.
  std::vector<Instruction> code;
  std::vector<Definition> values;

  /// Null for a constant, a join, and what a guard may leave as it was.
  [[nodiscard]] const Instruction* maker_of(int value) const;
  [[nodiscard]] bool is_in_loop(int block, int head) const;
};

/// Throws InputError if it would take too much memory.
[[nodiscard]] Graph find_graph(const Program& program);

}  // namespace smfit::ptx

// A program as basic blocks, with its natural loops.
#pragma once

#include <optional>
#include <set>
#include <span>

#include "ptx/program.hpp"

namespace smfit::ptx {

inline constexpr int no_block = -1;

struct Block {
  std::size_t first = 0;
  std::size_t end = 0;
  int taken = no_block;       ///< where its last instruction branches to
  int next = no_block;        ///< where it goes otherwise
  int loop = no_block;        ///< the head of its innermost loop, which may be itself
  int outer_loop = no_block;  ///< of a head: that of the loop around its own
  /// The nearest earlier block of its loop, or of a head's outer loop, such that a thread which
  /// reaches either reaches both, if it ends.
  int twin = no_block;
  std::vector<int> live;  ///< the wanted registers that may be read before they are written
};

/// Each block comes after all that lead to it, but for the jumps back to a loop's head.
struct Graph {
  std::vector<Block> blocks;
  /// By register: it feeds an address, a guard, or who takes part in a barrier or an exchange.
  std::vector<bool> is_wanted;
  std::set<std::pair<int, int>>
      loop_writes;  ///< a loop's head, and a wanted register that it writes
};

/// The sources of an access, barrier or exchange that say where and with whom, rather than what.
[[nodiscard]] std::span<const Operand> directing_sources(const Instruction& in);

enum class Wanted { directing_registers, all_registers };

/// Absent if a loop can be entered in two places, or can never be left.
[[nodiscard]] std::optional<Graph> find_graph(const Program& program,
                                              Wanted wanted = Wanted::directing_registers);

}  // namespace smfit::ptx

// A program's loops, and which of its instructions decide an address or a branch.
#pragma once

#include <vector>

#include "ptx/program.hpp"

namespace smfit::ptx {

inline constexpr int no_loop = -1;

struct Loop {
  std::size_t head = 0;
  std::size_t tail = 0;      ///< its last branch back
  std::vector<int> carried;  ///< the deciding registers that pass from one round to the next
  std::vector<std::size_t> comparisons;  ///< those outside its inner loops

  [[nodiscard]] bool holds(std::size_t pc) const { return pc >= head && pc <= tail; }
};

/// What is known of one instruction.
struct Step {
  bool decides = false;          ///< it accesses memory, directs control, or feeds one that does
  bool reaches_global = false;   ///< from it, an access to global memory can follow
  bool skips_cold_code = false;  ///< a branch over a slow path or error handling
  int loop = no_loop;            ///< the innermost one
  std::size_t next_deciding = 0;
  Effort effort_before;  ///< of all earlier instructions
};

struct Flow {
  std::vector<Step> steps;  ///< by instruction, and one past the last
  std::vector<Loop> loops;
  std::vector<int> definitions;  ///< by register: how many instructions write it
  std::vector<bool> deciding_registers;
};

[[nodiscard]] Flow find_flow(const Program& program);

}  // namespace smfit::ptx

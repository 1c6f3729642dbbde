// What an opcode and its modifiers mean, apart from the operands.
#pragma once

#include <string_view>

#include "ptx/program.hpp"

namespace smfit::ptx {

/// How a statement becomes instructions.
enum class Form {
  plain,         ///< one instruction, with its results first
  address_cast,  ///< cvta
  narrow_product,
  carry_chain,
  two_halves,  ///< on each 16 bits of a word by themselves
  set,         ///< a comparison that gives a number
  async_copy,
  texture,  ///< or a surface
  call,
  indexed_branch,
  function_return,
};

struct Opcode {
  std::string_view name;  ///< "ld" of "ld.global.f32"
  Form form = Form::plain;
  Instruction instruction;
  /// For a comparison that is joined to a third operand, the logic that joins it; else Op::move.
  Op joined_by = Op::move;
  bool takes_high_half = false;
  bool sets_carry = false;
};

/// An opcode that is not in the table gives Op::unknown. So does a modifier that is not, unless the
/// opcode is arithmetic: that becomes Op::opaque.
[[nodiscard]] Opcode decode_opcode(std::string_view word);

}  // namespace smfit::ptx

// What an opcode and its modifiers mean, apart from the operands.
#pragma once

#include <array>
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
  two_words,   ///< on a register of 128 bits
  match_all,
  texture,  ///< or a surface
  // These read their own modifiers.
  mbarrier,
  product,
  // So do these, and their instructions have guards of their own.
  copy,
  matrix_move,
  wmma,
  // These have guards of their own too.
  call,
  indexed_branch,
  function_return,
};

/// The words after an opcode's name. It is understood once all have been taken.
class Modifiers {
 public:
  explicit Modifiers(std::string_view opcode);

  /// Takes all of these, which are parted by spaces. Returns the first that it had, or nothing.
  std::string_view take_any(std::string_view wanted);
  bool take(std::string_view wanted) { return !take_any(wanted).empty(); }
  /// m, n and k of "m16n8k16"; zeros if there is none.
  std::array<int, 3> take_shape();
  /// A cluster's shared memory is the block's own, as all that could lead to another's is unknown.
  Space take_space();
  [[nodiscard]] bool are_taken() const { return words_.empty(); }

 private:
  std::vector<std::string_view> words_;
};

struct Opcode {
  std::string_view word;  ///< "ld.global.f32"
  std::string_view name;  ///< "ld"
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

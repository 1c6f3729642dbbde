// A Program in the making: it turns names into registers and addresses.
#pragma once

#include <unordered_map>

#include "ptx/module.hpp"
#include "ptx/opcodes.hpp"

namespace smfit::ptx {

inline constexpr Type predicate_type{Kind::unsigned_integer, 1};
inline constexpr Type word_type{Kind::unsigned_integer, 32};

[[nodiscard]] inline Operand constant(std::uint64_t bits) {
  return {no_register, bits};
}

/// Tells each wgmma which shared array its descriptors point into, as they hold only the low bits
/// of an address. One that could be of several becomes unknown.
void place_tiles(Program& program);

struct Address {
  std::string_view base;
  std::int64_t offset = 0;
};

/// Reads "[name+4]", "[name+-4]" or "name".
[[nodiscard]] Address address_in(Words words);
/// Whether an operand is more than a name and a number, as "[p + 64 * 4]" is.
[[nodiscard]] bool has_expression(Words words);
/// The items of "{a, b}", "(a, b)" or "a|b", or else the one operand.
[[nodiscard]] std::vector<Words> items_of(Words words);

/// What a function, as called from one place, or a pair of braces within it declares.
struct Scope {
  int number = 0;
  /// no_register until it is used.
  std::unordered_map<std::string_view, int> registers;
  std::unordered_map<std::string_view, std::uint64_t> series;  ///< "%r" and 8, for %r<8>
  /// Each one's address. A call's scalar parameter has a register in place of that.
  std::unordered_map<std::string_view, Operand> variables;

  [[nodiscard]] bool declares(std::string_view name) const;
};

class Builder {
 public:
  explicit Builder(const Module& module) : module_(module) {}

  /// `words` start with a directive, such as .reg or .shared.
  void declare(Words words);
  /// Any statement but a branch or a call.
  void add_statement(Opcode opcode, const std::vector<Words>& operands);

  [[nodiscard]] Operand operand_of(Words words, Type type = {});
  /// Of the current function; null for any other name.
  [[nodiscard]] const Operand* variable_named(std::string_view name);
  [[nodiscard]] int new_register();
  /// With the guard and the position of the current statement.
  void emit(Instruction in);
  /// Emits arithmetic, and returns its result: a new register, unless one is named.
  Operand compute(Op op, Type type, std::vector<Operand> sources, int result = no_register);
  void emit_unknown(std::string what);

  Program program;
  std::vector<Scope> scopes;  ///< of the current function; the innermost is last
  Instruction statement;      ///< only its guard and position count

 private:
  [[nodiscard]] Scope* scope_of(std::string_view name);
  [[nodiscard]] Operand operand_named(std::string_view name);
  [[nodiscard]] Operand lane_mask(std::string_view relation);
  [[nodiscard]] Operand address_of(const Variable& variable);
  void add_operands(Words words, bool are_results, Instruction& in);

  // statements.cpp
  void add_plain(Opcode opcode, const std::vector<Words>& operands);
  void add_comparison(Opcode opcode);
  void add_carry_chain(const Opcode& opcode);
  void add_by_halves(const Instruction& in);
  void add_match_all(Instruction in);
  /// Gives each lone register of 128 bits a second one, for its high half.
  void add_high_halves(Instruction& in, std::size_t first_source);
  void add_access(Opcode opcode, const std::vector<Words>& operands);
  void add_slot_access(const Instruction& in, int slot);
  void add_texture_access(Instruction in, const std::vector<Words>& operands);

  // Each of these returns whether it has understood the statement.
  // copies.cpp
  bool add_copy(const Opcode& opcode, const std::vector<Words>& operands);
  bool add_small_copy(const std::vector<Words>& operands);
  bool add_bulk_copy(Space to, const std::vector<Words>& operands);
  bool add_group_step(Queue queue, Modifiers& modifiers, const std::vector<Words>& operands);
  bool add_mbarrier(const Opcode& opcode, const std::vector<Words>& operands);
  /// `in` lacks only the mbarrier's address, which it uses in that space.
  void emit_at_mbarrier(Instruction in, Space space, Words address);
  // matrices.cpp
  bool add_matrix_move(const Opcode& opcode, const std::vector<Words>& operands);
  bool add_product(Opcode opcode, const std::vector<Words>& operands);
  bool add_group_product(Opcode opcode, const std::vector<Words>& operands);
  bool add_wmma(Opcode opcode, const std::vector<Words>& operands);

  /// Of so many words, with neither results nor values yet.
  [[nodiscard]] Instruction word_access(Op op, Space space, Words address, int words);
  [[nodiscard]] Operand is_below(Operand a, Operand b);
  [[nodiscard]] std::vector<int> new_registers(int count);
  /// With that guard, in place of the statement's.
  void emit_if(Operand guard, Instruction in);

  const Module& module_;
  std::map<const char*, std::uint64_t> addresses_;  ///< by where a variable is declared
  int carry_ = no_register;
  std::unordered_map<int, int> high_halves_;
  std::unordered_map<int, int> slot_bytes_;  ///< by the register of a call's scalar parameter
};

}  // namespace smfit::ptx

// A Program in the making: it turns names into registers and addresses.
#pragma once

#include <unordered_map>
#include <unordered_set>

#include "ptx/module.hpp"
#include "ptx/opcodes.hpp"

namespace smfit::ptx {

struct Address {
  std::string_view base;
  std::int64_t offset = 0;
};

/// Reads "[name+4]", "[name+-4]" or "name".
[[nodiscard]] Address address_in(Words words);
/// The items of "{a, b}", "(a, b)" or "a|b", or else the one operand.
[[nodiscard]] std::vector<Words> items_of(Words words);

/// The names of one function, as called from one place.
struct Names {
  std::unordered_map<std::string_view, int> registers;
  std::unordered_set<std::string_view> declared;  ///< of registers, without their numbers
  /// Each one's address. A call's scalar parameter has a register in place of that.
  std::unordered_map<std::string_view, Operand> variables;
};

class Builder {
 public:
  explicit Builder(const Module& module) : module_(module) {}

  /// `words` start with a directive, such as .reg or .shared.
  void declare(Words words);
  /// Any statement but a branch or a call.
  void add_statement(Opcode opcode, const std::vector<Words>& operands);

  [[nodiscard]] Operand operand_of(Words words, Type type = {});
  [[nodiscard]] int new_register();
  /// With the guard and the position of the current statement.
  void emit(Instruction in);
  /// Emits arithmetic, and returns its result: a new register, unless one is named.
  Operand compute(Op op, Type type, std::vector<Operand> sources, int result = no_register);
  void emit_unknown(std::string what);

  Program program;
  Names* names = nullptr;
  Instruction statement;  ///< only its guard and position count

 private:
  [[nodiscard]] Operand register_named(std::string_view name);
  [[nodiscard]] Operand lane_mask(std::string_view relation);
  [[nodiscard]] Operand address_of(const Variable& variable);
  void add_operands(Words words, bool are_results, Instruction& in);

  void add_plain(Opcode opcode, const std::vector<Words>& operands);
  void add_comparison(Opcode opcode);
  void add_carry_chain(const Opcode& opcode);
  void add_by_halves(const Instruction& in);
  void add_access(Instruction in, const std::vector<Words>& operands);
  void add_async_copy(const std::vector<Words>& operands);
  void add_texture_access(Instruction in, const std::vector<Words>& operands);

  const Module& module_;
  std::map<const char*, std::uint64_t> addresses_;  ///< by where a variable is declared
  int carry_ = no_register;
};

}  // namespace smfit::ptx

// The registers and the arithmetic of threads that run side by side. Those at the earliest
// instruction run together, until they part or must wait. Runner adds memory and barriers to it,
// and Sketcher counts work.
#pragma once

#include "machine/lineage.hpp"
#include "machine/machine.hpp"

namespace smfit::ptx {

class Interpreter {
 protected:
  /// What an instruction costs apart from its threads, in steps.
  static constexpr std::int64_t dispatch_steps = 5;

  Interpreter(Machine& machine, const Geometry& geometry, std::span<const Thread> threads);

  /// Returns false if they would take too much memory.
  [[nodiscard]] bool set_registers();
  [[nodiscard]] Column column_of(int reg) const {
    const std::size_t slot = layout_.slots[at(reg)];
    return {&machine_.registers_[slot * threads_.size()], is_uniform_[slot] != 0 ? 0U : 1U};
  }
  [[nodiscard]] Column source(const Instruction& in, std::size_t index) {
    const Operand operand = index < in.sources.size() ? in.sources[index] : Operand{};
    return operand.reg != no_register ? column_of(operand.reg)
                                      : Column{&(constants_.at(index) = {operand.constant}), 0};
  }
  /// Where each thread's value of the register goes.
  [[nodiscard]] Value* destination(int reg);

  static void merge(Lanes& into, const Lanes& more);
  /// Makes the threads at the earliest instruction the active ones.
  void take_turns();

  void compute(const Instruction& in, const Lanes& lanes);
  [[nodiscard]] Value derived(const Operation& in, const Value& a, const Value& b,
                              const Value& c = {}, const Value& d = {});
  [[nodiscard]] std::pair<Value, Value> halves_of(const Value& whole, int bits);
  [[nodiscard]] Value whole_of(const Value& low, const Value& high, int bits);

  // NOLINTBEGIN(*-non-private-member-variables-in-classes): the state that both ways to run share
  Machine& machine_;
  const Program& program_;
  const Flow& flow_;
  const Layout& layout_;
  const Geometry& geometry_;
  std::span<const Thread> threads_;

  std::int64_t steps_ = 0;
  std::size_t pc_ = 0;
  Lanes active_;
  std::map<std::size_t, Lanes> ready_;  ///< the others that can run, by their instruction
  std::size_t live_count_;
  std::vector<std::uint8_t> is_uniform_;  ///< by slot; then only its first value is set
  std::optional<Lineage> lineage_;
  bool is_literal_ = false;  ///< as in RunOptions
                             // NOLINTEND(*-non-private-member-variables-in-classes)

 private:
  void repack(const Instruction& in, const Lanes& lanes);

  std::array<Value, 9> constants_;
};

}  // namespace smfit::ptx

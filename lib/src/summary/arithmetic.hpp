// What an arithmetic instruction makes of terms.
#pragma once

#include <utility>

#include "ptx/program.hpp"
#include "summary/formulas.hpp"

namespace smfit::summary {

/// What a register holds. Its low `type.bits` bits are those of the term, which may be any number.
struct Symbol {
  Term term;
  ptx::Type type;
  bool is_extended = true;               ///< the higher bits follow from those, as the type says
  std::optional<ConditionId> condition;  ///< in place of the term, which is then 1 if this holds

  [[nodiscard]] bool is_constant() const { return !condition && term.is_constant(); }
};

/// The numbers that have that many bits.
[[nodiscard]] Interval range_of(ptx::Type type);

class Arithmetic {
 public:
  explicit Arithmetic(Formulas& formulas) : formulas_(formulas) {}

  /// Its first result.
  [[nodiscard]] Symbol result_of(const ptx::Instruction& in, const std::vector<Symbol>& sources);
  [[nodiscard]] Symbol anything(ptx::Type type, bool varies = true);
  /// The symbol of an option whose condition holds. One must.
  [[nodiscard]] Symbol one_of(const std::vector<std::pair<ConditionId, Symbol>>& options,
                              bool varies);

  /// A term with the symbol's low bits.
  [[nodiscard]] Term bits_of(const Symbol& symbol, int bits);
  /// The very number that those bits are.
  [[nodiscard]] Term number_of(const Symbol& symbol, ptx::Type type);
  [[nodiscard]] ConditionId condition_of(const Symbol& symbol);
  [[nodiscard]] bool varies(const Symbol& symbol) const;

  /// That indices have not overflowed: the results since the last call are right only if so.
  [[nodiscard]] Facts take_premises() { return std::exchange(premises_, {}); }

 private:
  [[nodiscard]] Symbol evaluated(const ptx::Instruction& in, const std::vector<Symbol>& constants);
  [[nodiscard]] Term fitted(const Term& term, ptx::Type type);
  [[nodiscard]] Term masked(const Term& term, Whole mask, int bits);
  [[nodiscard]] std::optional<Term> common_bits(const Term& a, const Term& b, int bits);
  [[nodiscard]] Term product(const Term& a, const Term& b, ptx::Type type);
  [[nodiscard]] ConditionId comparison(const ptx::Instruction& in, const Symbol& a,
                                       const Symbol& b);
  [[nodiscard]] std::optional<ConditionId> logic(const ptx::Instruction& in,
                                                 const std::vector<Symbol>& sources);
  [[nodiscard]] std::optional<Term> integer(const ptx::Instruction& in,
                                            const std::vector<Symbol>& sources);
  [[nodiscard]] std::optional<Term> by_constant(const ptx::Instruction& in,
                                                const std::vector<Symbol>& sources);

  Formulas& formulas_;
  Facts premises_;
};

}  // namespace smfit::summary

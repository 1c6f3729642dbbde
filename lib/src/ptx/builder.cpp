#include "ptx/builder.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include <fmt/format.h>

#include <smfit/error.hpp>

#include "support/text.hpp"

namespace smfit::ptx {
namespace {

std::optional<Operand> special_register(std::string_view name) {
  constexpr std::pair<std::string_view, int> by_axis[] = {{"%tid.", thread_index},
                                                          {"%ntid.", block_size},
                                                          {"%ctaid.", block_index},
                                                          {"%nctaid.", grid_size}};
  for (const auto& [prefix, first] : by_axis) {
    if (name.starts_with(prefix) && name.back() >= 'x' && name.back() <= 'z') {
      return Operand{first + (name.back() - 'x')};
    }
  }
  constexpr std::pair<std::string_view, Operand> others[] = {
      {"%laneid", {lane_index}},
      {"WARP_SZ", {no_register, warp_size}},
      {"%envreg1", {grid_workspace}},
      {"%envreg2", {}},
      {"%clock", {unrepeatable}},
      {"%clock64", {unrepeatable}},
      {"%globaltimer", {unrepeatable}},
      {"%smid", {unrepeatable}},
      {"%warpid", {unrepeatable}},
      {"%dynamic_smem_size", {dynamic_shared_size}},
      {"%nsmid", {unrepeatable}},
      {"%nwarpid", {unrepeatable}},
      {"%total_smem_size", {unrepeatable}},
      {"%globaltimer_lo", {unrepeatable}},
      {"%gridid", {unrepeatable}}};
  const auto found = std::ranges::find(others, name, &std::pair<std::string_view, Operand>::first);
  return found == std::end(others) ? std::nullopt : std::optional(found->second);
}

/// A number that is not written as bits of its own type, as inline assembly may have it.
std::optional<std::uint64_t> real_constant(Words words, Type type) {
  const std::string word(words.empty() ? "" : words.back());
  const std::optional<std::uint64_t> bits = parse_constant(word);
  const bool is_double = word.starts_with("0d") || word.starts_with("0D");
  if (!bits || !type.is_real() || type.bits < 32 ||
      (is_double ? type.bits == 64 : !text::contains(word, "."))) {
    return std::nullopt;
  }
  const double value =
      (words[0] == "-" ? -1 : 1) *
      (is_double ? std::bit_cast<double>(*bits) : std::strtod(word.c_str(), nullptr));
  return type.bits == 64 ? std::bit_cast<std::uint64_t>(value)
                         : std::bit_cast<std::uint32_t>(static_cast<float>(value));
}

}  // namespace

Address address_in(Words words) {
  Address address;
  bool is_negative = false;
  for (const std::string_view word : words) {
    is_negative |= word == "-";
    if (const auto number = parse_constant(word)) {
      address.offset = static_cast<std::int64_t>(is_negative ? -*number : *number);
    } else if (address.base.empty() && word.find_first_of("[]+-!()") != 0) {
      address.base = word;
    }
  }
  return address;
}

bool has_expression(Words words) {
  // Of the item that is being read. A comma starts the next, and so does the bar of "p|q".
  int names = 0;
  int numbers = 0;
  int minus_signs = 0;
  for (const std::string_view word : words) {
    if (word == "," || (word == "|" && numbers == 0)) {
      names = numbers = minus_signs = 0;
    } else if (text::contains("*/%<>&^~?=|", word) || (word == "[" && names > 0)) {
      return true;
    } else if (!text::contains("[]{}()+!", word)) {
      int& count = word == "-" ? minus_signs : parse_constant(word) ? numbers : names;
      if (++count > 1) {
        return true;
      }
    }
  }
  return false;
}

std::vector<Words> items_of(Words words) {
  if (words.size() >= 3 && words[words.size() - 2] == "|") {
    return {words.first(words.size() - 2), words.last(1)};
  }
  if (words.size() >= 2 && (words[0] == "{" || words[0] == "(")) {
    return split_at_commas(words.subspan(1, words.size() - 2));
  }
  return {words};
}

bool Scope::declares(std::string_view name) const {
  const std::size_t digits = name.find_last_not_of("0123456789") + 1;
  const auto own = series.find(name.substr(0, digits));
  return registers.contains(name) || variables.contains(name) ||
         (own != series.end() &&
          parse_constant(name.substr(digits)).value_or(UINT64_MAX) < own->second);
}

void Builder::declare(Words words) {
  Scope& scope = scopes.back();
  if (words[0] == ".reg" || words[0].starts_with(".reg.")) {
    const bool is_vector = std::ranges::any_of(words, [](std::string_view word) {
      return word.starts_with(".v") || word.starts_with(".reg.v");
    });
    // Vectors are not followed.
    for (const Words item : is_vector ? std::vector<Words>() : split_at_commas(words)) {
      if (item.size() >= 4 && item.back() == ">") {
        scope.series[item[item.size() - 4]] = parse_constant(item[item.size() - 2]).value_or(0);
      } else if (!item.empty()) {
        scope.registers[item.back()] = no_register;
      }
    }
  } else if (std::optional<Variable> variable = parse_variable(words);
             variable && variable->space != Space::generic) {
    const bool is_parameter = variable->space == Space::parameter;
    variable->space = is_parameter ? Space::local : variable->space;
    Operand& place = scope.variables[variable->name];
    if (is_parameter && !variable->is_array && variable->bytes <= 8) {
      place = {new_register()};
      slot_bytes_[place.reg] = static_cast<int>(variable->bytes);
    } else {
      place = address_of(*variable);
    }
  }
}

Operand Builder::operand_of(Words words, Type type) {
  if (const std::optional<std::uint64_t> bits = real_constant(words, type)) {
    return {no_register, *bits};
  }
  const auto [name, offset] = address_in(words);
  Operand operand = name.empty() ? Operand{} : operand_named(name);
  operand.constant += static_cast<std::uint64_t>(offset);
  return !words.empty() && words[0] == "!" ? compute(Op::bit_not, predicate_type, {operand})
                                           : operand;
}

Scope* Builder::scope_of(std::string_view name) {
  const auto found = std::find_if(scopes.rbegin(), scopes.rend(),
                                  [&](const Scope& scope) { return scope.declares(name); });
  return found == scopes.rend() ? nullptr : &*found;
}

const Operand* Builder::variable_named(std::string_view name) {
  const Scope* scope = scope_of(name);
  return scope != nullptr && scope->variables.contains(name) ? &scope->variables.at(name) : nullptr;
}

Operand Builder::operand_named(std::string_view name) {
  if (Scope* const scope = scope_of(name)) {
    if (const auto variable = scope->variables.find(name); variable != scope->variables.end()) {
      if (variable->second.reg != no_register) {
        emit_unknown("the address of a function's parameter");
      }
      return variable->second;
    }
    int& reg = scope->registers.try_emplace(name, no_register).first->second;
    return {reg = reg == no_register ? new_register() : reg};
  }
  if (const auto variable = module_.variables.find(name); variable != module_.variables.end()) {
    return address_of(variable->second);
  }
  if (const std::optional<Operand> special = special_register(name)) {
    return *special;
  }
  if (constexpr std::string_view mask = "%lanemask_"; name.starts_with(mask)) {
    return lane_mask(name.substr(mask.size()));
  }
  if (name == "%reserved_smem_offset_1") {  // where cooperative groups keep their own
    return address_of({"reserved", Space::shared, {}, true, 1024, 16, true});
  }
  if (name != "_") {
    emit_unknown(fmt::format("the name {:.80}", name));
  }
  return {new_register()};
}

Operand Builder::lane_mask(std::string_view relation) {
  const std::uint64_t first = relation == "eq"                       ? 1
                              : relation == "ge" || relation == "lt" ? UINT32_MAX
                                                                     : UINT32_MAX - 1;
  const Operand mask = compute(Op::shift_left, word_type, {constant(first), {lane_index}});
  return relation.starts_with('l') ? compute(Op::bit_not, word_type, {mask}) : mask;
}

Operand Builder::address_of(const Variable& variable) {
  const bool is_shared = variable.space == Space::shared;
  const bool is_local = variable.space == Space::local;
  const auto [known, is_new] =
      addresses_.try_emplace(is_shared && variable.bytes == 0 ? nullptr : variable.name.data());
  if (is_new) {
    std::vector<Array>& arrays = is_shared  ? program.shared_arrays
                                 : is_local ? program.local_arrays
                                            : program.variables;
    if (arrays.size() == (is_shared ? 200 : 2000)) {  // more would run out of addresses
      throw InputError("it has too many arrays");
    }
    known->second = generic_base(variable.space) +
                    (is_shared  ? base_address(arrays.size(), shared_array_shift)
                     : is_local ? base_address(arrays.size(), local_array_shift)
                                : base_address(first_variable + arrays.size(), buffer_shift));
    arrays.push_back({variable.bytes, std::string(variable.name),
                      std::max<std::int64_t>(variable.alignment, variable.type.bytes()),
                      variable.is_preset});
  }
  return {no_register, known->second};
}

void Builder::add_operands(Words words, bool are_results, Instruction& in) {
  constexpr std::size_t most_operands = 512;
  for (const Words item : items_of(words)) {
    for (const Words part : items_of(item)) {
      const Operand operand = operand_of(part, in.source_type);
      if (are_results) {
        in.results.push_back(operand.reg >= first_free_register ? operand.reg : new_register());
      } else {
        in.sources.push_back(operand);
      }
    }
  }
  if (in.sources.size() + in.results.size() > most_operands) {
    throw InputError("an instruction has too many operands");
  }
}

int Builder::new_register() {
  if (program.register_count == max_registers) {
    throw InputError(fmt::format("it has more than {} registers", max_registers));
  }
  return program.register_count++;
}

void Builder::emit(Instruction in) {
  if (program.instructions.size() == max_instructions) {
    throw InputError(fmt::format("it has more than {} instructions", max_instructions));
  }
  in.guard = statement.guard;
  in.guard_is_negated = statement.guard_is_negated;
  in.position = statement.position;
  in.helper = statement.helper;
  in.text_offset = statement.text_offset;
  program.instructions.push_back(std::move(in));
}

Operand Builder::compute(Op op, Type type, std::vector<Operand> sources, int result) {
  result = result == no_register ? new_register() : result;
  emit({.op = op,
        .type = type,
        .source_type = type,
        .spelling = static_cast<std::uint32_t>(op),
        .results = {result},
        .sources = std::move(sources)});
  return {result};
}

void Builder::emit_if(Operand guard, Instruction in) {
  emit(std::move(in));
  program.instructions.back().guard = guard.reg;
  program.instructions.back().guard_is_negated = false;
}

Operand Builder::is_below(Operand a, Operand b) {
  const Operand holds = compute(Op::compare, word_type, {a, b});
  program.instructions.back().type = predicate_type;
  program.instructions.back().comparison.less = true;
  return holds;
}

std::vector<int> Builder::new_registers(int count) {
  std::vector<int> registers(at(count));
  std::ranges::generate(registers, [&] { return new_register(); });
  return registers;
}

Instruction Builder::word_access(Op op, Space space, Words address, int words) {
  const Address named = address_in(address);
  return {.op = op,
          .type = word_type,
          .source_type = word_type,
          .sources = {operand_of({&named.base, 1})},
          .space = space,
          .offset = named.offset,
          .bytes = words * word_type.bytes(),
          .is_untyped = true,
          .effort = {0.5}};
}

void Builder::emit_unknown(std::string what) {
  program.unknowns[program.instructions.size()] = std::move(what);
  emit({.op = Op::unknown, .is_cold = true, .effort = {20}});
}

}  // namespace smfit::ptx

// One statement of PTX as instructions of a Program.
#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include <smfit/error.hpp>

#include "ptx/builder.hpp"
#include "support/text.hpp"

namespace smfit::ptx {
namespace {

std::vector<Words>::const_iterator address_among(const std::vector<Words>& operands) {
  const auto pc = std::ranges::find_if(
      operands, [](Words operand) { return operand.size() > 2 && operand[0] == "["; });
  if (pc == operands.end()) {
    throw InputError("a load or store has no address");
  }
  return pc;
}

}  // namespace

void Builder::add_statement(Opcode opcode, const std::vector<Words>& operands) {
  const std::string_view word = opcode.word;
  const auto add = [&] {
    switch (opcode.form) {
      case Form::copy: return add_copy(opcode, operands);
      case Form::mbarrier: return add_mbarrier(opcode, operands);
      case Form::matrix_move: return add_matrix_move(opcode, operands);
      case Form::product: return add_product(opcode, operands);
      case Form::wmma: return add_wmma(opcode, operands);
      case Form::texture: add_texture_access(opcode.instruction, operands); return true;
      default: break;
    }
    if (opcode.instruction.op == Op::nothing) {
      emit(std::move(opcode.instruction));
    } else if (opcode.instruction.accesses_memory()) {
      add_access(std::move(opcode), operands);
    } else {
      add_plain(std::move(opcode), operands);
    }
    return true;
  };
  if (opcode.instruction.op == Op::unknown || !add()) {
    emit_unknown(text::contains(word, "tensor") ? "a tensor map (TMA)"
                 : word.starts_with("tcgen05")  ? "a tcgen05 instruction"
                                                : fmt::format("the instruction {:.60}", word));
  }
}

void Builder::add_plain(Opcode opcode, const std::vector<Words>& operands) {
  Instruction& in = opcode.instruction;
  const bool has_result =
      in.op == Op::barrier ? in.mode == Mode::reduce : in.op != Op::warp_barrier;
  for (const Words& operand : operands) {
    add_operands(operand, has_result && &operand == operands.data(), in);
  }
  if (in.op <= Op::opaque && (in.results.empty() || (in.sources.empty() && in.op < Op::opaque))) {
    throw InputError(fmt::format("its {:.40} lacks an operand", opcode.name));
  }
  if (opcode.form == Form::two_words) {
    add_high_halves(in, 0);
    if (in.results.size() != 2 || in.sources.size() != 2) {
      return emit_unknown("a value of 128 bits in more than two parts");
    }
    compute(Op::move, in.type, {in.sources[0]}, in.results[0]);
    compute(Op::move, in.type, {in.sources[1]}, in.results[1]);
    return;
  }
  if (opcode.form == Form::address_cast &&
      (in.space == Space::shared || in.space == Space::local)) {
    // Such an address may have passed through 32 bits, which lose its space.
    in.op = Op::bit_or;
    in.sources = {in.sources[0], constant(generic_base(in.space))};
  } else if (opcode.form == Form::narrow_product) {
    for (Operand& factor :
         std::span(in.sources).first(std::min<std::size_t>(in.sources.size(), 2))) {
      factor = compute(Op::bit_field, in.source_type, {factor, constant(0), constant(24)});
    }
  } else if (in.op == Op::move) {
    in.op = in.results.size() > 1 ? Op::unpack : in.sources.size() > 1 ? Op::pack : Op::move;
  }
  if (in.op == Op::compare) {
    add_comparison(std::move(opcode));
  } else if (opcode.form == Form::carry_chain) {
    add_carry_chain(opcode);
  } else if (opcode.form == Form::two_halves) {
    add_by_halves(in);
  } else if (opcode.form == Form::match_all && in.sources.size() == 2 && !in.results.empty()) {
    add_match_all(std::move(in));
  } else {
    emit(std::move(in));
  }
}

void Builder::add_comparison(Opcode opcode) {
  Instruction& in = opcode.instruction;
  if (opcode.form == Form::plain && in.results.size() == 1 && opcode.joined_by == Op::move) {
    emit(std::move(in));
    return;
  }
  if (in.source_type.is_real() && in.source_type.bits < 32) {
    in.op = Op::opaque;  // each half has an outcome of its own
    emit(std::move(in));
    return;
  }
  const Instruction whole = in;
  in.type = predicate_type;
  in.results = {new_register()};
  in.sources.resize(2);
  emit(in);
  for (const int result : whole.results) {
    Operand holds{in.results[0]};
    holds = result == whole.results[0] ? holds : compute(Op::bit_not, predicate_type, {holds});
    if (opcode.joined_by != Op::move) {
      holds = compute(opcode.joined_by, predicate_type, {holds, whole.sources.back()});
    }
    constexpr std::uint64_t real_one = 0x3F800000;
    opcode.form == Form::set
        ? compute(Op::select, whole.type,
                  {constant(whole.type.is_real() ? real_one : UINT32_MAX), constant(0), holds},
                  result)
        : compute(Op::move, predicate_type, {holds}, result);
  }
}

void Builder::add_carry_chain(const Opcode& opcode) {
  const Instruction& in = opcode.instruction;
  std::vector<Operand> terms = in.sources;
  terms.resize(3);
  if (in.op == Op::multiply_add) {
    terms = {compute(opcode.takes_high_half ? Op::multiply_high : Op::multiply, in.type,
                     {terms[0], terms[1]}),
             terms[2]};
  }
  carry_ = carry_ == no_register ? new_register() : carry_;
  // The GPU subtracts by adding the complement and 1, so its flag is set where there is no borrow.
  const bool subtracts = in.op == Op::subtract;
  terms = {terms[0], subtracts ? compute(Op::bit_not, in.type, {terms[1]}) : terms[1],
           opcode.name.ends_with('c') ? Operand{carry_} : constant(subtracts ? 1 : 0)};
  const Operand sum =
      compute(Op::add, in.type, {compute(Op::add, in.type, {terms[0], terms[1]}), terms[2]});
  if (opcode.sets_carry) {
    compute(Op::carry, {Kind::unsigned_integer, in.type.bits}, terms, carry_);
  }
  // A part of a longer number is no index, so its wrapping is no overflow.
  compute(Op::bit_xor, in.type, {sum, constant(0)}, in.results[0]);
  program.instructions.back().effort = in.effort;
}

void Builder::add_by_halves(const Instruction& in) {
  const auto halves_of = [&](const Operand& whole) {
    emit({.op = Op::unpack,
          .type = word_type,
          .source_type = word_type,
          .results = {new_register(), new_register()},
          .sources = {whole}});
    return program.instructions.back().results;
  };
  const std::vector<int> a = halves_of(in.sources[0]);
  const std::vector<int> b = halves_of(in.sources.back());
  const Type half{in.type.kind, 16};
  compute(Op::pack, word_type,
          {compute(in.op, half, {{a[0]}, {b[0]}}), compute(in.op, half, {{a[1]}, {b[1]}})},
          in.results[0]);
  program.instructions.back().effort = in.effort;
}

/// All agree if those that match this lane are all that take part.
void Builder::add_match_all(Instruction in) {
  const std::vector<int> results = std::exchange(in.results, {new_register()});
  const Operand matching{in.results[0]};
  emit(in);
  in.mode = Mode::ballot;
  in.sources[0] = constant(1);
  in.results = {new_register()};
  emit(in);
  const Operand differ = is_below(matching, {in.results[0]});
  compute(Op::select, word_type, {constant(0), matching, differ}, results[0]);
  compute(Op::bit_not, predicate_type, {differ}, results.size() > 1 ? results[1] : no_register);
}

void Builder::add_high_halves(Instruction& in, std::size_t first_source) {
  const auto high_half = [&](int reg) {
    return high_halves_.contains(reg) ? high_halves_[reg] : high_halves_[reg] = new_register();
  };
  if (in.results.size() == 1) {
    in.results.push_back(high_half(in.results[0]));
  }
  if (in.sources.size() == first_source + 1 && in.sources.back().reg != no_register) {
    in.sources.push_back({high_half(in.sources.back().reg)});
  }
}

void Builder::add_access(Opcode opcode, const std::vector<Words>& operands) {
  Instruction& in = opcode.instruction;
  const auto pc = address_among(operands);
  const Address address = address_in(*pc);
  const Operand* variable = variable_named(address.base);
  const int slot = variable == nullptr ? no_register : variable->reg;
  in.sources = {slot == no_register ? operand_of({&address.base, address.base.empty() ? 0U : 1U})
                                    : Operand{slot}};
  in.offset = address.offset;
  for (auto operand = operands.begin(); operand != operands.end(); ++operand) {
    if (operand != pc && !operand->empty()) {
      add_operands(*operand, operand < pc, in);
    }
  }
  if (opcode.form == Form::two_words) {
    add_high_halves(in, 1);
  }
  const auto elements = static_cast<std::size_t>(in.bytes / in.type.bytes());
  const std::size_t values = in.mode == Mode::compare_and_swap ? 2 : elements;
  if (in.op == Op::load ? in.results.size() != elements : in.sources.size() <= values) {
    throw InputError("a load or store has the wrong number of operands");
  }
  if (slot != no_register) {
    add_slot_access(in, slot);
  } else if (in.op == Op::load && in.space == Space::parameter) {
    // One at a time, so that each can become a field.
    in.bytes = in.type.bytes();
    for (const int result : std::exchange(in.results, {})) {
      in.results = {result};
      emit(in);
      in.offset = static_cast<std::int64_t>(static_cast<std::uint64_t>(in.offset) + at(in.bytes));
    }
  } else {
    emit(std::move(in));
  }
}

/// A callee that needs only some bits of its parameter loads only those.
void Builder::add_slot_access(const Instruction& in, int slot) {
  const int slot_bytes = slot_bytes_.at(slot);
  const bool is_whole = in.offset == 0 && in.type.bytes() == slot_bytes && in.bytes == slot_bytes;
  if (in.op == Op::store && in.offset == 0 && in.bytes == in.type.bytes()) {
    compute(Op::move, in.type, {in.sources[1]}, slot);
  } else if (in.op != Op::load || in.offset < 0 || in.offset > slot_bytes - in.bytes) {
    emit_unknown("an access to a part of a function's parameter");
  } else if (is_whole) {
    compute(Op::move, in.type, {{slot}}, in.results[0]);
  } else {
    const Type type{in.type.is_real() ? Kind::unsigned_integer : in.type.kind, 8 * slot_bytes};
    const std::uint64_t bits = at(8 * in.type.bytes());
    for (auto first = static_cast<std::uint64_t>(8 * in.offset); const int result : in.results) {
      compute(Op::bit_field, type,
              {{slot}, constant(std::exchange(first, first + bits)), constant(bits)}, result);
    }
  }
}

/// [handle, {x, y}]. The texels of a surface are given addresses, and a fetch is a function of its
/// operands.
void Builder::add_texture_access(Instruction in, const std::vector<Words>& operands) {
  const auto pc = address_among(operands);
  for (const Words part : split_at_commas(pc->subspan(1, pc->size() - 2))) {
    add_operands(part, false, in);
  }
  const std::vector<Operand> coordinates = std::exchange(in.sources, {});
  Operand address = coordinates.at(0);
  if (in.op == Op::load && in.source_type.kind != Kind::unsigned_integer) {
    in.sources = coordinates;
    in.op = Op::opaque;
    in.mode = Mode::fetch;
  } else {
    constexpr std::array<std::uint64_t, 3> pitches{1, 1 << 20, std::uint64_t{1} << 36};
    // A handle is a small number, or a made-up pointer. Either picks a region below all buffers.
    address = compute(Op::add, {},
                      {address, compute(Op::shift_right, {}, {address, constant(buffer_shift)})});
    address = compute(Op::insert_field, {},
                      {address, constant(std::uint64_t{1} << 46), constant(40), constant(6)});
    for (std::size_t axis = 0; axis + 1 < std::min<std::size_t>(coordinates.size(), 4); ++axis) {
      const Operand index = compute(Op::convert, word_type, {coordinates[axis + 1]});
      address = compute(Op::multiply_add, {}, {index, constant(pitches.at(axis)), address});
    }
    in.sources = {address};
    in.space = Space::global;
    in.is_clipped = in.is_beyond_proof = true;
  }
  for (auto operand = operands.begin(); operand != operands.end(); ++operand) {
    if (operand != pc) {
      add_operands(*operand, operand < pc, in);
    }
  }
  const std::size_t elements = in.op == Op::store ? in.sources.size() - 1 : in.results.size();
  if (elements == 0) {
    throw InputError("a texture or surface instruction lacks an operand");
  }
  in.bytes = static_cast<int>(elements) * in.type.bytes();
  emit(std::move(in));
}

}  // namespace smfit::ptx

// The instructions of tensor cores, as plain accesses and as exchanges of a whole warp.
#include <bit>
#include <set>
#include <utility>

#include "ptx/builder.hpp"
#include "support/text.hpp"

namespace smfit::ptx {
namespace {

constexpr std::string_view element_types = "f16 bf16 tf32 f32 f64 s32 s8 u8 s4 u4 b1 e4m3 e5m2";

int bits_of_element(std::string_view type) {
  const std::size_t digits = std::min(type.find_first_of("123468"), type.size());
  return static_cast<int>(parse_constant(type.substr(digits)).value_or(0));
}

std::vector<Operand> as_operands(const std::vector<int>& registers) {
  std::vector<Operand> operands(registers.size());
  std::ranges::transform(registers, operands.begin(), [](int reg) { return Operand{reg}; });
  return operands;
}

/// The shared arrays whose addresses may go into the operand.
std::set<std::size_t> arrays_behind(const Operand& start, const Program& program,
                                    const std::multimap<int, const Instruction*>& writers) {
  std::set<std::size_t> arrays;
  std::set<int> seen;
  for (std::vector pending{start}; !pending.empty();) {
    const Operand operand = pending.back();
    pending.pop_back();
    if (const std::size_t array = part_of(operand.constant, shared_array_shift).index;
        operand.constant >> space_shift == static_cast<int>(Space::shared) &&
        array < program.shared_arrays.size()) {
      arrays.insert(array);
    }
    const auto [first, end] = writers.equal_range(operand.reg);
    for (auto one = seen.insert(operand.reg).second ? first : end; one != end; ++one) {
      if (!one->second->accesses_memory()) {
        std::ranges::copy(one->second->sources, std::back_inserter(pending));
      }
    }
  }
  return arrays;
}

}  // namespace

/// Each of the first lanes gives the address of one row of 16 bytes, so it is taken to access it.
bool Builder::add_matrix_move(const Opcode& opcode, const std::vector<Words>& operands) {
  constexpr int row_words = 4;
  Modifiers modifiers(opcode.word);
  const Space space = modifiers.take_space();
  modifiers.take("sync aligned x1 x2 x4");
  Instruction move = opcode.instruction;
  move.tiles.a_is_transposed = modifiers.take("trans");
  move.effort = {1};
  if (!modifiers.take("m8n8") || !modifiers.take("b16") || !modifiers.are_taken() ||
      operands.size() != 2) {
    return false;
  }
  const bool loads = opcode.name == "ldmatrix";
  const bool stores = opcode.name == "stmatrix";
  Instruction to_rows = move;
  to_rows.mode = Mode::fragments_to_rows;
  to_rows.results = new_registers(row_words);
  to_rows.tiles.a_is_transposed &= stores;
  move.mode = Mode::rows_to_fragments;
  move.sources = as_operands(to_rows.results);
  if (!loads) {
    add_operands(operands[1], false, to_rows);
    emit(to_rows);
  }
  if (!stores) {
    add_operands(operands[0], true, move);
  }
  const std::size_t matrices = loads ? move.results.size() : to_rows.sources.size();
  if (loads || stores) {
    Instruction access =
        word_access(loads ? Op::load : Op::store, space, operands[loads ? 1 : 0], row_words);
    access.is_of_warp = true;
    access.results = loads ? to_rows.results : std::vector<int>();
    std::ranges::copy(std::span(move.sources).first(loads ? 0 : row_words),
                      std::back_inserter(access.sources));
    matrices == 4 ? emit(access) : emit_if(is_below({lane_index}, constant(8 * matrices)), access);
  }
  if (!stores) {
    emit(std::move(move));
  }
  return true;
}

/// D, A, B, C, and for a sparse or scaled product some more.
bool Builder::add_product(Opcode opcode, const std::vector<Words>& operands) {
  if (opcode.name == "wgmma") {
    return add_group_product(std::move(opcode), operands);
  }
  if (operands.size() < 4) {
    return false;
  }
  Instruction& in = opcode.instruction;
  add_operands(operands[0], true, in);
  std::ranges::for_each(std::span(operands).subspan(1),
                        [&](Words operand) { add_operands(operand, false, in); });
  const std::size_t a = items_of(operands[1]).size();
  const std::size_t b = items_of(operands[2]).size();
  const auto [m, n, k] = Modifiers(opcode.word).take_shape();
  // The layout of wmma is not promised, and that of the oldest mma is another.
  const bool has_plain_layout =
      opcode.name == "mma" && n == 8 && std::max(a, b) <= 8 &&
      in.sources.size() == a + b + in.results.size() &&
      (m == 16 ? a % 2 == 0 && in.results.size() <= 4 : m == 8 && a == 1 && in.results.size() == 2);
  in.mode = has_plain_layout ? Mode::product : Mode::opaque_product;
  in.tiles = {.a_sources = static_cast<std::uint8_t>(a),
              .b_sources = static_cast<std::uint8_t>(b),
              .has_packed_sums = m == 16 && in.results.size() == 2};
  in.effort = {4};
  emit(std::move(in));
  return true;
}

/// D, A, B, whether to add D, and for reals two signs and whether each tile is transposed.
bool Builder::add_group_product(Opcode opcode, const std::vector<Words>& operands) {
  Modifiers modifiers(opcode.word);
  if (modifiers.take("fence") || add_group_step(Queue::products, modifiers, operands)) {
    return true;
  }
  const auto [m, n, k] = modifiers.take_shape();
  modifiers.take("mma_async sync aligned satfinite and popc");
  modifiers.take(element_types);
  if (!modifiers.are_taken() || m != 64 || n % 8 != 0 || operands.size() < 4) {
    return false;
  }
  Instruction& in = opcode.instruction;
  add_operands(operands[0], true, in);
  add_operands(operands[1], false, in);
  const bool a_is_shared = in.sources.size() == 1;
  in.sources.resize(a_is_shared ? 2 : 4);
  const auto is_set = [&](std::size_t index) {
    return index < operands.size() && address_in(operands[index]).offset == 1;
  };
  in.tiles = {.a_sources = static_cast<std::uint8_t>(in.sources.size()),
              .b_sources = 2,
              .a_is_shared = a_is_shared,
              .a_is_transposed = a_is_shared && is_set(6),
              .b_is_transposed = is_set(a_is_shared ? 7 : 6),
              .has_packed_sums = in.results.size() == at(n / 4)};
  in.sources.insert(in.sources.end(), {operand_of(operands[2]), {}, operand_of(operands[3])});
  std::ranges::copy(as_operands(in.results), std::back_inserter(in.sources));
  in.mode = Mode::group_product;
  in.type = in.source_type = word_type;
  in.space = Space::shared;
  in.bytes = 16;
  in.queue = Queue::products;
  in.is_beyond_proof = in.is_untyped = true;
  in.effort = {n / 2.0};
  const bool has_all_sums = n > 0 && (in.tiles.has_packed_sums || in.results.size() == at(n / 2));
  if (has_all_sums) {
    emit(std::move(in));
  }
  return has_all_sums;
}

/// Which lane holds which element is not promised, so the lanes take the tile's pieces in turn.
bool Builder::add_wmma(Opcode opcode, const std::vector<Words>& operands) {
  Modifiers modifiers(opcode.word);
  if (modifiers.take("mma")) {
    return add_product(std::move(opcode), operands);
  }
  const bool loads = modifiers.take_any("load store") == "load";
  const Space space = modifiers.take_space();
  const auto [m, n, k] = modifiers.take_shape();
  const std::string_view matrix = modifiers.take_any("a b c d");
  const std::string_view element = modifiers.take_any(element_types);
  const int rows = matrix == "b" ? k : m;
  const int columns = matrix == "a" ? k : n;
  const int line_elements = modifiers.take_any("row col") == "row" ? columns : rows;
  const int line_bytes = line_elements * bits_of_element(element) / 8;
  const int lane_bytes = rows * columns * bits_of_element(element) / 8 / warp_size;
  const int access_bytes = std::min({16, line_bytes, lane_bytes});
  const Type type = element == "f32" || element == "f64" ? parse_type(element).value() : word_type;
  modifiers.take("sync aligned");
  if (!modifiers.are_taken() || operands.size() < 2 || access_bytes < type.bytes() ||
      !std::has_single_bit(at(line_bytes)) || !std::has_single_bit(at(lane_bytes)) ||
      line_bytes > 128 || lane_bytes > 32) {
    return false;
  }
  Instruction fragment;
  add_operands(operands[loads ? 0 : 1], loads, fragment);
  const std::vector<Operand> held = loads ? as_operands(fragment.results) : fragment.sources;
  const std::size_t distinct = at(lane_bytes / type.bytes());
  if (held.size() < distinct) {
    return false;
  }
  Instruction access =
      word_access(loads ? Op::load : Op::store, space, operands[loads ? 1 : 0], access_bytes / 4);
  access.type = access.source_type = type;
  access.is_of_warp = true;
  access.is_untyped = !type.is_real();

  const auto wide = [&](Operand word) {
    const Operand result = compute(Op::convert, word_type, {word});
    program.instructions.back().type = {};
    return result;
  };
  const Operand stride =
      operands.size() > 2 ? operand_of(operands[2]) : constant(at(line_elements));
  const Operand stride_bytes =
      compute(Op::shift_right, {},
              {compute(Op::multiply, {}, {wide(stride), constant(at(bits_of_element(element)))}),
               constant(3)});
  const Operand line_pieces = constant(at(line_bytes / access_bytes));
  const Operand line = wide(compute(Op::divide, word_type, {{lane_index}, line_pieces}));
  const Operand piece = wide(compute(Op::remainder, word_type, {{lane_index}, line_pieces}));
  Operand address = space == Space::shared ? wide(access.sources[0]) : access.sources[0];
  address = compute(Op::multiply_add, {}, {piece, constant(at(access_bytes)), address});
  address = compute(Op::multiply_add, {}, {line, stride_bytes, address});

  emit({.op = Op::shuffle, .mode = Mode::meet});
  for (std::size_t first = 0; first < distinct; first += at(access_bytes / type.bytes())) {
    access.sources = {address};
    access.results.clear();
    for (const Operand& value : std::span(held).subspan(first, at(access_bytes / type.bytes()))) {
      loads ? access.results.push_back(value.reg) : access.sources.push_back(value);
    }
    emit(access);
    address = compute(Op::multiply_add, {},
                      {stride_bytes, constant(warp_size / line_pieces.constant), address});
  }
  // A fragment of halves holds each twice.
  for (std::size_t copy = distinct; loads && copy < held.size(); ++copy) {
    compute(Op::move, type, {held[copy % distinct]}, held[copy].reg);
  }
  emit({.op = Op::shuffle, .mode = Mode::meet});
  return true;
}

void place_tiles(Program& program) {
  std::multimap<int, const Instruction*> writers;
  std::map<int, std::set<std::size_t>> arrays_by_register;
  const auto place = [&](const Operand& descriptor, Operand& array) {
    for (const Instruction& in :
         std::span(program.instructions).first(writers.empty() ? program.instructions.size() : 0)) {
      std::ranges::for_each(in.results, [&](int reg) { writers.emplace(reg, &in); });
    }
    const auto [arrays, is_new] = arrays_by_register.try_emplace(descriptor.reg);
    if (is_new) {
      arrays->second = program.shared_arrays.size() == 1
                           ? std::set<std::size_t>{0}
                           : arrays_behind(descriptor, program, writers);
    }
    const bool is_known = arrays->second.size() == 1;
    array = constant(is_known ? base_address(*arrays->second.begin(), shared_array_shift) : 0);
    return is_known;
  };
  for (std::size_t pc = 0; pc < program.instructions.size(); ++pc) {
    Instruction& in = program.instructions[pc];
    if (const std::size_t b = in.tiles.a_sources;
        in.mode == Mode::group_product &&
        (!place(in.sources[b], in.sources[b + 1]) ||
         (in.tiles.a_is_shared && !place(in.sources[0], in.sources[1])))) {
      in.op = Op::unknown;
      program.unknowns[pc] = "a wgmma whose tile could lie in several shared arrays";
    }
  }
}

}  // namespace smfit::ptx

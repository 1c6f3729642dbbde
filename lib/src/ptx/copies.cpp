// Asynchronous copies and mbarriers, as plain accesses and steps of their queues.
#include <utility>

#include <smfit/error.hpp>

#include "ptx/builder.hpp"

namespace smfit::ptx {

bool Builder::add_copy(const Opcode& opcode, const std::vector<Words>& operands) {
  Modifiers modifiers(opcode.word);
  const bool is_bulk = modifiers.take("bulk");
  if (!modifiers.take("async")) {
    return false;
  }
  if (add_group_step(is_bulk ? Queue::bulk_stores : Queue::copies, modifiers, operands) ||
      modifiers.take("prefetch")) {
    return true;
  }
  const Space space = modifiers.take_space();
  if (modifiers.take("mbarrier") && modifiers.take("arrive") && operands.size() == 1) {
    // Without noinc, it first raises the count by the one that it then adds.
    emit_at_mbarrier({.mode = Mode::signal,
                      .sources = {constant(modifiers.take("noinc") ? 1 : 0)},
                      .queue = Queue::copies},
                     space, operands[0]);
    return true;
  }
  modifiers.take("ca cg L2::cache_hint L2::64B L2::128B L2::256B");
  const bool loads = modifiers.take("mbarrier::complete_tx::bytes");
  const bool stores = modifiers.take("bulk_group");
  if (!modifiers.take("global") || !modifiers.are_taken() || is_bulk != (loads != stores)) {
    return false;
  }
  return is_bulk ? add_bulk_copy(loads ? Space::shared : Space::global, operands)
                 : add_small_copy(operands);
}

bool Builder::add_group_step(Queue queue, Modifiers& modifiers,
                             const std::vector<Words>& operands) {
  const std::string_view step = modifiers.take_any("commit_group wait_group wait_all");
  if (!step.empty()) {
    emit({.op = Op::nothing,
          .mode = step == "commit_group" ? Mode::commit_group
                  : step == "wait_group" ? Mode::await_groups
                                         : Mode::await_all,
          .offset = operands.empty() ? 0 : address_in(operands[0]).offset & INT32_MAX,
          .queue = queue,
          .effort = {1}});
  }
  return !step.empty();
}

/// [to], [from], bytes, and then how many of those to read, or whether to read none.
bool Builder::add_small_copy(const std::vector<Words>& operands) {
  const std::int64_t bytes = operands.size() < 3 ? 0 : address_in(operands[2]).offset;
  if (bytes != 4 && bytes != 8 && bytes != 16) {
    throw InputError("a cp.async has no size of 4, 8 or 16");
  }
  const int words = static_cast<int>(bytes) / 4;
  Instruction load = word_access(Op::load, Space::global, operands[1], words);
  Instruction store = word_access(Op::store, Space::shared, operands[0], words);
  store.queue = Queue::copies;
  store.is_beyond_proof = true;
  for (int word = 0; word < words; ++word) {
    store.sources.push_back(compute(Op::move, word_type, {constant(0)}));
    load.results.push_back(store.sources.back().reg);
  }
  const std::string_view limit = operands.size() > 3 ? address_in(operands[3]).base : "";
  if (operands.size() == 3 || limit.starts_with("%rd")) {  // the latter is a cache policy
    emit(load);
  } else {
    const Operand given = operand_of(operands[3]);
    const bool is_flag = limit.starts_with("%p") || limit.starts_with('p');
    load.bytes = 4;
    load.least_alignment = store.bytes;
    for (std::size_t word = 0; word < at(words); ++word) {
      load.results = {store.sources[word + 1].reg};
      emit_if(is_flag ? compute(Op::bit_not, predicate_type, {given})
                      : is_below(constant(4 * word), given),
              load);
      load.offset = static_cast<std::int64_t>(static_cast<std::uint64_t>(load.offset) + 4);
      load.least_alignment = 1;
    }
  }
  emit(store);
  return true;
}

/// [to], [from], bytes, and then the mbarrier of a copy to shared memory. It becomes a loop.
bool Builder::add_bulk_copy(Space to, const std::vector<Words>& operands) {
  constexpr int piece_words = 4;
  const bool loads = to == Space::shared;
  if (operands.size() < (loads ? 4U : 3U)) {
    return false;
  }
  Instruction store = word_access(Op::store, to, operands[0], piece_words);
  Instruction load =
      word_access(Op::load, loads ? Space::global : Space::shared, operands[1], piece_words);
  (loads ? store.queue : load.queue) = loads ? Queue::bulk_loads : Queue::bulk_stores;
  store.is_beyond_proof = true;
  load.results = new_registers(piece_words);
  std::ranges::for_each(load.results, [&](int reg) { store.sources.push_back({reg}); });
  const auto type_of = [](const Instruction& in) {
    return in.space == Space::shared ? word_type : Type{};
  };
  for (Instruction* const in : {&load, &store}) {
    in->sources[0] = compute(Op::move, type_of(*in), {in->sources[0]});
  }
  const Operand bytes = operand_of(operands[2]);
  const Operand piece = constant(at(load.bytes));
  emit({.op = Op::nothing, .mode = Mode::start_bulk_copy, .sources = {bytes}});
  const Operand done = compute(Op::move, word_type, {constant(0)});
  emit_if(is_below(bytes, constant(1)), {.op = Op::branch});
  const std::size_t head = program.instructions.size();
  for (const Instruction* const in : {&load, &store}) {
    emit(*in);
    compute(Op::add, type_of(*in), {in->sources[0], piece}, in->sources[0].reg);
  }
  compute(Op::add, word_type, {done, piece}, done.reg);
  emit_if(is_below(done, bytes), {.op = Op::branch, .target = head});
  program.instructions[head - 1].target = program.instructions.size();
  if (loads) {
    emit_at_mbarrier({.mode = Mode::signal,
                      .sources = {constant(0), compute(Op::negate, word_type, {bytes})},
                      .queue = Queue::bulk_loads},
                     Space::shared, operands[3]);
  }
  return true;
}

/// Its eight bytes are written when it is set up and read by each use, so that those must be in
/// order.
void Builder::emit_at_mbarrier(Instruction in, Space space, Words address) {
  const bool sets_up = in.mode == Mode::set_up;
  Instruction access = word_access(sets_up ? Op::store : Op::load, space, address, 2);
  if (sets_up) {
    access.sources.insert(access.sources.end(), 2, in.sources[0]);
  } else {
    access.results = new_registers(2);
  }
  emit(access);
  in.op = Op::barrier;
  in.sources.insert(in.sources.begin(), access.sources[0]);
  in.offset = access.offset;
  in.is_beyond_proof = true;
  emit(std::move(in));
}

bool Builder::add_mbarrier(const Opcode& opcode, const std::vector<Words>& operands) {
  Modifiers modifiers(opcode.word);
  const Space space = modifiers.take_space();
  modifiers.take("b64 cta cluster release acquire relaxed noComplete parity");
  const bool expects = modifiers.take("expect_tx");
  const std::string_view deed =
      modifiers.take_any("init inval arrive arrive_drop complete_tx test_wait try_wait");
  const bool has_result = deed.starts_with("arrive") || deed.ends_with("wait");
  const std::size_t address = has_result ? 1 : 0;
  if (!modifiers.are_taken() || operands.size() <= address || (deed.empty() && !expects)) {
    return false;
  }
  if (deed == "inval") {
    return true;
  }
  Instruction in{.mode = Mode::signal};
  if (has_result) {
    add_operands(operands[0], true, in);
  }
  const Operand amount =
      operands.size() > address + 1 ? operand_of(operands[address + 1]) : constant(1);
  if (deed == "init" || deed.ends_with("wait")) {
    // The state that an arrival returns is its phase, so both forms of a wait take a parity.
    in.mode = deed == "init" ? Mode::set_up : Mode::await_phase;
    in.sources = {amount};
  } else {
    const Operand arrivals = !has_result ? constant(0) : expects ? constant(1) : amount;
    in.sources = {arrivals,
                  expects                 ? amount
                  : deed == "complete_tx" ? compute(Op::negate, word_type, {amount})
                                          : constant(0),
                  deed == "arrive_drop" ? arrivals : constant(0)};
  }
  emit_at_mbarrier(std::move(in), space, operands[address]);
  return true;
}

}  // namespace smfit::ptx

#include "ir/flow.hpp"

#include <algorithm>
#include <set>

#include <smfit/error.hpp>

namespace smfit::ptx {
namespace {

/// An index can pass through shared or local memory, or a shuffle, so those values decide too.
std::size_t deciding_sources(const Instruction& in, bool has_stack) {
  const bool passes_index = in.op == Op::store && in.type.kind != Kind::real &&
                            (in.space == Space::shared || in.space == Space::local ||
                             (in.space != Space::global && has_stack));
  return in.accesses_memory() && !passes_index ? 1 : in.sources.size();
}

void mark_deciding(const Program& program, Flow& flow) {
  const std::vector<Instruction>& code = program.instructions;
  std::vector<std::vector<std::size_t>> writers(at(program.register_count));
  std::vector<std::size_t> pending;
  for (std::size_t pc = 0; pc < code.size(); ++pc) {
    for (const int result : code[pc].results) {
      writers[at(result)].push_back(pc);
      ++flow.definitions[at(result)];
    }
    const Op op = code[pc].op;
    if (code[pc].accesses_memory() || op == Op::barrier || op == Op::branch || op == Op::exit) {
      pending.push_back(pc);
    }
  }
  const auto mark = [&](int reg) {
    if (reg != no_register && !flow.deciding_registers[at(reg)]) {
      flow.deciding_registers[at(reg)] = true;
      pending.insert(pending.end(), writers[at(reg)].begin(), writers[at(reg)].end());
    }
  };
  while (!pending.empty()) {
    const Instruction& in = code[pending.back()];
    flow.steps[pending.back()].decides = true;
    pending.pop_back();
    mark(in.guard);
    for (std::size_t index = 0; index < deciding_sources(in, !program.local_arrays.empty());
         ++index) {
      mark(in.sources[index].reg);
    }
  }
}

void find_loops(const Program& program, Flow& flow) {
  const std::vector<Instruction>& code = program.instructions;
  std::map<std::size_t, std::size_t> tails;
  for (std::size_t pc = 0; pc < code.size(); ++pc) {
    if (code[pc].op == Op::branch && code[pc].target <= pc) {
      tails[code[pc].target] = pc;
    }
  }
  std::size_t nested_length = 0;
  for (const auto& [head, tail] : tails) {  // an inner loop starts later, so it is marked last
    if (nested_length += tail - head; nested_length > 32 * max_instructions) {
      throw InputError("its loops are nested too deeply");
    }
    std::set<int> carried;
    for (std::size_t pc = head; pc <= tail; ++pc) {
      flow.steps[pc].loop = static_cast<int>(flow.loops.size());
      for (const int result : code[pc].results) {
        if (flow.definitions[at(result)] > 1 && flow.deciding_registers[at(result)]) {
          carried.insert(result);
        }
      }
    }
    flow.loops.push_back({head, tail, {carried.begin(), carried.end()}});
  }
  for (std::size_t pc = 0; pc < code.size(); ++pc) {
    const Step& step = flow.steps[pc];
    if (code[pc].op == Op::compare && step.decides && step.loop != no_loop) {
      flow.loops[at(step.loop)].comparisons.push_back(pc);
    }
  }
}

void find_reach(const Program& program, Flow& flow) {
  const std::vector<Instruction>& code = program.instructions;
  for (std::size_t pc = code.size(); pc-- > 0;) {
    const Instruction& in = code[pc];
    const bool goes_on = in.guard != no_register || (in.op != Op::branch && in.op != Op::exit);
    // A branch back is taken to reach whatever lies ahead of its target.
    const bool jumps_to_it =
        in.op == Op::branch && (in.target <= pc || flow.steps[in.target].reaches_global);
    Step& step = flow.steps[pc];
    step.reaches_global =
        in.may_access_global() || jumps_to_it || (goes_on && flow.steps[pc + 1].reaches_global);
    step.next_deciding = step.decides ? pc : flow.steps[pc + 1].next_deciding;
  }
}

/// The slow path of sinf and its kin uses local memory, and writes nothing else.
void find_cold_code(const Program& program, Flow& flow) {
  const std::vector<Instruction>& code = program.instructions;
  std::vector<int> cold_before(code.size() + 1);
  std::vector<int> stores_before(code.size() + 1);
  for (std::size_t pc = 0; pc < code.size(); ++pc) {
    const Instruction& in = code[pc];
    cold_before[pc + 1] =
        cold_before[pc] + (in.is_cold || (in.op == Op::store && in.space == Space::local) ? 1 : 0);
    stores_before[pc + 1] =
        stores_before[pc] +
        (in.op != Op::load && in.accesses_memory() && in.space != Space::local ? 1 : 0);
    flow.steps[pc + 1].effort_before = flow.steps[pc].effort_before;
    flow.steps[pc + 1].effort_before.add(in.effort, 1);
  }
  constexpr std::size_t longest_slow_path = 200;
  for (std::size_t pc = 0; pc < code.size(); ++pc) {
    const std::size_t target = code[pc].target;
    flow.steps[pc].skips_cold_code =
        code[pc].op == Op::branch && target > pc && target - pc < longest_slow_path &&
        cold_before[target] > cold_before[pc] && stores_before[target] == stores_before[pc];
  }
}

}  // namespace

Flow find_flow(const Program& program) {
  Flow flow{std::vector<Step>(program.instructions.size() + 1),
            {},
            std::vector<int>(at(program.register_count)),
            std::vector<bool>(at(program.register_count))};
  mark_deciding(program, flow);
  find_loops(program, flow);
  find_reach(program, flow);
  find_cold_code(program, flow);
  return flow;
}

}  // namespace smfit::ptx

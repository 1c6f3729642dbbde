#include "code/layout.hpp"

#include <algorithm>
#include <span>

namespace smfit::ptx {
namespace {

struct Life {
  std::size_t first = SIZE_MAX;
  std::size_t last = 0;
  bool is_brief = false;
};

std::vector<Life> lives_of(const Program& program) {
  const std::vector<Instruction>& code = program.instructions;
  std::vector<bool> starts_run(code.size() + 1);
  for (std::size_t place = 0; place < code.size(); ++place) {
    if (code[place].op >= Op::shuffle) {  // others may run while a thread waits here
      starts_run[place] = starts_run[place + 1] = starts_run[code[place].target] = true;
    }
  }
  std::vector<Life> lives(at(program.register_count));
  std::size_t run_start = 0;
  for (std::size_t place = 0; place < code.size(); ++place) {
    const Instruction& in = code[place];
    run_start = starts_run[place] ? place : run_start;
    const auto mention = [&](int reg, bool defines) {
      if (reg != no_register) {
        Life& life = lives[at(reg)];
        life = life.first == SIZE_MAX
                   ? Life{place, place, defines}
                   : Life{life.first, place, life.is_brief && life.first >= run_start};
      }
    };
    mention(in.guard, false);
    std::ranges::for_each(in.sources, [&](const Operand& source) { mention(source.reg, false); });
    std::ranges::for_each(in.results, [&](int result) {
      mention(result, in.guard == no_register && in.op < Op::shuffle);
    });
  }
  return lives;
}

void assign_slots(const Program& program, const Flow& flow, Layout& layout) {
  const std::vector<Life> lives = lives_of(program);
  std::multimap<std::size_t, std::size_t> brief;
  for (std::size_t reg = 0; reg < lives.size(); ++reg) {
    const bool is_brief = lives[reg].is_brief && flow.definitions[reg] == 1;
    layout.slots.push_back(is_brief ? 0 : layout.lasting_slots++);
    if (is_brief) {
      brief.emplace(lives[reg].first, reg);
    }
  }
  layout.slot_count = layout.lasting_slots;
  std::multimap<std::size_t, std::uint32_t> busy_until;
  for (const auto& [first, reg] : brief) {
    const bool is_free = !busy_until.empty() && busy_until.begin()->first < first;
    layout.slots[reg] =
        is_free ? busy_until.extract(busy_until.begin()).mapped() : layout.slot_count++;
    busy_until.emplace(lives[reg].last, layout.slots[reg]);
  }
}

/// A trap is taken to be beside the point: what follows an assertion holds for all valid data.
void find_joins(const std::vector<Instruction>& code, Layout& layout) {
  layout.joins.resize(code.size());
  for (std::size_t place = code.size(); place-- > 0;) {
    const Instruction& in = code[place];
    std::size_t join = in.op == Op::branch                          ? std::max(in.target, place + 1)
                       : in.op == Op::exit && in.mode != Mode::trap ? code.size()
                                                                    : place + 1;
    for (std::size_t inner = place + 1; inner < join; inner = layout.joins[inner]) {
      join = std::max(join, layout.joins[inner]);
    }
    layout.joins[place] = join;
  }
}

void find_polls(const std::vector<Instruction>& code, const Flow& flow, Layout& layout) {
  constexpr std::size_t longest_wait = 32;
  layout.polls.resize(code.size());
  for (const Loop& loop : flow.loops) {
    const auto body = std::span(code).subspan(loop.head, loop.tail - loop.head + 1);
    if (body.size() > longest_wait) {
      continue;
    }
    const auto reads_anew = [&](const Instruction& in) {
      return (in.op == Op::atomic || (in.op == Op::load && in.is_volatile)) &&
             !in.results.empty() && flow.deciding_registers[at(in.results[0])];
    };
    // A counter of its own, or an update that is tried again, would end it.
    const bool moves_on = std::ranges::any_of(body, [&](const Instruction& in) {
      return in.op == Op::store || std::ranges::any_of(in.sources, [&](const Operand& source) {
               return std::ranges::count(loop.carried, source.reg) > 0 && in.op != Op::compare;
             });
    });
    if (!moves_on && std::ranges::count_if(body, reads_anew) == 1) {
      layout.polls[loop.head +
                   at(static_cast<int>(std::ranges::find_if(body, reads_anew) - body.begin()))] =
          true;
    }
  }
}

}  // namespace

Layout find_layout(const Program& program, const Flow& flow) {
  Layout layout;
  assign_slots(program, flow, layout);
  find_joins(program.instructions, layout);
  find_polls(program.instructions, flow, layout);
  for (const Instruction& in : program.instructions) {
    const auto narrow = [&](int& grain, bool is_there) {
      if ((in.op == Op::store || in.op == Op::atomic) && (is_there || in.space == Space::generic)) {
        grain = std::min(grain, in.type.bytes());
      }
    };
    narrow(layout.global_grain, in.space == Space::global);
    narrow(layout.shared_grain, in.space == Space::shared);
    narrow(layout.local_grain, in.space == Space::local || in.space == Space::parameter);
  }
  return layout;
}

}  // namespace smfit::ptx

#include "machine/layout.hpp"

#include <algorithm>
#include <bit>
#include <optional>
#include <set>
#include <span>
#include <utility>

#include "ptx/arithmetic.hpp"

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
  for (std::size_t pc = 0; pc < code.size(); ++pc) {
    if (code[pc].op >= Op::shuffle) {  // others may run while a thread waits here
      starts_run[pc] = starts_run[pc + 1] = starts_run[code[pc].target] = true;
    }
  }
  std::vector<Life> lives(at(program.register_count));
  std::size_t run_start = 0;
  for (std::size_t pc = 0; pc < code.size(); ++pc) {
    const Instruction& in = code[pc];
    run_start = starts_run[pc] ? pc : run_start;
    const auto mention = [&](int reg, bool defines) {
      if (reg != no_register) {
        Life& life = lives[at(reg)];
        life = life.first == SIZE_MAX
                   ? Life{pc, pc, defines}
                   : Life{life.first, pc, life.is_brief && life.first >= run_start};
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
  for (std::size_t pc = code.size(); pc-- > 0;) {
    const Instruction& in = code[pc];
    std::size_t join = in.op == Op::branch                          ? std::max(in.target, pc + 1)
                       : in.op == Op::exit && in.mode != Mode::trap ? code.size()
                                                                    : pc + 1;
    for (std::size_t inner = pc + 1; inner < join; inner = layout.joins[inner]) {
      join = std::max(join, layout.joins[inner]);
    }
    layout.joins[pc] = join;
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

/// How a value changes from block to block.
enum class Course { level, steady, periodic, erratic };

bool keeps_high_bits(Bits mask, Type type) {
  return extended(~(mask | (mask - 1)), type) == 0;
}

Course course_of_source(const Instruction& in, std::size_t index,
                        const std::vector<Course>& courses) {
  const int reg = index < in.sources.size() ? in.sources[index].reg : no_register;
  return reg == no_register ? Course::level : courses[at(reg)];
}

Course course_of(const Instruction& in, const std::vector<Course>& courses) {
  const auto course_at = [&](std::size_t index) { return course_of_source(in, index, courses); };
  Course most = Course::level;
  for (std::size_t index = in.accesses_memory() ? 1 : 0; index < in.sources.size(); ++index) {
    most = std::max(most, course_at(index));
  }
  if (most == Course::level || in.accesses_memory()) {
    return most;
  }
  if (in.type.is_real() || in.source_type.is_real()) {
    return Course::erratic;
  }
  const bool is_logic = in.type.bits == 1;
  const Operand& last = in.sources.back();
  const auto is_steady_with_below = [&](std::uint64_t bound) {
    return most == Course::steady && last.reg == no_register && last.constant < bound;
  };
  switch (in.op) {
    case Op::compare: {
      const bool is_order = in.comparison.less != in.comparison.greater;
      return (is_order && most != Course::erratic) || is_steady_with_below(1) ? Course::steady
                                                                              : Course::erratic;
    }
    case Op::multiply:
    case Op::multiply_add: {
      const bool bends = std::min(course_at(0), course_at(1)) != Course::level ||
                         (in.type.bits == 32 && operation_of(in).is_meant_to_wrap);
      return bends ? Course::erratic : most;
    }
    case Op::bit_and:
      if (is_logic || (last.reg == no_register && keeps_high_bits(last.constant, in.type))) {
        return most;
      }
      // A lane is the same in every block.
      return is_steady_with_below(32) ? Course::level : std::max(most, Course::periodic);
    case Op::remainder: return std::max(most, Course::periodic);
    case Op::bit_xor: return is_logic ? most : Course::erratic;
    default: return in.op <= Op::shift_right || in.op == Op::bit_field ? most : Course::erratic;
  }
}

void find_erratic(const Program& program, Layout& layout) {
  std::vector<Course> courses(at(program.register_count));
  std::fill_n(courses.begin() + block_index, 3, Course::steady);
  Course stacked = Course::level;
  bool is_settled = false;
  const auto raise = [&](Course& known, Course course) {
    is_settled &= course <= known;
    known = std::max(known, course);
  };
  for (int pass = 0; pass < 30 && !std::exchange(is_settled, true); ++pass) {
    for (const Instruction& in : program.instructions) {
      const bool uses_stack = in.accesses_memory() && !in.type.is_real() &&
                              !program.local_arrays.empty() &&
                              (in.space == Space::local || in.space == Space::generic);
      const Course course = course_of(in, courses);
      raise(stacked, uses_stack && in.op == Op::store ? course : Course::level);
      for (const int result : in.results) {
        raise(courses[at(result)], uses_stack             ? stacked
                                   : in.accesses_memory() ? Course::level
                                                          : course);
      }
    }
  }
  for (const Instruction& in : program.instructions) {
    const Course course = in.accesses_memory()   ? course_of_source(in, 0, courses)
                          : in.op == Op::compare ? course_of(in, courses)
                                                 : Course::level;
    layout.is_erratic.push_back(!is_settled || course == Course::erratic);
  }
}

void find_widening(const Program& program, Layout& layout) {
  std::vector<int> widest_uses(at(program.register_count));
  for (const Instruction& in : program.instructions) {
    for (const Operand& source : in.sources) {
      if (source.reg != no_register) {
        int& widest = widest_uses[at(source.reg)];
        widest = std::max(widest, (in.accesses_memory() ? in.type : in.source_type).bits);
      }
    }
  }
  for (const Instruction& in : program.instructions) {
    layout.widens.push_back(in.op == Op::load && !in.type.is_real() &&
                            std::ranges::any_of(in.results, [&](int result) {
                              return widest_uses[at(result)] > in.type.bits;
                            }));
  }
}

/// `later` is what the instructions between this one and the store make of a value.
Update update_through(Op op, Update later) {
  if ((op >= Op::least && op <= Op::bit_or) || op == Op::bit_and || op == Op::select) {
    return later == Update::none ? Update::settles : later;
  }
  return op == Op::move || op == Op::convert ? later : Update::accumulates;
}

/// Marks each load from the store's own address that `stored` is made from, in a few steps.
void mark_update(const Graph& graph, std::size_t store_pc, int stored, Update kind, int steps,
                 Layout& layout) {
  const auto pc = stored == no_register || steps == 0 ? std::nullopt : graph.values[at(stored)].pc;
  if (!pc) {
    return;
  }
  const Instruction& in = graph.code[*pc];
  const Instruction& store = graph.code[store_pc];
  if (in.op == Op::load && kind != Update::none && in.offset == store.offset &&
      in.sources[0].reg == store.sources[0].reg &&
      in.sources[0].constant == store.sources[0].constant) {
    layout.updates[*pc] = layout.updates[store_pc] = std::max(layout.updates[store_pc], kind);
  }
  for (std::size_t index = 0; in.op <= Op::opaque && index < 3 && index < in.sources.size();
       ++index) {
    mark_update(graph, store_pc, in.sources[index].reg, update_through(in.op, kind), steps - 1,
                layout);
  }
}

void find_updates(const Graph& graph, Layout& layout) {
  constexpr int most_steps = 5;
  layout.updates.resize(graph.code.size());
  for (std::size_t pc = 0; pc < graph.code.size(); ++pc) {
    if (graph.code[pc].op == Op::store) {
      mark_update(graph, pc, graph.code[pc].sources[1].reg, Update::none, most_steps, layout);
    }
  }
}

void find_raw_indices(const Program& program, Layout& layout) {
  std::vector<bool> are_raw(at(program.register_count));
  const auto is_raw = [&](const Operand& one) {
    return one.reg != no_register && are_raw[at(one.reg)];
  };
  const auto gives_raw = [&](const Instruction& in) {
    switch (in.op) {
      case Op::load: return in.type.bits > 8;
      case Op::atomic: return in.space != Space::shared;
      case Op::compare:
      case Op::count_bits:
      case Op::bit_field: return false;
      case Op::remainder: return is_raw(in.sources.back());
      case Op::bit_and:
        return std::ranges::any_of(in.sources, is_raw) &&
               std::ranges::all_of(in.sources, [&](const Operand& one) {
                 return is_raw(one) ||
                        (one.reg == no_register && keeps_high_bits(one.constant, in.type));
               });
      default: return in.mode == Mode::fetch || std::ranges::any_of(in.sources, is_raw);
    }
  };
  bool is_settled = false;
  for (int pass = 0; pass < 30 && !std::exchange(is_settled, true); ++pass) {
    for (const Instruction& in : program.instructions) {
      for (const int result : in.results) {
        if (!are_raw[at(result)] && gives_raw(in)) {
          are_raw[at(result)] = true;
          is_settled = false;
        }
      }
    }
  }
  for (const Instruction& in : program.instructions) {
    layout.has_raw_index.push_back(in.accesses_memory() && (!is_settled || is_raw(in.sources[0])));
  }
}

/// Of (i % 512) << 8, a compiler makes (i - (i & 0xFFFE00)) << 8: its mask ends just where the
/// shift starts to drop bits.
void find_dropped_bits(const Program& program, Layout& layout) {
  // By register, bit N says that a mask which leaves out the top N bits went into it.
  std::vector<std::uint32_t> spared(at(program.register_count));
  for (const Instruction& in : program.instructions) {
    std::uint32_t own = 0;
    for (const Operand& source : in.sources) {
      own |= source.reg == no_register ? 0 : spared[at(source.reg)];
    }
    const auto constant = static_cast<std::uint32_t>(
        in.sources.size() > 1 && in.sources[1].reg == no_register ? in.sources[1].constant : 0);
    const int shift = in.op == Op::shift_left ? static_cast<int>(constant % 32)
                      : (in.op == Op::multiply || in.op == Op::multiply_add) && constant != 0
                          ? std::countr_zero(constant)
                          : 0;
    layout.drops_high_bits.push_back(shift > 0 && (own >> shift & 1) != 0);
    if (in.results.size() == 1 && in.type.bits == 32) {
      spared[at(in.results[0])] = in.op == Op::bit_and && constant != 0 && constant % 2 == 0
                                      ? 1U << std::countl_zero(constant)
                                  : in.op <= Op::subtract ? own
                                                          : 0;
    }
  }
}

/// A 64-bit key whose high half is taken too loses nothing by being cut to its low half.
void find_split_keys(const Program& program, Layout& layout) {
  std::set<int> split;
  for (const Instruction& in : program.instructions) {
    if (in.source_type.bits == 64 && !in.sources.empty() &&
        (in.op == Op::unpack || (in.op == Op::shift_right && in.sources.back().constant == 32))) {
      split.insert(in.sources[0].reg);
    }
  }
  for (std::size_t pc = 0; pc < program.instructions.size(); ++pc) {
    if (const Instruction& in = program.instructions[pc];
        in.op == Op::convert && split.contains(in.sources[0].reg)) {
      layout.drops_high_bits[pc] = true;
    }
  }
}

}  // namespace

Layout find_layout(const Program& program, const Graph& graph, const Flow& flow) {
  Layout layout;
  assign_slots(program, flow, layout);
  find_joins(program.instructions, layout);
  find_polls(program.instructions, flow, layout);
  find_erratic(program, layout);
  find_widening(program, layout);
  find_updates(graph, layout);
  find_raw_indices(program, layout);
  find_dropped_bits(program, layout);
  find_split_keys(program, layout);
  for (const Instruction& in : program.instructions) {
    const auto narrow = [&](int& cell_bytes, bool is_there) {
      if ((in.op == Op::store || in.op == Op::atomic) && (is_there || in.space == Space::generic)) {
        cell_bytes = std::min(cell_bytes, in.type.bytes());
      }
    };
    narrow(layout.global_cell_bytes, in.space == Space::global);
    narrow(layout.shared_cell_bytes, in.space == Space::shared);
    narrow(layout.local_cell_bytes, in.space == Space::local || in.space == Space::parameter);
    layout.local_cell_bytes = in.is_packed() ? 1 : layout.local_cell_bytes;
  }
  return layout;
}

}  // namespace smfit::ptx

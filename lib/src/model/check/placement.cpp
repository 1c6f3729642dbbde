#include "model/check/placement.hpp"

#include <utility>

namespace smfit::checking {
namespace {

using ptx::at;
using ptx::Op;

/// The buffer that a register points into, by its address's high bits.
using Home = std::uint64_t;
constexpr Home no_home = 0;
constexpr Home several_homes = UINT64_MAX;

/// That of the result; absent if it depends on where the sources' buffers lie.
std::optional<Home> home_of_result(const ptx::Instruction& in, Home a, Home b, Home any) {
  const auto is_constant_below = [&](std::uint64_t flipped, std::uint64_t limit) {
    return in.sources.size() == 2 && in.sources[1].reg == ptx::no_register &&
           (in.sources[1].constant ^ flipped) < limit;
  };
  const bool is_within_one = a == b && a != several_homes;
  const auto if_so = [](bool holds, Home home) {
    return holds ? std::optional(home) : std::nullopt;
  };
  switch (in.op) {
    case Op::move:
    case Op::convert:
    case Op::select: return any;
    case Op::add: return if_so(a == no_home || b == no_home, any);
    case Op::multiply_add: return if_so(a == no_home && b == no_home, any);
    case Op::subtract: return b == no_home ? a : if_so(is_within_one, no_home);
    case Op::compare: return if_so(is_within_one || is_constant_below(0, 1), no_home);
    case Op::is_in_space: return no_home;
    case Op::bit_and:
      return is_constant_below(0, ptx::buffer_alignment)
                 ? no_home
                 : if_so(is_constant_below(UINT64_MAX, ptx::buffer_alignment), any);
    case Op::load:
    case Op::atomic: return no_home;
    // From its own memory, a thread could get the pointer back unseen.
    case Op::store: return if_so(b == no_home || in.space == ptx::Space::global, no_home);
    default: return std::nullopt;
  }
}

}  // namespace

bool rests_on_placement(const ptx::Analysis& analysis, const ptx::Inputs& inputs) {
  const ptx::Program& program = analysis.program;
  std::vector<Home> homes(at(program.register_count));
  for (std::size_t field = 0; field < program.fields.size(); ++field) {
    if (const std::uint64_t bits = inputs.fields[field].bits;
        ptx::part_of(bits, ptx::buffer_shift).index < inputs.buffers.size() &&
        bits >> ptx::space_shift == 0) {
      homes[at(program.fields[field].reg)] = bits >> ptx::buffer_shift;
    }
  }
  const auto joined = [](Home a, Home b) {
    return a == no_home || b == no_home || a == b ? std::max(a, b) : several_homes;
  };
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    for (std::size_t pc = 0; pc < program.instructions.size(); ++pc) {
      const ptx::Instruction& in = program.instructions[pc];
      const auto home_at = [&](std::size_t index) {
        const int reg = index < in.sources.size() ? in.sources[index].reg : ptx::no_register;
        return reg == ptx::no_register ? no_home : homes[at(reg)];
      };
      const Home any = joined(joined(home_at(0), home_at(1)), home_at(2));
      const std::optional<Home> home = any == no_home || !analysis.flow.steps[pc].decides
                                           ? no_home
                                           : home_of_result(in, home_at(0), home_at(1), any);
      if (!home) {
        return true;
      }
      for (const int result : in.results) {
        Home& own = homes[at(result)];
        has_changed |= own != joined(own, *home);
        own = joined(own, *home);
      }
    }
  }
  return false;
}

}  // namespace smfit::checking

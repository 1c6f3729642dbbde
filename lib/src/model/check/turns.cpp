#include "model/check/turns.hpp"

#include <algorithm>

#include "model/geometry.hpp"

namespace smfit::checking {
namespace {

using ptx::at;
using ptx::Bits;
using ptx::Op;

constexpr std::size_t most_followed_steps = 1000;
constexpr int most_searches = 48;
/// A window has two ends.
constexpr int turns_per_step = 2;

bool is_low_mask(const ptx::Instruction& in) {
  return in.op == Op::bit_and && in.type.bits > 1 && in.sources.size() == 2 &&
         in.sources[1].reg == ptx::no_register && std::has_single_bit(in.sources[1].constant + 1);
}

bool can_turn(const ptx::Instruction& in) {
  using enum Op;
  return in.op == compare || in.op == least || in.op == greatest || in.op == absolute ||
         (!in.type.is_real() && (in.op == divide || in.op == remainder || in.op == shift_right ||
                                 in.op == multiply_high || is_low_mask(in)));
}

/// It stays the same from one turn to the next.
Bits stretch_of(const ptx::Instruction& in, ptx::Operation operation, Bits a, Bits b, Bits result) {
  if (in.op == Op::remainder) {
    operation.op = Op::divide;
    return evaluate(operation, a, b, 0, 0);
  }
  if (in.op == Op::bit_and) {
    return a ^ result;
  }
  if (in.op == Op::divide || in.op == Op::shift_right || in.op == Op::multiply_high) {
    return result;
  }
  // All three ways, as a test for equality has the same outcome on both sides.
  const double x = number_in(a, in.source_type);
  const double y = number_in(b, in.source_type);
  return x < y ? 0 : x == y ? 1 : 2;
}

}  // namespace

Thread thread_at(const Geometry& geometry, Thread thread, std::size_t axis, std::int64_t count) {
  along(thread.block, axis) = count / along(geometry.block, axis);
  along(thread.index, axis) = count % along(geometry.block, axis);
  return thread;
}

TurnFinder::TurnFinder(const ptx::Program& program, const ptx::Inputs& inputs)
    : program_(program), inputs_(inputs), registers_(at(program.register_count)) {
  enum class Basis { alike_in_all_blocks, block, unknown };
  std::vector<Basis> bases(registers_.size(), Basis::unknown);
  std::fill_n(bases.begin(), ptx::lane_index, Basis::alike_in_all_blocks);
  std::fill_n(bases.begin() + ptx::block_index, 3, Basis::block);
  for (std::size_t index = 0; index < program.fields.size(); ++index) {
    bases[at(program.fields[index].reg)] =
        inputs.fields[index].is(ptx::trait::data) ? Basis::unknown : Basis::alike_in_all_blocks;
  }
  std::vector<Step> known;
  for (const ptx::Instruction& in : program.instructions) {
    const ptx::Operation operation = operation_of(in);
    const bool is_followed = can_evaluate(operation) && in.results.size() == 1 &&
                             in.sources.size() <= 4 && in.op != Op::pack && in.op != Op::unpack;
    Basis basis = is_followed ? Basis::alike_in_all_blocks : Basis::unknown;
    for (const ptx::Operand& source : in.sources) {
      basis = source.reg == ptx::no_register ? basis : std::max(basis, bases[at(source.reg)]);
    }
    std::ranges::for_each(in.results, [&](int result) { bases[at(result)] = basis; });
    if (basis != Basis::unknown) {
      known.push_back({&in, operation, basis == Basis::block && can_turn(in)});
    }
  }
  std::set<int> needed;
  for (std::size_t index = known.size(); index-- > 0;) {
    const ptx::Instruction& in = *known[index].instruction;
    if (needed.erase(in.results[0]) > 0 || known[index].may_turn) {
      steps_.push_back(known[index]);
      std::ranges::for_each(in.sources,
                            [&](const ptx::Operand& source) { needed.insert(source.reg); });
    }
  }
  std::ranges::reverse(steps_);
  steps_.resize(std::min(steps_.size(), most_followed_steps));
}

std::vector<Bits> TurnFinder::course_of(const Geometry& geometry, const Thread& thread) {
  for (const auto& [first, extents] : {std::pair(ptx::thread_index, thread.index),
                                       {ptx::block_size, geometry.block},
                                       {ptx::block_index, thread.block},
                                       {ptx::grid_size, geometry.grid}}) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      registers_[at(first) + axis] = static_cast<Bits>(along(extents, axis));
    }
  }
  for (std::size_t index = 0; index < program_.fields.size(); ++index) {
    registers_[at(program_.fields[index].reg)] = inputs_.fields[index].bits;
  }
  std::vector<Bits> course;
  for (const auto& [in, operation, may_turn] : steps_) {
    std::array<Bits, 4> from{};
    std::ranges::transform(in->sources, from.begin(), [&](const ptx::Operand& source) {
      return source.reg == ptx::no_register ? source.constant : registers_[at(source.reg)];
    });
    const Bits result = registers_[at(in->results[0])] =
        evaluate(operation, from[0], from[1], from[2], from[3]);
    if (may_turn) {
      course.push_back(stretch_of(*in, operation, from[0], from[1], result));
    }
  }
  return course;
}

std::set<std::int64_t> TurnFinder::turns(const Geometry& geometry, const Thread& start,
                                         std::size_t axis, std::int64_t& steps_left) {
  const auto course_at = [&](std::int64_t count) {
    steps_left -= std::ssize(steps_);
    return course_of(geometry, thread_at(geometry, start, axis, count));
  };
  const std::int64_t threads =
      detail::capped_product(along(geometry.grid, axis), along(geometry.block, axis));
  const std::int64_t last = std::min(threads, INT64_MAX / 2) - 1;
  std::set<std::int64_t> found;
  if (steps_.empty() || last <= 0) {
    return found;
  }
  std::map<std::int64_t, std::vector<Bits>> courses{{last, course_at(last)}};
  for (std::int64_t span = 1; span <= last / 2 + 1; span *= 2) {
    courses[span - 1] = course_at(span - 1);
  }
  // In the program's order, so that a row's end is known before what turns within a row is sought.
  int searches = 0;
  for (std::size_t step = 0; step < courses.at(last).size(); ++step) {
    int count = 0;
    for (auto low = courses.begin();
         low->first < last && count < turns_per_step && searches < most_searches; ++low) {
      const auto& [high, high_course] = *std::next(low);
      if (const Bits own = low->second[step]; own != high_course[step]) {
        searches += high - low->first > 1 ? 1 : 0;
        const std::int64_t turn = first_failing(
            low->first, high, [&](std::int64_t middle) { return course_at(middle)[step] == own; });
        if (found.insert(turn).second) {
          courses[turn - 1] = course_at(turn - 1);
          courses[turn] = course_at(turn);
        }
        low = courses.find(turn - 1);
        ++count;
      }
    }
  }
  return found;
}

}  // namespace smfit::checking

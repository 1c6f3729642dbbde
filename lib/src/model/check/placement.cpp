#include "model/check/placement.hpp"

#include <utility>

#include "ptx/arithmetic.hpp"

namespace smfit::checking {
namespace {

using ptx::at;
using ptx::Op;
using ptx::Space;

/// The buffer or array that a register points into.
struct Home {
  enum class Count { none, one, several } count = Count::none;
  Space space = Space::global;
  std::size_t index = 0;
  std::uint64_t alignment = 0;  ///< 0 if nothing is known of its bits

  [[nodiscard]] bool exists() const { return count != Count::none; }
  [[nodiscard]] Home with(const Home& other) const {
    return !other.exists() || other == *this ? *this
           : !exists()                       ? other
                       : Home{Count::several, {}, 0, std::min(alignment, other.alignment)};
  }
  friend bool operator==(const Home&, const Home&) = default;
};

Home home_of(std::uint64_t address, const ptx::Program& program, const ptx::Inputs& inputs) {
  const Space space = ptx::space_of({}, address);
  const ptx::Extent extent = extent_of(program, inputs, space, address);
  return extent.alignment > 0 ? Home{Home::Count::one, space, extent.index,
                                     static_cast<std::uint64_t>(extent.alignment)}
                              : Home{};
}

/// That of the result; absent if it depends on where the sources' buffers lie.
std::optional<Home> home_of_result(const ptx::Instruction& in, std::span<const Home> sources) {
  const Home a = sources[0];
  const Home b = sources.size() > 1 ? sources[1] : Home{};
  const Home any = a.with(b).with(sources.back());
  const auto is_constant_below = [&](std::uint64_t flipped, std::uint64_t limit) {
    return in.sources.size() == 2 && in.sources[1].reg == ptx::no_register &&
           extended(in.sources[1].constant ^ flipped, ptx::Type{.bits = in.source_type.bits}) <
               limit;
  };
  const bool is_within_one = a == b && a.count == Home::Count::one;
  const auto if_so = [](bool holds, Home home) {
    return holds ? std::optional(home) : std::nullopt;
  };
  switch (in.op) {
    case Op::move:
    case Op::convert:
    case Op::select: return any;
    case Op::add: return if_so(!a.exists() || !b.exists(), any);
    case Op::multiply_add: return if_so(!a.exists() && !b.exists(), any);
    case Op::subtract: return b.exists() ? if_so(is_within_one, {}) : a;
    case Op::compare:
      return if_so(is_within_one || (is_constant_below(0, 1) && a.alignment > 0), {});
    case Op::is_in_space: return Home{};
    case Op::bit_and:
      return is_constant_below(0, a.alignment)
                 ? Home{}
                 : if_so(is_constant_below(UINT64_MAX, a.alignment), a);
    case Op::bit_xor:
    case Op::bit_or:  // or a cvta
      return if_so(in.space != Space::generic || is_constant_below(0, a.alignment), a);
    // A pointer that is stored could come back unseen.
    default:
      return if_so((in.accesses_memory() || in.mode == ptx::Mode::fetch) &&
                       std::ranges::none_of(sources.subspan(1), &Home::exists),
                   {});
  }
}

}  // namespace

bool rests_on_placement(const ptx::Program& program, const ptx::Inputs& inputs,
                        const ptx::Trace& trace) {
  std::vector<Home> homes(at(program.register_count));
  for (std::size_t field = 0; field < program.fields.size(); ++field) {
    if (const Home home = home_of(inputs.fields[field].bits, program, inputs);
        home.space == Space::global && home.index < inputs.buffers.size()) {
      Home& own = homes[at(program.fields[field].reg)] = home;
      // With no size, it could as well be null, a number, or a pointer into a buffer's middle.
      own.alignment = inputs.buffers[home.index].bytes ? home.alignment : 0;
    }
  }
  const auto home_in = [&](const ptx::Operand& one) {
    return one.reg == ptx::no_register ? home_of(one.constant, program, inputs)
                                       : homes[at(one.reg)];
  };
  std::vector<Home> sources;
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    for (const ptx::Instruction& in : program.instructions) {
      sources.clear();
      std::ranges::transform(in.sources, std::back_inserter(sources), home_in);
      if (std::ranges::none_of(sources, &Home::exists) ||
          (in.op < Op::opaque && in.source_type.is_real())) {
        continue;
      }
      const std::optional<Home> home = home_of_result(in, sources);
      if (!home) {
        return true;
      }
      for (const int result : in.results) {
        Home& own = homes[at(result)];
        has_changed |= own != own.with(*home);
        own = own.with(*home);
      }
    }
  }
  return std::ranges::any_of(trace.shared_arrays, [&](const auto& reached) {
    const ptx::Instruction& in = program.instructions[reached.first];
    const Home home = in.accesses_memory() ? home_in(in.sources[0]) : Home{};
    return home.count == Home::Count::one && home.index != reached.second;
  });
}

}  // namespace smfit::checking

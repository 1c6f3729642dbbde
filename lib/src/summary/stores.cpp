// Each register gets one description, which holds for all that is ever written to it. So the order
// of the instructions does not matter, and descriptions only grow until none changes.
#include "summary/stores.hpp"

#include <cstring>
#include <numeric>
#include <optional>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "summary/analysis.hpp"

namespace smfit::ptx {
namespace {

/// What an address may be made from.
struct Origin {
  enum class Kind { field, variable, local_or_shared, loaded } kind{};
  std::size_t index = 0;

  friend auto operator<=>(const Origin&, const Origin&) = default;
};

/// `offset` plus some multiple of `stride`. Of an address, it leaves out the pointer.
struct Progression {
  std::int64_t offset = 0;
  std::int64_t stride = 1;

  /// Past this, a product might overflow, and no struct is so long.
  static Progression bounded(std::int64_t offset, std::int64_t stride) {
    constexpr std::int64_t limit = std::int64_t{1} << 30;
    stride = stride > limit || (stride == 0 && std::abs(offset) > limit) ? std::gcd(stride, limit)
                                                                         : stride;
    return {stride == 0 ? offset : (offset % stride + stride) % stride, stride};
  }
  [[nodiscard]] Progression plus(const Progression& other) const {
    return bounded(offset + other.offset, std::gcd(stride, other.stride));
  }
  [[nodiscard]] Progression times(const Progression& other) const {
    return bounded(
        offset * other.offset,
        std::gcd(stride * other.stride, std::gcd(stride * other.offset, offset * other.stride)));
  }
  friend bool operator==(const Progression&, const Progression&) = default;
};

struct Description {
  std::set<Origin> origins;
  std::optional<Progression> number;  ///< absent until it has been given a value
  std::optional<Element> element;     ///< absent for a constant, which may be of any type
  bool is_zero = true;

  void include(const Description& other) {
    origins.insert(other.origins.begin(), other.origins.end());
    number = !number || !other.number
                 ? (number ? number : other.number)
                 : Progression::bounded(number->offset,
                                        std::gcd(std::gcd(number->stride, other.number->stride),
                                                 number->offset - other.number->offset));
    element = !element || !other.element || element == other.element
                  ? (element ? element : other.element)
                  : Element::bits;
    is_zero &= other.is_zero;
  }
  [[nodiscard]] bool has(Origin::Kind kind) const {
    return std::ranges::count(origins, kind, &Origin::kind) > 0;
  }
  friend bool operator==(const Description&, const Description&) = default;
};

Element element_of(const Type& type) {
  return !type.is_real()   ? Element::bits
         : type.bits == 64 ? Element::float64
         : type.bits == 32 ? Element::float32
         : type.is_bfloat  ? Element::bfloat16
                           : Element::half;
}

Description any_value(Element element) {
  return {{}, Progression{}, element, false};
}

class StoreFinder {
 public:
  explicit StoreFinder(const Program& program)
      : program_(program), registers_(at(program.register_count)) {
    std::fill_n(registers_.begin(), first_free_register, any_value(Element::bits));
    for (std::size_t index = 0; index < program.fields.size(); ++index) {
      const Field& field = program.fields[index];
      Description& value = registers_[at(field.reg)] = any_value(element_of(field.type));
      if (value.element == Element::bits && field.type.bits == 64) {
        value.origins = {{Origin::Kind::field, index}};
        value.number = Progression{0, 0};
      }
    }
  }

  Stores find() && {
    for (has_grown_ = true; std::exchange(has_grown_, false);) {
      std::ranges::for_each(program_.instructions, [&](const Instruction& in) { follow(in); });
    }
    stores_.by_field.resize(program_.fields.size());
    for (const Instruction& in : program_.instructions) {
      stores_.prints |= in.op == Op::nothing && in.is_cold;
      if (in.op != Op::load && in.may_access_global()) {
        add_store(in);
      }
    }
    if (!program_.unknowns.empty()) {
      stores_.why_elsewhere =
          fmt::format("The kernel has {}, which smfit does not follow, so it may write anywhere",
                      program_.unknowns.begin()->second);
    }
    return std::move(stores_);
  }

 private:
  [[nodiscard]] Description described(const Operand& operand, int bits = 64) const {
    if (operand.reg != no_register) {
      return registers_[at(operand.reg)];
    }
    Description constant{.number = Progression{0, 0}, .is_zero = operand.constant == 0};
    const auto space =
        static_cast<Space>(std::min<std::uint64_t>(operand.constant >> space_shift, 6));
    const auto [buffer, offset] = part_of(operand.constant, buffer_shift);
    if (space == Space::shared || space == Space::local) {
      constant.origins = {{Origin::Kind::local_or_shared}};
    } else if (space == Space::parameter) {
      constant.origins = {{Origin::Kind::loaded}};
    } else if (space == Space::generic && buffer - first_variable < program_.variables.size()) {
      constant.origins = {{Origin::Kind::variable, buffer - first_variable}};
    }
    constexpr std::int64_t range = std::int64_t{1} << 40;
    const std::int64_t value = bits == 32 ? static_cast<std::int32_t>(operand.constant)
                                          : static_cast<std::int64_t>(operand.constant);
    constant.number = !constant.origins.empty()         ? Progression::bounded(offset, 0)
                      : value > -range && value < range ? Progression::bounded(value, 0)
                                                        : Progression{};
    return constant;
  }

  [[nodiscard]] std::optional<Progression> number_of(const Instruction& in) const {
    std::array<Progression, 3> terms;
    bool has_pointer = false;
    for (std::size_t index = 0; index < std::min(terms.size(), in.sources.size()); ++index) {
      const Description term = described(in.sources[index], in.source_type.bits);
      if (!term.number) {
        return std::nullopt;
      }
      // What may be a pointer is a number after all, unless it is the one that is added to.
      const bool is_added = in.op == Op::add || (in.op == Op::multiply_add && index == 2);
      const bool counts = term.origins.empty() || (is_added && !std::exchange(has_pointer, true));
      terms.at(index) = counts ? *term.number : Progression{};
    }
    const auto& [a, b, c] = terms;
    switch (in.op) {
      case Op::convert: return a;
      case Op::add: return a.plus(b);
      case Op::subtract: return a.plus(b.times({-1, 0}));
      case Op::multiply: return a.times(b);
      case Op::multiply_add: return a.times(b).plus(c);
      case Op::shift_left:
        return b.stride == 0 && b.offset >= 0 && b.offset < 30
                   ? a.times({std::int64_t{1} << b.offset, 0})
                   : Progression{};
      default: return Progression{};
    }
  }

  [[nodiscard]] Description loaded_by(const Instruction& in) const {
    Description value = any_value(element_of(in.type));
    if (in.type.is_real() || in.type.bits < 64) {
      return value;
    }
    const Description address = described(in.sources[0]);
    const bool is_private = in.space == Space::local || in.space == Space::shared;
    const bool may_be_private = is_private || address.has(Origin::Kind::local_or_shared);
    if (may_be_private) {
      value.origins = local_and_shared_.origins;
    }
    if (!is_private && (!may_be_private || address.origins.size() > 1)) {
      value.origins.insert({Origin::Kind::loaded});
    }
    return value;
  }

  [[nodiscard]] Description result_of(const Instruction& in) const {
    Description value;
    const auto include = [&](std::size_t first, std::size_t end) {
      for (std::size_t index = first; index < std::min(end, in.sources.size()); ++index) {
        value.include(described(in.sources[index], in.type.bits));
      }
    };
    const bool is_shuffled =
        in.op == Op::shuffle && in.mode >= Mode::up && in.mode <= Mode::indexed;
    if (in.op == Op::move || in.op == Op::select || is_shuffled) {
      include(0, in.op == Op::select ? 2 : 1);
      value.element = value.element || !in.type.is_real() ? value.element : element_of(in.type);
      return value;
    }
    if (in.op == Op::pack || in.op == Op::unpack) {
      include(0, in.sources.size());
      value.number = Progression{};
      return value;
    }
    if (in.accesses_memory()) {
      return loaded_by(in);
    }
    const bool is_typed = in.op != Op::opaque || in.mode == Mode::fetch;
    if (in.type.is_real()) {
      return any_value(is_typed ? element_of(in.type) : Element::bits);
    }
    if (in.op == Op::add || in.op == Op::bit_and || in.op == Op::bit_or || in.op == Op::bit_xor ||
        in.op == Op::least || in.op == Op::greatest) {
      include(0, 2);
    } else if (in.op == Op::subtract || in.op == Op::convert) {
      include(0, 1);
    } else if (in.op == Op::multiply_add) {
      include(2, 3);
    }
    return {value.origins, number_of(in), Element::bits, false};
  }

  void grow(Description& known, const Description& value) {
    const Description before = known;
    known.include(value);
    has_grown_ |= known != before;
  }

  void follow(const Instruction& in) {
    if (in.accesses_memory() && in.op != Op::load && in.space != Space::global) {
      for (const Operand& stored : std::span(in.sources).subspan(1)) {
        grow(local_and_shared_, {described(stored).origins});
      }
    }
    if (!in.results.empty()) {
      const Description value = result_of(in);
      std::ranges::for_each(in.results, [&](int reg) { grow(registers_[at(reg)], value); });
    }
  }

  /// Absent for a zero, which says nothing of the type.
  [[nodiscard]] std::optional<Element> stored_element(const Instruction& in,
                                                      std::size_t index) const {
    if (in.op == Op::atomic && in.mode == Mode::reduce) {
      return element_of(in.type);
    }
    const Description value =
        described(in.sources.at(index + (in.mode == Mode::compare_and_swap ? 2 : 1)));
    if (value.is_zero && !value.element) {
      return std::nullopt;
    }
    const Element element = value.element.value_or(element_of(in.type));
    const int least_bits = element == Element::float64 ? 64 : element == Element::float32 ? 32 : 16;
    return 8 * in.type.bytes() >= least_bits ? element : Element::bits;
  }

  void add_store(const Instruction& in) {
    const Description address = described(in.sources[0]);
    if (in.is_clipped || address.origins.empty() || address.has(Origin::Kind::loaded)) {
      stores_.why_elsewhere =
          in.is_clipped ? "The kernel writes to a surface"
                        : "The kernel writes through a pointer that it reads from memory, which "
                          "may point anywhere";
      return;
    }
    const std::int64_t bytes = in.type.bytes();
    Progression where =
        address.number.value_or(Progression{}).plus(Progression::bounded(in.offset, 0));
    // A value is aligned to its size, whatever its address was made from.
    where = where.stride % bytes == 0 && where.offset % bytes == 0 ? where : Progression{0, bytes};
    for (const auto& [kind, index] : address.origins) {
      if (kind != Origin::Kind::field && kind != Origin::Kind::variable) {
        continue;
      }
      std::vector<TypedStore>& known = kind == Origin::Kind::field
                                           ? stores_.by_field[index]
                                           : stores_.by_variable[program_.variables[index].name];
      for (std::int64_t part = 0; part < in.bytes / bytes; ++part) {
        const auto element = stored_element(in, static_cast<std::size_t>(part));
        const TypedStore store{element.value_or(Element::bits),
                               static_cast<std::uint64_t>(element ? bytes : 0),
                               static_cast<std::uint64_t>(where.offset + part * bytes),
                               static_cast<std::uint64_t>(element ? where.stride : 0)};
        if (std::ranges::count(known, store) == 0) {
          known.push_back(store);
        }
      }
    }
  }

  const Program& program_;
  std::vector<Description> registers_;
  Description local_and_shared_;  ///< all that is ever put there
  bool has_grown_ = false;
  Stores stores_;
};

}  // namespace

Stores find_stores(const Program& program) {
  return StoreFinder(program).find();
}

std::vector<PointerArgument> pointer_arguments(const Analysis& analysis, const Stores& stores,
                                               std::span<const std::vector<std::byte>> arguments) {
  std::vector<PointerArgument> pointers;
  for (std::size_t index = 0; index < analysis.program.fields.size(); ++index) {
    const Field& field = analysis.program.fields[index];
    const auto offset = static_cast<std::size_t>(field.offset);
    PointerArgument pointer{field.parameter, offset, 0, stores.by_field[index]};
    if (field.type.bits != 64 || field.parameter >= arguments.size() ||
        offset + sizeof pointer.address > arguments[field.parameter].size()) {
      continue;
    }
    std::memcpy(&pointer.address, &arguments[field.parameter][offset], sizeof pointer.address);
    // An offset that is added to a pointer is small or negative, and so is null.
    const bool is_pointer = analysis.indexing.fields[index].is_pointer;
    if ((is_pointer || !pointer.stores.empty()) && pointer.address >> (is_pointer ? 20 : 32) != 0 &&
        pointer.address >> space_shift == 0) {
      pointers.push_back(pointer);
    }
  }
  return pointers;
}

std::string why_not_restorable(const Stores& stores, std::span<const PointerArgument> pointers,
                               const std::function<bool(std::uint64_t)>& is_on_this_gpu) {
  const auto stray = std::ranges::find_if(pointers, [&](const PointerArgument& pointer) {
    return !pointer.stores.empty() && !is_on_this_gpu(pointer.address);
  });
  const std::string cause =
      stray == pointers.end()
          ? stores.why_elsewhere
          : fmt::format(
                "The kernel writes through argument {} to host memory, or to memory that "
                "the CUDA runtime did not allocate on this GPU",
                stray->parameter + 1);
  return cause.empty() ? "" : cause + ". That could not be saved and restored around a trial";
}

}  // namespace smfit::ptx

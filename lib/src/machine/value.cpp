#include "machine/value.hpp"

#include <bit>
#include <cfloat>
#include <cmath>

#include "ptx/arithmetic.hpp"

namespace smfit::ptx {
namespace {

using Fingerprint = std::uint32_t;
/// No two powers of 2 that a float can hold are alike modulo it, as they would be for 2^31 - 1.
constexpr std::uint64_t prime = 2'147'483'629;
constexpr Fingerprint half_weight = 0x2545F491;

Fingerprint reduced(std::uint64_t number) {
  return static_cast<Fingerprint>(number % prime);
}
Fingerprint plus(std::uint64_t a, std::uint64_t b) {
  return reduced(a + b);
}
Fingerprint minus(std::uint64_t a, std::uint64_t b) {
  return reduced(a + prime - b);
}
Fingerprint times(std::uint64_t a, std::uint64_t b) {
  return reduced(a * b);
}

/// For exponents up to 2,047.
Fingerprint power_of_two(std::uint64_t exponent) {
  static constexpr auto powers = [] {
    std::array<Fingerprint, 2048> table{1};
    for (std::size_t index = 1; index < table.size(); ++index) {
      table.at(index) = static_cast<Fingerprint>(std::uint64_t{table.at(index - 1)} * 2 % prime);
    }
    return table;
  }();
  return powers.at(static_cast<std::size_t>(exponent));
}

/// Exact, since a float is a whole number times a power of two.
Fingerprint fingerprint_of_real(double number) {
  constexpr std::uint64_t least_unit = [] {  // 2^-1075
    std::uint64_t unit = 1;
    for (int halving = 0; halving < 1075; ++halving) {
      unit = (unit + unit % 2 * prime) / 2;
    }
    return unit;
  }();
  const auto bits = std::bit_cast<std::uint64_t>(number);
  const std::uint64_t exponent = bits >> 52 & 0x7FF;
  const std::uint64_t digits = (bits << 12 >> 12) | (exponent == 0 ? 0 : std::uint64_t{1} << 52);
  const Fingerprint size =
      times(times(reduced(digits), least_unit), power_of_two(std::max<std::uint64_t>(exponent, 1)));
  return number < 0 ? minus(0, size) : size;
}

/// In half precision, the order of a sum is more than a matter of rounding.
bool is_coarse(Type type) {
  return type.is_real() && type.bits < 32;
}

bool is_linear(const Operation& in) {
  return in.op <= Op::convert && !in.saturates && in.rounding == Rounding::none &&
         !is_coarse(in.type) && (in.op != Op::convert || in.source_count == 1);
}

/// The fingerprint of a comparison, but for its last four bits, which say which comparison.
Fingerprint fingerprint_of_pair(Fingerprint a, Fingerprint b) {
  return hashed(a, b) & ~Fingerprint{15};
}

/// The far end of its type, which no finite number loses to.
bool always_loses(const Value& value, Type type, bool seeks_least) {
  const double number = number_in(value.bits, type) * (seeks_least ? 1 : -1);
  return !value.is(trait::data) && !is_coarse(type) &&
         (type.is_real()
              ? number >= (type.bits == 32 ? FLT_MAX : DBL_MAX)
              : type.kind == Kind::signed_integer &&
                    value.bits ==
                        extended(low_bits(at(type.bits - 1)) + (seeks_least ? 0 : 1), type));
}

/// The fingerprint of an extreme stands for all that took part, and not for the winner on made-up
/// data. Their order does not change it, nor how often one constant, its seed, was among them.
void fingerprint_extreme(const Value& a, const Value& b, Type type, bool seeks_least,
                         Value& result) {
  // The same bits have another order as floats, signed and unsigned numbers.
  const Fingerprint weight = hashed(seeks_least ? 1 : 0, static_cast<std::uint64_t>(type.kind));
  const auto together = [&](Fingerprint x, Fingerprint y) {
    return x == y ? x : minus(plus(x, y), times(weight, times(x, y)));
  };
  std::uint16_t seed = no_pc;
  Fingerprint others = 0;
  for (const Value* const value : {&a, &b}) {
    Fingerprint fingerprint =
        always_loses(*value, type, seeks_least) ? 0 : fingerprint_of(*value, type);
    std::uint16_t own = no_pc;
    if (value->is(trait::seeded)) {
      own = value->origin;
      fingerprint = minus(fingerprint, hashed(own, weight));
    } else if (!always_loses(*value, type, seeks_least) &&
               (!value->is(trait::data) || fingerprint == 0)) {
      own = static_cast<std::uint16_t>(hashed(std::exchange(fingerprint, 0)) % no_pc);
    }
    others = together(others, fingerprint);
    if (own != seed && std::max(own, seed) != no_pc) {
      others = together(others, hashed(std::max(own, seed), weight));
    }
    seed = std::min(own, seed);
  }
  const bool keeps_seed = seed != no_pc && !result.is(trait::has_origin);
  result.fingerprint = plus(others, seed != no_pc ? hashed(seed, weight) : 0);
  result.origin = keeps_seed ? seed : result.origin;
  result.traits = static_cast<Traits>((result.traits & ~trait::seeded) | trait::fingerprinted |
                                      (keeps_seed ? trait::seeded : 0));
}

/// A sum that is widened afterwards may have wrapped, where its parts would not.
Fingerprint fingerprint_of_first_source(const Operation& in, const Value& a) {
  const Type type = in.source_type;
  const bool widens = !type.is_real() && (in.type.is_real() || in.type.bits > type.bits) &&
                      a.is(in.op == Op::convert ? trait::data : trait::gathered);
  return widens ? hashed(fingerprint_of(a, type), static_cast<std::uint64_t>(type.kind))
                : fingerprint_of(a, type);
}

Fingerprint fingerprint_of_comparison(const Operation& in, Fingerprint x, Fingerprint y) {
  const auto [less, equal, greater, unordered] = in.comparison;
  return fingerprint_of_pair(x, y) | (less ? 1U : 0U) | (equal ? 2U : 0U) | (greater ? 4U : 0U) |
         (less != greater && in.source_type.kind == Kind::unsigned_integer ? 8U : 0U);
}

Fingerprint fingerprint_of_result(const Operation& in, const Value& a, const Value& b,
                                  const Value& c, const Value& d) {
  const Type type = in.source_type;
  const Fingerprint x = fingerprint_of_first_source(in, a);
  const Fingerprint y = fingerprint_of(b, type);
  const bool is_logic = type.bits == 1;
  if (in.op == Op::convert && type.is_real() && (is_coarse(in.type) || !in.type.is_real())) {
    // Rounding so coarsely can make the order of an earlier sum show, as the bits do.
    return hashed(std::uint64_t{x} << 32 | y, hashed(a.bits, b.bits) ^ in.spelling);
  }
  switch (in.op <= Op::convert && !is_linear(in) ? Op::opaque : in.op) {
    case Op::add: return plus(x, y);
    case Op::subtract: return minus(x, y);
    case Op::multiply: return times(x, y);
    case Op::multiply_add: return plus(times(x, y), fingerprint_of(c, in.type));
    case Op::negate: return minus(0, x);
    case Op::convert: return x;
    case Op::shift_left:
      return times(x, b.is(trait::data)                       ? hashed(y)
                      : (b.bits & UINT32_MAX) < at(type.bits) ? power_of_two(b.bits % 64)
                                                              : 0);
    case Op::bit_xor: return is_logic ? minus(plus(x, y), times(2, times(x, y))) : reduced(x ^ y);
    case Op::bit_not: return minus(is_logic ? 1 : prime - 1, x);
    case Op::bit_and: return is_logic ? times(x, y) : hashed(std::min(x, y), std::max(x, y));
    case Op::bit_or: return minus(plus(x, y), times(is_logic ? 1 : half_weight, times(x, y)));
    case Op::compare: return fingerprint_of_comparison(in, x, y);
    case Op::divide:
      if (type.is_real()) {
        return times(
            x, b.is(trait::data) ? hashed(y) : fingerprint_of_real(1 / number_in(b.bits, type)));
      }
      break;
    default: break;
  }
  return hashed(std::uint64_t{hashed(x, y)} << 32 | in.spelling,
                std::uint64_t{fingerprint_of(c, type)} << 32 | fingerprint_of(d, type));
}

Value selected(const Operation& in, const Value& a, const Value& b, const Value& condition) {
  Value result = (condition.bits & 1) != 0 ? a : b;
  result.inherit(condition);
  if (condition.is(trait::data)) {
    const Fingerprint x = fingerprint_of(a, in.type);
    const Fingerprint y = fingerprint_of(b, in.type);
    const Fingerprint pair = condition.fingerprint & ~Fingerprint{15};
    const Fingerprint order = condition.fingerprint & 5;  // 1 for less, 4 for greater
    const bool is_in_order = pair == fingerprint_of_pair(x, y);
    if ((order == 1 || order == 4) && (is_in_order || pair == fingerprint_of_pair(y, x))) {
      fingerprint_extreme(a, b, in.type, (order == 1) == is_in_order, result);
    } else {
      result.fingerprint = plus(y, times(condition.fingerprint, minus(x, y)));
      result.traits = static_cast<Traits>((result.traits & ~trait::seeded) | trait::fingerprinted);
    }
  }
  return result;
}

/// Notes in `result` whether 32-bit arithmetic on indices has lost bits.
void watch_width(const Operation& in, std::size_t pc, const Value& a, const Value& b,
                 const Value& c, Value& result) {
  const auto exact = [](const Value& value) -> std::int64_t {
    return value.is(trait::past_signed) ? std::int64_t{static_cast<std::uint32_t>(value.bits)}
                                        : static_cast<std::int32_t>(value.bits);
  };
  std::int64_t number = 0;
  if (in.type.bits == 32) {
    switch (in.op) {
      case Op::add: number = exact(a) + exact(b); break;
      case Op::subtract: number = exact(a) - exact(b); break;
      case Op::multiply:
      case Op::multiply_add:
        number = __builtin_mul_overflow(exact(a), exact(b), &number)
                     ? INT64_MAX
                     : std::clamp(number, INT64_MIN / 2, INT64_MAX / 2) + exact(c);
        break;
      case Op::shift_left: number = exact(a) * (std::int64_t{1} << (b.bits & 31)); break;
      case Op::convert:  // an address may be narrowed too
        number = in.source_type.bits == 64 && a.bits >> 44 == 0 ? as_signed(a.bits) : 0;
        break;
      default: break;
    }
  }
  const bool is_misread = in.source_type.kind == Kind::signed_integer &&
                          in.source_type.bits == 32 &&
                          ((a.traits | b.traits) & trait::past_signed) != 0 &&
                          (in.type.bits == 64 || in.comparison.less != in.comparison.greater);
  if (number <= INT32_MAX && !is_misread && in.op != Op::bit_xor && !result.is(trait::wrapped)) {
    return;
  }
  // A random number is compared with a large unsigned one. Were it an index, its access would tell.
  const bool may_wrap = in.op > Op::compare ||
                        (in.is_meant_to_wrap &&
                         (in.op != Op::compare || in.source_type.kind == Kind::unsigned_integer));
  if (may_wrap || ((a.traits | b.traits) & trait::real) != 0) {
    result.traits |= trait::mixed;
  } else if ((number > UINT32_MAX || is_misread) && !result.is(trait::wrapped)) {
    result.inherit({.traits = trait::wrapped, .origin = static_cast<std::uint16_t>(pc)});
  } else if (number > INT32_MAX) {
    result.traits |= trait::past_signed;
  }
}

/// For an operation that is not followed, from the fingerprint of its result.
void make_up(const Operation& in, std::size_t pc, Value& result) {
  Value cause{.traits = trait::data, .origin = static_cast<std::uint16_t>(pc)};
  if (in.mode != Mode::fetch) {
    cause.traits |= trait::invented;
    cause.mark_if(!result.is(trait::data) && !in.type.is_real() && !in.source_type.is_real(),
                  trait::guessed);
  }
  result.bits = made_up(result.fingerprint, in.type, true).bits;
  result.inherit(cause);
}

/// A certain false makes a conjunction false, whatever else is in it.
bool decides_alone(const Operation& in, const Value& one) {
  const std::uint64_t bits = extended(one.bits, in.type);
  return !one.is(trait::inherited & ~(trait::exchanged | trait::mixed)) &&
         (in.op == Op::bit_and ? bits == 0 : in.type.bits == 1 && bits != 0);
}

}  // namespace

std::uint32_t hashed(std::uint64_t a, std::uint64_t b) {
  std::uint64_t mixed = (a ^ a >> 31) * 0x9E3779B97F4A7C15 + b + 1;
  mixed = (mixed ^ mixed >> 32) * 0xD6E8FEB86659FD93;
  return reduced((mixed ^ mixed >> 29) * 0xBF58476D1CE4E5B9 >> 16);
}

std::uint32_t fingerprint_of(const Value& value, Type type) {
  if (value.is(trait::fingerprinted) || value.bits == 0) {
    return value.is(trait::fingerprinted) ? value.fingerprint : 0;
  }
  if (type.is_real() && type.bits >= 32) {
    return fingerprint_of_real(number_in(value.bits, type));
  }
  const std::uint64_t number = extended(
      value.bits, {type.bits < 32 ? Kind::unsigned_integer : Kind::signed_integer, type.bits});
  return number >> 63 != 0 ? minus(0, reduced(-number)) : reduced(number);
}

std::uint32_t literal_fingerprint(const Operation& in, std::initializer_list<Value> sources) {
  Fingerprint fingerprint = hashed(hashed(in.spelling, static_cast<std::uint64_t>(in.op)),
                                   at(in.type.bits * 256 + in.source_type.bits));
  for (const Value& source : sources) {
    fingerprint = source.is(trait::data) ? hashed(fingerprint, source.fingerprint)
                                         : hashed(source.bits, hashed(fingerprint));
  }
  return fingerprint;
}

Value made_up(std::uint32_t fingerprint, Type type, bool is_index) {
  const std::uint32_t random = hashed(fingerprint);
  Value value{0, fingerprint, trait::data | trait::fingerprinted};
  if (is_index && !type.is_real()) {
    // Small, so that loops end and flags are often equal; and now and then as large as a byte.
    value.bits = random % 4 == 0 ? random >> 2 & 0xFF : random >> 2 & 3;
  } else if (type.bits < half_pair_bits) {
    value.bits = random;
  } else {
    value.bits = bits_of(random * 0x1p-31, {Kind::real, std::max(type.bits, 32)});
    value.traits |= trait::real;
  }
  value.bits = extended(value.bits, type);
  return value;
}

Value derive(const Operation& in, std::size_t pc, const Value& a, const Value& b, const Value& c,
             const Value& d) {
  Value result{evaluate(in, a.bits, b.bits, c.bits, d.bits)};
  const bool is_real = in.type.is_real() || in.source_type.is_real();
  const auto traits = static_cast<Traits>(a.traits | b.traits | c.traits | d.traits);
  if (in.op == Op::move || in.op == Op::select) {
    Value moved = in.op == Op::move ? a : selected(in, a, b, c);
    moved.bits = result.bits;
    return moved;
  }
  if (traits != 0) {
    if ((in.op == Op::bit_and || in.op == Op::bit_or) &&
        (decides_alone(in, a) || decides_alone(in, b))) {
      return result;
    }
    result.traits = traits & trait::inherited;
    if (result.is(trait::has_origin)) {
      result.traits = 0;
      for (const Value* source : {&a, &b, &c, &d}) {
        result.inherit(*source);
      }
    }
  }
  const bool is_followed =
      (in.op < Op::multiply_high && !is_real && !in.saturates) || can_evaluate(in);
  if (!result.is(trait::data) && is_followed && !is_real) {
    watch_width(in, pc, a, b, c, result);
    return result;
  }
  const bool is_extreme = (in.op == Op::least || in.op == Op::greatest) && in.source_count <= 2;
  if (is_extreme && result.is(trait::data) && in.type.bits != half_pair_bits) {
    fingerprint_extreme(a, b, in.type, in.op == Op::least, result);
  } else if (result.is(trait::data) || !is_followed || (is_linear(in) && in.type.is_real())) {
    result.fingerprint = fingerprint_of_result(in, a, b, c, d);
    result.traits |= trait::fingerprinted;
  }
  if (!is_followed) {
    make_up(in, pc, result);
  }
  result.mark_if(in.type.is_real(), trait::real);
  result.mark_if((in.op == Op::add || is_extreme) && a.is(trait::data) && b.is(trait::data) &&
                     result.is(trait::exchanged),
                 trait::gathered);
  return result;
}

namespace {

/// With its operation and its kind of number fixed, derive comes down to a few instructions.
template <Op op, int real_bits>
[[gnu::flatten]] void derive_each(Operation in, std::size_t pc, std::array<Column, 4> from,
                                  const Lanes& lanes, Value* results) {
  if constexpr (op != Op::opaque) {
    const auto fixed = [](Type type) {
      return real_bits > 0 ? Type{Kind::real, real_bits}
                           : Type{type.kind == Kind::signed_integer ? Kind::signed_integer
                                                                    : Kind::unsigned_integer,
                                  type.bits};
    };
    in = {op,
          fixed(in.type),
          fixed(in.source_type),
          in.comparison,
          in.spelling,
          {},
          {},
          {},
          false,
          in.is_meant_to_wrap,
          op == Op::convert ? 1U : 2U};
  }
  constexpr bool has_second = op != Op::move && op != Op::convert;
  constexpr bool has_third = op == Op::multiply_add || op == Op::select || op == Op::opaque;
  for (const Lane lane : lanes) {
    results[lane] =
        derive(in, pc, from[0][lane], has_second ? from[1][lane] : Value{},
               has_third ? from[2][lane] : Value{}, op == Op::opaque ? from[3][lane] : Value{});
  }
}

template <int real_bits, Op... ops>
auto loop_for(Op op) {
  auto loop = derive_each<Op::opaque, 0>;
  static_cast<void>(((op == ops && (loop = derive_each<ops, real_bits>) != nullptr) || ...));
  return loop;
}

}  // namespace

void derive_all(const Operation& in, std::size_t pc, const std::array<Column, 4>& sources,
                const Lanes& lanes, Value* results) {
  using enum Op;
  const bool is_real = in.type.is_real() || in.source_type.is_real();
  const Op op = in.saturates || in.rounding != Rounding::none ? opaque : in.op;
  const auto loop =
      !is_real || op == move ? loop_for<0, move, add, subtract, multiply, multiply_add, shift_left,
                                        shift_right, convert, compare, bit_and, bit_or, bit_xor>(
                                   is_real && in.type.bits == half_pair_bits ? opaque : op)
      : in.type.bits == 32
          ? loop_for<32, add, subtract, multiply, multiply_add>(op)
          : loop_for<64, add, subtract, multiply, multiply_add>(in.type.bits == 64 ? op : opaque);
  loop(in, pc, sources, lanes, results);
}

std::pair<Value, Value> split(const Value& whole, int bits) {
  Value low = whole;
  Value high = whole;
  low.bits = extended(whole.bits, {Kind::unsigned_integer, bits / 2});
  high.bits = extended(whole.bits >> bits / 2, {Kind::unsigned_integer, bits / 2});
  high.fingerprint = hashed(whole.fingerprint, at(bits));
  low.fingerprint = minus(whole.fingerprint, times(half_weight, high.fingerprint));
  low.mark_if(whole.is(trait::real), trait::low_half);
  return {low, high};
}

Value joined(const Value& low, const Value& high, int bits) {
  const Type half{Kind::unsigned_integer, bits / 2};
  Value whole = high;
  whole.bits = extended(low.bits, half) | extended(high.bits, half) << bits / 2;
  whole.inherit(low);
  if (low.is(trait::fingerprinted) || high.is(trait::fingerprinted)) {
    whole.fingerprint =
        plus(fingerprint_of(low, half), times(half_weight, fingerprint_of(high, half)));
    whole.traits |= trait::fingerprinted;
  }
  return whole;
}

Value blend(const Value& a, const Value& b, std::uint64_t salt) {
  constexpr std::uint32_t real_half = 0x3F000000;
  const std::uint32_t fingerprint =
      hashed(std::uint64_t{fingerprint_of(a, {})} << 32 | fingerprint_of(b, {}), salt);
  Value result{real_half | fingerprint >> 8, fingerprint,
               trait::data | trait::fingerprinted | trait::invented};
  result.inherit(a);
  result.inherit(b);
  return result;
}

Likeness likeness(const Value& a, const Value& b, int bytes) {
  const Type type{Kind::unsigned_integer, 8 * bytes};
  const std::uint64_t x = extended(a.bits, type);
  const std::uint64_t y = extended(b.bits, type);
  const auto traits = static_cast<Traits>(a.traits | b.traits);
  const bool is_real = (traits & trait::real) != 0;
  const Type fingerprinted_as{is_real ? Kind::real : Kind::unsigned_integer, 8 * bytes};
  if ((x == y && (traits & trait::data) == 0) ||
      ((traits & trait::fingerprinted) != 0 &&
       fingerprint_of(a, fingerprinted_as) == fingerprint_of(b, fingerprinted_as))) {
    return Likeness::same;
  }
  // Rounding reaches no further than the leading ten digits of a float's fraction.
  const std::uint64_t noise = !is_real ? 0 : bytes == 8 ? std::uint64_t{1} << 32 : 1 << 13;
  constexpr Traits shows_nothing =
      trait::invented | trait::ticket | trait::low_half | trait::guessed | trait::undefined;
  return std::max(x, y) - std::min(x, y) > noise && (traits & shows_nothing) == 0
             ? Likeness::different
             : Likeness::unsure;
}

}  // namespace smfit::ptx

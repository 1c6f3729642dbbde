// The value of an arithmetic instruction, for one thread. The common operations are inline, so that
// the machine's loops can be compiled for each.
#pragma once

#include <bit>
#include <cmath>

#include "ptx/program.hpp"

namespace smfit::ptx {

using Bits = std::uint64_t;

/// All of an instruction that its result depends on, but for its sources' values.
struct Operation {
  Op op = Op::opaque;
  Type type;
  Type source_type;
  Comparison comparison;
  std::uint32_t spelling = 0;
  Rounding rounding = Rounding::none;
  Mode mode = Mode::plain;
  Space space = Space::generic;
  bool saturates = false;
  bool is_meant_to_wrap = false;  ///< it has a large constant, as hashes and shared addresses do
  std::size_t source_count = 2;
};

[[nodiscard]] inline Operation operation_of(const Instruction& in) {
  const bool has_large_constant = std::ranges::any_of(in.sources, [](const Operand& operand) {
    constexpr std::uint32_t large = 1 << 24;
    return operand.reg == no_register &&
           static_cast<std::uint32_t>(operand.constant + large) > 2 * large;
  });
  return {in.op,   in.type,  in.source_type, in.comparison,      in.spelling,      in.rounding,
          in.mode, in.space, in.saturates,   has_large_constant, in.sources.size()};
}

/// To 64 bits, by its sign if it has one.
[[nodiscard]] inline std::uint64_t extended(std::uint64_t bits, Type type) {
  const int unused = 64 - type.bits;
  return type.kind == Kind::signed_integer
             ? static_cast<std::uint64_t>(static_cast<std::int64_t>(bits << unused) >> unused)
             : bits << unused >> unused;
}

[[nodiscard]] inline std::int64_t as_signed(Bits bits) {
  return static_cast<std::int64_t>(bits);
}

[[nodiscard]] inline Bits low_bits(Bits count) {
  return count < 64 ? (Bits{1} << count) - 1 : ~Bits{0};
}

/// The register's bits as a number of that type.
[[nodiscard]] inline double number_in(Bits bits, Type type) {
  if (type.is_real()) {
    return type.bits == 64 ? std::bit_cast<double>(bits)
                           : std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  }
  return type.kind == Kind::signed_integer ? static_cast<double>(as_signed(extended(bits, type)))
                                           : static_cast<double>(extended(bits, type));
}

/// The nearest number of that type.
[[nodiscard]] inline Bits bits_of(double value, Type type) {
  if (type.is_real()) {
    return type.bits == 64 ? std::bit_cast<Bits>(value)
                           : std::bit_cast<std::uint32_t>(static_cast<float>(value));
  }
  const bool is_signed = type.kind == Kind::signed_integer;
  const Bits largest = low_bits(at(type.bits - (is_signed ? 1 : 0)));
  if (std::isnan(value) || (value < 0 && !is_signed)) {
    return 0;
  }
  if (std::abs(value) >= static_cast<double>(largest) + 1) {
    return value < 0 ? ~largest : largest;
  }
  return is_signed ? static_cast<Bits>(static_cast<std::int64_t>(value)) : static_cast<Bits>(value);
}

template <class Number>
[[nodiscard]] Bits holds(Comparison comparison, Number a, Number b) {
  return (a < b    ? comparison.less
          : a == b ? comparison.equal
          : a > b  ? comparison.greater
                   : comparison.unordered)
             ? 1
             : 0;
}

[[nodiscard]] inline Bits shifted_right(Bits a, Bits count, bool is_signed) {
  return is_signed    ? static_cast<Bits>(as_signed(a) >> std::min<Bits>(count, 63))
         : count < 64 ? a >> count
                      : 0;
}

[[nodiscard]] double evaluate_rare_real(Operation in, double a, double b);
/// For an operation that rounds toward zero, down or up.
[[nodiscard]] Bits evaluate_directed(Operation in, Bits a, Bits b, Bits c);
[[nodiscard]] Bits evaluate_rare_integer(Operation in, Bits a, Bits b, Bits c, Bits d);

[[nodiscard]] inline double evaluate_real(const Operation& in, double a, double b, double c) {
  switch (in.op) {
    case Op::add: return a + b;
    case Op::subtract: return a - b;
    case Op::multiply: return a * b;
    case Op::multiply_add: return in.type.bits == 64 ? std::fma(a, b, c) : a * b + c;
    default: return evaluate_rare_real(in, a, b);
  }
}

[[nodiscard]] inline Bits converted_integer(const Operation& in, Bits a) {
  const bool is_signed = in.source_type.kind == Kind::signed_integer;
  if (in.type.is_real() && in.type.bits == 32) {  // rounded once
    return std::bit_cast<std::uint32_t>(is_signed ? static_cast<float>(as_signed(a))
                                                  : static_cast<float>(a));
  }
  if (in.type.is_real() || (in.saturates && in.type.bits < 64)) {
    return bits_of(number_in(a, in.source_type), in.type);
  }
  const bool is_clamped =
      in.saturates && as_signed(a) < 0 && is_signed != (in.type.kind == Kind::signed_integer);
  return !is_clamped ? a : is_signed ? 0 : INT64_MAX;
}

[[nodiscard]] inline Bits evaluate_integer(const Operation& in, Bits a, Bits whole_b, Bits c,
                                           Bits d) {
  const bool is_signed = in.source_type.kind == Kind::signed_integer;
  const Bits b = extended(whole_b, in.source_type);
  const auto is_less = [&] { return is_signed ? as_signed(a) < as_signed(b) : a < b; };
  switch (in.op) {
    case Op::add: return a + b;
    case Op::subtract: return a - b;
    case Op::multiply: return a * b;
    case Op::multiply_add: return a * b + c;
    case Op::least: return is_less() ? a : b;
    case Op::greatest: return is_less() ? b : a;
    case Op::absolute: return as_signed(a) < 0 ? -a : a;
    case Op::negate: return -a;
    case Op::bit_and: return a & b;
    case Op::bit_or: return a | b;
    case Op::bit_xor: return a ^ b;
    case Op::bit_not: return ~a;
    case Op::shift_left: return (whole_b & UINT32_MAX) < 64 ? a << (whole_b & 63) : 0;
    case Op::shift_right: return shifted_right(a, whole_b & UINT32_MAX, is_signed);
    case Op::compare: return holds(in.comparison, is_less() ? 0 : a == b ? 1 : 2, 1);
    case Op::convert: return converted_integer(in, a);
    default: return evaluate_rare_integer(in, a, b, c, d);
  }
}

/// Whether evaluate knows the instruction and its types: half precision is not followed.
[[nodiscard]] inline bool can_evaluate(const Operation& in) {
  const auto is_known = [](Type type) { return !type.is_real() || type.bits >= 32; };
  const bool only_moves = in.op == Op::move || in.op == Op::select;
  const bool has_third_to_compare =
      (in.op == Op::least || in.op == Op::greatest) && in.source_count > 2;
  const bool clamps_sum = in.saturates && !in.type.is_real() && in.op != Op::convert &&
                          in.op != Op::funnel_shift && in.op != Op::bit_mask;
  // Of doubles, only sums and products leave an error that a double can hold.
  const bool hides_error = in.rounding >= Rounding::real_toward_zero && in.type.bits == 64 &&
                           in.op > Op::multiply && in.op != Op::convert;
  return in.op < Op::opaque && !hides_error &&
         (only_moves || (is_known(in.type) && is_known(in.source_type))) && !has_third_to_compare &&
         !clamps_sum;
}

/// The first result, from the first four sources.
[[nodiscard]] inline Bits evaluate(const Operation& in, Bits a, Bits b, Bits c, Bits d) {
  const Type type = in.source_type;
  if (in.op == Op::move || in.op == Op::select) {
    a = in.op == Op::move || (c & 1) != 0 ? a : b;
    return type.is_real() ? a : extended(a, type);
  }
  if (in.rounding >= Rounding::real_toward_zero) {
    return evaluate_directed(in, a, b, c);
  }
  if (!type.is_real()) {
    return extended(evaluate_integer(in, extended(a, type), b, c, d), in.type);
  }
  if (in.op == Op::compare) {
    return holds(in.comparison, number_in(a, type), number_in(b, type));
  }
  const double value =
      evaluate_real(in, number_in(a, type), number_in(b, type), number_in(c, type));
  if (!in.type.is_real() && std::isnan(value) && (type.bits == 64 || in.type.bits == 64)) {
    return extended(Bits{1} << (in.type.bits - 1), in.type);  // any other NaN gives 0
  }
  return bits_of(in.saturates && in.type.is_real() ? std::fmin(std::fmax(value, 0), 1) : value,
                 in.type);
}

}  // namespace smfit::ptx

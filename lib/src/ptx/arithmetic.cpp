#include "ptx/arithmetic.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace smfit::ptx {
namespace {

double rounded(double value, Rounding rounding) {
  switch (rounding) {
    case Rounding::down: return std::floor(value);
    case Rounding::up: return std::ceil(value);
    case Rounding::nearest: return std::nearbyint(value);
    case Rounding::toward_zero: return std::trunc(value);
    default: return value;
  }
}

/// What a + b lacks of the exact sum.
double error_of_sum(double a, double b) {
  const double sum = a + b;
  const double b_in_sum = sum - a;
  return (a - (sum - b_in_sum)) + (b - b_in_sum);
}

/// `exact` is `near` plus `error`, and the result its neighbour on that side.
template <class Real>
Real directed(Rounding rounding, double near, double error) {
  const auto nearest = static_cast<Real>(near);
  const double excess = near != nearest ? near - nearest : error;
  const bool goes_up =
      rounding == Rounding::real_up || (rounding == Rounding::real_toward_zero && near < 0);
  const Real far = std::numeric_limits<Real>::infinity() * (goes_up ? 1 : -1);
  return (goes_up ? excess > 0 : excess < 0) ? std::nextafter(nearest, far) : nearest;
}

/// The hardware gives all ones for a division by zero.
Bits quotient(Bits a, Bits b, bool is_signed) {
  if (b == 0 || (is_signed && as_signed(b) == -1)) {
    return b == 0 ? ~Bits{0} : -a;
  }
  return is_signed ? static_cast<Bits>(as_signed(a) / as_signed(b)) : a / b;
}

Bits high_half(Bits a, Bits b, Type type) {
  if (type.bits < 64) {
    return (a * b) >> type.bits;
  }
  const auto high = static_cast<Bits>(static_cast<__uint128_t>(a) * b >> 64);
  return type.kind == Kind::signed_integer
             ? high - (as_signed(a) < 0 ? b : 0) - (as_signed(b) < 0 ? a : 0)
             : high;
}

Bits looked_up(Bits a, Bits b, Bits c, Bits table) {
  Bits result = 0;
  for (int row = 0; row < 8; ++row) {
    result |= (table >> row & 1) *
              (((row & 4) != 0 ? a : ~a) & ((row & 2) != 0 ? b : ~b) & ((row & 1) != 0 ? c : ~c));
  }
  return result;
}

Bits permuted(Bits bytes, Bits selectors) {
  Bits result = 0;
  for (int byte = 0; byte < 4; ++byte, selectors >>= 4) {
    const Bits picked = bytes >> 8 * (selectors & 7) & 0xFF;
    result |= ((selectors & 8) != 0 ? (picked >> 7) * 0xFF : picked) << 8 * byte;
  }
  return result;
}

}  // namespace

double evaluate_rare_real(Operation in, double a, double b) {
  switch (in.op) {
    case Op::divide: return a / b;
    case Op::least: return std::fmin(a, b);
    case Op::greatest: return std::fmax(a, b);
    case Op::absolute: return std::abs(a);
    case Op::negate: return -a;
    case Op::copy_sign: return std::copysign(b, a);
    case Op::convert: return rounded(a, in.rounding);
    case Op::square_root: return std::sqrt(a);
    case Op::reciprocal_root: return 1 / std::sqrt(a);
    case Op::reciprocal: return 1 / a;
    case Op::sine: return std::sin(a);
    case Op::cosine: return std::cos(a);
    case Op::power_of_two: return std::exp2(a);
    case Op::logarithm: return std::log2(a);
    case Op::hyperbolic_tangent: return std::tanh(a);
    default: return 0;
  }
}

Bits evaluate_directed(Operation in, Bits a, Bits b, Bits c) {
  const Type type = in.source_type;
  const double x = number_in(a, type);
  const double y = number_in(b, type);
  const double z = number_in(c, type);
  double near = evaluate_real(in, x, y, z);
  double error = 0;
  if (!type.is_real()) {
    const Bits whole = extended(a, type);
    const __int128_t exact =
        type.kind == Kind::signed_integer ? __int128_t{as_signed(whole)} : whole;
    error = static_cast<double>(exact - static_cast<__int128_t>(near));
  } else if (in.op == Op::add || in.op == Op::subtract) {
    error = error_of_sum(x, in.op == Op::add ? y : -y);
  } else if (in.op == Op::multiply) {
    error = std::fma(x, y, -near);
  } else if (in.op == Op::multiply_add) {
    error = error_of_sum(x * y, z);  // a product of floats is exact
  }
  near = in.type.bits == 64 ? directed<double>(in.rounding, near, error)
                            : directed<float>(in.rounding, near, error);
  return bits_of(in.saturates ? std::fmin(std::fmax(near, 0), 1) : near, in.type);
}

Bits evaluate_rare_integer(Operation in, Bits a, Bits b, Bits c, Bits d) {
  const auto width = static_cast<Bits>(in.source_type.bits);
  const bool is_signed = in.source_type.kind == Kind::signed_integer;
  Bits result = 0;
  switch (in.op) {
    case Op::multiply_high: return high_half(a, b, in.source_type);
    case Op::divide: return quotient(a, b, is_signed);
    case Op::remainder: return b == 0 ? ~Bits{0} : a - b * quotient(a, b, is_signed);
    case Op::funnel_shift: {
      const Bits count = in.saturates ? std::min<Bits>(c & UINT32_MAX, 32) : c & 31;
      return (b << 32 | a) >> (in.mode == Mode::up ? 32 - count : count);
    }
    case Op::bit_field:
      return (c & 0xFF) == 0
                 ? 0
                 : extended(shifted_right(a, b & 0xFF, is_signed),
                            {in.type.kind, static_cast<int>(std::min<Bits>(c & 0xFF, 64))});
    case Op::insert_field: {
      const Bits mask = (c & 0xFF) < 64 ? low_bits(d & 0xFF) << (c & 0xFF) : 0;
      return (b & ~mask) | (a << (c & 63) & mask);
    }
    case Op::bit_mask: {
      const auto limited = [&](Bits count) {
        return in.saturates ? std::min<Bits>(count, 32) : count & 31;
      };
      return low_bits(limited(b)) << limited(a);
    }
    case Op::permute_bytes: return permuted(b << 32 | a, c);
    case Op::logic_table: return looked_up(a, b, c, d);
    case Op::count_bits: return at(std::popcount(a));
    case Op::leading_zeros: return at(std::countl_zero(a)) + width - 64;
    case Op::highest_bit:
      result = 63 - at(std::countl_zero(is_signed && as_signed(a) < 0 ? ~a : a));
      return result > 63 ? UINT32_MAX : in.mode == Mode::shift_amount ? width - 1 - result : result;
    case Op::reverse_bits:
      for (Bits bit = 0; bit < width; ++bit) {
        result = result << 1 | (a >> bit & 1);
      }
      return result;
    case Op::carry: return static_cast<Bits>((static_cast<__uint128_t>(a) + b + (c & 1)) >> width);
    case Op::pack: return (a & low_bits(width / 2)) | b << width / 2;
    case Op::unpack: return a & low_bits(width / 2);
    case Op::is_in_space: return a >> space_shift << space_shift == generic_base(in.space) ? 1 : 0;
    default: return 0;
  }
}

}  // namespace smfit::ptx

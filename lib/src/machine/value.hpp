// What a register of the machine holds: bits, as on made-up data, and what they rest on.
//
// A value that rests on data also has a fingerprint: what it would be in arithmetic modulo a prime,
// with all other operations hashed. Equal fingerprints show that two values are the same for any
// data, in whatever order their sums were taken. Unequal bits show that they differ for some.
#pragma once

#include <array>
#include <utility>

#include "ptx/arithmetic.hpp"

namespace smfit::ptx {

using Traits = std::uint16_t;

namespace trait {
// These pass on to all that is computed from the value.
inline constexpr Traits data = 1 << 0;       ///< it rests on made-up memory
inline constexpr Traits chosen = 1 << 1;     ///< a branch on data decided it, or nothing wrote it
inline constexpr Traits invented = 1 << 2;   ///< no run need have these bits, so they show nothing
inline constexpr Traits ticket = 1 << 3;     ///< it rests on the order of atomics
inline constexpr Traits exchanged = 1 << 4;  ///< it came through shared memory or a shuffle
inline constexpr Traits mixed = 1 << 5;      ///< a hash, which is meant to wrap
/// Several threads changed it in shared memory if their data said so, as a flag or a count.
inline constexpr Traits block_flag = 1 << 15;
// So do these, and Value::origin says where the highest arose.
inline constexpr Traits guessed = 1 << 6;    ///< it rests on an unknown argument or operation
inline constexpr Traits wrapped = 1 << 7;    ///< it did not fit its type
inline constexpr Traits undefined = 1 << 8;  ///< it was read where no thread had put anything
inline constexpr Traits has_origin = guessed | wrapped | undefined;
inline constexpr Traits inherited = ((1 << 9) - 1) | block_flag;
/// Another run may have other bits.
inline constexpr Traits unsteady = data | chosen | ticket | guessed | undefined;
// These pass through moves alone.
inline constexpr Traits fingerprinted = 1 << 9;
inline constexpr Traits real = 1 << 10;
inline constexpr Traits low_half = 1 << 11;     ///< of a real number
inline constexpr Traits past_signed = 1 << 12;  ///< it fits 32 bits only as an unsigned number
inline constexpr Traits gathered = 1 << 13;     ///< a sum or extreme of several threads' data
inline constexpr Traits seeded =
    1 << 14;  ///< an extreme of data and a constant, which Value::origin names
}  // namespace trait

/// The origin of a guess that is an argument.
inline constexpr std::uint16_t no_pc = UINT16_MAX;

struct Value {
  std::uint64_t bits = 0;
  std::uint32_t fingerprint = 0;
  Traits traits = 0;
  std::uint16_t origin = no_pc;

  [[nodiscard]] bool is(Traits any) const { return (traits & any) != 0; }
  void mark_if(bool holds, Traits more) { traits |= holds ? more : Traits{}; }
  /// Takes over what `other` passes on.
  void inherit(const Value& other) {
    using trait::has_origin;
    origin = (other.traits & has_origin) > (traits & has_origin) ? other.origin : origin;
    traits |= other.traits & trait::inherited;
  }
};

using Lane = std::uint16_t;  ///< a thread, by its position in a run
using Lanes = std::vector<Lane>;

/// A register or constant, for each thread.
struct Column {
  const Value* values;
  std::size_t stride;

  const Value& operator[](Lane lane) const { return values[lane * stride]; }
};

[[nodiscard]] std::uint32_t hashed(std::uint64_t a, std::uint64_t b = 0);
/// Its fingerprint, which for a plain number is that number's.
[[nodiscard]] std::uint32_t fingerprint_of(const Value& value, Type type);

/// Data with this fingerprint: a fraction, a number that would do as an index or count, or any
/// bits.
[[nodiscard]] Value made_up(std::uint32_t fingerprint, Type type, bool is_index);

/// The result of the arithmetic at `pc`, but for packing and unpacking.
[[nodiscard]] Value derive(const Operation& in, std::size_t pc, const Value& a, const Value& b,
                           const Value& c = {}, const Value& d = {});
/// In place of the result's own, a fingerprint that knows no identity, as all of them fail for
/// some data: where a sum wraps, or a number is not finite.
[[nodiscard]] std::uint32_t literal_fingerprint(const Operation& in,
                                                std::initializer_list<Value> sources);
/// Like derive, for many threads.
void derive_all(const Operation& in, std::size_t pc, const std::array<Column, 4>& sources,
                const Lanes& lanes, Value* results);
/// Its low and high half. Joining those gives it again.
[[nodiscard]] std::pair<Value, Value> split(const Value& whole, int bits);
[[nodiscard]] Value joined(const Value& low, const Value& high, int bits);

/// Data that rests on both, in a way that is not followed.
[[nodiscard]] Value blend(const Value& a, const Value& b, std::uint64_t salt);

enum class Likeness { same, unsure, different };
[[nodiscard]] Likeness likeness(const Value& a, const Value& b, int bytes);

}  // namespace smfit::ptx

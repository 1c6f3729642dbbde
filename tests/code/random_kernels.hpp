// Seeded kernels of integer instructions, whose results are fully defined by the PTX ISA.
#pragma once

#include <array>
#include <span>

#include <fmt/format.h>

#include "code/machine_rig.hpp"
#include "support/random.hpp"

namespace smfit::test {

/// Each thread stores a 64-bit word for each step, at [step * threads + its global rank].
struct RandomKernel {
  std::string ptx;
  Dim3 block;
  Dim3 grid;
  std::vector<std::string> steps;

  [[nodiscard]] std::size_t threads() const {
    return static_cast<std::size_t>(block.x * block.y * block.z * grid.x);
  }
  [[nodiscard]] std::size_t words() const { return steps.size() * threads(); }
};

/// FNV-1a, over characters or words.
template <class Items>
std::string digest_of(const Items& items) {
  std::uint64_t digest = 0xCBF29CE484222325;
  for (const auto item : items) {
    digest = (digest ^ static_cast<std::uint64_t>(item)) * 0x100000001B3;
    digest ^= digest >> 32;
  }
  return fmt::format("{:016x}", digest);
}

namespace random_ptx {

// In a pattern, <a|b> is one of those. $p, $h, $r and $x are registers of 1, 16, 32 and 64 bits,
// and with # in place of $ may be constants. #n is a count up to 70. Register 0 takes the result,
// whose kind is the pattern's first letter, and registers from 8 on are scratch. #b is up to 7, and
// / stands for |.
inline constexpr std::string_view lone_patterns[] = {
    "h <add|sub|mul.lo|mul.hi|min|max>.<s|u>16 %h0, $h, #h;",
    "r <add|sub|mul.lo|mul.hi|min|max>.<s|u>32 %r0, $r, #r;",
    "x <add|sub|mul.lo|mul.hi|min|max>.<s|u>64 %x0, $x, #x;",
    "h mad.<lo|hi>.<s|u>16 %h0, $h, #h, $h;", "r mad.<lo|hi>.<s|u>32 %r0, $r, #r, $r;",
    "x mad.<lo|hi>.<s|u>64 %x0, $x, #x, $x;",
    "r <mul.wide.s16 %r0, $h, #h|mul.wide.u16 %r0, $h, #h|mad.wide.s16 %r0, $h, $h, $r>;",
    "x mul.wide.<s|u>32 %x0, $r, #r;", "x mad.wide.<s|u>32 %x0, $r, #r, #x;",
    "r <mul24.lo.s32 %r0, $r, $r|mul24.lo.u32 %r0, $r, $r|mad24.lo.s32 %r0, $r, $r, $r>;",
    "h or.b16 %h8, $h, 2; and.b16 %h8, %h8, -2; <div|rem>.<s|u>16 %h0, $h, %h8;",
    "r or.b32 %r8, $r, 2; and.b32 %r8, %r8, <-2|254>; <div|rem>.<s|u>32 %r0, $r, %r8;",
    "x or.b64 %x8, $x, 2; and.b64 %x8, %x8, <-2|65534>; <div|rem>.<s|u>64 %x0, $x, %x8;",
    "r <abs.s32|neg.s32|not.b32|brev.b32|popc.b32|clz.b32> %r0, $r;",
    "x <abs.s64|neg.s64|not.b64|brev.b64> %x0, $x;",
    "r <popc.b64|clz.b64|bfind.u64|bfind.s64|bfind.shiftamt.u64> %r0, $x;",
    "r bfind<|.shiftamt>.<s|u>32 %r0, $r;", "h <and|or|xor>.b16 %h0, $h, #h;",
    "r <and|or|xor>.b32 %r0, $r, #r;", "x <and|or|xor>.b64 %x0, $x, #x;",
    "p <and|or|xor>.pred %p0, $p, $p;",
    "h and.b32 %r8, $r, 31; <shl.b|shr.u|shr.s>16 %h0, $h, %r8;",
    "r and.b32 %r8, $r, 63; <shl.b|shr.u|shr.s>32 %r0, $r, <%r8|#n>;",
    "x and.b32 %r8, $r, 127; <shl.b|shr.u|shr.s>64 %x0, $x, <%r8|#n>;",
    "r shf.<l|r>.<wrap|clamp>.b32 %r0, $r, $r, <$r|#n>;",
    // ptxas 13.0 departs from the PTX manual where constants put a field past the word.
    "r and.b32 %r8, $r, 63; bfe.<s|u>32 %r0, $r, <%r8|0|5|31>, <0|1|7|24|32>;",
    "x bfe.<s|u>64 %x0, $x, #n, #n;",
    "r and.b32 %r8, $r, 63; bfi.b32 %r0, $r, $r, <%r8|#n>, <0|1|7|24|31>;",
    "x bfi.b64 %x0, $x, $x, #n, #n;", "r prmt.b32 %r0, $r, $r, $r;",
    "r lop3.b32 %r0, $r, $r, $r, <0x96|0xE8|0xCA|0x1B|#n>;",
    "h cvt.<s|u><8|16>.<s32 %h0, $r|u32 %h0, $r|u64 %h0, $x>;",
    "h cvt.sat.<s|u><8|16>.<s32 %h0, $r|u32 %h0, $r|s64 %h0, $x>;",
    "r cvt.<s|u>32.<s8 %r0, $r|u8 %r0, $r|s16 %r0, $h|u16 %r0, $h|s64 %r0, $x>;",
    "r cvt.sat.<u32.s32 %r0, $r|s32.u32 %r0, $r|s32.s64 %r0, $x|u32.u64 %r0, $x>;",
    "x cvt.<s|u>64.<s16 %x0, $h|u16 %x0, $h|s32 %x0, $r|u32 %x0, $r>;",
    "x cvt.sat.<u64.s32 %x0, $r|u64.s64 %x0, $x|s64.u64 %x0, $x>;",
    "r cvt.rn.f32.<s|u>32 %f8, $r; cvt.<rzi|rmi|rpi|rni>.<s|u>32.f32 %r0, %f8;",
    "r cvt.rn.f64.s32 %d8, $r; div.rn.f64 %d8, %d8, 6.0; cvt.<rzi|rmi|rpi|rni>.s32.f64 %r0, %d8;",
    "p setp.<eq|ne|lt|le|gt|ge>.<s16 %p0, $h, #h|u16 %p0, $h, #h|s64 %p0, $x, #x|u64 %p0, $x, #x>;",
    "p setp.<eq.s|ne.b|lt.s|le.s|gt.s|ge.s|lo.u|ls.u|hi.u|hs.u>32 %p0, $r, #r;",
    "p setp.<lt|ge>.<and|or|xor>.s32 %p0, $r, $r, <|!>$p;",
    "r set.<eq|lt|ge>.u32.<s|u>32 %r0, $r, $r;", "r selp.b32 %r0, #r, #r, $p;",
    "x selp.b64 %x0, #x, #x, $p;", "x mov.b64 %x0, <{$r, $r}|{$h, $h, $h, $h}>;",
    "r mov.b64 <{%r0, %r8}|{%r8, %r0}>, $x;", "h mov.b32 <{%h0, %h8}|{%h8, %h0}>, $r;",
    "r add.cc.u32 %r8, $r, $r; addc.cc.u32 %r8, $r, #r; addc.u32 %r0, %r8, $r;",
    "x sub.cc.u64 %x8, $x, $x; subc.u64 %x0, $x, #x;",
    "r mad.lo.cc.u32 %r8, $r, $r, $r; madc.hi.u32 %r0, $r, $r, $r;",
    "r mov.u32 %r0, <%laneid|%lanemask_<eq|lt|le|gt|ge>|%tid.y|%tid.z|%ntid.y|%nctaid.x>;",
    ("r st.local.u64 [stack], $x; st.local.<u8 [stack+#b]|u16 [stack+2]|u32 [stack+4]>, $r; "
     "ld.local.<s8 %r0, [stack+#b]|u8 %r0, [stack+#b]|s16 %r0, [stack+6]|u32 %r0, [stack]>;")};

// These need all threads. %r12 is the thread's own word of shared memory, and %r13 another's.
inline constexpr std::string_view joint_patterns[] = {
    "r shfl.sync.<down|bfly|idx>.b32 %r0, $r, <#b|$r>, <31|0x101F|0x181F|0x1E1F>, -1;",
    "r shfl.sync.up.b32 %r0, $r, <#b|$r>, <0|0x1000|0x1800>, -1;",
    ("r shfl.sync.<up|down|bfly|idx>.b32 %r8/%p8, $r, #b, <0|15|31|0x181F>, -1; "
     "selp.b32 %r0, %r8, 7, %p8;"),
    "p vote.sync.<all|any|uni>.pred %p0, <|!>$p, -1;",
    "r vote.sync.ballot.b32 %r0, <|!>$p, -1;",
    ("r mov.pred %p8, $p; vote.sync.ballot.b32 %r8, %p8, -1; mov.b32 %r0, 0; "
     "@%p8 <vote.sync.ballot.b32 %r0, $p|redux.sync.add.u32 %r0, $r>, %r8;"),
    "r and.b32 %r8, $r, 3; match.any.sync.b32 %r0, %r8, -1;",
    "r redux.sync.<add.s|min.s|max.s|min.u|max.u|and.b|or.b|xor.b>32 %r0, $r, -1;",
    "r bar.red.popc.u32 %r0, 0, <|!>$p;",
    "p bar.red.<and|or>.pred %p0, 0, $p;",
    ("r st.shared.u32 [%r12], $r; bar.sync 0; "
     "ld.shared.<u32 %r0, [%r13]|s16 %r0, [%r13+2]|u8 %r0, [%r13+1]>; bar.sync 0;"),
    "x st.shared.v2.u32 [%r12], {$r, $r}; bar.sync 0; ld.shared.u64 %x0, [%r13]; bar.sync 0;",
    ("r st.shared.u32 [%r12], $r; bar.sync 0; and.b32 %r8, $r, 56; add.u32 %r8, %r8, %r14; "
     "<atom.shared.<add.u|min.s|max.u|and.b|or.b|xor.b>32 %r9, [%r8], $r|"
     "red.shared.<add.s|min.u|max.s>32 [%r8], $r|atom.shared.<inc|dec>.u32 %r9, [%r8], #n>; "
     "bar.sync 0; ld.shared.u32 %r0, [%r12]; bar.sync 0;"),
    ("r st.shared.u32 [%r12], %r1; atom.shared.<exch.b32 %r8, [%r12]|cas.b32 %r8, [%r12], $r>, $r; "
     "ld.shared.u32 %r0, [%r12]; sub.u32 %r0, %r0, %r8;"),
    ("x st.global.u64 [%x12], $x; bar.sync 0; and.b64 %x8, %x12, -64; "
     "red.global.<add.u|min.s|max.u|xor.b>64 [%x8], $x; bar.sync 0; "
     "ld.volatile.global.u64 %x0, [%x12]; bar.sync 0;")};

inline constexpr std::string_view start = R"(
.shared .align 8 .b8 words[1024];
.local .align 8 .b8 stack[8];
mov.u32 %r1, %tid.y; mov.u32 %r2, %tid.z; mov.u32 %r3, %ntid.x; mov.u32 %r4, %ntid.y;
mad.lo.u32 %r8, %r2, %r4, %r1;
mad.lo.u32 %r8, %r8, %r3, %t;
mov.u32 %r14, words;
mad.lo.u32 %r12, %r8, 8, %r14;
add.u32 %r9, %r8, 37; rem.u32 %r9, %r9, {0};
mad.lo.u32 %r13, %r9, 8, %r14;
mov.u32 %r9, %ctaid.x;
mad.lo.u32 %r8, %r9, {0}, %r8;
mad.wide.u32 %x12, %r8, 8, %out;
cvt.u64.u32 %x9, %r8;
)";

class Writer {
 public:
  explicit Writer(unsigned seed) : random_(seed) {}

  RandomKernel write() && {
    kernel_.block = random_.one_of<Dim3>({{32}, {64}, {96}, {8, 4}, {12, 4, 2}});
    kernel_.grid = {random_.between(1, 2)};
    body_ = fmt::format(fmt::runtime(start), kernel_.block.x * kernel_.block.y * kernel_.block.z);
    for (int reg = 1; reg <= pool; ++reg) {
      body_ += expanded(fmt::format(
          "mad.lo.u64 %x9, %x9, 6364136223846793005, {1}; shr.<s|u>64 %x{0}, %x9, <0|0|29|59>; "
          "cvt.u32.u64 %r{0}, %x{0}; cvt.u16.u64 %h{0}, %x{0}; setp.lt.s64 %p{0}, %x9, 0;\n",
          reg, random_.between(0, 1 << 30)));
    }
    for (int part = 0; part < 6; ++part) {
      random_.one_in(3) ? add_step(random_.element_of(std::span(joint_patterns))) : add_region(0);
    }
    kernel_.ptx = module_around(body_);
    return std::move(kernel_);
  }

 private:
  static constexpr int pool = 4;

  /// A step, a branch around two regions, or a loop whose count differs from thread to thread.
  void add_region(int depth) {
    const int label = ++labels_;
    const int kind = depth < 2 ? random_.between(0, 3) : 3;
    if (kind == 0) {
      body_ += expanded(fmt::format("@<|!>$p bra else{};\n", label));
      add_region(depth + 1);
      body_ += fmt::format("bra end{0};\nelse{0}:\n", label);
      add_region(depth + 1);
      body_ += fmt::format("end{}:\n", label);
    } else if (kind == 1) {
      body_ += expanded(fmt::format("and.b32 %r{}, $r, 3;\nloop{}:\n", 10 + depth, label));
      add_region(depth + 1);
      body_ +=
          fmt::format("sub.s32 %r{0}, %r{0}, 1; setp.ge.s32 %p9, %r{0}, 0; @%p9 bra loop{1};\n",
                      10 + depth, label);
    } else {
      add_step(random_.element_of(std::span(lone_patterns)));
    }
  }

  void add_step(std::string_view pattern) {
    const std::string& step = kernel_.steps.emplace_back(expanded(pattern.substr(2)));
    const std::size_t kind = std::string_view("phrx").find(pattern[0]);
    constexpr std::array widenings{"selp.u64 %x8, 1, 0, %p0", "cvt.u64.u16 %x8, %h0",
                                   "cvt.u64.u32 %x8, %r0", "mov.b64 %x8, %x0"};
    constexpr std::array types{"pred", "b16", "b32", "b64"};
    const std::size_t offset = 8 * (kernel_.words() - kernel_.threads());
    std::string placed = step;
    for (std::size_t at = 0; (at = placed.find("[%x", at)) != std::string::npos;) {
      placed.insert(at = placed.find(']', at), fmt::format("+{}", offset));
    }
    body_ += placed + expanded(fmt::format("\n{0}; st.global.u64 [%x12+{1}], %x8; "
                                           "<|@$p >mov.{2} ${3}, %{3}0;\n",
                                           widenings.at(kind), offset, types.at(kind), pattern[0]));
  }

  std::string operand(bool may_be_constant, char kind) {
    if (kind == 'n' || kind == 'b') {
      return std::to_string(random_.between(0, kind == 'n' ? 70 : 7));
    }
    if (!may_be_constant || !random_.one_in(3)) {
      return fmt::format("%{}{}", kind, random_.between(1, pool));
    }
    const std::int64_t largest = kind == 'h' ? INT16_MAX : kind == 'r' ? INT32_MAX : INT64_MAX;
    return std::to_string(
        random_.one_of<std::int64_t>({0, 1, -1, 7, -100, largest, -largest, largest / 3}));
  }

  std::string expanded(std::string_view pattern) {
    std::string text;
    for (std::size_t at = 0; at < pattern.size(); ++at) {
      if (pattern[at] == '$' || pattern[at] == '#') {
        text += operand(pattern[at] == '#', pattern[at + 1]);
        ++at;
      } else if (pattern[at] == '<') {
        text += expanded(choice(pattern, at));
      } else {
        text += pattern[at] == '/' ? '|' : pattern[at];
      }
    }
    return text;
  }

  /// Moves `at` from the opening bracket to the closing one.
  std::string_view choice(std::string_view pattern, std::size_t& at) {
    std::vector<std::string_view> choices;
    std::size_t first = at + 1;
    for (int depth = 1; depth > 0;) {
      const char letter = pattern[++at];
      depth += letter == '<' ? 1 : letter == '>' ? -1 : 0;
      if (depth == 0 || (depth == 1 && letter == '|')) {
        choices.push_back(pattern.substr(first, at - first));
        first = at + 1;
      }
    }
    return random_.element_of(choices);
  }

  Random random_;
  RandomKernel kernel_;
  std::string body_;
  int labels_ = 0;
};

}  // namespace random_ptx

inline RandomKernel random_kernel(unsigned seed) {
  return random_ptx::Writer(seed).write();
}

inline std::vector<std::uint64_t> words_on_machine(const RandomKernel& kernel) {
  return words_left_by<std::uint64_t>(run_on_machine(kernel.ptx, kernel.block, kernel.grid),
                                      kernel.words());
}

}  // namespace smfit::test

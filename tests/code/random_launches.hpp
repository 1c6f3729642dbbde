// Random kernels with guards, loops, shared memory, barriers and atomics. Each part is made twice,
// as PTX and as C++, so what a launch does is known without smfit's parser or machine.
#pragma once

#include <array>
#include <functional>
#include <set>

#include <fmt/format.h>

#include "code/machine_rig.hpp"
#include "support/random.hpp"

namespace smfit::test {

/// Control never rests on what a thread wrote, so one order of the threads stands for all.
class RandomLaunch {
 public:
  static constexpr int shared_bytes = 1024;

  struct Outcome {
    std::int64_t buffer_bytes = 4;  ///< that it needs
    bool strays = false;            ///< outside shared memory, before the buffer, or misaligned
    bool races = false;
    bool splits_at_barrier = false;
    bool traps = false;
    bool is_cut_short = false;  ///< a loop was too long to be run here
  };

  explicit RandomLaunch(std::uint32_t seed) : random_(seed) {
    block = {pick({1, 4, 8, 24, 32, 48}), pick({1, 1, 2})};
    grid = {random_.between(1, 4), pick({1, 1, 2})};
    cooperates_ = random_.one_in(3);
    text_ =
        "mov.u32 %r4, %ctaid.y; mov.u32 %r3, %nctaid.x; mov.u32 %r2, %ctaid.x;"
        "mad.lo.u32 %r2, %r4, %r3, %r2; mov.u32 %r4, %tid.y; mov.u32 %r3, %ntid.x;"
        "mad.lo.u32 %r1, %r4, %r3, %t; mov.u32 %r4, %ntid.y; mul.lo.u32 %r3, %r3, %r4;"
        "mad.lo.u32 %r0, %r2, %r3, %r1; mov.u32 %r3, %r0; mov.u32 %r4, %r1; mov.u32 %r5, 0;\n";
    body_ = statements(0);
  }

  [[nodiscard]] std::string ptx() const {
    return module_around(fmt::format(".shared .align 4 .b8 s[{}];\n{}", shared_bytes, text_),
                         ".global .align 4 .b8 data[256];\n");
  }

  [[nodiscard]] Outcome run(std::uint32_t data_seed) const {
    Outcome outcome;
    Log log;
    for (std::int64_t number = 0; number < volume(grid); ++number) {
      std::vector<int> longest;
      for (std::int64_t index = 0; index < volume(block); ++index) {
        const auto global = static_cast<Word>(number * volume(block) + index);
        const auto local = static_cast<Word>(index);
        Thread thread{
            {global, local, static_cast<Word>(number), global, local}, data_seed, &log, &outcome};
        body_(thread);
        // A thread that has left counts as having arrived.
        if (thread.barriers.size() > longest.size()) {
          longest.swap(thread.barriers);
        }
        outcome.splits_at_barrier |=
            std::ranges::mismatch(thread.barriers, longest).in1 != thread.barriers.end();
      }
    }
    return outcome;
  }

  Dim3 block;
  Dim3 grid;
  bool reads_data = false;

 private:
  using Word = std::uint32_t;
  enum class Access : std::uint8_t { load, store, atomic };
  struct Touch {
    Word thread;
    Word block;
    std::size_t phase;
    Access access;

    friend auto operator<=>(const Touch&, const Touch&) = default;
  };
  /// By the block whose shared memory it is, or -1; and by word.
  using Log = std::map<std::pair<std::int64_t, std::int64_t>, std::set<Touch>>;

  struct Thread {
    /// The global index, the index in the block and the block, which stay; three that change; and a
    /// counter for each depth of loop.
    std::array<Word, 8> r{};
    Word data_seed = 0;
    Log* log = nullptr;
    Outcome* outcome = nullptr;
    std::vector<int> barriers;
    bool has_left = false;
    int rounds = 0;

    void touch(bool is_shared, std::int64_t offset, Access access) const {
      outcome->strays |= offset < 0 || offset % 4 != 0 || (is_shared && offset + 4 > shared_bytes);
      outcome->buffer_bytes = std::max(outcome->buffer_bytes, is_shared ? 0 : offset + 4);
      std::set<Touch>& earlier = (*log)[{is_shared ? std::int64_t{r[2]} : -1, offset / 4}];
      const bool is_new = earlier.insert({r[0], r[2], barriers.size(), access}).second;
      outcome->races |=
          is_new && !outcome->is_cut_short && std::ranges::any_of(earlier, [&](const Touch& one) {
            return one.thread != r[0] && (one.block != r[2] || one.phase == barriers.size()) &&
                   (one.access != access || access == Access::store);
          });
    }
  };
  using Code = std::function<void(Thread&)>;
  using Test = std::function<bool(const Thread&)>;

  static std::int32_t as_int(Word word) { return static_cast<std::int32_t>(word); }

  int pick(std::initializer_list<int> values) { return random_.one_of(values); }
  std::size_t any_register() {
    return static_cast<std::size_t>(pick({0, 0, 0, 1, 1, 2, 3, 3, 3, 4, 4, 5}));
  }
  std::size_t changing_register() { return static_cast<std::size_t>(random_.between(3, 5)); }

  template <class... Values>
  void write(fmt::format_string<Values...> form, Values&&... values) {
    text_ += fmt::format(form, std::forward<Values>(values)...) + "\n";
  }

  Code assignment() {
    struct Form {
      const char* text;  ///< of the result {0}, registers {1} and {2}, and a constant {3} from 1 up
      Word (*value)(Word a, Word b, Word c);
    };
    static constexpr std::array<Form, 24> forms{{
        {"add.s32 {0}, {1}, {2};", [](Word a, Word b, Word) { return a + b; }},
        {"sub.s32 {0}, {1}, {2};", [](Word a, Word b, Word) { return a - b; }},
        {"add.s32 {0}, {1}, {3};", [](Word a, Word, Word c) { return a + c; }},
        {"add.s32 {0}, {1}, -{3};", [](Word a, Word, Word c) { return a - c; }},
        {"mad.lo.s32 {0}, {1}, {3}, {2};", [](Word a, Word b, Word c) { return a * c + b; }},
        {"mul.lo.s32 {0}, {1}, {2};", [](Word a, Word b, Word) { return a * b; }},
        {"mul.lo.s32 {0}, {1}, 0x10000000;", [](Word a, Word, Word) { return a << 28; }},
        {"shl.b32 {0}, {1}, 1;", [](Word a, Word, Word) { return a << 1; }},
        {"shr.u32 {0}, {1}, 2;", [](Word a, Word, Word) { return a >> 2; }},
        {"shr.s32 {0}, {1}, 1;",
         [](Word a, Word, Word) { return static_cast<Word>(as_int(a) >> 1); }},
        {"and.b32 {0}, {1}, {3};", [](Word a, Word, Word c) { return a & c; }},
        {"and.b32 {0}, {1}, -{3};", [](Word a, Word, Word c) { return a & -c; }},
        {"or.b32 {0}, {1}, {3};", [](Word a, Word, Word c) { return a | c; }},
        {"xor.b32 {0}, {1}, {3};", [](Word a, Word, Word c) { return a ^ c; }},
        {"shl.b32 %r8, {1}, 5; or.b32 {0}, %r8, {2};",
         [](Word a, Word b, Word) { return a << 5 | b; }},
        {"div.s32 {0}, {1}, {3};",
         [](Word a, Word, Word c) { return static_cast<Word>(as_int(a) / as_int(c)); }},
        {"rem.s32 {0}, {1}, {3};",
         [](Word a, Word, Word c) { return static_cast<Word>(as_int(a) % as_int(c)); }},
        {"rem.u32 {0}, {1}, {3};", [](Word a, Word, Word c) { return a % c; }},
        {"mul.hi.u32 %r8, {1}, 0xAAAAAAAB; shr.u32 {0}, %r8, 1;",
         [](Word a, Word, Word) { return a / 3; }},
        {"min.u32 {0}, {1}, {2};", [](Word a, Word b, Word) { return std::min(a, b); }},
        {"max.s32 {0}, {1}, {3};",
         [](Word a, Word, Word c) { return as_int(a) > as_int(c) ? a : c; }},
        {"not.b32 {0}, {1};", [](Word a, Word, Word) { return ~a; }},
        {"bfi.b32 {0}, {1}, {2}, 2, 3;",
         [](Word a, Word b, Word) { return (b & ~28U) | (a << 2 & 28U); }},
        {"cvt.u16.u32 %h0, {1}; cvt.s32.s8 {0}, %h0;",
         [](Word a, Word, Word) { return (a & 127U) - (a & 128U); }},
    }};
    const Form form = random_.element_of(forms);
    const std::size_t to = changing_register();
    const std::size_t a = any_register();
    const std::size_t b = any_register();
    const auto c = static_cast<Word>(pick({1, 2, 3, 7, 8, 31, 32, 100, 400}));
    const auto name = [](std::size_t reg) { return fmt::format("%r{}", reg); };
    text_ += fmt::format(fmt::runtime(form.text), name(to), name(a), name(b), c) + "\n";
    return [=](Thread& t) { t.r.at(to) = form.value(t.r.at(a), t.r.at(b), c); };
  }

  Code load_of_data() {
    reads_data = true;
    const std::size_t to = changing_register();
    write(
        "and.b32 %r8, %r0, 63; mov.u64 %x1, data; mad.wide.u32 %x1, %r8, 4, %x1;"
        "ld.global.u32 %r{}, [%x1];",
        to);
    return [=](Thread& t) {
      const Word hash = ((t.r[0] & 63) + 64 * t.data_seed) * 2'654'435'761U;
      t.r.at(to) = t.data_seed == 0 ? 0 : t.data_seed == 1 ? hash >> 27 : hash;
    };
  }

  /// Leaves its outcome in %p0.
  Test test() {
    const std::size_t a = any_register();
    const auto c = static_cast<Word>(pick({0, 1, 2, 5, 16, 32, 50, 100}));
    const int kind = random_.between(0, 4);
    write("setp.{} %p0, %r{}, {};",
          std::array{"lt.s32", "lt.u32", "ge.s32", "eq.s32", "ne.s32"}.at(
              static_cast<std::size_t>(kind)),
          a, c);
    return [=](const Thread& t) {
      const Word x = t.r.at(a);
      return kind == 1  ? x < c
             : kind < 3 ? (as_int(x) < as_int(c)) == (kind == 0)
                        : (x == c) == (kind == 3);
    };
  }

  Code access(bool is_shared) {
    const std::size_t index =
        is_shared ? static_cast<std::size_t>(pick({1, 1, 4, 4, 3})) : any_register();
    const int offset = pick({0, 0, 0, 0, 0, 0, 0, 0, 0, 4, 4, 512, 512, -4, 2});
    const auto kind = static_cast<Access>(pick({0, 0, 1, 1, 2}));
    const char* space = is_shared ? "shared" : "global";
    const std::string address = fmt::format("[{}+{}]", is_shared ? "%r8" : "%x1", offset);
    is_shared ? write("mov.u32 %r8, s; mad.lo.s32 %r8, %r{}, 4, %r8;", index)
              : write("mad.wide.s32 %x1, %r{}, 4, %out;", index);
    kind == Access::load    ? write("ld.{}.u32 %r9, {};", space, address)
    : kind == Access::store ? write("st.{}.u32 {}, %r0;", space, address)
                            : write("red.{}.add.u32 {}, 1;", space, address);
    return [=](Thread& t) {
      const Word x = t.r.at(index);
      t.touch(is_shared, (is_shared ? as_int(x * 4) : std::int64_t{as_int(x)} * 4) + offset, kind);
    };
  }

  Code branch(int depth) {
    const int label = ++labels_;
    const Test holds = test();
    write("@!%p0 bra else{};", label);
    const Code then = statements(depth + 1);
    write("bra end{0}; else{0}:", label);
    const Code otherwise = random_.one_in(2) ? statements(depth + 1) : [](Thread&) {};
    write("end{}:", label);
    return [=](Thread& t) { (holds(t) ? then : otherwise)(t); };
  }

  /// Its counter is copied to a register that the body can use, and it may have a second way out.
  Code loop(int depth) {
    constexpr int most_rounds = 500;
    const int label = ++labels_;
    const std::size_t counter = 6 + static_cast<std::size_t>(depth);
    const std::size_t start = any_register();
    const std::size_t copy = changing_register();
    const bool counts_down = random_.one_in(4);
    const int step = counts_down ? pick({-1, -1, -2})
                                 : pick({7, static_cast<int>(volume(block)),
                                         static_cast<int>(volume(block) * volume(grid))});
    const int end = pick({20, 64, 200});
    counts_down ? write("and.b32 %r{0}, %r{1}, 6; add.s32 %r{0}, %r{0}, 2;", counter, start)
                : write("mov.u32 %r{}, %r{};", counter, start);
    write("loop{}: mov.u32 %r{}, %r{};", label, copy, counter);
    const Code body = statements(depth + 1);
    const Test breaks = random_.one_in(4) ? test() : Test();
    write("{0} add.s32 %r{1}, %r{1}, {2}; setp.{3}.s32 %p0, %r{1}, {4}; @%p0 bra loop{5}; end{5}:",
          breaks ? fmt::format("@%p0 bra end{};", label) : "", counter, step,
          counts_down ? "ne" : "lt", counts_down ? 0 : end, label);
    return [=](Thread& t) {
      Word& i = t.r.at(counter);
      i = counts_down ? (t.r.at(start) & 6) + 2 : t.r.at(start);
      for (bool goes_on = true; goes_on; goes_on = counts_down ? i != 0 : as_int(i) < end) {
        t.r.at(copy) = i;
        body(t);
        t.has_left |= ++t.rounds > most_rounds;
        t.outcome->is_cut_short |= t.rounds > most_rounds;
        if (t.has_left || (breaks && breaks(t))) {
          return;
        }
        i += static_cast<Word>(step);
      }
    };
  }

  Code statement(int depth) {
    const int kind = random_.between(0, depth < 2 ? 19 : 15);
    if (kind < 5) {
      return assignment();
    }
    if (kind < 13) {
      if (!cooperates_ || kind < 11) {
        return access(cooperates_ && kind < 9);
      }
      write("bar.sync 0;");
      return [label = ++labels_](Thread& t) { t.barriers.push_back(label); };
    }
    if (kind == 13) {
      return load_of_data();
    }
    if (kind > 15) {
      return kind < 18 ? branch(depth) : loop(depth);
    }
    const Test holds = test();
    if (kind == 14) {
      const std::size_t to = changing_register();
      const std::size_t from = any_register();
      write("@%p0 mov.u32 %r{}, %r{};", to, from);
      return [=](Thread& t) { t.r.at(to) = t.r.at(holds(t) ? from : to); };
    }
    const bool traps = random_.one_in(6);
    write("@%p0 {};", traps ? "trap" : "ret");
    return [=](Thread& t) {
      t.has_left = holds(t);
      t.outcome->traps |= t.has_left && traps;
    };
  }

  Code statements(int depth) {
    std::vector<Code> all(
        static_cast<std::size_t>(random_.between(depth == 0 ? 2 : 1, depth == 0 ? 6 : 3)));
    std::ranges::generate(all, [&] { return statement(depth); });
    return [=](Thread& t) {
      for (const Code& one : all) {
        if (!t.has_left) {
          one(t);
        }
      }
    };
  }

  Random random_;
  bool cooperates_ = false;
  int labels_ = 0;
  std::string text_;
  Code body_;
};

}  // namespace smfit::test

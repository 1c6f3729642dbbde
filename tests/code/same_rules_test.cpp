// The rules for `same` against running both launches, on kernels that nearly fit them.
#include "model/check/same_rules.hpp"

#include <fmt/format.h>

#include <smfit/check.hpp>
#include <smfit/devices.hpp>

#include "code/machine_rig.hpp"
#include "support/catch.hpp"
#include "support/random.hpp"

namespace smfit::test {
namespace {

/// Each part is mostly the plain one, which comes first.
class NearlyPlainKernel {
 public:
  explicit NearlyPlainKernel(std::uint32_t seed) : random_(seed) {}

  /// %r0 is the global index, %r4 the span, %r6 the element and %r7 what is stored there.
  std::string ptx() {
    std::string text =
        "mov.u32 %r1, %ctaid.x; mov.u32 %r2, %ntid.x; mov.u32 %r3, %nctaid.x;"
        "mul.lo.u32 %r4, %r3, %r2; mul.lo.u32 %r5, %r1, %r2; mov.u32 %r9, 0;\n";
    text += random_.one_of({"mad.lo.u32 %r0, %r1, %r2, %t;", "add.u32 %r0, %t, %r5;",
                            "mul.wide.u32 %x2, %r1, %r2; cvt.u64.u32 %x3, %t;"
                            "add.u64 %x2, %x2, %x3; cvt.u32.u64 %r0, %x2;"});
    text += mostly({"mov.u32 %r6, %r0;", "add.u32 %r6, %r0, 1;", "add.u32 %r6, %r0, %r5;",
                    "mad.lo.u32 %r6, %r1, 32, %t;"});
    text += mostly({"setp.ge.s32 %p0, %r6, 150; @%p0 bra done;",
                    "setp.lt.s32 %p0, %r6, 150; @!%p0 ret;", "setp.gt.s32 %p0, %r6, 149; @%p0 ret;",
                    "setp.ge.s32 %p0, %r6, 90; @%p0 ret;", "setp.gt.s32 %p0, %r6, 170; @%p0 ret;",
                    "setp.ge.s32 %p0, %r6, 150; @%p0 bra again; mov.u32 %r9, 1;", ""});
    text += "\nagain: mov.u32 %r7, %r6;";
    text += random_.one_in(2) ? detour() : "";
    text += mostly({"", "add.u32 %r9, %r9, 1; add.u32 %r7, %r7, %r9;", "add.u32 %r7, %r7, %r0;",
                    "add.u32 %r7, %r7, %r4;", "setp.eq.s32 %p1, %r6, 5; @%p1 ret;",
                    "setp.eq.s32 %p1, %r6, 5; @%p1 bra done;",
                    "setp.eq.s32 %p1, %r6, 5; @%p1 mov.u32 %r9, 7; add.u32 %r7, %r7, %r9;"});
    text += "\nmad.wide.s32 %x1, %r6, 4, %out; st.global.u32 [%x1], %r7;\n";
    text += random_.one_in(2) ? next_round() : "";
    text += mostly({"", "st.global.u32 [%x1], 1;"});
    return module_around(text + "\ndone:");
  }

 private:
  std::string mostly(std::initializer_list<const char*> parts) {
    return random_.one_in(4) ? random_.one_of(parts) : *parts.begin();
  }

  /// Adds an index to %r7, and takes it away again after something that may keep it from
  /// cancelling.
  std::string detour() {
    const char* between = random_.one_of(
        {"", "add.u32 %r7, %r7, 3;", "and.b32 %r7, %r7, 63;", "shl.b32 %r7, %r7, 1;",
         "shl.b32 %r7, %r7, 1; shl.b32 %r8, %r8, 1;", "mul.lo.u32 %r7, %r7, %r6;",
         "mul.lo.u32 %r7, %r7, %r6; mul.lo.u32 %r8, %r8, %r6;",
         "setp.lt.s32 %p1, %r6, 70; @%p1 mov.u32 %r7, 0;",
         "setp.lt.s32 %p1, %r6, 70; @%p1 bra skip; mov.u32 %r8, 0; skip:",
         "mov.u32 %r10, %r8; setp.lt.s32 %p1, %r6, 70; @%p1 mov.u32 %r10, 0; add.u32 %r7, %r7, "
         "%r10;",
         "cvt.u16.u32 %h0, %r7; cvt.s32.s8 %r7, %h0;",
         // Sums and products whose low 32 bits agree, and whose high bits do not.
         "shl.b32 %r10, %r8, 28; cvt.u64.u32 %x2, %r10; mul.wide.u32 %x3, %r8, 0x10000000;"
         "sub.u64 %x2, %x3, %x2; shr.u64 %x2, %x2, 32; cvt.u32.u64 %r10, %x2;"
         "add.u32 %r7, %r7, %r10;",
         "add.u32 %r10, %r6, -70; cvt.u64.u32 %x2, %r10; cvt.s64.s32 %x3, %r10;"
         "sub.u64 %x2, %x2, %x3; cvt.u64.u32 %x3, %r8; mul.lo.u64 %x2, %x2, %x3;"
         "shr.u64 %x2, %x2, 32; cvt.u32.u64 %r10, %x2; add.u32 %r7, %r7, %r10;"});
    return fmt::format("mov.u32 %r8, {}; add.u32 %r7, %r7, %r8; {} sub.u32 %r7, %r7, %r8;",
                       random_.one_of({"%t", "%r1", "%r2", "%r3", "%r4", "%r5"}), between);
  }

  std::string next_round() {
    std::string text = mostly({"add.u32 %r6, %r6, %r4;", "mad.lo.u32 %r6, %r3, %r2, %r6;",
                               "mad.lo.u32 %r6, %r4, 2, %r6;", "add.u32 %r6, %r6, 128;"});
    text += mostly({"setp.lt.s32 %p2, %r6, 150;", "setp.le.s32 %p2, %r6, 149;",
                    "setp.le.s32 %p2, %r6, 150;", "setp.lt.s32 %p2, %r6, 120;"});
    text += mostly({"", "@%p2 st.global.u32 [%x1], 2;", "st.global.u32 [%x1], %r6;"});
    return text + mostly({"@%p2 bra again;", "@!%p2 ret; bra again;"});
  }

  Random random_;
};

TEST_CASE("two launches that are proved the same leave the same memory") {
  const char* const asked = std::getenv("SMFIT_RANDOM_KERNELS");
  const int count = asked == nullptr ? 1500 : std::stoi(asked);
  const Device device = DeviceDatabase().get("h100");
  int by_threads = 0;
  int by_elements = 0;
  int differing = 0;
  Random random(1);
  for (int seed = 0; seed < count; ++seed) {
    const std::string ptx = NearlyPlainKernel(static_cast<std::uint32_t>(seed)).ptx();
    const ptx::Geometry old{{32}, {random.one_of({2, 6})}};
    const ptx::Geometry other{{random.one_of({16, 32, 64})}, {random.one_of({1, 3, 4, 12})}};
    INFO("seed " << seed << ", old grid " << old.grid.x << ", block " << other.block.x << ", grid "
                 << other.grid.x << "\n"
                 << ptx);
    const auto words_of = [&](const ptx::Geometry& launch) {
      return words_left_by<std::uint32_t>(run_on_machine(ptx, launch.block, launch.grid), 2048);
    };
    const bool is_same = words_of(old) == words_of(other);
    const Query query{Kernel{16}, {other.block, other.grid}, {}, read_code(ptx, "k")};
    const ResultComparison found =
        check(device, query, Launch{old.block, old.grid}, OtherSizes::left_out).comparison.value();
    if (found.result == SameResult::same && found.basis == Basis::proved) {
      REQUIRE(is_same);
      by_threads += checking::threads_agree(query.code.analysis->shape_use, old, other) ? 1 : 0;
      by_elements += checking::elements_agree(query.code.analysis->shape_use, old, other) ? 1 : 0;
    }
    differing += is_same ? 0 : 1;
  }
  CHECK(by_threads > count / 30);
  CHECK(by_elements > count / 30);
  CHECK(differing > count / 4);
  WARN(by_threads << " are the same by their threads, " << by_elements << " by their elements, and "
                  << differing << " differ");
}

}  // namespace
}  // namespace smfit::test

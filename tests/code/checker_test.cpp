// The checker through its public call, on PTX that needs no compiler.
#include <cstring>

#include <fmt/format.h>

#include <smfit/check.hpp>

#include "code/machine_rig.hpp"
#include "support/catch.hpp"
#include "support/test_files.hpp"

namespace smfit::test {
namespace {

Check checked_on_h100(const KernelCode& code, const Launch& launch,
                      const std::optional<Launch>& old = {}) {
  static const Device h100 = DeviceDatabase().get("h100");
  return check(h100, {{}, launch, {}, code}, old);
}

/// %r0 is the global index, and %x0 that word of a buffer of 100,000.
KernelCode code_with_index(const std::string& body) {
  KernelCode code = read_code(
      module_around("mov.u32 %r1, %ctaid.x; mov.u32 %r2, %ntid.x; mad.lo.s32 %r0, %r1, %r2, %t;"
                    "mad.wide.s32 %x0, %r0, 4, %out;" +
                    body),
      "k");
  code.arguments = {Buffer{400'000}};
  return code;
}

SameResult result_at_half_the_block(const std::string& body) {
  return checked_on_h100(code_with_index(body), {{32}, {{3000}}}, Launch{{64}, {{1500}}})
      .comparison->result;
}

TEST_CASE("a verdict is proved only if it holds whatever the data") {
  const KernelCode plain = code_with_index("st.global.u32 [%x0], 1;");
  CHECK(checked_on_h100(plain, {{32}, {{4}}}).basis == Basis::proved);
  CHECK(checked_on_h100(plain, {{32}, {{3125}}}).basis == Basis::proved);
  const Check steered =
      checked_on_h100(code_with_index("ld.global.u32 %r3, [%x0]; mad.wide.u32 %x1, %r3, 4000, %out;"
                                      "red.global.add.u32 [%x1+4000], 1;"),
                      {{32}, {{4}}});
  CHECK(steered.verdict == Verdict::ok);
  CHECK(steered.basis == Basis::sampled);
}

TEST_CASE("a fault of one thread among 96,000 is found, and its neighbour's launch is proved") {
  // %r3 is 1 in the thread whose index is the number, and 0 elsewhere.
  const auto [faulty_code, code] = GENERATE(table<std::string, FaultCode>(
      {{"mad.wide.s32 %x0, %r3, 400000, %x0; st.global.u32 [%x0], %r0;", FaultCode::out_of_bounds},
       {"mad.wide.s32 %x0, %r3, 2, %x0; ld.global.u32 %r4, [%x0];", FaultCode::misaligned_access},
       {"mad.wide.s32 %x0, %r3, -40004, %x0; st.global.u32 [%x0], %r0;", FaultCode::writes_collide},
       {"setp.eq.s32 %p0, %r3, 1; @%p0 trap;", FaultCode::assertion_fails}}));
  const auto with_odd_thread = [&body = faulty_code](int thread) {
    // By a quotient and a remainder, so that no comparison shows where to sample.
    return checked_on_h100(
        code_with_index(fmt::format(
            "add.s32 %r3, %r0, {}; rem.u32 %r3, %r3, 1000003; div.u32 %r3, %r3, 1000002;{}",
            1'000'002 - thread, body)),
        {{32}, {{3000}}});
  };
  const Check faulty = with_odd_thread(61'003);
  REQUIRE(faulty.verdict == Verdict::wrong);
  CHECK(faulty.faults.at(0).code == code);
  const Check right = with_odd_thread(96'100);
  CHECK(right.verdict == Verdict::ok);
  CHECK(right.basis == Basis::proved);
}

TEST_CASE("a block's barrier does not put its store before another block's atomic") {
  const Check found = checked_on_h100(
      code_with_index("st.global.u32 [%x0], %r0; bar.sync 0; mad.wide.u32 %x1, %t, 4, %out;"
                      "red.global.add.u32 [%x1], 1;"),
      {{4}, {{4}}});
  REQUIRE(found.verdict == Verdict::wrong);
  CHECK(found.faults.at(0).code == FaultCode::data_race);
}

TEST_CASE("a loop is proved to end only if it does in every thread") {
  const auto basis_with_step = [](int step) {
    return checked_on_h100(
               code_with_index(fmt::format(
                   "add.s32 %r3, %r0, 938999; rem.u32 %r3, %r3, 1000003; div.u32 %r3, %r3, 1000002;"
                   "add.s32 %r3, %r3, 8; again: sub.s32 %r3, %r3, {}; setp.ne.s32 %p0, %r3, 0; "
                   "@%p0 bra again;",
                   step)),
               {{32}, {{3000}}})
        .basis;
  };
  CHECK(basis_with_step(1) == Basis::proved);
  CHECK(basis_with_step(2) == Basis::sampled);  // thread 61,003 counts 9, 7, 5, and misses 0
}

TEST_CASE("loops that are nested very deeply get a verdict") {
  std::string body = "setp.eq.u32 %p0, %t, 77777;";
  for (int label = 0; label < 20'000; ++label) {
    body += fmt::format("L{}: @%p0 bra L{};", label, std::max(label - 1, 0));
  }
  CHECK(checked_on_h100(code_with_index(body), {{32}, {{3000}}}).verdict == Verdict::ok);
}

TEST_CASE("a clock may be another number each time that it is read") {
  const Check found = checked_on_h100(
      code_with_index("mov.u32 %r3, %clock; mov.u32 %r4, %clock; setp.ne.u32 %p0, %r3, %r4;"
                      "@%p0 st.global.u32 [%out+-4], 1;"),
      {{32}, {{3000}}});
  CHECK_FALSE((found.verdict == Verdict::ok && found.basis == Basis::proved));
}

TEST_CASE("what is not followed makes the verdict unknown, even where no run reaches it") {
  const Check found = checked_on_h100(
      code_with_index("setp.eq.s32 %p1, %r0, 77777; @%p1 multimem.st.global.u32 [%x0], %t;"),
      {{32}, {{3000}}}, Launch{{64}, {{1500}}});
  CHECK(found.verdict == Verdict::unknown);
  CHECK_THAT(found.reason, has_text("the instruction multimem"));
  CHECK(found.comparison->result == SameResult::unknown);
}

TEST_CASE("two launches are compared by what they store") {
  CHECK(result_at_half_the_block("st.global.u32 [%x0], %r0;") == SameResult::same);
  CHECK(result_at_half_the_block("st.global.u32 [%x0], %t;") == SameResult::differs);
  CHECK(result_at_half_the_block(
            "shfl.sync.bfly.b32 %r3, %r0, 1, 31, -1; st.global.u32 [%x0], %r3;") ==
        SameResult::same);
  CHECK(result_at_half_the_block("mov.u32 %r3, %clock; st.global.u32 [%x0], %r3;") ==
        SameResult::unknown);
}

TEST_CASE("threads that only one launch has are proved idle, however many they are") {
  const auto against_longer = [](const std::string& work) {
    return checked_on_h100(code_with_index("setp.lt.s32 %p0, %r0, 96000;" + work),
                           {{128}, {{1'000'000}}}, Launch{{64}, {{1500}}})
        .comparison.value();
  };
  const ResultComparison idle = against_longer("@%p0 st.global.u32 [%x0], %r0;");
  CHECK((idle.result == SameResult::same && idle.basis == Basis::proved));
  CHECK(against_longer("@%p0 st.global.u32 [%x0], %r0; rem.u32 %r3, %r0, 99999989;"
                       "setp.eq.u32 %p1, %r3, 77777777; @%p1 st.global.u32 [%out+390000], 1;")
            .result == SameResult::differs);
}

TEST_CASE("a grid-stride loop is proved the same only if its rounds know nothing of the launch") {
  const auto is_proved = [](const std::string& before, const std::string& body,
                            const std::string& first_bound = "90000") {
    const Check found = checked_on_h100(
        code_with_index("mov.u32 %r4, %nctaid.x; mul.lo.s32 %r5, %r4, %r2; mov.u32 %r6, %r0;" +
                        before + "setp.ge.s32 %p0, %r6, " + first_bound +
                        "; @%p0 bra END; LOOP: mad.wide.s32 %x1, %r6, 4, %out;"
                        "ld.global.u32 %r7, [%x1];" +
                        body +
                        "add.s32 %r6, %r6, %r5; setp.lt.s32 %p1, %r6, 90000; @%p1 bra LOOP; END:"),
        {{128}, {{33}}}, Launch{{64}, {{100}}});
    return found.comparison->result == SameResult::same && found.comparison->basis == Basis::proved;
  };
  const std::string add_index = "add.s32 %r8, %r7, %r6; st.global.u32 [%x1], %r8;";
  CHECK(is_proved("", add_index));
  CHECK(!is_proved("", add_index, "5000"));
  CHECK(!is_proved("", "st.global.u32 [%x1], %r0;"));
  CHECK(!is_proved("", "st.global.u32 [%x1], %r5;"));
  CHECK(!is_proved("mov.u32 %r9, %r6;", "st.global.u32 [%x1], %r9;"));
  CHECK(!is_proved("mov.u32 %r9, 0;", "add.s32 %r9, %r9, %r7; st.global.u32 [%x1], %r9;"));
  CHECK(!is_proved("", add_index + "setp.eq.s32 %p2, %r7, 12345; @%p2 bra END;"));
  CHECK(!is_proved("", "st.global.u32 [%x1+25600], %r7;"));
  CHECK(!is_proved("", "atom.global.add.u32 %r8, [%out+399996], 1; st.global.u32 [%x1], %r8;"));
}

TEST_CASE("PTX in Triton's manner covers 1,024 elements a block") {
  KernelCode code = read_code(read_text(source_path("tests/code/triton_like.ptx")), "triton_like");
  code.arguments = {Buffer{16'384}, Buffer{16'384}, std::int64_t{4096}};
  CHECK(checked_on_h100(code, {{128}, {{4}}}).verdict == Verdict::ok);
  const Check found = checked_on_h100(code, {{128}, {{3}}});
  REQUIRE(found.faults.size() == 1);
  CHECK(found.faults[0].code == FaultCode::work_left_undone);
  CHECK_THAT(found.faults[0].message, has_text("element 3,072 of argument 2"));
}

TEST_CASE("PTX in Julia's manner has its pointer and its length in a struct") {
  KernelCode code = read_code(
      read_text(source_path("tests/inspect/fixtures/sources/julia_like.ptx")), "julia_like");
  const std::array<std::uint64_t, 2> array{1000, 0x7F00'0000'0000};
  std::vector<std::byte> bytes(sizeof array);
  std::memcpy(bytes.data(), array.data(), bytes.size());
  code.arguments = {bytes};
  code.allocations = {{array[1], 4000}};
  CHECK(checked_on_h100(code, {{64}, {{16}}}).verdict == Verdict::ok);
  CHECK(checked_on_h100(code, {{64}, {{15}}}).faults.at(0).code == FaultCode::work_left_undone);
  code.allocations[0].bytes = 3996;
  CHECK(checked_on_h100(code, {{64}, {{16}}}).faults.at(0).code == FaultCode::out_of_bounds);
}

}  // namespace
}  // namespace smfit::test

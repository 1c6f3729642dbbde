// The reader of PTX and the machine, on text. Expected values are from the PTX ISA, or from a GPU.
#include <bit>

#include "code/matrix_kernels.hpp"
#include "ptx/opcodes.hpp"
#include "support/catch.hpp"
#include "support/test_files.hpp"

namespace smfit::test {
namespace {

using ptx::Event;

/// What each thread leaves in %r0.
std::vector<std::uint32_t> r0_after(const std::string& body, int threads = 1,
                                    std::string_view declarations = "") {
  const ptx::Trace trace = run_on_machine(
      module_around(body + " mad.wide.u32 %x15, %t, 4, %out; st.global.u32 [%x15], %r0;",
                    declarations),
      {threads});
  REQUIRE(trace.is_finished);
  return words_left_by<std::uint32_t>(trace, static_cast<std::size_t>(threads));
}

/// Of two kernels that each load %r1 to %r3, or %f1 to %f3, and store %r0.
ptx::Likeness likeness_of(const std::string& first, const std::string& second) {
  const auto result = [](const std::string& body) {
    const std::string loads =
        "ld.global.v4.u32 {%r1, %r2, %r3, %r4}, [%out+16];"
        "ld.global.v4.f32 {%f1, %f2, %f3, %f4}, [%out+32];";
    const bool is_real = body.find("%f0") != std::string::npos;
    return run_on_machine(module_around(loads + body +
                                        (is_real ? "st.global.f32 [%out], %f0;"
                                                 : "st.global.u32 [%out], %r0;")),
                          {1})
        .global.find(out_address)
        .value;
  };
  return ptx::likeness(result(first), result(second), 4);
}

TEST_CASE("random integer kernels give what they gave on an H100") {
  const std::vector<CsvRow> rows = read_csv(source_path("tests/data/h100-machine.csv"));
  REQUIRE(rows.size() >= 300);
  for (const CsvRow& row : rows) {
    const RandomKernel kernel = random_kernel(static_cast<unsigned>(std::stoul(row.at("seed"))));
    INFO("seed " << row.at("seed") << "; bench_machine records these, and shows the step");
    REQUIRE(digest_of(kernel.ptx) == row.at("ptx"));
    CHECK(digest_of(words_on_machine(kernel)) == row.at("results"));
  }
}

TEST_CASE("instructions on matrices take and put their elements where an H200 did") {
  const std::vector<CsvRow> rows = read_csv(source_path("tests/data/h200-matrices.csv"));
  const std::vector<MatrixProbe> kernels = matrix_kernels();
  REQUIRE(rows.size() == kernels.size());
  for (std::size_t index = 0; index < rows.size(); ++index) {
    INFO(kernels[index].name << "; `bench_machine matrices` records these");
    REQUIRE(digest_of(kernels[index].ptx) == rows[index].at("ptx"));
    CHECK(kernels[index].digest(words_on_machine(kernels[index])) == rows[index].at("results"));
  }
}

TEST_CASE("an opcode or a modifier outside the table is never skipped, and is named") {
  const auto [statement, name] = GENERATE(table<std::string, std::string>(
      {{"multimem.st.global.f32 [%out], %f1;", "multimem.st"},
       {"mbarrier.arrive.new.b64 %x1, [%out];", "mbarrier.arrive.new"},
       {"wmma.load.a.sync {%r1}, [%out];", "wmma.load"},
       {"st.async.mbarrier::complete_tx::bytes.u32 [%r1], %r2, [%r3];", "st.async"},
       {"mapa.shared::cluster.u32 %r1, %r2, 1;", "mapa"},
       {"cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [%r1], [%r2], 16, "
        "[%r3];",
        "cp.async.bulk"},
       {"cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%out, {%r1}], [%r2];",
        "tensor map"},
       {"cp.reduce.async.bulk.global.shared::cta.bulk_group.add.f32 [%out], [%r1], 16;",
        "cp.reduce"},
       {"ldmatrix.sync.aligned.m16n16.x1.trans.b8 {%r1, %r2}, [%r3];", "ldmatrix"},
       {"tcgen05.commit.cta_group::1.mbarrier::arrive::one.b64 [%r1];", "tcgen05"},
       {"new.b32 %r1;", "new.b32"}}));
  const KernelCode code = read_code(module_around(statement), "k");
  REQUIRE(code.analysis->program.unknowns.size() == 1);
  CHECK_THAT(code.analysis->program.unknowns.begin()->second, has_text(name));
  CHECK(ptx::decode_opcode("add.new.s32").instruction.op == ptx::Op::opaque);
}

TEST_CASE("damaged PTX is refused with the reason") {
  const auto [body, reason] = GENERATE(table<std::string, std::string>(
      {{"bra nowhere;", "no label nowhere"},
       {"add.s32 %r1;", "lacks an operand"},
       {"ld.global.u32 %r1, %x1;", "no address"},
       {"ld.global.v2.u32 %r1, [%out];", "wrong number of operands"},
       {"cp.async.ca.shared.global [%r1], [%out], 5;", "no size of 4, 8 or 16"}}));
  CHECK_THAT(read_code(module_around(body), "k").why_not_read, has_text(reason));
}

TEST_CASE("reals are rounded and clamped as the ISA says") {
  const auto [body, expected] = GENERATE(table<std::string, std::uint32_t>(
      {{"mov.f32 %f1, 0f40200000; cvt.rni.s32.f32 %r0, %f1;", 2},
       {"mov.f32 %f1, -2.5; cvt.rmi.s32.f32 %r0, %f1;", 0xFFFFFFFD},
       {"mov.f32 %f1, -2.5; cvt.rzi.u32.f32 %r0, %f1;", 0},
       {"mov.f32 %f1, 0f7F800000; cvt.rzi.s32.f32 %r0, %f1;", 0x7FFFFFFF},
       {"mov.f32 %f1, 0f7FC00000; set.ltu.u32.f32 %r0, %f1, %f1;", 0xFFFFFFFF},
       {"mov.f32 %f1, 3.0; add.sat.f32 %f1, %f1, %f1; mov.b32 %r0, %f1;", 0x3F800000},
       {"mov.f64 %d1, 81.0; sqrt.rn.f64 %d1, %d1; cvt.rzi.s32.f64 %r0, %d1;", 9}}));
  INFO(body);
  CHECK(r0_after(body)[0] == expected);
}

TEST_CASE("calls, tables of labels and copies to shared memory are followed") {
  CHECK(
      r0_after("{ .param .b32 a; .param .b32 b; st.param.b32 [a], %t;"
               "  call.uni (b), triple, (a); ld.param.b32 %r0, [b]; }",
               3,
               ".func (.param .b32 y) triple(.param .b32 x) { .reg .b32 %r<2>;"
               "  ld.param.b32 %r1, [x]; mul.lo.s32 %r1, %r1, 3; st.param.b32 [y], %r1; ret; }") ==
      std::vector<std::uint32_t>{0, 3, 6});
  CHECK(r0_after("mov.u32 %r0, 0; table: .branchtargets one, two; brx.idx %t, table;"
                 "one: add.u32 %r0, %r0, 10; two: add.u32 %r0, %r0, 1;",
                 2) == std::vector<std::uint32_t>{11, 1});
  // It reads four of its eight bytes, and fills the rest with zeros.
  CHECK(r0_after(".shared .align 8 .b8 s[8]; st.global.v2.u32 [%out+8], {5, 6};"
                 "cp.async.ca.shared.global [s], [%out+8], 8, 4; cp.async.wait_all;"
                 "ld.shared.v2.u32 {%r1, %r2}, [s]; mad.lo.u32 %r0, %r1, 10, %r2;")[0] == 50);
}

TEST_CASE("fingerprints are equal only for values that are equal on all data") {
  using enum ptx::Likeness;
  CHECK(likeness_of("add.f32 %f5, %f1, %f2; add.f32 %f0, %f5, %f3;",
                    "add.f32 %f5, %f3, %f2; add.f32 %f0, %f1, %f5;") == same);
  CHECK(likeness_of("add.s32 %r5, %r1, %r2; shl.b32 %r0, %r5, 2;",
                    "mul.lo.s32 %r5, %r1, 4; mad.lo.s32 %r0, %r2, 4, %r5;") == same);
  CHECK(likeness_of("max.f32 %f5, %f1, %f2; max.f32 %f0, %f5, %f3;",
                    "max.f32 %f5, %f3, 0fFF800000; max.f32 %f5, %f5, %f1;"
                    "setp.gt.f32 %p1, %f2, %f5; selp.f32 %f0, %f2, %f5, %p1;") == same);
  CHECK(likeness_of("max.f32 %f5, %f1, 0.0; max.f32 %f6, %f2, 0.0; max.f32 %f0, %f5, %f6;",
                    "max.f32 %f5, %f1, %f2; max.f32 %f0, %f5, 0.0;") == same);
  CHECK(likeness_of("add.f32 %f0, %f1, %f2;", "add.f32 %f0, %f1, %f3;") == different);
  // One of the two wins on made-up data, which is never negative.
  for (const char* part : {"mov.f32 %f0, %f1;", "mov.f32 %f0, %f2;", "min.f32 %f0, %f1, %f2;",
                           "max.f32 %f5, %f1, %f2; max.f32 %f0, %f5, 0.0;"}) {
    CHECK(likeness_of("max.f32 %f0, %f1, %f2;", part) != same);
  }
  CHECK(likeness_of("min.s32 %r0, %r1, 2000000000;", "min.s32 %r0, %r1, 5000;") != same);
  CHECK(likeness_of("atom.global.cas.b32 %r5, [%out+64], -1, 1; ld.global.u32 %r0, [%out+64];",
                    "atom.global.cas.b32 %r5, [%out+64], -1, 2; ld.global.u32 %r0, [%out+64];") !=
        same);
}

TEST_CASE("the machine reports what a block does amiss") {
  const std::string shared =
      ".shared .align 4 .b8 s[256]; mov.u32 %r1, s; mad.lo.u32 %r2, %t, 4, %r1;"
      "xor.b32 %r3, %r2, 128; mad.wide.u32 %x1, %t, 4, %out;";
  const std::string swap = "ld.shared.u32 %r4, [%r3]; st.global.u32 [%x1], %r4;";
  const auto events = [&](const std::string& body, int threads) {
    std::set<Event> found;
    for (const auto& [key, finding] :
         run_on_machine(module_around(shared + body), {threads}).findings) {
      found.insert(finding.event);
    }
    return found;
  };
  using Events = std::set<Event>;
  CHECK(events("st.shared.u32 [%r2], %t; bar.sync 0;" + swap, 64).empty());
  CHECK(events("st.shared.u32 [%r2], %t;" + swap, 64) == Events{Event::data_race});
  CHECK(events("st.shared.u32 [%r2], %t; bar.sync 0;" + swap, 32) ==
        Events{Event::unwritten_shared});
  CHECK(events("st.shared.u32 [%r2], %t;", 65) == Events{Event::outside_shared});
  CHECK(events("st.global.u32 [%x1+-4], %t;", 1) == Events{Event::outside_buffer});
  CHECK(events("st.global.u32 [%x1+2], %t;", 1) == Events{Event::misaligned});
  CHECK(events("st.global.u32 [%out], 7;", 64).empty());
  CHECK(events("st.global.u32 [%out], %t;", 2) == Events{Event::collision});
  CHECK(events("bar.sync 1, 64;", 32) == Events{Event::short_barrier});
  const std::string shuffle = "shfl.sync.bfly.b32 %r4, %t, 16, 31, -1;";
  CHECK(events(shuffle, 20).empty());
  CHECK(events(shuffle + "st.global.u32 [%x1], %r4;", 20) == Events{Event::absent_lane});
  CHECK(events("again: setp.lt.u32 %p1, %t, 5; @%p1 bra again;", 1) == Events{Event::endless_loop});
  CHECK(events(
            "again: ld.volatile.global.u32 %r4, [%out]; setp.ne.u32 %p1, %r4, 999; @%p1 bra again;",
            1) == Events{Event::wait});
  CHECK(events("mov.u32 %r4, %clusterid.x;", 1) == Events{Event::unknown_operation});
}

TEST_CASE("only a global index is proved to hide the block") {
  const auto sees_blocks = [](const std::string& index) {
    const KernelCode code =
        read_code(module_around("mov.u32 %r1, %ctaid.x; mov.u32 %r2, %ntid.x;" + index +
                                "mad.wide.u32 %x1, %r0, 4, %out; st.global.u32 [%x1], 1;"),
                  "k");
    return code.analysis->shape_use.axes[0].sees_blocks();
  };
  CHECK_FALSE(sees_blocks("mad.lo.s32 %r0, %r1, %r2, %t;"));
  CHECK_FALSE(
      sees_blocks("mul.lo.s32 %r3, %r1, %r2; shl.b32 %r4, %r3, 1; mad.lo.s32 %r0, %t, 2, %r4;"));
  CHECK(sees_blocks("mul.lo.s32 %r3, %r1, %r2; mad.lo.s32 %r0, %r3, 2, %t;"));
  CHECK(sees_blocks("mad.lo.s32 %r0, %r1, 256, %t;"));
  CHECK(sees_blocks("mad.lo.s32 %r3, %r1, %r2, %t; xor.b32 %r0, %r3, %t;"));
}

}  // namespace
}  // namespace smfit::test

// Kernels that show where the instructions of tensor cores take and put their elements. They run
// alike on a GPU and on the machine.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "code/random_kernels.hpp"

namespace smfit::test {

struct MatrixProbe {
  std::string name;
  std::string ptx;
  int threads = 0;
  int blocks = 0;
  int results = 0;  ///< of each thread
  /// The arithmetic is not followed. Each block but the first changes one input, and only which
  /// results that changes is compared.
  bool shows_influence = false;

  [[nodiscard]] std::size_t words() const { return ptx::at(threads * blocks * results); }

  [[nodiscard]] std::string digest(const std::vector<std::uint32_t>& found) const {
    std::vector<std::uint64_t> compared(found.begin(), found.end());
    for (std::size_t index = 0; shows_influence && index < found.size(); ++index) {
      compared[index] = found[index] != found[index % ptx::at(threads * results)] ? 1 : 0;
    }
    return digest_of(compared);
  }
};

/// "{%v8, %v9}" for 8 and 2.
inline std::string fragment(int first, int count) {
  std::vector<std::string> names(ptx::at(count));
  std::ranges::generate(names, [&] { return fmt::format("%v{}", first++); });
  return fmt::format("{{{}}}", fmt::join(names, ", "));
}

/// Its results are the first registers %v. %b is the block, and %r1 the start of 32 KiB of shared
/// memory.
inline MatrixProbe matrix_kernel(std::string name, int threads, int blocks, int results,
                                 std::string body) {
  body = ".reg .b32 %v<64>, %b; mov.u32 %b, %ctaid.x; mov.u32 %r1, s;" + body +
         fmt::format("mad.lo.u32 %r15, %b, {}, %t; mad.wide.u32 %x15, %r15, {}, %out;", threads,
                     4 * results);
  for (int index = 0; index < results; ++index) {
    body += fmt::format("st.global.b32 [%x15+{}], %v{};", 4 * index, index);
  }
  std::string ptx = module_around(body, ".shared .align 1024 .b8 s[32768];");
  ptx.replace(ptx.find("8.0"), 3, "8.4");
  return {std::move(name), ptx.replace(ptx.find("sm_90"), 5, "sm_90a"), threads, blocks, results,
          blocks > 1};
}

/// So many words of shared memory get %r3, which `value` makes of the word's number in %r2.
inline std::string fill_shared(int words, int threads, std::string_view value) {
  return fmt::format(
      "mov.u32 %r2, %t; fill: {} mad.lo.u32 %r4, %r2, 4, %r1; st.shared.b32 [%r4], %r3;"
      "add.u32 %r2, %r2, {}; setp.lt.u32 %p1, %r2, {}; @%p1 bra fill;"
      "fence.proxy.async; bar.sync 0;",
      value, threads, words);
}

inline void add_moves(std::vector<MatrixProbe>& kernels) {
  const std::string numbered = fill_shared(256, 32, "mad.lo.u32 %r3, %r2, 0x20002, 0x10000;");
  const std::string row =
      "mad.lo.u32 %r5, %t, 7, 3; and.b32 %r5, %r5, 31;"
      "mad.lo.u32 %r5, %r5, 16, %r1; mad.lo.u32 %r6, %t, 16, %r1;";
  std::string own;
  for (int index = 0; index < 4; ++index) {
    own += fmt::format("mad.lo.u32 %v{}, %t, 0x80008, {:#x};", index, 0x70017000 + 0x20002 * index);
  }
  const auto add = [&](const std::string& name, int results, const std::string& body) {
    kernels.push_back(matrix_kernel(name, 32, 1, results, numbered + row + own + body));
  };
  for (const int count : {1, 2, 4}) {
    for (const char* turn : {"", ".trans"}) {
      const std::string form =
          fmt::format("matrix.sync.aligned.m8n8.x{}{}.shared.b16", count, turn);
      add("ld" + form, count, fmt::format("ld{} {}, [%r5];", form, fragment(0, count)));
      add("st" + form, 4,
          fmt::format("st{} [%r5], {}; bar.sync 0; ld.shared.v4.b32 {}, [%r6];", form,
                      fragment(0, count), fragment(0, 4)));
    }
  }
  add("movmatrix", 1, "movmatrix.sync.aligned.m8n8.trans.b16 %v0, %v1;");
  add("elect", 2, "elect.sync %v0|%p2, -1; selp.b32 %v1, 1, 0, %p2;");
  add("match.all", 4,
      "match.all.sync.b32 %v0|%p2, %t, -1; selp.b32 %v1, 1, 0, %p2;"
      "match.all.sync.b32 %v2|%p2, %b, -1; selp.b32 %v3, 1, 0, %p2;");
  add("b128", 4,
      "{ .reg .b128 q, w; ld.shared.b128 q, [%r5]; mov.b128 w, q; mov.b128 {%x1, %x2}, w;"
      "mov.b64 {%v0, %v1}, %x2; mov.b64 {%v2, %v3}, %x1; }");
  // Out to global memory and back, 48 bytes further on.
  add("cp.async.bulk", 4,
      "setp.eq.u32 %p2, %t, 0; @%p2 cp.async.bulk.global.shared::cta.bulk_group [%out], [s+512], "
      "256;"
      "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;"
      "@%p2 mbarrier.init.shared.b64 [s+2048], 1; fence.proxy.async; bar.sync 0;"
      "@%p2 mbarrier.arrive.expect_tx.shared.b64 _, [s+2048], 256;"
      "@%p2 cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [s+48], [%out], 256, "
      "[s+2048];"
      "wait: mbarrier.try_wait.parity.shared.b64 %p3, [s+2048], 0; @!%p3 bra wait; bar.sync 0;" +
          fmt::format("ld.shared.v4.b32 {}, [%r6];", fragment(0, 4)));
  // A tile is loaded with one stride and stored with another.
  for (const auto& [form, registers] : {std::pair("row.m16n16k16.shared.f32", 8),
                                        {"col.m32n8k16.shared.f32", 8},
                                        {"row.m8n32k16.shared.f16", 4},
                                        {"col.m16n16k16.shared.s32", 8},
                                        {"row.m8n8k32.shared.s32", 2}}) {
    std::string body = fill_shared(2048, 32, "mov.u32 %r3, %r2;") +
                       fmt::format(
                           "wmma.load.c.sync.aligned.{0} {1}, [s], 48; bar.sync 0;"
                           "wmma.store.d.sync.aligned.{0} [s+4096], {1}, 40; bar.sync 0;"
                           "mad.lo.u32 %r5, %t, 128, %r1;",
                           form, fragment(0, registers));
    for (int first = 0; first < 32; first += 4) {
      body += fmt::format("ld.shared.v4.b32 {}, [%r5+{}];", fragment(first, 4), 4096 + 4 * first);
    }
    kernels.push_back(matrix_kernel(fmt::format("wmma {}", form), 32, 1, 32, body));
  }
}

/// A word of any type with this value is small, and the other value much larger.
inline constexpr std::uint32_t usual_word = 0x30003000;
inline constexpr std::uint32_t changed_word = 0x50005000;

/// The block changes one register of one thread.
inline std::string fill_registers(int count, int threads) {
  std::string text;
  for (int index = 0; index < count; ++index) {
    text += fmt::format(
        "add.u32 %r5, %t, {}; mul.lo.u32 %r6, %b, 37; rem.u32 %r6, %r6, {};"
        "setp.ne.u32 %p2, %b, 0; setp.eq.and.u32 %p2, %r5, %r6, %p2; selp.b32 %v{}, {}, {}, %p2;",
        index * threads, count * threads, index, changed_word, usual_word);
  }
  return text;
}

inline void add_products(std::vector<MatrixProbe>& kernels) {
  for (const auto& [shape, types, d, a, b] : {std::tuple("m16n8k16", "f32.f16.f16.f32", 4, 4, 2),
                                              {"m16n8k16", "f16.f16.f16.f16", 2, 4, 2},
                                              {"m16n8k8", "f32.f16.f16.f32", 4, 2, 1},
                                              {"m16n8k8", "f32.tf32.tf32.f32", 4, 4, 2},
                                              {"m16n8k32", "s32.s8.s8.s32", 4, 4, 2},
                                              {"m16n8k16", "s32.s8.s8.s32", 4, 2, 1},
                                              {"m8n8k16", "s32.s8.s8.s32", 2, 1, 1}}) {
    const std::string name = fmt::format("mma.sync.aligned.{}.row.col.{}", shape, types);
    kernels.push_back(matrix_kernel(
        name, 32, 32 * (d + a + b) + 1, d,
        fill_registers(d + a + b, 32) + fmt::format("{0} {1}, {2}, {3}, {1};", name, fragment(0, d),
                                                    fragment(d, a), fragment(d + a, b))));
  }
}

inline void add_group_products(std::vector<MatrixProbe>& kernels) {
  // Each block changes every 65th piece of 16 bytes, from another start.
  const std::string tiles = fill_shared(
      2048, 128,
      fmt::format(
          "shr.u32 %r5, %r2, 2; rem.u32 %r5, %r5, 65; mul.lo.u32 %r6, %b, 4;"
          "setp.ne.u32 %p2, %b, 0; setp.eq.and.u32 %p2, %r5, %r6, %p2; selp.b32 %r3, {}, {}, %p2;",
          changed_word, usual_word));
  const auto add = [&](std::string name, std::uint64_t layout, int start,
                       const std::string& product, int results, int changed_registers) {
    std::string body;
    for (int index = 0; index < results + 4; ++index) {
      body += fmt::format("mov.b32 %v{}, {};", index, usual_word);
    }
    body += changed_registers == 0
                ? tiles
                : fill_shared(2048, 128, fmt::format("mov.b32 %r3, {};", usual_word)) +
                      fill_registers(changed_registers, 128);
    body += fmt::format(
        "add.u32 %r5, %r1, {}; bfe.u32 %r5, %r5, 4, 14; cvt.u64.u32 %x1, %r5; or.b64 %x1, %x1, "
        "{:#x};"
        "wgmma.fence.sync.aligned; wgmma.mma_async.sync.aligned.{};"
        "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;",
        start, layout, product);
    kernels.push_back(matrix_kernel("wgmma " + std::move(name), 128, 17, results, body));
  };
  const auto layout_of = [](std::uint64_t swizzle, std::uint64_t leading, std::uint64_t stride) {
    return swizzle << 62 | stride / 16 << 32 | leading / 16 << 16;
  };
  const std::string d = fragment(0, 8);
  const std::string a = fragment(8, 4);
  for (const auto& [swizzle, width] : {std::pair(0U, 16U), {3U, 32U}, {2U, 64U}, {1U, 128U}}) {
    const std::uint64_t plain =
        swizzle == 0 ? layout_of(0, 128, 512) : layout_of(swizzle, 16, std::uint64_t{8} * width);
    const std::uint64_t turned =
        swizzle == 0 ? layout_of(0, 2048, 256) : layout_of(swizzle, 2048, 1024);
    const int start = width > 32 ? 32 : 0;
    add(fmt::format("A and B by {}", width), plain, start,
        "m64n16k16.f32.f16.f16 " + d + ", %x1, %x1, 1, 1, 1, 0, 0", 8, 0);
    add(fmt::format("transposed A and B by {}", width), turned, 0,
        "m64n16k16.f32.f16.f16 " + d + ", %x1, %x1, 1, 1, 1, 1, 1", 8, 0);
    add(fmt::format("transposed B by {}", width), turned, 0,
        "m64n64k16.f32.f16.f16 " + fragment(0, 32) + ", " + fragment(32, 4) + ", %x1, 1, 1, 1, 1",
        32, 0);
  }
  const std::uint64_t wide = layout_of(1, 16, 1024);
  add("with a base offset", layout_of(1, 16, 1024) | std::uint64_t{3} << 49, 384,
      "m64n16k16.f32.f16.f16 " + d + ", " + a + ", %x1, 1, 1, 1, 0", 8, 0);
  add("of bytes", wide, 0, "m64n16k32.s32.s8.s8 " + d + ", %x1, %x1, 1", 8, 0);
  add("of registers", wide, 0, "m64n16k16.f32.f16.f16 " + d + ", " + a + ", %x1, 1, 1, 1, 0", 8,
      12);
  add("without its sums", wide, 0, "m64n16k8.f32.tf32.tf32 " + d + ", " + a + ", %x1, 0, 1, 1", 8,
      12);
  add("into halves", wide, 0, "m64n32k16.f16.f16.f16 " + d + ", %x1, %x1, 1, 1, 1, 0, 0", 8, 0);
}

inline std::vector<MatrixProbe> matrix_kernels() {
  std::vector<MatrixProbe> kernels;
  add_moves(kernels);
  add_products(kernels);
  add_group_products(kernels);
  return kernels;
}

inline std::vector<std::uint32_t> words_on_machine(const MatrixProbe& kernel) {
  return words_left_by<std::uint32_t>(run_on_machine(kernel.ptx, {kernel.threads}, {kernel.blocks}),
                                      kernel.words());
}

}  // namespace smfit::test

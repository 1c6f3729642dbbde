// Runs PTX text on the machine, with no checker around it.
#pragma once

#include <string>
#include <vector>

#include <smfit/error.hpp>

#include "machine/machine.hpp"
#include "model/check/sampler.hpp"

namespace smfit::test {

/// A module with one kernel, `k`. %out holds its one parameter, a pointer, and %t is threadIdx.x.
inline std::string module_around(std::string_view body, std::string_view declarations = "") {
  return ".version 8.0\n.target sm_90\n.address_size 64\n" + std::string(declarations) + R"(
.visible .entry k(.param .u64 out) {
.reg .pred %p<16>; .reg .b16 %h<16>; .reg .b32 %r<16>, %t; .reg .b64 %x<16>, %out;
.reg .f32 %f<16>; .reg .f64 %d<16>;
ld.param.u64 %out, [out];
mov.u32 %t, %tid.x;
)" + std::string(body) +
         "\nret;\n}\n";
}

inline constexpr std::uint64_t out_address = ptx::base_address(0, ptx::buffer_shift);

/// Every block of a kernel like that one.
inline ptx::Trace run_on_machine(const std::string& module, const Dim3& block,
                                 const Dim3& grid = {}) {
  const KernelCode code = read_code(module, "k");
  if (!code.analysis) {
    throw InputError(code.why_not_read);
  }
  checking::Sampler sampler(*code.analysis, {.fields = {{out_address}}, .buffers = {{}}});
  sampler.steps_left = 5'000'000;
  ptx::Trace trace = sampler.new_trace();
  sampler.run_blocks({block, grid, 0}, checking::points_between({0, 0, 0}, grid), trace);
  return trace;
}

/// The first words at %out; 0 for one that was not written. The kernel must store whole words.
template <class Word>
std::vector<Word> words_left_by(const ptx::Trace& trace, std::size_t count) {
  std::vector<Word> words(count);
  for (std::size_t index = 0; index < count; ++index) {
    words[index] =
        static_cast<Word>(trace.global.find(out_address + index * sizeof(Word)).value.bits);
  }
  return words;
}

}  // namespace smfit::test

// The text that inspect, diff and validate share.
#pragma once

#include <string>
#include <vector>

#include "kernels/compiled.hpp"
#include "kernels/names.hpp"
#include "render/printer.hpp"

namespace smfit {

/// "0", "yes", "52/64" for bytes stored and loaded, or "?".
[[nodiscard]] std::string spill_label(const CompiledKernel& kernel);
/// Bytes, "unbounded" or "?".
[[nodiscard]] std::string stack_label(const CompiledKernel& kernel);
/// "gemm (sm_90, gemm.o): 72 registers, above the limit of 64"
[[nodiscard]] std::string violation_line(const Violation& violation, const TextLayout& layout);

void print_violations(const Printer& printer, const std::vector<Violation>& violations);
void print_input_warnings(const Printer& printer, const std::vector<InputWarning>& warnings);

}  // namespace smfit

// Kernel names: demangling, shortening and matching.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include <smfit/inspect.hpp>

namespace smfit::inspect {

/// The name without the prefix that -rdc gives to kernels of internal linkage.
[[nodiscard]] std::string_view without_static_prefix(std::string_view name);

/// The name itself if it is not mangled or cannot be demangled.
[[nodiscard]] std::string demangle(std::string_view name);

/// A name, mangled or not, without what differs from build to build: the hashes of internal
/// linkage, and the namespaces in which CUB, Thrust and libcu++ put their version and targets.
[[nodiscard]] std::string without_build_tags(std::string_view name);

/// "f<g()::{lambda()#}>" of "f<g()::{lambda()#2}>", and likewise for a mangled name.
[[nodiscard]] std::string without_lambda_numbers(std::string_view name);

/// "scan<int, , >" of "void scan<int, 128u, true>(int*)".
[[nodiscard]] std::string without_template_values(std::string_view demangled);

/// How well the name that a profiler gives fits a compiled kernel, from worst to best.
enum class NameFit {
  none,
  doubtful,  ///< the same function, with other arguments or another spelling of them
  partial,   ///< the profiler leaves out its namespace or its template arguments
  instance,  ///< only the parameters are missing, or spelt otherwise
  whole,
  exact
};
[[nodiscard]] NameFit name_fit(const CompiledKernel& seen, const CompiledKernel& compiled);

/// "scan" of "void ns::scan<int>(int*)".
[[nodiscard]] std::string_view bare_name(std::string_view demangled);

/// The source file that a mangled name of internal linkage records, as "gemm_cu"; else empty.
[[nodiscard]] std::string_view recorded_source(std::string_view mangled);

/// "ns::scan<int>" of "void ns::scan<int>(int*)".
[[nodiscard]] std::string_view without_signature(std::string_view demangled);

/// "ns::scan" of "void ns::scan<int>(int*)".
[[nodiscard]] std::string_view function_name(std::string_view demangled);

/// The name without its parameters, or for Triton "name@hash" with eight digits of the hash.
[[nodiscard]] std::string short_name(const CompiledKernel& kernel);

/// The short name with the middle of a long one left out, or else the whole name.
[[nodiscard]] std::string kernel_label(const CompiledKernel& kernel, bool whole_name = false);

/// Whether it is of NVIDIA's libraries or PyTorch, which choose their own launches.
[[nodiscard]] bool is_of_library(const CompiledKernel& kernel);

/// "sm_90a", or "?".
[[nodiscard]] std::string target_label(const CompiledKernel& kernel);

/// Whether the pattern is part of a name of the kernel, or as a shell pattern covers one.
[[nodiscard]] bool matches(const CompiledKernel& kernel, const std::string& pattern);
/// True also if there are no patterns.
[[nodiscard]] bool matches_any(const CompiledKernel& kernel, std::span<const std::string> patterns);

/// Whether the pattern is the kernel's whole name, with or without namespace and arguments.
[[nodiscard]] bool is_named(const CompiledKernel& kernel, std::string_view pattern);

}  // namespace smfit::inspect

// What a PTX module declares. Function bodies stay text until they are needed.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <smfit/core/types.hpp>

#include "ptx/program.hpp"
#include "ptx/scanner.hpp"

namespace smfit::ptx {

struct Variable {
  std::string_view name;
  Space space = Space::global;
  Type type;
  bool is_array = false;
  std::int64_t bytes = 0;      ///< 0 if it has no stated size
  std::int64_t alignment = 0;  ///< 0 if none is stated
  bool is_preset = false;      ///< as in Array
};

struct Function {
  bool is_kernel = false;
  std::vector<Variable> results;
  std::vector<Variable> parameters;
  std::string_view directive_text;  ///< between its parameters and its opening brace
  std::string_view body;
  /// Its directives, such as .maxntid, with their numbers.
  std::map<std::string_view, Dim3> directives;
};

/// It points into the text.
struct Module {
  std::string_view text;
  std::string_view target;  ///< such as "sm_90a"
  std::map<std::string_view, Function> functions;
  std::map<std::string_view, Variable> variables;
  std::map<int, std::string> files;
};

/// Throws InputError if the text is damaged.
[[nodiscard]] Module index_module(std::string_view text);

/// Reads ".shared .align 4 .b8 tile[1024]". Absent if it declares no variable.
[[nodiscard]] std::optional<Variable> parse_variable(Words words);

/// Reads "f32" or "s64".
[[nodiscard]] std::optional<Type> parse_type(std::string_view word);
/// Reads "global" or "shared::cta".
[[nodiscard]] std::optional<Space> parse_space(std::string_view word);

/// A limit on a kernel's registers, in place of those that it declares.
struct RegisterLimit {
  std::string directives;  ///< such as ".maxntid 128 .minnctapersm 4"
  bool spills_to_shared = false;
};

/// The module with the other kernels' bodies emptied, and every line where it was.
[[nodiscard]] std::string isolate_kernel(const Module& module, std::string_view name,
                                         const std::optional<RegisterLimit>& limit);

/// The kernel with its calls inlined. Throws InputError if it is damaged, missing or past a limit.
[[nodiscard]] Program flatten_kernel(const Module& module, std::string_view name);

}  // namespace smfit::ptx

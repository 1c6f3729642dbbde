// What one line of a `ptxas -v` or `nvlink -v` log says.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include <smfit/inspect.hpp>

namespace smfit::inspect {

/// The figures of a comma-separated list such as "Used 32 registers, 400 bytes smem".
struct LogFigures {
  std::optional<std::int64_t> registers;
  std::optional<std::int64_t> barriers;
  std::optional<std::int64_t> shared_bytes;
  std::optional<std::int64_t> shared_limit_bytes;
  std::optional<std::int64_t> local_bytes;
  std::optional<std::int64_t> constant_bytes;
  std::optional<std::int64_t> frame_bytes;
  std::optional<std::int64_t> stack_bytes;
  std::optional<std::int64_t> spill_store_bytes;
  std::optional<std::int64_t> spill_load_bytes;
  bool cut_off = false;  ///< the list ends within an item
};

enum class LogLineKind {
  other,
  entry,            ///< Compiling entry function 'NAME' for 'sm_90'
  properties,       ///< Function properties for NAME
  frame,            ///< 8 bytes stack frame, 0 bytes spill stores, ...
  usage,            ///< Used 32 registers, ...
  too_much_shared,  ///< Entry function 'NAME' uses too much shared data (0xc400 bytes, 0xc000 max)
  compile_time,     ///< Compile time = 1.5 ms
  module_start,     ///< 0 bytes gmem
  unbounded_stack,  ///< Stack size for entry function 'NAME' cannot be statically determined
  ignored_bound,    ///< Value of threads per SM for entry NAME is out of range
};

struct LogLine {
  LogLineKind kind = LogLineKind::other;
  bool from_tool = false;  ///< it has the "ptxas info :" heading or one like it
  bool from_linker = false;
  std::string_view project;  ///< the N of the "N>" by which MSBuild tells parallel builds apart
  std::string_view name;
  std::optional<CodeTarget> target;
  LogFigures figures;
};

/// Takes plain ASCII. Throws InputError for a figure that no kernel could have.
[[nodiscard]] LogLine parse_log_line(std::string_view text);

}  // namespace smfit::inspect

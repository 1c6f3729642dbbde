// What the checker says of a launch. docs/check.md has what each answer promises.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace smfit {

enum class Verdict {
  ok,      ///< no fault was found
  wrong,   ///< there is one, or the GPU would refuse the launch
  unknown  ///< the code could not be followed far enough
};

enum class SameResult { same, differs, unknown };

enum class Basis {
  proved,  ///< for all threads and all data
  sampled  ///< on some blocks, or on made-up data
};

enum class FaultCode {
  work_left_undone,
  out_of_bounds,
  index_overflow,
  shared_out_of_bounds,
  shared_read_unwritten,
  shared_write_lost,
  writes_collide,
  threads_missing,
  never_ends,
  misaligned_access,
  assertion_fails,
  data_race,
  barrier_mismatch,
  argument_mismatch,
};

struct SourceLine {
  std::string file;
  int line = 0;
};

struct Fault {
  FaultCode code{};
  std::string message;
  /// Both need a build with -lineinfo.
  std::optional<std::string> file;
  std::optional<int> line;
  std::optional<SourceLine> call;   ///< in the kernel, if that line is in a function that it calls
  std::optional<SourceLine> other;  ///< of the second access of a race, or the second barrier
  bool is_known = false;            ///< the baseline of a CheckQuestion has it
};

/// The name that JSON gives it: the enumerator's own.
[[nodiscard]] std::string_view name(Verdict verdict);
[[nodiscard]] std::string_view name(SameResult result);
[[nodiscard]] std::string_view name(Basis basis);
[[nodiscard]] std::string_view name(FaultCode code);

}  // namespace smfit

// One run of the program with the recorder in it.
#pragma once

#include <set>

#include <smfit/tune.hpp>

#include "board.hpp"
#include "tune/program.hpp"

namespace smfit::tuning {

struct HostAddress {
  std::string module;
  std::uint64_t address = 0;

  friend auto operator<=>(const HostAddress&, const HostAddress&) = default;
};

/// Where a launch was made, and what called that: the innermost first.
using CallStack = std::vector<HostAddress>;

/// A row of the board, with those of other processes and places that are like it.
struct Recorded {
  CompiledKernel kernel;  ///< it has a profile
  std::int64_t unlike_count =
      0;  ///< of its launches, those with other arguments that were not kept
  std::vector<recorder::Span> buffers;
  std::set<CallStack> callers;

  [[nodiscard]] LaunchShape shape() const {
    return {launch().block, launch().grid, launch().dynamic_shared_bytes};
  }
  [[nodiscard]] const ProfiledLaunch& launch() const { return *kernel.profile; }
  [[nodiscard]] double time_us() const { return launch().time_us.value_or(0); }
};

class Session {
 public:
  /// Throws GpuError if this smfit was built without the recorder.
  Session();
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  /// The process is given the recorder. Returns its status. Throws InputError for a program that
  /// cannot be watched.
  int run(Supervisor& supervisor, Process process);

  /// The longest-running first.
  [[nodiscard]] std::vector<Recorded> launches() const;
  /// Why there are none.
  [[nodiscard]] std::string why_empty(int status) const;

 private:
  MemoryFile recorder_;
  MemoryFile board_file_;

 public:
  recorder::Board& board;
};

/// The program as the user would see it run.
[[nodiscard]] Process in_view(const ProgramOptions& program);

/// The launches of each kernel, the longest-running kernel first.
[[nodiscard]] std::vector<std::vector<Recorded>> by_kernel(const std::vector<Recorded>& launches);
[[nodiscard]] double time_us_of(std::span<const Recorded> launches);

/// For a question about these launches, on the GPU that they ran on.
[[nodiscard]] KernelOptions as_input(std::span<const Recorded> launches);

}  // namespace smfit::tuning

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
  /// Of its launches, those with other arguments that were not kept.
  std::int64_t unlike_count = 0;
  std::vector<recorder::Span> buffers;
  std::set<CallStack> callers;
  std::map<HostAddress, LaunchSite> sites_by_caller;  ///< once a SiteFinder has added them
  std::uint64_t definition = 0;  ///< the address of the kernel's host function, in its module
  double graph_share_us = 0;

  [[nodiscard]] LaunchShape shape() const {
    return {launch().block, launch().grid, launch().dynamic_shared_bytes};
  }
  [[nodiscard]] const ProfiledLaunch& launch() const { return *kernel.profile; }
  /// A launch in a graph is not timed by itself, and has an even share of the graph's time.
  [[nodiscard]] double time_us() const { return launch().time_us.value_or(graph_share_us); }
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
  /// Likewise, with smfit's own input and output, as if the user had started it.
  int run_once(Supervisor& supervisor, const ProgramOptions& program);

  /// The longest-running first.
  [[nodiscard]] std::vector<Recorded> launches() const;
  /// Adds a warning if some were made out of sight.
  void add_unseen_note(std::vector<Note>& notes) const;
  /// Why there are none.
  [[nodiscard]] std::string why_empty(int status) const;

 private:
  MemoryFile recorder_;
  MemoryFile board_file_;

 public:
  recorder::Board& board;
};

[[nodiscard]] recorder::Build post_build(recorder::Board& board, const std::string& kernel,
                                         const RuledCode& code);

/// The program as the user would see it run.
[[nodiscard]] Process in_view(const ProgramOptions& program);

/// The launches of each kernel, the longest-running kernel first.
[[nodiscard]] std::vector<std::vector<Recorded>> by_kernel(const std::vector<Recorded>& launches);
[[nodiscard]] double time_us_of(std::span<const Recorded> launches);

/// For a question about these launches, on the GPU that they ran on.
[[nodiscard]] KernelOptions as_input(std::span<const Recorded> launches);

}  // namespace smfit::tuning

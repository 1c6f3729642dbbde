// Runs the user's program, each time with the same input and from the same files.
#pragma once

#include "tune/file_keeper.hpp"
#include "tune/same_text.hpp"
#include "tune/session.hpp"

namespace smfit::tuning {

struct WholeRun {
  [[nodiscard]] recorder::Board& board() const { return session->board; }
  [[nodiscard]] double gpu_time_us() const { return board().busy_us; }

  std::unique_ptr<Session> session = std::make_unique<Session>();
  int status = 0;
  double wall_us = 0;
  /// How it ended, as "exited with status 3: no such file".
  std::string ending;
  /// Why it does not count whatever its status, as when --verify fails; empty if it does.
  std::string rejection;
  /// What it printed and the text files that it wrote, by name. None for a run that the user saw.
  Texts texts;
};

using Variables = std::map<std::string, std::string>;

class Rerunner {
 public:
  explicit Rerunner(const TuneQuestion& question) : question_(question) {}

  /// With its output shown.
  void run_in_view(WholeRun& run);
  /// With its output kept, and a time limit that follows from the first run. Then --verify runs, if
  /// the program ended with the status that is expected.
  void run_unseen(WholeRun& run, int expected_status, const Variables& variables = {});
  /// With its output discarded, and killed once it is done. The time limit starts again whenever it
  /// is held up. Returns its status.
  enum class Progress { running, held_up, done };
  int run_until(Session& session, const std::function<Progress()>& progress);
  /// Returns how it failed, as "exited with status 2: error: ..."; empty if it did not.
  [[nodiscard]] std::string run_command(const std::string& command, const Variables& variables);

  [[nodiscard]] int interruption() { return supervisor_.interruption(); }

 private:
  [[nodiscard]] bool is_overdue(std::chrono::steady_clock::time_point start) const;
  int run_program(Session& session, Process process);
  void run_timed(WholeRun& run, Process process);

  const TuneQuestion& question_;
  Supervisor supervisor_;
  std::optional<double> first_wall_us_;

 public:
  FileKeeper files;  ///< after the supervisor, so that signals wait until the files are back
};

}  // namespace smfit::tuning

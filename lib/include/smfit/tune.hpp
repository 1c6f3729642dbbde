// The questions that run a program: record, tune and tune --try. Link smfit::tune. The program has
// to use the shared CUDA runtime. While one is asked, SIGINT, SIGTERM and SIGHUP go to the program,
// and the answer has what was seen until then. docs/tune.md has the rest.
#pragma once

#include <smfit/options.hpp>

namespace smfit {

struct ProgramOptions {
  std::vector<std::string> command;  ///< the program and its arguments
  bool prints_to_stderr = false;     ///< in place of stdout
  std::function<void(std::string_view step)> progress = [](std::string_view /*step*/) {};
};

struct RecordQuestion {
  ProgramOptions program;
};

struct RecordAnswer {
  /// Each has a profile. The longest-running comes first.
  std::vector<CompiledKernel> launches;
  std::int64_t dropped_launches = 0;
  int status = 0;  ///< the program's, as a shell gives it
  std::vector<Note> notes;
};

[[nodiscard]] RecordAnswer ask(const RecordQuestion& question);

/// Other values for a constant of the build.
struct TriedValues {
  std::string name;
  std::vector<std::string> values;
};

struct TuneQuestion {
  ProgramOptions program;
  std::vector<std::string>
      patterns;                     ///< as in KernelFilter; none for the kernels that take the time
  std::optional<double> tolerance;  ///< relative, for floats; doubles get its cube
  std::vector<Input> device_files;

  // For ask_of_builds.
  std::vector<TriedValues> tried;
  std::string build_command;  ///< for sh, with the values in its environment
  int most_builds = 64;
};

struct TunedOption {
  Launch launch;
  std::optional<int> min_blocks;  ///< of __launch_bounds__, if it was assembled again with that
  std::optional<double> time_us;  ///< of one launch
  SameResult same_result = SameResult::same;  ///< as the checker has it
  std::optional<bool> same_output;            ///< on the program's data; absent if it was not run
  /// What it would save over the whole run, if that stands above the noise; else 0.
  double saved_us = 0;
  std::vector<std::string> lines;  ///< to write in the source
};

struct TunedKernel {
  CompiledKernel typical;  ///< its longest-running launch, which `old` and the options are for
  std::string label;
  std::int64_t count = 0;  ///< of all its launches, as is the time
  double time_us = 0;
  TunedOption old;
  std::vector<TunedOption> options;
  std::optional<std::size_t> best;  ///< absent if the old launch is to be kept
  /// One that is faster still and matched on this data, but which the checker does not vouch for.
  std::optional<std::size_t> unproved;
  std::vector<Note> notes;  ///< without a best, the first says why
};

struct TuneAnswer {
  std::string gpu;
  double gpu_time_us = 0;
  double saved_us = 0;
  std::vector<TunedKernel> kernels;  ///< the longest-running first
  int status = 0;                    ///< of the program's first run, or of an interruption
  std::vector<Note> notes;
};

/// It runs the program once as it is, and then again with its output discarded, for the trials.
/// Throws InputError if no launch is seen.
[[nodiscard]] TuneAnswer ask(const TuneQuestion& question, const Environment& environment);

struct BuiltKernel {
  std::string label;  ///< without template values, so that it is the same in every build
  std::int64_t count = 0;
  double time_us = 0;
  // Of its longest-running launch.
  Dim3 block;
  int registers_per_thread = 0;
  std::optional<bool> spills;
  double occupancy = 0;
};

struct TriedBuild {
  std::vector<std::pair<std::string, std::string>> values;
  std::optional<double> gpu_time_us;  ///< the median of its runs
  int runs = 0;
  std::optional<bool> same_output;  ///< absent if that cannot be told
  std::string error;                ///< why it cannot win
  std::vector<BuiltKernel> kernels;
};

struct BuildsAnswer {
  std::vector<TriedBuild> builds;  ///< the first is the reference
  std::optional<std::size_t> best;
  std::vector<std::size_t> tied;       ///< those that the noise does not set apart from it
  std::optional<std::size_t> on_disk;  ///< absent if the last build failed
  int status = 0;                      ///< 1 without a best, or that of an interruption
  std::vector<Note> notes;
};

/// Builds and runs the program for each combination of the values to try.
[[nodiscard]] BuildsAnswer ask_of_builds(const TuneQuestion& question,
                                         const Environment& environment);

void add_options(OptionList& list, ProgramOptions& program);
void add_options(OptionList& list, TuneQuestion& question);

/// The recording itself.
void write_json(std::ostream& out, const RecordAnswer& answer);
void write_json(std::ostream& out, const TuneAnswer& answer);
void write_json(std::ostream& out, const BuildsAnswer& answer);
void write_text(std::ostream& out, const RecordAnswer& answer, const TextLayout& layout = {});
void write_text(std::ostream& out, const TuneAnswer& answer, const TextLayout& layout = {});
void write_text(std::ostream& out, const BuildsAnswer& answer, const TextLayout& layout = {});
[[nodiscard]] std::string to_html(const TuneAnswer& answer);
[[nodiscard]] std::string to_html(const BuildsAnswer& answer);

}  // namespace smfit

// The questions that run a program: record, tune, tune --try and run. Link smfit::tune. While one
// is asked, SIGINT, SIGTERM and SIGHUP go to the program, and the answer has what was seen until
// then. tune leaves no process behind, so meanwhile the caller must start none of its own.
// docs/tune.md has the rest.
#pragma once

#include <smfit/launch_rule.hpp>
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
  /// Launches that are counted with an entry whose arguments are not theirs.
  std::int64_t dropped_arguments = 0;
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
  /// As in KernelFilter; none for the kernels that take the time.
  std::vector<std::string> patterns;
  std::optional<double> tolerance;  ///< relative, for floats; other types get their own from it
  std::vector<Input> device_files;

  // For ask_of_builds.
  std::vector<TriedValues> tried;
  std::string build_command;  ///< for sh, with the values in its environment
  int most_builds = 64;

  /// For sh, after a whole run. If it is given, its status says whether that run's results are
  /// right, in place of smfit's comparison.
  std::string verify_command;
  bool makes_patch = false;  ///< of the sources below the current directory
};

struct TunedOption {
  Launch launch;
  std::optional<int> min_blocks;  ///< of __launch_bounds__, if it was assembled again with that
  std::optional<double> time_us;  ///< of one launch
  SameResult same_result = SameResult::same;  ///< as the checker has it
  std::optional<bool> same_output;            ///< on the program's data; absent if it was not run
  /// What its trials suggest that it saves in this kernel's launches.
  double saved_us = 0;
  std::vector<std::string> lines;  ///< to write in the source; only the best has any
};

/// What `smfit run` needs to apply a rule to one kernel.
struct RuledCode {
  std::uint64_t device_code_hash = 0;  ///< of the binary that it was tuned in
  /// For a bound: the kernel as it was assembled again, and the variables that it names.
  std::string cubin;
  std::vector<std::string> variables;
};

/// A change to the source, as it was applied to a whole run that gave the same results.
struct TunedRule {
  std::vector<CompiledKernel> kernels;  ///< those that it changes; several if they share a site
  std::vector<LaunchSite> sites;
  std::optional<LaunchRule> launch;  ///< absent for a bound
  std::optional<int> min_blocks;     ///< of __launch_bounds__
  std::vector<std::string> lines;
  /// Of the launches that it changes: how many, and how long any was running in the two whole runs.
  std::int64_t count = 0;
  double before_us = 0;
  double after_us = 0;
  bool is_in_graph = false;  ///< those times then include all of its graphs

  std::vector<RuledCode> codes;  ///< by kernel
  LaunchSite definition;         ///< of the first kernel
  bool replaces_bound = false;
  /// Of its kernels' templates: those that the run did not launch, and that it is not proved for.
  std::int64_t unchecked_instances = 0;
  /// If a patch was asked for: why it lacks this change, or nothing if it has it.
  std::optional<std::string> why_not_patched;
};

struct TunedKernel {
  CompiledKernel typical;  ///< the launch that `old` and the options are for
  std::string label;
  std::int64_t count = 0;  ///< of all its launches, as is the time
  double time_us = 0;
  TunedOption old;
  std::vector<TunedOption> options;
  std::optional<std::size_t> best;  ///< absent if the old launch is to be kept
  /// One that is faster still and matched on this data, but is not known to be right for other data
  /// or arguments. It has no lines.
  std::optional<std::size_t> unproved;
  std::vector<Note> notes;  ///< without a best, the first says why
  std::vector<LaunchSite> sites;
};

struct TuneAnswer {
  std::string gpu;
  double gpu_time_us = 0;  ///< in which the GPU had work, in a plain run
  double saved_us = 0;
  std::vector<TunedKernel> kernels;  ///< the longest-running first
  int status = 0;                    ///< of the program's first run, or of an interruption
  std::vector<Note> notes;

  std::vector<TunedRule> rules;    ///< the one that saves most comes first
  std::optional<double> after_us;  ///< as gpu_time_us, with all the rules; absent if there are none
  /// From start to end, with what smfit does in the program.
  double wall_us = 0;
  std::optional<double> wall_after_us;
  std::optional<std::string> patch;  ///< a unified diff, if it was asked for; it may be empty
};

/// It runs the program as it is, and then again unseen: for trials, with the winners, and as it is.
/// The program's files are left as the first run left them. Throws InputError if no launch is seen.
[[nodiscard]] TuneAnswer ask(const TuneQuestion& question, const Environment& environment);

struct RunQuestion {
  ProgramOptions program;
  Input tuned;  ///< the JSON of a TuneAnswer
};

struct RunAnswer {
  int status = 0;           ///< the program's, as a shell gives it
  std::vector<Note> notes;  ///< why rules were not applied
};

/// Runs the program with the rules applied, to the code and on the GPU that they were found for.
[[nodiscard]] RunAnswer ask(const RunQuestion& question);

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

/// "BLOCK=128 TILE=4"
[[nodiscard]] std::string values_text(const TriedBuild& build);

struct BuildsAnswer {
  std::vector<TriedBuild> builds;  ///< the first is the reference
  std::optional<std::size_t> best;
  std::vector<std::size_t> tied;  ///< those that the noise does not set apart from it
  /// Absent if the last build failed, or the values changed nothing.
  std::optional<std::size_t> on_disk;
  int status = 0;  ///< 1 without a best, or that of an interruption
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
/// Nothing, unless a rule was not applied.
void write_text(std::ostream& out, const RunAnswer& answer, const TextLayout& layout = {});
void write_text(std::ostream& out, const BuildsAnswer& answer, const TextLayout& layout = {});
[[nodiscard]] std::string to_html(const TuneAnswer& answer);
[[nodiscard]] std::string to_html(const BuildsAnswer& answer);

}  // namespace smfit

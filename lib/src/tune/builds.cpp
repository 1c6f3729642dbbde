// tune --try: builds the program with each combination of values, and compares the builds.
#include <utility>

#include <fmt/ranges.h>

#include "ask/asked_launch.hpp"
#include "ask/kernel_source.hpp"
#include "kernels/names.hpp"
#include "model/rules.hpp"
#include "support/files.hpp"
#include "support/text.hpp"
#include "tune/same_results.hpp"
#include "tune/same_text.hpp"

namespace smfit {
namespace tuning {
namespace {

std::vector<TriedBuild> combinations_of(const TuneQuestion& question) {
  if (question.tried.empty() || question.build_command.empty()) {
    throw InputError(
        "--try and --build go together, as in --try BLOCK=128,256 --build 'make -B "
        "EXTRA=-DBLOCK=$BLOCK'");
  }
  double count = 1;
  for (const TriedValues& tried : question.tried) {
    if (std::ranges::count(question.tried, tried.name, &TriedValues::name) > 1) {
      throw InputError(fmt::format("--try names {} twice; list its values once", tried.name));
    }
    count *= static_cast<double>(tried.values.size());
  }
  if (count > question.most_builds || count == 0) {
    throw InputError(
        fmt::format("--try makes {:.0f} combinations, each a build and some runs; the limit is {}, "
                    "which --max-builds raises",
                    count, question.most_builds));
  }
  std::vector<TriedBuild> builds(1);
  for (const TriedValues& tried : question.tried) {
    for (const TriedBuild& partial : std::exchange(builds, {})) {
      for (const std::string& value : tried.values) {
        builds.emplace_back(partial).values.emplace_back(tried.name, value);
      }
    }
  }
  return builds;
}

/// Equal for two builds if they launch the same from files with the same content.
std::size_t identity_of(const std::vector<Recorded>& launches) {
  std::set<std::string> parts;
  FileHashes hashes;
  for (const Recorded& one : launches) {
    const ProfiledLaunch& launch = one.launch();
    std::string part =
        fmt::format("{} {} {} {} {}", one.kernel.name, text::dims(launch.block),
                    text::dims(launch.grid), launch.dynamic_shared_bytes, launch.launches);
    for (const std::vector<std::byte>& argument :
         launch.arguments.value_or(std::vector<std::vector<std::byte>>())) {
      part += argument.size() < sizeof(void*) ? text::hexadecimal(argument) : "";  // no address
    }
    parts.insert(part);
    parts.insert(hashes.of(launch.module));
  }
  return std::hash<std::string>{}(fmt::format("{}", fmt::join(parts, "\n")));
}

/// What the answer does not hold of a build.
struct Findings {
  std::vector<double> times_us;                                            ///< in rising order
  std::map<std::pair<std::string, std::string_view>, std::string> faults;  ///< by kernel and code
  std::size_t identity = 0;

  [[nodiscard]] double low_us() const { return times_us.at(times_us.size() / 4); }
  [[nodiscard]] double high_us() const {
    return times_us.at(times_us.size() - 1 - times_us.size() / 4);
  }
};

constexpr std::size_t runs_in_a_round = 3;

class BuildComparer {
 public:
  BuildComparer(const TuneQuestion& question, const Environment& environment)
      : question_(question),
        environment_(environment),
        answer_{combinations_of(question)},
        findings_(answer_.builds.size()),
        rerunner_(question) {}

  BuildsAnswer compare() && {
    std::vector<TriedBuild>& builds = answer_.builds;
    for (std::size_t index = 0; index < builds.size(); ++index) {
      if (rerunner_.interruption() != 0 || !builds[0].error.empty()) {
        builds[index].error = rerunner_.interruption() != 0 ? "not tried: smfit was interrupted"
                                                            : "not tried: the reference failed";
      } else {
        measure(index);
      }
    }
    blame_faults();
    constexpr int most_rounds = 2;
    for (int round = 0; round < most_rounds && leaders().size() > 1; ++round) {
      std::ranges::for_each(leaders(), [&](std::size_t index) { measure(index); });
    }
    answer_.tied = leaders();
    if (!answer_.tied.empty()) {
      // A tie is no reason to change the source.
      const auto best = std::ranges::min_element(answer_.tied, {}, [&](std::size_t index) {
        return index == 0 ? 0 : *builds[index].gpu_time_us;
      });
      answer_.best = *best;
      answer_.tied.erase(best);
    }
    if (builds[0].gpu_time_us) {
      leave_on_disk(answer_.best.value_or(0));
    }
    rerunner_.files.finish();
    note_identical_builds();
    if (rerunner_.interruption() != 0) {
      answer_.notes.push_back(
          {NoteCode::interrupted, Severity::warning,
           !kept_ ? "smfit was interrupted, and the program's files are as they were before it ran"
                  : "smfit was interrupted. The program's files are those of a whole run with " +
                        values_text(builds[*kept_])});
    }
    answer_.status = rerunner_.interruption() != 0 ? rerunner_.interruption()
                     : answer_.best                ? 0
                                                   : 1;
    return std::move(answer_);
  }

 private:
  void show(std::size_t index, std::string_view step) const {
    question_.program.progress(
        fmt::format("Combination {} of {}: {}", index + 1, answer_.builds.size(), step));
  }

  /// A step that was interrupted says nothing against a build that has been measured.
  void fail(std::size_t index, const std::string& why) {
    TriedBuild& build = answer_.builds[index];
    build.error = rerunner_.interruption() == 0 ? why
                  : build.runs == 0             ? "not tried: smfit was interrupted"
                                                : build.error;
  }

  [[nodiscard]] Variables variables_of(std::size_t index) const {
    return {answer_.builds[index].values.begin(), answer_.builds[index].values.end()};
  }

  bool make(std::size_t index) {
    if (answer_.on_disk != index && rerunner_.interruption() == 0) {
      show(index, "building");
      rerunner_.files.rewind();
      const std::string failure =
          rerunner_.run_command(question_.build_command, variables_of(index));
      answer_.on_disk = failure.empty() ? std::optional(index) : std::nullopt;
      if (!failure.empty()) {
        fail(index, "the build " + failure);
      }
    }
    return answer_.on_disk == index;
  }

  /// With the files that it writes.
  void leave_on_disk(std::size_t index) {
    if (make(index) && kept_ != index && rerunner_.interruption() == 0) {
      run_program(index);
      if (answer_.builds[index].error.empty() && rerunner_.interruption() == 0) {
        rerunner_.files.keep_latest();
        kept_ = index;
      }
    }
    if (answer_.best && !answer_.builds[index].error.empty()) {
      answer_.best.reset();
      answer_.tied.clear();
      make(0);
    }
  }

  void note_identical_builds() {
    const auto is_like_reference = [&](const Findings& one) {
      return one.identity == findings_[0].identity;
    };
    if (findings_.size() > 1 && answer_.builds[0].runs > 0 &&
        std::ranges::all_of(findings_, is_like_reference)) {
      answer_.best = answer_.on_disk = std::nullopt;
      answer_.tied.clear();
      answer_.notes.insert(
          answer_.notes.begin(),
          {NoteCode::builds_identical, Severity::warning,
           fmt::format(
               "The builds are identical: the same binary made the same launches. See that the "
               "--build command uses ${}, and that it rebuilds when only that has changed, as "
               "`make -B` does",
               question_.tried[0].name)});
    }
  }

  void measure(std::size_t index) {
    constexpr double hopeless_ratio = 1.25;
    TriedBuild& build = answer_.builds[index];
    for (std::size_t run = 0; run < runs_in_a_round && build.error.empty() &&
                              rerunner_.interruption() == 0 && make(index);
         ++run) {
      if (run > 0 && index > 0 &&
          build.gpu_time_us > hopeless_ratio * *answer_.builds[0].gpu_time_us) {
        break;
      }
      run_program(index);
    }
  }

  void run_program(std::size_t index) {
    show(index, "running");
    TriedBuild& build = answer_.builds[index];
    WholeRun run;
    rerunner_.run_unseen(run, 0, variables_of(index));
    if (reference_.empty() && rerunner_.interruption() == 0) {
      rerunner_.files.keep_latest();
      kept_ = index;
    }
    const std::vector<Recorded> launches = run.session->launches();
    if (run.status != 0 || launches.empty() || rerunner_.interruption() != 0) {
      fail(index, run.status != 0 ? "the program " + run.ending : run.session->why_empty(0));
      return;
    }
    std::vector<double>& times_us = findings_[index].times_us;
    times_us.insert(std::ranges::upper_bound(times_us, run.gpu_time_us()), run.gpu_time_us());
    build.gpu_time_us = times_us[times_us.size() / 2];
    if (build.runs++ == 0) {
      findings_[index].identity = identity_of(launches);
      examine(index, launches);
    }
    if (!question_.verify_command.empty() || !run.rejection.empty()) {
      build.same_output = run.rejection.empty();
      build.error = run.rejection;
    } else if (reference_.empty()) {
      read_reference_code(launches);
    } else {
      compare_output(index, run);
    }
    if (index == 0 && reference_.size() < runs_in_a_round) {
      reference_.push_back(std::move(run));
    }
  }

  /// Now, as the next build replaces its files.
  void read_reference_code(const std::vector<Recorded>& launches) {
    reference_kernels_ = kernels_of(launches, question_, environment_);
    for (ProgramKernel& kernel : reference_kernels_) {
      prints_on_gpu_ |= kernel.code().analysis && kernel.stores().prints;
    }
  }

  void compare_output(std::size_t index, const WholeRun& run) {
    if (!answer_.notes.empty() && answer_.notes[0].code == NoteCode::outputs_not_compared) {
      return;
    }
    const double tolerance = question_.tolerance.value_or(usual_tolerance);
    std::string difference = ResultComparer(reference_[0], reference_kernels_, tolerance)
                                 .compare_data({}, run)
                                 .difference;
    recorder::Board& board = run.board();
    const std::string gap =
        board.unwatched_copy.count > 0
            ? fmt::format("the program reads results back by {}, which smfit does not follow",
                          board.text(board.unwatched_copy))
        : board.dropped_results > 0
            ? "the program reads more managed or pinned memory than smfit keeps"
        : board.result_count == 0           ? "the program reads nothing back from the GPU"
        : index == 0 && !difference.empty() ? "between two runs of the reference, " + difference
                                            : "";
    TriedBuild& build = answer_.builds[index];
    if (!gap.empty()) {
      std::ranges::for_each(answer_.builds, [](TriedBuild& one) { one.same_output.reset(); });
      answer_.notes.insert(answer_.notes.begin(),
                           {NoteCode::outputs_not_compared, Severity::warning,
                            fmt::format("Results cannot be compared, so no build can win: {}. "
                                        "--verify lets your own test decide",
                                        gap)});
      return;
    }
    if (index > 0 && difference.empty()) {
      // A program may well print its block, so numbers count only if they may come from a kernel.
      std::vector<const Texts*> texts;
      std::ranges::transform(reference_, std::back_inserter(texts),
                             [](const WholeRun& one) { return &one.texts; });
      difference = text_difference(texts, run.texts,
                                   prints_on_gpu_ ? std::optional(tolerance) : std::nullopt);
    }
    build.same_output = difference.empty();
    build.error = difference.empty() ? ""
                                     : fmt::format(
                                           "its output differs: {}. If that does not matter, "
                                           "--verify lets your own test decide",
                                           difference);
  }

  void examine(std::size_t index, const std::vector<Recorded>& launches) {
    // Of each kernel: its longest, its shortest and one between.
    constexpr std::size_t most_checked = 3;
    show(index, "checking its launches");
    std::vector<BuiltKernel>& kernels = answer_.builds[index].kernels;
    const auto kernel_of = [&](const CompiledKernel& compiled) {
      const std::string label(
          inspect::without_signature(inspect::without_template_values(compiled.demangled)));
      const auto known = std::ranges::find(kernels, label, &BuiltKernel::label);
      return known != kernels.end()
                 ? &*known
                 : &kernels.emplace_back(BuiltKernel{label, 0, 0, compiled.profile->block,
                                                     compiled.registers_per_thread});
    };
    std::vector<Recorded> checked;
    for (const std::vector<Recorded>& own : by_kernel(launches)) {
      kernel_of(own[0].kernel)->time_us += time_us_of(own);
      std::ranges::for_each(
          own, [&](const Recorded& one) { kernel_of(one.kernel)->count += one.launch().launches; });
      for (std::size_t pick = 0; pick < std::min(own.size(), most_checked); ++pick) {
        checked.push_back(own[pick < 2 ? pick * (own.size() - 1) : own.size() / 2]);
      }
    }
    for (const KernelSource& source :
         kernel_on_each_gpu({.device_files = question_.device_files}, as_input(checked),
                            environment_, Picking::every_launch)) {
      const Query query = query_for({}, source, code_of(source, {}));
      BuiltKernel& kernel = *kernel_of(source.compiled);
      if (kernel.occupancy == 0) {
        kernel.occupancy = block_occupancy(source.device.architecture, query).fraction();
        kernel.spills = source.compiled.spills;
      }
      for (const Fault& fault : rerunner_.interruption() == 0
                                    ? check(source.device, query, {}, OtherSizes::left_out).faults
                                    : std::vector<Fault>()) {
        findings_[index].faults.try_emplace(
            {kernel.label, name(fault.code)},
            fmt::format("{} at a block of {}: {}", kernel.label, text::dims(query.launch.block),
                        fault.message));
      }
    }
  }

  /// A fault that every build has is none of the values' doing.
  void blame_faults() {
    const auto runs = std::ranges::count_if(answer_.builds,
                                            [](const TriedBuild& build) { return build.runs > 0; });
    for (std::size_t index = 0; index < findings_.size(); ++index) {
      for (const auto& fault : findings_[index].faults) {
        const bool is_common =
            runs > 1 && runs == std::ranges::count_if(findings_, [&](const Findings& other) {
                          return other.faults.contains(fault.first);
                        });
        if (std::string& error = answer_.builds[index].error;
            !is_common && !error.starts_with("a launch")) {
          error = fmt::format("a launch is wrong: {}{}{}", fault.second,
                              error.empty() ? "" : "; and ", error);
        } else if (is_common && index == 0) {
          answer_.notes.push_back({NoteCode::block_shape_unchecked, Severity::warning,
                                   "Every build has a wrong launch: " + fault.second});
        }
      }
    }
  }

  /// The fastest of those that may win, and those that the noise does not set apart from it.
  [[nodiscard]] std::vector<std::size_t> leaders() const {
    constexpr double least_gain = 1.005;
    std::vector<std::size_t> found;
    for (std::size_t index = 0; index < findings_.size(); ++index) {
      if (answer_.builds[index].error.empty() && answer_.builds[index].same_output == true) {
        found.push_back(index);
      }
    }
    const auto fastest = std::ranges::min_element(
        found, {}, [&](std::size_t index) { return answer_.builds[index].gpu_time_us; });
    const double limit_us = found.empty() ? 0 : least_gain * findings_[*fastest].high_us();
    std::erase_if(found, [&](std::size_t index) { return findings_[index].low_us() > limit_us; });
    return found;
  }

  const TuneQuestion& question_;
  const Environment& environment_;
  BuildsAnswer answer_;
  std::vector<Findings> findings_;
  Rerunner rerunner_;
  std::vector<WholeRun> reference_;
  std::vector<ProgramKernel> reference_kernels_;
  bool prints_on_gpu_ = false;
  std::optional<std::size_t> kept_;  ///< the build whose run's files are to stay
};

}  // namespace
}  // namespace tuning

BuildsAnswer ask_of_builds(const TuneQuestion& question, const Environment& environment) {
  static_cast<void>(tuning::in_view(question.program));
  return tuning::BuildComparer(question, environment).compare();
}

}  // namespace smfit

// tune --try: builds the program with each combination of values, and compares the builds.
#include <chrono>
#include <utility>

#include <fmt/format.h>

#include "ask/kernel_source.hpp"
#include "ask/launch_options.hpp"
#include "kernels/names.hpp"
#include "model/rules.hpp"
#include "support/closeness.hpp"
#include "support/text.hpp"
#include "tune/session.hpp"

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

/// How what the program copied back differs from the reference's; empty if it does not.
std::string difference_from(recorder::Board& reference, recorder::Board& board, double tolerance) {
  if (board.copy_count != reference.copy_count) {
    return fmt::format("it copies from the GPU {}, and the reference {}",
                       text::count(static_cast<std::int64_t>(board.copy_count), "time"),
                       reference.copy_count.load());
  }
  for (std::size_t index = 0;
       index < std::min<std::size_t>(board.copy_count, recorder::most_copies); ++index) {
    const recorder::Copy& expected = reference.copies.at(index);
    const recorder::Copy& found = board.copies.at(index);
    if (expected.bytes == found.bytes && expected.hash == found.hash) {
      continue;
    }
    const auto holds_at = [&](double tried) {
      Closeness closeness(tried);
      closeness.add(reference[expected.content], board[found.content]);
      return expected.content.count > 0 && closeness.holds();
    };
    if (!holds_at(tolerance)) {
      constexpr double loose_tolerance = 0.1;
      return fmt::format("copy {} from the GPU, of {}, differs{}", index + 1,
                         text::bytes(static_cast<std::int64_t>(found.bytes)),
                         expected.content.count < expected.bytes
                             ? ", and past the first GiB only equal bytes count as the same"
                         : holds_at(loose_tolerance)
                             ? ", by under 10% as floats. If that is rounding which has built up, "
                               "raise --tolerance"
                             : "");
    }
  }
  return "";
}

/// What the answer does not hold of a build.
struct Findings {
  std::vector<double> times_us;                                            ///< in rising order
  std::map<std::pair<std::string, std::string_view>, std::string> faults;  ///< by kernel and code

  [[nodiscard]] double low_us() const { return times_us.at(times_us.size() / 4); }
  [[nodiscard]] double high_us() const {
    return times_us.at(times_us.size() - 1 - times_us.size() / 4);
  }
};

class BuildComparer {
 public:
  BuildComparer(const TuneQuestion& question, const Environment& environment)
      : question_(question),
        environment_(environment),
        answer_{combinations_of(question)},
        findings_(answer_.builds.size()) {}

  BuildsAnswer compare() && {
    std::vector<TriedBuild>& builds = answer_.builds;
    for (std::size_t index = 0; index < builds.size(); ++index) {
      if (runner_.interruption() != 0 || !builds[0].error.empty()) {
        builds[index].error = runner_.interruption() != 0 ? "not tried: smfit was interrupted"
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
      make(answer_.best.value_or(0));
    }
    answer_.status = runner_.interruption() != 0 ? runner_.interruption() : answer_.best ? 0 : 1;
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
    build.error = runner_.interruption() == 0 ? why
                  : build.runs == 0           ? "not tried: smfit was interrupted"
                                              : build.error;
  }

  [[nodiscard]] Process process_for(std::size_t index, std::vector<std::string> words,
                                    const MemoryFile& output) const {
    const auto& values = answer_.builds[index].values;
    return {std::move(words), {values.begin(), values.end()}, output.descriptor, output.descriptor};
  }

  bool make(std::size_t index) {
    if (answer_.on_disk != index && runner_.interruption() == 0) {
      show(index, "building");
      const MemoryFile output;
      const int status = runner_.run(
          process_for(index, {"/bin/sh", "-c", question_.build_command}, output), false);
      answer_.on_disk = status == 0 ? std::optional(index) : std::nullopt;
      if (status != 0) {
        fail(index, fmt::format("the build {}: {}", describe_status(status), failure_in(output)));
      }
    }
    return answer_.on_disk == index;
  }

  void measure(std::size_t index) {
    constexpr int runs_in_a_round = 3;
    constexpr double hopeless_ratio = 1.25;
    TriedBuild& build = answer_.builds[index];
    for (int run = 0;
         run < runs_in_a_round && build.error.empty() && runner_.interruption() == 0 && make(index);
         ++run) {
      if (run > 0 && index > 0 &&
          build.gpu_time_us > hopeless_ratio * *answer_.builds[0].gpu_time_us) {
        break;
      }
      show(index, "running");
      run_program(index);
    }
  }

  void run_program(std::size_t index) {
    TriedBuild& build = answer_.builds[index];
    auto session = std::make_unique<Session>();
    session->board.keeps_copies = true;
    const MemoryFile output;
    Process process = process_for(index, in_view(question_.program).words, output);
    // A wrong value can make a kernel spin for ever.
    const auto start = std::chrono::steady_clock::now();
    bool is_late = false;
    process.watch = [&] {
      return is_late = reference_ && std::chrono::steady_clock::now() - start >
                                         20 * reference_time_ + std::chrono::seconds(20);
    };
    const int status = session->run(runner_, process);
    const std::vector<Recorded> launches = session->launches();
    if (status != 0 || launches.empty()) {
      fail(index, is_late       ? "the program did not end"
                  : status != 0 ? fmt::format("the program {}: {}", describe_status(status),
                                              failure_in(output))
                                : session->why_empty(status));
      return;
    }
    std::vector<double>& times_us = findings_[index].times_us;
    times_us.insert(std::ranges::upper_bound(times_us, time_us_of(launches)), time_us_of(launches));
    build.gpu_time_us = times_us[times_us.size() / 2];
    if (build.runs++ == 0) {
      reference_time_ = reference_ ? reference_time_ : std::chrono::steady_clock::now() - start;
      examine(index, launches);
    }
    if (reference_) {
      compare_output(index, session->board);
    } else {
      reference_ = std::move(session);
    }
  }

  void compare_output(std::size_t index, recorder::Board& board) {
    if (!answer_.notes.empty() && answer_.notes[0].code == NoteCode::outputs_not_compared) {
      return;
    }
    TriedBuild& build = answer_.builds[index];
    const std::string difference =
        difference_from(reference_->board, board, question_.tolerance.value_or(usual_tolerance));
    if (index == 0 && (!difference.empty() || board.copy_count == 0)) {
      build.same_output.reset();
      answer_.notes.insert(
          answer_.notes.begin(),
          {NoteCode::outputs_not_compared, Severity::warning,
           "Results cannot be compared, so no build can win: " +
               (difference.empty() ? "the program copies nothing back from the GPU"
                                   : fmt::format("between two runs of the reference, {}. Fix its "
                                                 "seeds, or raise --tolerance",
                                                 difference))});
    } else {
      build.same_output = difference.empty();
      build.error = difference.empty() ? "" : "its output differs: " + difference;
    }
  }

  void examine(std::size_t index, const std::vector<Recorded>& launches) {
    constexpr std::size_t most_checked =
        3;  // of each kernel: its longest, its shortest and one between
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
      for (const Fault& fault : runner_.interruption() == 0 ? check(source.device, query).faults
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
  Runner runner_;
  std::unique_ptr<Session> reference_;
  std::chrono::steady_clock::duration reference_time_{};
};

}  // namespace
}  // namespace tuning

BuildsAnswer ask_of_builds(const TuneQuestion& question, const Environment& environment) {
  static_cast<void>(tuning::in_view(question.program));
  return tuning::BuildComparer(question, environment).compare();
}

}  // namespace smfit

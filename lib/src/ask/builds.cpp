// The questions about whole builds: inspect and diff.
#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include <fmt/format.h>

#include "ask/gpus.hpp"
#include "ask/inputs.hpp"
#include "builds/budget.hpp"
#include "builds/comparison.hpp"
#include "builds/note_tally.hpp"
#include "builds/unlinked.hpp"
#include "kernels/compiled.hpp"
#include "kernels/names.hpp"
#include "support/files.hpp"

namespace smfit {
namespace {

Assessor assessor_for(const BuildOptions& options, const Environment& environment) {
  std::vector<Device> gpus;
  if (!options.gpus.names.empty()) {
    for (NamedGpu& gpu : named_gpus(options.gpus, environment)) {
      gpus.push_back(std::move(gpu.device));
    }
  }
  return {database_of(options.gpus, environment), std::move(gpus), options.launch};
}

/// A budget's launches are those of the new build, whose parameters the old one need not have.
enum class Age { old_build, new_build };

class BuildReader {
 public:
  BuildReader(const BuildOptions& options, const Environment& environment)
      : options_(options),
        environment_(environment),
        read_(kernel_reader_of(environment)),
        assessor_(assessor_for(options, environment)) {
    if (options.budget) {
      naming_memory_faults(options.budget->path, [&] {
        budget_ =
            Budget(TomlTable::parse(text_of(*options.budget, environment), options.budget->path));
      });
    }
  }

  [[nodiscard]] const std::vector<Device>& gpus() const { return assessor_.gpus(); }
  [[nodiscard]] const Budget& budget() const { return budget_; }

  [[nodiscard]] std::vector<InputWarning> read(const std::vector<Input>& given, Age age,
                                               const AssessedSink& sink) {
    KernelFilter filter{options_.patterns, options_.targets, {}, !options_.deep};
    std::vector<InputWarning> warnings;
    const bool has_source =
        std::ranges::any_of(given, [](const Input& one) { return one.path.ends_with(".cu"); });
    std::vector<Input> compiled = has_source ? given : std::vector<Input>();
    const std::vector<CodeTarget> wanted = targets_to_compile();
    const std::vector<CodeTarget> used = compile_sources(compiled, wanted, {}, environment_);
    for (std::size_t gpu = 0; gpu < gpus().size(); ++gpu) {
      filter.gpus.push_back(used[gpu].compute_capability);
      if (used[gpu] != wanted[gpu]) {
        warnings.push_back({InputWarningCode::no_machine_code,
                            {},
                            stand_in_message(wanted[gpu].compute_capability, filter.gpus[gpu]),
                            gpu});
      }
    }
    filter.lists_ptx = true;
    filter.assemble_ptx = [&](const std::string& ptx) {
      return assembled_fatbin(ptx, used, environment_);
    };
    // A budget's patterns must see every name, or those of other kernels would seem to be wrong.
    const std::vector<std::string> late_patterns =
        options_.budget ? std::exchange(filter.patterns, {}) : std::vector<std::string>();
    // A kernel's code comes before its row.
    std::map<std::tuple<std::string, std::string, std::size_t, int>,
             std::shared_ptr<const std::string>>
        codes;
    if (age == Age::new_build && budget_.needs_any_code()) {
      filter.image_sink = [&](const KernelImage& image) {
        if (image.ptx && budget_.needs_code({image.name, inspect::demangle(image.name)})) {
          codes[{image.name, image.file, image.gpu_index, image.registers_per_thread}] = image.ptx;
        }
      };
    }
    AssessedKernel assessed;  // reused, for its strings' memory
    const auto assess = [&](const CompiledKernel& kernel, std::optional<std::size_t> gpu) {
      age == Age::new_build ? budget_.mark_matched(kernel) : void();
      if (inspect::matches_any(kernel, late_patterns)) {
        assessed.kernel = kernel;
        assessed.gpu_index = gpu;
        const auto code =
            codes.find({kernel.name, kernel.file, gpu.value_or(0), kernel.registers_per_thread});
        fit_to_budget(assessed,
                      filter.image_sink
                          ? std::optional(code == codes.end() ? nullptr : code->second.get())
                          : std::nullopt);
        sink(assessed);
      }
    };
    std::ranges::move(read_(has_source ? compiled : given, filter, assess),
                      std::back_inserter(warnings));
    if (!late_patterns.empty() && assessed.kernel.file.empty()) {
      throw InputError("--kernel matches no kernel, so the budget would check nothing");
    }
    return warnings;
  }

  [[nodiscard]] Assessment assess_at(const AssessedKernel& assessed, const Dim3& block) const {
    LaunchChoice choice = budget_.launches_of(assessed.kernel).back().choice;
    choice.block = block;
    Assessment fit = assessor_.assess(assessed.kernel, assessed.gpu_index, choice);
    fit.block_source = LaunchSource::bound;
    return fit;
  }

 private:
  /// The figures are those of the last launch, and the check that of the worst. `ptx` is absent if
  /// no code is to be checked, and null if the kernel has none.
  void fit_to_budget(AssessedKernel& assessed, std::optional<const std::string*> ptx) const {
    std::optional<Check> wrong;
    std::vector<Note> doubts;
    for (const BudgetLaunch& launch : budget_.launches_of(assessed.kernel)) {
      assessed.fit = assessor_.assess(assessed.kernel, assessed.gpu_index, launch.choice);
      ptx ? Budget::check_code(launch, *ptx, assessed, doubts) : void();
      if (const auto& found = assessed.fit.check; found && found->verdict == Verdict::wrong) {
        wrong = found;
      }
    }
    assessed.fit.check = wrong ? wrong : assessed.fit.check;
    std::ranges::move(doubts, std::back_inserter(assessed.fit.notes));
  }

  [[nodiscard]] std::vector<CodeTarget> targets_to_compile() const {
    std::vector<CodeTarget> targets;
    for (const Device& gpu : gpus()) {
      targets.push_back({gpu.architecture.compute_capability});
    }
    return targets.empty() ? options_.targets : targets;
  }

  const BuildOptions& options_;
  const Environment& environment_;
  const KernelReader& read_;
  Assessor assessor_;
  Budget budget_;
};

std::optional<std::string> why_undecided(const std::vector<InputWarning>& warnings) {
  const InputWarning* gap = first_gap(warnings);
  return gap == nullptr ? std::nullopt
                        : std::optional(fmt::format("{}: no verdict, as it is incomplete: {}",
                                                    gap->file, gap->message));
}

/// For kernels that may lie in code that has no figures.
std::optional<std::string> why_unseen(const std::vector<InputWarning>& warnings) {
  const auto unseen =
      std::ranges::find(warnings, InputWarningCode::no_machine_code, &InputWarning::code);
  return unseen == warnings.end() ? std::nullopt
                                  : std::optional("no verdict, as some kernels have no figures: " +
                                                  warning_line(*unseen));
}

/// Why a budget that nothing breaks is still not known to be kept.
std::optional<std::string> why_not_within(const Budget& budget, const UnlinkedKernels& covered,
                                          const std::vector<InputWarning>& warnings) {
  const std::optional<std::string> unlinked = covered.why_undecided();
  return unlinked || !budget.has_wildcards() ? unlinked : why_unseen(warnings);
}

[[noreturn]] void refuse_empty_build(const std::string& path, const Build& build) {
  throw InputError(fmt::format("{}: no kernels to compare{}", display_name(path),
                               build.warnings.empty() ? "" : ": " + build.warnings[0].message));
}

Build read_build(BuildReader& reader, const Input& input, Age age) {
  Build build;
  build.warnings = reader.read({input}, age, [&](const AssessedKernel& assessed) {
    if (!assessed.fit.occupancy) {
      throw InputError(no_occupancy_note(assessed.kernel).message);
    }
    build.kernels.push_back(assessed);
  });
  // The log of a build that compiled nothing would otherwise pass as "all removed".
  const bool is_explained = std::ranges::any_of(build.warnings, [](const InputWarning& warning) {
    return warning.code == InputWarningCode::no_code_for_gpu ||
           warning.code == InputWarningCode::nothing_selected;
  });
  if (build.kernels.empty() && !is_explained) {
    refuse_empty_build(input.path, build);
  }
  return build;
}

std::optional<std::string> why_unlinked(const Build& build) {
  UnlinkedKernels unlinked;
  for (const AssessedKernel& assessed : build.kernels) {
    unlinked.add(assessed.kernel);
  }
  return unlinked.why_undecided();
}

/// Why the comparison shows nothing, even if it has regressions.
std::optional<std::string> why_not_compared(const Build& before, const DiffAnswer& answer) {
  if (auto gap = why_undecided(answer.warnings)) {
    return gap;
  }
  if (!answer.comparison.has_pairs()) {
    return "no verdict: no kernel is in both builds with the same name and architecture, so "
           "nothing was compared. If that is intended, save a new baseline";
  }
  return why_unlinked(before);
}

/// Why finding no regression and no violation does not show that there is none.
std::optional<std::string> why_no_pass(const Build& after, const Comparison& comparison,
                                       const Budget& budget) {
  if (auto unlinked = why_unlinked(after)) {
    return unlinked;
  }
  if (!comparison.undecided_names.empty()) {
    return fmt::format(
        "no verdict: {} may have regressed, but nothing shows which kernel of that name is "
        "which. If the change is intended, save a new baseline",
        comparison.undecided_names[0]);
  }
  return comparison.count(ChangeKind::removed) > 0 || budget.has_wildcards()
             ? why_unseen(after.warnings)
             : std::nullopt;
}

std::vector<Note> notes_on_diff(const Build& after, const Comparison& comparison) {
  NoteTally tally;
  for (const AssessedKernel& assessed : after.kernels) {
    tally.add(assessed);
  }
  std::vector<Note> notes = tally.notes();
  std::erase_if(notes, [](const Note& note) { return note.code == NoteCode::spills; });
  for (const std::string& name : comparison.ambiguous_names) {
    notes.insert(notes.begin(),
                 {NoteCode::ambiguous_pairing, Severity::warning,
                  name + " was not compared: several kernels of that name have changed their "
                         "parameters or their place, and nothing shows which is which"});
  }
  return notes;
}

}  // namespace

InspectAnswer ask(const InspectQuestion& question, const Environment& environment,
                  const AssessedSink& sink) {
  BuildReader reader(question.build, environment);
  InspectAnswer answer;
  answer.gpus = reader.gpus();
  std::vector<Violation> violations;
  std::set<std::optional<std::size_t>> gpus_with_kernels;
  UnlinkedKernels covered;
  answer.warnings =
      reader.read(question.inputs, Age::new_build, [&](const AssessedKernel& assessed) {
        if (reader.budget().check(assessed, violations)) {
          covered.add(assessed.kernel);
        }
        gpus_with_kernels.insert(assessed.gpu_index);
        answer.fails_on_a_gpu |= (assessed.gpu_index || assessed.kernel.exceeded_shared_bytes) &&
                                 !assessed.fit.launchable();
        sink ? sink(assessed) : answer.kernels.push_back(assessed);
      });
  // Libraries keep some modules for other GPUs alone, so only having no kernel at all is a failure.
  answer.fails_on_a_gpu |= std::ranges::any_of(answer.warnings, [&](const InputWarning& warning) {
    return warning.code == InputWarningCode::no_code_for_gpu &&
           !gpus_with_kernels.contains(warning.gpu_index);
  });
  answer.undecided = question.build.budget ? why_undecided(answer.warnings) : std::nullopt;
  if (question.build.budget && !answer.undecided) {
    reader.budget().require_every_rule_matched("");
    answer.undecided = violations.empty()
                           ? why_not_within(reader.budget(), covered, answer.warnings)
                           : std::nullopt;
    if (!answer.undecided) {
      answer.violations = std::move(violations);
    }
  }
  return answer;
}

DiffAnswer ask(const DiffQuestion& question, const Environment& environment) {
  BuildReader reader(question.build, environment);
  const Build before = read_build(reader, question.before, Age::old_build);
  const Build after = read_build(reader, question.after, Age::new_build);
  if (before.kernels.empty() && after.kernels.empty()) {
    refuse_empty_build(question.after.path, after);
  }
  DiffAnswer answer{{reader.gpus(), {}, before.warnings},
                    compare(before, after, std::bind_front(&BuildReader::assess_at, &reader))};
  answer.warnings.insert(answer.warnings.end(), after.warnings.begin(), after.warnings.end());
  answer.undecided = why_not_compared(before, answer);
  answer.notes = notes_on_diff(after, answer.comparison);
  if (question.build.budget && !answer.undecided) {
    reader.budget().require_every_rule_matched(" of the new build");
    answer.violations.emplace();
    for (const AssessedKernel& assessed : after.kernels) {
      reader.budget().check(assessed, *answer.violations);
    }
  }
  if (answer.ok()) {
    answer.undecided = why_no_pass(after, answer.comparison, reader.budget());
    if (answer.undecided) {
      answer.violations.reset();
    }
  }
  return answer;
}

}  // namespace smfit

#include <algorithm>
#include <chrono>
#include <map>
#include <set>

#include <fmt/format.h>

#include "ask/asked_launch.hpp"
#include "ask/baseline.hpp"
#include "kernels/names.hpp"
#include "model/check/inputs.hpp"
#include "model/rules.hpp"
#include "support/files.hpp"
#include "support/in_order.hpp"
#include "support/text.hpp"

namespace smfit {
namespace {

bool is_as_recorded(const CheckQuestion& question, const KernelSource& source) {
  return source.profiled && !question.launch.block && !question.launch.grid &&
         !question.kernel.dynamic_shared;
}

Check checked_launch(const CheckQuestion& question, const KernelSource& source,
                     const KernelCode& code, OtherSizes other_sizes) {
  // Any other question refuses an empty grid as bad input.
  const bool is_empty = has_empty_grid(question.launch.grid);
  LaunchOptions options = question.launch;
  options.grid = is_empty ? Dim3{1} : options.grid;
  Query query = query_for(options, source, code);
  query.launch.grid = is_empty ? question.launch.grid : query.launch.grid;
  if (source.no_code) {
    return {query.launch, Verdict::wrong, Basis::proved, {}, {*source.no_code}};
  }
  std::optional<Launch> old = old_launch_for(question.old_launch, source, query.launch);
  if (!question.old_launch.is_given() &&
      (is_as_recorded(question, source) || question.launch.problem ||
       !question.kernel.arguments.empty())) {
    old.reset();
  }
  return check(source.device, query, old, other_sizes);
}

/// One launch to judge, for all that are like it.
struct CheckJob {
  KernelCode code;
  std::vector<const KernelSource*> sources;
  OtherSizes other_sizes{};
};

/// Other sizes are tried for the first launch of each kernel and block, which is the longest.
std::vector<CheckJob> jobs_for(const CheckQuestion& question,
                               std::span<const KernelSource> sources) {
  std::map<std::pair<const void*, std::string>, KernelCode> codes;
  std::map<std::pair<std::string, std::vector<std::uint64_t>>, std::size_t> job_by_likeness;
  std::set<std::string> sized;
  std::vector<CheckJob> jobs;
  for (const KernelSource& source : sources) {
    const auto [code, is_new] = codes.try_emplace({source.image.ptx.get(), source.image.name});
    code->second = is_new ? code_of(source, question.kernel)
                          : with_arguments(code->second, source, question.kernel);
    const Launch launch = source.profiled.value_or(Launch{});
    const std::string kind =
        fmt::format("{} {} {} {}", source.compiled.name, source.device.name,
                    source.kernel.registers_per_thread, text::dims(launch.block));
    const std::string shape =
        fmt::format("{} {} {} {} {} {}", kind, fmt::ptr(source.image.ptx.get()),
                    text::dims(launch.grid.value_or(Dim3{})), launch.dynamic_shared.bytes,
                    text::dims(launch.cluster.value_or(Dim3{0})), launch.cooperative);
    const auto [job, is_unlike] =
        job_by_likeness.try_emplace({source.profiled ? shape : std::to_string(jobs.size()),
                                     checking::likeness_of(code->second)},
                                    jobs.size());
    if (is_unlike) {
      const bool is_first = sized.insert(kind).second || !source.profiled;
      jobs.push_back(
          {code->second,
           {},
           is_first && !question.skips_other_sizes ? OtherSizes::tried : OtherSizes::left_out});
    }
    jobs[job->second].sources.push_back(&source);
  }
  return jobs;
}

CheckResult result_of(const CheckQuestion& question, const KernelSource& source, Check found,
                      FileHashes& hashes) {
  CheckResult result{source.device, source.compiled.name, inspect::kernel_label(source.compiled),
                     std::move(found)};
  std::vector<Note>& notes = result.check.notes;
  std::ranges::copy_if(source.notes, std::back_inserter(notes), [](const Note& note) {
    return note.severity == Severity::warning && note.code != NoteCode::dynamic_shared_assumed;
  });
  if (!is_as_recorded(question, source)) {
    return result;
  }
  const ProfiledLaunch& recorded = *source.compiled.profile;
  result.launches = recorded.launches;
  result.sites = recorded.sites;
  if (!recorded.module_hash.empty() && !source.image.file.empty() &&
      hashes.of(source.image.file) != recorded.module_hash) {
    notes.push_back(
        {NoteCode::other_build, Severity::warning,
         fmt::format("The recording was made from another file than {}. It has that build's "
                     "blocks, grids and arguments, so it cannot show changes to host code",
                     source.image.file)});
  }
  return result;
}

bool has_warning(const CheckResult& result, NoteCode code) {
  return std::ranges::any_of(result.notes(), [&](const Note& note) {
    return note.code == code && note.severity == Severity::warning;
  });
}

std::vector<KernelSource> sources_for(const CheckQuestion& question,
                                      const Environment& environment) {
  const LaunchOptions& launch = question.launch;
  const bool is_one_launch = launch.block || launch.grid || launch.problem ||
                             question.old_launch.is_given() || question.kernel.dynamic_shared ||
                             !question.kernel.arguments.empty() || question.kernel.nth;
  std::vector<KernelSource> sources =
      kernel_on_each_gpu(question.gpus, question.kernel, environment,
                         is_one_launch ? Picking::one_kernel : Picking::every_launch);
  std::erase_if(sources, [&](const KernelSource& source) {
    return !question.exceptions.empty() &&
           inspect::matches_any(source.compiled, question.exceptions);
  });
  if (sources.empty()) {
    throw InputError("--except leaves out every kernel, so nothing would be checked");
  }
  return sources;
}

}  // namespace

bool CheckAnswer::fails(const CheckResult& result) const {
  const std::optional<ResultComparison>& comparison = result.check.comparison;
  return is_strict ? !result.is_right()
                   : result.check.verdict == Verdict::wrong ||
                         (comparison && comparison->result == SameResult::differs);
}

bool CheckAnswer::ok() const {
  return std::ranges::none_of(results, [&](const CheckResult& result) {
    return (fails(result) && !result.is_known) || has_warning(result, NoteCode::kernel_missing) ||
           (is_strict && has_warning(result, NoteCode::incomplete_input));
  });
}

CheckAnswer ask(const CheckQuestion& question, const Environment& environment) {
  if (!question.kernel.from) {
    throw InputError("check needs the kernel's code; name a program, .cu or .ptx file with --from");
  }
  const auto baseline =
      question.baseline ? std::optional(Baseline(*question.baseline)) : std::nullopt;
  const std::vector<KernelSource> sources = sources_for(question, environment);
  const std::vector<CheckJob> jobs = jobs_for(question, sources);
  CheckAnswer answer{.is_strict = question.strict};
  answer.results.resize(sources.size());
  std::map<std::pair<std::string, std::string>, int> counts;
  for (std::size_t index = 0; index < sources.size(); ++index) {
    answer.results[index].nth =
        ++counts[{sources[index].compiled.name, sources[index].device.name}];
  }
  FileHashes hashes;
  auto last_word = std::chrono::steady_clock::now();
  const auto take = [&](std::size_t index, const Check& found) {
    for (const KernelSource* source : jobs[index].sources) {
      CheckResult& result = answer.results[static_cast<std::size_t>(source - sources.data())];
      const int nth = result.nth;
      result = result_of(question, *source, found, hashes);
      result.has_code = source->image.ptx != nullptr;
      result.nth = nth;
      question.result_sink ? question.result_sink(result) : void();
    }
    if (const auto now = std::chrono::steady_clock::now();
        question.progress && index + 1 < jobs.size() && now > last_word + std::chrono::seconds(3)) {
      last_word = now;
      question.progress(fmt::format("Checked {} of {} distinct launches", index + 1, jobs.size()));
    }
  };
  constexpr std::size_t most_threads = 8;  // each may take 300 MB
  run_in_order<std::monostate>(
      jobs.size(),
      [&](std::monostate /*scratch*/, std::size_t index) {
        const CheckJob& job = jobs[index];
        return checked_launch(question, *job.sources[0], job.code, job.other_sizes);
      },
      take, most_threads);
  question.progress ? question.progress("") : void();
  if (std::ranges::none_of(answer.results, [](const CheckResult& result) {
        return result.has_code || result.check.verdict == Verdict::wrong;
      })) {
    throw InputError("nothing could be checked. " + answer.results[0].check.reason);
  }
  baseline ? baseline->apply(question, answer) : void();
  return answer;
}

}  // namespace smfit

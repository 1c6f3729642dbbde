#include <algorithm>
#include <map>

#include "ask/kernel_file.hpp"
#include "ask/launch_options.hpp"
#include "kernels/names.hpp"
#include "model/rules.hpp"

namespace smfit {
namespace {

CheckResult checked_launch(const CheckQuestion& question, const KernelSource& source,
                           const KernelCode& code) {
  // Any other question refuses an empty grid as bad input.
  const bool is_empty = has_empty_grid(question.launch.grid);
  LaunchOptions options = question.launch;
  options.grid = is_empty ? Dim3{1} : options.grid;
  Query query = query_for(options, source, code);
  query.launch.grid = is_empty ? question.launch.grid : query.launch.grid;
  std::optional<Launch> old = old_launch_for(question.old_launch, source, query.launch);
  const bool is_as_recorded = source.profiled && !question.launch.block && !question.launch.grid &&
                              !question.kernel.dynamic_shared;
  if (!question.old_launch.is_given() &&
      (is_as_recorded || question.launch.problem || !question.kernel.arguments.empty())) {
    old.reset();
  }
  CheckResult result{source.device, source.compiled.name, inspect::kernel_label(source.compiled),
                     check(source.device, query, old)};
  if (source.compiled.profile && is_as_recorded) {
    result.launches = source.compiled.profile->launches;
    result.sites = source.compiled.profile->sites;
  }
  std::ranges::copy_if(source.notes, std::back_inserter(result.check.notes), [](const Note& note) {
    return note.severity == Severity::warning && note.code != NoteCode::dynamic_shared_assumed;
  });
  return result;
}

}  // namespace

bool CheckAnswer::ok() const {
  return std::ranges::all_of(results, [&](const CheckResult& result) {
    const std::optional<ResultComparison>& comparison = result.check.comparison;
    const bool lacks_launches = std::ranges::any_of(result.notes(), [](const Note& note) {
      return note.code == NoteCode::incomplete_input && note.severity == Severity::warning;
    });
    return is_strict ? result.is_right() && !lacks_launches
                     : result.check.verdict != Verdict::wrong &&
                           (!comparison || comparison->result != SameResult::differs);
  });
}

CheckAnswer ask(const CheckQuestion& question, const Environment& environment) {
  if (!question.kernel.from) {
    throw InputError("check needs the kernel's code; name a program, .cu or .ptx file with --from");
  }
  const LaunchOptions& launch = question.launch;
  const bool is_one_launch = launch.block || launch.grid || launch.problem ||
                             question.old_launch.is_given() || question.kernel.dynamic_shared ||
                             !question.kernel.arguments.empty() || question.kernel.nth;
  CheckAnswer answer{.is_strict = question.strict};
  std::map<std::pair<const void*, std::string>, KernelCode> codes;
  for (const KernelSource& source :
       kernel_on_each_gpu(question.gpus, question.kernel, environment,
                          is_one_launch ? Picking::one_kernel : Picking::every_launch)) {
    const auto [code, is_new] = codes.try_emplace({source.image.ptx.get(), source.image.name});
    code->second = is_new ? code_of(source, question.kernel)
                          : with_arguments(code->second, source, question.kernel);
    answer.results.push_back(checked_launch(question, source, code->second));
  }
  return answer;
}

}  // namespace smfit

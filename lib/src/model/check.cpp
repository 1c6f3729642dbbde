#include <smfit/check.hpp>

#include "model/check/checker.hpp"

namespace smfit {

Check check(const Device& device, const Query& query, const std::optional<Launch>& old_launch) {
  const std::vector<checking::Guess> guesses(query.code.analysis->program.fields.size());
  checking::Checker checker(device, query.kernel, query.code, guesses, query.work);
  checker.ration(checking::most_steps / 2);
  const checking::Judgement judged = checker.judge(query.launch);
  Check found{query.launch, judged.verdict, judged.basis, judged.faults, judged.problems, judged.reason};
  checker.ration(checking::most_steps);
  if (old_launch) {
    found.comparison = checker.compare(*old_launch, query.launch);
  } else if (judged.verdict == Verdict::ok) {
    found.size_limits = checker.size_limits(query.launch);
  }
  return found;
}

}  // namespace smfit

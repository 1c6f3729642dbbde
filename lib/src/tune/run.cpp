// run: the program with the rules that tune found, and nothing recorded.
#include <fmt/format.h>

#include "kernels/names.hpp"
#include "support/files.hpp"
#include "support/text.hpp"
#include "tune/saved_rules.hpp"
#include "tune/session.hpp"

namespace smfit {
namespace tuning {
namespace {

constexpr std::size_t most_saved_bytes = 256 << 20;  // docs/tune.md states it

void post_saved_rule(const TunedRule& rule, recorder::Board& board, recorder::PostedRule& posted) {
  std::vector<recorder::Build> builds;
  builds.reserve(rule.codes.size());
  for (const RuledCode& code : rule.codes) {
    builds.push_back(post_build(board, rule.kernels.at(builds.size()).name, code));
  }
  posted.builds = board.store(builds);
  if (rule.launch) {
    posted.reshaping = rule.launch->reshaping;
    posted.ranges = board.store(rule.launch->ranges);
  }
  posted.is_applied = true;
}

std::vector<std::string> reasons_not_applied(const TuneAnswer& tuned, recorder::Board& board) {
  std::vector<std::string> reasons;
  if (board.other_gpu.count > 0) {
    reasons.push_back(
        fmt::format("No launch was changed on the {}, as the rules were found on the {}. Tune the "
                    "program on this GPU",
                    board.text(board.other_gpu), tuned.gpu));
  }
  std::array<std::vector<std::string>, 3> labels;
  auto& [rebuilt, refused, unused] = labels;
  for (std::size_t index = 0; index < tuned.rules.size(); ++index) {
    const recorder::PostedRule& posted = board[board.rules][index];
    const std::string label(
        inspect::bare_name(inspect::demangle(tuned.rules[index].kernels[0].name)));
    if (posted.saw_other_code || posted.refused_launches > 0) {
      (posted.saw_other_code ? rebuilt : refused).push_back(label);
    } else if (posted.launches == 0 && board.other_gpu.count == 0) {
      unused.push_back(label);
    }
  }
  const auto add = [&](const std::vector<std::string>& names,
                       fmt::format_string<std::string> text) {
    names.empty() ? void() : reasons.push_back(fmt::format(text, text::list(names, "and")));
  };
  add(rebuilt,
      "The rule for {} was not applied, as the program's device code differs from what was tuned. "
      "Tune it again");
  add(refused, "The GPU refused a launch of {} with its rule; run the program without smfit");
  add(unused,
      "The rule for {} changed nothing, as no launch had a block and a grid that it was tuned for");
  return reasons;
}

}  // namespace
}  // namespace tuning

RunAnswer ask(const RunQuestion& question) {
  using namespace tuning;
  const Input& input = question.tuned;
  const std::string json = input.content ? *input.content : read_file(input.path, most_saved_bytes);
  const TuneAnswer tuned = located(input.path, [&] { return read_saved_rules(json); });
  Supervisor supervisor;
  Session session;
  recorder::Board& board = session.board;
  board.tuned_gpu = board.store(tuned.gpu);
  const auto posted = board[board.rules = board.allocate<recorder::PostedRule>(tuned.rules.size())];
  for (std::size_t index = 0; index < posted.size(); ++index) {
    post_saved_rule(tuned.rules[index], board, posted[index]);
  }
  RunAnswer answer{.status = session.run_once(supervisor, question.program)};
  session.add_unseen_note(answer.notes);
  for (std::string& reason :
       answer.notes.empty() ? reasons_not_applied(tuned, board) : std::vector<std::string>()) {
    answer.notes.push_back({NoteCode::rules_not_applied, Severity::warning, std::move(reason)});
  }
  return answer;
}

}  // namespace smfit

#include "model/bounds/frequency.hpp"

#include <algorithm>

namespace smfit::ptx {
namespace {

/// For a loop that the machine never entered.
constexpr double unseen_rounds = 16;

/// Gives `count` to all that the branch leads to and the run did not reach.
void spread_from(const Analysis& analysis, std::size_t branch, double count,
                 std::vector<double>& by_place) {
  const std::vector<Instruction>& code = analysis.program.instructions;
  const std::vector<Step>& steps = analysis.flow.steps;
  std::vector<std::size_t> pending{branch};
  const auto reach = [&](std::size_t place) {
    if (place < code.size() && by_place[place] == 0) {
      const int loop = steps[place].loop;
      const bool is_in_new_loop = loop != no_loop && !analysis.flow.loops[at(loop)].holds(branch);
      by_place[place] = count * (is_in_new_loop ? unseen_rounds : 1);
      pending.push_back(place);
    }
  };
  while (!pending.empty()) {
    const std::size_t place = pending.back();
    pending.pop_back();
    const Instruction& in = code[place];
    if (in.op == Op::branch) {
      reach(in.target);
    }
    const bool always_leaves =
        in.guard == no_register && (in.op == Op::branch || in.op == Op::exit);
    if (!always_leaves && !steps[place].skips_cold_code) {
      reach(place + 1);
    }
  }
}

}  // namespace

std::vector<double> frequency_by_line(const Analysis& analysis, const std::vector<Stretch>& path,
                                      std::string_view module_text) {
  const std::vector<Instruction>& code = analysis.program.instructions;
  std::vector<double> by_place(code.size());
  for (const Stretch& stretch : path) {
    for (std::size_t place = stretch.begin; place < std::min(stretch.end, code.size()); ++place) {
      by_place[place] += stretch.count;
    }
  }
  for (const Stretch& stretch : path) {
    if (stretch.ends_in_doubt) {
      spread_from(analysis, stretch.begin, by_place[stretch.begin], by_place);
    }
  }

  std::vector<std::size_t> line_ends;
  for (std::size_t end = 0; (end = module_text.find('\n', end)) != std::string_view::npos;) {
    line_ends.push_back(end++);
  }
  std::vector<double> by_line(line_ends.size() + 2);
  std::vector<bool> has_instruction(by_line.size());
  for (std::size_t place = 0; place < code.size(); ++place) {
    // One statement can become several instructions, and one function several copies.
    const std::size_t offset = code[place].text_offset;
    if (place == 0 || offset != code[place - 1].text_offset) {
      const auto line = static_cast<std::size_t>(std::ranges::lower_bound(line_ends, offset) -
                                                 line_ends.begin() + 1);
      by_line[line] += by_place[place];
      has_instruction[line] = true;
    }
  }
  for (std::size_t line = by_line.size() - 1; line-- > 0;) {
    by_line[line] = by_line[has_instruction[line] ? line : line + 1];
  }
  return by_line;
}

}  // namespace smfit::ptx

#include "model/bounds/frequency.hpp"

#include <algorithm>

namespace smfit::ptx {
namespace {

/// For a loop that the machine never entered.
constexpr double unseen_rounds = 16;

/// Gives `count` to all that the branch leads to and the run did not reach.
void spread_from(const Analysis& analysis, std::size_t branch, double count,
                 std::vector<double>& by_pc) {
  const std::vector<Instruction>& code = analysis.program.instructions;
  const std::vector<Step>& steps = analysis.flow.steps;
  std::vector<std::size_t> pending{branch};
  const auto reach = [&](std::size_t pc) {
    if (pc < code.size() && by_pc[pc] == 0) {
      const int loop = steps[pc].loop;
      const bool is_in_new_loop = loop != no_loop && !analysis.flow.loops[at(loop)].holds(branch);
      by_pc[pc] = count * (is_in_new_loop ? unseen_rounds : 1);
      pending.push_back(pc);
    }
  };
  while (!pending.empty()) {
    const std::size_t pc = pending.back();
    pending.pop_back();
    const Instruction& in = code[pc];
    if (in.op == Op::branch) {
      reach(in.target);
    }
    const bool always_leaves =
        in.guard == no_register && (in.op == Op::branch || in.op == Op::exit);
    if (!always_leaves && !steps[pc].skips_cold_code) {
      reach(pc + 1);
    }
  }
}

}  // namespace

std::vector<double> frequency_by_line(const Analysis& analysis, const std::vector<Stretch>& path,
                                      std::string_view module_text) {
  const std::vector<Instruction>& code = analysis.program.instructions;
  std::vector<double> by_pc(code.size());
  for (const Stretch& stretch : path) {
    for (std::size_t pc = stretch.begin; pc < std::min(stretch.end, code.size()); ++pc) {
      by_pc[pc] += stretch.count;
    }
  }
  for (const Stretch& stretch : path) {
    if (stretch.ends_in_doubt) {
      spread_from(analysis, stretch.begin, by_pc[stretch.begin], by_pc);
    }
  }

  std::vector<std::size_t> line_ends;
  for (std::size_t end = 0; (end = module_text.find('\n', end)) != std::string_view::npos;) {
    line_ends.push_back(end++);
  }
  std::vector<double> by_line(line_ends.size() + 2);
  std::vector<bool> has_instruction(by_line.size());
  for (std::size_t pc = 0; pc < code.size(); ++pc) {
    // One statement can become several instructions, and one function several copies.
    const std::size_t offset = code[pc].text_offset;
    if (pc == 0 || offset != code[pc - 1].text_offset) {
      const auto line = static_cast<std::size_t>(std::ranges::lower_bound(line_ends, offset) -
                                                 line_ends.begin() + 1);
      by_line[line] += by_pc[pc];
      has_instruction[line] = true;
    }
  }
  for (std::size_t line = by_line.size() - 1; line-- > 0;) {
    by_line[line] = by_line[has_instruction[line] ? line : line + 1];
  }
  return by_line;
}

}  // namespace smfit::ptx

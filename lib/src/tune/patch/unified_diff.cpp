#include "tune/patch/unified_diff.hpp"

#include <algorithm>
#include <span>

#include <fmt/format.h>

namespace smfit::tuning {
namespace {

constexpr std::size_t context_lines = 3;

/// Each with its end, if it has one.
std::vector<std::string> split_lines(std::string_view text) {
  std::vector<std::string> lines;
  while (!text.empty()) {
    text.remove_prefix(
        lines.emplace_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1)).size());
  }
  return lines;
}

/// The lines from `first` and before `end`, counted from 0, become others.
struct ChangedLines {
  std::size_t first = 0;
  std::size_t end = 0;
  std::vector<std::string> lines;
};

std::vector<ChangedLines> changes_in(std::string_view content, std::span<const Edit> edits) {
  std::vector<ChangedLines> changes;
  const auto end_of_line = [&](std::size_t offset) {
    return std::min(content.find('\n', offset), content.size() - 1) + 1;
  };
  for (auto edit = edits.begin(); edit != edits.end();) {
    const std::size_t begin = edit->begin == 0 ? 0 : content.rfind('\n', edit->begin - 1) + 1;
    std::size_t done = begin;
    std::string text;
    for (; edit != edits.end() && edit->begin < end_of_line(done); done = edit++->end) {
      text += std::string(content.substr(done, edit->begin - done)) + edit->text;
    }
    text += content.substr(done, end_of_line(done) - done);
    const std::vector<std::string> old =
        split_lines(content.substr(begin, end_of_line(done) - begin));
    const auto first = static_cast<std::size_t>(std::ranges::count(content.substr(0, begin), '\n'));
    ChangedLines& change = changes.emplace_back(first, first + old.size(), split_lines(text));
    // A launch's later lines stay as they are.
    while (change.end > first + 1 && old[change.end - first - 1] == change.lines.back()) {
      change.lines.pop_back();
      --change.end;
    }
  }
  return changes;
}

std::string marked(char mark, std::span<const std::string> lines) {
  std::string text;
  for (const std::string& line : lines) {
    text += mark + line + (line.ends_with('\n') ? "" : "\n\\ No newline at end of file\n");
  }
  return text;
}

}  // namespace

std::string unified_diff(const std::string& path, std::string_view content,
                         std::vector<Edit> edits) {
  std::ranges::sort(edits, {}, &Edit::begin);
  const std::vector<ChangedLines> changes = changes_in(content, edits);
  const std::vector<std::string> lines = split_lines(content);
  const auto between = [&](std::size_t first, std::size_t end) {
    return std::span(lines).subspan(first, end - first);
  };
  // A tab ends a name that has spaces.
  std::string diff = fmt::format("--- a/{0}{1}\n+++ b/{0}{1}\n", path,
                                 path.find(' ') == std::string::npos ? "" : "\t");
  std::size_t added = 0;
  std::size_t removed = 0;
  for (auto change = changes.begin(); change != changes.end();) {
    const std::size_t first = change->first - std::min(change->first, context_lines);
    const std::size_t new_first = first + added - removed;
    std::size_t done = first;
    std::string hunk;
    for (; change != changes.end() && change->first <= done + 2 * context_lines;
         done = change++->end) {
      hunk += marked(' ', between(done, change->first)) +
              marked('-', between(change->first, change->end)) + marked('+', change->lines);
      added += change->lines.size();
      removed += change->end - change->first;
    }
    const std::size_t end = std::min(done + context_lines, lines.size());
    diff += fmt::format("@@ -{},{} +{},{} @@\n{}{}", first + 1, end - first, new_first + 1,
                        end + added - removed - new_first, hunk, marked(' ', between(done, end)));
  }
  return diff;
}

}  // namespace smfit::tuning

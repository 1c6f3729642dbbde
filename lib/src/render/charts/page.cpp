#include "render/charts/page.hpp"

#include <algorithm>
#include <cctype>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "render/charts/markup.hpp"
#include "render/findings.hpp"

namespace smfit::charts {
namespace {

constexpr std::string_view page_style = R"(
body { margin: 0 auto; padding: 1rem; max-width: 74rem; background: var(--paper); color: var(--ink);
  font: 1rem/1.45 system-ui, sans-serif; overflow-wrap: anywhere; }
h1 { font-size: 1rem; color: var(--faint); font-weight: 500; }
h2 { font-size: 1.1rem; margin: 1.6rem 0 .3rem; padding-top: .8rem; border-top: 1px solid var(--rule); }
p { margin: .3rem 0; max-width: 52rem; }
.verdict { font-size: 1.3rem; font-weight: 600; max-width: none; }
.verdict.bad, .problem, .bad b { color: var(--bad); } .verdict.good, .good b { color: var(--good); }
.verdict.warning, .warning b { color: var(--doubt); }
 .note, .caption, th { color: var(--faint); }
.caption, .problem { margin-top: 1rem; }
pre { padding: .7rem; border: 1px solid var(--rule); border-radius: 6px; white-space: pre-wrap; max-width: 50rem; }
.scroll { overflow-x: auto; margin: 1rem 0; /* a shadow shows where the table goes on */
  background: linear-gradient(to left, var(--paper) 40%, transparent) right / 4rem 100% no-repeat local,
    linear-gradient(to left, var(--faint), transparent) right / 1.2rem calc(100% - 4px) no-repeat; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; white-space: nowrap; }
th, td { padding: .25rem 1.2rem .25rem 0; text-align: left; font-weight: 400; border-bottom: 1px solid var(--rule); }
.bars { display: grid; grid-template-columns: max-content minmax(3rem, 28rem) max-content; gap: .25rem .7rem;
  align-items: center; margin-bottom: 1rem; }
.bars svg { width: 100%; height: .9rem; }
.figures { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(22rem, 100%), 1fr));
  gap: 1rem; margin: 1rem 0; align-items: start; }
)";

std::string_view class_of(Style style) {
  return style == Style::good      ? "good"
         : style == Style::bad     ? "bad"
         : style == Style::warning ? "warning"
         : style == Style::dim     ? "note"
                                   : "plain";
}

}  // namespace

Page::Page(std::string_view title) : title_(escaped(title)) {
  add("h1", "", title);
}

void Page::add(std::string_view tag, std::string_view attributes, std::string_view text) {
  body_ += fmt::format("<{0}{1}>{2}</{0}>\n", tag, attributes, escaped(text));
}

void Page::heading(std::string_view text, std::string_view kind) {
  body_ += std::exchange(has_section_, true) ? "</section>\n" : "";
  body_ += kind.empty() ? "<section>\n" : fmt::format("<section class=\"{}\">\n", kind);
  add("h2", "", text);
}

void Page::verdict(std::string_view text, bool is_good) {
  verdict(text, is_good ? Style::plain : Style::bad);
}

void Page::verdict(std::string_view text, Style style) {
  add("p", fmt::format(R"( class="verdict {}")", class_of(style)), text);
}

void Page::remark(std::string_view label, std::string_view text, Style style) {
  std::string capitalised = escaped(label);
  capitalised.at(0) = static_cast<char>(std::toupper(capitalised.at(0)));
  body_ += fmt::format("<p class=\"{}\"><b>{}:</b> {}</p>\n", class_of(style), capitalised,
                       escaped(text));
}

void Page::offer(std::string_view action, const OptionValues& values) {
  if (!values.empty()) {
    add("div",
        fmt::format(R"( class="offer" data-action="{}"{})", escaped(action),
                    setting_attribute(values)),
        "");
  }
}

void Page::paragraph(std::string_view text) {
  add("p", "", text);
}

void Page::code(const std::vector<std::string>& lines) {
  body_ += "<pre>";
  for (const std::string& line : lines) {
    body_ += escaped(line) + "\n";
  }
  body_ += "</pre>\n";
}

void Page::table(const std::vector<std::vector<std::string>>& rows) {
  body_ += "<div class=\"scroll\"><table>\n";
  for (const std::vector<std::string>& row : rows) {
    body_ += "<tr>";
    for (std::size_t column = 0; column < row.size(); ++column) {
      if (!rows.front().at(column).empty()) {
        add(&row == rows.data() ? "th" : "td", "", row[column]);
      }
    }
    body_ += "</tr>\n";
  }
  body_ += "</table></div>\n";
}

void Page::bars(std::string_view caption, const std::vector<Bar>& bars) {
  add("p", R"( class="caption")", caption);
  body_ += "<div class=\"bars\">\n";
  for (const Bar& bar : bars) {
    add("span", "", bar.label);
    body_ += fmt::format(
        R"(<svg class="s{}" aria-hidden="true"><title>{}: {}</title><rect class="empty" width="100%" height="100%"/>)"
        R"(<rect class="fill" width="{:.1f}%" height="100%"/></svg>)",
        bar.stands_out ? 1 : 0, escaped(bar.label), escaped(bar.value),
        100 * std::clamp(bar.fraction, 0.0, 1.0));
    add(bar.stands_out ? "b" : "span", "", bar.value);
  }
  body_ += "</div>\n";
}

void Page::figures(const std::vector<std::string>& svgs) {
  body_ += fmt::format("<div class=\"figures\">\n{}</div>\n", fmt::join(svgs, ""));
}

void Page::problems(const std::vector<Problem>& problems) {
  for (const Problem& problem : problems) {
    add("p", R"( class="problem")", problem.message);
    if (!problem.cuda_errors.empty()) {
      add("p", R"( class="note")", "Seen as " + cuda_errors_text(problem));
    }
    remark("fix", problem.fix, Style::good);
  }
}

void Page::notes(const std::vector<Note>& notes) {
  for (const Note& note : notes) {
    const bool warns = note.severity == Severity::warning;
    remark(warns ? "warning" : "note", note.message, warns ? Style::warning : Style::dim);
  }
}

std::string Page::html() const {
  return fmt::format(
      "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
      "<title>{}</title>\n<style>{}</style>\n</head>\n<body>\n{}{}</body>\n</html>\n",
      title_, html_style(), body_, has_section_ ? "</section>\n" : "");
}

}  // namespace smfit::charts

std::string smfit::html_style() {
  return std::string(charts::chart_style()).append(charts::page_style);
}

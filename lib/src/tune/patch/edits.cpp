#include "tune/patch/edits.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include <smfit/error.hpp>

#include "kernels/names.hpp"

namespace smfit::tuning {
namespace {

bool is_one_of(std::string_view token, std::initializer_list<std::string_view> choices) {
  return std::ranges::count(choices, token) > 0;
}

bool has_three(const Source& source, std::size_t position, std::string_view mark) {
  return source[position] == mark && source[position + 1] == mark && source[position + 2] == mark;
}

/// `kernel<<<grid, block>>>(arguments)`, by the positions of its tokens.
struct LaunchExpression {
  std::size_t first = 0;
  std::size_t last = 0;
  /// The first and last token of each expression between <<< and >>>.
  std::vector<std::pair<std::size_t, std::size_t>> settings;
};

/// The `if`, `for` or `while` whose condition ends there.
std::optional<std::size_t> control_before(const Source& source, std::size_t position) {
  const std::optional<std::size_t> open =
      source[position] == ")" ? source.partner_of(position) : std::nullopt;
  return open && is_one_of(source[*open - 1], {"if", "for", "while", "constexpr"})
             ? std::optional(*open - 1)
             : std::nullopt;
}

/// Of the expression that names the kernel.
std::size_t start_before(const Source& source, std::size_t position) {
  while (true) {
    const std::string_view before = source[position - 1];
    // A name after a bracket starts anew, as after a macro that needs no semicolon.
    if (is_one_of(before, {">", "]", ")"}) && !source.is_word(position) &&
        !control_before(source, position - 1) && source.partner_of(position - 1)) {
      position = *source.partner_of(position - 1);
    } else if (is_one_of(before, {"::", ".", "->", "template"}) ||
               (source.is_word(position - 1) && !source.is_word(position) &&
                !is_one_of(before, {"else", "do", "return"}))) {
      --position;
    } else {
      return position;
    }
  }
}

/// From its <<<.
std::optional<LaunchExpression> launch_at(const Source& source, std::size_t chevrons) {
  LaunchExpression launch{start_before(source, chevrons)};
  std::size_t first = chevrons + 3;
  for (std::size_t position = first; position < source.size() && source[position] != ";";
       ++position) {
    const std::optional<std::size_t> partner = source.partner_of(position);
    // With a template's own > before them there are four.
    const bool ends = has_three(source, position, ">") && source[position + 3] == "(";
    if ((ends || source[position] == ",") && position > first) {
      launch.settings.emplace_back(std::exchange(first, position + 1), position - 1);
    }
    if (const auto last = ends ? source.partner_of(position + 3) : std::nullopt) {
      launch.last = *last;
      return launch.settings.size() >= 2 ? std::optional(launch) : std::nullopt;
    }
    // Commas within a template's arguments part nothing. A comparison pairs with no such >.
    if (partner > position &&
        (source[position] != "<" || (is_one_of(source[*partner + 1], {"(", "::", "{"}) &&
                                     !has_three(source, *partner - 2, ">")))) {
      position = *partner;
    }
  }
  return std::nullopt;
}

/// All that a macro's arguments hold has the line of its name or of its last bracket.
bool is_in_macro_call_on(const Source& source, const LaunchExpression& launch, int line) {
  for (std::size_t position = 1; position < launch.first; ++position) {
    const std::string_view name = source[position - 1];
    if (source[position] == "(" && source.is_word(position - 1) &&
        std::ranges::none_of(name, [](char letter) { return letter >= 'a' && letter <= 'z'; })) {
      if (const auto end = source.partner_of(position);
          end > launch.last && source.spans(position - 1, *end, line)) {
        return true;
      }
    }
  }
  return false;
}

LaunchExpression launch_on(const Source& source, int line) {
  std::vector<LaunchExpression> all;
  for (std::size_t position = 0; position < source.size(); ++position) {
    if (auto launch =
            has_three(source, position, "<") ? launch_at(source, position) : std::nullopt) {
      all.push_back(*std::move(launch));
    }
  }
  std::vector<LaunchExpression> found;
  std::ranges::copy_if(all, std::back_inserter(found), [&](const LaunchExpression& launch) {
    return source.spans(launch.first, launch.last, line);
  });
  if (found.empty()) {
    std::ranges::copy_if(all, std::back_inserter(found), [&](const LaunchExpression& launch) {
      return is_in_macro_call_on(source, launch, line);
    });
  }
  if (found.size() != 1) {
    throw InputError(found.empty()
                         ? "the launch is inside a macro, or is not written with <<<>>>"
                         : "several launches share that line; give each a line of its own");
  }
  return found[0];
}

/// After a `:` that ends a label, and not the middle of a ?: expression.
bool follows_label(const Source& source, std::size_t first) {
  std::size_t position = first - 1;
  while (position < source.size() && !is_one_of(source[position], {";", "{", "}", "?"})) {
    --position;
  }
  return source[first - 1] == ":" && source[position] != "?";
}

/// No jump may pass a declaration, so one in such a block needs a block of its own.
bool is_in_block_with_jumps(const Source& source, std::size_t first) {
  std::size_t open = first - 1;
  while (open < source.size() && source[open] != "{") {
    open = (source[open] == "}" ? source.partner_of(open).value_or(0) : open) - 1;
  }
  for (std::size_t position = open; position < source.partner_of(open).value_or(0); ++position) {
    if (source[position] == "case" ||
        (source[position + 1] == ":" && is_one_of(source[position - 1], {";", "{", "}"}))) {
      return true;
    }
  }
  return false;
}

/// In a template, a generic lambda or a macro's arguments, one line may launch several instances.
bool may_be_repeated(const Source& source, const LaunchExpression& launch) {
  bool is_in_heading = false;
  for (std::size_t position = launch.first; position-- > 0;) {
    const std::string_view token = source[position];
    if (token == "}") {
      position = source.partner_of(position).value_or(0);
    }
    if (is_one_of(token, {";", "{", "}"})) {
      is_in_heading = token == "{";
    } else if (is_in_heading && (is_one_of(token, {"template", "auto"}) ||
                                 (token == "(" && source.partner_of(position) > launch.last))) {
      return true;
    }
  }
  return false;
}

/// The rule was checked for some kernels, and would reach whatever else the line launches.
void refuse_other_kernels(const Source& source, const LaunchExpression& launch,
                          const TunedRule& rule) {
  // The last name before its template's arguments, if it has any.
  std::size_t name = launch.settings[0].first - 4;
  name = source[name] == ">" ? source.partner_of(name).value_or(0) - 1 : name;
  if (!std::ranges::all_of(rule.kernels, [&](const CompiledKernel& kernel) {
        return source[name] == inspect::bare_name(kernel.demangled);
      })) {
    throw InputError("the launch does not name its kernel, so it may launch others in another run");
  }
  if (rule.unchecked_instances > 0 && may_be_repeated(source, launch)) {
    throw InputError("the line may launch other instances of the kernel's template");
  }
}

/// A macro may stand for two, and a < b, c > d may be a template's arguments or two comparisons.
bool has_unclear_settings(const Source& source, const LaunchExpression& launch) {
  const auto [first, last] = launch.settings[1];
  bool is_unclear = source.text_of(first, last) == "0";
  for (const auto& [start, end] : launch.settings) {
    for (std::size_t position = start; position < end; ++position) {
      const auto partner = source[position] == "<" ? source.partner_of(position) : std::nullopt;
      is_unclear |= partner > end && partner <= launch.settings.back().second;
    }
  }
  return is_unclear;
}

/// With the rule's variables in place of the settings that it changes.
std::string changed_statement(const Source& source, const LaunchExpression& launch,
                              const LaunchRule& rule, const std::string& suffix) {
  const std::array<std::string, 3> names{"tuned_grid", "tuned_block", "tuned_shared_bytes"};
  const std::size_t count = rule.reshaping.dynamic_shared ? 3 : 2;
  const std::size_t start = source.token(launch.first).begin;
  std::string text = source.text_of(launch.first, launch.last + 1);
  if (count > launch.settings.size()) {
    text.insert(source.token(launch.settings[1].second).end - start, ", " + names[2] + suffix);
  }
  for (std::size_t index = std::min(count, launch.settings.size()); index-- > 0;) {
    const auto [first, last] = launch.settings[index];
    text.replace(source.token(first).begin - start, source.text_of(first, last).size(),
                 names.at(index) + suffix);
  }
  return text;
}

/// Each with its indentation and its end.
std::string rule_text(const Source& source, const LaunchExpression& launch, const LaunchRule& rule,
                      const std::string& suffix, const std::string& indentation) {
  const auto setting = [&](std::size_t index) {
    return index < launch.settings.size()
               ? source.text_of(launch.settings[index].first, launch.settings[index].second)
               : "0";
  };
  std::vector<std::string> lines = source_lines(rule, suffix, {setting(0), setting(1), setting(2)});
  lines.pop_back();
  std::string text;
  for (const std::string& line : lines) {
    const bool is_in_body = line.find_first_not_of(' ') == 2;
    text += indentation + (is_in_body ? source.indentation_step() + line.substr(2) : line) +
            source.line_end();
  }
  return text;
}

/// What a function's definition has before its body.
struct Heading {
  std::size_t first = 0;
  std::size_t body = 0;

  /// A name that has arguments.
  [[nodiscard]] std::optional<std::size_t> find(const Source& source, std::string_view word) const {
    for (std::size_t position = first; position < body; ++position) {
      if (source[position] == word && is_one_of(source[position + 1], {"(", "<"})) {
        return position;
      }
    }
    return std::nullopt;
  }
};

Heading heading_with(const Source& source, std::size_t position) {
  Heading heading{position, position};
  while (heading.first > 0 && !is_one_of(source[heading.first - 1], {";", "{", "}"})) {
    --heading.first;
  }
  while (source.is_directive(heading.first)) {
    ++heading.first;
  }
  for (std::size_t& body = heading.body;
       body < source.size() && !is_one_of(source[body], {"{", ";"});) {
    body = (source[body] == "(" ? source.partner_of(body).value_or(body) : body) + 1;
  }
  return heading;
}

Heading heading_around(const Source& source, int line, std::string_view kernel) {
  for (std::size_t position = 0; position < source.size(); ++position) {
    const Heading heading =
        source[position] == "__global__" ? heading_with(source, position) : Heading{};
    const auto end = source[heading.body] == "{" ? source.partner_of(heading.body) : std::nullopt;
    if (!end || !heading.find(source, kernel) || !source.spans(heading.first, *end, line)) {
      continue;
    }
    for (std::size_t inner = heading.first; inner < heading.body; ++inner) {
      if (source.is_directive(inner)) {
        throw InputError("the kernel's heading has a preprocessor line within it");
      }
    }
    return heading;
  }
  throw InputError("the kernel's definition was not found there; it may come from a macro");
}

}  // namespace

Edit launch_edit(const Source& source, int line, const TunedRule& tuned, const std::string& suffix,
                 const std::string& comment) {
  const LaunchExpression launch = launch_on(source, line);
  const LaunchRule& rule = tuned.launch.value();
  const std::size_t before = launch.first - 1;
  const std::optional<std::size_t> control =
      is_one_of(source[before], {"else", "do"}) || follows_label(source, launch.first)
          ? std::optional(before)
          : control_before(source, before);
  const bool follows_statement = is_one_of(source[before], {";", "{", "}"});
  if (source[launch.last + 1] != ";" ||
      !(follows_statement || control || source.is_directive(before))) {
    throw InputError(
        "the launch is part of a longer expression, or follows a macro with no semicolon");
  }
  for (std::size_t position = launch.first; position < launch.last; ++position) {
    if (source.is_directive(position)) {
      throw InputError("the launch has a preprocessor line within it");
    }
  }
  if (has_unclear_settings(source, launch)) {
    throw InputError("it is not clear where the launch's grid ends and its block starts");
  }
  refuse_other_kernels(source, launch, tuned);
  const std::string end = source.line_end();
  const auto body_at = [&](const std::string& indentation) {
    return "// " + comment + end + rule_text(source, launch, rule, suffix, indentation) +
           indentation + changed_statement(source, launch, rule, suffix);
  };
  Edit edit{source.token(launch.first).begin, source.token(launch.last + 1).end};
  if (follows_statement && source.starts_line(launch.first) &&
      !is_in_block_with_jumps(source, launch.first)) {
    edit.text = body_at(source.indentation_at(launch.first));
    return edit;
  }
  // The brace goes on the line of the `if`, unless a comment is in the way.
  const std::size_t gap = source.token(before).end;
  const bool hugs = control && source.content().find_first_not_of(" \t\r\n", gap) == edit.begin;
  const std::string outer = source.indentation_at(hugs ? *control : launch.first);
  const std::string inner = outer + source.indentation_step();
  edit.begin = hugs ? gap : edit.begin;
  edit.text = (hugs ? " {" : "{") + end + inner + body_at(inner) + end + outer + "}";
  return edit;
}

Edit bound_edit(const Source& source, int line, const TunedRule& rule) {
  const std::string& bound = rule.lines.at(0);
  const std::string_view kernel = inspect::bare_name(rule.kernels.at(0).demangled);
  const Heading heading = heading_around(source, line, kernel);
  if (rule.unchecked_instances > 0) {
    throw InputError("a bound would reach the other instances of the kernel's template");
  }
  const std::size_t name = heading.find(source, kernel).value();
  const std::optional<std::size_t> old = heading.find(source, "__launch_bounds__");
  const std::size_t old_end = old ? source.partner_of(*old + 1).value_or(*old) : 0;
  if (heading.find(source, "__maxnreg__") || (rule.replaces_bound && !old) ||
      (old && std::ranges::count(source.text_of(*old, old_end), ',') > 1)) {
    throw InputError("the kernel has a limit that this bound cannot simply replace");
  }
  if (old) {
    return {source.token(*old).begin, source.token(old_end).end, bound};
  }
  const std::size_t place = source.token(start_before(source, name)).begin;
  return {place, place, bound + " "};
}

}  // namespace smfit::tuning

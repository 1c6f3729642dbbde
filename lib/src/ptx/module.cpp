#include "ptx/module.hpp"

#include <algorithm>

namespace smfit::ptx {
namespace {

/// Reads the list in parentheses that `words` starts with, if it does, and drops it.
std::vector<Variable> take_parameters(Words& words) {
  std::vector<Variable> parameters;
  const auto end = std::ranges::find(words, ")");
  if (!words.empty() && words[0] == "(" && end != words.end()) {
    for (const Words declaration : split_at_commas({words.begin() + 1, end})) {
      parameters.push_back(parse_variable(declaration).value_or(Variable{}));
    }
    words = {end + 1, words.end()};
  }
  return parameters;
}

/// `words` start at .entry or .func.
void add_function(Words words, std::string_view body, Module& module) {
  Function function{.is_kernel = words[0] == ".entry", .body = body};
  words = words.subspan(1);
  function.results = take_parameters(words);
  if (!words.empty()) {
    const std::string_view name = words[0];
    words = words.subspan(1);
    function.parameters = take_parameters(words);
    const char* directives_start = words.empty() ? body.data() - 1 : words[0].data();
    function.directive_text = {directives_start, body.data() - 1};
    for (std::size_t at = 0; at < words.size(); ++at) {
      const auto number = [&](std::size_t index) {
        const bool is_listed =
            at + index < words.size() && (index == 1 || words[at + index - 1] == ",");
        return static_cast<std::int64_t>(std::clamp<std::uint64_t>(
            is_listed ? parse_constant(words[at + index]).value_or(1) : 1, 1, 1 << 20));
      };
      if (words[at][0] == '.') {
        function.directives[words[at]] = {number(1), number(3), number(5)};
      }
    }
    module.functions[name] = std::move(function);
  }
}

void read_line_directive(std::string_view directive, Words words, Module& module) {
  if (directive == ".target" && !words.empty()) {
    module.target = words[0];
  } else if (directive == ".file" && words.size() > 1 && words[1].size() > 1) {
    module.files[static_cast<int>(parse_constant(words[0]).value_or(0))] =
        words[1].substr(1, words[1].size() - 2);
  }
}

}  // namespace

std::optional<Type> parse_type(std::string_view word) {
  if (word == "pred") {
    return Type{Kind::unsigned_integer, 1};
  }
  if (word == "f32" || word == "f64") {
    return Type{Kind::real, word == "f32" ? 32 : 64};
  }
  if (word == "f16" || word == "bf16" || word == "f16x2" || word == "bf16x2") {
    return Type{Kind::real, word.ends_with("x2") ? half_pair_bits : 16, word.starts_with('b')};
  }
  const bool is_number = word.find_first_not_of("0123456789", 1) == std::string_view::npos;
  const std::uint64_t bits =
      word.size() > 1 && is_number ? parse_constant(word.substr(1)).value_or(0) : 0;
  if ((bits != 8 && bits != 16 && bits != 32 && bits != 64 && bits != 128) ||
      std::string_view("bus").find(word[0]) == std::string_view::npos) {
    return std::nullopt;
  }
  return Type{word[0] == 's' ? Kind::signed_integer : Kind::unsigned_integer,
              static_cast<int>(bits)};
}

std::optional<Space> parse_space(std::string_view word) {
  using enum Space;
  constexpr std::pair<std::string_view, Space> spaces[] = {{"global", global},
                                                           {"shared", shared},
                                                           {"local", local},
                                                           {"const", constant},
                                                           {"param", parameter}};
  for (const auto& [name, space] : spaces) {
    if (word.starts_with(name) && (word.size() == name.size() || word[name.size()] == ':')) {
      return space;
    }
  }
  return std::nullopt;
}

std::optional<Variable> parse_variable(Words words) {
  constexpr std::uint64_t most_bytes = std::uint64_t{1} << 31;
  Variable variable;
  std::optional<Space> space;
  std::uint64_t count = 1;
  for (std::size_t at = 0; at < words.size() && words[at] != "="; ++at) {
    const std::string_view word = words[at];
    if (word == ".align" && at + 1 < words.size()) {
      variable.alignment = static_cast<std::int64_t>(
          std::min(parse_constant(words[at + 1]).value_or(0), most_bytes));
    } else if (word[0] == '.') {
      space = space ? space : parse_space(word.substr(1));
      variable.type = parse_type(word.substr(1)).value_or(variable.type);
    } else if (word == "[" && at + 1 < words.size()) {
      variable.is_array = true;
      count = std::min(count * std::min(parse_constant(words[at + 1]).value_or(0), most_bytes),
                       most_bytes);
    } else if (variable.name.empty() && !parse_constant(word) && word.find_first_of("(,)") != 0) {
      variable.name = word;
    }
  }
  variable.space = space.value_or(Space::generic);
  variable.bytes = static_cast<std::int64_t>(count) * ((variable.type.bits + 7) / 8);
  return variable.name.empty() ? std::nullopt : std::optional(variable);
}

Module index_module(std::string_view text) {
  Module module{text};
  Scanner scanner(text);
  std::vector<std::string_view> words;
  for (std::string_view word = scanner.next(); !word.empty(); word = scanner.next()) {
    if (word == ".version" || word == ".target" || word == ".address_size" || word == ".file") {
      read_line_directive(word, scanner.rest_of_line(), module);
      continue;
    }
    if (word != "{" && word != ";") {
      words.push_back(word);
      continue;
    }
    const std::string_view body = word == "{" ? scanner.skip_braces() : "";
    const auto start = std::ranges::find_if(
        words, [](std::string_view one) { return one == ".entry" || one == ".func"; });
    if (start != words.end() && word == "{") {
      add_function({start, words.end()}, body, module);
    } else if (const auto variable = parse_variable(words); variable && start == words.end()) {
      module.variables[variable->name] = *variable;
    }
    words.clear();
  }
  return module;
}

}  // namespace smfit::ptx

// Completion scripts, written from the same Commands that the parser reads.
#include <algorithm>
#include <cctype>
#include <ostream>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <smfit/devices.hpp>

#include "commands.hpp"

namespace smfit::cli {
namespace {

enum class Shell { bash, zsh };

std::string_view name(Shell shell) {
  return shell == Shell::bash ? "bash" : "zsh";
}

/// Every built-in name, spelt so that it needs no quotes.
std::string gpu_words() {
  std::set<std::string> words{"local"};
  const auto add = [&](std::string word) {
    std::ranges::transform(word, word.begin(), [](unsigned char letter) {
      return static_cast<char>(std::tolower(letter));
    });
    std::erase_if(word, [](char letter) { return letter == '(' || letter == ')'; });
    std::ranges::replace(word, ' ', '-');
    for (const std::string_view vendor : {"nvidia-", "geforce-", "tesla-"}) {
      word.erase(0, word.starts_with(vendor) ? vendor.size() : 0);
    }
    words.insert(word);
  };
  const DeviceDatabase database;
  for (const std::vector<Device>* devices : {&database.architectures(), &database.gpus()}) {
    for (const Device& device : *devices) {
      add(device.name);
      std::ranges::for_each(device.aliases, add);
    }
  }
  return fmt::format("{}", fmt::join(words, " "));
}

bool takes_files(const Option& option) {
  return option.value_name == "FILE" || option.value_name == "OUT" ||
         option.value_name == "PROGRAM" || option.value_name.starts_with("PATH");
}

/// The values to offer, separated by spaces.
std::string value_words(const Option& option) {
  if (option.value_name == "GPU") {
    return "$_smfit_gpus";
  }
  if (option.value_name.starts_with("local")) {
    return "local";
  }
  std::string words = option.value_name;
  std::ranges::replace(words, '|', ' ');
  return words == option.value_name ? "" : words;
}

std::string bash_case(const Command& command) {
  std::string names = "--help";
  std::string valued;
  std::string positional;
  for (const Option& option : command.options) {
    const std::string action =
        takes_files(option) ? "files=1" : fmt::format("words=\"{}\"", value_words(option));
    if (!option.name.starts_with('-')) {
      positional = action;
      continue;
    }
    names += " " + option.name;
    if (!option.value_name.empty()) {
      valued += fmt::format("      {}) {} ;;\n", option.name, action);
    }
  }
  return fmt::format("    {}) case $previous in\n{}      *) words=\"{}\"{} ;;\n    esac ;;\n",
                     command.name, valued, names,
                     positional.empty() ? "" : "; [[ $current == -* ]] || " + positional);
}

std::string bash_script(const std::vector<Command>& commands) {
  std::string names;
  std::string cases;
  for (const Command& command : commands) {
    names += command.name + " ";
    cases += bash_case(command);
  }
  return fmt::format(R"(_smfit() {{
  local current=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD-1]}} words= files=
  local _smfit_gpus="{}"
  if ((COMP_CWORD == 1)); then words="{}--help --version"; else case ${{COMP_WORDS[1]}} in
{}  esac; fi
  if [[ $files ]]; then
    compopt -o default 2>/dev/null
    COMPREPLY=()
  else
    COMPREPLY=($(compgen -W "$words" -- "$current"))
  fi
}}
complete -F _smfit smfit
)",
                     gpu_words(), names, cases);
}

/// For the inside of a double-quoted _arguments or _describe entry.
std::string zsh_text(const std::string& text) {
  std::string safe;
  for (const char letter : text) {
    safe += std::string_view("[]:\"$`\\").find(letter) == std::string_view::npos ? "" : "\\";
    safe += letter;
  }
  return safe;
}

std::string zsh_spec(const Option& option) {
  const std::string words = value_words(option);
  const std::string action = takes_files(option) ? "_files"
                             : words.empty()     ? " "
                                                 : "(" + words + ")";
  const std::string value =
      option.value_name.empty() ? "" : fmt::format(":{}:{}", zsh_text(option.value_name), action);
  const std::string name =
      option.name.starts_with('-') ? fmt::format("{}[{}]", option.name, zsh_text(option.help)) : "";
  return fmt::format(" \\\n    \"{}{}{}\"", option.repeatable ? "*" : "", name, value);
}

std::string zsh_script(const std::vector<Command>& commands) {
  std::string names;
  std::string cases;
  for (const Command& command : commands) {
    names += fmt::format("\n  \"{}:{}\"", command.name, zsh_text(command.summary));
    cases +=
        fmt::format("  {}) _arguments \"--help[Show the options and examples]\"", command.name);
    for (const Option& option : command.options) {
      cases += zsh_spec(option);
    }
    cases += " ;;\n";
  }
  return fmt::format(R"(#compdef smfit
local _smfit_gpus="{}"
local -a subcommands=({})
if ((CURRENT == 2)); then
  _describe command subcommands
  return
fi
shift words
((CURRENT--))
case $words[1] in
{}esac
)",
                     gpu_words(), names, cases);
}

bool run_completion(const Shell& shell, const Console& console) {
  console.out << (shell == Shell::bash ? bash_script : zsh_script)(all_commands());
  return true;
}

}  // namespace

Command completion_command() {
  Command command(
      "completion", "Print a shell's completion script",
      {"bash > ~/.local/share/bash-completion/completions/smfit", "zsh > ~/.zfunc/_smfit"});
  command.choice("SHELL", "The shell", command.runs(run_completion), {Shell::bash, Shell::zsh})
      .required = true;
  return command;
}

}  // namespace smfit::cli

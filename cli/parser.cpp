// The one file that includes CLI11, which is slow to compile.
#include <algorithm>

#include <CLI/CLI.hpp>

#include <smfit/error.hpp>

#include "command.hpp"
#include "files.hpp"

namespace smfit::cli {
namespace {

void declare_option(CLI::App& app, const Option& option) {
  if (option.value_name.empty()) {
    app.add_flag_callback(
           option.name, [&option] { option.set(""); }, option.help)
        ->group(option.group);
    return;
  }
  const auto set_each = [&option](const CLI::results_t& values) {
    if (values.size() > 1 && !option.repeatable) {
      throw InputError(option.name + " is given more than once");
    }
    try {
      std::ranges::for_each(values, option.set);
    } catch (const InputError& error) {
      throw InputError(option.name + ": " + error.what());
    }
    return true;
  };
  CLI::Option* declared = app.add_option(option.name, set_each, option.help)
                              ->type_name(option.value_name == option.name ? "" : option.value_name)
                              ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
                              ->required(option.required)
                              ->group(option.group);
  if (option.repeatable && !option.name.starts_with('-')) {
    declared->expected(1, -1)->allow_extra_args();
  }
}

void declare_command(CLI::App& app, const Command& command) {
  CLI::App* declared = app.add_subcommand(command.name, command.summary)->group("Commands");
  std::string footer = (command.details.empty() ? "" : command.details + "\n\n") + "Examples:";
  for (const std::string& example : command.examples) {
    footer += "\n  smfit " + command.name + " " + example;
  }
  declared->footer(footer)->allow_extras();
  for (const Option& option : command.options) {
    declare_option(*declared, option);
  }
}

template <class Named>
std::string nearest_name(const std::vector<Named>& known, const std::string& typed) {
  std::vector<std::string_view> names(known.size());
  std::ranges::transform(known, names.begin(), &Named::name);
  return nearest_word(names, typed);
}

/// CLI11 gives an option the next word, whatever that is.
void check_values(const CLI::App& parsed, const Command& command) {
  const auto values_of = [&](const Option& option) {
    return parsed.get_option(option.name)->results();
  };
  std::vector<std::string> input_paths;
  for (const Option& option : command.options) {
    if (option.value_name == "FILE" || option.value_name == "PATH") {
      std::ranges::copy(values_of(option), std::back_inserter(input_paths));
    }
  }
  for (const Option& option : command.options) {
    for (const std::string& value : values_of(option)) {
      try {
        if (option.value_name == "OUT") {
          check_output_path(value, input_paths);
          if (option.name == "--html" || option.name == "--svg") {
            check_chart_path(value);
          }
        } else if (option.value_name != "ARG" && option.value_name != "PROGRAM" &&
                   value.starts_with("--") &&
                   std::ranges::count(command.options, value, &Option::name) > 0) {
          throw InputError("its value is missing before " + value);
        }
      } catch (const InputError& error) {
        throw InputError(option.name + ": " + error.what());
      }
    }
  }
}

const Option* program_option(const Command& command) {
  const auto found = std::ranges::find(command.options, "PROGRAM", &Option::name);
  return found == command.options.end() ? nullptr : &*found;
}

[[noreturn]] void refuse_extra(const Command& command, const std::string& extra) {
  if (program_option(command) != nullptr && !extra.starts_with("--")) {
    throw InputError("unexpected argument '" + extra +
                     "'; the program and its arguments go after --");
  }
  if (extra.starts_with("--")) {
    const std::string name = extra.substr(0, extra.find('='));
    throw InputError(
        command.name + " has no option " + name + "; the nearest is " +
        nearest_name(command.options, name) +
        (program_option(command) != nullptr ? ". The program's own options go after --" : ""));
  }
  throw InputError("unexpected argument '" + extra + "'; put quotes around a value with spaces");
}

}  // namespace

const Command* parse_arguments(const std::vector<std::string>& arguments,
                               const std::vector<Command>& commands, const Console& console) {
  const std::string first = arguments.empty() ? "" : arguments.front();
  const auto command = std::ranges::find(commands, first, &Command::name);
  if (command == commands.end() && !first.empty() && !first.starts_with('-')) {
    throw InputError("unknown command '" + first + "'; the nearest is " +
                     nearest_name(commands, first) + ". smfit --help lists them all");
  }

  CLI::App app("Will a CUDA launch run, is it right, and which block and grid are faster?",
               "smfit");
  app.get_formatter()->column_width(34);
  app.set_version_flag("--version", "smfit " SMFIT_VERSION);
  app.footer(
      "Start with: smfit query --gpu h100 --block 256 --regs 72\n"
      "smfit COMMAND --help gives each command's options and examples.");
  for (auto listed = commands.begin(); listed != commands.end(); ++listed) {
    if (command == commands.end() || listed == command) {
      declare_command(app, *listed);
    }
  }
  // A program's own words are not for CLI11, which would split some and drop others.
  const Option* const program = command == commands.end() ? nullptr : program_option(*command);
  const auto own_end = program != nullptr ? std::ranges::find(arguments, "--") : arguments.end();
  try {
    app.parse(std::vector(std::reverse_iterator(own_end), arguments.rend()));
  } catch (const CLI::Success& request) {
    app.exit(request, console.out, console.err);
    return nullptr;
  } catch (const CLI::ParseError& error) {
    const std::vector<std::string> extras = app.remaining(true);
    if (command != commands.end() && !extras.empty()) {
      refuse_extra(*command, extras.front());
    }
    throw InputError(error.what());
  }
  if (command == commands.end()) {
    console.err << app.help();
    throw InputError("name a command");
  }
  if (const std::vector<std::string> extras = app.remaining(true);
      std::ranges::count(extras, "--") < std::ssize(extras)) {
    refuse_extra(*command, extras.front());
  }
  check_values(*app.get_subcommand(command->name), *command);
  if (own_end != arguments.end()) {
    std::for_each(own_end + 1, arguments.end(), program->set);
  }
  return &*command;
}

}  // namespace smfit::cli

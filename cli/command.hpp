// A subcommand as plain data, from which the parser, the help and shell completion are all made.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <smfit/options.hpp>

#include "console.hpp"

namespace smfit::cli {

enum class ExitStatus { ok = 0, answer_is_no = 1, bad_input = 2, no_gpu = 3 };

struct Command : OptionList {
  Command(std::string typed_as, std::string purpose, std::vector<std::string> usages)
      : name(std::move(typed_as)), summary(std::move(purpose)), examples(std::move(usages)) {}

  std::string name;
  std::string summary;
  std::vector<std::string> examples;
  std::string details;  ///< for its help
  /// Owns the state that the options write to.
  std::function<ExitStatus(const Console&)> run;

  /// Returns the state that `body` will get, for options to write to. `body` returns whether the
  /// answer is yes, or the status of a program that it ran.
  template <class State, class Outcome>
  State& runs(Outcome (*body)(const State&, const Console&)) {
    const auto state = std::make_shared<State>();
    run = [state, body](const Console& console) {
      if constexpr (std::is_same_v<Outcome, bool>) {
        return body(*state, console) ? ExitStatus::ok : ExitStatus::answer_is_no;
      } else {
        return body(*state, console);
      }
    };
    return *state;
  }
};

/// Sets the options of the command that `arguments` names, and returns it. Returns null after
/// printing help or the version. Bad usage throws InputError.
[[nodiscard]] const Command* parse_arguments(const std::vector<std::string>& arguments,
                                             const std::vector<Command>& commands,
                                             const Console& console);

/// Writes an answer to stdout.
template <class Answer>
void show(const Answer& answer, bool as_json, const Console& console, TextLayout layout = {}) {
  layout.colour = console.colour;
  as_json ? write_json(console.out, answer) : write_text(console.out, answer, layout);
}

}  // namespace smfit::cli

#include "app.hpp"

#include <exception>
#include <ostream>
#include <sstream>

#include <smfit/error.hpp>

#include "commands.hpp"

namespace smfit::cli {

void Console::progress(std::string_view step) const {
  if (err_is_terminal) {
    err << "\r\x1b[K" << printable(step) << std::flush;
  } else if (!step.empty()) {
    err << printable(step) << '\n' << std::flush;
  }
}

std::vector<Command> all_commands() {
  return {query_command(),    recommend_command(), sweep_command(),     devices_command(),
          place_command(),
#if SMFIT_WITH_INSPECT
          check_command(),    bounds_command(),    inspect_command(),   diff_command(),
          record_command(),   tune_command(),      run_command(),
#endif
          validate_command(), bench_command(),     completion_command()};
}

ExitStatus run(const std::vector<std::string>& arguments, const Console& console) {
  const auto fail = [&](std::string_view message, ExitStatus status) {
    console.progress("");
    std::istringstream lines("smfit: " + std::string(message));
    for (std::string line; std::getline(lines, line);) {
      console.err << printable(line) << '\n';
    }
    return status;
  };
  try {
    const std::vector<Command> commands = all_commands();
    const Command* command = parse_arguments(arguments, commands, console);
    const ExitStatus status = command != nullptr ? command->run(console) : ExitStatus::ok;
    return console.out.flush() ? status : fail("cannot write the output", ExitStatus::bad_input);
  } catch (const GpuError& error) {
    return fail(error.what(), ExitStatus::no_gpu);
  } catch (const std::bad_alloc&) {
    return fail("ran out of memory", ExitStatus::bad_input);
  } catch (const std::exception& error) {
    return fail(error.what(), ExitStatus::bad_input);
  }
}

}  // namespace smfit::cli

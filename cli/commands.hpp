#pragma once

#include <vector>

#include "command.hpp"

namespace smfit::cli {

[[nodiscard]] Command tune_command();
[[nodiscard]] Command record_command();
[[nodiscard]] Command run_command();
[[nodiscard]] Command query_command();
[[nodiscard]] Command check_command();
[[nodiscard]] Command recommend_command();
[[nodiscard]] Command bounds_command();
[[nodiscard]] Command sweep_command();
[[nodiscard]] Command devices_command();
[[nodiscard]] Command place_command();
[[nodiscard]] Command inspect_command();
[[nodiscard]] Command diff_command();
[[nodiscard]] Command validate_command();
[[nodiscard]] Command bench_command();
[[nodiscard]] Command completion_command();

/// In the order that the help lists them.
[[nodiscard]] std::vector<Command> all_commands();

}  // namespace smfit::cli

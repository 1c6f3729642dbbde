// These commands start programs and take signals, so they are run as a user would run them.
#pragma once

#include <cstdlib>
#include <filesystem>

#include <sys/wait.h>

#include "support/json.hpp"
#include "support/test_files.hpp"

namespace smfit::test {

/// A folder to run commands in. There `app` is the test program, with the stand-in runtime or with
/// the real one.
class Shell {
 public:
  explicit Shell(const std::string& runtime = "cudart_stand_in") {
    std::filesystem::create_symlink(SMFIT_BIN_DIR "/program_with_" + runtime, folder.path("app"));
  }

  [[nodiscard]] Outcome run(const std::string& line) const {
    const std::string script = folder.write(
        "script", "cd '" + folder.path() +
                      "'; PATH='" SMFIT_BIN_DIR "':$PATH; exec >out 2>err </dev/null\n" + line);
    const int status = std::system(("sh '" + script + "'").c_str());
    return {WEXITSTATUS(status), text("out"), text("err")};
  }

  [[nodiscard]] nlohmann::json json_from(const std::string& line, int expected_status = 0) const {
    const Outcome outcome = run(line);
    INFO(line << "\n" << outcome.err);
    REQUIRE(outcome.status == expected_status);
    return nlohmann::json::parse(outcome.out);
  }

  /// The launches that `smfit record` writes.
  [[nodiscard]] nlohmann::json record(const std::string& command, int expected_status = 0) const {
    return json_from("smfit record -o run.json -- " + command +
                         " >&2; status=$?; cat run.json; exit $status",
                     expected_status)
        .at("launches");
  }

  [[nodiscard]] std::string text(std::string_view name) const {
    return read_text(folder.path(name));
  }

  TemporaryDirectory folder;
};

}  // namespace smfit::test

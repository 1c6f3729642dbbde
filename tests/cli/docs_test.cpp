// Runs the examples of the README and the manual that need no GPU, and compares their output.
#include <filesystem>

#include "support/catch.hpp"
#include "support/cli.hpp"
#include "support/test_files.hpp"
#include "support/text.hpp"

namespace smfit::test {
namespace {

struct Example {
  std::string directory;
  std::string arguments;
  std::string output;
};

/// Each `$ smfit` or `$ ./dev run` line of a console block, with the lines after it. A `$ cd` holds
/// for the rest of the page.
std::vector<Example> examples_in(const std::string& markdown) {
  std::vector<Example> examples;
  std::string directory;
  bool in_console = false;
  bool in_example = false;
  for (const std::string& line : text::split(markdown, '\n')) {
    if (line.starts_with("```")) {
      in_console = line == "```console";
      in_example = false;
    } else if (in_console && line.starts_with("$ ")) {
      directory = line.starts_with("$ cd ") ? line.substr(5) : directory;
      in_example = line.starts_with("$ smfit ") || line.starts_with("$ ./dev run ");
      if (in_example) {
        examples.push_back({directory, line.substr(line.starts_with("$ smfit ") ? 8 : 12), ""});
      }
    } else if (in_example) {
      examples.back().output += line + "\n";
    }
  }
  return examples;
}

bool can_run_here(const std::string& arguments) {
  const bool needs_gpu =
      arguments.starts_with("bench") ||
      (arguments.starts_with("validate") && !arguments.starts_with("validate --replay"));
  const bool needs_inspect = arguments.starts_with("inspect") || arguments.starts_with("diff") ||
                             arguments.find("--from") != std::string::npos;
  return !needs_gpu && (SMFIT_WITH_INSPECT != 0 || !needs_inspect);
}

/// A line of "..." ends an example whose output is cut short.
void check_output(const Example& example) {
  std::filesystem::current_path(source_path(example.directory));
  const Outcome outcome = run_line(example.arguments);
  if (example.arguments.find(".cu ") != std::string::npos &&
      outcome.err.find("PATH") != std::string::npos) {
    skip("an example needs nvcc");
    return;
  }
  const std::string actual = outcome.out + outcome.err;
  const std::size_t cut_at = example.output.find("\n...\n");
  const std::string expected = example.output.substr(
      0, cut_at == std::string::npos ? example.output.find_last_not_of('\n') + 2 : cut_at + 1);
  INFO("smfit " << example.arguments);
  CHECK((cut_at == std::string::npos ? actual : actual.substr(0, expected.size())) == expected);
}

}  // namespace

TEST_CASE("the documented examples print what the documents show") {
  std::vector<std::string> pages{source_path("README.md")};
  for (const auto& file : std::filesystem::directory_iterator(source_path("docs"))) {
    if (file.path().extension() == ".md") {
      pages.push_back(file.path().string());
    }
  }
  int checked = 0;
  for (const std::string& page : pages) {
    INFO(page);
    for (const Example& example : examples_in(read_text(page))) {
      if (can_run_here(example.arguments)) {
        check_output(example);
        ++checked;
      }
    }
  }
  CHECK(checked >= 6);
}

TEST_CASE("the README's chart is current") {
  const TemporaryDirectory directory;
  run_line("sweep --gpu h100 --gpu rtx4090 --over regs --block 256 --regs 72 --svg " +
           directory.path("chart.svg"));
  CHECK((read_text(directory.path("chart.svg")) == read_text(source_path("docs/registers.svg"))));
}

}  // namespace smfit::test

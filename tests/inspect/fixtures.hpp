// fixtures/built holds what fixtures/rebuild.sh compiles from fixtures/sources.
#pragma once

#include <cstdint>
#include <sstream>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include <smfit/error.hpp>
#include <smfit/inspect.hpp>

#include "read/elf.hpp"
#include "support/catch.hpp"
#include "support/cli.hpp"
#include "support/test_files.hpp"

namespace smfit::test {

using Json = nlohmann::json;

inline const std::string tiled_name = "_ZN7orchard5tiledIfEEvPT_";
inline const std::string indexed_name = "_ZN7orchard7indexedEPi";

inline std::string fixture(const std::string& name) {
  return source_path("tests/inspect/fixtures/" + name);
}

inline std::string built(const std::string& name) {
  return fixture("built/" + name);
}

struct Inspected {
  std::vector<CompiledKernel> kernels;
  std::vector<InputWarning> warnings;

  [[nodiscard]] const CompiledKernel& named(const std::string& part) const {
    for (const CompiledKernel& kernel : kernels) {
      if (kernel.name.find(part) != std::string::npos) {
        return kernel;
      }
    }
    throw std::out_of_range("no kernel named " + part);
  }

  /// Each distinct target in order, joined by spaces.
  [[nodiscard]] std::string targets() const {
    std::string joined;
    for (std::size_t i = 0; i < kernels.size(); ++i) {
      if (i == 0 || kernels[i].target != kernels[i - 1].target) {
        joined += (i == 0 ? "" : " ") + to_string(kernels[i].target.value());
      }
    }
    return joined;
  }
};

inline Inspected inspect_path(const std::string& path, const KernelFilter& filter = {},
                              const std::string& piped = "") {
  Inspected result;
  std::istringstream stream(piped);
  result.warnings = read_kernels(
      {path}, filter, [&](const CompiledKernel& kernel, auto) { result.kernels.push_back(kernel); },
      &stream);
  return result;
}

inline Inspected inspect_bytes(const std::string& content, const KernelFilter& filter = {}) {
  return inspect_path("-", filter, content);
}

/// Runs the program with --json, and requires the exit status.
inline Json json_of(std::vector<std::string> arguments, int status = 0,
                    const std::string& piped = "") {
  arguments.emplace_back("--json");
  const Outcome outcome = run_smfit(arguments, piped);
  INFO(outcome.err);
  REQUIRE(outcome.status == status);
  return Json::parse(outcome.out);
}

inline bool skips_without_nvcc() {
  const bool is_missing =
      run_smfit({"inspect", fixture("sources/transpose.cu")}).err.find("not on PATH") !=
      std::string::npos;
  if (is_missing) {
    skip("nvcc is not on PATH");
  }
  return is_missing;
}

inline const Json& row_named(const Json& rows, const std::string& name) {
  for (const Json& row : rows) {
    if (row.at("name") == name) {
      return row;
    }
  }
  throw std::out_of_range("no row named " + name);
}

inline bool has_code(const Json& findings, const std::string& code) {
  return std::ranges::any_of(findings, [&](const Json& one) { return one.at("code") == code; });
}

/// The data with a little-endian field overwritten.
inline std::string patched(std::string data, std::size_t offset, std::size_t width,
                           std::uint64_t value) {
  for (std::size_t i = 0; i < width; ++i) {
    data.at(offset + i) = static_cast<char>(value >> (8 * i));
  }
  return data;
}

inline std::string replaced(std::string text, const std::string& from, const std::string& to) {
  REQUIRE_THAT(text, has_text(from));
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

inline inspect::ElfSection section_of(const std::string& elf, const std::string& name) {
  const inspect::ElfFile file(elf);
  const auto section = std::ranges::find(file.sections(), name, &inspect::ElfSection::name);
  REQUIRE(section != file.sections().end());
  return *section;
}

/// What `ptxas -v` prints for one kernel.
inline std::string ptxas_entry(const std::string& name, int registers, int shared_bytes = 0,
                               int spill_bytes = 0, const std::string& target = "sm_90") {
  const std::string spilled = std::to_string(spill_bytes);
  return "ptxas info    : Compiling entry function '" + name + "' for '" + target + "'\n" +
         "ptxas info    : Function properties for " + name + "\n    " + spilled +
         " bytes stack frame, " + spilled + " bytes spill stores, " + spilled +
         " bytes spill loads\n" + "ptxas info    : Used " + std::to_string(registers) +
         " registers, used 1 barriers, " + std::to_string(shared_bytes) + " bytes smem\n";
}

}  // namespace smfit::test

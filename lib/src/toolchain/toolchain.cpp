#include <algorithm>
#include <set>

#include <fmt/format.h>

#include <smfit/error.hpp>
#include <smfit/inspect.hpp>

#include "kernels/names.hpp"
#include "kernels/target.hpp"
#include "read/cubin.hpp"
#include "read/limits.hpp"
#include "read/log.hpp"
#include "support/files.hpp"
#include "support/in_order.hpp"
#include "support/text.hpp"
#include "toolchain/process.hpp"

namespace smfit {
namespace {

using toolchain::Scratch;

/// The oldest supported target that is newer, as PTX runs only forwards; or else the newest.
CodeTarget nearest_supported(const std::function<bool()>& is_cancelled, CodeTarget wanted) {
  std::string help;
  try {
    help = run_program({"ptxas", "--help"}, Scratch(), "help", is_cancelled);
  } catch (const InputError&) {
    return wanted;  // compiling will name the cause
  }
  std::set<ComputeCapability> supported;
  for (auto rest = text::after(help, "'sm_"); rest; rest = text::after(*rest, "'sm_")) {
    if (const auto target = inspect::try_parse_target(rest->substr(0, rest->find('\'')))) {
      supported.insert(target->compute_capability);
    }
  }
  if (supported.empty() || supported.contains(wanted.compute_capability)) {
    return wanted;
  }
  const auto newer = supported.upper_bound(wanted.compute_capability);
  return {newer == supported.end() ? *supported.rbegin() : *newer};
}

std::string compile_source(const std::function<bool()>& is_cancelled, const Input& source,
                           const std::vector<CodeTarget>& targets,
                           const std::vector<std::string>& nvcc_arguments) {
  const Scratch scratch;
  std::vector<std::string> words{"nvcc", "-fatbin", "-lineinfo"};
  for (const CodeTarget target : targets) {
    const std::string number = to_string(target).substr(std::string_view("sm_").size());
    for (const char* form : {"sm", "compute"}) {
      words.push_back(fmt::format("-gencode=arch=compute_{0},code={1}_{0}", number, form));
    }
  }
  words.insert(words.end(), nvcc_arguments.begin(), nvcc_arguments.end());
  words.push_back(source.content
                      ? scratch.write(source.path.ends_with(".ptx") ? "source.ptx" : "source.cu",
                                      *source.content)
                  : source.path.starts_with('-') ? "./" + source.path
                                                 : source.path);
  words.insert(words.end(), {"-o", scratch.path("source.out")});
  static_cast<void>(run_program(words, scratch, "source", is_cancelled));
  return read_file(words.back(), inspect::max_cubin_bytes);
}

Assembly assembly_of(const std::string& cubin_path, const std::string& ptxas_log,
                     const std::string& name) {
  Assembly assembly{
      .cubin = std::make_shared<std::string>(read_file(cubin_path, inspect::max_cubin_bytes))};
  const inspect::Cubin cubin = inspect::parse_cubin(*assembly.cubin, false);
  const auto kernel = std::ranges::find(cubin.kernels, name, &CompiledKernel::name);
  if (kernel == cubin.kernels.end()) {
    throw InputError("ptxas left the kernel out");
  }
  assembly.kernel = *kernel;
  assembly.kernel.target = cubin.target;
  assembly.kernel.demangled = inspect::demangle(name);
  const auto log = inspect::parse_log(ptxas_log, inspect::LogEvidence::tool_heading);
  for (const inspect::ListedKernel& logged : log.value_or(inspect::Listing{}).kernels) {
    if (logged.kernel.name == name) {
      assembly.kernel.spills = assembly.kernel.spills == true || logged.kernel.spills == true;
      assembly.kernel.bound_ignored = logged.kernel.bound_ignored;
      assembly.kernel.spill_store_bytes = logged.kernel.spill_store_bytes;
      assembly.kernel.spill_load_bytes = logged.kernel.spill_load_bytes;
    }
  }
  assembly.instructions = inspect::machine_instructions(*assembly.cubin);
  return assembly;
}

std::string with_remedy(const std::string& error) {
  const std::size_t at = error.find("Unsupported .version");
  return at == std::string::npos
             ? error
             : fmt::format(
                   "the PTX is newer than this ptxas ({}). Put the toolkit that built it on "
                   "PATH, or name the .cu file",
                   error.substr(at, error.find('\n', at) - at));
}

std::vector<Assembly> assemble_each(const std::function<bool()>& is_cancelled,
                                    const std::vector<std::string>& modules,
                                    const std::string& kernel, CodeTarget wanted) {
  struct Nothing {};
  const CodeTarget target = nearest_supported(is_cancelled, wanted);
  const Scratch scratch;
  std::vector<Assembly> assemblies;
  const auto assemble = [&](Nothing /*unused*/, std::size_t index) -> Assembly {
    const std::string job = std::to_string(index);
    const std::string cubin_path = scratch.path(job + ".out");
    try {
      const std::string log = run_program(
          {"ptxas", "-v", "-lineinfo", "-arch=" + to_string(target), "--entry=" + kernel,
           scratch.write(job + ".ptx", modules[index]), "-o", cubin_path},
          scratch, job, is_cancelled);
      return assembly_of(cubin_path, log, kernel);
    } catch (const InputError& error) {
      return {.error = with_remedy(error.what())};
    }
  };
  constexpr std::size_t most_compilers = 16;
  run_in_order<Nothing>(
      modules.size(), assemble,
      [&](std::size_t /*index*/, Assembly assembly) { assemblies.push_back(std::move(assembly)); },
      most_compilers);
  return assemblies;
}

}  // namespace

Toolchain installed_toolchain(const std::function<bool()>& is_cancelled) {
  return {std::bind_front(compile_source, is_cancelled),
          std::bind_front(assemble_each, is_cancelled),
          std::bind_front(nearest_supported, is_cancelled)};
}

}  // namespace smfit

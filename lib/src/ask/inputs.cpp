#include "ask/inputs.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "kernels/target.hpp"
#include "ptx/module.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace smfit {
namespace {

CodeTarget supported_target(CodeTarget wanted, const Toolchain& toolchain) {
  return toolchain.nearest_target ? toolchain.nearest_target(wanted) : wanted;
}

std::vector<CodeTarget> each_once(const std::vector<CodeTarget>& targets) {
  std::vector<CodeTarget> distinct;
  for (const CodeTarget target : targets) {
    if (std::ranges::count(distinct, target) == 0) {
      distinct.push_back(target);
    }
  }
  return distinct;
}

}  // namespace

std::vector<CodeTarget> compile_sources(std::vector<Input>& inputs, std::vector<CodeTarget> wanted,
                                        const std::vector<std::string>& nvcc_arguments,
                                        const Environment& environment) {
  const Toolchain& toolchain = environment.toolchain;
  for (Input& input : inputs) {
    if (!input.path.ends_with(".cu")) {
      continue;
    }
    if (!toolchain.compile) {
      throw InputError(input.path + ": compiling it needs Environment::toolchain");
    }
    for (CodeTarget& target : wanted) {
      target = supported_target(target, toolchain);
    }
    input = {input.path, located(input.path, [&] {
               return toolchain.compile(input, each_once(wanted), nvcc_arguments);
             })};
  }
  return wanted;
}

std::optional<std::string> assembled_fatbin(const std::string& ptx, std::vector<CodeTarget> targets,
                                            const Environment& environment) {
  const Toolchain& toolchain = environment.toolchain;
  const std::optional<CodeTarget> own = inspect::try_parse_target(ptx::index_module(ptx).target);
  if (!toolchain.compile || !own) {
    return std::nullopt;
  }
  if (targets.empty()) {
    targets = {supported_target(*own, toolchain)};
  }
  for (CodeTarget& target : targets) {
    target.suffix = std::max(target.suffix, own->suffix);
  }
  try {
    return toolchain.compile({"module.ptx", ptx}, each_once(targets), {});
  } catch (const InputError&) {
    return std::nullopt;
  }
}

std::string stand_in_message(ComputeCapability wanted, ComputeCapability used) {
  return fmt::format(
      "This CUDA toolkit cannot compile for {}, so the registers are estimated from {}, the "
      "nearest that it can",
      to_string({wanted}), to_string({used}));
}

CodeTarget assembly_target(const Device& device, std::string_view ptx_target) {
  return {device.architecture.compute_capability,
          inspect::try_parse_target(ptx_target).value_or(CodeTarget{}).suffix};
}

std::vector<Assembly> assemble_modules(const std::vector<std::string>& modules,
                                       const std::string& kernel, CodeTarget target,
                                       const Environment& environment) {
  if (!environment.toolchain.assemble) {
    throw InputError("there is no ptxas here");
  }
  // docs/recommend.md states it.
  if (constexpr std::int64_t most_statements = 200'000;
      std::ranges::count(modules.at(0), ';') > most_statements) {
    throw InputError(fmt::format("ptxas would take minutes over more than {} statements",
                                 text::number(most_statements)));
  }
  std::vector<Assembly> assemblies = environment.toolchain.assemble(modules, kernel, target);
  if (!assemblies.at(0).cubin) {
    throw InputError(assemblies[0].error);
  }
  return assemblies;
}

std::vector<Input> inputs_of(const KernelOptions& options) {
  std::vector<Input> inputs = options.also_from;
  if (options.from) {
    inputs.insert(inputs.begin(), *options.from);
  }
  return inputs;
}

const KernelReader& kernel_reader_of(const Environment& environment) {
  if (!environment.read_kernels) {
    throw InputError(
        "reading compiled kernels needs smfit::inspect, which is built where libelf, zstd and lz4 "
        "are installed, as Environment::read_kernels");
  }
  return environment.read_kernels;
}

}  // namespace smfit

#include "ask/bounds.hpp"

#include <fmt/format.h>

#include "ask/asked_launch.hpp"
#include "ask/inputs.hpp"
#include "ask/measure.hpp"
#include "model/advice.hpp"
#include "model/bounds/choice.hpp"
#include "model/bounds/options.hpp"
#include "model/requests.hpp"
#include "model/rules.hpp"
#include "model/search/code_notes.hpp"
#include "ptx/module.hpp"
#include "summary/analysis.hpp"
#include "support/text.hpp"

namespace smfit {
namespace {

bool has_linked_calls(const KernelSource& source) {
  if (!source.image.is_relocatable) {
    return false;
  }
  const ptx::Module module = ptx::index_module(*source.image.ptx);
  const auto kernel = module.functions.find(source.image.name);
  return kernel != module.functions.end() && text::contains(kernel->second.body, "call.");
}

std::vector<BoundOption> assembled_options(const KernelSource& source, const Query& query,
                                           const Environment& environment,
                                           std::vector<Note>& notes) try {
  const Architecture& arch = source.device.architecture;
  if (has_linked_calls(source)) {
    notes.push_back({NoteCode::provisional_resources, Severity::warning,
                     "With -rdc, what it calls is compiled apart, and the link fails if that takes "
                     "more registers than a bound allows. So none was tried; build without -rdc, "
                     "or use -maxrregcount"});
    return {{.kernel = source.kernel, .cubin = source.image.machine_code}};
  }
  std::vector<BoundOption> options =
      assembled_bounds(source, query, bounds::cliff_options(arch, query), environment);
  if (!source.image.is_relocatable) {  // where ptxas refuses to spill to shared memory
    bounds::add_shared_options(
        assembled_bounds(source, query, bounds::shared_options(query, options), environment),
        options);
  }
  Kernel& compiled = options[0].kernel;
  if (compiled.registers_per_thread != source.kernel.registers_per_thread) {
    notes.push_back(
        {NoteCode::ptx_assembled, Severity::warning,
         fmt::format("The kernel as built has {} registers, but this ptxas gives "
                     "its PTX {}. Use the toolkit and options that built it",
                     source.kernel.registers_per_thread, compiled.registers_per_thread)});
    compiled.registers_per_thread = source.kernel.registers_per_thread;
    options[0].cubin = source.image.machine_code;
  }
  return options;
} catch (const InputError& error) {
  throw InputError(
      fmt::format("{}: bounds has to assemble its PTX, but {}", source.image.file, error.what()));
}

void measure_options(const KernelSource& source, const Query& query, const GpuOptions& gpus,
                     const Environment& environment, std::vector<BoundOption>& options) {
  if (!query.work && !query.launch.grid) {
    throw InputError("--measure needs --problem or --grid");
  }
  Request request = request_for(query);
  request.grid = query.launch.grid;
  const LoadableKernel kernel = loadable_kernel(source.image, request);
  static_cast<void>(measuring_gpu(source.device, gpus, environment));
  if (!environment.measure_variants) {
    throw GpuError("no usable GPU: Environment::measure_variants is not set");
  }
  const std::vector<Measured> results =
      environment.measure_variants(kernel, bounds::variants_of(options));
  std::size_t next = 0;
  for (BoundOption& option : options) {
    if (option.blocks_per_sm > 0) {
      option.measured = results.at(next++);
    }
  }
}

}  // namespace

std::vector<BoundOption> assembled_bounds(const KernelSource& source, const Query& query,
                                          std::vector<BoundOption> options,
                                          const Environment& environment) {
  if (options.empty()) {
    return options;
  }
  const ptx::Module module = ptx::index_module(*source.image.ptx);
  std::vector<std::string> modules;
  modules.reserve(options.size());
  for (const BoundOption& option : options) {
    modules.push_back(isolate_kernel(module, source.image.name,
                                     bounds::limit_of(source.device.architecture, query, option)));
  }
  const CodeTarget target = assembly_target(source.device, module.target);
  std::vector<Assembly> assemblies =
      options[0].min_blocks && environment.toolchain.assemble
          ? environment.toolchain.assemble(modules, source.image.name, target)
          : assemble_modules(modules, source.image.name, target, environment);
  for (std::size_t index = 0; index < options.size(); ++index) {
    options[index].kernel = to_kernel(assemblies.at(index).kernel);
    options[index].cubin = assemblies[index].cubin;
    options[index].instructions = std::move(assemblies[index].instructions);
  }
  std::erase_if(options, [](const BoundOption& option) { return !option.cubin; });
  return options;
}

std::vector<BoundOption> nearest_bounds(const KernelSource& source, const Query& query,
                                        std::size_t most, const Environment& environment) try {
  std::vector<BoundOption> options = bounds::cliff_options(source.device.architecture, query);
  options.erase(options.begin(), has_linked_calls(source) ? options.end() : options.begin() + 1);
  const double blocks = block_occupancy(source.device.architecture, query).blocks_per_sm;
  std::ranges::stable_sort(options, {}, [&](const BoundOption& option) {
    return std::abs(std::log(*option.min_blocks / blocks / 1.01));
  });
  options.resize(std::min(options.size(), 2 * most));
  std::vector<BoundOption> distinct;
  for (BoundOption& option : assembled_bounds(source, query, std::move(options), environment)) {
    const auto is_like = [&](const Kernel& other) {
      return other.registers_per_thread == option.kernel.registers_per_thread;
    };
    if (distinct.size() < most && !is_like(query.kernel) &&
        std::ranges::none_of(distinct, is_like, &BoundOption::kernel)) {
      distinct.push_back(std::move(option));
    }
  }
  return distinct;
} catch (const InputError&) {
  return {};
}

std::optional<Note> faster_bound_note(const KernelSource& source, const Query& query,
                                      const Environment& environment) try {
  const Occupancy filled = block_occupancy(source.device.architecture, query);
  if (!query.code.analysis || !environment.toolchain.assemble || has_linked_calls(source) ||
      query.launch.cooperative || filled.blocks_per_sm == 0 ||
      block_occupancy(source.device.architecture,
                      {Kernel{1, query.kernel.static_shared_bytes}, query.launch})
              .blocks_per_sm <= filled.blocks_per_sm) {
    return std::nullopt;
  }
  // Assembling takes a while, so only where more blocks would be a clear gain if they cost nothing.
  search::Subject subject(source.device, query);
  search::Proposal now = subject.weigh(subject.with_grid(query.launch));
  search::Proposal fuller = now;
  fuller.traffic.resident_blocks_per_sm =
      filled.blocks_per_sm + std::max(filled.blocks_per_sm / 4, 1);
  fuller.cost = cost_of(fuller.traffic, source.device);
  if (constexpr double promising = 1.05;
      now.blocks_per_sm == 0 || sure_gain(now, fuller) < promising) {
    return std::nullopt;
  }
  Bounds found{assembled_bounds(source, query, {{}}, environment)};
  std::ranges::move(nearest_bounds(source, query, 3, environment),
                    std::back_inserter(found.options));
  bounds::weigh_options(source.device, query, *source.image.ptx, found);
  bounds::choose_option(source.device, query, found);
  return found.best > 0
             ? std::optional(Note{
                   NoteCode::tuning_hint, Severity::info,
                   fmt::format(
                       "At that block, {} should take {:.2f}x the time; `smfit bounds` shows why",
                       found.options[*found.best].declaration,
                       *found.options[*found.best].relative_time)})
             : std::nullopt;
} catch (const InputError&) {
  return std::nullopt;
}

BoundsAnswer ask(const BoundsQuestion& question, const Environment& environment) {
  if (!question.kernel.from) {
    throw InputError(
        "bounds needs the kernel's code; name a program, .cu or .ptx file with --from");
  }
  if (question.measure && question.gpus.names.size() > 1) {
    throw InputError("--measure runs on one GPU; give --gpu at most once");
  }
  BoundsAnswer answer;
  for (const KernelSource& source :
       kernel_on_each_gpu(question.gpus, question.kernel, environment)) {
    const Query query = query_for(question.launch, source, code_of(source, question.kernel));
    if (!source.image.ptx) {
      throw InputError("bounds needs the kernel's PTX. " + query.code.why_not_read);
    }
    Bounds found;
    found.options = assembled_options(source, query, environment, found.notes);
    bounds::weigh_options(source.device, query, *source.image.ptx, found);
    if (question.measure && found.problems.empty()) {
      measure_options(source, query, question.gpus, environment, found.options);
    }
    bounds::choose_option(source.device, query, found);
    if (found.best && query.code.analysis && (query.work || query.launch.grid)) {
      // A smaller block often gains more than a bound does, and spills nothing.
      search::Subject subject(source.device, query);
      if (const auto note =
              faster_launch_note(subject, subject.with_grid(query.launch),
                                 found.options[*found.best].worst_relative_time.value_or(1))) {
        found.notes.insert(found.notes.begin(), *note);
      }
    }
    add_build_notes({.bound_ignored = query.kernel.bound_ignored}, found.notes);
    add_source_notes(source, found.notes);
    drop_settled_assumptions(query.code, true, found.notes);
    answer.results.push_back({source.device, std::move(found)});
  }
  return answer;
}

}  // namespace smfit

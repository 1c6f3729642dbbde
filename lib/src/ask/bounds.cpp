#include "ask/bounds.hpp"

#include <fmt/format.h>

#include "ask/kernel_file.hpp"
#include "ask/launch_options.hpp"
#include "ask/measure.hpp"
#include "code/analysis.hpp"
#include "code/module.hpp"
#include "model/bounds/choice.hpp"
#include "model/bounds/options.hpp"
#include "model/requests.hpp"
#include "model/rules.hpp"

namespace smfit {
namespace {

/// Assembles one kernel under several bounds.
class BoundAssembler {
 public:
  BoundAssembler(const KernelSource& source, const Query& query, const Environment& environment)
      : source_(source),
        query_(query),
        environment_(environment),
        module_(ptx::index_module(*source.image.ptx)) {}

  /// Leaves out those that ptxas refuses, and throws InputError if it refuses the kernel itself.
  [[nodiscard]] std::vector<BoundOption> assemble(std::vector<BoundOption> options) const {
    std::vector<std::string> modules;
    modules.reserve(options.size());
    for (const BoundOption& option : options) {
      modules.push_back(
          isolate_kernel(module_, source_.image.name,
                         bounds::limit_of(source_.device.architecture, query_, option)));
    }
    const CodeTarget target = assembly_target(source_.device, module_.target);
    std::vector<Assembly> assemblies;
    if (!options.empty()) {
      assemblies = options[0].min_blocks
                       ? environment_.toolchain.assemble(modules, source_.image.name, target)
                       : assemble_modules(modules, source_.image.name, target, environment_);
    }
    for (std::size_t index = 0; index < options.size(); ++index) {
      options[index].kernel = to_kernel(assemblies.at(index).kernel);
      options[index].cubin = assemblies[index].cubin;
      options[index].instructions = std::move(assemblies[index].instructions);
    }
    std::erase_if(options, [](const BoundOption& option) { return !option.cubin; });
    return options;
  }

 private:
  const KernelSource& source_;
  const Query& query_;
  const Environment& environment_;
  ptx::Module module_;
};

std::vector<BoundOption> assembled_options(const KernelSource& source, const Query& query,
                                           const Environment& environment,
                                           std::vector<Note>& notes) try {
  const BoundAssembler assembler(source, query, environment);
  const Architecture& arch = source.device.architecture;
  std::vector<BoundOption> options = assembler.assemble(bounds::cliff_options(arch, query));
  bounds::add_shared_options(assembler.assemble(bounds::shared_options(query, options)), options);
  Kernel& compiled = options[0].kernel;
  if (compiled.registers_per_thread != source.kernel.registers_per_thread) {
    notes.push_back(
        {NoteCode::ptx_assembled, Severity::warning,
         fmt::format("The file's own machine code has {} registers, but this ptxas gives "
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

std::vector<BoundOption> nearest_bounds(const KernelSource& source, const Query& query, std::size_t most, const Environment& environment) try {
  std::vector<BoundOption> options = bounds::cliff_options(source.device.architecture, query);
  options.erase(options.begin());
  const double blocks = block_occupancy(source.device.architecture, query).blocks_per_sm;
  std::ranges::stable_sort(options, {}, [&](const BoundOption& option) { return std::abs(std::log(*option.min_blocks / blocks / 1.01)); });
  options.resize(std::min(options.size(), 2 * most));
  std::vector<BoundOption> distinct;
  for (BoundOption& option : BoundAssembler(source, query, environment).assemble(std::move(options))) {
    const auto is_like = [&](const Kernel& other) { return other.registers_per_thread == option.kernel.registers_per_thread; };
    if (distinct.size() < most && !is_like(query.kernel) && std::ranges::none_of(distinct, is_like, &BoundOption::kernel)) {
      distinct.push_back(std::move(option));
    }
  }
  return distinct;
} catch (const InputError&) {
  return {};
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
    add_source_notes(source, found.notes);
    drop_settled_assumptions(query.code, true, found.notes);
    answer.results.push_back({source.device, std::move(found)});
  }
  return answer;
}

}  // namespace smfit

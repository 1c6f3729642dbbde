#include "ask/kernel_source.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "builds/profiled.hpp"
#include "kernels/compiled.hpp"
#include "kernels/names.hpp"
#include "model/advice.hpp"
#include "summary/analysis.hpp"
#include "support/text.hpp"

namespace smfit {
namespace {

void take_compiled_kernel(const PickedKernel& picked, const KernelOptions& options,
                          KernelSource& source) {
  const CompiledKernel& kernel = picked.compiled;
  source.image = picked.image;
  source.compiled = kernel;
  source.no_code = picked.no_code;
  source.kernel = source.base.kernel = to_kernel(kernel);
  source.notes.push_back(
      {NoteCode::kernel_read, Severity::info,
       fmt::format("Read {}{} from {}", inspect::kernel_label(kernel),
                   kernel.target ? " for " + to_string(*kernel.target) : "", kernel.file)});
  if (kernel.profile) {
    source.device = with_profiled_sms(source.device, *kernel.profile);
    add_other_gpu_note(*kernel.profile, source.device, source.notes);
    const Launch& launch = source.profiled.emplace(launch_of(kernel, &source.device.architecture));
    source.dynamic_shared.bytes = source.base.dynamic_shared_bytes = launch.dynamic_shared.bytes;
    source.notes.push_back(
        {NoteCode::profiled_launch, Severity::info,
         fmt::format("{} launch in the profile has block {}, grid {} and "
                     "{} of dynamic shared memory; options override those",
                     options.nth > 1 ? "This" : "Its main", text::dims(launch.block),
                     text::dims(*launch.grid), text::bytes(launch.dynamic_shared.bytes))});
  } else if (kernel.triton) {
    source.dynamic_shared.bytes = source.base.dynamic_shared_bytes =
        kernel.triton->dynamic_shared_bytes;
  } else if (!options.dynamic_shared) {
    source.notes.push_back(no_dynamic_shared_note());
  }
  add_compatibility_note(kernel, source.device.architecture, source.notes);
  std::ranges::copy_if(picked.notes, std::back_inserter(source.notes), [&](const Note& note) {
    return note.code != NoteCode::registers_not_given || !options.registers;
  });
  std::vector<std::string>& words = source.base.words;
  for (const Input& input : inputs_of(options)) {
    words.insert(words.end(), {"--from", input.path});
  }
  if (!options.pattern.empty()) {
    words.insert(words.end(), {"--kernel", options.pattern});
  }
  if (!options.arguments.empty()) {
    words.insert(words.end(), {"--args", arguments_text(options.arguments)});
  }
  if (options.nth) {
    words.insert(words.end(), {"--nth", std::to_string(*options.nth)});
  }
  for (const std::string& argument : options.nvcc_arguments) {
    words.push_back("--nvcc-arg=" + argument);
  }
}

void lay_options_over(const KernelOptions& options, Kernel& kernel) {
  kernel.registers_per_thread = options.registers.value_or(kernel.registers_per_thread);
  kernel.barriers = options.barriers.value_or(kernel.barriers);
  kernel.max_threads_per_block = options.max_threads.value_or(kernel.max_threads_per_block);
  kernel.static_shared_bytes = options.static_shared_bytes.value_or(kernel.static_shared_bytes);
  kernel.carveout_percent = options.carveout_percent.value_or(default_carveout);
  kernel.cache_preference = options.cache_preference.value_or(CachePreference::none);
  kernel.partitioned_caching = options.partitioned_caching.value_or(PartitionedCaching::off);
  kernel.shared_opt_in = !options.no_opt_in;
  kernel.architecture_specific |= options.architecture_specific;
  if (options.tensor_memory) {
    kernel.virtual_resources = tensor_memory_resources;
  }
}

}  // namespace

KernelCode code_of(const KernelSource& source, const KernelOptions& options) {
  KernelCode code;
  if (source.image.ptx) {
    code = read_code(*source.image.ptx, source.image.name);
  } else if (options.from && !is_triton(source.kernel)) {
    code.why_not_read =
        fmt::format("{}: name the .cu file, or a binary built with -arch={}, which embeds it",
                    source.compiled.profile && source.image.name.empty()
                        ? "No file has this kernel's code for this GPU"
                        : "The file has no PTX that this GPU can run",
                    to_string({source.device.architecture.compute_capability}));
  } else if (options.from) {
    code.why_not_read = "Triton chooses the block itself, so its PTX is not read";
  }
  return with_arguments(std::move(code), source, options);
}

KernelCode with_arguments(KernelCode code, const KernelSource& source,
                          const KernelOptions& options) {
  code.arguments = options.arguments;
  code.allocations.clear();
  const std::optional<ProfiledLaunch>& recorded = source.compiled.profile;
  if (!code.analysis || !code.arguments.empty() || !recorded || !recorded->arguments) {
    return code;
  }
  if (!std::ranges::equal(*recorded->arguments, code.analysis->program.parameters,
                          [](const auto& bytes, const ptx::Parameter& declared) {
                            return std::ssize(bytes) == declared.bytes;
                          })) {
    throw InputError(fmt::format(
        "the recorded arguments of {} do not suit its parameters in {}; record that build",
        inspect::kernel_label(source.compiled), source.image.file));
  }
  code.arguments.assign(recorded->arguments->begin(), recorded->arguments->end());
  code.allocations = recorded->allocations;
  return code;
}

std::vector<KernelSource> kernel_on_each_gpu(const GpuOptions& gpus, const KernelOptions& options,
                                             const Environment& environment, Picking picking) {
  std::vector<NamedGpu> named =
      named_gpus(or_profiled_gpu(gpus, options, environment), environment);
  if (options.carveout_percent && options.cache_preference) {
    throw InputError("--carveout and --cache-config set the same preference; give one of them");
  }
  if (!options.pattern.empty() && !options.from) {
    throw InputError("--kernel picks a kernel in a file; name the file with --from");
  }
  if (!options.from && !options.arguments.empty()) {
    throw InputError("--args needs the kernel's code; name its file with --from");
  }
  if (!options.nvcc_arguments.empty() &&
      std::ranges::none_of(inputs_of(options),
                           [](const Input& input) { return input.path.ends_with(".cu"); })) {
    throw InputError("--nvcc-arg needs a .cu file for --from");
  }
  std::vector<KernelSource> sources;
  const auto add = [&](const NamedGpu& gpu, const PickedKernel* picked) {
    KernelSource& source =
        sources.emplace_back(KernelSource{.device = gpu.device, .base = {gpu.arguments}});
    if (picked != nullptr) {
      take_compiled_kernel(*picked, options, source);
    }
    lay_options_over(options, source.kernel);
    source.kernel.architecture_specific |= gpu.architecture_specific;
    source.dynamic_shared = options.dynamic_shared.value_or(source.dynamic_shared);
  };
  if (options.from) {
    for (const PickedKernel& picked : pick_kernels(named, options, environment, picking)) {
      add(named[picked.gpu_index], &picked);
    }
  } else {
    for (const NamedGpu& gpu : named) {
      add(gpu, nullptr);
    }
  }
  return sources;
}

}  // namespace smfit

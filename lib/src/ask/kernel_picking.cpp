#include "ask/kernel_picking.hpp"

#include <algorithm>
#include <filesystem>
#include <functional>
#include <map>
#include <tuple>

#include <fmt/format.h>

#include "kernels/compiled.hpp"
#include "kernels/names.hpp"
#include "ptx/module.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace smfit {
namespace {

/// The same kernel can be in several objects of a build.
void drop_copies(std::vector<CompiledKernel>& kernels) {
  const auto without_origin = [](CompiledKernel kernel) {
    kernel.name = kernel.file = kernel.member = "";
    kernel.profile.reset();
    return kernel;
  };
  sort_by_time(kernels);  // so the main launch stays
  std::ranges::stable_sort(kernels, {}, &CompiledKernel::demangled);
  kernels.erase(std::ranges::unique(kernels, {}, without_origin).begin(), kernels.end());
}

std::string candidate_line(const CompiledKernel& kernel) {
  if (kernel.resources_unknown) {
    return inspect::kernel_label(kernel, true) + (kernel.profile ? "" : " (PTX)");
  }
  std::string line = fmt::format("{} ({}, {} registers", inspect::kernel_label(kernel, true),
                                 inspect::target_label(kernel), kernel.registers_per_thread);
  if (kernel.triton) {
    line += fmt::format(", num_warps={}", kernel.triton->num_warps);
    line +=
        kernel.triton->num_stages ? fmt::format(", num_stages={}", *kernel.triton->num_stages) : "";
  } else {
    line += ", in " + (kernel.member.empty() ? kernel.file : kernel.member);
  }
  return line + ")";
}

[[noreturn]] void refuse_ambiguous(const std::string& file, const std::string& pattern,
                                   const std::vector<CompiledKernel>& matches) {
  constexpr std::size_t most_listed = 20;
  std::string message = fmt::format("{}: {} {}; pick one with --kernel:", file,
                                    text::count(std::ssize(matches), "kernel"),
                                    pattern.empty() ? "are there" : "match '" + pattern + "'");
  for (const CompiledKernel& kernel :
       std::span(matches).first(std::min(matches.size(), most_listed))) {
    message += "\n  " + text::printable(candidate_line(kernel));
  }
  if (matches.size() > most_listed) {
    message +=
        fmt::format("\n  and {} more; `smfit inspect` lists them", matches.size() - most_listed);
  }
  throw InputError(message);
}

/// What one GPU found in the file.
struct Found {
  std::size_t gpu_index = 0;
  std::vector<CompiledKernel> kernels;
  std::vector<InputWarning> warnings;
  std::multimap<std::string, KernelImage> images;  ///< by name
  std::vector<Note> notes;
  ComputeCapability capability;
};

std::vector<Found> read_for_each(const std::vector<NamedGpu>& gpus, const KernelOptions& options,
                                 const Environment& environment, std::size_t most_images) {
  std::vector<CodeTarget> wanted;
  for (const NamedGpu& gpu : gpus) {
    const bool is_specific = gpu.architecture_specific || options.architecture_specific;
    wanted.push_back({gpu.device.architecture.compute_capability,
                      is_specific ? TargetSuffix::specific : TargetSuffix::none});
  }
  std::vector<Input> inputs = inputs_of(options);
  std::vector<Found> found(gpus.size());
  KernelFilter filter{.lists_ptx = true, .finds_launched_code = true};
  for (const CodeTarget used :
       compile_sources(inputs, wanted, options.nvcc_arguments, environment)) {
    const std::size_t gpu = filter.gpus.size();
    filter.gpus.push_back(used.compute_capability);
    found[gpu].gpu_index = gpu;
    found[gpu].capability = wanted[gpu].compute_capability;
    if (used != wanted[gpu]) {
      found[gpu].notes.push_back(
          {NoteCode::ptx_assembled, Severity::warning,
           stand_in_message(wanted[gpu].compute_capability, used.compute_capability)});
    }
  }
  if (!options.pattern.empty()) {
    filter.patterns = {options.pattern};
  }
  filter.image_sink = [&](const KernelImage& image) {
    auto& images = found.at(image.gpu_index).images;
    if (images.size() < most_images ||
        inspect::is_named({image.name, inspect::demangle(image.name)}, options.pattern)) {
      images.emplace(image.name, image);
    }
  };
  const auto keep = [&](const CompiledKernel& kernel, std::optional<std::size_t> gpu) {
    found.at(gpu.value()).kernels.push_back(kernel);
  };
  for (const InputWarning& warning : kernel_reader_of(environment)(inputs, filter, keep)) {
    for (std::size_t gpu = 0; gpu < found.size(); ++gpu) {
      if (warning.gpu_index.value_or(gpu) == gpu) {
        found[gpu].warnings.push_back(warning);
      }
    }
  }
  return found;
}

/// A pattern that is some kernel's whole name leaves out those that only contain it.
void keep_named(std::vector<CompiledKernel>& matches, const std::string& pattern) {
  const auto is_named = [&](const CompiledKernel& kernel) {
    return inspect::is_named(kernel, pattern);
  };
  if (!pattern.empty() && std::ranges::any_of(matches, is_named)) {
    std::erase_if(matches, std::not_fn(is_named));
  }
}

void keep_nth(std::vector<CompiledKernel>& matches, const std::string& pattern, int nth) {
  // "scale" also names ns::scale, which has its own count.
  if (std::ranges::count(matches, pattern, &CompiledKernel::name) > 0) {
    std::erase_if(matches, [&](const CompiledKernel& kernel) { return kernel.name != pattern; });
  }
  if (nth < 1 || nth > std::ssize(matches)) {
    throw InputError(fmt::format("--nth: {} is not among the {} that match", nth, matches.size()));
  }
  sort_by_time(matches);
  matches = {matches[static_cast<std::size_t>(nth - 1)]};
}

const CompiledKernel& only_match(Found& found, const KernelOptions& options) {
  const std::string file = display_name(options.from->path);
  const std::string& pattern = options.pattern;
  std::vector<CompiledKernel>& matches = found.kernels;
  const std::vector<InputWarning>& warnings = found.warnings;
  if (options.nth && !matches.empty()) {
    keep_nth(matches, pattern, *options.nth);
  }
  drop_copies(matches);
  if (matches.empty()) {
    const bool has_cause =
        !warnings.empty() && warnings[0].code != InputWarningCode::nothing_selected;
    throw InputError(fmt::format(
        "{}: no kernel{} for this GPU{}", file, pattern.empty() ? "" : " matches '" + pattern + "'",
        has_cause ? ": " + warnings[0].message : "; `smfit inspect` lists what is there"));
  }
  if (matches.size() > 1) {
    refuse_ambiguous(file, pattern, matches);
  }
  return matches[0];
}

/// Its own machine code, and PTX from there or else from any file that has a kernel of its name.
KernelImage image_of(const CompiledKernel& kernel, const Found& found) {
  const auto [first, last] = found.images.equal_range(kernel.name);
  const auto closeness = [&](const auto& entry) {
    const KernelImage& image = entry.second;
    return std::tuple(image.file == kernel.file,
                      image.registers_per_thread == kernel.registers_per_thread,
                      image.ptx != nullptr);
  };
  if (first == last) {
    return {};
  }
  KernelImage image = std::ranges::max_element(first, last, {}, closeness)->second;
  for (auto other = first; other != last && !image.ptx; ++other) {
    image.ptx = other->second.file != image.file ? other->second.ptx : nullptr;
  }
  return image;
}

std::int64_t declared_shared_bytes(const KernelImage& image) {
  std::int64_t bytes = 0;
  for (const ptx::Array& array :
       flatten_kernel(ptx::index_module(*image.ptx), image.name).shared_arrays) {
    bytes += array.bytes;
  }
  return bytes;
}

std::string file_name_of(const std::string& path) {
  return std::filesystem::path(path).filename().string();
}

/// Why the binary that a launch was recorded in, or a new build of it, cannot make that launch.
void explain_missing_code(const KernelOptions& options, const Found& found, PickedKernel& picked) {
  const std::string binary = file_name_of(picked.compiled.profile->module);
  const auto is_binary = [&](const std::string& path) { return file_name_of(path) == binary; };
  const auto own = std::ranges::find_if(found.warnings, [&](const InputWarning& warning) {
    return warning.code == InputWarningCode::no_code_for_gpu &&
           (binary.empty() || is_binary(warning.file));
  });
  if (own != found.warnings.end() && (!binary.empty() || found.images.empty())) {
    const std::string target = to_string({found.capability});
    picked.no_code = {
        ProblemCode::no_code_for_gpu,
        fmt::format("{} has no code for it that this GPU can load", own->file),
        fmt::format("Build it for {} too, with a CUDA toolkit that supports that", target),
        {CudaError::no_kernel_image}};
  } else if (!binary.empty() && std::ranges::any_of(inputs_of(options), is_binary, &Input::path)) {
    picked.notes.push_back(
        {NoteCode::kernel_missing, Severity::warning,
         fmt::format(
             "{} was recorded, but this build of {} has no such kernel. Record it again, or "
             "leave the kernel out with --except",
             inspect::kernel_label(picked.compiled), binary)});
  }
}

PickedKernel with_code(const CompiledKernel& kernel, const Found& found) {
  PickedKernel picked{found.gpu_index, kernel, image_of(kernel, found), found.notes};
  if (kernel.profile && kernel.profile->includes_static && picked.image.ptx) {
    try {
      split_shared_memory(picked.compiled, declared_shared_bytes(picked.image));
    } catch (const InputError& error) {
      picked.notes.push_back(
          {NoteCode::incomplete_input, Severity::info,
           fmt::format("All its shared memory counts as dynamic, as {}", error.what())});
    }
  }
  const auto add_note = [&](const InputWarning& warning) {
    picked.notes.push_back({NoteCode::incomplete_input, Severity::warning, warning_line(warning)});
  };
  if (const InputWarning* gap = first_gap(found.warnings)) {
    add_note(*gap);
  }
  for (const InputWarning& warning : found.warnings) {
    if (kernel.profile && (warning.code == InputWarningCode::summary_profile ||
                           (warning.code == InputWarningCode::skipped_file &&
                            warning.file == kernel.profile->module))) {
      add_note(warning);
    }
  }
  if (const int own = picked.image.registers_per_thread;
      own > 0 && kernel.profile &&
      kernel.profile->compute_capability.value_or(found.capability) != found.capability) {
    picked.compiled.registers_per_thread = own;  // this GPU runs other machine code
  } else if (own > 0 && own != kernel.registers_per_thread) {
    picked.notes.push_back({NoteCode::profiled_launch, Severity::warning,
                            fmt::format("It has {} registers in {}, but ran as another build, with "
                                        "{}. The figures are those of the run",
                                        own, picked.image.file, kernel.registers_per_thread)});
  }
  if (kernel.resources_unknown && !picked.image.ptx) {
    picked.notes.push_back({NoteCode::registers_not_given, Severity::warning,
                            "The input has no registers for it. Name the program with another "
                            "--from, or give --regs"});
  }
  return picked;
}

/// A log stays beside PTX that has since been built again, and then tells of other code.
void drop_stale_log(PickedKernel& picked, const std::string& difference) {
  picked.notes.push_back({NoteCode::other_build, Severity::warning,
                          fmt::format("{} is of another build than {}, and is left out: {}",
                                      picked.compiled.file, picked.image.file, difference)});
  picked.compiled.file = picked.image.file;
  picked.compiled.registers_per_thread = 0;
  picked.compiled.resources_unknown = true;
}

/// For a kernel that has only PTX. What a profile gave is kept, as is a log's if it fits the PTX.
void assemble(const NamedGpu& gpu, const Environment& environment, PickedKernel& picked) {
  const ptx::Module module = ptx::index_module(*picked.image.ptx);
  const CodeTarget target = assembly_target(gpu.device, module.target);
  const CompiledKernel& known = picked.compiled;
  // A cubin is the code that runs, though another ptxas may give its PTX other registers.
  const bool is_logged = known.spill_store_bytes && !known.profile && !known.triton;
  try {
    const std::string& name = picked.image.name;
    Assembly assembly =
        assemble_modules({isolate_kernel(module, name, {})}, name, target, environment).at(0);
    const ComputeCapability used = assembly.kernel.target.value_or(target).compute_capability;
    const bool is_own_target = used == target.compute_capability;
    picked.image.machine_code = is_own_target ? assembly.cubin : nullptr;
    if (is_logged && known.target == assembly.kernel.target &&
        (known.registers_per_thread != assembly.kernel.registers_per_thread ||
         known.static_shared_bytes != assembly.kernel.static_shared_bytes)) {
      drop_stale_log(
          picked,
          fmt::format("it has {} and {} of shared memory, and the PTX assembles to {} and {}. If "
                      "only compiler options differ, give --regs",
                      text::count(known.registers_per_thread, "register"),
                      text::bytes(known.static_shared_bytes), assembly.kernel.registers_per_thread,
                      text::bytes(assembly.kernel.static_shared_bytes)));
    }
    if (!known.resources_unknown) {
      return;
    }
    assembly.kernel.file = picked.image.file;
    assembly.kernel.profile = picked.compiled.profile;
    picked.compiled = std::move(assembly.kernel);
    picked.notes.push_back(
        {NoteCode::ptx_assembled, is_own_target ? Severity::info : Severity::warning,
         is_own_target ? fmt::format("The file has only PTX for this GPU, so ptxas assembled it "
                                     "for {}. The driver's own compiler may use other registers",
                                     to_string(target))
                       : stand_in_message(target.compute_capability, used)});
  } catch (const InputError& error) {
    std::int64_t declared_bytes = 0;
    try {
      declared_bytes =
          is_logged || known.resources_unknown ? declared_shared_bytes(picked.image) : 0;
    } catch (const InputError& cause) {
      if (known.resources_unknown) {
        throw InputError(fmt::format("{}: its PTX cannot be read, as {}; and {}", picked.image.file,
                                     cause.what(), error.what()));
      }
    }
    if (is_logged && declared_bytes > known.static_shared_bytes) {
      drop_stale_log(
          picked, fmt::format("it has {} of shared memory, and the PTX {}",
                              text::bytes(known.static_shared_bytes), text::bytes(declared_bytes)));
    }
    if (!known.resources_unknown) {
      return;
    }
    picked.compiled.static_shared_bytes = declared_bytes;
    picked.notes.push_back({NoteCode::registers_not_given, Severity::warning,
                            fmt::format("The file has only PTX for this GPU, whose registers are "
                                        "not allocated yet, and {:.300}. Give them with --regs",
                                        text::replaced(error.what(), "\n", " "))});
  }
}

void add_launches(Found& found, const KernelOptions& options, std::vector<PickedKernel>& picks) {
  std::erase_if(found.kernels, std::not_fn(has_profiled_shape));
  sort_by_time(found.kernels);
  for (const CompiledKernel& kernel : found.kernels) {
    if (PickedKernel& picked = picks.emplace_back(with_code(kernel, found));
        picked.image.name.empty()) {
      explain_missing_code(options, found, picked);
    }
  }
}

}  // namespace

void sort_by_time(std::vector<CompiledKernel>& kernels) {
  std::ranges::stable_sort(kernels, std::greater{}, [](const CompiledKernel& kernel) {
    const std::optional<ProfiledLaunch>& launch = kernel.profile;
    return launch ? std::tuple(launch->detail, launch->time_us.value_or(-1), launch->launches)
                  : std::tuple(ProfileDetail::totals, -1.0, std::int64_t{-1});
  });
}

std::vector<PickedKernel> pick_kernels(const std::vector<NamedGpu>& gpus,
                                       const KernelOptions& options, const Environment& environment,
                                       Picking picking) {
  // Past so many, only a kernel named outright can still be picked as the one.
  const std::size_t most_images = picking == Picking::one_kernel ? 64 : SIZE_MAX;
  std::vector<PickedKernel> picks;
  for (Found& found : read_for_each(gpus, options, environment, most_images)) {
    keep_named(found.kernels, options.pattern);
    if (picking == Picking::every_launch &&
        std::ranges::any_of(found.kernels, has_profiled_shape)) {
      add_launches(found, options, picks);
      continue;
    }
    PickedKernel& picked = picks.emplace_back(with_code(only_match(found, options), found));
    if (picked.image.ptx && !picked.image.machine_code) {
      assemble(gpus[found.gpu_index], environment, picked);
    }
    if (!has_profiled_shape(picked.compiled)) {
      picked.compiled.profile.reset();
    }
  }
  return picks;
}

}  // namespace smfit

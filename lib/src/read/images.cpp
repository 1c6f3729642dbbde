#include "read/images.hpp"

#include <algorithm>

#include <smfit/core/arithmetic.hpp>
#include <smfit/error.hpp>

#include "kernels/names.hpp"
#include "kernels/target.hpp"
#include "ptx/module.hpp"

namespace smfit::inspect {
namespace {

/// What the PTX itself says of a kernel's launch.
void add_declared(const ptx::Function& function, CompiledKernel& kernel) {
  const auto stated = [&](std::string_view name) {
    return function.directives.contains(name) ? std::optional(function.directives.at(name))
                                              : std::nullopt;
  };
  const auto count = [](const Dim3& extents) {
    return static_cast<int>(std::min<std::int64_t>(volume(extents), INT32_MAX));
  };
  kernel.required_block = stated(".reqntid");
  kernel.required_cluster = stated(".reqnctapercluster");
  kernel.grid_counts_clusters =
      stated(".blocksareclusters") && kernel.required_cluster.value_or(Dim3{}) != Dim3{};
  if (const auto bound = stated(".maxntid")) {
    kernel.max_threads_per_block = count(*bound);
  }
  if (const auto bound = stated(".maxclusterrank")) {
    kernel.max_cluster_blocks = count(*bound);
  }
}

}  // namespace

std::string ptx_text(std::string_view file) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  return std::string(file.substr(file.starts_with(byte_order_mark) ? byte_order_mark.size() : 0));
}

ImageFinder::Shared ImageFinder::ptx_for(const Module& module, ComputeCapability gpu) {
  const CodeImage* newest = nullptr;
  for (const CodeImage& image : module.images) {
    if (image.kind == CodeKind::ptx && ptx_runs_on(image.target, gpu) &&
        (newest == nullptr ||
         !(image.target.compute_capability < newest->target.compute_capability))) {
      newest = &image;
    }
  }
  if (newest == nullptr) {
    return given_ptx_;
  }
  const std::string_view text = unpacker_.unpack(*newest);
  return std::make_shared<std::string>(text.substr(0, text.find('\0')));
}

ImageFinder::Shared ImageFinder::relocatable_ptx_for(const std::string& kernel,
                                                     ComputeCapability gpu) {
  const auto [entry, is_new] = relocatable_ptx_.try_emplace(gpu);
  std::map<std::string, Shared>& by_kernel = entry->second;
  for (const Module& module : is_new ? find_relocatable_modules(data_) : std::vector<Module>()) {
    const Shared ptx = ptx_for(module, gpu);
    const ptx::Module indexed = ptx ? ptx::index_module(*ptx) : ptx::Module{};
    for (const auto& [name, function] : indexed.functions) {
      if (function.is_kernel &&
          matches_any({std::string(name), demangle(name)}, filter_.patterns)) {
        by_kernel.emplace(name, ptx);
      }
    }
  }
  const auto found = by_kernel.find(kernel);
  return found == by_kernel.end() ? nullptr : found->second;
}

void ImageFinder::add_compiled(const Module& module, const std::vector<CompiledKernel>& kernels,
                               const LoadingGpus& loaders) {
  if (!filter_.image_sink || kernels.empty()) {
    return;
  }
  const Shared machine_code = std::make_shared<std::string>(
      module.lone_cubin ? unpacker_.unpack(module.images[0]) : module.data);
  for (const std::optional<std::size_t> gpu : loaders) {
    const ComputeCapability capability =
        gpu ? filter_.gpus[*gpu] : kernels[0].target.value_or(CodeTarget{}).compute_capability;
    const Shared ptx = ptx_for(module, capability);
    for (const CompiledKernel& kernel : kernels) {
      filter_.image_sink({kernel.name, file_, gpu.value_or(0), machine_code,
                          ptx ? ptx : relocatable_ptx_for(kernel.name, capability),
                          kernel.registers_per_thread, !ptx || kernel.provisional});
    }
  }
}

void ImageFinder::add_entries(const Shared& ptx, std::optional<std::size_t> gpu,
                              const KernelSink& sink) {
  const ptx::Module indexed = ptx::index_module(*ptx);
  for (const auto& [name, function] : indexed.functions) {
    CompiledKernel kernel{std::string(name), demangle(name), file_};
    if (!function.is_kernel || !matches_any(kernel, filter_.patterns)) {
      continue;
    }
    if (filter_.image_sink) {
      filter_.image_sink({kernel.name, file_, gpu.value_or(0), nullptr, ptx});
    }
    if (filter_.lists_ptx) {
      kernel.resources_unknown = true;
      add_declared(function, kernel);
      sink(kernel, gpu);
    }
  }
}

void ImageFinder::add_uncompiled(const Module& module, const KernelSink& sink) {
  for (std::size_t gpu = 0; filter_.image_sink && gpu < filter_.gpus.size(); ++gpu) {
    const bool is_compiled = std::ranges::any_of(module.images, [&](const CodeImage& image) {
      return image.kind == CodeKind::cubin && cubin_runs_on(image.target, filter_.gpus[gpu]);
    });
    if (const Shared ptx = is_compiled ? nullptr : ptx_for(module, filter_.gpus[gpu])) {
      add_entries(ptx, gpu, sink);
    }
  }
}

void ImageFinder::add_ptx_file(const KernelSink& sink) {
  if (!filter_.image_sink && !filter_.lists_ptx) {
    return;
  }
  const Shared ptx = std::make_shared<std::string>(ptx_text(data_));
  const std::string_view named = ptx::index_module(*ptx).target;
  const std::optional<CodeTarget> target = try_parse_target(named);
  if (!target) {
    throw InputError("as PTX it names no .target; it must be ASCII or UTF-8");
  }
  if (filter_.gpus.empty()) {
    add_entries(ptx, std::nullopt, sink);
  }
  for (std::size_t gpu = 0; gpu < filter_.gpus.size(); ++gpu) {
    if (!ptx_runs_on(*target, filter_.gpus[gpu])) {
      throw InputError("this PTX is for " + to_string(*target) + ", which " +
                       to_string({filter_.gpus[gpu]}) + " cannot run");
    }
    add_entries(ptx, gpu, sink);
  }
}

}  // namespace smfit::inspect

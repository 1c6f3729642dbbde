#include "read/binary.hpp"

#include <mutex>

#include <smfit/core.hpp>

#include "kernels/names.hpp"
#include "ptx/module.hpp"
#include "ptx/stack.hpp"
#include "read/bytes.hpp"
#include "read/cubin.hpp"
#include "read/unpacker.hpp"
#include "support/in_order.hpp"
#include "support/text.hpp"

namespace smfit::inspect {
namespace {

struct CubinJob {
  const Module* module = nullptr;
  const CodeImage* image = nullptr;
  LoadingGpus loaders;  ///< not known yet for a lone cubin
};

/// What a module's PTX shows, and its cubins do not. Whichever of them comes first has it read.
class PtxFacts {
 public:
  void add_to(CompiledKernel& kernel, const Module& module, Unpacker& unpacker) {
    const std::lock_guard lock(mutex_);
    const auto ptx = std::ranges::find(module.images, CodeKind::ptx, &CodeImage::kind);
    if (!std::exchange(is_read_, true) && ptx != module.images.end()) {
      located("its PTX", [&] {
        const std::string_view text = unpacker.unpack(*ptx);
        read(text.substr(0, text.find('\0')), ptx->target);
      });
    }
    if (unbounded_stacks_.contains(kernel.name)) {
      kernel.stack_unknown = true;
      kernel.stack_bytes.reset();
    }
    // Other targets may have been compiled with other bounds.
    kernel.bound_ignored = kernel.target == target_ && ignored_bounds_.contains(kernel.name);
  }

 private:
  void read(std::string_view text, CodeTarget target) {
    unbounded_stacks_ = ptx::kernels_with_unbounded_stack(text);
    target_ = target;
    const Architecture arch =
        architecture(target.compute_capability.major, target.compute_capability.minor);
    if (!is_known(arch) || !text::contains(text, ".minnctapersm")) {
      return;
    }
    for (const auto& [name, function] : ptx::index_module(text).functions) {
      const auto blocks = function.directives.find(".minnctapersm");
      const auto block = function.directives.find(".maxntid");
      if (blocks == function.directives.end() || block == function.directives.end()) {
        continue;
      }
      const std::int64_t warps =
          std::max<std::int64_t>(detail::divide_up(volume(block->second), warp_size), 1);
      if (blocks->second.x >
          std::min<std::int64_t>(arch.max_blocks_per_sm, arch.max_warps_per_sm / warps)) {
        ignored_bounds_.emplace(name);
      }
    }
  }

  std::mutex mutex_;
  bool is_read_ = false;
  CodeTarget target_;
  std::set<std::string> unbounded_stacks_;
  std::set<std::string> ignored_bounds_;
};

std::vector<CubinJob> plan_jobs(std::span<const Module> modules, CodeSelector& selector) {
  std::vector<CubinJob> jobs;
  for (const Module& module : modules) {
    if (module.lone_cubin && selector.may_select(module.images[0].target.compute_capability)) {
      jobs.push_back({&module, module.images.data(), {}});
      continue;
    }
    std::vector<LoadingGpus> loaders = selector.select(module.images);
    for (std::size_t i = 0; i < loaders.size(); ++i) {
      if (!loaders[i].empty()) {
        jobs.push_back({&module, &module.images[i], std::move(loaders[i])});
      }
    }
  }
  return jobs;
}

Cubin unpack_and_parse(Unpacker& unpacker, const CubinJob& job) {
  const Module& module = *job.module;
  const CodeTarget listed = job.image->target;
  const std::string place =
      fmt::format("{}the {} cubin", module.member.empty() ? "" : "member " + module.member + ": ",
                  to_string(listed));
  Cubin cubin =
      located(place, [&] { return parse_cubin(unpacker.unpack(*job.image), module.shipped); });
  if (!module.lone_cubin) {
    if (cubin.target.compute_capability != listed.compute_capability) {
      throw InputError(fmt::format("{}: damaged: it holds {}", place, to_string(cubin.target)));
    }
    // Older fat binaries do not record the suffix.
    cubin.target.suffix = std::max(cubin.target.suffix, listed.suffix);
  }
  return cubin;
}

}  // namespace

std::vector<InputWarning> read_modules(std::span<const Module> modules, const KernelFilter& filter,
                                       const CubinSink& sink) {
  CodeSelector selector(filter, "module");
  std::vector<CubinJob> jobs = plan_jobs(modules, selector);

  const std::size_t skipped_count = std::erase_if(jobs, [&](const CubinJob& job) {
    return filter.skip_bare_frames && job.module->lone_cubin &&
           job.image->compression != Compression::none;
  });

  std::vector<PtxFacts> facts(modules.size());
  const auto produce = [&](Unpacker& unpacker, std::size_t index) {
    Cubin cubin = unpack_and_parse(unpacker, jobs[index]);
    for (CompiledKernel& kernel : cubin.kernels) {
      kernel.demangled = demangle(kernel.name);
      kernel.member = jobs[index].module->member;
      kernel.target = cubin.target;
    }
    std::erase_if(cubin.kernels, [&](const CompiledKernel& kernel) {
      return !matches_any(kernel, filter.patterns);
    });
    const Module& module = *jobs[index].module;
    for (CompiledKernel& kernel : cubin.kernels) {
      facts[static_cast<std::size_t>(&module - modules.data())].add_to(kernel, module, unpacker);
    }
    return cubin;
  };
  const auto consume = [&](std::size_t index, Cubin cubin) {
    CubinJob& job = jobs[index];
    if (job.module->lone_cubin) {
      const CodeImage parsed{CodeKind::cubin, cubin.target};
      job.loaders = selector.select({&parsed, 1})[0];
    }
    if (!job.loaders.empty()) {
      sink(*job.module, cubin.kernels, job.loaders);
    }
  };
  // Each worker holds its largest cubin, and this thread cannot keep up with more of them.
  constexpr std::size_t most_workers = 4;
  run_in_order<Unpacker>(jobs.size(), produce, consume, most_workers);

  std::vector<InputWarning> warnings = selector.warnings();
  if (skipped_count > 0) {
    warnings.push_back(
        {InputWarningCode::skipped_frames,
         {},
         fmt::format(
             "left out {} in bare zstd frames, outside any fat binary; --deep reads those too",
             text::count(static_cast<std::int64_t>(skipped_count), "cubin")),
         {}});
  }
  return warnings;
}

}  // namespace smfit::inspect

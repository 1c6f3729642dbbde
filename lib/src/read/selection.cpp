#include "read/selection.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "kernels/target.hpp"
#include "support/text.hpp"

namespace smfit::inspect {

namespace {

const char* kind_suffix(CodeKind kind) {
  switch (kind) {
    case CodeKind::cubin: return "";
    case CodeKind::ptx: return "'s PTX";
    case CodeKind::lto_ir: return " as LTO-IR";
    case CodeKind::other: return " in a form that smfit does not know";
  }
  return "";
}

}  // namespace

CodeSelector::CodeSelector(const KernelFilter& filter, std::string unit)
    : filter_(filter),
      unit_(std::move(unit)),
      gaps_(std::max<std::size_t>(filter.gpus.size(), 1)) {}

void CodeSelector::PassedOver::add(std::span<const CodeImage> images) {
  ++count;
  for (const CodeImage& image : images) {
    offered.emplace(image.kind, image.target.compute_capability, image.target.suffix);
  }
}

LoadingGpus CodeSelector::everyone() const {
  LoadingGpus loaders(gaps_.size());
  for (std::size_t gpu = 0; gpu < filter_.gpus.size(); ++gpu) {
    loaders[gpu] = gpu;
  }
  return loaders;
}

std::vector<LoadingGpus> CodeSelector::select(std::span<const CodeImage> images) {
  std::vector<LoadingGpus> loaders(images.size());
  std::vector<CodeImage> wanted;
  std::vector<CodeTarget> cubins;
  for (const CodeImage& image : images) {
    if (is_selected(image.target, filter_.targets)) {
      wanted.push_back(image);
      if (image.kind == CodeKind::cubin) {
        cubins.push_back(image.target);
      }
    }
  }
  if (wanted.empty()) {
    return loaders;
  }
  ++unit_count_;

  for (const std::optional<std::size_t> gpu : everyone()) {
    const std::optional<CodeTarget> loaded =
        gpu ? loaded_target(cubins, filter_.gpus[*gpu]) : std::nullopt;
    for (std::size_t i = 0; i < images.size(); ++i) {
      const CodeTarget target = images[i].target;
      if (images[i].kind == CodeKind::cubin &&
          (gpu ? target == loaded : is_selected(target, filter_.targets))) {
        loaders[i].push_back(gpu);
      }
    }
    if (gpu ? !loaded : cubins.empty()) {
      const bool compilable = !gpu || std::ranges::any_of(wanted, [&](const CodeImage& image) {
        return image.kind != CodeKind::cubin && ptx_runs_on(image.target, filter_.gpus[*gpu]);
      });
      Gaps& gaps = gaps_[gpu.value_or(0)];
      (compilable ? gaps.not_compiled : gaps.not_loadable).add(wanted);
    }
  }
  return loaders;
}

bool CodeSelector::may_select(ComputeCapability compiled_for) const {
  const auto is_asked_for = [&](CodeTarget target) {
    return target.compute_capability == compiled_for;
  };
  const auto runs_it = [&](ComputeCapability gpu) { return cubin_runs_on({compiled_for}, gpu); };
  return (filter_.targets.empty() || std::ranges::any_of(filter_.targets, is_asked_for)) &&
         (filter_.gpus.empty() || std::ranges::any_of(filter_.gpus, runs_it));
}

std::string CodeSelector::describe(const PassedOver& passed_over) const {
  std::vector<std::string> offered;
  offered.reserve(passed_over.offered.size());
  for (const auto& [kind, capability, suffix] : passed_over.offered) {
    offered.push_back(to_string({capability, suffix}) + kind_suffix(kind));
  }
  const std::string subject =
      passed_over.count == unit_count_
          ? "it has"
          : fmt::format("{} of {} {}", text::number(passed_over.count),
                        text::count(unit_count_, unit_), passed_over.count == 1 ? "has" : "have");
  return fmt::format("{} only {}", subject, text::list(offered, "and"));
}

std::vector<InputWarning> CodeSelector::warnings() const {
  std::vector<InputWarning> warnings;
  for (const std::optional<std::size_t> gpu : everyone()) {
    const Gaps& gaps = gaps_[gpu.value_or(0)];
    const std::string target = gpu ? to_string({filter_.gpus[*gpu]}) : "sm_XY";
    if (gaps.not_compiled.count > 0) {
      const std::string message = fmt::format(
          "{}. Registers are allocated only when {}; build with -arch={} to see them",
          describe(gaps.not_compiled),
          gpu ? "the driver or linker compiles that for " + target : "that is compiled or linked",
          target);
      warnings.push_back({InputWarningCode::no_machine_code, {}, message, gpu});
    }
    if (gaps.not_loadable.count > 0) {
      // A library may well keep some of its modules for other GPUs alone.
      const std::string capability = text::capability(filter_.gpus[*gpu]);
      const std::string message =
          gaps.not_loadable.count == unit_count_
              ? fmt::format("no code for compute capability {}: {}; add -arch={}", capability,
                            describe(gaps.not_loadable), target)
              : fmt::format("{}, which compute capability {} cannot load",
                            describe(gaps.not_loadable), capability);
      warnings.push_back({InputWarningCode::no_code_for_gpu, {}, message, gpu});
    }
  }
  return warnings;
}

}  // namespace smfit::inspect

#include "tune/instances.hpp"

#include "kernels/names.hpp"
#include "model/check/same_rules.hpp"

namespace smfit::tuning {
namespace {

bool is_proved_for(const Offer& offer, const KernelImage& image) {
  const LaunchRule& rule = offer.rule;
  if (offer.change().bound || !image.ptx ||
      !std::ranges::all_of(rule.ranges, &GridRange::is_proved)) {
    return false;
  }
  const KernelCode code = read_code(*image.ptx, image.name);
  return code.analysis && std::ranges::all_of(rule.ranges, [&](const GridRange& range) {
           const LaunchShape shape = rule.reshaping({rule.reshaping.old_block, range.most});
           return checking::threads_agree(code.analysis->shape_use,
                                          {rule.reshaping.old_block, range.most},
                                          {shape.block, shape.grid});
         });
}

}  // namespace

std::string template_of(std::string_view demangled) {
  const std::string_view name = inspect::without_signature(demangled);
  return std::string(name.substr(0, name.find('<') == std::string_view::npos ? 0 : name.find('<')));
}

std::int64_t count_unchecked_instances(const Offer& offer,
                                       std::span<const ProgramKernel> launched) {
  std::set<std::pair<std::string, std::string>> families;
  std::set<std::string> unchecked;
  for (const ProgramKernel* const kernel : offer.plan->kernels) {
    const std::string family = template_of(kernel->compiled().demangled);
    const ProfiledLaunch& launch = kernel->launches[0].launch();
    if (family.empty() || !families.emplace(family, launch.module).second) {
      continue;
    }
    KernelFilter filter{
        .patterns = {family}, .gpus = {launch.compute_capability.value()}, .lists_ptx = true};
    filter.image_sink = [&](const KernelImage& image) {
      const auto is_it = [&](const ProgramKernel& one) {
        return one.compiled().name == image.name;
      };
      if (template_of(inspect::demangle(image.name)) == family &&
          std::ranges::none_of(launched, is_it) && !is_proved_for(offer, image)) {
        unchecked.insert(image.name);
      }
    };
    try {
      static_cast<void>(read_kernels({launch.module}, filter,
                                     [](const CompiledKernel& /*kernel*/, auto /*gpu*/) {}));
    } catch (const InputError&) {
      unchecked.insert(family);
    }
  }
  return std::ssize(unchecked);
}

}  // namespace smfit::tuning

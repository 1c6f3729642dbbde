#include "read/listing.hpp"

#include <map>
#include <tuple>

#include "kernels/names.hpp"
#include "read/selection.hpp"

namespace smfit::inspect {
namespace {

std::vector<LoadingGpus> gpus_loading_each(const std::vector<ListedKernel>& kernels,
                                           const KernelFilter& filter, CodeSelector& selector) {
  std::vector<LoadingGpus> loaders(kernels.size());
  using Identity = std::tuple<std::string_view, std::string_view, std::string_view>;
  std::map<Identity, std::vector<std::size_t>> compilations;
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    const CompiledKernel& kernel = kernels[i].kernel;
    if (!matches_any(kernel, filter.patterns)) {
      continue;
    }
    if (kernel.target && !kernel.profile) {
      compilations[{kernel.file, kernel.member, kernel.name}].push_back(i);
    } else {
      loaders[i] = selector.everyone();
    }
  }
  for (const auto& [identity, indices] : compilations) {
    std::vector<CodeImage> cubins;
    for (const std::size_t index : indices) {
      cubins.push_back({CodeKind::cubin, *kernels[index].kernel.target});
    }
    std::vector<LoadingGpus> selected = selector.select(cubins);
    for (std::size_t i = 0; i < indices.size(); ++i) {
      loaders[indices[i]] = std::move(selected[i]);
    }
  }
  return loaders;
}

}  // namespace

std::vector<InputWarning> deliver(Listing listing, const KernelFilter& filter,
                                  const KernelSink& sink) {
  for (ListedKernel& listed : listing.kernels) {
    listed.kernel.demangled = demangle(listed.kernel.name);
    if (!listed.kernel.target && !listed.kernel.profile && filter.targets.size() == 1) {
      listed.kernel.target = filter.targets[0];
    }
  }
  CodeSelector selector(filter, "kernel");
  const std::vector<LoadingGpus> loaders = gpus_loading_each(listing.kernels, filter, selector);

  for (std::size_t i = 0; i < loaders.size(); ++i) {
    CompiledKernel& kernel = listing.kernels[i].kernel;
    const std::int64_t listed_bytes = kernel.static_shared_bytes;
    for (const std::optional<std::size_t> gpu : loaders[i]) {
      if (listing.kernels[i].without_reserve != nullptr && (kernel.target || gpu)) {
        kernel.static_shared_bytes = listing.kernels[i].without_reserve(
            listed_bytes, kernel.target ? kernel.target->compute_capability : filter.gpus[*gpu]);
      }
      sink(kernel, gpu);
    }
  }
  for (InputWarning& warning : selector.warnings()) {
    listing.warnings.push_back(std::move(warning));
  }
  return std::move(listing.warnings);
}

}  // namespace smfit::inspect

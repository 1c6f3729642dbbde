// Kernels' code, for KernelFilter::image_sink.
#pragma once

#include <map>

#include "read/selection.hpp"
#include "read/unpacker.hpp"

namespace smfit::inspect {

class ImageFinder {
 public:
  /// `data` is the whole file. `given_ptx` stands in for that of a module which has none.
  ImageFinder(const KernelFilter& filter, std::string file, std::string_view data,
              const std::optional<std::string>& given_ptx = {})
      : filter_(filter),
        file_(std::move(file)),
        data_(data),
        given_ptx_(given_ptx ? std::make_shared<std::string>(*given_ptx) : nullptr) {}

  /// For kernels whose machine code was read from the module.
  void add_compiled(const Module& module, const std::vector<CompiledKernel>& kernels,
                    const LoadingGpus& loaders);
  /// For each GPU that has no machine code in the module, the kernels of its PTX.
  void add_uncompiled(const Module& module, const KernelSink& sink);
  /// For a file of PTX.
  void add_ptx_file(const KernelSink& sink);

 private:
  using Shared = std::shared_ptr<const std::string>;

  [[nodiscard]] Shared ptx_for(const Module& module, ComputeCapability gpu);
  [[nodiscard]] Shared relocatable_ptx_for(const std::string& kernel, ComputeCapability gpu);
  void add_entries(const Shared& ptx, std::optional<std::size_t> gpu, const KernelSink& sink);

  const KernelFilter& filter_;
  std::string file_;
  std::string_view data_;
  Shared given_ptx_;
  /// By GPU, and then by kernel.
  std::map<ComputeCapability, std::map<std::string, Shared>> relocatable_ptx_;
  Unpacker unpacker_;
};

/// The text without the mark that Windows editors put first, which ptxas refuses.
[[nodiscard]] std::string ptx_text(std::string_view file);

}  // namespace smfit::inspect

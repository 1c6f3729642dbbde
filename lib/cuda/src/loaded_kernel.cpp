#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <map>
#include <random>

#include <fmt/format.h>

#include <smfit/cuda/adapters.hpp>
#include <smfit/cuda/loaded_kernel.hpp>
#include <smfit/cuda/stopwatch.hpp>

#include "libraries.hpp"
#include "summary/analysis.hpp"
#include "summary/stores.hpp"
#include "support/text.hpp"
#include "timing.hpp"
#include "trials.hpp"

namespace smfit::cuda {
using smfit::detail::check_cuda;

/// On both sides of a buffer, for a stencil that reads past its edges.
constexpr std::size_t margin_bytes = 1 << 20;

struct DeviceMemory {
  std::shared_ptr<std::byte> allocation;
  Buffer described;

  [[nodiscard]] std::size_t whole_bytes() const {
    return static_cast<std::size_t>(described.bytes) + 2 * margin_bytes;
  }
  [[nodiscard]] std::byte* at(std::size_t offset) const { return allocation.get() + offset; }
};

namespace {

void fill(const DeviceMemory& memory, const std::vector<float>& pattern) {
  const std::size_t bytes = memory.whole_bytes();
  if (memory.described.holds_zeros) {
    check_cuda(cudaMemset(memory.at(0), 0, bytes), "cudaMemset");
    return;
  }
  std::size_t filled = std::min(bytes, pattern.size() * sizeof(float));
  check_cuda(cudaMemcpy(memory.at(0), pattern.data(), filled, cudaMemcpyHostToDevice),
             "cudaMemcpy");
  for (; filled < bytes; filled *= 2) {
    check_cuda(cudaMemcpy(memory.at(filled), memory.at(0), std::min(filled, bytes - filled),
                          cudaMemcpyDeviceToDevice),
               "cudaMemcpy");
  }
}

void blame_fault_on(const Launch& launch) {
  // Only a kernel's own fault lasts.
  if (const cudaError_t fault = cudaDeviceSynchronize(); fault != cudaSuccess) {
    throw InputError(
        fmt::format("the kernel faulted at block {}, grid {}: {} ({}). Check --args, and give a "
                    "pointer a size, such as 1GiB, if it needs more",
                    text::dims(launch.block), text::dims(*launch.grid), cudaGetErrorString(fault),
                    cudaGetErrorName(fault)));
  }
}

std::vector<float> random_fractions() {
  constexpr std::size_t prime_count = 4'000'037;  // so that no row or power of two repeats it
  std::minstd_rand engine;
  std::vector<float> values(prime_count);
  std::ranges::generate(values, [&] { return static_cast<float>(engine() >> 7) / (1 << 24); });
  return values;
}

}  // namespace

struct LoadedKernel::State {
  std::string name;
  std::shared_ptr<const ptx::Analysis> analysis;
  std::map<std::shared_ptr<const std::string>, Library> libraries;
  const void* kernel = nullptr;
  std::vector<DeviceMemory> memories;
  std::vector<std::vector<std::byte>> values;
  std::vector<void*> arguments;
  std::vector<float> pattern = random_fractions();
  smfit::detail::Stopwatch stopwatch;

  void add_buffer(const Buffer& buffer) {
    DeviceMemory& memory = memories.emplace_back();
    memory.described = buffer;
    memory.allocation = allocate_on_gpu(memory.whole_bytes());
    if (!memory.allocation) {
      throw InputError(fmt::format("the GPU has no room for argument {}, a buffer of {}",
                                   values.size() + 1, text::bytes(buffer.bytes)));
    }
    const auto pointer =
        std::bit_cast<std::array<std::byte, sizeof(void*)>>(memory.at(margin_bytes));
    values.emplace_back(pointer.begin(), pointer.end());
  }

  cudaError_t launch_on(cudaStream_t stream, const Launch& launch) {
    std::vector<cudaLaunchAttribute> attributes;
    if (launch.cluster) {
      const dim3 cluster = to_dim3(*launch.cluster);
      attributes.push_back({cudaLaunchAttributeClusterDimension});
      attributes.back().val.clusterDim = {cluster.x, cluster.y, cluster.z};
    }
    if (launch.cooperative) {
      attributes.push_back({cudaLaunchAttributeCooperative});
      attributes.back().val.cooperative = 1;
    }
    const auto shared_bytes =
        static_cast<std::size_t>(total_bytes(launch.dynamic_shared, volume(launch.block)));
    const cudaLaunchConfig_t config{to_dim3(launch.grid.value()),
                                    to_dim3(launch.block),
                                    shared_bytes,
                                    stream,
                                    attributes.data(),
                                    static_cast<unsigned>(attributes.size())};
    return cudaLaunchKernelExC(&config, kernel, arguments.data());
  }

  void enqueue(const Launch& launch, cudaStream_t stream) {
    check_cuda(launch_on(stream, launch), "the launch");
  }
};

LoadedKernel::LoadedKernel(const LoadableKernel& kernel) : state_(std::make_unique<State>()) {
  state_->name = kernel.name;
  state_->analysis = kernel.analysis;
  use_image(kernel.image);
  for (const Argument& argument : kernel.arguments) {
    if (const auto* buffer = std::get_if<Buffer>(&argument)) {
      state_->add_buffer(*buffer);
    } else {
      state_->values.push_back(std::get<std::vector<std::byte>>(argument));
    }
    state_->arguments.push_back(state_->values.back().data());
  }
  refill();
}

LoadedKernel::~LoadedKernel() = default;

void LoadedKernel::use_image(const std::shared_ptr<const std::string>& image) {
  const Library& library = state_->libraries.try_emplace(image, *image).first->second;
  check_cuda(library.status(), "cudaLibraryLoadData");
  state_->kernel = library.kernel(state_->name);
  if (state_->kernel == nullptr) {
    check_cuda(cudaGetLastError(), "cudaLibraryGetKernel");
  }
  cudaFuncAttributes attributes{};
  check_cuda(cudaFuncGetAttributes(&attributes, state_->kernel), "cudaFuncGetAttributes");
  const Architecture& arch = current_device().architecture;
  check_cuda(cudaFuncSetAttribute(
                 state_->kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                 arch.max_shared_bytes_per_block - static_cast<int>(attributes.sharedSizeBytes)),
             "cudaFuncSetAttribute");
  if (arch.max_cluster_blocks > 0) {
    check_cuda(
        cudaFuncSetAttribute(state_->kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1),
        "cudaFuncSetAttribute");
  }
}

double LoadedKernel::run_us(const Launch& launch) {
  try {
    return state_->stopwatch.time_us(nullptr, [&] { state_->enqueue(launch, nullptr); });
  } catch (const GpuError&) {
    blame_fault_on(launch);
    throw;
  }
}

std::vector<Measured> LoadedKernel::measure(const std::vector<KernelVariant>& variants) {
  if (variants.empty()) {
    return {};
  }
  std::vector<Region> regions;
  for (const DeviceMemory& memory : state_->memories) {
    regions.push_back({memory.at(margin_bytes), static_cast<std::size_t>(memory.described.bytes)});
  }
  if (const ptx::Analysis* analysis = state_->analysis.get()) {
    const ptx::Stores stores = find_stores(analysis->program);
    for (const ptx::PointerArgument& pointer :
         pointer_arguments(*analysis, stores, state_->values)) {
      add_pointer(regions, pointer.address, pointer.stores);
    }
  }
  std::vector<Contender> contenders;
  contenders.reserve(variants.size());
  for (const KernelVariant& variant : variants) {
    contenders.push_back({[&] { return state_->launch_on(nullptr, variant.launch); },
                          [&] { use_image(variant.image); }});
  }
  std::size_t turn = 0;
  Trials trials;
  try {
    trials = run_trials(regions, contenders,
                        {.may_repeat = true, .on_turn = [&](std::size_t index) { turn = index; }});
  } catch (const GpuError&) {
    blame_fault_on(variants.at(turn).launch);
    throw;
  }
  std::vector<Measured> measured;
  for (const TrialResult& result : trials.results) {
    if (!result.has_run) {
      run_us(variants[measured.size()].launch);  // which says why
    }
    measured.push_back({result.time_us, result.same_output});
  }
  return measured;
}

double LoadedKernel::time_us(const Launch& launch, int samples) {
  // Long enough to dwarf the events' resolution of about a microsecond.
  constexpr double sample_us = 300;
  constexpr double most_runs = 50;
  const auto runs =
      static_cast<int>(std::clamp(std::ceil(sample_us / run_us(launch)), 1.0, most_runs));
  return gpu::time_runs([&](cudaStream_t stream, int /*run*/) { state_->enqueue(launch, stream); },
                        runs, samples)
      .median_us;
}

void LoadedKernel::refill() {
  for (const DeviceMemory& memory : state_->memories) {
    fill(memory, state_->pattern);
  }
}

std::vector<std::vector<float>> LoadedKernel::buffers() const {
  std::vector<std::vector<float>> contents;
  for (const DeviceMemory& memory : state_->memories) {
    std::vector<float>& held =
        contents.emplace_back(static_cast<std::size_t>(memory.described.bytes) / sizeof(float));
    check_cuda(cudaMemcpy(held.data(), memory.at(margin_bytes), held.size() * sizeof(float),
                          cudaMemcpyDeviceToHost),
               "cudaMemcpy");
  }
  return contents;
}

std::vector<Measured> measure_variants(const LoadableKernel& kernel,
                                       const std::vector<KernelVariant>& variants) {
  return LoadedKernel(kernel).measure(variants);
}

}  // namespace smfit::cuda

#include "probes/probe_runner.hpp"

#include <algorithm>
#include <tuple>

#include <cuda_runtime.h>

#include <smfit/cuda/adapters.hpp>

#include "gpu/runtime.hpp"

namespace smfit::validate {
namespace {

using detail::check_cuda;

auto resources_of(const Kernel& kernel) {
  return std::tuple(kernel.registers_per_thread, kernel.static_shared_bytes, kernel.barriers,
                    kernel.max_threads_per_block);
}

std::size_t dynamic_bytes_of(const Launch& launch, std::int64_t threads) {
  return static_cast<std::size_t>(total_bytes(launch.dynamic_shared, threads));
}

cudaFuncCache to_cuda(CachePreference preference) {
  switch (preference) {
    case CachePreference::none: return cudaFuncCachePreferNone;
    case CachePreference::shared: return cudaFuncCachePreferShared;
    case CachePreference::l1: return cudaFuncCachePreferL1;
    case CachePreference::equal: return cudaFuncCachePreferEqual;
  }
  return cudaFuncCachePreferNone;
}

}  // namespace

ProbeRunner::ProbeRunner(const Device& device) : device_(device) {
  for (const ProbeKernel& probe : probes_) {
    Kernel& kernel = kernels_.emplace_back(cuda::kernel_of(probe.function, probe.barriers));
    // The runtime's figure also reflects registers, and that rule is among those under test.
    kernel.max_threads_per_block = probe.launch_bound;
    kernel.shared_opt_in = true;
  }
}

void ProbeRunner::prepare(const Query& query) {
  const Kernel& kernel = query.kernel;
  const auto found = std::ranges::find(kernels_, resources_of(kernel), resources_of);
  function_ = probes_.at(static_cast<std::size_t>(found - kernels_.begin())).function;
  launch_ = query.launch;

  const Architecture& arch = device_.architecture;
  gpu::set_attribute(function_, cudaFuncAttributeMaxDynamicSharedMemorySize,
                     detail::shared_bytes_allowed(arch, kernel) - kernel.static_shared_bytes);
  gpu::set_attribute(function_, cudaFuncAttributePreferredSharedMemoryCarveout,
                     kernel.carveout_percent);
  check_cuda(cudaFuncSetCacheConfig(function_, to_cuda(kernel.cache_preference)),
             "cudaFuncSetCacheConfig");
  if (arch.max_cluster_blocks > 0) {
    gpu::set_attribute(function_, cudaFuncAttributeNonPortableClusterSizeAllowed,
                       launch_.non_portable_cluster ? 1 : 0);
  }
}

template <class Call>
cudaError_t ProbeRunner::with_config(const Dim3& grid, const Call& call) const {
  std::vector<cudaLaunchAttribute> attributes;
  if (launch_.cluster) {
    const dim3 cluster = cuda::to_dim3(*launch_.cluster);
    cudaLaunchAttribute& attribute = attributes.emplace_back();
    attribute.id = cudaLaunchAttributeClusterDimension;
    attribute.val.clusterDim = {cluster.x, cluster.y, cluster.z};
  }
  if (launch_.cooperative) {
    cudaLaunchAttribute& attribute = attributes.emplace_back();
    attribute.id = cudaLaunchAttributeCooperative;
    attribute.val.cooperative = 1;
  }
  const cudaLaunchConfig_t config{cuda::to_dim3(grid),
                                  cuda::to_dim3(launch_.block),
                                  dynamic_bytes_of(launch_, volume(launch_.block)),
                                  nullptr,
                                  attributes.data(),
                                  static_cast<unsigned>(attributes.size())};
  const cudaError_t status = call(&config);
  static_cast<void>(cudaGetLastError());  // a refusal must not be blamed on the next call
  return status;
}

cudaError_t ProbeRunner::launch(const Dim3& grid, ProbeArguments arguments) const {
  void* parameters[] = {&arguments};
  return with_config(grid, [&](const cudaLaunchConfig_t* config) {
    return cudaLaunchKernelExC(config, function_, parameters);
  });
}

Dim3 ProbeRunner::oversubscribed_grid() const {
  const Dim3 cluster = launch_.cluster.value_or(Dim3{});
  const std::int64_t blocks =
      std::int64_t{2} * *device_.sm_count * device_.architecture.max_blocks_per_sm;
  return {detail::divide_up(blocks, volume(cluster)) * cluster.x, cluster.y, cluster.z};
}

cudaError_t ProbeRunner::try_launch() const {
  const cudaError_t status = launch(launch_.grid.value_or(launch_.cluster.value_or(Dim3{})), {});
  check_cuda(cudaDeviceSynchronize(), "running a probe kernel");
  return status;
}

gpu::Residency ProbeRunner::count_resident_blocks() const {
  return residency_.measure([&](gpu::ResidencyCounters* counters) {
    check_cuda(launch(oversubscribed_grid(), {counters}), "launching a probe kernel");
  });
}

std::vector<unsigned> ProbeRunner::sm_of_each_block() const {
  const Dim3 grid = oversubscribed_grid();
  const gpu::DeviceBuffer<unsigned> sm_of_block(static_cast<std::size_t>(grid.x));
  static_cast<void>(residency_.measure([&](gpu::ResidencyCounters* counters) {
    check_cuda(launch(grid, {counters, sm_of_block.data()}), "launching a probe kernel");
  }));
  return sm_of_block.download();
}

int ProbeRunner::api_blocks_per_sm() const {
  const std::int64_t threads = volume(launch_.block);
  return gpu::api_blocks_per_sm(function_, threads, total_bytes(launch_.dynamic_shared, threads));
}

int ProbeRunner::api_clusters() const {
  int clusters = 0;
  check_cuda(with_config(oversubscribed_grid(),
                         [&](const cudaLaunchConfig_t* config) {
                           return cudaOccupancyMaxActiveClusters(&clusters, function_, config);
                         }),
             "cudaOccupancyMaxActiveClusters");
  return clusters;
}

int ProbeRunner::api_best_block() const {
  int grid = 0;
  int threads = 0;
  check_cuda(
      cudaOccupancyMaxPotentialBlockSizeVariableSMem(
          &grid, &threads, function_, [&](int size) { return dynamic_bytes_of(launch_, size); }),
      "cudaOccupancyMaxPotentialBlockSizeVariableSMem");
  return threads;
}

}  // namespace smfit::validate

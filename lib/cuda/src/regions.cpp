// The runtime does not give an allocation's extent, but it refuses to describe a copy that leaves
// one.
#include "regions.hpp"

#include <algorithm>

#include <smfit/cuda/check.hpp>

namespace smfit::cuda {
namespace {

/// `holds` is true of 0, and false of all from some length on.
template <class Holds>
std::size_t longest(const Holds& holds) {
  constexpr std::size_t beyond_any_gpu = std::size_t{1} << 40;
  std::size_t length = 0;
  for (std::size_t step = beyond_any_gpu; step > 0; step /= 2) {
    length += holds(length + step) ? step : 0;
  }
  return length;
}

}  // namespace

std::vector<Region> regions_holding(std::span<void* const> words) {
  cudaGraph_t graph = nullptr;
  smfit::detail::check_cuda(cudaGraphCreate(&graph, 0), "cudaGraphCreate");
  const auto is_allocated = [&](std::byte* start, std::size_t bytes) {
    cudaGraphNode_t node = nullptr;
    return cudaGraphAddMemcpyNode1D(&node, graph, nullptr, 0, start, start, bytes,
                                    cudaMemcpyDeviceToDevice) == cudaSuccess;
  };
  std::vector<Region> regions;
  for (void* const word : words) {
    auto* const pointer = static_cast<std::byte*>(word);
    cudaPointerAttributes attributes{};
    if (cudaPointerGetAttributes(&attributes, word) == cudaSuccess &&
        attributes.type >= cudaMemoryTypeDevice &&
        std::ranges::none_of(regions, [&](const Region& one) {
          return pointer >= one.start && pointer < one.start + one.bytes;
        })) {
      const std::size_t before =
          longest([&](std::size_t bytes) { return is_allocated(pointer - bytes, bytes + 1); });
      regions.push_back({pointer - before, before + longest([&](std::size_t bytes) {
                                             return is_allocated(pointer, bytes);
                                           })});
    }
  }
  cudaGraphDestroy(graph);
  static_cast<void>(cudaGetLastError());  // the refusals above are results
  return regions;
}

}  // namespace smfit::cuda

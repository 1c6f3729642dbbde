#include "trial_arguments.hpp"

#include <algorithm>

#include "regions.hpp"
#include "summary/analysis.hpp"
#include "summary/stores.hpp"
#include "trial_result.hpp"

namespace smfit::cuda::detail {
namespace {

std::byte* pointer_in(const std::byte* word) {
  std::byte* pointer = nullptr;
  std::memcpy(static_cast<void*>(&pointer), word, sizeof pointer);
  return pointer;
}

bool is_on_current_gpu(const Region& region) {
  int gpu = 0;
  cudaPointerAttributes attributes{};
  smfit::detail::check_cuda(cudaGetDevice(&gpu), "cudaGetDevice");
  smfit::detail::check_cuda(cudaPointerGetAttributes(&attributes, region.start),
                            "cudaPointerGetAttributes");
  return attributes.type == cudaMemoryTypeManaged || attributes.device == gpu;
}

}  // namespace

TrialArguments::TrialArguments(const Call& call, const KernelCode& code, bool uses_copies) {
  bytes_.reserve(call.argument_count);
  for (const GivenArgument& given : std::span(call.arguments, call.argument_count)) {
    const auto* const first = static_cast<const std::byte*>(given.value);
    values_.push_back(bytes_.emplace_back(first, first + given.bytes).data());
    for (std::size_t offset = 0; offset + sizeof(void*) <= given.bytes; offset += sizeof(void*)) {
      if (!code.analysis || code.analysis->program.may_be_pointer(bytes_.size() - 1, offset)) {
        words_.push_back(&bytes_.back()[offset]);
      }
    }
  }
  if (bytes_.empty() && !uses_copies) {
    return;  // the caller has said that the kernel can be repeated
  }
  std::vector<void*> addresses;
  std::ranges::transform(words_, std::back_inserter(addresses), pointer_in);
  regions_ = regions_holding(addresses);
  smfit::detail::check_cuda(cudaDeviceSynchronize(), "cudaDeviceSynchronize");
  if (!code.analysis) {
    return;
  }
  const ptx::Stores stores = find_stores(code.analysis->program);
  std::vector<ptx::PointerArgument> pointers = pointer_arguments(*code.analysis, stores, bytes_);
  obstacle_ =
      stores.prints ? "The kernel calls printf, so each trial would print"
      : !stores.by_variable.empty()
          ? "The kernel writes a __device__ or static variable, which each trial would change"
          : why_not_restorable(stores, pointers, [&](std::uint64_t address) {
              return std::ranges::any_of(regions_, [&](const Region& region) {
                return region.holds(address) && is_on_current_gpu(region);
              });
            });
  const auto is_written = [&](const Region& region) {
    return std::ranges::any_of(pointers, [&](const ptx::PointerArgument& pointer) {
      return !pointer.stores.empty() && region.holds(pointer.address);
    });
  };
  // The end of one buffer may be the start of the next, so neighbours move together.
  std::ranges::sort(regions_, {}, &Region::address);
  for (auto first = regions_.begin();
       uses_copies && obstacle_.empty() && first != regions_.end();) {
    const auto last = std::adjacent_find(first, regions_.end(), [](const auto& a, const auto& b) {
      return a.start + a.bytes != b.start;
    });
    const std::span neighbours(first, last == regions_.end() ? last : last + 1);
    if (std::ranges::any_of(neighbours, is_written)) {
      move_to_copy(neighbours);
    }
    first += std::ssize(neighbours);
  }
  pointers = pointer_arguments(*code.analysis, stores, bytes_);
  std::erase_if(regions_, std::not_fn(is_written));
  for (const ptx::PointerArgument& pointer : pointers) {
    add_pointer(regions_, pointer.address, pointer.stores);
  }
}

void TrialArguments::move_to_copy(std::span<Region> neighbours) {
  const std::uint64_t first = neighbours.front().address();
  const std::uint64_t bytes = neighbours.back().address() + neighbours.back().bytes - first;
  std::byte* const copy = copies_.emplace_back(allocate_on_gpu(bytes)).get();
  if (copy == nullptr) {
    obstacle_ = why_not_compared(Comparing::no_room);
    return;
  }
  for (Region& region : neighbours) {
    std::byte* const moved = copy + (region.address() - first);
    smfit::detail::check_cuda(cudaMemcpy(moved, region.start, region.bytes, cudaMemcpyDefault),
                              "cudaMemcpy");
    region.start = moved;
  }
  smfit::detail::check_cuda(cudaDeviceSynchronize(), "cudaDeviceSynchronize");
  for (std::byte* const word : words_) {
    if (const std::uint64_t offset = reinterpret_cast<std::uintptr_t>(pointer_in(word)) - first;
        offset <= bytes) {
      const std::byte* const moved = copy + offset;
      std::memcpy(word, static_cast<const void*>(&moved), sizeof moved);
    }
  }
}

}  // namespace smfit::cuda::detail

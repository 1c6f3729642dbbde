#include "memory_map.hpp"

#include "runtime.hpp"

namespace smfit::recorder {

std::byte* Variable::address() const {
  void* found = nullptr;
  if (is_managed) {
    found = *static_cast<void**>(symbol);
  } else if (cudaGetSymbolAddress(&found, symbol) != cudaSuccess) {
    static_cast<void>(cudaGetLastError());
  }
  return static_cast<std::byte*>(found);
}

void MemoryMap::add(const Block& block) {
  const std::lock_guard lock(mutex_);
  if (block.bytes > 0) {
    blocks_[reinterpret_cast<std::uintptr_t>(block.start)] = block;
  }
}

void MemoryMap::add(Variable variable) {
  const std::lock_guard lock(mutex_);
  variables_.emplace(variable.module, std::move(variable));
}

void MemoryMap::remove(const void* start) {
  const std::lock_guard lock(mutex_);
  blocks_.erase(reinterpret_cast<std::uintptr_t>(start));
}

void MemoryMap::remove_module(void** module) {
  const std::lock_guard lock(mutex_);
  variables_.erase(module);
}

void MemoryMap::remove_gpu(int gpu) {
  const std::lock_guard lock(mutex_);
  std::erase_if(blocks_, [&](const auto& entry) { return entry.second.gpu == gpu; });
}

std::optional<Block> MemoryMap::holder_of(std::uintptr_t address) {
  const std::lock_guard lock(mutex_);
  auto found = blocks_.upper_bound(address);
  if (found == blocks_.begin()) {
    return std::nullopt;
  }
  --found;
  // A pointer just past a buffer is its end.
  return address - found->first <= found->second.bytes ? std::optional(found->second)
                                                       : std::nullopt;
}

std::vector<Block> MemoryMap::blocks_on(int gpu) {
  const std::lock_guard lock(mutex_);
  std::vector<Block> found;
  for (const auto& [address, block] : blocks_) {
    if (block.place == Place::managed || (block.place == Place::device && block.gpu == gpu)) {
      found.push_back(block);
    }
  }
  return found;
}

std::vector<Variable> MemoryMap::variables() {
  const std::lock_guard lock(mutex_);
  std::vector<Variable> found;
  for (const auto& [module, variable] : variables_) {
    found.push_back(variable);
  }
  return found;
}

}  // namespace smfit::recorder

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
    (blocks_[block.address()] = block).serial = ++added_count_;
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

std::optional<Block> MemoryMap::holder_of(std::uintptr_t address, bool Block::* flag) {
  const std::lock_guard lock(mutex_);
  const auto next = blocks_.upper_bound(address);
  Block* const block = next == blocks_.begin() ? nullptr : &std::prev(next)->second;
  // A pointer just past a buffer is its end.
  if (block == nullptr || address - block->address() > block->bytes) {
    return std::nullopt;
  }
  if (flag != nullptr) {
    block->*flag = true;
  }
  return *block;
}

std::vector<Block> MemoryMap::blocks() {
  const std::lock_guard lock(mutex_);
  std::vector<Block> found;
  found.reserve(blocks_.size());
  for (const auto& [address, block] : blocks_) {
    found.push_back(block);
  }
  std::ranges::sort(found, {}, &Block::serial);
  return found;
}

std::string MemoryMap::name_of(const void* symbol) {
  const std::lock_guard lock(mutex_);
  const auto found =
      std::ranges::find(variables_, symbol, [](const auto& entry) { return entry.second.symbol; });
  return found == variables_.end() ? "" : found->second.name;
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

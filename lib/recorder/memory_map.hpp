// The memory that the program has allocated or declared. Any thread may use it.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

namespace smfit::recorder {

enum class Place {
  device,
  managed,
  pinned,
  registered  ///< host memory of the program's own, which it may free unseen
};

struct Block {
  std::byte* start = nullptr;
  std::size_t bytes = 0;
  Place place{};
  int gpu = 0;
  std::uint64_t serial = 0;   ///< in the order of allocation
  bool is_used = false;       ///< a kernel was given it
  bool is_copied_to = false;  ///< from the GPU

  [[nodiscard]] bool is_on_host() const {
    return place == Place::pinned || place == Place::registered;
  }
  [[nodiscard]] std::uint64_t address() const { return reinterpret_cast<std::uintptr_t>(start); }
};

/// A __device__, __constant__ or __managed__ one.
struct Variable {
  std::string name;
  void** module = nullptr;
  void* symbol = nullptr;  ///< of a managed one, where its address is kept
  std::size_t bytes = 0;
  bool is_constant = false;
  bool is_managed = false;

  /// Null if the current GPU has none.
  [[nodiscard]] std::byte* address() const;
};

class MemoryMap {
 public:
  void add(const Block& block);
  void add(Variable variable);
  void remove(const void* start);
  void remove_module(void** module);
  void remove_gpu(int gpu);

  /// If a flag is named, it is set in that block.
  [[nodiscard]] std::optional<Block> holder_of(std::uintptr_t address,
                                               bool Block::* flag = nullptr);
  /// The oldest first.
  [[nodiscard]] std::vector<Block> blocks();
  /// Empty if there is no such variable.
  [[nodiscard]] std::string name_of(const void* symbol);
  [[nodiscard]] std::vector<Variable> variables();

 private:
  std::mutex mutex_;
  std::map<std::uintptr_t, Block> blocks_;
  std::uint64_t added_count_ = 0;
  std::multimap<void**, Variable> variables_;
};

}  // namespace smfit::recorder

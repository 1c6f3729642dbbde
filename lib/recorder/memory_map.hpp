// The memory that the program has allocated or declared. Any thread may use it.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

namespace smfit::recorder {

enum class Place { device, managed, host };

struct Block {
  std::byte* start = nullptr;
  std::size_t bytes = 0;
  Place place{};
  int gpu = 0;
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

  [[nodiscard]] std::optional<Block> holder_of(std::uintptr_t address);
  /// All that is not the host's.
  [[nodiscard]] std::vector<Block> blocks_on(int gpu);
  [[nodiscard]] std::vector<Variable> variables();

 private:
  std::mutex mutex_;
  std::map<std::uintptr_t, Block> blocks_;
  std::multimap<void**, Variable> variables_;
};

}  // namespace smfit::recorder

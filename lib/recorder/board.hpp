// The memory that smfit shares with the processes that it records. All that they see is there at
// once, so a crash loses nothing, and there is no file to leave behind. It starts as zeros.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <span>

#include "trial_result.hpp"

namespace smfit::recorder {

/// Holds the board's path.
inline constexpr const char* board_variable = "SMFIT_BOARD";

// docs/tune.md states these.
inline constexpr std::size_t most_rows = 16'384;
inline constexpr std::size_t most_shapes_per_kernel = 512;
inline constexpr std::size_t most_rows_per_shape = 4;
inline constexpr std::size_t most_row_bytes = 16 << 20;  ///< in all
inline constexpr std::size_t most_copies = 1 << 20;
inline constexpr std::size_t most_copied_bytes = 1 << 30;
inline constexpr std::size_t heap_bytes = most_copied_bytes + (256 << 20);

/// Items in the board's heap.
template <class Item>
struct Slice {
  std::uint64_t offset = 0;
  std::uint64_t count = 0;
};

using Extents = std::array<std::uint32_t, 3>;

struct Shape {
  Extents block{};
  Extents grid{};
  std::uint64_t dynamic_shared_bytes = 0;

  friend bool operator==(const Shape&, const Shape&) = default;
};

struct Span {
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;
};

/// Launches of one kernel with one shape and one set of arguments, in one process.
struct Row {
  Slice<char> kernel;
  Slice<char> module;
  Slice<char> gpu;
  int sm_count = 0;
  int major = 0;
  int minor = 0;
  int registers = 0;
  std::uint64_t static_shared_bytes = 0;

  Shape shape;
  Extents cluster{};
  bool is_cooperative = false;
  bool is_captured = false;
  bool has_arguments = false;
  bool uses_host_memory = false;
  Slice<std::byte> arguments;  ///< one after another
  Slice<std::uint32_t> argument_sizes;
  Slice<Span> buffers;

  std::int64_t count = 0;
  std::int64_t unlike_count = 0;  ///< those of them with other arguments, which got no row
  std::int64_t timed_count = 0;
  double timed_us = 0;
  double first_us = 0;
  bool is_whole = false;
};

struct Entrant {
  Shape shape;
  Slice<char> cubin;  ///< empty for the program's own code
  bool is_withdrawn = false;
  cuda::TrialResult result;
};

enum class TrialState { waiting, running, faulted, done };

/// Other launches to try in place of one that the program makes. The first entrant is that one.
struct Trial {
  Slice<char> kernel;
  Slice<char> gpu;
  Slice<std::byte> arguments;
  Slice<std::byte> argument_mask;  ///< the bits that must be as in `arguments`
  Slice<Slice<char>> variables;    ///< those that its code names
  Slice<Entrant> entrants;
  double tolerance = 0;
  double limit_s = 0;  ///< for each launch

  std::atomic<std::int64_t> launches_to_pass;
  std::atomic<TrialState> state;
  std::atomic<std::uint64_t> turn;  ///< the entrant that ran last
  std::atomic<int> process;
  cuda::Comparing comparing{};
  std::array<char, 200> error{};
};

/// What the program copied from the GPU.
struct Copy {
  std::uint64_t bytes = 0;
  std::uint64_t hash = 0;
  Slice<std::byte> content;  ///< empty once there is no more room
};

struct Board {
  // Set by smfit.
  bool keeps_copies = false;
  Slice<Trial> trials;

  std::atomic<bool> saw_runtime;
  std::atomic<std::int64_t> dropped_launches;
  std::atomic<std::uint64_t> row_count;
  std::atomic<std::uint64_t> row_bytes;
  std::atomic<std::uint64_t> copy_count;
  std::atomic<std::uint64_t> copied_bytes;
  std::atomic<std::uint64_t> heap_used;
  std::array<Row, most_rows> rows;
  std::array<Copy, most_copies> copies;
  alignas(8) std::array<std::byte, heap_bytes> heap;

  /// Empty if there is no room.
  template <class Item>
  Slice<Item> allocate(std::size_t count) {
    const std::uint64_t bytes = (count * sizeof(Item) + 7) / 8 * 8;
    const std::uint64_t offset = heap_used.fetch_add(bytes);
    return offset + bytes <= heap_bytes ? Slice<Item>{offset, count} : Slice<Item>{};
  }

  template <class Items>
  auto store(const Items& items) {
    const auto slice = allocate<std::ranges::range_value_t<Items>>(std::size(items));
    std::ranges::copy_n(std::begin(items), static_cast<std::ptrdiff_t>(slice.count),
                        (*this)[slice].begin());
    return slice;
  }

  /// Empty for a slice that a wayward program has overwritten.
  template <class Item>
  std::span<Item> operator[](const Slice<Item>& slice) {
    const bool is_within =
        slice.offset < heap_bytes && slice.count <= (heap_bytes - slice.offset) / sizeof(Item);
    return is_within ? std::span(reinterpret_cast<Item*>(&heap[slice.offset]), slice.count)
                     : std::span<Item>();
  }

  std::string_view text(const Slice<char>& slice) {
    return {(*this)[slice].data(), (*this)[slice].size()};
  }
};

}  // namespace smfit::recorder

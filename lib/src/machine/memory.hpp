// The cells of one space that a run has touched, and who touched them when.
#pragma once

#include <array>
#include <bit>
#include <unordered_map>

#include "machine/value.hpp"

namespace smfit::ptx {

/// The machine's accesses, counted from 1. The threads of one instruction have the same.
using Time = std::uint32_t;

/// One thread's access to a cell.
struct Touch {
  static constexpr Lane most_threads = (1 << 14) - 1;

  Time time = 0;  ///< 0 if there was none
  std::uint16_t pc = 0;
  Lane thread : 14 = 0;
  bool is_conditional : 1 = false;  ///< data decided that it was made
  bool is_indirect : 1 = false;     ///< data gave its address

  [[nodiscard]] bool is_doubtful() const { return is_conditional || is_indirect; }
};

/// The latest, and an earlier one that may have no order with what is to come.
using Touches = std::array<Touch, 2>;

inline constexpr unsigned reading_widths = 15;
inline constexpr unsigned reading_as_index = 16;
inline constexpr unsigned reading_as_value = 32;

struct Cell {
  Value value;
  Touches writes;
  Touches reads;
  std::uint32_t agreeing_warps = 0;  ///< those that stored this very value, in no order
  std::uint16_t pc = 0;              ///< of the last write, or else of a read
  /// Contents are made up anew for each way to read them: a bit for each width, and two for whether
  /// they were taken as an index.
  std::uint8_t readings = 0;
  bool is_atomic : 1 = false;
  bool is_read : 1 = false;              ///< since that write
  bool is_doubtful : 1 = false;          ///< data decided that it was touched
  bool has_unknown_address : 1 = false;  ///< its address stands for one that is not known
  bool is_in_flight : 1 = false;         ///< its writer has yet to wait for the copy
  bool is_restated : 1 = false;  ///< every thread could see this value before the last write
  bool was_changed : 1 = true;   ///< by the writes that have no order among them

  [[nodiscard]] bool is_written() const { return writes[0].time != 0; }
  [[nodiscard]] bool is_touched() const { return is_written() || reads[0].time != 0; }
};

class Memory {
 public:
  explicit Memory(int cell_bytes) : shift_(std::countr_zero(at(cell_bytes))) {}
  Memory(Memory&&) = default;
  Memory& operator=(Memory&&) = default;

  [[nodiscard]] int cell_bytes() const { return 1 << shift_; }
  [[nodiscard]] std::size_t size_bytes() const { return pages_.size() * sizeof(Page); }

  [[nodiscard]] Cell& operator[](std::uint64_t address) {
    const std::uint64_t index = address >> shift_;
    if (last_page_ == nullptr || index / page_cells != last_number_) {
      last_page_ = &pages_[last_number_ = index / page_cells];
    }
    return (*last_page_)[index % page_cells];
  }

  /// An untouched one if there is none.
  [[nodiscard]] Cell find(std::uint64_t address) const {
    const auto page = pages_.find((address >> shift_) / page_cells);
    return page == pages_.end() ? Cell{} : page->second[(address >> shift_) % page_cells];
  }

  /// Calls `visit(address, cell)` for each cell that was touched, in no order.
  template <class Visit>
  void for_each(const Visit& visit) const {
    for (const auto& [number, page] : pages_) {
      for (std::size_t index = 0; index < page_cells; ++index) {
        if (page[index].is_touched()) {
          visit((number * page_cells + index) << shift_, page[index]);
        }
      }
    }
  }

 private:
  static constexpr std::uint64_t page_cells = 8;
  using Page = std::array<Cell, page_cells>;

  int shift_;
  std::unordered_map<std::uint64_t, Page> pages_;
  std::uint64_t last_number_ = 0;
  Page* last_page_ = nullptr;
};

}  // namespace smfit::ptx

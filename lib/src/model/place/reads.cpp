#include "model/place/reads.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "support/text.hpp"

namespace smfit::placement {
namespace {

/// The share of random reads that a cache misses.
double miss_fraction(int cache_bytes, std::int64_t table_bytes) {
  return std::max(0.0, 1 - cache_bytes / static_cast<double>(table_bytes));
}

Reads from_registers(const PlaceRequest& request) {
  const std::int64_t count = registers_for_table(request);
  const std::string spread =
      fmt::format("Spread over a warp, it takes {} a thread", text::count(count, "register"));
  if (request.order == Order::random || request.lanes == Lanes::scattered) {
    // H100, with 8 registers and with 128: 14 and 155 for scattered lanes, and else 7 and 53.
    const auto registers = static_cast<double>(count);
    return {
        request.lanes == Lanes::scattered ? 5 + 1.2 * registers : 4 + 0.4 * registers,
        spread + ". Registers cannot be indexed at run time, so each read has to visit them all"};
  }
  if (request.lanes == Lanes::same) {
    return {1.1, spread + ", and each read is a shuffle in a fully unrolled loop"};
  }
  return {0.4, spread + ", and each lane needs only its own: a fully unrolled loop loads nothing"};
}

Reads from_constant(const Architecture& arch, const PlaceRequest& request) {
  const ReadClocks& rates = arch.read_clocks;
  const int cache_bytes = arch.constant_cache_bytes_per_sm;
  const double misses = miss_fraction(cache_bytes, request.table_bytes);
  if (request.lanes != Lanes::same) {
    const int lines = request.lanes == Lanes::scattered ? warp_size : 1;
    return {warp_size * rates.constant_hit + lines * misses * rates.constant_miss,
            "It serves one address at a time, so a warp's 32 different reads take turns"};
  }
  const std::string broadcast = "It broadcasts one read to the warp";
  if (request.order == Order::sequential) {
    // H100, 16 KiB, in blocks of 128, 256, 512 and 1,024: 124, 101, 84 and 65 us. Shared took 75.
    if (arch.read_clocks_measured && request.block && volume(*request.block) <= 512) {
      return {0.75, broadcast + ", but beats shared memory only in blocks of 1,024 threads"};
    }
    return {
        0.48,
        broadcast + (arch.read_clocks_measured
                         ? ". Use blocks of 1,024 threads: at 512 or fewer, shared memory wins"
                         : ", and in sequence every line that its cache fetches is used in full")};
  }
  const double clocks = rates.constant_hit + misses * rates.constant_miss;
  if (request.table_bytes <= cache_bytes) {
    return {clocks, fmt::format("{}, and the table fits its {} cache", broadcast,
                                text::bytes(cache_bytes))};
  }
  return {
      clocks,
      fmt::format(
          "{}, but its {} cache holds only {} of the table and fetches whole lines, so in random "
          "order a miss costs more than a global read",
          broadcast, text::bytes(cache_bytes),
          text::percent(cache_bytes / static_cast<double>(request.table_bytes)))};
}

Reads from_shared(const PlaceRequest& request) {
  if (request.lanes == Lanes::scattered) {
    // The deepest pile of 32 random reads on 32 banks.
    return {3.5,
            "Each block copies it in once. Scattered lanes meet bank conflicts, about 3.5 deep"};
  }
  const bool is_random = request.order == Order::random;
  if (request.lanes == Lanes::same) {
    return {is_random ? 1.5 : 0.56,
            "Each block copies it in once, and every read is then a broadcast"};
  }
  return {is_random ? 1.5 : 1.0,
          "Each block copies it in once, and consecutive lanes then have no bank conflicts"};
}

Reads from_global(const Architecture& arch, const PlaceRequest& request) {
  // A carveout divides one store between L1 and shared memory.
  const int cache_bytes = arch.shared_sizing == SharedSizing::cache_preference
                              ? arch.read_cache_bytes_per_sm
                              : arch.shared_bytes_per_sm;
  const std::string reason = fmt::format("It takes none of the SM's resources, and {}",
                                         cache_bytes == 0 ? "no cache in the SM holds global loads"
                                         : request.table_bytes <= cache_bytes
                                             ? "read-only loads can stay in the SM's cache"
                                             : "the table may not stay in the SM's cache");
  const double misses = miss_fraction(cache_bytes, request.table_bytes);
  const double one_line =
      (1 - misses) * arch.read_clocks.global_hit + misses * arch.read_clocks.global_miss;
  // H100: 9.7 for scattered lanes, 1.9 in random order, and 1.03 in sequence.
  if (request.lanes == Lanes::scattered) {
    return {5 * one_line, reason + ". Scattered lanes make one read touch many lines"};
  }
  return {request.order == Order::random ? one_line : 0.54 * one_line, reason};
}

Reads from_tiles(const Architecture& arch, const PlaceRequest& request, std::int64_t threads) {
  // Each row of a tile is loaded once for the block, and then read once by every warp, or 32
  // times if the lanes read the same entry. On an H100, barriers added 2% to the latter, and
  // 25% or more to the former.
  const bool is_same = request.lanes == Lanes::same;
  const std::int64_t reads_per_load =
      detail::divide_up(threads, warp_size) * (is_same ? warp_size : 1);
  return {(is_same ? 1.02 : 1.25) * from_shared(request).clocks +
              from_global(arch, request).clocks / static_cast<double>(reads_per_load),
          "Each block loads one entry a thread at a time, for two barriers a tile"};
}

}  // namespace

std::int64_t registers_for_table(const PlaceRequest& request) {
  return detail::divide_up(request.table_bytes, 4 * warp_size);
}

Reads reads_from(Memory memory, const Architecture& arch, const PlaceRequest& request,
                 std::int64_t threads_per_block) {
  switch (memory) {
    case Memory::registers: return from_registers(request);
    case Memory::constant: return from_constant(arch, request);
    case Memory::shared: return from_shared(request);
    case Memory::shared_tiled: return from_tiles(arch, request, threads_per_block);
    case Memory::global: break;
  }
  return from_global(arch, request);
}

}  // namespace smfit::placement

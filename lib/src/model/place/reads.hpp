// What a warp's reads of a table cost in each memory, and why. The figures for 9.0 are from
// `smfit bench table` on an H100.
#pragma once

#include <smfit/place.hpp>

namespace smfit::placement {

inline constexpr std::int64_t largest_measured_bytes = 128 * 1024;

struct Reads {
  double clocks = 0;  ///< of a full SM, for one read. Only the order of these is used
  std::string reason;
};

/// The registers that each lane needs for a warp to hold the whole table.
[[nodiscard]] std::int64_t registers_for_table(const PlaceRequest& request);

/// Of a table that fits there.
[[nodiscard]] Reads reads_from(Memory memory, const Architecture& arch, const PlaceRequest& request,
                               std::int64_t threads_per_block);

}  // namespace smfit::placement

// A query is a request with its block and grid settled.
#pragma once

#include <smfit/recommend.hpp>

namespace smfit {

[[nodiscard]] inline Query query_of(const Request& request, const Dim3& block,
                                    const std::optional<Dim3>& grid) {
  return {request.kernel,
          {block, grid, request.dynamic_shared, request.cluster, request.cooperative,
           request.non_portable_cluster},
          request.work};
}

/// It leaves open the block and the grid.
[[nodiscard]] inline Request request_for(const Query& query) {
  return {.kernel = query.kernel,
          .dynamic_shared = query.launch.dynamic_shared,
          .work = query.work,
          .cluster = query.launch.cluster,
          .non_portable_cluster = query.launch.non_portable_cluster,
          .cooperative = query.launch.cooperative,
          .code = query.code};
}

/// Whether the grid need only fill the GPU once.
[[nodiscard]] inline bool uses_resident_grid(const Request& request) {
  return !request.grid && (request.grid_stride || request.cooperative);
}

}  // namespace smfit

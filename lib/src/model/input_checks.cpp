#include "model/input_checks.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "devices/consistency.hpp"
#include "devices/records.hpp"
#include "model/arguments.hpp"
#include "model/geometry.hpp"
#include "model/requests.hpp"
#include "model/rules.hpp"
#include "support/text.hpp"

namespace smfit {
namespace {

void check_range(std::string_view what, std::int64_t value, std::int64_t least,
                 std::int64_t most = INT64_MAX) {
  if (value < least) {
    throw InputError(fmt::format("{} must be at least {}, not {}", what, least, value));
  }
  if (value > most) {
    throw InputError(fmt::format("{} must be at most {}, not {}", what, most, value));
  }
}

void check_extents(std::string_view what, const std::optional<Dim3>& extents) {
  if (extents && std::min({extents->x, extents->y, extents->z}) < 1) {
    throw InputError(fmt::format("every dimension of {} must be at least 1: {}. {}", what,
                                 text::dims(*extents), zero_extent_hint));
  }
}

}  // namespace

Query checked(const Device& device, Query query) {
  if (const auto fault = find_inconsistency(device.architecture)) {
    throw InputError(fmt::format("the device's {} {}", fault->key, fault->cause));
  }
  check_range("the SM count", device.sm_count.value_or(1), 1, max_sm_count);

  const Kernel& kernel = query.kernel;
  check_range("registers per thread", kernel.registers_per_thread, 0);
  check_range("static shared memory", kernel.static_shared_bytes, 0);
  check_range("barriers", kernel.barriers, 0, max_barriers_per_block);
  check_range("the launch bound", kernel.max_threads_per_block, 0);
  check_range("the carveout", kernel.carveout_percent, default_carveout, 100);
  check_range("virtual resources", kernel.virtual_resources, 0);

  check_range("the bound on clusters", kernel.max_cluster_blocks, 0);
  check_extents("the required block", required_block(kernel));
  check_extents("the required cluster", required_cluster(kernel));
  Launch& launch = query.launch;
  launch.cluster = launch.cluster ? launch.cluster : required_cluster(kernel);
  const DynamicShared& shared = launch.dynamic_shared;
  check_range("dynamic shared memory",
              std::min({shared.bytes, shared.bytes_per_thread, shared.bytes_per_warp}), 0);
  check_extents("the block", launch.block);
  check_extents("the grid", launch.grid);
  check_extents("the cluster", launch.cluster);
  if (query.work) {
    check_extents("the problem", query.work->size);
    check_extents("the items per thread", query.work->items_per_thread);
    check_extents("the tile", query.work->tile);
    check_range("the threads per item", query.work->threads_per_item, 1);
    query.work = query.code.analysis ? query.work : in_threads(*query.work);
  }
  ptx::check_arguments(query.code);
  return query;
}

Request checked_request(const Device& device, Request request) {
  request.block = request.block ? request.block : required_block(request.kernel);
  ptx::check_arguments(request.code);
  request.cluster = checked(device, query_of(request, request.block.value_or(Dim3{}), request.grid))
                        .launch.cluster;
  if (request.old_launch) {
    request.old_launch = checked(device, {request.kernel, *request.old_launch}).launch;
    request.old_launch->grid = request.old_launch->grid ? request.old_launch->grid : request.grid;
    if (!request.old_launch->grid && !request.work) {
      throw InputError("--old-block needs --old-grid, or --problem");
    }
  }
  if (request.block_multiple < 1 || request.block_x.value_or(1) < 1 || request.max_candidates < 1) {
    throw InputError("block_multiple, block_x and max_candidates must be at least 1");
  }
  if (request.work && !request.code.analysis) {
    request.work = in_threads(*request.work);
    if (std::optional<Launch>& old = request.old_launch; old && !old->grid) {
      old->grid = clustered_grid(*request.work, old->block, old->cluster);
    }
  }
  return request;
}

}  // namespace smfit

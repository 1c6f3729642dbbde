#include "model/search/subject.hpp"

#include <algorithm>

#include "model/clusters.hpp"
#include "model/geometry.hpp"
#include "model/requests.hpp"
#include "model/rules.hpp"

namespace smfit::search {
namespace {

bool is_given(const DynamicShared& shared) {
  return shared.bytes > 0 || shared.bytes_per_thread > 0 || shared.bytes_per_warp > 0;
}

Request cooperative_if_needed(Request request) {
  request.cooperative |=
      request.code.analysis && reads_register(request.code.analysis->program, ptx::grid_workspace);
  return request;
}

Mapping mapping_for(const Request& request, const std::optional<Launch>& pattern, bool is_trusted) {
  if (!request.code.analysis || !pattern || !pattern->grid || (request.work && !is_trusted)) {
    return map_problem(request);
  }
  Mapping mapping = map_launch(request, *pattern);
  for (std::size_t axis = 0; axis < 3 && !is_trusted; ++axis) {
    const ptx::BlockAxis& threads = request.code.analysis->indexing.block_axes.at(axis);
    std::int64_t& fixed = along(mapping.fixed_block, axis);
    fixed = threads.wired_extent > 0 ? threads.wired_extent
            : !threads.is_used       ? 1
            : axis == 0              ? 0
                                     : fixed;
  }
  return mapping;
}

}  // namespace

Subject::Subject(const Device& gpu, const Request& asked)
    : Subject(gpu, cooperative_if_needed(asked), asked.old_launch, true) {}

Subject::Subject(const Device& gpu, const Query& query)
    : Subject(gpu, request_for(query), query.launch, false) {}

Subject::Subject(const Device& gpu, Request asked, const std::optional<Launch>& pattern,
                 bool is_trusted)
    : device(gpu),
      request(std::move(asked)),
      mapping(mapping_for(request, pattern, is_trusted)),
      estimator(device, request.code, mapping, request.kernel.registers_per_thread),
      pattern_(pattern) {
  if (!request.code.analysis) {
    return;
  }
  may_resize_shared_ = request.code.analysis->program.has_dynamic_shared() &&
                       (!is_given(request.dynamic_shared) || !is_trusted);
  checker.emplace(device, request.kernel, request.code, mapping.guesses, request.work, has_grid());
  if (!request.work || !request.work->tile) {
    follow_guards(is_trusted);
  }
  if (request.old_launch && !request.old_launch->grid) {
    pattern_ = request.old_launch = with_grid(*request.old_launch);
  }
}

/// A resident grid is no typical one, so the arguments show whether it is enough.
bool Subject::has_grid() const {
  return request.grid || (pattern_ && pattern_->grid) ||
         (!pattern_ && uses_resident_grid(request) && !request.code.arguments.empty());
}

/// Where the kernel's own guards end the work, that is the extent to cover.
void Subject::follow_guards(bool is_trusted) {
  const bool has_launch = pattern_ && pattern_->grid;
  const Dim3 block = has_launch && volume(pattern_->block) <= 1024
                         ? pattern_->block
                         : mapping.block_like({warp_size, 4, 4});
  for (std::size_t axis = 0; axis < 3; ++axis) {
    MappedAxis& mapped = mapping.axes.at(axis);
    if (!mapped.is_used) {
      continue;
    }
    const ptx::GridAxis& indexed = request.code.analysis->indexing.grid_axes.at(axis);
    const Dim3 grid = per_axis(mapping.grid_for(block), device.architecture.max_grid,
                               detail::least<std::int64_t>);
    const checking::Admitted admitted = checker->admitted({block, grid}, axis, mapped.block_axis);
    if (!admitted.blocks) {
      mapped.is_unguarded |= admitted.is_certain && mapped.block_axis && !indexed.loops;
      continue;
    }
    const std::int64_t extent = mapped.block_axis && !indexed.items_are_spaced
                                    ? admitted.threads
                                    : *admitted.blocks * mapped.per_block(block);
    // A trusted launch that stops short of the guard leaves the rest to others.
    mapped.is_unguarded = is_trusted && has_launch && !indexed.loops && extent > mapped.extent;
    if (!mapped.is_unguarded && (!indexed.items_are_spaced || indexed.loops || !is_trusted)) {
      // A guard that leaves out a border is no reason for a grid that looks one short.
      const bool lacks_border =
          request.work && extent < mapped.extent &&
          mapped.extent - extent <= std::min<std::int64_t>(warp_size, extent / 2);
      mapped.extent = lacks_border && mapped.block_axis ? mapped.extent : extent;
      mapped.follows_block =
          !mapped.block_axis && request.code.analysis->indexing.block_axes[0].size_is_read;
    }
  }
}

Dim3 Subject::covering_grid_at(const Dim3& block) {
  const Dim3& limit = device.architecture.max_grid;
  if (!checker && request.work) {
    const Dim3 grid = covering_grid(*request.work, block);
    return grid.x > limit.x && is_flat(request.work->size) && !uses_resident_grid(request)
               ? round_up_to_clusters(fold_into_rows(grid, limit), request.cluster)
               : clustered_grid(*request.work, block, request.cluster);
  }
  Dim3 grid = mapping.grid_for(
      checker && !request.code.analysis->indexing.takes_tickets ? block : Dim3{volume(block)});
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (mapping.axes.at(axis).follows_block) {
      along(grid, axis) =
          checker->admitted({block, per_axis(grid, limit, detail::least<std::int64_t>)}, axis, {})
              .blocks.value_or(along(grid, axis));
    }
  }
  const bool is_typical = !request.work && !(pattern_ && pattern_->grid);
  return round_up_to_clusters(is_typical
                                  ? per_axis(grid, per_axis(limit, {2, 2, 2}, detail::divide_up),
                                             detail::least<std::int64_t>)
                                  : grid,
                              request.cluster);
}

Launch Subject::with_grid(Launch launch) {
  launch.grid = launch.grid ? *launch.grid : covering_grid_at(launch.block);
  return launch;
}

std::int64_t Subject::likely_dynamic_bytes(const Dim3& block) const {
  if (is_given(request.dynamic_shared) || !pattern_) {
    return total_bytes(request.dynamic_shared, volume(block));
  }
  const std::int64_t threads = volume(pattern_->block);
  const std::int64_t bytes = total_bytes(pattern_->dynamic_shared, threads);
  return may_resize_shared_ ? std::max(bytes, detail::capped_product(
                                                  detail::divide_up(bytes, threads), volume(block)))
                            : bytes;
}

Proposal Subject::weigh(const Launch& launch, const timing::Squeeze& squeeze) {
  const Query query{request.kernel, launch};
  const Occupancy filled = block_occupancy(device.architecture, query);
  std::vector<Problem> problems;
  check_grid(device, query, filled.blocks_per_sm, problems);
  if (filled.blocks_per_sm == 0 || !problems.empty()) {
    return {launch};
  }
  const int held = std::min(std::max(filled.blocks_per_sm, filled.resident_blocks_per_sm),
                            detail::uncounted_barrier_limit(device.architecture, request.kernel));
  Proposal proposal{launch,
                    filled.blocks_per_sm,
                    {},
                    {launch.block, launch.grid.value(),
                     launch.cluster ? clustered_blocks_per_sm(device.architecture, held) : held,
                     shared_bytes_of(query), squeeze}};
  proposal.traffic = estimator.traffic_at(proposal.fill);
  proposal.cost = cost_of(proposal.traffic, device);
  const auto wave = blocks_per_wave(device, filled.blocks_per_sm, launch.cluster);
  if (wave > 0 && (!checker || mapping.loops || uses_resident_grid(request))) {
    const bool is_sized = request.work || request.grid || checker;
    proposal.resident_grid =
        grid_within(is_sized ? *launch.grid : Dim3{*wave}, *wave, launch.cluster.value_or(Dim3{}),
                    device.architecture.max_grid);
  }
  return proposal;
}

bool Subject::is_futile(const Launch& launch, int blocks_per_sm) {
  constexpr double noticeable_time = 0.98;
  const Proposal weighed = weigh(with_grid(launch));
  // Only code that was followed whole rules a cut out. One that loops would get another grid.
  if (weighed.blocks_per_sm == 0 || !estimator.profile_at(weighed.fill).is_finished ||
      !request.code.analysis->program.unknowns.empty() || (mapping.loops && !launch.grid)) {
    return false;
  }
  timing::Fill fuller = weighed.fill;
  fuller.resident_blocks_per_sm = blocks_per_sm;
  return cost_of(estimator.traffic_at(fuller), device).total() >
         noticeable_time * weighed.cost.total();
}

std::vector<Proposal> Subject::proposals_at(const Dim3& block) {
  Launch launch = query_of(request, block, request.grid).launch;
  launch.dynamic_shared = {likely_dynamic_bytes(block)};
  const int blocks_per_sm =
      block_occupancy(device.architecture, {request.kernel, launch}).blocks_per_sm;
  if (blocks_per_sm == 0) {
    return {};
  }
  const Dim3 covering = request.grid ? *request.grid : covering_grid_at(block);
  std::vector<std::pair<Dim3, int>> grids;
  const bool may_loop = !request.grid && (uses_resident_grid(request) || mapping.loops);
  // Without an SM count the grid is not given, but the blocks are still ranked as if it were.
  const std::int64_t wave =
      blocks_per_wave(device, blocks_per_sm, request.cluster)
          .value_or(std::max<std::int64_t>(std::int64_t{128} * blocks_per_sm,
                                           volume(request.cluster.value_or(Dim3{}))));
  for (const int waves : {1, 4, 16}) {
    const bool is_wanted = waves == 1
                               ? device.sm_count || uses_resident_grid(request)
                               : device.sm_count && !uses_resident_grid(request) &&
                                     request.old_launch && 2 * wave * waves < volume(covering);
    if (may_loop && wave > 0 && is_wanted) {
      grids.emplace_back(grid_within(covering, waves * wave, request.cluster.value_or(Dim3{}),
                                     device.architecture.max_grid),
                         waves);
    }
  }
  if (!uses_resident_grid(request) &&
      (grids.empty() || (grids[0].first != covering && (request.work || pattern_)))) {
    grids.emplace_back(covering, 0);
  }
  std::vector<Proposal> proposals;
  for (const auto& [grid, waves] : grids) {
    launch.grid = grid;
    if (Proposal proposal = weigh(launch); proposal.blocks_per_sm > 0) {
      proposal.waves = waves;
      proposals.push_back(proposal);
    }
  }
  return proposals;
}

std::vector<Fault> Subject::plain_faults(Launch launch) {
  constexpr std::int64_t steps = 600'000;
  if (!screen_) {
    screen_.emplace(device, request.kernel, request.code, mapping.guesses, request.work,
                    has_grid());
  }
  screen_->ration(steps);
  std::vector<Fault> faults = screen_->judge(launch).faults;
  // These may be mended by another grid, or more shared memory.
  std::erase_if(faults, [&](const Fault& fault) {
    return fault.code == FaultCode::work_left_undone ||
           (may_resize_shared_ && fault.code == FaultCode::shared_out_of_bounds);
  });
  return faults;
}

Launch Subject::completed(Launch launch, bool may_change_grid) {
  if (const auto needed =
          may_resize_shared_ ? checker->needed_dynamic_bytes(launch) : std::nullopt) {
    // A right launch that asks for more than was seen in use may need that on other paths.
    const std::int64_t old_bytes =
        request.old_launch ? total_bytes(pattern_->dynamic_shared, volume(pattern_->block)) : 0;
    const bool is_exact =
        is_given(request.dynamic_shared)
            ? false
            : !request.old_launch || checker->needed_dynamic_bytes(*pattern_) == old_bytes;
    launch.dynamic_shared = {std::max(*needed, is_exact ? 0 : likely_dynamic_bytes(launch.block))};
  }
  if (may_change_grid && !request.grid && !request.old_launch && !uses_resident_grid(request)) {
    if (const std::optional<Dim3> needed = checker->judge(launch).needed_grid) {
      launch.grid = round_up_to_clusters(*needed, launch.cluster);
    }
  }
  return launch;
}

}  // namespace smfit::search

#include "model/shapes/study.hpp"

#include <algorithm>
#include <functional>

#include "model/clusters.hpp"
#include "model/geometry.hpp"
#include "model/rules.hpp"
#include "model/shapes/blocks.hpp"

namespace smfit::shapes {
namespace {

using ptx::SharedFit;

bool has_power_of_two_threads(const Dim3& block) {
  return std::has_single_bit(static_cast<std::uint64_t>(volume(block)));
}

bool is_given(const DynamicShared& shared) {
  return shared.bytes > 0 || shared.bytes_per_thread > 0 || shared.bytes_per_warp > 0;
}

/// Keeps the blocks that `is_wanted`, unless that would leave none. Returns whether it did.
template <class IsWanted>
bool prefer(std::vector<Dim3>& blocks, const IsWanted& is_wanted) {
  const bool has_any = std::ranges::any_of(blocks, is_wanted);
  std::erase_if(blocks, [&](const Dim3& block) { return has_any && !is_wanted(block); });
  return has_any;
}

const char* objection_of(SharedFit fit) {
  switch (fit) {
    case SharedFit::overruns: return "its threads would reach outside a shared array";
    case SharedFit::reads_unwritten:
      return "it would read shared memory that no thread has written";
    case SharedFit::leaves_unread:
      return "much of what its threads write to shared memory would never be read";
    case SharedFit::overlaps:
      return "its rows of threads would overwrite one another in shared memory";
    case SharedFit::fits:
    case SharedFit::unknown: break;
  }
  return "";
}

}  // namespace

Study::Study(const Device& device, const Request& request)
    : device_(device),
      request_(request),
      analysis_(*request.code.analysis),
      prober_(analysis_),
      mapping_(map_problem(request, prober_)) {
  request_.grid_stride |= mapping_.loops && device.sm_count;
}

void Study::add_doubt(std::string_view why) {
  if (mapping_.doubt.empty()) {
    mapping_.doubt = why;
  }
}

const ptx::SharedCheck& Study::shared_check_at(const Dim3& block) {
  const auto [known, is_new] = shared_checks_.try_emplace({block.x, block.y, block.z});
  if (is_new && volume(block) <= device_.architecture.max_threads_per_block) {
    const Dim3 grid = request_.grid.value_or(mapping_.grid_for(block));
    const Dim3 middle{(grid.x - 1) / 2, (grid.y - 1) / 2, (grid.z - 1) / 2};
    const DynamicShared& given = request_.dynamic_shared;
    known->second = check_shared(
        analysis_, prober_, mapping_.setup_for(block, grid), middle,
        is_given(given) ? std::optional(total_bytes(given, volume(block))) : std::nullopt);
  }
  return known->second;
}

std::vector<Dim3> Study::blocks_that_fit_shared(const std::vector<Dim3>& blocks) {
  const auto fitting = [&](const auto& is_tried) {
    std::vector<Dim3> found;
    std::ranges::copy_if(blocks, std::back_inserter(found), [&](const Dim3& block) {
      return is_tried(block) && shared_check_at(block).fit == SharedFit::fits;
    });
    return found;
  };
  // Powers of two suit every reduction, and are seldom much slower than the sizes between them.
  std::vector<Dim3> found = fitting(has_power_of_two_threads);
  const bool is_wanted = std::ranges::any_of(
      found, [&](const Dim3& block) { return meets_constraints(request_, block); });
  if (!is_wanted && (found.empty() || !analysis_.indexing.halves_block)) {
    const std::vector<Dim3> others = fitting(std::not_fn(has_power_of_two_threads));
    found.insert(found.end(), others.begin(), others.end());
  }
  const auto any_check = [&](const auto& holds) {
    return std::ranges::any_of(shared_checks_,
                               [&](const auto& entry) { return holds(entry.second); });
  };
  const bool used_guess = any_check([](const ptx::SharedCheck& check) { return check.used_guess; });
  used_guess_ |= used_guess;
  if (found.empty()) {
    add_doubt("Its threads share memory in a way that could not be matched to a block");
    found = blocks;
    prefer(found, has_power_of_two_threads);
    prefer(found,
           [&](const Dim3& block) { return shared_check_at(block).fit != SharedFit::overruns; });
    prefer(found, [&](const Dim3& block) {
      return shared_check_at(block).fit != SharedFit::reads_unwritten;
    });
  } else if (used_guess) {
    add_doubt("Its shared addresses depend on arguments that were not given");
  } else if (found.size() == 1 && !any_check([](const ptx::SharedCheck& check) {
               return check.fit == SharedFit::unknown;
             })) {
    only_block_ = found[0];
  }
  return found;
}

std::vector<Dim3> Study::allowed_blocks() {
  const ptx::Indexing& indexing = analysis_.indexing;
  if (volume(mapping_.fixed_block) > 0) {
    only_block_ = mapping_.fixed_block;
    if (indexing.uses_shared && shared_check_at(*only_block_).fit == SharedFit::overruns) {
      add_doubt("At the block that its indexing suggests, threads reach outside a shared array");
    }
  }
  if (request_.block || only_block_) {
    return {request_.block ? *request_.block : *only_block_};
  }
  const bool every_size = request_.block_multiple != warp_size || request_.block_x ||
                          request_.objective == Objective::occupancy;
  std::vector<Dim3> blocks = block_shapes(device_.architecture, mapping_, request_.block_x,
                                          every_size || indexing.uses_shared);
  if (indexing.uses_shared) {
    blocks = blocks_that_fit_shared(blocks);
  } else if (indexing.has_barriers || indexing.halves_block) {
    prefer(blocks, has_power_of_two_threads);
  }
  // A bound is most often the block that its author launches.
  if (const int bound = request_.kernel.max_threads_per_block;
      !doubt().empty() && bound < device_.architecture.max_threads_per_block) {
    prefer(blocks, [&](const Dim3& block) { return volume(block) == bound; });
  }
  // Each of these is run by itself, so there must not be hundreds.
  constexpr std::size_t most_profiled = 64;
  if (!indexing.is_shape_free && blocks.size() > most_profiled && !every_size) {
    prefer(blocks, has_power_of_two_threads);
  }
  return blocks;
}

std::optional<LaunchOption> Study::option_of(const Dim3& block) {
  const Architecture& arch = device_.architecture;
  Query query = query_of(request_, block, request_.grid);
  query.work.reset();
  std::optional<std::int64_t> dynamic_bytes;
  if (analysis_.program.has_dynamic_shared() && !is_given(request_.dynamic_shared)) {
    const ptx::SharedCheck& check = shared_check_at(block);
    query.launch.dynamic_shared.bytes = dynamic_bytes.emplace(check.dynamic_bytes);
    if (check.dynamic_is_in_doubt || check.fit != SharedFit::fits) {
      add_doubt(
          "It uses dynamic shared memory, and how much could not be worked out; give that with "
          "--dyn-smem");
    }
  }
  std::optional<LaunchOption> option = resident_option(device_, query);
  if (!option) {
    return std::nullopt;
  }
  Dim3 grid =
      request_.grid.value_or(round_up_to_clusters(mapping_.grid_for(block), request_.cluster));
  if (const auto wave = blocks_per_wave(device_, option->blocks_per_sm, request_.cluster);
      wave && uses_resident_grid(request_)) {
    grid = grid_within(grid, *wave, request_.cluster.value_or(Dim3{}), arch.max_grid);
  }
  option->needed_grid = grid;
  option->is_settled = true;
  option->dynamic_shared_bytes = dynamic_bytes;
  return fits_within(grid, arch.max_grid) ? option : std::nullopt;
}

const Profile& Study::profile_at(const LaunchOption& option) {
  const std::optional<Dim3> block =
      analysis_.indexing.is_shape_free ? std::nullopt : std::optional(option.block);
  const auto [known, is_new] =
      profiles_.try_emplace(block ? BlockKey{block->x, block->y, block->z} : BlockKey{});
  if (is_new) {
    known->second = profile_of(analysis_, prober_, mapping_, block, *option.needed_grid);
    used_guess_ |= known->second.used_guess;
  }
  return known->second;
}

Traffic Study::traffic_at(const LaunchOption& option) {
  return traffic_of(profile_at(option), mapping_, option, analysis_.indexing.is_shape_free,
                    sm_count_of(device_));
}

std::vector<ptx::Stretch> Study::path_at(const LaunchOption& option) {
  return profile_of(analysis_, prober_, mapping_, option.block, *option.needed_grid, true).path;
}

std::optional<Weighed> Study::weigh(const Dim3& block) {
  const std::optional<LaunchOption> option = option_of(block);
  if (!option) {
    return std::nullopt;
  }
  const std::int64_t shared_bytes =
      request_.kernel.static_shared_bytes +
      option->dynamic_shared_bytes.value_or(total_bytes(request_.dynamic_shared, volume(block)));
  return Weighed{*option, cost_of(traffic_at(*option), device_, static_cast<double>(shared_bytes))};
}

std::vector<Weighed> Study::weigh_all() {
  std::vector<Dim3> blocks = allowed_blocks();
  std::erase_if(blocks, [&](const Dim3& block) { return !meets_constraints(request_, block); });
  if (request_.work && request_.grid && !mapping_.loops) {
    prefer(blocks, [&](const Dim3& block) {
      return fits_within(mapping_.grid_for(block), *request_.grid);
    });
  }
  if (request_.work &&
      !prefer(blocks, [&](const Dim3& block) { return mapping_.divides(block); }) &&
      !blocks.empty()) {
    add_doubt(
        "It does not check its bounds, and no block divides the problem, so some threads will "
        "reach past the end");
  }
  std::vector<Weighed> weighed;
  for (const Dim3& block : blocks) {
    if (const std::optional<Weighed> one = weigh(block)) {
      weighed.push_back(*one);
    }
  }
  return weighed;
}

std::string Study::objection_to(const Dim3& block) {
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::int64_t fixed = along(mapping_.fixed_block, axis);
    if (fixed > 0 && along(block, axis) != fixed) {
      const std::string name(1, "xyz"[axis]);
      return analysis_.indexing.block_axes.at(axis).is_used
                 ? "its indexing takes blockDim." + name + " to be " + std::to_string(fixed)
                 : "it never reads threadIdx." + name +
                       ", so threads would repeat one another's work";
    }
  }
  if (const char* objection =
          analysis_.indexing.uses_shared ? objection_of(shared_check_at(block).fit) : "";
      *objection != '\0') {
    return objection;
  }
  if (analysis_.indexing.halves_block && !has_power_of_two_threads(block)) {
    return "it halves the block, which usually needs a power of two";
  }
  return request_.work && !mapping_.divides(block)
             ? "it does not check its bounds, and the block does not divide the problem"
             : "";
}

}  // namespace smfit::shapes

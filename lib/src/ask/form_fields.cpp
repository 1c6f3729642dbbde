#include "ask/form_fields.hpp"

#include "model/clusters.hpp"
#include "model/geometry.hpp"
#include "model/requests.hpp"
#include "model/rules.hpp"
#include "support/text.hpp"

namespace smfit {
namespace {

std::string dims_value(const std::optional<Dim3>& extents) {
  return extents ? text::dims(*extents) : "";
}

std::string flag_value(bool is_set) {
  return is_set ? "1" : "";
}

OptionValues with_resources(OptionValues values, const Device& device, const Kernel& kernel) {
  values.insert({{"gpu", device.name},
                 {"sms", device.sm_count ? std::to_string(*device.sm_count) : ""},
                 {"regs", std::to_string(kernel.registers_per_thread)},
                 {"smem", std::to_string(kernel.static_shared_bytes)}});
  return values;
}

}  // namespace

OptionValues changes_between(const Launch& from, const Launch& to) {
  OptionValues values;
  const auto set_if = [&](bool differs, const char* option, const std::string& value) {
    if (differs) {
      values[option] = value;
    }
  };
  set_if(to.block != from.block, "block", text::dims(to.block));
  // A profile's grid holds only for its own block.
  set_if(to.block != from.block || to.grid != from.grid, "grid", dims_value(to.grid));
  const DynamicShared& shared = to.dynamic_shared;
  const bool resizes =
      total_bytes(shared, volume(to.block)) != total_bytes(from.dynamic_shared, volume(to.block));
  const auto unless_none = [](std::int64_t bytes) {
    return bytes > 0 ? std::to_string(bytes) : "";
  };
  set_if(resizes, "dyn-smem", std::to_string(shared.bytes));
  set_if(resizes, "dyn-smem-per-thread", unless_none(shared.bytes_per_thread));
  set_if(resizes, "dyn-smem-per-warp", unless_none(shared.bytes_per_warp));
  set_if(to.cluster != from.cluster, "cluster", dims_value(to.cluster));
  set_if(to.cooperative != from.cooperative, "cooperative", flag_value(to.cooperative));
  set_if(to.non_portable_cluster && !from.non_portable_cluster, "non-portable-cluster", "1");
  return values;
}

OptionValues changes_between(const Query& from, const Query& to) {
  OptionValues values = changes_between(from.launch, to.launch);
  const auto set_if_changed = [&](const char* option, auto Kernel::* figure) {
    if (to.kernel.*figure != from.kernel.*figure) {
      values[option] = std::to_string(to.kernel.*figure);
    }
  };
  set_if_changed("regs", &Kernel::registers_per_thread);
  set_if_changed("smem", &Kernel::static_shared_bytes);
  set_if_changed("max-threads", &Kernel::max_threads_per_block);
  if (to.kernel.shared_opt_in != from.kernel.shared_opt_in) {
    values["no-opt-in"] = flag_value(!to.kernel.shared_opt_in);
  }
  return values;
}

std::optional<Query> at_block(const Device& device, const Query& query, const Dim3& block) {
  Query varied = query;
  Launch& launch = varied.launch;
  launch.block = block;
  const int blocks_per_sm = block_occupancy(device.architecture, varied).blocks_per_sm;
  if (launch.grid && query.work &&
      launch.grid == clustered_grid(*query.work, query.launch.block, launch.cluster)) {
    launch.grid = clustered_grid(*query.work, block, launch.cluster);
  } else if (launch.grid) {
    const Dim3 threads = per_axis(*launch.grid, query.launch.block, detail::capped_product);
    launch.grid = round_up_to_clusters(per_axis(threads, block, detail::divide_up), launch.cluster);
    if (const auto wave = blocks_per_wave(device, blocks_per_sm, launch.cluster);
        launch.cooperative && wave > 0) {
      launch.grid = grid_within(*launch.grid, *wave, launch.cluster.value_or(Dim3{}),
                                device.architecture.max_grid);
    }
  }
  return blocks_per_sm == 0 || find_problems(device, varied).empty() ? std::optional(varied)
                                                                     : std::nullopt;
}

OptionValues values_of(const std::optional<Launch>& launch, const std::string& prefix) {
  return {
      {prefix + "block", launch ? text::dims(launch->block) : ""},
      {prefix + "grid", launch ? dims_value(launch->grid) : ""},
      {prefix + "dyn-smem",
       launch ? std::to_string(total_bytes(launch->dynamic_shared, volume(launch->block))) : ""}};
}

OptionValues values_used(const QueryResult& result) {
  return with_resources(values_of(result.query.launch), result.device, result.query.kernel);
}

OptionValues values_used(const CheckResult& result) {
  return values_of(result.check.old_launch, "old-");
}

OptionValues values_used(const RecommendResult& result) {
  OptionValues values = values_of(result.request.old_launch, "old-");
  values["dyn-smem"] = std::to_string(result.request.dynamic_shared.bytes);
  return with_resources(values, result.device, result.request.kernel);
}

OptionValues values_advised(const RecommendResult& result, const Candidate& candidate) {
  const Request& request = result.request;
  const Launch asked = query_of(request, {0}, {}).launch;
  Launch advised = asked;
  advised.block = candidate.block;
  advised.dynamic_shared = {candidate.dynamic_shared_bytes};
  // A grid that follows from the problem is left to do so, when the block is edited.
  const bool follows =
      request.work && !request.code.analysis &&
      candidate.grid == clustered_grid(*request.work, candidate.block, request.cluster);
  advised.grid = follows ? std::nullopt : candidate.grid;
  OptionValues values = changes_between(asked, advised);
  if (request.cooperative) {
    values["cooperative"] = "1";
  }
  return values;
}

OptionValues values_advised(const RecommendAnswer& answer) {
  const RecommendResult& first = answer.results.at(0);
  const std::vector<Candidate>& candidates = first.recommendation.candidates;
  if (answer.results.size() > 1 ? !answer.for_all : candidates.empty()) {
    return {};
  }
  return values_advised(first, answer.for_all ? *answer.for_all : candidates.front());
}

}  // namespace smfit

#include "render/builds/kernel_json.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "render/check/wording.hpp"
#include "render/findings.hpp"
#include "support/text.hpp"

namespace smfit {
namespace {

template <class Value>
std::optional<Value> if_stated(bool is_stated, const Value& value) {
  return is_stated ? std::optional(value) : std::nullopt;
}

void write_judging_gpu(JsonWriter& json, const Device* device) {
  json.field("gpu", unless_empty(device != nullptr ? device->name : std::string_view()));
  json.field(
      "compute_capability",
      unless_empty(device != nullptr ? text::capability(device->architecture.compute_capability)
                                     : ""));
}

void write_compiled_resources(JsonWriter& json, const CompiledKernel& kernel) {
  json.field("registers", if_stated(!kernel.resources_unknown, kernel.registers_per_thread));
  json.field("static_smem", if_stated(!kernel.resources_unknown, kernel.static_shared_bytes));
  json.field("barriers", kernel.barriers);
  json.field("stack", kernel.stack_bytes);
  json.field("stack_unknown", kernel.stack_unknown);
  json.field("local", kernel.local_bytes);
  json.field("spills", kernel.spills);
  json.field("spill_stores", kernel.spill_store_bytes);
  json.field("spill_loads", kernel.spill_load_bytes);
  json.field("max_threads", kernel.max_threads_per_block);
  json.field("required_block", kernel.required_block);
  json.field("cluster", kernel.required_cluster);
  json.field("max_cluster_blocks", kernel.max_cluster_blocks);
  json.field_if_set("grid_counts_clusters", kernel.grid_counts_clusters);
  json.field_if_set("exceeded_smem", kernel.exceeded_shared_bytes);
  json.field_if_set("register_cap", kernel.register_cap);
  json.field("tensor_memory", kernel.tensor_memory);
  json.field("debug", kernel.debug);
  json.field("provisional", kernel.provisional);
  json.field_if_set("bound_ignored", kernel.bound_ignored);
  json.optional_object("triton", kernel.triton, [&](const TritonVariant& variant) {
    json.field("hash", variant.hash);
    json.field("num_warps", variant.num_warps);
    json.field("num_stages", variant.num_stages);
    json.field("shared", variant.dynamic_shared_bytes);
  });
}

void write_profiled_launch(JsonWriter& json, const ProfiledLaunch& launch) {
  const bool has_shape = launch.detail >= ProfileDetail::shape;
  const auto write_totals = [&] {
    json.field("grid", if_stated(has_shape, launch.grid));
    json.field("launches", launch.launches);
    json.field("time_us", launch.time_us);
  };
  write_totals();
  json.object("profile", [&] {
    json.field("block", if_stated(has_shape, launch.block));
    write_totals();
    json.field("dynamic_smem",
               if_stated(launch.detail == ProfileDetail::resources, launch.dynamic_shared_bytes));
    json.field("includes_static", launch.includes_static);
    json.field("rounding", launch.rounding_bytes);
    json.field("cluster_size", launch.cluster_blocks);
    json.field("gpu", unless_empty(launch.gpu_name));
    json.field("compute_capability",
               unless_empty(launch.compute_capability ? text::capability(*launch.compute_capability)
                                                      : ""));
    json.field("sm_count", launch.sm_count);
    json.field("occupancy", launch.occupancy);
    json.field("sm_smem", launch.sm_shared_bytes);
    write_recorded(json, launch);
  });
}

void write_assessment(JsonWriter& json, const Assessment& fit) {
  write_judging_gpu(json, fit.device.get());
  json.field("block", fit.block);
  json.field("block_size", volume(fit.block));
  json.field("block_source", fit.block_source);
  json.field("dynamic_smem", fit.dynamic_shared_bytes);
  json.field("dynamic_smem_source", fit.dynamic_shared_source);
  const auto if_judged = [&](auto value) {
    return fit.occupancy ? std::optional(std::move(value)) : std::nullopt;
  };
  const Occupancy filled = fit.occupancy.value_or(Occupancy{});
  json.field("launchable", fit.launchable() ? if_judged(true) : false);
  json.field("blocks_per_sm", if_judged(filled.blocks_per_sm));
  json.field("warps_per_sm", if_judged(filled.warps_per_sm));
  json.field("occupancy", if_judged(filled.fraction()));
  json.field("limited_by", if_judged(limited_by(filled.limits)));
  if (fit.check) {
    json.field("verdict", fit.check->verdict);
    write_faults(json, fit.check->faults);
  }
  write_problems(json, fit.problems);
  write_notes(json, fit.notes);
}

}  // namespace

void write_sites(JsonWriter& json, const std::vector<LaunchSite>& sites) {
  json.objects("sites", sites, [&](const LaunchSite& site) {
    json.field("function", site.function);
    json.field("file", site.file);
    json.field("line", site.line);
  });
}

void write_recorded(JsonWriter& json, const ProfiledLaunch& launch) {
  if (launch.arguments) {
    std::vector<std::string> arguments;
    std::ranges::transform(*launch.arguments, std::back_inserter(arguments), text::hexadecimal);
    json.field("arguments", arguments);
  }
  if (!launch.allocations.empty()) {
    json.objects("buffers", launch.allocations, [&](const Allocation& allocation) {
      json.field("address", fmt::format("{:#x}", allocation.address));
      json.field("bytes", allocation.bytes);
    });
  }
  json.field_if_set("cooperative", launch.cooperative);
  json.field_if_set("cluster", launch.cluster);
  json.field_if_set("module", launch.module);
  json.field_if_set("module_hash", launch.module_hash);
  json.field_if_set("captured", launch.captured);
  if (!launch.sites.empty()) {
    write_sites(json, launch.sites);
  }
  if (const std::optional<TunedLaunch>& best = launch.best) {
    json.object("best", [&] {
      write_launch(json, {best->block, best->grid, {best->dynamic_shared_bytes}});
      json.field("min_blocks", best->min_blocks);
      json.field("speedup", best->speedup);
    });
  }
  if (!launch.tuning_notes.empty()) {
    json.objects("notes", launch.tuning_notes,
                 [&](const std::string& message) { json.field("message", message); });
  }
}

void write_kernel_identity(JsonWriter& json, const CompiledKernel& kernel) {
  json.field("name", unless_empty(kernel.name));
  json.field("demangled", unless_empty(kernel.demangled));
  json.field("arch", unless_empty(kernel.target ? to_string(*kernel.target) : ""));
  json.field("file", kernel.file);
  json.field("member", unless_empty(kernel.member));
}

void write_assessed_kernel(JsonWriter& json, const AssessedKernel& assessed) {
  write_kernel_identity(json, assessed.kernel);
  write_compiled_resources(json, assessed.kernel);
  if (assessed.kernel.profile) {
    write_profiled_launch(json, *assessed.kernel.profile);
  }
  write_assessment(json, assessed.fit);
}

void write_violations(JsonWriter& json, const std::optional<std::vector<Violation>>& violations) {
  if (!violations) {
    json.field("violations", std::nullopt);
    return;
  }
  json.objects("violations", *violations, [&](const Violation& violation) {
    write_kernel_identity(json, violation.kernel);
    write_judging_gpu(json, violation.device.get());
    json.field("pattern", violation.pattern);
    json.field("limit", violation.limit);
    json.field("message", violation.message);
  });
}

void write_input_warnings(JsonWriter& json, const std::vector<InputWarning>& warnings) {
  json.objects("warnings", warnings, [&](const InputWarning& warning) {
    json.field("code", warning.code);
    json.field("file", unless_empty(warning.file));
    json.field("message", warning.message);
  });
}

}  // namespace smfit

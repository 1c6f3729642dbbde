#include "read/json_input.hpp"

#include "read/json_fields.hpp"
#include "read/profiles/recording.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace smfit::inspect {
namespace {

TritonVariant read_variant(const JsonFields& fields) {
  TritonVariant variant{
      fields.text("hash"), fields.required_count("num_warps", max_extent / warp_size),
      fields.count("num_stages", max_extent), fields.required_count("shared", max_resource_bytes)};
  if (variant.num_warps == 0) {
    throw InputError("\"num_warps\" must be at least 1");
  }
  return variant;
}

TritonMetadata read_triton_metadata(const JsonFields& fields) {
  TritonMetadata metadata{read_variant(fields), fields.extents("cluster_dims"),
                          fields.count("tmem_size", max_extent) > 0};
  if (!metadata.cluster || *metadata.cluster == Dim3{}) {
    const int blocks = fields.count("num_ctas", max_extent).value_or(1);
    metadata.cluster = blocks > 1 ? std::optional(Dim3{blocks}) : std::nullopt;
  }
  return metadata;
}

ProfiledLaunch read_saved_launch(const JsonFields& fields) {
  ProfiledLaunch launch =
      read_launch(fields, fields.is_null("block")          ? ProfileDetail::totals
                          : fields.is_null("dynamic_smem") ? ProfileDetail::shape
                                                           : ProfileDetail::resources);
  launch.includes_static = fields.flag("includes_static").value_or(false);
  launch.rounding_bytes = fields.count("rounding", max_resource_bytes).value_or(0);
  launch.cluster_blocks = fields.count("cluster_size", max_extent).value_or(0);
  launch.launches = fields.count("launches", INT64_MAX).value_or(1);
  launch.occupancy = fields.real("occupancy");
  launch.sm_shared_bytes = fields.count("sm_smem", max_resource_bytes);
  return launch;
}

CompiledKernel read_saved_kernel(const JsonFields& fields) {
  CompiledKernel kernel;
  kernel.name = fields.text("name");
  kernel.file = fields.text("file");
  kernel.member = fields.text("member");
  if (fields.find("arch") != nullptr) {
    kernel.target = parse_code_target(fields.text("arch"));
  }
  kernel.resources_unknown = fields.is_null("registers");
  if (!kernel.resources_unknown) {
    kernel.registers_per_thread = fields.required_count("registers", max_registers);
    kernel.static_shared_bytes = fields.required_count("static_smem", max_resource_bytes);
  }
  kernel.barriers = fields.count("barriers", max_barriers_per_block);
  kernel.stack_bytes = fields.count("stack", max_resource_bytes);
  kernel.stack_unknown = fields.flag("stack_unknown").value_or(false);
  kernel.local_bytes = fields.count("local", max_resource_bytes);
  kernel.spill_store_bytes = fields.count("spill_stores", max_resource_bytes);
  kernel.spill_load_bytes = fields.count("spill_loads", max_resource_bytes);
  kernel.spills = fields.flag("spills");
  if (kernel.spill_store_bytes > 0 || kernel.spill_load_bytes > 0) {
    kernel.spills = true;
  }
  kernel.max_threads_per_block = fields.count("max_threads", max_extent);
  kernel.required_block = fields.extents("required_block");
  kernel.required_cluster = fields.extents("cluster");
  kernel.max_cluster_blocks = fields.count("max_cluster_blocks", max_extent);
  kernel.grid_counts_clusters = fields.flag("grid_counts_clusters").value_or(false);
  kernel.register_cap = fields.count("register_cap", max_registers);
  kernel.tensor_memory = fields.flag("tensor_memory").value_or(false);
  kernel.debug = fields.flag("debug").value_or(false);
  kernel.bound_ignored = fields.flag("bound_ignored").value_or(false);
  kernel.provisional = fields.flag("provisional").value_or(false);
  kernel.exceeded_shared_bytes = fields.count("exceeded_smem", max_resource_bytes);
  if (const Json* launch = fields.find("profile")) {
    kernel.profile = read_saved_launch(JsonFields(*launch));
  }
  if (const Json* variant = fields.find("triton")) {
    kernel.triton = read_variant(JsonFields(*variant));
  }
  return kernel;
}

/// Takes kernels out of the document as it is parsed: 40,000 of them would need 200 MB as a tree.
class SavedKernelCollector {
 public:
  /// nlohmann's parser callback: false drops the value.
  bool operator()(int depth, Json::parse_event_t event, const Json& value) {
    if (depth > max_json_depth) {
      throw InputError(fmt::format("JSON is nested deeper than the limit of {}", max_json_depth));
    }
    if (depth == 1 && event == Json::parse_event_t::key) {
      key_ = value.get<std::string>();
    } else if (depth == 1 && key_ == "schema_version" && event == Json::parse_event_t::value &&
               value != 1) {
      throw InputError(
          fmt::format("it has schema_version {:.20}, but this smfit reads only 1", value.dump()));
    } else if (depth == 2 && key_ == "kernels" && event == Json::parse_event_t::object_end) {
      located(fmt::format("kernel {}", ++count_), [&] { add(JsonFields(value)); });
      return false;
    }
    return true;
  }

  std::vector<ListedKernel> kernels;

 private:
  /// With several GPUs, a kernel was saved once for each that loads it.
  void add(const JsonFields& fields) {
    CompiledKernel kernel = read_saved_kernel(fields);
    const std::string gpu = fields.text("gpu");
    if (kernels.empty() || kernels.back().kernel != kernel || gpu == first_gpu_) {
      kernels.push_back({std::move(kernel)});
      first_gpu_ = gpu;
    }
  }

  std::string key_;
  std::string first_gpu_;
  std::size_t count_ = 0;
};

/// A list that was incomplete when it was saved is still incomplete.
std::vector<InputWarning> read_saved_warnings(const Json& saved) {
  std::vector<InputWarning> warnings;
  for (const Json& entry : saved) {
    const JsonFields fields(entry);
    for (const InputWarningCode code :
         {InputWarningCode::truncated_log, InputWarningCode::ambiguous_log,
          InputWarningCode::no_machine_code, InputWarningCode::skipped_file,
          InputWarningCode::skipped_frames, InputWarningCode::failed_profile,
          InputWarningCode::dropped_launches, InputWarningCode::summary_profile}) {
      if (fields.text("code") == name(code)) {
        warnings.push_back(
            {code,
             {},
             fmt::format("saved from {}: {}", fields.text("file"), fields.text("message")),
             {}});
      }
    }
  }
  return warnings;
}

}  // namespace

JsonInput parse_json_input(std::string_view text) {
  SavedKernelCollector collector;
  // Python writes these, though JSON has none. Triton's own keys are never one of them.
  std::string finite;
  if (!text::contains(text, "\"schema_version\"")) {
    finite = text::replaced(
        text::replaced(text::replaced(text, "-Infinity", "null"), "Infinity", "null"), "NaN",
        "null");
  }
  const Json document = parse_json(finite.empty() ? text : finite, std::ref(collector));

  const JsonFields fields(document);
  if (fields.find("child_paths") != nullptr) {
    return TritonIndex{};
  }
  if (fields.find("num_warps") != nullptr) {
    return read_triton_metadata(fields);
  }
  if (fields.find("nbformat") != nullptr) {
    throw InputError(
        "it is a Jupyter notebook. `jupyter nbconvert --to markdown` gives its cells' output as "
        "text");
  }
  const Json* uncollected = fields.find("kernels");
  if (fields.count("schema_version", 1) != 1 || uncollected == nullptr) {
    throw InputError(
        "this JSON is neither Triton's metadata, a recording nor saved by `smfit inspect --json`");
  }
  if (!uncollected->is_array() || !uncollected->empty()) {
    throw InputError("\"kernels\" must be a list of objects");
  }
  Listing listing{std::move(collector.kernels), {}};
  if (const Json* warnings = fields.find("warnings")) {
    listing.warnings = located("\"warnings\"", [&] { return read_saved_warnings(*warnings); });
  }
  return listing;
}

}  // namespace smfit::inspect

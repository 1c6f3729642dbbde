#include "read/triton.hpp"

#include "read/cubin.hpp"
#include "read/input_file.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace smfit::inspect {

bool is_triton_metadata(const std::filesystem::path& json_path) {
  std::error_code ignored;
  return std::filesystem::exists(
      json_path.parent_path() / ("__grp__" + json_path.filename().string()), ignored);
}

TritonMetadata parse_triton_metadata(std::string_view json) {
  const JsonInput input = parse_json_input(json);
  if (!std::holds_alternative<TritonMetadata>(input)) {
    throw InputError("it is not Triton's metadata");
  }
  return std::get<TritonMetadata>(input);
}

std::optional<TritonMetadata> triton_metadata_beside(const std::filesystem::path& cubin_path) {
  namespace fs = std::filesystem;
  const fs::path path = fs::path(cubin_path).replace_extension(".json");
  const bool is_indexed = is_triton_metadata(path);
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored) && !is_indexed) {
    return std::nullopt;
  }
  const InputFile file(path.string());
  // It can also be anyone else's file, or our own output.
  if (!is_indexed && (!text::contains(file.data(), "\"num_warps\"") ||
                      text::contains(file.data(), "\"schema_version\""))) {
    return std::nullopt;
  }
  return located(path.filename().string() + " beside it", [&] {
    TritonMetadata metadata = parse_triton_metadata(file.data());
    if (metadata.variant.hash.empty()) {  // early versions have it only as the folder's name
      metadata.variant.hash = fs::absolute(path, ignored).parent_path().filename().string();
    }
    return metadata;
  });
}

Listing triton_listing(std::string_view cubin, const TritonMetadata& metadata) {
  Listing listing;
  for (CompiledKernel& kernel : parse_cubin(cubin, true).kernels) {
    kernel.triton = metadata.variant;
    kernel.tensor_memory |= metadata.tensor_memory;
    if (!kernel.required_block) {
      kernel.required_block = Dim3{std::int64_t{metadata.variant.num_warps} * warp_size};
    }
    if (!kernel.required_cluster) {
      kernel.required_cluster = metadata.cluster;
    }
    listing.kernels.push_back({std::move(kernel)});
  }
  return listing;
}

}  // namespace smfit::inspect

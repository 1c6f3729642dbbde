#include "read/foreign.hpp"

#include "read/magic.hpp"
#include "read/profiles/gzip.hpp"
#include "support/text.hpp"

namespace smfit::inspect {

std::optional<std::string> foreign_file_remedy(const std::string& path, std::string_view data) {
  if (data.starts_with(std::string_view("NVR\0", 4)) || path.ends_with(".ncu-rep") ||
      path.ends_with(".nsight-cuprof-report")) {
    return "it is Nsight Compute's own report. `ncu --import FILE --csv` prints it in a form that "
           "smfit reads";
  }
  const bool is_nvprof_database = path.ends_with(".nvvp") || path.ends_with(".nvprof");
  if (data.starts_with("NVIDIA Tegra Profiler Report") || path.ends_with(".nsys-rep") ||
      path.ends_with(".qdrep") || (data.starts_with("SQLite format 3") && !is_nvprof_database)) {
    return "it is Nsight Systems' own report, or a database. `nsys stats --report cuda_gpu_trace "
           "--format csv FILE` prints it in a form that smfit reads";
  }
  if (is_nvprof_database || text::contains(data, "NVPROF is profiling") ||
      text::contains(data, "== Profiling result:")) {
    return "it is nvprof's output, which smfit does not read. Profile with `ncu --csv PROGRAM`, or "
           "inspect the program itself";
  }
  if (text::contains(data, "CUDA Capability Major")) {
    return "it is deviceQuery's output, which lists GPUs and no kernels. Give it to --devices";
  }
  if (is_gzip(data)) {
    return "it is gzip, and no profile. Unpack it with `gunzip`";
  }
  if (text::is_utf16(data) &&
      text::trimmed(text::plain_ascii(data.substr(0, 100))).starts_with('{')) {
    return std::string(text::utf16_remedy);
  }
  return std::nullopt;
}

std::optional<std::string> cupy_cached_cubin(std::string_view data) {
  // A SHA-1 in hexadecimal, in newer versions the kernels' names, and all of a cubin but its last
  // zero.
  constexpr std::size_t hash_length = 40;
  if (data.size() < hash_length ||
      !text::trimmed(data.substr(0, hash_length), "0123456789abcdef").empty()) {
    return std::nullopt;
  }
  data.remove_prefix(std::min(data.find("\x7f"
                                        "ELF",
                                        hash_length),
                              data.size()));
  return is_cubin(data) ? std::optional(std::string(data) + '\0') : std::nullopt;
}

}  // namespace smfit::inspect

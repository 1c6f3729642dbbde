#include <fmt/format.h>

#include <smfit/core/arithmetic.hpp>

#include "read/json_fields.hpp"
#include "read/profiles/gzip.hpp"
#include "read/profiles/launches.hpp"
#include "read/profiles/profiles.hpp"
#include "support/text.hpp"

namespace smfit::inspect {
namespace {

/// Takes each event out of the document as it is parsed.
class TraceCollector {
 public:
  /// nlohmann's parser callback: false drops the value.
  bool operator()(int depth, Json::parse_event_t event, const Json& parsed) {
    using enum Json::parse_event_t;
    if (depth > max_json_depth) {
      throw InputError(fmt::format("JSON is nested deeper than the limit of {}", max_json_depth));
    }
    if (event == key && depth == 1) {
      list_ = parsed.get<std::string>();
      return list_ == "traceEvents" || list_ == "deviceProperties";
    }
    if (event == key && depth == 3 && list_ == "traceEvents") {
      const auto& own = parsed.get_ref<const std::string&>();
      return own == "cat" || own == "name" || own == "dur" || own == "args";
    }
    if (event == object_end && depth == 2) {
      if (list_ == "traceEvents") {
        add_event(parsed);
      } else if (list_ == "deviceProperties") {
        add_gpu(JsonFields(parsed));
      }
      return false;
    }
    return depth != 2 || event == object_start;
  }

  Listing listing() && {
    // Rows were kept by the GPU's number, as the GPUs can be listed last.
    LaunchTally named;
    for (ListedKernel& row : std::move(tally_).listing().kernels) {
      ProfiledLaunch& launch = *row.kernel.profile;
      const ProfiledLaunch& gpu = gpus_[launch.gpu_name];
      launch.gpu_name = gpu.gpu_name;
      launch.compute_capability = gpu.compute_capability;
      launch.sm_count = gpu.sm_count;
      named.add(std::move(row.kernel));
    }
    return std::move(named).listing();
  }

 private:
  static std::string ordinal(const JsonFields& fields, const char* key) {
    return std::to_string(fields.count(key, INT32_MAX).value_or(0));
  }

  void add_gpu(const JsonFields& fields) {
    ProfiledLaunch& gpu = gpus_[ordinal(fields, "id")];
    gpu.gpu_name = fields.text("name");
    if (const std::optional<int> major = fields.count("computeMajor", 99)) {
      gpu.compute_capability = {*major, fields.count("computeMinor", 9).value_or(0)};
    }
    if (const std::optional<int> sms = fields.count("numSms", max_extent); sms > 0) {
      gpu.sm_count = sms;
    }
  }

  void add_event(const Json& event) {
    const JsonFields fields(event);
    const Json* category = fields.find("cat");
    if (category == nullptr || (*category != "kernel" && *category != "Kernel") ||
        fields.find("args") == nullptr) {
      return;
    }
    const JsonFields arguments(*fields.find("args"));
    if (arguments.find("registers per thread") == nullptr) {
      return;  // not CUDA's
    }
    CompiledKernel kernel{fields.text("name")};
    kernel.registers_per_thread = arguments.required_count("registers per thread", max_registers);
    ProfiledLaunch& launch = kernel.profile.emplace();
    launch.block = arguments.extents("block").value_or(Dim3{});
    launch.grid = arguments.extents("grid", INT32_MAX).value_or(Dim3{});
    launch.dynamic_shared_bytes = arguments.required_count("shared memory", max_resource_bytes);
    launch.includes_static = true;
    launch.time_us = fields.real("dur");
    launch.gpu_name = ordinal(arguments, "device");
    // Its estimate is 0 above 48 KiB, counts threads and not warps, and is capped by the grid.
    constexpr double most_warps_per_sm = 64;
    const double percent = arguments.real("est. achieved occupancy %").value_or(0);
    if (percent > 0 && volume(launch.block) % warp_size == 0 &&
        arguments.real("warps per SM") >= most_warps_per_sm) {
      launch.occupancy = percent / 100;
    }
    tally_.add(std::move(kernel));
  }

  std::string list_;
  LaunchTally tally_;
  std::map<std::string, ProfiledLaunch> gpus_;
};

/// PyTorch writes two kinds of bad JSON, and the JSON library can be told to allow neither.
std::string remedy_for(std::string_view error) {
  if (!text::contains(error, "parse error") || text::contains(error, "end of input") ||
      text::contains(error, "missing closing quote")) {
    return "";
  }
  return text::contains(error, "ill-formed UTF-8")
             ? ". PyTorch copies stray bytes into names; `iconv -c -f UTF-8 -t UTF-8` drops them"
             : ". PyTorch leaves the quotes in a name unescaped; delete those on that line, or "
               "profile without with_stack";
}

}  // namespace

bool is_torch_trace(std::string_view start) {
  const std::string opening = unpacked_opening(start, 4096);
  return text::trimmed(opening, " \t\r\n\xEF\xBB\xBF").starts_with('{') &&
         (text::contains(opening, "\"traceEvents\"") ||
          text::contains(opening, "\"deviceProperties\""));
}

Listing parse_torch_trace(std::string_view start, std::istream& rest,
                          const std::function<void()>& heartbeat) {
  UnpackedBuffer buffer(start, rest, heartbeat);
  std::istream in(&buffer);
  TraceCollector collector;
  try {
    static_cast<void>(parse_json(in, std::ref(collector)));
  } catch (const InputError& error) {
    throw InputError(error.what() + remedy_for(error.what()));
  }
  return std::move(collector).listing();
}

}  // namespace smfit::inspect

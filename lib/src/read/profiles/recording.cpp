#include "read/profiles/recording.hpp"

#include <algorithm>
#include <charconv>

#include <smfit/core/arithmetic.hpp>

#include "read/profiles/launches.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace smfit::inspect {
namespace {

/// Of a recording, and of what `smfit tune` writes.
constexpr int newest_version = 1;
/// Low enough for the counts of a whole file to be added up.
constexpr std::int64_t max_launch_count = std::int64_t{1} << 38;

std::optional<std::uint64_t> from_hexadecimal(std::string_view digits) {
  std::uint64_t value = 0;
  const char* const last = std::to_address(digits.end());
  const auto [end, error] = std::from_chars(std::to_address(digits.begin()), last, value, 16);
  return error == std::errc{} && end == last ? std::optional(value) : std::nullopt;
}

Allocation allocation_of(const JsonFields& buffer) {
  const std::string typed = buffer.text("address");
  const auto address = typed.starts_with("0x") ? from_hexadecimal(typed.substr(2)) : std::nullopt;
  if (!address) {
    throw InputError(R"("address" must be hexadecimal text, such as "0x7fbce8000000")");
  }
  return {*address, buffer.required_count<std::int64_t>("bytes", INT64_MAX)};
}

Dim3 launched_extents(const JsonFields& fields, const char* key, int most) {
  const std::optional<Dim3> extents = fields.extents(key, most);
  if (!extents || std::ranges::count(*fields.find(key), Json(0)) > 0) {
    throw InputError(fmt::format("\"{}\" must be [x, y, z], each at least 1", key));
  }
  return *extents;
}

void read_gpu(const JsonFields& fields, ProfiledLaunch& launch) {
  launch.gpu_name = fields.text("gpu");
  if (fields.find("compute_capability") != nullptr) {
    launch.compute_capability =
        parse_code_target(fields.text("compute_capability")).compute_capability;
  }
  if (const std::optional<int> sms = fields.count("sm_count", max_extent); sms > 0) {
    launch.sm_count = sms;
  }
}

/// What `smfit tune` says beside a launch.
void read_tuning(const JsonFields& fields, ProfiledLaunch& launch) {
  for (const Json& note : fields.list("notes")) {
    launch.tuning_notes.push_back(
        located("\"notes\"", [&] { return JsonFields(note).text("message"); }));
  }
  if (fields.find("best") == nullptr || fields.flag("changed") == false) {
    return;
  }
  const Json* old = fields.find("old");
  const double old_us = old == nullptr ? 0 : located("\"old\"", [&] {
                                               return JsonFields(*old).real("time_us");
                                             }).value_or(0);
  launch.best = located("\"best\"", [&] {
    const JsonFields best(*fields.find("best"));
    const double best_us = best.real("time_us").value_or(0);
    const std::optional<int> min_blocks = best.count("min_blocks", max_extent);
    return TunedLaunch{launched_extents(best, "block", max_extent),
                       launched_extents(best, "grid", INT32_MAX),
                       best.required_count("dynamic_smem", max_resource_bytes),
                       min_blocks > 0 ? min_blocks : std::nullopt,
                       old_us > 0 && best_us > 0 ? old_us / best_us : best.real("speedup")};
  });
}

CompiledKernel recorded_kernel(const JsonFields& fields, const ProfiledLaunch& main_gpu) {
  CompiledKernel kernel{fields.text("kernel")};
  if (kernel.name.empty()) {
    throw InputError("\"kernel\" must give the kernel's name");
  }
  ProfiledLaunch& launch = kernel.profile.emplace(read_launch(fields, ProfileDetail::resources));
  kernel.registers_per_thread = fields.required_count("registers", max_registers);
  kernel.static_shared_bytes = fields.required_count("static_smem", max_resource_bytes);
  launch.launches = fields.count("count", max_launch_count).value_or(1);
  if (launch.gpu_name.empty() || launch.gpu_name == main_gpu.gpu_name) {
    launch.gpu_name = main_gpu.gpu_name;
    launch.sm_count = launch.sm_count ? launch.sm_count : main_gpu.sm_count;
    launch.compute_capability =
        launch.compute_capability ? launch.compute_capability : main_gpu.compute_capability;
  }
  return kernel;
}

CompiledKernel tuned_kernel(const JsonFields& fields, const ProfiledLaunch& main_gpu) {
  const Json* launch = fields.find("launch");
  if (launch == nullptr) {
    throw InputError("\"launch\" must give the launch that was recorded");
  }
  CompiledKernel kernel = recorded_kernel(JsonFields(*launch), main_gpu);
  read_tuning(fields, *kernel.profile);
  return kernel;
}

}  // namespace

std::vector<std::byte> bytes_of(const Json& entry, std::string_view what) {
  const auto refuse = [&] {
    throw InputError(fmt::format("{} must be text, with two hexadecimal digits a byte", what));
  };
  if (!entry.is_string() || entry.get_ref<const std::string&>().size() % 2 != 0) {
    refuse();
  }
  std::vector<std::byte> bytes;
  for (std::string_view rest = entry.get_ref<const std::string&>(); !rest.empty();
       rest.remove_prefix(2)) {
    const std::optional<std::uint64_t> value = from_hexadecimal(rest.substr(0, 2));
    value ? bytes.push_back(static_cast<std::byte>(*value)) : refuse();
  }
  return bytes;
}

ProfiledLaunch read_launch(const JsonFields& fields, ProfileDetail detail) {
  ProfiledLaunch launch{.detail = detail};
  if (detail >= ProfileDetail::shape) {
    launch.block = launched_extents(fields, "block", max_extent);
    launch.grid = launched_extents(fields, "grid", INT32_MAX);
  }
  if (detail == ProfileDetail::resources) {
    launch.dynamic_shared_bytes = fields.required_count("dynamic_smem", max_resource_bytes);
  }
  launch.time_us = fields.real("time_us");
  if (launch.time_us.value_or(0) < 0) {
    throw InputError("\"time_us\" must not be negative");
  }
  read_gpu(fields, launch);
  if (fields.find("arguments") != nullptr) {
    std::ranges::transform(fields.list("arguments"), std::back_inserter(launch.arguments.emplace()),
                           [](const Json& one) { return bytes_of(one, R"(each of "arguments")"); });
  }
  for (const Json& buffer : fields.list("buffers")) {
    launch.allocations.push_back(
        located("\"buffers\"", [&] { return allocation_of(JsonFields(buffer)); }));
  }
  launch.cooperative = fields.flag("cooperative").value_or(false);
  launch.cluster = fields.extents("cluster");
  if (launch.cluster) {
    launch.cluster_blocks =
        static_cast<int>(std::min<std::int64_t>(volume(*launch.cluster), max_extent));
  }
  launch.module = fields.text("module");
  launch.module_hash = fields.text("module_hash");
  launch.captured = fields.flag("captured").value_or(false);
  for (const Json& entry : fields.list("sites")) {
    located("\"sites\"", [&] {
      const JsonFields site(entry);
      launch.sites.push_back(
          {site.text("function"),
           site.find("file") != nullptr ? std::optional(site.text("file")) : std::nullopt,
           site.count("line", INT32_MAX)});
    });
  }
  read_tuning(fields, launch);
  return launch;
}

bool is_recording(std::string_view json) {
  return text::contains(json, "\"recording_version\"") || text::contains(json, "\"tune_version\"");
}

Listing parse_recording(std::string_view json) {
  const Json document = parse_json(json, nullptr);
  const JsonFields fields(document);
  const bool is_tuned = fields.find("tune_version") != nullptr;
  const char* const version_key = is_tuned ? "tune_version" : "recording_version";
  if (const int version = fields.required_count(version_key, INT32_MAX);
      version != newest_version) {
    throw InputError(fmt::format("it has {} {}, but this smfit reads only {}", version_key, version,
                                 newest_version));
  }
  ProfiledLaunch main_gpu;
  read_gpu(fields, main_gpu);
  LaunchTally tally;
  std::size_t number = 0;
  for (const Json& entry : fields.list(is_tuned ? "kernels" : "launches")) {
    located(fmt::format("{} {}", is_tuned ? "kernel" : "launch", ++number), [&] {
      tally.add((is_tuned ? tuned_kernel : recorded_kernel)(JsonFields(entry), main_gpu));
    });
  }
  if (number == 0) {
    throw InputError("the recording has no kernel launches");
  }
  Listing listing = std::move(tally).listing();
  std::vector<std::string> gaps;
  for (const auto& [key, what] :
       {std::pair("dropped_launches", ""), {"dropped_arguments", "the arguments of "}}) {
    if (const auto dropped = fields.count<std::int64_t>(key, INT64_MAX); dropped > 0) {
      gaps.push_back(fmt::format("{}{} of the program's launches", what, text::number(*dropped)));
    }
  }
  if (!gaps.empty()) {
    listing.warnings.push_back({InputWarningCode::dropped_launches,
                                {},
                                "the recorder left out " + text::list(gaps, "and")});
  }
  return listing;
}

}  // namespace smfit::inspect

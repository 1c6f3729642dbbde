#include "devices/device_query.hpp"

#include <algorithm>

#include "devices/attributes.hpp"
#include "devices/records.hpp"
#include "support/text.hpp"

namespace smfit {
namespace {

std::optional<int> first_int(std::string_view line, int most) {
  const std::optional<std::int64_t> found = text::first_number(line, most);
  return found ? std::optional(static_cast<int>(*found)) : std::nullopt;
}

/// The lines on one GPU.
struct Section {
  std::string name;
  std::string text;

  [[nodiscard]] std::string_view value(std::string_view label) const {
    std::string_view rest = text::after(text, label).value_or("");
    return text::after(text::take_until(rest, '\n'), ":").value_or("");
  }

  [[nodiscard]] std::optional<int> number(std::string_view label, int most) const {
    return first_int(value(label), most);
  }

  /// "(040) Multiprocessors", "Multiprocessors x Cores/MP = Cores: 14" or "Number of
  /// multiprocessors: 30".
  [[nodiscard]] std::optional<int> sm_count() const {
    if (const std::size_t at = text.find(") Multiprocessors"); at != std::string::npos) {
      std::string_view rest = std::string_view(text).substr(std::min(text.rfind('(', at), at));
      return first_int(text::take_until(rest, '\n'), max_sm_count);
    }
    return number(text::contains(text, "Multiprocessors x") ? "Multiprocessors x"
                                                            : "Number of multiprocessors",
                  max_sm_count);
  }
};

std::vector<Section> sections_of(std::string_view output) {
  std::vector<Section> sections;
  while (!output.empty()) {
    const std::string_view line = text::take_until(output, '\n');
    const std::string_view rest = text::after(line, "Device ").value_or("");
    const std::string_view named = text::trimmed(rest, "0123456789 ");
    if (named.starts_with(':') && named.size() < rest.size()) {
      sections.push_back({std::string(text::trimmed(named, ": \""))});
    } else if (!sections.empty()) {
      sections.back().text.append(line).append("\n");
    }
  }
  return sections;
}

Device device_of(const Section& section, const DeviceDatabase& database) {
  constexpr int most = 1 << 24;
  const std::optional<int> major = section.number("Major", 99);
  const std::optional<int> minor =
      text::contains(section.text, "Major/Minor")
          ? first_int(text::after(section.value("Major/Minor"), ".").value_or(""), 9)
          : section.number("Minor revision", 9);
  const std::optional<int> sm_count = section.sm_count();
  if (major.value_or(0) == 0 || !minor || sm_count.value_or(0) == 0) {
    throw InputError("deviceQuery's lines on " + section.name +
                     " lack its compute capability or its multiprocessors");
  }
  // For a known architecture the record has more, and old versions print less than it has.
  Architecture reported = nearest_architecture(database, {*major, *minor}).architecture;
  if (reported.compute_capability != ComputeCapability{*major, *minor}) {
    reported.compute_capability = {*major, *minor};
    reported.max_warps_per_sm = section.number("threads per multiprocessor", most)
                                    .value_or(reported.max_warps_per_sm * warp_size) /
                                warp_size;
    const int shared_bytes = section.number("shared memory per multiprocessor", most)
                                 .value_or(reported.shared_bytes_per_sm);
    reported.max_shared_bytes_per_block += shared_bytes - reported.shared_bytes_per_sm;
    reported.shared_bytes_per_sm = shared_bytes;
  }
  Device device = device_from_attributes(section.name, *sm_count, reported, database);
  device.sources = {"deviceQuery"};
  if (const int l2_bytes = section.number("L2 Cache Size", INT32_MAX).value_or(0);
      l2_bytes >= 1024) {
    device.l2_kib = l2_bytes / 1024;
  }
  return device;
}

}  // namespace

std::vector<Device> devices_in_device_query(std::string_view output,
                                            const DeviceDatabase& database) {
  const std::string plain = text::plain_ascii(output);
  std::vector<Device> devices;
  const bool has_capability = text::contains(plain, "Major/Minor version number") ||
                              text::contains(plain, "Major revision number");
  if (!has_capability || text::contains(plain, "[[gpu]]")) {  // TOML can quote it in a comment
    return devices;
  }
  constexpr std::size_t most_gpus = 64;
  for (const Section& section : sections_of(plain)) {
    if (std::ranges::count(devices, section.name, &Device::name) == 0) {
      devices.push_back(device_of(section, database));
    }
    if (devices.size() > most_gpus) {
      throw InputError("deviceQuery's output names more than 64 different GPUs");
    }
  }
  return devices;
}

}  // namespace smfit

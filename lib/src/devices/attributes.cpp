#include "devices/attributes.hpp"

#include <algorithm>
#include <array>

#include "devices/fields.hpp"
#include "devices/records.hpp"

namespace smfit {
namespace {

/// Makes the borrowed list of shared-memory sizes end at the reported size.
void fit_shared_sizes(Architecture& arch) {
  CountList& sizes = arch.shared_sizes_kib;
  const int largest_kib = arch.shared_bytes_per_sm / detail::bytes_per_kib;
  const auto smaller = std::ranges::count_if(sizes, [&](int kib) { return kib < largest_kib; });
  sizes.size = std::min(static_cast<int>(smaller) + 1, CountList::capacity);
  sizes.values[sizes.size - 1] = largest_kib;
}

}  // namespace

std::span<const std::string_view> reported_keys() {
  static constexpr std::array<std::string_view, 13> keys{"max_threads_per_block",
                                                         "max_block",
                                                         "max_grid",
                                                         "max_warps_per_sm",
                                                         "max_blocks_per_sm",
                                                         "registers_per_sm",
                                                         "max_registers_per_block",
                                                         "shared_bytes_per_sm",
                                                         "default_shared_bytes_per_block",
                                                         "max_shared_bytes_per_block",
                                                         "reserved_shared_bytes_per_block",
                                                         "cooperative_launch",
                                                         "constant_bytes"};
  return keys;
}

const Device& nearest_architecture(const DeviceDatabase& database, ComputeCapability wanted) {
  const Device* nearest = &database.architectures().front();
  for (const Device& known : database.architectures()) {
    if (!(wanted < known.architecture.compute_capability)) {
      nearest = &known;
    }
  }
  return *nearest;
}

std::optional<Device> named_record(const Device& detected, const DeviceDatabase& database) {
  const std::optional<Device> named = database.find(detected.name);
  const bool matches =
      named && named->sm_count &&
      named->architecture.compute_capability == detected.architecture.compute_capability;
  return matches ? named : std::nullopt;
}

Device device_from_attributes(const std::string& name, int sm_count, const Architecture& reported,
                              const DeviceDatabase& database) {
  const Device& base = nearest_architecture(database, reported.compute_capability);
  const bool is_new = base.architecture.compute_capability != reported.compute_capability;
  Device device{.name = name,
                .family = is_new ? "" : base.family,
                .architecture = base.architecture,
                .sm_count = sm_count,
                .sources = {"detected"}};
  Architecture& arch = device.architecture;
  arch.compute_capability = reported.compute_capability;
  for (const Field& field : fields_of(arch)) {
    if (std::ranges::count(reported_keys(), field.key) > 0) {
      copy_field(field.key, reported, arch);
    } else if ((is_new && !field.is_of_generation) ||
               std::ranges::count(base.assumed, field.key) > 0) {
      device.assumed.emplace_back(field.key);
    }
  }
  fit_shared_sizes(arch);
  if (is_new) {
    forget_measurements(arch);
    assume_generation(arch);
  }
  if (const auto named = named_record(device, database); named && named->sm_count == sm_count) {
    device.gpc_sm_counts = named->gpc_sm_counts;
    device.clock_mhz = named->clock_mhz;
    device.memory_gb_per_s = named->memory_gb_per_s;
  }
  return device;
}

Device with_reported_limits(Device record, const Device& detected) {
  for (const std::string_view key : reported_keys()) {
    copy_field(key, detected.architecture, record.architecture);
    std::erase(record.assumed, key);
  }
  fit_shared_sizes(record.architecture);
  record.l2_kib = detected.l2_kib ? detected.l2_kib : record.l2_kib;
  return record;
}

Device record_for(const Device& detected, const DeviceDatabase& database) {
  if (const std::optional<Device> named = named_record(detected, database)) {
    // Laptop parts and Jetson power modes share a name with a GPU of more SMs, or of fewer.
    Device record = with_sm_count(*named, *detected.sm_count);
    if (named->sm_count != detected.sm_count &&
        std::ranges::count(named->other_sm_counts, *detected.sm_count) == 0) {
      record.clock_mhz.reset();
      record.memory_gb_per_s.reset();
    }
    return record;
  }
  Device record = detected;
  if (const Device* known =
          find_architecture(database.architectures(), detected.architecture.compute_capability)) {
    set_architecture(record, *known);
  }
  return record;
}

}  // namespace smfit

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include <smfit/devices.hpp>

#include "devices/device_query.hpp"
#include "devices/fields.hpp"
#include "devices/name_index.hpp"
#include "devices/names.hpp"
#include "devices/records.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace smfit {

Device bare_architecture(const Architecture& arch) {
  Device device;
  device.name =
      fmt::format("sm_{}{}", arch.compute_capability.major, arch.compute_capability.minor);
  device.architecture = arch;
  return device;
}

const Device* find_architecture(const std::vector<Device>& architectures,
                                ComputeCapability wanted) {
  const auto found = std::ranges::find_if(architectures, [&](const Device& device) {
    return device.architecture.compute_capability == wanted;
  });
  return found == architectures.end() ? nullptr : &*found;
}

void set_architecture(Device& gpu, const Device& architecture) {
  gpu.architecture = architecture.architecture;
  gpu.family = architecture.family;
  if (!gpu.assumed.empty()) {
    for (const Field& field : fields_of(gpu.architecture)) {
      std::erase(gpu.assumed, field.key);
    }
  }
  gpu.assumed.insert(gpu.assumed.end(), architecture.assumed.begin(), architecture.assumed.end());
}

Device with_sm_count(Device device, int sm_count) {
  if (sm_count < 1 || sm_count > max_sm_count) {
    throw InputError(fmt::format("the SM count must be from 1 to {}, not {}",
                                 text::number(max_sm_count), sm_count));
  }
  if (device.sm_count != sm_count) {
    device.gpc_sm_counts.clear();
  }
  device.sm_count = sm_count;
  device.other_sm_counts.clear();
  std::erase(device.assumed, "sm_count");
  return device;
}

struct DeviceDatabase::Tables : DeviceRecords {
  NameIndex by_name;

  explicit Tables(DeviceRecords records) : DeviceRecords(std::move(records)), by_name(gpus) {}
};

DeviceDatabase::DeviceDatabase() {
  static const auto built_in = std::make_shared<const Tables>(builtin_records());
  tables_ = built_in;
}

const std::vector<Device>& DeviceDatabase::architectures() const {
  return tables_->architectures;
}

const std::vector<Device>& DeviceDatabase::gpus() const {
  return tables_->gpus;
}

void DeviceDatabase::load(const std::string& path) {
  load_text(read_file(path, max_toml_bytes), path);
}

void DeviceDatabase::load_text(std::string_view toml, const std::string& name) {
  const auto with_records = [&](std::string_view text, DeviceRecords known) {
    const TomlTable file = TomlTable::parse(text, name);
    file.check_format_version(device_format_version);
    file.allow_only({"format_version", "architecture", "gpu"});
    return read_records(file, std::move(known));
  };
  const std::vector<Device> queried =
      located(name, [&] { return devices_in_device_query(toml, *this); });
  DeviceRecords records = queried.empty() ? with_records(toml, *tables_) : DeviceRecords(*tables_);
  for (const Device& device : queried) {
    records = with_records(to_toml(device), std::move(records));
  }
  tables_ = std::make_shared<const Tables>(std::move(records));
}

std::optional<Device> DeviceDatabase::find(std::string_view name) const {
  if (const std::optional<CodeTarget> target = parse_target_name(name)) {
    const Device* found = find_architecture(architectures(), target->compute_capability);
    return found != nullptr ? std::optional(*found) : std::nullopt;
  }
  return tables_->by_name.find(name);
}

Device DeviceDatabase::get(std::string_view name) const {
  if (std::optional<Device> found = find(name)) {
    return *std::move(found);
  }
  if (parse_target_name(name)) {
    std::vector<std::string> known;
    known.reserve(architectures().size());
    for (const Device& device : architectures()) {
      known.push_back(text::capability(device.architecture.compute_capability));
    }
    throw InputError(fmt::format("unknown compute capability '{}'. The known ones are {}", name,
                                 text::list(known, "and")));
  }
  throw InputError(fmt::format("unknown GPU '{}'. The nearest are {}", name,
                               text::list(nearest_names(gpus(), name), "and")));
}

}  // namespace smfit

#include <algorithm>

#include "ask/gpus.hpp"
#include "devices/names.hpp"
#include "support/text.hpp"

namespace smfit {
namespace {

bool mentions(const Device& device, const std::string& key) {
  std::vector<std::string> keys = name_keys(device);
  keys.push_back(text::lower_case(device.name));  // with the vendor's words, such as "jetson"
  keys.push_back(name_key(device.family));
  return std::ranges::any_of(keys,
                             [&](const std::string& known) { return text::contains(known, key); });
}

/// The device that the pattern names exactly, if any, then those that it is part of.
DevicesAnswer matching_devices(const DevicesQuestion& question, const DeviceDatabase& database) {
  const std::optional<Device> exact = database.find(question.pattern);
  std::vector<Device> found;
  if (exact) {
    found.push_back(*exact);
  }
  const std::string key = name_key(question.pattern);
  const auto add_matches = [&](const std::vector<Device>& devices) {
    std::ranges::copy_if(devices, std::back_inserter(found), [&](const Device& device) {
      return exact && is_bare_architecture(*exact)
                 ? !is_bare_architecture(device) && device.architecture.compute_capability ==
                                                        exact->architecture.compute_capability
                 : mentions(device, key) && (!exact || device.name != exact->name);
    });
  };
  add_matches(database.architectures());
  if (!question.architectures_only) {
    add_matches(database.gpus());
  }
  if (found.empty()) {
    found.push_back(database.get(question.pattern));  // throws, naming the nearest
  }
  return {found, exact || found.size() == 1};
}

}  // namespace

DevicesAnswer ask(const DevicesQuestion& question, const Environment& environment) {
  if (question.detect ? !question.pattern.empty() : !question.gpus.names.empty()) {
    throw InputError("give either a PATTERN, or --detect with or without --gpu");
  }
  if (question.detect) {
    Device device = use_local_gpu(question.gpus, environment);
    if (environment.measure_gpc_layout) {
      device.gpc_sm_counts = environment.measure_gpc_layout(device);
    }
    return {{device}, true};
  }
  if (question.pattern.starts_with("local")) {
    const GpuOptions local{{question.pattern}, {}, question.gpus.device_files};
    return {{named_gpus(local, environment).front().device}, true};
  }
  return matching_devices(question, database_of(question.gpus, environment));
}

}  // namespace smfit

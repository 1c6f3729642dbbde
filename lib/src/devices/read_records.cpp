#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include <fmt/format.h>

#include "devices/consistency.hpp"
#include "devices/fields.hpp"
#include "devices/names.hpp"
#include "devices/records.hpp"
#include "support/text.hpp"

namespace smfit {
namespace {

using Texts = std::vector<std::string>;

ComputeCapability read_capability(const TomlTable& table, std::string_view key) {
  const std::string written = table.get_text_or_number(key);
  const std::optional<CodeTarget> target = parse_target_name(written);
  if (!target) {
    table.fail(key, fmt::format("must look like \"9.0\", not \"{}\"", written));
  }
  return target->compute_capability;
}

const Device& read_known_architecture(const TomlTable& table, std::string_view key,
                                      const std::vector<Device>& architectures) {
  const ComputeCapability wanted = read_capability(table, key);
  const Device* found = find_architecture(architectures, wanted);
  if (found == nullptr) {
    table.fail(key, fmt::format("{} is not a known architecture; add an [[architecture]] for it",
                                text::capability(wanted)));
  }
  return *found;
}

Texts read_assumed(const TomlTable& table, const std::vector<std::string_view>& keys) {
  Texts assumed = table.find<Texts>("assumed").value_or(Texts{});
  for (const std::string& key : assumed) {
    if (std::ranges::find(keys, key) == keys.end()) {
      table.fail("assumed", fmt::format("names '{}', which is not a key of this section", key));
    }
  }
  return assumed;
}

Device read_architecture(const TomlTable& table, const std::vector<Device>& architectures) {
  std::vector<std::string_view> keys{"compute_capability", "based_on", "family", "sources",
                                     "assumed"};
  for (const Field& field : fields_of(Architecture{})) {
    keys.push_back(field.key);
  }
  table.allow_only(keys);

  const ComputeCapability capability = read_capability(table, "compute_capability");
  const Device* base = table.has("based_on")
                           ? &read_known_architecture(table, "based_on", architectures)
                           : find_architecture(architectures, capability);
  Architecture arch = base != nullptr ? base->architecture : Architecture{};
  const bool is_borrowed = base != nullptr && arch.compute_capability != capability;
  arch.compute_capability = capability;
  if (is_borrowed) {
    forget_measurements(arch);
  }
  if (base == nullptr || is_borrowed) {
    assume_generation(arch);
  }
  read_fields(table, base == nullptr, arch);
  if (const auto fault = find_inconsistency(arch)) {
    table.fail(fault->key, fault->cause);
  }

  Device device = bare_architecture(arch);
  device.family =
      table.find<std::string>("family").value_or(base && !is_borrowed ? base->family : "");
  device.sources = table.find<Texts>("sources").value_or(Texts{});
  device.assumed = read_assumed(table, keys);
  for (const Field& field : fields_of(arch)) {
    if (!table.has(field.key) && !field.is_of_generation &&
        std::ranges::count(device.assumed, field.key) == 0 &&
        (is_borrowed || std::ranges::count(base->assumed, field.key) > 0)) {
      device.assumed.emplace_back(field.key);
    }
  }
  return device;
}

std::vector<int> read_sm_counts(const TomlTable& table, std::string_view key) {
  auto counts = table.find<std::vector<int>>(key).value_or(std::vector<int>{});
  if (std::ranges::any_of(counts, [](int count) { return count < 1 || count > max_sm_count; })) {
    table.fail(key, fmt::format("must hold numbers from 1 to {}", text::number(max_sm_count)));
  }
  return counts;
}

Device read_gpu(const TomlTable& table, const std::vector<Device>& architectures) {
  const std::vector<std::string_view> keys{"name",
                                           "aliases",
                                           "reported_name",
                                           "compute_capability",
                                           "sm_count",
                                           "other_sm_counts",
                                           "gpc_sm_counts",
                                           "clock_mhz",
                                           "memory_gb_per_s",
                                           "l2_kib",
                                           "sources",
                                           "assumed"};
  for (const Field& field : fields_of(Architecture{})) {
    if (table.has(field.key)) {
      table.fail(field.key, "belongs in an [[architecture]] section, not in [[gpu]]");
    }
  }
  table.allow_only(keys);

  Device gpu;
  gpu.name = table.get<std::string>("name");
  gpu.aliases = table.find<Texts>("aliases").value_or(Texts{});
  gpu.reported_name = table.find<std::string>("reported_name").value_or("");
  if (table.has("sm_count")) {
    gpu.sm_count = table.get_within("sm_count", 1, max_sm_count);
  }
  gpu.other_sm_counts = read_sm_counts(table, "other_sm_counts");
  gpu.gpc_sm_counts = read_sm_counts(table, "gpc_sm_counts");
  if (std::reduce(gpu.gpc_sm_counts.begin(), gpu.gpc_sm_counts.end(), std::int64_t{0}) >
      gpu.sm_count.value_or(0)) {
    table.fail("gpc_sm_counts", "adds up to more than sm_count");
  }
  if (table.has("clock_mhz")) {
    gpu.clock_mhz = table.get_within("clock_mhz", 1, 100'000);
  }
  if (table.has("l2_kib")) {
    gpu.l2_kib = table.get_within("l2_kib", 1, INT32_MAX);
  }
  gpu.memory_gb_per_s = table.find<double>("memory_gb_per_s");
  if (gpu.memory_gb_per_s && (!std::isfinite(*gpu.memory_gb_per_s) || *gpu.memory_gb_per_s <= 0)) {
    table.fail("memory_gb_per_s", "must be a positive number");
  }
  gpu.sources = table.find<Texts>("sources").value_or(Texts{});
  gpu.assumed = read_assumed(table, keys);
  set_architecture(gpu, read_known_architecture(table, "compute_capability", architectures));
  return gpu;
}

std::vector<TomlTable> sections(const TomlTable& file, std::string_view key) {
  return file.find<std::vector<TomlTable>>(key).value_or(std::vector<TomlTable>{});
}

void add_architectures(const TomlTable& file, DeviceRecords& known) {
  std::set<ComputeCapability> seen;
  for (const TomlTable& table : sections(file, "architecture")) {
    Device added = read_architecture(table, known.architectures);
    const ComputeCapability capability = added.architecture.compute_capability;
    if (!seen.insert(capability).second) {
      table.fail("compute_capability", text::capability(capability) + " is in this file twice");
    }
    const auto has_capability = [&](const Device& device) {
      return device.architecture.compute_capability == capability;
    };
    for (Device& gpu : known.gpus) {
      if (has_capability(gpu)) {
        set_architecture(gpu, added);
      }
    }
    std::erase_if(known.architectures, has_capability);
    known.architectures.push_back(std::move(added));
  }
  std::ranges::sort(known.architectures, [](const Device& a, const Device& b) {
    return a.architecture.compute_capability < b.architecture.compute_capability;
  });
}

void add_gpus(const TomlTable& file, DeviceRecords& known) {
  std::vector<Device> gpus;
  std::set<std::string> taken;
  for (const TomlTable& table : sections(file, "gpu")) {
    const Device& gpu = gpus.emplace_back(read_gpu(table, known.architectures));
    const Texts keys = name_keys(gpu);
    for (const std::string& key : std::set(keys.begin(), keys.end())) {
      if (key.empty() || key == "local" || parse_target_name(key)) {
        table.fail("name", fmt::format("or alias '{}' is empty, or already means an architecture "
                                       "or the local GPU",
                                       key));
      }
      if (!taken.insert(key).second) {
        table.fail("name",
                   fmt::format("or alias '{}' also names an earlier GPU in this file", key));
      }
    }
  }
  const std::size_t added_count = gpus.size();
  for (Device& old : known.gpus) {
    const std::string old_key = name_key(old.name);
    const auto added_end = gpus.begin() + static_cast<std::ptrdiff_t>(added_count);
    const auto replacement = std::find_if(
        gpus.begin(), added_end, [&](const Device& gpu) { return name_key(gpu.name) == old_key; });
    if (replacement == added_end) {
      gpus.push_back(std::move(old));
      continue;
    }
    // So that `--gpu h100` finds the record that replaced the H100's.
    for (const std::string& alias : old.aliases) {
      if (taken.insert(name_key(alias)).second) {
        replacement->aliases.push_back(alias);
      }
    }
  }
  known.gpus = std::move(gpus);
}

}  // namespace

DeviceRecords read_records(const TomlTable& file, DeviceRecords known) {
  if (!file.has("architecture") && !file.has("gpu")) {
    file.fail("[[gpu]]", "or [[architecture]] sections are needed, and this file has none");
  }
  add_architectures(file, known);
  add_gpus(file, known);
  return known;
}

}  // namespace smfit

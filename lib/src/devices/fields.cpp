#include "devices/fields.hpp"

#include <algorithm>
#include <type_traits>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <smfit/core/architectures.hpp>

namespace smfit {
namespace {

struct FieldMember {
  std::string_view key;
  std::variant<int Architecture::*, bool Architecture::*, Dim3 Architecture::*,
               CountList Architecture::*, RegisterAllocation Architecture::*,
               SharedSizing Architecture::*, ReadClocks Architecture::*>
      member;
  bool is_of_generation = false;
};

constexpr FieldMember field_members[] = {
    {"max_threads_per_block", &Architecture::max_threads_per_block},
    {"max_block", &Architecture::max_block},
    {"max_grid", &Architecture::max_grid},
    {"max_warps_per_sm", &Architecture::max_warps_per_sm},
    {"max_blocks_per_sm", &Architecture::max_blocks_per_sm},
    {"registers_per_sm", &Architecture::registers_per_sm},
    {"max_registers_per_block", &Architecture::max_registers_per_block},
    {"max_registers_per_thread", &Architecture::max_registers_per_thread},
    {"register_allocation", &Architecture::register_allocation},
    {"register_allocation_unit", &Architecture::register_allocation_unit},
    {"double_unit_register_counts", &Architecture::double_unit_register_counts},
    {"register_partitions", &Architecture::register_partitions},
    {"launch_check_warp_multiple", &Architecture::launch_check_warp_multiple},
    {"partitioned_caching", &Architecture::partitioned_caching},
    {"shared_bytes_per_sm", &Architecture::shared_bytes_per_sm},
    {"default_shared_bytes_per_block", &Architecture::default_shared_bytes_per_block},
    {"max_shared_bytes_per_block", &Architecture::max_shared_bytes_per_block},
    {"reserved_shared_bytes_per_block", &Architecture::reserved_shared_bytes_per_block},
    {"shared_allocation_unit_bytes", &Architecture::shared_allocation_unit_bytes},
    {"shared_sizes_kib", &Architecture::shared_sizes_kib},
    {"shared_sizing", &Architecture::shared_sizing},
    {"barriers_per_sm", &Architecture::barriers_per_sm},
    {"virtual_resources_per_sm", &Architecture::virtual_resources_per_sm},
    {"cooperative_launch", &Architecture::cooperative_launch},
    {"max_portable_cluster_blocks", &Architecture::max_portable_cluster_blocks},
    {"max_cluster_blocks", &Architecture::max_cluster_blocks},
    {"max_clustered_blocks_per_sm", &Architecture::max_clustered_blocks_per_sm},
    {"constant_bytes", &Architecture::constant_bytes},
    {"constant_cache_bytes_per_sm", &Architecture::constant_cache_bytes_per_sm},
    {"max_parameter_bytes", &Architecture::max_parameter_bytes},
    {"fp32_lanes_per_sm", &Architecture::fp32_lanes_per_sm},
    {"fp64_lanes_per_sm", &Architecture::fp64_lanes_per_sm},
    {"special_function_lanes_per_sm", &Architecture::special_function_lanes_per_sm},
    {"specific_targets", &Architecture::specific_targets, true},
    {"warp_shuffle", &Architecture::warp_shuffle, true},
    {"parameter_shared_bytes", &Architecture::parameter_shared_bytes, true},
    {"read_cache_bytes_per_sm", &Architecture::read_cache_bytes_per_sm, true},
    {"read_clocks", &Architecture::read_clocks, true},
    {"read_clocks_measured", &Architecture::read_clocks_measured, true},
    {"uncounted_barriers_per_sm", &Architecture::uncounted_barriers_per_sm, true},
};

// Far above any real limit, and low enough that the engine's products stay within int.
constexpr int largest_field_value = 1 << 24;

template <class Enum>
using EnumNames = std::vector<std::pair<Enum, std::string_view>>;

EnumNames<RegisterAllocation> enum_names(RegisterAllocation /*tag*/) {
  using enum RegisterAllocation;
  return {{per_block, "per_block"}, {per_warp, "per_warp"}};
}

EnumNames<SharedSizing> enum_names(SharedSizing /*tag*/) {
  using enum SharedSizing;
  return {{cache_preference, "cache_preference"},
          {carveout, "carveout"},
          {measured_carveout, "measured_carveout"}};
}

template <class Value>
FieldValue field_value(const Value& value) {
  if constexpr (std::is_enum_v<Value>) {
    const auto names = enum_names(value);
    return std::string(
        std::ranges::find(names, value, &EnumNames<Value>::value_type::first)->second);
  } else if constexpr (std::is_same_v<Value, ReadClocks>) {
    return std::vector{value.global_hit, value.global_miss, value.constant_hit,
                       value.constant_miss};
  } else if constexpr (std::is_same_v<Value, Dim3>) {
    return std::vector<std::int64_t>{value.x, value.y, value.z};
  } else if constexpr (std::is_same_v<Value, CountList>) {
    return std::vector<std::int64_t>(value.begin(), value.end());
  } else {
    return value;
  }
}

void read_field(const TomlTable& table, std::string_view key, bool& value) {
  value = table.get<bool>(key);
}

void read_field(const TomlTable& table, std::string_view key, int& value) {
  value = table.get_within(key, 0, largest_field_value);
}

void read_field(const TomlTable& table, std::string_view key, Dim3& value) {
  const auto extents = table.get<std::vector<std::int64_t>>(key);
  if (extents.size() != 3 || std::ranges::min(extents) < 1) {
    table.fail(key, "must be three positive numbers: [x, y, z]");
  }
  value = {extents[0], extents[1], extents[2]};
}

void read_field(const TomlTable& table, std::string_view key, CountList& value) {
  constexpr int largest_entry = largest_field_value / 1024;
  const auto counts = table.get<std::vector<int>>(key);
  if (counts.size() > CountList::capacity ||
      std::ranges::any_of(counts, [](int count) { return count < 0 || count > largest_entry; })) {
    table.fail(key, fmt::format("must be at most {} numbers from 0 to {}", CountList::capacity,
                                largest_entry));
  }
  value = {static_cast<int>(counts.size()), {}};
  std::ranges::copy(counts, value.values);
}

void read_field(const TomlTable& table, std::string_view key, ReadClocks& value) {
  const auto clocks = table.get<std::vector<double>>(key);
  if (clocks.size() != 4 || !std::ranges::all_of(clocks, [](double one) {
        return one > 0 && one <= largest_field_value;
      })) {
    table.fail(key,
               "must be four positive numbers: a global hit and miss, a constant hit and miss");
  }
  value = {clocks[0], clocks[1], clocks[2], clocks[3]};
}

template <class Enum>
  requires std::is_enum_v<Enum>
void read_field(const TomlTable& table, std::string_view key, Enum& value) {
  std::vector<std::string_view> known;
  for (const auto& [named, word] : enum_names(value)) {
    if (word == table.get<std::string>(key)) {
      value = named;
      return;
    }
    known.push_back(word);
  }
  table.fail(key, fmt::format("must be one of {}", fmt::join(known, ", ")));
}

}  // namespace

std::vector<Field> fields_of(const Architecture& arch) {
  std::vector<Field> fields;
  for (const FieldMember& field : field_members) {
    const auto value_in = [&](auto member) { return field_value(arch.*member); };
    fields.push_back({field.key, std::visit(value_in, field.member), field.is_of_generation});
  }
  return fields;
}

void assume_generation(Architecture& arch) {
  constexpr int oldest_sm = 10;
  const int own_sm = arch.compute_capability.major * 10 + arch.compute_capability.minor;
  int sm = std::max(own_sm, oldest_sm);
  while (!is_known(detail::architecture_of_sm(sm))) {
    --sm;
  }
  const Architecture nearest = detail::architecture_of_sm(sm);
  for (const FieldMember& field : field_members) {
    if (field.is_of_generation) {
      copy_field(field.key, nearest, arch);
    }
  }
  arch.read_clocks_measured &= sm == own_sm;
}

std::vector<Field> stated_fields(const Architecture& arch) {
  Architecture usual = arch;
  assume_generation(usual);
  const std::vector<Field> defaults = fields_of(usual);
  std::vector<Field> fields = fields_of(arch);
  std::erase_if(fields, [&](const Field& field) {
    return field.is_of_generation && std::ranges::count(defaults, field) > 0;
  });
  return fields;
}

void read_fields(const TomlTable& table, bool complete, Architecture& arch) {
  for (const FieldMember& field : field_members) {
    if (table.has(field.key)) {
      std::visit([&](auto member) { read_field(table, field.key, arch.*member); }, field.member);
    } else if (complete && !field.is_of_generation) {
      table.fail(field.key,
                 "is missing: give every key of a new architecture, or start from a known one "
                 "with based_on");
    }
  }
}

void copy_field(std::string_view key, const Architecture& from, Architecture& to) {
  for (const FieldMember& field : field_members) {
    if (field.key == key) {
      std::visit([&](auto member) { to.*member = from.*member; }, field.member);
    }
  }
}

void forget_measurements(Architecture& arch) {
  if (arch.shared_sizing == SharedSizing::measured_carveout) {
    arch.shared_sizing = SharedSizing::carveout;
  }
  arch.max_clustered_blocks_per_sm = 0;
}

std::string to_toml(const FieldValue& value) {
  if (const auto* text = std::get_if<std::string>(&value)) {
    return toml_string(*text);
  }
  return std::visit([](const auto& plain) { return fmt::format("{}", plain); }, value);
}

}  // namespace smfit

// An Architecture's fields by key, for reading, writing and comparing records.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <smfit/core/types.hpp>

#include "support/toml.hpp"

namespace smfit {

using FieldValue =
    std::variant<bool, int, std::string, std::vector<std::int64_t>, std::vector<double>>;

struct Field {
  std::string_view key;
  FieldValue value;
  /// One of those from specific_targets on, for which the first files had no keys.
  bool is_of_generation = false;

  bool operator==(const Field&) const = default;
};

/// Every field but the compute capability, in the order of the struct.
[[nodiscard]] std::vector<Field> fields_of(const Architecture& arch);

/// The fields that a file must state: a generation's only where they differ from their defaults.
[[nodiscard]] std::vector<Field> stated_fields(const Architecture& arch);
/// Gives the generation's fields their defaults: the values of the nearest built-in architecture
/// that is no newer.
void assume_generation(Architecture& arch);

/// Sets the fields that the table has. If `complete`, it must have all but the generation's.
void read_fields(const TomlTable& table, bool complete, Architecture& arch);

void copy_field(std::string_view key, const Architecture& from, Architecture& to);

/// For a record borrowed by another architecture: what was measured on the lender stays there.
void forget_measurements(Architecture& arch);

/// The value as TOML.
[[nodiscard]] std::string to_toml(const FieldValue& value);

}  // namespace smfit

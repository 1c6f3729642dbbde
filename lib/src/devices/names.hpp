// How typed names are matched to devices.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <smfit/devices.hpp>
#include <smfit/inspect.hpp>

namespace smfit {

/// "NVIDIA GeForce RTX-4090" becomes "rtx4090".
[[nodiscard]] std::string name_key(std::string_view name);
/// The keys of the device's name, reported name and aliases.
[[nodiscard]] std::vector<std::string> name_keys(const Device& device);
/// The name without "NVIDIA ".
[[nodiscard]] std::string short_name(const Device& device);

/// "H100 80GB HBM3 (9.0, 132 SMs)"
[[nodiscard]] std::string title_of(const Device& device);

/// Reads "9.0", "cc 9.0", "sm_90", "sm_90a", "sm_100f" and "compute_90".
[[nodiscard]] std::optional<CodeTarget> parse_target_name(std::string_view name);

/// Up to five names of `gpus`, the most like `name` first.
[[nodiscard]] std::vector<std::string> nearest_names(const std::vector<Device>& gpus,
                                                     std::string_view name);

/// Whether the record is a compute capability, and no GPU. Some GPUs lack an SM count too.
[[nodiscard]] inline bool is_bare_architecture(const Device& device) {
  return !device.sm_count && parse_target_name(device.name);
}

}  // namespace smfit

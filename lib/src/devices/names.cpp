#include "devices/names.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "support/text.hpp"

namespace smfit {
namespace {

bool is_digit(char letter) {
  return letter >= '0' && letter <= '9';
}

bool remove_prefix(std::string& text, std::string_view prefix) {
  const bool has_prefix = text.size() > prefix.size() && text.starts_with(prefix);
  text.erase(0, has_prefix ? prefix.size() : 0);
  return has_prefix;
}

/// 0 for a key that starts with what was typed, so "h100 sx" and "4090" find their kin first.
std::size_t unlikeness(const std::string& typed, const std::string& key) {
  if (key.starts_with(typed) || (key.size() > 3 && typed.starts_with(key))) {
    return 0;
  }
  return key.find(typed) != std::string::npos ? 1 : 1 + text::edit_distance(typed, key);
}

}  // namespace

std::string name_key(std::string_view name) {
  std::string key = text::lower_case(name);
  std::erase_if(key, [](char letter) {
    return std::string_view(" \t-_()\u00a0").find(letter) != std::string_view::npos;
  });
  for (const std::string_view vendor : {"nvidia", "geforce", "tesla", "quadro", "jetson"}) {
    remove_prefix(key, vendor);
  }
  return key;
}

std::vector<std::string> name_keys(const Device& device) {
  std::vector<std::string> keys{name_key(device.name)};
  if (!device.reported_name.empty()) {
    keys.push_back(name_key(device.reported_name));
  }
  for (const std::string& alias : device.aliases) {
    keys.push_back(name_key(alias));
  }
  return keys;
}

std::string short_name(const Device& device) {
  std::string name = device.name;
  remove_prefix(name, "NVIDIA ");
  return name;
}

std::string title_of(const Device& device) {
  const std::string detail = device.sm_count ? text::count(*device.sm_count, "SM") : device.family;
  return fmt::format("{} ({}{}{})", short_name(device),
                     text::capability(device.architecture.compute_capability),
                     detail.empty() ? "" : ", ", detail);
}

std::optional<CodeTarget> parse_target_name(std::string_view name) {
  std::string key = name_key(name);
  const bool has_prefix =
      remove_prefix(key, "sm") || remove_prefix(key, "compute") || remove_prefix(key, "cc");
  const TargetSuffix suffix = key.ends_with('a')   ? TargetSuffix::specific
                              : key.ends_with('f') ? TargetSuffix::family
                                                   : TargetSuffix::none;
  if (suffix != TargetSuffix::none) {
    key.pop_back();
  }
  const bool has_point = key.size() >= 3 && key[key.size() - 2] == '.';
  if (has_point) {
    key.erase(key.size() - 2, 1);
  }
  if ((!has_prefix && !has_point) || key.size() < 2 || key.size() > 3 ||
      !std::ranges::all_of(key, is_digit)) {
    return std::nullopt;
  }
  const int sm_number = std::stoi(key);
  return CodeTarget{{sm_number / 10, sm_number % 10}, suffix};
}

std::vector<std::string> nearest_names(const std::vector<Device>& gpus, std::string_view name) {
  constexpr std::size_t most_names = 5;
  const std::string typed = name_key(name.substr(0, 80));
  std::vector<std::pair<std::size_t, const Device*>> ranked;
  for (const Device& gpu : gpus) {
    std::size_t least = SIZE_MAX;
    for (const std::string& key : name_keys(gpu)) {
      least = std::min(least, unlikeness(typed, key));
    }
    ranked.emplace_back(least, &gpu);
  }
  std::ranges::sort(ranked);
  std::vector<std::string> names;
  for (std::size_t index = 0; index < std::min(most_names, ranked.size()); ++index) {
    names.push_back(short_name(*ranked[index].second));
  }
  return names;
}

}  // namespace smfit

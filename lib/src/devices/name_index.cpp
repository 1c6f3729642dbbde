#include "devices/name_index.hpp"

#include <algorithm>
#include <set>

#include "devices/names.hpp"
#include "support/text.hpp"

namespace smfit {
namespace {

/// "rtx3090 24g" as "rtx3090 24gb", or else with its memory left out.
std::string with_memory_respelled(const std::string& name, bool keeps_memory) {
  std::string respelled;
  for (const std::string& word :
       text::split(text::replaced(text::replaced(name, "-", " "), " gb", "gb"), ' ')) {
    const std::size_t digits = std::min(word.find_first_not_of("0123456789"), word.size());
    const std::string unit = word.substr(digits);
    const bool is_memory =
        digits > 0 && digits <= 3 && (unit == "g" || unit == "gb" || unit == "gib");
    respelled += !is_memory ? word : keeps_memory ? word.substr(0, digits) + "gb" : "";
  }
  return respelled;
}

/// People put "Tesla" and "Quadro" before newer products too, but not before another line's.
bool is_of_other_line(std::string_view typed, const Device& gpu) {
  const std::string own = text::lower_case(gpu.name);
  const auto line_in = [](const std::string& name) {
    for (const std::string_view line : {"geforce", "tesla", "quadro", "jetson"}) {
      if (text::contains(name, line)) {
        return line;
      }
    }
    return std::string_view();
  };
  const std::string_view line = line_in(text::lower_case(typed));
  const bool may_be_unstated =
      line == "tesla" || line == "quadro" || (line == "geforce" && text::contains(own, "titan"));
  return !line.empty() && line != line_in(own) && !(line_in(own).empty() && may_be_unstated);
}

}  // namespace

NameIndex::NameIndex(const std::vector<Device>& gpus) {
  for (const Device& gpu : gpus) {
    for (std::string& key : name_keys(gpu)) {
      by_key_.emplace(std::move(key), &gpu);
    }
  }
}

std::optional<Device> NameIndex::find(std::string_view name) const {
  const std::optional<Device> found = find_by_model(name);
  return found && is_of_other_line(name, *found) ? std::nullopt : found;
}

std::optional<Device> NameIndex::find_by_model(std::string_view name) const {
  if (std::optional<Device> exact = find_exactly(name)) {
    return exact;
  }
  // "GPU 0: NVIDIA A10 (UUID: ...)", "RTX 3060 (0)" and "Orin (nvgpu)", but not "RTX 3060
  // (Laptop)".
  std::string plain = text::lower_case(text::trimmed(name, " \t\r\n\"'"));
  for (const char* remark : {"(uuid", "(nvgpu"}) {
    plain.resize(std::min(plain.find(remark), plain.size()));
  }
  if (const std::size_t open = plain.rfind('(');
      open != std::string::npos &&
      text::trimmed(std::string_view(plain).substr(open), "(0123456789) ").empty()) {
    plain.resize(open);
  }
  plain.erase(0, plain.starts_with("gpu ") ? plain.find(':') + 1 : 0);
  plain = text::replaced(text::trimmed(plain), "\u2026", "...");
  if (plain.ends_with("...")) {
    return find_cut_short(text::trimmed(plain, "."));
  }
  for (const std::string& spelling : {plain, with_memory_respelled(plain, true)}) {
    if (std::optional<Device> found = find_exactly(spelling)) {
      return found;
    }
  }
  if (const std::size_t at = plain.find("mig"); at != std::string::npos) {
    const std::string_view whole = plain;
    return find_slice(whole.substr(0, at), text::trimmed(whole.substr(at + 3), " -"));
  }
  return find_exactly(with_memory_respelled(plain, false));
}

std::optional<Device> NameIndex::find_cut_short(std::string_view start) const {
  const std::string key = name_key(start);
  const Device* first = nullptr;
  for (auto entry = by_key_.lower_bound(key);
       entry != by_key_.end() && entry->first.starts_with(key); ++entry) {
    const Device& gpu = *entry->second;
    if (text::contains(entry->first.substr(key.size()), "mig")) {
      continue;
    }
    first = first == nullptr ? &gpu : std::min(first, &gpu);
    if (gpu.sm_count != by_key_.lower_bound(key)->second->sm_count ||
        gpu.architecture.compute_capability !=
            by_key_.lower_bound(key)->second->architecture.compute_capability) {
      return std::nullopt;
    }
  }
  return first == nullptr ? std::nullopt : std::optional(*first);
}

/// GPUs with the same architecture and SMs are cut alike, whatever their memory.
std::optional<Device> NameIndex::find_slice(std::string_view parent_name,
                                            std::string_view profile) const {
  const std::optional<Device> parent =
      text::contains(parent_name, "mig") ? std::nullopt : find(parent_name);
  profile = profile.substr(0, profile.find('+'));  // "+me" only adds media engines
  if (!parent || profile.find("g.") != 1 || !profile.ends_with("gb") || profile[0] < '1' ||
      profile[0] > '7') {
    return std::nullopt;
  }
  bool has_slices = false;
  std::set<std::optional<int>> same_profile;
  std::set<std::optional<int>> same_share;
  for (const auto& [key, slice] : by_key_) {
    const std::size_t at = key.find("mig");
    const auto whole = at == std::string::npos ? by_key_.end() : by_key_.find(key.substr(0, at));
    if (whole == by_key_.end() ||
        slice->architecture.compute_capability != parent->architecture.compute_capability) {
      continue;
    }
    has_slices = true;
    if (whole->second->sm_count == parent->sm_count && key[at + 3] == profile[0]) {
      (key.substr(at + 3) == profile ? same_profile : same_share).insert(slice->sm_count);
    }
  }
  const std::set<std::optional<int>>& counts = same_profile.empty() ? same_share : same_profile;
  const Device slice{.name = parent->name + " MIG " + std::string(profile),
                     .family = parent->family,
                     .architecture = parent->architecture,
                     .sm_count = counts.size() == 1 ? *counts.begin() : std::nullopt,
                     .clock_mhz = parent->clock_mhz};
  return has_slices ? std::optional(slice) : std::nullopt;
}

std::optional<Device> NameIndex::find_exactly(std::string_view name) const {
  // People say "4090" and "1080 Ti".
  for (const char* series : {"", "rtx", "gtx"}) {
    const std::string key = series + name_key(name);
    if (const auto entry = by_key_.find(key); entry != by_key_.end()) {
      Device found = *entry->second;
      if (!found.reported_name.empty() && name_key(found.reported_name) != key) {
        found.other_sm_counts.clear();  // the module's own name is not ambiguous
      }
      return found;
    }
  }
  return std::nullopt;
}

}  // namespace smfit

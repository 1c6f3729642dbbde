// From a GPU's name, as people and tools write it, to its record.
#pragma once

#include <map>

#include <smfit/devices.hpp>

namespace smfit {

class NameIndex {
 public:
  /// The records must outlive it. Of two with one name, the earlier is found.
  explicit NameIndex(const std::vector<Device>& gpus);

  [[nodiscard]] std::optional<Device> find(std::string_view name) const;

 private:
  [[nodiscard]] std::optional<Device> find_by_model(std::string_view name) const;
  [[nodiscard]] std::optional<Device> find_exactly(std::string_view name) const;
  [[nodiscard]] std::optional<Device> find_cut_short(std::string_view start) const;
  [[nodiscard]] std::optional<Device> find_slice(std::string_view parent_name,
                                                 std::string_view profile) const;

  std::map<std::string, const Device*, std::less<>> by_key_;
};

}  // namespace smfit

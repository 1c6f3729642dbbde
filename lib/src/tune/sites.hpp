// From an address in the host code to its function, file and line.
#pragma once

#include "tune/session.hpp"

struct Dwfl;

namespace smfit::tuning {

class SiteFinder {
 public:
  [[nodiscard]] LaunchSite site_at(const HostAddress& caller);
  /// To each, and to its profile. A launch's caller is the first that is not the runtime's wrapper.
  void add_sites(std::span<Recorded> launches);

 private:
  [[nodiscard]] std::pair<HostAddress, LaunchSite> site_of(const CallStack& callers);

  std::map<std::string, std::shared_ptr<Dwfl>> modules_;
  std::map<HostAddress, LaunchSite> sites_;
};

}  // namespace smfit::tuning

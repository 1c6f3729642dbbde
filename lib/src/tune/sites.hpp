// From an address in the host code to its function, file and line.
#pragma once

#include "tune/session.hpp"

struct Dwfl;

namespace smfit::tuning {

class SiteFinder {
 public:
  /// With the caller that it is at: the first that is not the runtime's wrapper.
  [[nodiscard]] std::pair<HostAddress, LaunchSite> site_of(const CallStack& callers);
  [[nodiscard]] LaunchSite site_at(const HostAddress& caller);
  /// To each one's profile.
  void add_sites(std::span<Recorded> launches);

 private:
  std::map<std::string, std::shared_ptr<Dwfl>> modules_;
  std::map<HostAddress, LaunchSite> sites_;
};

}  // namespace smfit::tuning

#include "tune/sites.hpp"

#include <filesystem>

#ifdef SMFIT_HAS_LIBDW
#include <elfutils/libdwfl.h>
#endif

#include "kernels/names.hpp"

namespace smfit::tuning {

#ifdef SMFIT_HAS_LIBDW

namespace {

/// With the addresses that the file itself has.
std::shared_ptr<Dwfl> opened_module(const std::string& path) {
  // Only the file itself is read: the usual search for debug files may go to the network.
  static const Dwfl_Callbacks callbacks{.find_debuginfo = [](Dwfl_Module*, void**, const char*,
                                                             Dwarf_Addr, const char*, const char*,
                                                             GElf_Word, char**) { return -1; }};
  std::shared_ptr<Dwfl> module(dwfl_begin(&callbacks), dwfl_end);
  dwfl_report_elf(module.get(), path.c_str(), path.c_str(), -1, 0, true);
  dwfl_report_end(module.get(), nullptr, nullptr);
  return module;
}

/// From the current directory, if it lies below that.
std::string short_path(const std::filesystem::path& path) {
  std::error_code error;
  const std::filesystem::path below = std::filesystem::relative(path, error);
  return below.empty() || *below.begin() == ".." ? path.lexically_normal() : below;
}

}  // namespace

LaunchSite SiteFinder::site_at(const HostAddress& caller) {
  const auto [known, is_new] = sites_.try_emplace(caller);
  LaunchSite& site = known->second;
  std::shared_ptr<Dwfl>& opened = modules_[caller.module];
  opened = opened ? opened : opened_module(caller.module);
  if (Dwfl_Module* const module =
          is_new ? dwfl_addrmodule(opened.get(), caller.address) : nullptr) {
    if (const char* const symbol = dwfl_module_addrname(module, caller.address)) {
      site.function = inspect::without_signature(inspect::demangle(symbol));
    }
    int line = 0;
    Dwfl_Line* const row = dwfl_module_getsrc(module, caller.address);
    const char* const file = dwfl_lineinfo(row, nullptr, &line, nullptr, nullptr, nullptr);
    // A line in the runtime's inlined wrapper is no place of the user's.
    if (file != nullptr && line > 0 && !std::string_view(file).ends_with("/cuda_runtime.h")) {
      const char* const folder = dwfl_line_comp_dir(row);
      site.file = short_path(std::filesystem::path(folder != nullptr ? folder : "") / file);
      site.line = line;
    }
  }
  return site;
}

#else

LaunchSite SiteFinder::site_at(const HostAddress& caller) {
  return sites_[caller];
}

#endif

std::pair<HostAddress, LaunchSite> SiteFinder::site_of(const CallStack& callers) {
  for (const HostAddress& caller : callers) {
    if (LaunchSite site = site_at(caller); !site.function.starts_with("cudaLaunch")) {
      return {caller, std::move(site)};
    }
  }
  return {};
}

void SiteFinder::add_sites(std::span<Recorded> launches) {
  for (Recorded& recorded : launches) {
    std::set<LaunchSite> sites;
    for (const CallStack& callers : recorded.callers) {
      const auto [caller, site] = site_of(callers);
      recorded.sites_by_caller[caller] = site;
      sites.insert(site);
    }
    recorded.kernel.profile->sites.assign(sites.begin(), sites.end());
  }
}

}  // namespace smfit::tuning

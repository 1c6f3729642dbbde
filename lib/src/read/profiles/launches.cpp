#include "read/profiles/launches.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include <fmt/format.h>

#include <smfit/core/arithmetic.hpp>
#include <smfit/error.hpp>

#include "kernels/target.hpp"
#include "read/limits.hpp"
#include "support/text.hpp"

namespace smfit::inspect {
namespace {

/// In bytes or microseconds. Nsight's sizes are decimal.
double scale_of(std::string_view unit) {
  constexpr std::pair<std::string_view, double> scales[] = {
      {"", 1},        {"byte", 1},       {"b", 1},         {"kbyte", 1e3},   {"kb", 1e3},
      {"kib", 1024},  {"mbyte", 1e6},    {"mb", 1e6},      {"mib", 1 << 20}, {"ns", 1e-3},
      {"nsec", 1e-3}, {"nsecond", 1e-3}, {"us", 1},        {"usec", 1},      {"usecond", 1},
      {"ms", 1e3},    {"msec", 1e3},     {"msecond", 1e3}, {"s", 1e6},       {"sec", 1e6},
      {"second", 1e6}};
  const std::string key = text::lower_case(unit.substr(0, unit.find('/')));
  const auto scale = std::ranges::find(scales, key, &std::pair<std::string_view, double>::first);
  if (scale == std::end(scales)) {
    throw InputError(fmt::format("the unit '{:.40}' is not known", unit));
  }
  return scale->second;
}

struct Reading {
  double value = 0;
  int decimals = 0;
};

/// Locales differ in which mark groups digits. In a count, three digits after the last mark make it
/// such a mark; a figure in scaled units `has_fraction`, so there it is the decimal one.
Reading number_in(std::string_view utf8, bool has_fraction) {
  const std::string printed = text::plain_ascii(utf8);
  const std::size_t mark = printed.find_last_of(".,");
  const std::size_t tail = printed.size() - mark - 1;
  const bool is_decimal = mark != std::string_view::npos && printed.find(printed[mark]) == mark &&
                          (has_fraction || tail != 3);
  std::string digits = printed;
  std::erase_if(digits, [](char letter) { return text::contains(".,' ", {&letter, 1}); });
  std::uint64_t whole = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), whole);
  if (error != std::errc{} || end != digits.data() + digits.size()) {
    throw InputError(fmt::format("'{:.40}' is not a number", printed));
  }
  const int decimals = is_decimal ? static_cast<int>(std::min<std::size_t>(tail, 20)) : 0;
  return {static_cast<double>(whole) / std::pow(10, decimals), decimals};
}

std::int64_t whole_within(double value, std::int64_t most) {
  if (value > static_cast<double>(most)) {
    throw InputError(fmt::format("{:.0f} is above the limit of {}", value, most));
  }
  return std::llround(value);
}

class FigureReader {
 public:
  explicit FigureReader(const LaunchFigures& figures) : figures_(figures) {}

  [[nodiscard]] std::string_view printed(Column column) const {
    const auto found = figures_.find(column);
    const std::string_view value =
        found == figures_.end() ? std::string_view() : text::trimmed(found->second.value);
    return text::contains(value, "(!)") || value == "n/a" || value == "nan" ? std::string_view()
                                                                            : value;
  }

  [[nodiscard]] std::optional<int> count(Column column, int most) const {
    return printed(column).empty() ? std::nullopt
                                   : std::optional(static_cast<int>(whole_within(
                                         number_in(printed(column), false).value, most)));
  }

  /// From "(8, 8, 1)" or "8 8 1", from one column an axis, or from the total.
  [[nodiscard]] std::optional<Dim3> extents(Column joined, Column x, Column total, int most) const {
    const auto axis = [&](int index) {
      return count(static_cast<Column>(static_cast<int>(x) + index), most).value_or(1);
    };
    Dim3 found{0};
    if (!printed(joined).empty()) {
      std::vector<std::string> axes = text::split(text::replaced(printed(joined), ",", " "), ' ');
      std::erase(axes, "");
      axes.resize(3);
      const auto number = [&](std::size_t index) {
        return text::first_number(axes[index], most).value_or(0);
      };
      found = {number(0), number(1), number(2)};
    } else if (!printed(x).empty()) {
      found = {axis(0), axis(1), axis(2)};
    } else if (!printed(total).empty()) {
      found = {whole_within(number_in(printed(total), false).value, std::int64_t{1} << 62)};
    }
    return volume(found) > 0 ? std::optional(found) : std::nullopt;
  }

  [[nodiscard]] std::optional<double> time_us(Column column) const {
    if (printed(column).empty()) {
      return std::nullopt;
    }
    const std::string& unit = figures_.at(column).unit;
    // Before 2021, Nsight Systems named the unit only in a table's title.
    const double scale = scale_of(unit.empty() && column == Column::total_time ? "ns" : unit);
    return scale * number_in(printed(column), scale >= 1).value;
  }

  /// Limits are multiples of 128 bytes, so the roundest size that prints as this figure never lies
  /// past one that the real size kept to.
  [[nodiscard]] std::int64_t bytes(Column column, std::int64_t& rounding_bytes) const {
    if (printed(column).empty()) {
      return 0;
    }
    const double scale = scale_of(figures_.at(column).unit);
    const Reading reading = number_in(printed(column), scale > 1);
    const int decimals = std::max(reading.decimals, scale < 1e6 ? 2 : 3);  // zeros are left off
    const std::int64_t stated = whole_within(reading.value * scale, max_resource_bytes);
    const auto slack = static_cast<std::int64_t>(scale / std::pow(10, decimals) / 2 + 1e-6);
    rounding_bytes += slack;
    std::int64_t step = std::int64_t{1} << 32;
    while ((stated + slack) / step * step < stated - slack) {
      step /= 2;
    }
    return (stated + slack) / step * step;
  }

  [[nodiscard]] std::optional<ComputeCapability> capability() const {
    const std::string typed = text::replaced(printed(Column::capability), ",", ".");
    // A spreadsheet saves 10.0 as 10, which is not sm_10.
    if (const auto target = try_parse_target(text::contains(typed, ".") ? typed : typed + ".0")) {
      return target->compute_capability;
    }
    const std::optional<int> major = count(Column::capability_major, 99);
    return major ? std::optional(
                       ComputeCapability{*major, count(Column::capability_minor, 9).value_or(0)})
                 : std::nullopt;
  }

 private:
  const LaunchFigures& figures_;
};

/// What tells apart the launches of a recording that have one shape.
std::string recorded_key(const ProfiledLaunch& launch) {
  std::string key = fmt::format("\n{} {} {} {}\n", launch.cooperative, launch.captured,
                                text::dims(launch.cluster.value_or(Dim3{0})), launch.module);
  for (const Allocation& allocation : launch.allocations) {
    key += fmt::format("{}+{} ", allocation.address, allocation.bytes);
  }
  if (launch.arguments) {
    for (const std::vector<std::byte>& argument : *launch.arguments) {
      key += text::hexadecimal(argument) + ',';
    }
  }
  return key;
}

}  // namespace

const std::vector<ColumnLabels>& column_labels() {
  using enum Column;
  static const std::vector<ColumnLabels> labels{
      {name, {}, {"Kernel Name", "Name"}},
      {block, {}, {"BlockXYZ"}},
      {grid, {}, {"GridXYZ"}},
      {block_x, {"launch__block_dim_x"}, {"BlkX"}},
      {block_y, {"launch__block_dim_y"}, {"BlkY"}},
      {block_z, {"launch__block_dim_z"}, {"BlkZ"}},
      {grid_x, {"launch__grid_dim_x"}, {"GrdX"}},
      {grid_y, {"launch__grid_dim_y"}, {"GrdY"}},
      {grid_z, {"launch__grid_dim_z"}, {"GrdZ"}},
      {block_size, {"Block Size", "launch__block_size"}},
      {grid_size, {"Grid Size", "launch__grid_size"}},
      {registers, {"Registers Per Thread", "launch__registers_per_thread"}, {"Reg/Trd"}},
      {static_shared,
       {"Static Shared Memory Per Block", "launch__shared_mem_per_block_static"},
       {"StcSMem"}},
      {dynamic_shared,
       {"Dynamic Shared Memory Per Block", "launch__shared_mem_per_block_dynamic"},
       {"DymSMem"}},
      {cluster_size, {"Cluster Size", "launch__cluster_size"}},
      {duration, {"Duration", "gpu__time_duration.sum"}},
      {total_time, {}, {"Total Time"}},
      {invocations, {}, {"Invocations", "Instances"}},
      {gpu_name, {"device__attribute_display_name"}, {"Device"}},
      {capability, {}, {"CC"}},
      {capability_major, {"device__attribute_compute_capability_major"}},
      {capability_minor, {"device__attribute_compute_capability_minor"}},
      {sm_count, {"# SMs", "launch__sm_count", "device__attribute_multiprocessor_count"}},
      {occupancy, {"Theoretical Occupancy", "sm__maximum_warps_per_active_cycle_pct"}},
      {sm_shared, {"Shared Memory Configuration Size", "launch__shared_mem_config_size"}}};
  return labels;
}

std::optional<Column> column_named(std::string_view label) {
  for (const auto& [column, metrics, headings] : column_labels()) {
    if (std::ranges::count(metrics, label) > 0 || std::ranges::count(headings, label) > 0) {
      return column;
    }
  }
  return std::nullopt;
}

void LaunchTally::add_cut_row(std::size_t line_number) {
  first_cut_line_ = cut_count_++ == 0 ? line_number : first_cut_line_;
}

void LaunchTally::add(const LaunchFigures& figures) {
  const FigureReader read(figures);
  const auto block = read.extents(Column::block, Column::block_x, Column::block_size, max_extent);
  const auto grid = read.extents(Column::grid, Column::grid_x, Column::grid_size, INT32_MAX);
  const std::optional<int> registers = read.count(Column::registers, max_registers);
  const bool is_summary = figures.contains(Column::total_time);
  const bool has_shape = block && grid;
  // A report that is cut off can have the registers, and not yet the shared memory.
  const bool has_resources = registers && !read.printed(Column::static_shared).empty() &&
                             !read.printed(Column::dynamic_shared).empty();
  const bool has_failed = figures.contains(Column::registers) && !registers;
  if (is_summary ? !has_shape && figures.contains(Column::grid) : !has_shape || has_failed) {
    ++unread_count_;
    has_failed_ |= has_failed;
    return;
  }
  shape_only_count_ += is_summary || has_resources ? 0 : 1;
  CompiledKernel kernel{std::string(read.printed(Column::name))};
  ProfiledLaunch& launch =
      kernel.profile.emplace(ProfiledLaunch{block.value_or(Dim3{}), grid.value_or(Dim3{})});
  if (is_summary || !has_resources) {
    launch.detail = has_shape ? ProfileDetail::shape : ProfileDetail::totals;
    kernel.resources_unknown = true;
  }
  kernel.registers_per_thread = has_resources ? *registers : 0;
  kernel.static_shared_bytes = read.bytes(Column::static_shared, launch.rounding_bytes);
  launch.dynamic_shared_bytes = read.bytes(Column::dynamic_shared, launch.rounding_bytes);
  launch.cluster_blocks = read.count(Column::cluster_size, max_extent).value_or(0);
  launch.launches = std::max(read.count(Column::invocations, INT32_MAX).value_or(1), 1);
  launch.time_us = read.time_us(Column::total_time);
  if (const std::optional<double> each_us = read.time_us(Column::duration)) {
    launch.time_us = *each_us * static_cast<double>(launch.launches);
  }
  // Nsight Compute's "Device" is only an ordinal.
  if (const std::string_view gpu = read.printed(Column::gpu_name);
      !text::trimmed(gpu, "0123456789").empty()) {
    launch.gpu_name = gpu;
  }
  launch.compute_capability = read.capability();
  if (const std::optional<int> sms = read.count(Column::sm_count, max_extent); sms > 0) {
    launch.sm_count = sms;
  }
  if (const std::string_view percent = read.printed(Column::occupancy); !percent.empty()) {
    launch.occupancy = number_in(percent, true).value / 100;
  }
  if (std::int64_t ignored = 0; !read.printed(Column::sm_shared).empty()) {
    launch.sm_shared_bytes = read.bytes(Column::sm_shared, ignored);
  }
  add(std::move(kernel));
}

void LaunchTally::add(CompiledKernel kernel) {
  const ProfiledLaunch& launch = kernel.profile.value();
  if (kernel.name.size() > max_name_bytes) {
    throw InputError(
        fmt::format("a name is longer than the limit of {} characters", max_name_bytes));
  }
  const std::string shape =
      fmt::format("{} {} {} {} {} {} {} {} {} {} {}", static_cast<int>(launch.detail),
                  text::dims(launch.block), text::dims(launch.grid), kernel.registers_per_thread,
                  kernel.static_shared_bytes, launch.dynamic_shared_bytes, launch.cluster_blocks,
                  launch.sm_count.value_or(0),
                  text::capability(launch.compute_capability.value_or(ComputeCapability{})),
                  launch.gpu_name, kernel.name) +
      recorded_key(launch);
  const auto [entry, is_new] = by_shape_.try_emplace(shape, rows_.size());
  if (!is_new) {
    ProfiledLaunch& sum = *rows_[entry->second].kernel.profile;
    sum.launches += launch.launches;
    sum.time_us = launch.time_us ? sum.time_us.value_or(0) + *launch.time_us : sum.time_us;
  } else if (rows_.size() < max_launch_shapes) {
    rows_.push_back({std::move(kernel)});
  } else {
    throw InputError(
        fmt::format("it has more than the limit of {} different launches", max_launch_shapes));
  }
}

Listing LaunchTally::listing(std::string_view cause) && {
  const std::string why =
      has_failed_ ? fmt::format(
                        "the profiling failed{}, so the figures are n/a. If the launch itself was "
                        "refused, `smfit query --from PROGRAM --block DIMS` says why",
                        cause.empty() ? "" : fmt::format(" ({:.100})", cause))
                  : "the launch statistics are missing or cut off; ncu gives them with --section "
                    "LaunchStats";
  const std::string cut =
      fmt::format("line {} is cut off{}", first_cut_line_,
                  cut_count_ > 1 ? fmt::format(", as are {} more", cut_count_ - 1) : "");
  if (rows_.empty()) {
    throw InputError(has_seen_any()
                         ? "the profile has no figures: " + (unread_count_ > 0 ? why : cut)
                         : "the profile has no kernel launches");
  }
  const auto detail_of = [](const ListedKernel& row) { return row.kernel.profile->detail; };
  const ProfileDetail detail = detail_of(*std::ranges::max_element(rows_, {}, detail_of));
  std::erase_if(rows_, [&](const ListedKernel& row) { return detail_of(row) < detail; });
  std::ranges::stable_sort(rows_, std::greater{},
                           [](const ListedKernel& row) { return row.kernel.profile->time_us; });
  Listing listing{std::move(rows_)};
  const auto warn = [&](InputWarningCode code, const std::string& message) {
    listing.warnings.push_back({code, {}, message});
  };
  unread_count_ += detail == ProfileDetail::resources ? shape_only_count_ : 0;
  if (unread_count_ > 0) {
    warn(InputWarningCode::failed_profile,
         fmt::format("left out {} of its launches: {}", unread_count_, why));
  }
  if (cut_count_ > 0) {
    warn(InputWarningCode::failed_profile, cut + ", so launches may be missing");
  }
  if (detail != ProfileDetail::resources && shape_only_count_ > 0) {
    warn(InputWarningCode::summary_profile,
         "it has blocks and grids, but not both registers and shared memory. ncu gives them with "
         "--section LaunchStats");
  } else if (detail != ProfileDetail::resources) {
    warn(InputWarningCode::summary_profile,
         fmt::format("a summary has no {}registers or shared memory. `nsys stats --report "
                     "cuda_gpu_trace FILE.nsys-rep` prints them all",
                     detail == ProfileDetail::totals ? "blocks, grids, " : ""));
  }
  return listing;
}

}  // namespace smfit::inspect

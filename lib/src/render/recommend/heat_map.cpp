#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <set>

#include <fmt/format.h>

#include "render/charts/markup.hpp"
#include "render/recommend/figures.hpp"
#include "support/text.hpp"

namespace smfit {
namespace {

using Place = std::pair<std::int64_t, std::int64_t>;

/// Powers of two and the chosen block's own extents, so that the cells stay large enough to read.
std::map<Place, ShapeEstimate> cells_of(const std::vector<ShapeEstimate>& estimates,
                                        const Dim3& chosen) {
  const auto is_shown = [](std::int64_t extent, std::int64_t own) {
    return extent == own || std::has_single_bit(static_cast<std::uint64_t>(extent));
  };
  std::map<Place, ShapeEstimate> cells;
  for (const ShapeEstimate& estimate : estimates) {
    if (is_shown(estimate.block.x, chosen.x) && is_shown(estimate.block.y, chosen.y)) {
      ShapeEstimate& cell =
          cells.try_emplace({estimate.block.x, estimate.block.y}, estimate).first->second;
      cell = cell.block != chosen &&
                     (estimate.block == chosen || estimate.relative_time < cell.relative_time)
                 ? estimate
                 : cell;
    }
  }
  return cells;
}

std::string centred(double x, double y, const std::string& content,
                    std::string_view attributes = "") {
  return fmt::format(R"(<text text-anchor="middle" x="{:.1f}" y="{:.1f}" {}>{}</text>)", x, y,
                     attributes, content);
}

}  // namespace

std::string heat_map(const std::vector<ShapeEstimate>& estimates, const Dim3& chosen,
                     const std::function<OptionValues(const Dim3& block)>& values_at) {
  constexpr double width = 420;
  constexpr double left = 58;
  constexpr double top = 34;
  constexpr double row_height = 20;
  constexpr double darkest_time = 3;
  const std::map<Place, ShapeEstimate> cells = cells_of(estimates, chosen);
  std::set<std::int64_t> widths;
  std::set<std::int64_t, std::greater<>> heights;
  for (const auto& [place, cell] : cells) {
    widths.insert(place.first);
    heights.insert(place.second);
  }
  const double pitch = (width - left - 4) / static_cast<double>(widths.size());
  const double bottom = top + row_height * static_cast<double>(heights.size());
  const auto x_of = [&](std::int64_t extent) {
    return left + pitch * static_cast<double>(std::distance(widths.begin(), widths.find(extent)));
  };
  const auto y_of = [&](std::int64_t extent) {
    return top +
           row_height * static_cast<double>(std::distance(heights.begin(), heights.find(extent)));
  };

  const std::string title = "Estimated time over the best block's";
  std::string body = fmt::format(R"(<text class="title" x="8" y="20">{}</text>)", title);
  for (const auto& [place, cell] : cells) {
    const double time = cell.relative_time;
    const std::string box =
        fmt::format(R"(x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{}")", x_of(place.first) + 1,
                    y_of(place.second) + 1, pitch - 2, row_height - 2);
    body += fmt::format(
        R"(<g{}><title>Block {}: {:.2f}x</title><rect class="fill s1" fill-opacity="{:.2f}" {}/>)",
        charts::setting_attribute(values_at(cell.block)), text::dims(cell.block), time,
        0.06 + 0.7 * std::sqrt(std::min(1.0, std::log(time) / std::log(darkest_time))), box);
    body += cell.block == chosen ? fmt::format(R"(<rect class="ring s0" {}/>)", box) : "";
    body += centred(x_of(place.first) + pitch / 2, y_of(place.second) + 14,
                    fmt::format("{:.{}f}", time,
                                time < 1.995  ? 2
                                : time < 9.95 ? 1
                                              : 0),
                    R"svg(style="font-size:10px;fill:var(--ink)")svg") +
            "</g>\n";
  }
  for (const std::int64_t extent : widths) {
    body += centred(x_of(extent) + pitch / 2, bottom + 14, std::to_string(extent),
                    R"(style="font-size:11px")");
  }
  for (const std::int64_t extent : heights) {
    body +=
        centred(left - 16, y_of(extent) + 14, std::to_string(extent), R"(style="font-size:11px")");
  }
  body += centred(-(top + bottom) / 2, 16, heights.size() > 3 ? "block height" : "",
                  R"svg(transform="rotate(-90)")svg");
  body += centred((left + width) / 2, bottom + 34, "block width; the chosen block is outlined");
  return charts::svg_element(title, width, bottom + 44, body);
}

}  // namespace smfit

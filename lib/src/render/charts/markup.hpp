// What HTML pages and SVG charts share.
#pragma once

#include <string>
#include <string_view>

#include <smfit/form.hpp>

namespace smfit::charts {

/// Any bytes as text for an HTML or SVG element or attribute.
[[nodiscard]] std::string escaped(std::string_view text);

/// ` data-set="block=256&amp;grid=30"`, with which a live page asks about what an element shows.
[[nodiscard]] std::string setting_attribute(const OptionValues& values);

/// The colours, for light and dark, and the classes that SVG elements use.
[[nodiscard]] std::string_view chart_style();
inline constexpr std::size_t series_colours = 6;

/// An inline SVG element that scales to its container. `body` is markup.
[[nodiscard]] std::string svg_element(std::string_view label, double width, double height,
                                      std::string_view body);

}  // namespace smfit::charts

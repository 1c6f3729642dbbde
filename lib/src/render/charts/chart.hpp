// A line chart as SVG.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <smfit/form.hpp>

namespace smfit::charts {

enum class Mark { none, dot, ring };

struct Point {
  double x = 0;
  double y = 0;
  std::string hover_text;
  Mark mark = Mark::none;
  OptionValues setting;  ///< the options that ask about this point
};

struct Series {
  std::string name;
  std::vector<Point> points;  ///< by ascending x
};

/// Both axes start at 0. All text is escaped when drawn.
struct Chart {
  std::string title;
  std::string x_label;
  std::string y_label;
  std::optional<double> y_most;
  /// For the legend, which lists the marks that are used.
  std::string dot_meaning;
  std::string ring_meaning;
  std::vector<Series> series;
};

/// For a Page, which supplies the style.
[[nodiscard]] std::string inline_svg(const Chart& chart);
/// A file of its own.
[[nodiscard]] std::string svg_document(const Chart& chart);

}  // namespace smfit::charts

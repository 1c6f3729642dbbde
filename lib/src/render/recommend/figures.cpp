#include "render/recommend/figures.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "model/geometry.hpp"
#include "render/charts/markup.hpp"
#include "support/text.hpp"

namespace smfit {
namespace {

constexpr double figure_width = 420;
constexpr double figure_height = 262;
constexpr double box_left = 30;
constexpr double box_top = 34;
constexpr double box_width = 380;
constexpr double box_height = 176;

std::string framed(const std::string& title, const std::string& body, const std::string& x_label,
                   const std::string& y_label, const std::string& caption) {
  const double middle = box_left + box_width / 2;
  return charts::svg_element(
      title, figure_width, figure_height,
      fmt::format(
          R"(<text class="title" x="8" y="20">{}</text>{})"
          R"(<text text-anchor="middle" x="{}" y="{}">{}</text>)"
          R"svg(<text text-anchor="middle" transform="rotate(-90)" x="{}" y="20">{}</text>)svg"
          R"(<text text-anchor="middle" x="{}" y="{}">{}</text>)",
          title, body, middle, box_top + box_height + 20, x_label, -(box_top + box_height / 2),
          y_label, middle, box_top + box_height + 42, caption));
}

std::string rectangle(std::string_view classes, double x, double y, double width, double height,
                      const std::string& hover_text) {
  return fmt::format(
      "<rect class=\"{}\" x=\"{:.1f}\" y=\"{:.1f}\" width=\"{:.1f}\" "
      "height=\"{:.1f}\"><title>{}</title></rect>\n",
      classes, x, y, width, height, hover_text);
}

std::int64_t blocks_per_cell(std::int64_t blocks) {
  constexpr std::int64_t most_cells = 32;
  return detail::divide_up(blocks, most_cells);
}

/// Where to draw lines between the blocks of one axis, from 0 to 1.
std::vector<double> block_edges(std::int64_t blocks) {
  std::vector<double> edges;
  for (std::int64_t edge = blocks_per_cell(blocks); edge < blocks;
       edge += blocks_per_cell(blocks)) {
    edges.push_back(static_cast<double>(edge) / static_cast<double>(blocks));
  }
  return edges;
}

}  // namespace

std::string coverage_figure(const Work& work, const Dim3& block, const Dim3& grid) {
  const Dim3 blocks = is_flat(work.size) ? Dim3{volume(grid)} : grid;
  const Dim3 elements = elements_per_block(work, block);
  const Dim3 span = per_axis(blocks, elements, detail::capped_product);
  // The box holds the larger of the problem and the grid, along each axis.
  const auto length = [&](const Dim3& extents, std::int64_t Dim3::* axis) {
    return (axis == &Dim3::x ? box_width : box_height) * static_cast<double>(extents.*axis) /
           static_cast<double>(std::max(span.*axis, work.size.*axis));
  };
  const auto area = [&](std::string_view classes, const Dim3& extents,
                        const std::string& hover_text) {
    return rectangle(classes, box_left, box_top, length(extents, &Dim3::x),
                     length(extents, &Dim3::y), hover_text);
  };
  const Cover covered = cover(work, block, grid);
  const bool loops = covered.reached_fraction < 1;
  const double idle = 1 - covered.useful_fraction;
  std::string body = loops ? area("empty", work.size,
                                  text::percent(1 - covered.reached_fraction) +
                                      " of the problem is left to the kernel's loop")
                           : "";
  body += idle > 0 ? area("fill s1", span,
                          text::percent(idle) + " of the threads lie outside the problem")
                   : "";
  const Dim3 reached = per_axis(span, work.size, detail::least<std::int64_t>);
  body += area("fill s0", reached,
               fmt::format("{} elements, {} a block", text::dims(reached), text::dims(elements)));
  const double width = length(span, &Dim3::x);
  const double height = length(span, &Dim3::y);
  // Lines over a small part of the box would hide it.
  const bool has_cells = 2 * width > box_width && 2 * height > box_height;
  std::string lines;
  for (const double part : block_edges(has_cells ? blocks.x : 1)) {
    lines += fmt::format("M{:.1f} {}v{:.1f}", box_left + width * part, box_top, height);
  }
  for (const double part : block_edges(has_cells ? blocks.y : 1)) {
    lines += fmt::format("M{} {:.1f}h{:.1f}", box_left, box_top + height * part, width);
  }
  body += fmt::format(R"(<path class="cut" stroke-width=".6" d="{}"/>)", lines);
  const Dim3 cell{blocks_per_cell(blocks.x), blocks_per_cell(blocks.y)};
  const std::string caption =
      loops ? fmt::format("One pass covers {}; the kernel loops over the grey rest",
                          text::percent(covered.reached_fraction))
            : fmt::format("Each cell is {}; {}",
                          volume(cell) > 1 ? text::dims(cell) + " blocks" : "a block",
                          idle > 0 ? text::percent(idle) + " padding, in orange" : "no padding");
  return framed(
      fmt::format("How grid {} covers {}", text::dims(grid),
                  work.size.z > 1 ? "a layer" : "the problem"),
      body,
      fmt::format("x: {}, {}", text::count(work.size.x, "element"), text::count(blocks.x, "block")),
      is_flat(work.size) ? "" : "y: " + text::count(work.size.y, "element"), caption);
}

std::string wave_figure(std::int64_t blocks, std::int64_t blocks_per_wave) {
  constexpr std::int64_t most_columns = 40;
  const std::int64_t waves = detail::divide_up(blocks, blocks_per_wave);
  const std::int64_t columns = std::min(waves, most_columns);
  const std::int64_t last_blocks = blocks - (waves - 1) * blocks_per_wave;
  const double last_part = static_cast<double>(last_blocks) / static_cast<double>(blocks_per_wave);
  const double pitch = box_width / static_cast<double>(columns);
  std::string body;
  for (std::int64_t column = 0; column < columns; ++column) {
    const bool is_last = column + 1 == columns;
    const double x = box_left + pitch * static_cast<double>(column);
    const double height = box_height * (is_last ? last_part : 1);
    const std::string hover_text =
        fmt::format("Wave {}: {} of {}", text::number(waves - columns + column + 1),
                    text::number(is_last ? last_blocks : blocks_per_wave),
                    text::count(blocks_per_wave, "block"));
    if (is_last) {
      body += rectangle("empty", x, box_top, pitch - 2, box_height, hover_text);
    }
    body += rectangle("fill s0", x, box_top + box_height - height, pitch - 2, height, hover_text);
  }
  return framed(
      "How it fills the waves", body,
      (columns < waves ? fmt::format("the last {} of ", columns) : "") + text::count(waves, "wave"),
      "blocks, of " + text::number(blocks_per_wave),
      fmt::format("The {} wave is {} full", waves > 1 ? "last" : "one", text::percent(last_part)));
}

}  // namespace smfit

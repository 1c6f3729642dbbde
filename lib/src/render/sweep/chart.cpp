#include "render/sweep/chart.hpp"

#include <fmt/format.h>

#include <smfit/options.hpp>

#include "devices/names.hpp"
#include "model/resources.hpp"
#include "support/text.hpp"

namespace smfit {
namespace {

std::string value_text(SweepAxis axis, std::int64_t value) {
  return axis == SweepAxis::shared_memory
             ? text::bytes(value)
             : text::count(value, axis == SweepAxis::block ? "thread" : "register");
}

charts::Series series_of(SweepAxis axis, const SweepResult& result) {
  const Curve& curve = result.curve;
  const double unit = axis == SweepAxis::shared_memory ? 1024 : 1;
  charts::Series series{short_name(result.device)};
  for (auto point = curve.points.begin(); point != curve.points.end(); ++point) {
    const Occupancy& filled = point->occupancy;
    const bool is_cliff = point + 1 != curve.points.end() &&
                          (point + 1)->occupancy.blocks_per_sm < filled.blocks_per_sm;
    const bool is_current = curve.current == point->value;
    series.points.push_back(
        {static_cast<double>(point->value) / unit,
         100 * filled.fraction(),
         fmt::format("{}, {}: {}, {}, limited by {}", series.name, value_text(axis, point->value),
                     text::percent(filled.fraction()), text::count(filled.blocks_per_sm, "block"),
                     limiter_text(filled.limits)),
         is_current ? charts::Mark::ring
         : is_cliff ? charts::Mark::dot
                    : charts::Mark::none,
         {{std::string(axis == SweepAxis::shared_memory ? "dyn-smem" : name(axis)),
           std::to_string(point->value)}}});
  }
  return series;
}

}  // namespace

std::string_view quantity_on(SweepAxis axis) {
  switch (axis) {
    case SweepAxis::block: return "threads per block";
    case SweepAxis::registers: return "registers per thread";
    case SweepAxis::shared_memory: return "dynamic shared memory per block";
  }
  return {};
}

charts::Chart sweep_chart(const SweepAnswer& answer) {
  const std::string quantity(quantity_on(answer.axis));
  charts::Chart chart;
  chart.title = "Occupancy by " + quantity;
  chart.x_label = quantity + (answer.axis == SweepAxis::shared_memory ? " (KiB)" : "");
  chart.y_label = "occupancy (%)";
  chart.y_most = 100;
  chart.dot_meaning = "last before a block is lost";
  chart.ring_meaning = "this launch";
  for (const SweepResult& result : answer.results) {
    chart.series.push_back(series_of(answer.axis, result));
  }
  return chart;
}

std::string to_svg(const SweepAnswer& answer) {
  return charts::svg_document(sweep_chart(answer));
}

}  // namespace smfit

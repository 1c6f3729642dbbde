// Pictures of how a launch lies over its problem and its GPU, as inline SVG.
#pragma once

#include <string>

#include <smfit/form.hpp>
#include <smfit/recommend.hpp>

namespace smfit {

/// The grid over the work in x and y: what it covers beyond it, or leaves to a loop.
[[nodiscard]] std::string coverage_figure(const Work& work, const Dim3& block, const Dim3& grid);

/// Estimated time over the block's width and height, each cell at its best depth.
[[nodiscard]] std::string heat_map(const std::vector<ShapeEstimate>& estimates, const Dim3& chosen,
                                   const std::function<OptionValues(const Dim3& block)>& values_at);

/// One column a wave, as high as the wave is full.
[[nodiscard]] std::string wave_figure(std::int64_t blocks, std::int64_t blocks_per_wave);

}  // namespace smfit

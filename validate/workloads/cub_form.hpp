#pragma once

#include <optional>

#include "workloads/buffers.hpp"
#include "workloads/cub_baselines.hpp"

namespace smfit::workloads {

/// The form that runs one of CUB's reductions, made for `size`.
template <class Reduction, class Element>
[[nodiscard]] Form cub_form(int size, const RotatedBuffer<Element>& input,
                            const RotatedBuffer<Element>& output) {
  const auto reduction = std::make_shared<std::optional<Reduction>>();
  return {.name = "cub",
          .role = Role::baseline,
          .prepare = [=](const LaunchShape& /*shape*/) { reduction->emplace(size); },
          .enqueue =
              [=](const Run& run) {
                reduction->value().enqueue(input.for_run(run.index), output.for_run(0), run.stream);
                return unknown_count;
              }};
}

}  // namespace smfit::workloads

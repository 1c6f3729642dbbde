// `smfit bench`: the answer, and its forms.
#pragma once

#include <smfit/render.hpp>

#include "bench/plan.hpp"
#include "bench/result.hpp"

namespace smfit::bench {

/// Runs on the local GPU that `gpus` names. `progress` gets each step as it starts.
[[nodiscard]] Result run_selection(const Selection& selection, const GpuOptions& gpus,
                                   const std::function<void(std::string_view)>& progress);

/// Runs a plan on the current device. Throws GpuError, or InputError for a form that the
/// workload does not have. Defined only in a build with CUDA.
[[nodiscard]] Result run(const Device& device, const Plan& plan,
                         const std::function<void(std::string_view)>& progress);

void write_text(std::ostream& out, const Result& result, const TextLayout& layout = {});
void write_json(std::ostream& out, const Result& result);
/// One row for each form and block.
void write_csv(std::ostream& out, const Result& result);
[[nodiscard]] std::string to_html(const Result& result);

/// "5.32 us", "7.47 ms"
[[nodiscard]] std::string time_text(double time_us);
/// A sentence on a case's fastest form.
[[nodiscard]] std::string winner_text(const CaseResult& result, const FormResult& form);

}  // namespace smfit::bench

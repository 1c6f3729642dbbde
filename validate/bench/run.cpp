#include <algorithm>
#include <map>

#include <fmt/format.h>

#include <smfit/recommend.hpp>

#include "bench/ceiling_kernels.hpp"
#include "bench/ceilings.hpp"
#include "bench/report.hpp"
#include "support/text.hpp"
#include "workloads/buffers.hpp"
#include "workloads/form_runner.hpp"

namespace smfit::bench {
namespace {

using workloads::Form;
using workloads::FormRunner;
using workloads::Mapping;
using workloads::Unit;
using workloads::Workload;

/// What `smfit recommend` answers when it is told what the form's author would tell it.
std::optional<Dim3> recommended_block(const Device& device, const Form& form,
                                      const Kernel& kernel) {
  Request request;
  request.kernel = kernel;
  request.dynamic_shared = form.dynamic_shared;
  if (form.mapping == Mapping::fixed_grid) {
    request.grid = form.extent;
  } else {
    request.work = Work{.size = form.extent};
    request.grid_stride = form.mapping == Mapping::one_wave;
  }
  const std::vector<Candidate> candidates = recommend(device, request).candidates;
  return candidates.empty() ? std::nullopt : std::optional(candidates.front().block);
}

Measurement measure(const FormRunner& runner, const CaseResult& result) {
  const workloads::OutputCheck output = runner.check();
  const gpu::Timing timing = runner.time(workloads::Effort::thorough);
  const double per_second = 1e6 * result.metric.amount / timing.median_us;
  return {
      .median_us = timing.median_us,
      .fastest_us = timing.fastest_us,
      .slowest_us = timing.slowest_us,
      .per_second = per_second,
      .ceiling_fraction = per_second / result.ceiling_per_second,
      .relative_error = output.relative_error,
      .same_bits = output.same_bits,
      .launches = output.launches == unknown_count ? std::nullopt : std::optional(output.launches),
      .correct =
          output.relative_error <= result.metric.tolerance && output.same_bits.value_or(true)};
}

FormResult run_form(const Device& device, const Workload& workload, const Form& form,
                    const CaseResult& result) {
  if (form.role == workloads::Role::baseline) {
    return {form.name, form.role, {}, {Row{{}, measure(FormRunner(workload, form, {}), result)}}};
  }
  const Kernel kernel = workloads::resources_of(form);
  const std::optional<Dim3> recommended = recommended_block(device, form, kernel);
  std::vector<Dim3> blocks = form.blocks;
  if (recommended && std::ranges::count(blocks, *recommended) == 0) {
    blocks.push_back(*recommended);
  }
  std::ranges::stable_sort(blocks, {}, volume);

  std::vector<Row> rows;
  for (const Dim3& block : blocks) {
    const FormRunner runner(workload, form, block);
    const std::int64_t dynamic_bytes = runner.shape().dynamic_shared_bytes;
    const Occupancy predicted =
        occupancy(device.architecture, kernel, volume(block), dynamic_bytes);
    Row& row = rows.emplace_back();
    row.launch = {.block = block,
                  .grid = runner.shape().grid,
                  .dynamic_shared_bytes = dynamic_bytes,
                  .blocks_per_sm = {predicted.blocks_per_sm, runner.api_blocks_per_sm(), {}},
                  .occupancy = predicted.fraction(),
                  .recommended = block == recommended};
    if (runner.launchable()) {
      row.launch->blocks_per_sm.observed = runner.observed_blocks_per_sm();
      row.measurement = measure(runner, result);
    }
  }
  return {form.name, form.role, kernel, std::move(rows)};
}

std::vector<Form> chosen_forms(std::vector<Form> forms, const std::vector<std::string>& wanted) {
  std::vector<std::string> names(forms.size());
  std::ranges::transform(forms, names.begin(), &Form::name);
  for (const std::string& name : wanted) {
    if (std::ranges::count(names, name) == 0) {
      throw InputError(fmt::format("--form: at this size the forms are {}, not '{}'",
                                   text::list(names, "and"), name));
    }
  }
  std::erase_if(forms, [&](const Form& form) {
    return !wanted.empty() && std::ranges::count(wanted, form.name) == 0;
  });
  return forms;
}

std::vector<Note> build_notes() {
  if (kernels_have_device_debug()) {
    return {{NoteCode::debug_build, Severity::warning,
             "These kernels were compiled with -G, which turns optimisation off, so their times "
             "say little. Build without -G"}};
  }
#ifdef NDEBUG
  return {};
#else
  return {{NoteCode::debug_build, Severity::warning,
           "This is a debug build of smfit. Use a release build for times that you will quote"}};
#endif
}

}  // namespace

Result run(const Device& device, const Plan& plan,
           const std::function<void(std::string_view)>& progress) {
  const std::int64_t cache_bytes = gpu::device_attribute(cudaDevAttrL2CacheSize);
  // First, while all the memory is free for a buffer much larger than L2.
  progress("measuring the ceilings");
  std::map<Unit, double> ceilings;
  for (const Unit unit : {Unit::bytes, Unit::pairs, Unit::lookups}) {
    ceilings[unit] = measure_ceiling_per_second(unit);
  }
  Result all{device, {}, build_notes()};
  for (const workloads::Case& sizes : plan.cases) {
    CaseResult& result = all.cases.emplace_back(CaseResult{.sizes = sizes});
    const std::string step =
        fmt::format("[{}/{}] {}: ", all.cases.size(), plan.cases.size(), title_of(sizes));
    try {
      progress(step + "the CPU reference");
      const Workload workload = workloads::make_workload(sizes, cache_bytes);
      const workloads::Metric& metric = workload.metric;
      result.metric = metric;
      result.ceiling_per_second = ceilings.at(metric.unit);
      result.cached = metric.unit == Unit::bytes &&
                      metric.amount * metric.buffer_copies < 2 * static_cast<double>(cache_bytes);
      for (const Form& form : chosen_forms(workload.forms, plan.forms)) {
        progress(step + form.name);
        try {
          result.forms.push_back(run_form(device, workload, form, result));
        } catch (const GpuError& error) {
          // CUB is built for few architectures, and an older driver cannot compile its PTX.
          if (form.role != workloads::Role::baseline || cudaDeviceSynchronize() != cudaSuccess) {
            throw;
          }
          static_cast<void>(cudaGetLastError());
          all.notes.push_back(
              {NoteCode::needs_newer_cuda, Severity::warning,
               fmt::format("The {} baseline was left out: {}", form.name, error.what())});
        }
      }
    } catch (const workloads::DoesNotFit& error) {
      result = {.sizes = sizes, .refusal = error.what()};
    }
  }
  return all;
}

}  // namespace smfit::bench

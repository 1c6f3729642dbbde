#include "probes/measure.hpp"

#include <fmt/format.h>

#include "gpu/runtime.hpp"
#include "probes/plan.hpp"
#include "probes/probe_runner.hpp"
#include "support/text.hpp"
#include "workloads/validation_runs.hpp"

namespace smfit::validate {
namespace {

void count_blocks(const ProbeRunner& runner, Trial& trial) {
  trial.api_answer = runner.api_blocks_per_sm();
  trial.launch_error = runner.try_launch();
  if (trial.launch_error == cudaSuccess) {
    trial.blocks_on_fullest_sm = runner.count_resident_blocks().blocks_on_fullest_sm;
  }
}

void count_clusters(const ProbeRunner& runner, Trial& trial) {
  trial.launch_error = runner.try_launch();
  if (trial.launch_error == cudaSuccess) {
    trial.api_answer = runner.api_clusters();
    const gpu::Residency residency = runner.count_resident_blocks();
    trial.blocks_on_fullest_sm = residency.blocks_on_fullest_sm;
    trial.resident_blocks = residency.total_blocks;
  }
}

}  // namespace

Capture measure_capture(const Device& device,
                        const std::function<void(std::string_view)>& progress) {
  Capture capture{device};
  detail::check_cuda(cudaRuntimeGetVersion(&capture.runtime_version), "cudaRuntimeGetVersion");
  detail::check_cuda(cudaDriverGetVersion(&capture.driver_version), "cudaDriverGetVersion");
  const auto step = [&](std::string_view what, const std::function<void()>& body) {
    if (!run_step(capture, what, body)) {
      static_cast<void>(cudaDeviceReset());  // a kernel's fault would fail every later call
      static_cast<void>(cudaGetLastError());
    }
  };
  step("Finding the GPC layout",
       [&] { capture.device.gpc_sm_counts = measure_gpc_layout(device); });

  using Kernels = std::vector<Kernel>;
  const auto run = [&](std::string_view what, std::vector<Trial>& trials, const auto& plan_for,
                       void (*measure)(const ProbeRunner&, Trial&)) {
    step(what, [&] {
      constexpr std::size_t trials_between_reports = 1000;
      ProbeRunner runner(device);
      const std::vector<Query> plan = plan_for(runner.kernels());
      for (const Query& query : plan) {
        if (trials.size() % trials_between_reports == 0) {
          progress(fmt::format("{}: {} of {}", what, text::number(std::ssize(trials)),
                               text::number(std::ssize(plan))));
        }
        runner.prepare(query);
        Trial trial{query};
        measure(runner, trial);
        trials.push_back(trial);
      }
    });
  };
  const Architecture& arch = device.architecture;
  run(
      "Counting resident blocks", capture.occupancy,
      [&](const Kernels& kernels) { return occupancy_plan(arch, kernels); }, count_blocks);
  run(
      "Launching at each limit", capture.launches,
      [&](const Kernels& kernels) {
        const bool has_watchdog = gpu::device_attribute(cudaDevAttrKernelExecTimeout) != 0;
        return launch_plan(capture.device, kernels, has_watchdog);
      },
      [](const ProbeRunner& runner, Trial& trial) { trial.launch_error = runner.try_launch(); });
  run(
      "Counting resident clusters", capture.clusters,
      [&](const Kernels& kernels) { return cluster_plan(arch, kernels); }, count_clusters);
  run("Asking for the best block", capture.best_blocks, best_block_plan,
      [](const ProbeRunner& runner, Trial& trial) { trial.api_answer = runner.api_best_block(); });
  for (const workloads::ValidatedForm& form : workloads::validated_forms(*device.sm_count)) {
    progress(form.name());
    step(form.name(), [&] { add_runs(form, capture.workloads); });
  }
  return capture;
}

}  // namespace smfit::validate

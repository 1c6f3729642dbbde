#include "builds/assessment.hpp"

#include <algorithm>
#include <tuple>

#include <fmt/format.h>

#include "builds/profiled.hpp"
#include "devices/records.hpp"
#include "kernels/compiled.hpp"
#include "model/advice.hpp"
#include "model/notes.hpp"
#include "model/repair.hpp"
#include "model/rules.hpp"
#include "support/text.hpp"

namespace smfit {
namespace {

std::pair<Dim3, LaunchSource> own_block(const CompiledKernel& kernel, const Device* device) {
  if (kernel.required_block) {
    return {*kernel.required_block, kernel.triton ? LaunchSource::triton : LaunchSource::required};
  }
  int threads = kernel.max_threads_per_block.value_or(assumed_block_threads);
  if (device != nullptr &&
      occupancy(device->architecture, to_kernel(kernel), threads).blocks_per_sm == 0) {
    // A bound only forbids larger blocks, so one that cannot be reached is no fault.
    const int largest = largest_block(device->architecture, to_kernel(kernel));
    threads = largest > 0 ? std::min(threads, largest) : threads;
  }
  return {Dim3{std::max(threads, 1)},
          kernel.max_threads_per_block ? LaunchSource::bound : LaunchSource::assumed};
}

template <typename Value>
void override_with(const std::optional<Value>& budget, const std::optional<Value>& option,
                   Value& value, LaunchSource& source) {
  if (budget || option) {
    value = budget ? *budget : *option;
    source = budget ? LaunchSource::budget : LaunchSource::option;
  }
}

Problem failed_build_problem(const CompiledKernel& kernel) {
  return {
      ProblemCode::static_shared_memory,
      fmt::format(
          "The build failed: the kernel has {} of static shared memory, and the compiler allows {}",
          text::bytes(kernel.static_shared_bytes), text::bytes(*kernel.exceeded_shared_bytes)),
      fmt::format("Shrink its arrays by {}. Or, from compute capability 7.0, declare them extern "
                  "__shared__, call {} and launch with that much dynamic shared memory",
                  text::bytes(kernel.static_shared_bytes - *kernel.exceeded_shared_bytes),
                  opt_in_call(kernel.static_shared_bytes))};
}

/// analyze() also searches for fixes and cliffs, which few of 40,000 kernels need.
Report quick_report(const Device& device, const Query& query) {
  if (is_triton(query.kernel) || query.launch.grid || !find_problems(device, query).empty()) {
    return analyze(device, query);
  }
  Report report;
  report.occupancy = block_occupancy(device.architecture, query);
  add_residency_notes(device.architecture, query, report.occupancy, report.notes);
  if (query.kernel.virtual_resources > 0) {
    add_assumptions(device, query, report.notes);
  }
  return report;
}

}  // namespace

std::string_view name(LaunchSource source) {
  switch (source) {
    case LaunchSource::assumed: return "assumed";
    case LaunchSource::bound: return "bound";
    case LaunchSource::required: return "required";
    case LaunchSource::triton: return "triton";
    case LaunchSource::option: return "option";
    case LaunchSource::budget: return "budget";
    case LaunchSource::profile: return "profile";
  }
  return {};
}

bool is_worse(const AssessedKernel& a, const AssessedKernel& b) {
  const auto health = [](const AssessedKernel& assessed) {
    const CompiledKernel& kernel = assessed.kernel;
    return std::tuple(
        assessed.fit.launchable(), !assessed.fit.occupancy,
        assessed.fit.occupancy.value_or(Occupancy{}).fraction(), kernel.spills != true,
        -kernel.spill_store_bytes.value_or(0), -kernel.registers_per_thread,
        -detail::capped_sum(kernel.static_shared_bytes, assessed.fit.dynamic_shared_bytes),
        -kernel.stack_bytes.value_or(0), -kernel.barriers.value_or(0), volume(assessed.fit.block));
  };
  return health(a) < health(b);
}

Assessor::Assessor(DeviceDatabase database, std::vector<Device> gpus, LaunchChoice options)
    : devices_(std::make_shared<Devices>(Devices{std::move(database), std::move(gpus)})),
      options_(options) {}

std::shared_ptr<const Device> Assessor::device_for(const CompiledKernel& kernel,
                                                   std::optional<std::size_t> gpu_index) const {
  if (gpu_index) {
    const Device& named = gpus().at(*gpu_index);
    return kernel.profile ? std::make_shared<Device>(with_profiled_sms(named, *kernel.profile))
                          : std::shared_ptr<const Device>(devices_, &named);
  }
  if (const auto gpu =
          kernel.profile ? profiled_gpu(*kernel.profile, devices_->database) : std::nullopt) {
    return std::make_shared<Device>(*gpu);
  }
  const Device* own = kernel.target ? find_architecture(devices_->database.architectures(),
                                                        kernel.target->compute_capability)
                                    : nullptr;
  return {devices_, own};
}

Assessment Assessor::assess(const CompiledKernel& kernel, std::optional<std::size_t> gpu_index,
                            const LaunchChoice& budget) const {
  Assessment fit;
  fit.device = device_for(kernel, gpu_index);
  Query query{to_kernel(kernel), {}, {}};
  add_build_notes(query.kernel, fit.notes);
  Launch& launch = query.launch;
  if (has_profiled_shape(kernel)) {
    launch = launch_of(kernel, fit.device ? &fit.device->architecture : nullptr);
    fit.block_source = LaunchSource::profile;
    fit.dynamic_shared_source = kernel.profile->detail == ProfileDetail::resources
                                    ? LaunchSource::profile
                                    : LaunchSource::assumed;
  } else {
    std::tie(launch.block, fit.block_source) = own_block(kernel, fit.device.get());
    if (kernel.triton) {
      launch.dynamic_shared = {kernel.triton->dynamic_shared_bytes};
      fit.dynamic_shared_source = LaunchSource::triton;
    }
    launch.cluster = kernel.required_cluster;
    launch.non_portable_cluster = true;  // an attribute that the host code sets
  }
  override_with(budget.block, options_.block, launch.block, fit.block_source);
  override_with(budget.dynamic_shared, options_.dynamic_shared, launch.dynamic_shared,
                fit.dynamic_shared_source);
  const bool is_as_profiled = fit.block_source == LaunchSource::profile && !budget.dynamic_shared &&
                              !options_.dynamic_shared;
  launch.grid = is_as_profiled ? launch.grid : std::nullopt;
  if (kernel.exceeded_shared_bytes) {
    fit.problems = {failed_build_problem(kernel)};
  }
  fit.block = launch.block;
  fit.dynamic_shared_bytes = total_bytes(launch.dynamic_shared, volume(launch.block));
  if (fit.device == nullptr || kernel.resources_unknown) {
    if (fit.launchable()) {
      fit.notes.push_back(no_occupancy_note(kernel));
    }
    return fit;
  }

  add_compatibility_note(kernel, fit.device->architecture, fit.notes);
  Report report = quick_report(*fit.device, query);
  fit.occupancy = report.occupancy;
  if (is_as_profiled) {
    add_profile_notes(*kernel.profile, *fit.device, query, report, fit.notes);
  }
  if (!report.problems.empty()) {
    fit.problems = std::move(report.problems);
  }
  for (Note& note : report.notes) {
    if (note.code == NoteCode::tensor_memory || note.code == NoteCode::tuning_hint ||
        (note.code == NoteCode::residency_unmeasured && note.severity == Severity::warning)) {
      fit.notes.push_back(std::move(note));
    }
  }
  if (fit.dynamic_shared_source == LaunchSource::assumed) {
    fit.notes.push_back(no_dynamic_shared_note());
  }
  return fit;
}

}  // namespace smfit

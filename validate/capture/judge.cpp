#include "capture/judge.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "devices/attributes.hpp"
#include "devices/fields.hpp"
#include "model/clusters.hpp"
#include "model/rules.hpp"

namespace smfit::validate {
namespace {

/// Whether smfit's model of the hardware, beyond the API, was measured on the architecture.
bool is_measured(const Architecture& arch) {
  return arch.shared_sizing == SharedSizing::measured_carveout;
}

/// Whether the API's count of blocks for this kernel rests on a fact that the record assumes.
bool count_is_assumed(const Device& record, const Kernel& kernel) {
  constexpr std::array<std::string_view, 9> deciding_keys{
      "max_registers_per_thread",   "register_allocation_unit",     "register_partitions",
      "launch_check_warp_multiple", "shared_allocation_unit_bytes", "shared_sizes_kib",
      "shared_bytes_per_sm",        "max_shared_bytes_per_block",   "registers_per_sm"};
  return std::ranges::any_of(record.assumed, [&](const std::string& key) {
    return std::ranges::count(deciding_keys, key) > 0 ||
           (key == "barriers_per_sm" && kernel.barriers > 1);
  });
}

/// Likewise for what the hardware does with the launch, where more is assumed.
bool behaviour_is_assumed(const Device& record, const Query& query) {
  const Kernel& kernel = query.kernel;
  const bool has_preference = kernel.carveout_percent != default_carveout ||
                              kernel.cache_preference != CachePreference::none;
  return count_is_assumed(record, kernel) ||
         (!is_measured(record.architecture) &&
          (has_preference || query.launch.cluster ||
           (kernel.barriers > 1 && record.architecture.barriers_per_sm == 0)));
}

void add_finding(Check& check, bool was_assumed, Mismatch found) {
  (was_assumed ? check.learned : check.mismatches).push_back(std::move(found));
}

void expect_api_answer(Check& check, const Device& device, std::int64_t predicted,
                       std::int64_t found, std::string_view what, const Query& query) {
  ++check.cases;
  if (predicted != found) {
    add_finding(check, count_is_assumed(device, query.kernel),
                {fmt::format("predicted {}, but {} {}", predicted, what, found), query});
  }
}

void check_residency(Check& check, const Device& device, int predicted, const Trial& trial) {
  const std::int64_t found = trial.blocks_on_fullest_sm;
  ++(predicted == unknown_count ? check.unpredicted : check.cases);
  if (predicted == unknown_count && found != trial.api_answer) {
    check.learned.push_back(
        {fmt::format("the API says {}, and the fullest SM held {}", trial.api_answer, found),
         trial.query});
  } else if (predicted != unknown_count && predicted != found) {
    add_finding(
        check, behaviour_is_assumed(device, trial.query),
        {fmt::format("predicted {}, but the fullest SM held {}", predicted, found), trial.query});
  }
}

Check check_attributes(const Device& detected, const Device& record) {
  Check check{attributes_check, "record against the device's attributes"};
  const auto compare = [&](std::string_view key, const FieldValue& recorded,
                           const FieldValue& reported) {
    ++check.cases;
    if (recorded != reported) {
      // GPUs of one name differ in their SMs.
      add_finding(check, key == "sm_count" || std::ranges::count(record.assumed, key) > 0,
                  {fmt::format("{} is {} in the record, but the device reports {}", key,
                               smfit::to_toml(recorded), smfit::to_toml(reported))});
    }
  };
  compare("sm_count", record.sm_count.value(), detected.sm_count.value());
  const std::vector<Field> recorded = fields_of(record.architecture);
  const std::vector<Field> reported = fields_of(detected.architecture);
  for (std::size_t index = 0; index < recorded.size(); ++index) {
    if (std::ranges::count(reported_keys(), recorded[index].key) > 0) {
      compare(recorded[index].key, recorded[index].value, reported[index].value);
    }
  }
  return check;
}

/// The values of cudaError_t, which the runtime's ABI fixes.
std::int64_t code_of(CudaError error) {
  switch (error) {
    case CudaError::invalid_value: return 1;
    case CudaError::invalid_configuration: return 9;
    case CudaError::no_kernel_image: return 209;
    case CudaError::launch_out_of_resources: return 701;
    case CudaError::cooperative_launch_too_large: return 720;
    case CudaError::not_supported: return 801;
    case CudaError::invalid_cluster_size: return 912;
  }
  return -1;
}

void check_launch(Check& check, const Device& device, const Trial& trial) {
  ++check.cases;
  const std::vector<Problem> problems = find_problems(device, trial.query);
  const bool error_is_named = std::ranges::any_of(problems, [&](const Problem& problem) {
    return std::ranges::count(problem.cuda_errors, trial.launch_error, code_of) > 0;
  });
  if (trial.launch_error == 0 ? !problems.empty() : !error_is_named) {
    // Which error a refusal gives is not documented.
    const bool only_error_differs = trial.launch_error != 0 && !problems.empty();
    add_finding(check,
                behaviour_is_assumed(device, trial.query) ||
                    (only_error_differs && !is_measured(device.architecture)),
                {fmt::format("predicted {}, but the launch {}",
                             problems.empty() ? "a launch" : name(problems.front().code),
                             trial.launch_error == 0
                                 ? "ran"
                                 : fmt::format("gave CUDA error {}", trial.launch_error)),
                 trial.query});
  }
}

Check check_clusters(const Device& device, const std::vector<Trial>& trials) {
  Check check{"clusters", "clusters against the API and real residency"};
  const bool is_exact = device.architecture.max_clustered_blocks_per_sm > 0;
  for (const Trial& trial : trials) {
    const Report report = analyze(device, trial.query);
    const std::int64_t clusters = report.max_active_clusters.value_or(0);
    // Under a carveout more can be resident than the API counts.
    const int fullest = report.occupancy.resident_blocks_per_sm;
    const std::int64_t blocks =
        blocks_per_wave(device,
                        fullest == unknown_count ? device.architecture.max_blocks_per_sm : fullest,
                        trial.query.launch.cluster)
            .value();
    if (trial.launch_error != 0) {
      check_launch(check, device, trial);
      continue;
    }
    ++check.cases;
    const bool agrees = is_exact
                            ? trial.api_answer == clusters && trial.resident_blocks == blocks &&
                                  trial.blocks_on_fullest_sm == fullest
                            : trial.api_answer <= clusters && trial.resident_blocks <= blocks;
    if (!agrees) {
      // However clusters are packed, the API cannot count more blocks than it does without them.
      const bool is_possible = trial.api_answer * volume(*trial.query.launch.cluster) <=
                               std::int64_t{report.occupancy.blocks_per_sm} * *device.sm_count;
      add_finding(
          check,
          count_is_assumed(device, trial.query.kernel) ||
              (is_possible && behaviour_is_assumed(device, trial.query)),
          {fmt::format("predicted {}{} clusters ({} blocks), but the API says {}, and {} blocks "
                       "were resident, {} on the fullest SM",
                       is_exact ? "" : "at most ", clusters, blocks, trial.api_answer,
                       trial.resident_blocks, trial.blocks_on_fullest_sm),
           trial.query});
    }
  }
  return check;
}

Check check_workloads(const Device& device, const std::vector<WorkloadRun>& runs,
                      std::vector<int>& predictions) {
  Check check{"workloads", "real kernels: blocks per SM and results"};
  for (const WorkloadRun& run : runs) {
    const Query query{run.kernel, {{run.threads_per_block}, {}, {run.dynamic_shared_bytes}}};
    const Occupancy predicted = block_occupancy(device.architecture, query);
    predictions.push_back(predicted.blocks_per_sm);
    ++check.cases;
    if (predicted.blocks_per_sm != run.api_blocks_per_sm ||
        predicted.resident_blocks_per_sm != run.observed_blocks_per_sm) {
      add_finding(
          check,
          predicted.blocks_per_sm != run.api_blocks_per_sm ? count_is_assumed(device, run.kernel)
                                                           : behaviour_is_assumed(device, query),
          {fmt::format("{}: predicted {}, but the API says {} and the fullest SM held {}", run.name,
                       predicted.blocks_per_sm, run.api_blocks_per_sm, run.observed_blocks_per_sm),
           query});
    }
    if (!(run.relative_error <= run.tolerance)) {
      check.mismatches.push_back(
          {fmt::format("{} with {} threads is off by {:.2g}, above the tolerance of {:.2g}",
                       run.name, run.threads_per_block, run.relative_error, run.tolerance)});
    }
  }
  return check;
}

}  // namespace

bool Judgement::passed() const {
  return failed_steps.empty() &&
         std::ranges::all_of(checks, [](const Check& check) { return check.mismatches.empty(); });
}

Judgement judge(const Capture& capture, const Device& record) {
  // Where the record is only typical or assumed, the model is held to this card's own figures.
  Device device = with_sm_count(record, *capture.device.sm_count);
  for (const std::string_view key : reported_keys()) {
    if (std::erase(device.assumed, key) > 0) {
      copy_field(key, capture.device.architecture, device.architecture);
    }
  }
  device.gpc_sm_counts = capture.device.gpc_sm_counts;
  const Architecture& arch = device.architecture;

  Judgement judgement{.failed_steps = capture.failed_steps};
  Check api{"occupancy_api", "blocks per SM against the occupancy API"};
  Check residency{"residency", "blocks per SM against blocks really resident"};
  Check launches{"launches", "launch verdicts and errors"};
  for (const Trial& trial : capture.occupancy) {
    const Occupancy predicted = block_occupancy(arch, trial.query);
    // The API ignores a launch bound, and counts blocks that the launch then refuses.
    Query unbounded = trial.query;
    unbounded.kernel.max_threads_per_block = 0;
    expect_api_answer(api, device, block_occupancy(arch, unbounded).blocks_per_sm, trial.api_answer,
                      "the API says", unbounded);
    check_residency(residency, device, predicted.resident_blocks_per_sm, trial);
    check_launch(launches, device, trial);
    if (const std::vector<Resource> limiters = limited_by(predicted.limits); limiters.size() == 1) {
      ++judgement.sole_limit_counts[limiters.front()];
    }
    judgement.departures_from_api +=
        trial.launch_error == 0 && trial.api_answer != trial.blocks_on_fullest_sm ? 1 : 0;
  }
  for (const Trial& trial : capture.launches) {
    check_launch(launches, device, trial);
  }
  Check best_block{"best_block", "block size against the API's choice"};
  for (const Trial& trial : capture.best_blocks) {
    Query query = trial.query;
    const int predicted = max_occupancy_block(arch, query.kernel, query.launch.dynamic_shared);
    query.launch.block = {std::max<std::int64_t>(trial.api_answer, 1)};
    expect_api_answer(best_block, device, predicted, trial.api_answer, "the API chooses a block of",
                      query);
  }
  judgement.checks = {check_attributes(capture.device, record),
                      api,
                      residency,
                      launches,
                      check_clusters(device, capture.clusters),
                      best_block,
                      check_workloads(device, capture.workloads, judgement.workload_predictions)};
  return judgement;
}

}  // namespace smfit::validate

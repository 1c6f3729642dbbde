#include "model/report.hpp"

#include <algorithm>

#include "model/cliffs.hpp"
#include "model/clusters.hpp"
#include "model/geometry.hpp"
#include "model/notes.hpp"
#include "model/repair.hpp"
#include "model/rules.hpp"

namespace smfit {
namespace {

void add_cluster_figures(const Device& device, const Dim3& cluster, int blocks_per_sm,
                         Report& report) {
  const Architecture& arch = device.architecture;
  if (arch.max_cluster_blocks == 0) {
    return;
  }
  Occupancy& filled = report.occupancy;
  if (filled.blocks_per_sm > 0) {
    filled.resident_blocks_per_sm =
        arch.max_clustered_blocks_per_sm == 0
            ? unknown_count
            : clustered_blocks_per_sm(arch, filled.resident_blocks_per_sm);
  }
  if (device.sm_count) {
    const ClusterFit fit = fit_clusters(device, blocks_per_sm, volume(cluster));
    report.max_active_clusters = fit.clusters;
    report.sms_unused_by_clusters = fit.unused_sms;
  }
}

void add_grid_figures(const Device& device, const Query& query, const Dim3& grid, Report& report) {
  if (report.max_cooperative_grid > 0) {
    report.waves = real_volume(grid) / static_cast<double>(*report.max_cooperative_grid);
    const int usable_sms = *device.sm_count - report.sms_unused_by_clusters.value_or(0);
    report.sms_used = static_cast<int>(std::min<std::int64_t>(volume(grid), usable_sms));
  }
  if (query.work) {
    const Cover covered = cover(*query.work, report.block, grid);
    report.coverage = covered.reached_fraction;
    report.useful_thread_fraction = covered.useful_fraction;
  }
}

void add_fixes(const Device& device, const Query& query, Report& report) {
  const Query fixed = repair(device, query);
  for (Problem& problem : report.problems) {
    if (problem.fix.empty()) {
      problem.fix = describe_fix(problem.code, device.architecture, query, fixed);
    }
  }
  // A device file can describe a GPU on which no form of the kernel runs.
  if (find_problems(device, fixed).empty()) {
    report.fixed = fixed;
  }
}

}  // namespace

Report report_on(const Device& device, const Query& query) {
  const Launch& launch = query.launch;
  Report report;
  report.block = launch.block;
  report.grid = grid_of(query);
  report.dynamic_shared_bytes = total_bytes(launch.dynamic_shared, volume(launch.block));
  report.occupancy = block_occupancy(device.architecture, query);
  if (report.occupancy.blocks_per_sm > 0) {
    report.cliffs = find_cliffs(device.architecture, query, report.occupancy);
  }
  const bool can_be_placed = !launch.cluster || allows_cluster(query.kernel, *launch.cluster);
  const int placed_per_sm = can_be_placed ? report.occupancy.blocks_per_sm : 0;
  if (launch.cluster) {
    add_cluster_figures(device, *launch.cluster, placed_per_sm, report);
  }
  report.max_cooperative_grid = blocks_per_wave(device, placed_per_sm, launch.cluster);
  if (report.grid) {
    add_grid_figures(device, query, *report.grid, report);
  }
  report.problems = find_problems(device, query);
  if (!report.launchable()) {
    add_fixes(device, query, report);
  }
  report.notes = notes_on(device, query, report);
  if (report.fixed && report.grid && needs_loop(query, *report.fixed)) {
    report.notes.insert(report.notes.begin(),
                        {NoteCode::incomplete_coverage, Severity::warning,
                         "The fixed launch has too few threads for the work; the kernel must loop "
                         "over the rest"});
  }
  return report;
}

}  // namespace smfit

#include "model/notes.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "devices/names.hpp"
#include "model/advice.hpp"
#include "model/clusters.hpp"
#include "model/geometry.hpp"
#include "model/repair.hpp"
#include "model/rules.hpp"
#include "support/text.hpp"

namespace smfit {
namespace {

using Notes = std::vector<Note>;

// A launch that wastes more than this part of its threads or block slots gets a warning.
constexpr double tolerated_waste = 0.15;

void warn(Notes& notes, NoteCode code, std::string message) {
  notes.push_back({code, Severity::warning, std::move(message)});
}

void inform(Notes& notes, NoteCode code, std::string message) {
  notes.push_back({code, Severity::info, std::move(message)});
}

void add_kernel_assumptions(const Architecture& arch, const Kernel& kernel, Notes& notes) {
  if (kernel.registers_per_thread == 0) {
    inform(notes, NoteCode::registers_not_given,
           "No register count was given, so registers set no limit; nvcc -Xptxas -v prints it");
  }
  if (arch.register_allocation == RegisterAllocation::per_block) {
    inform(notes, NoteCode::parameters_in_shared_memory,
           "On 1.x, static shared memory must include the kernel's parameters and 16 bytes more: "
           "where ptxas prints A+16 bytes smem, give the sum");
  }
  const auto ignore_if = [&](bool ignored, std::string_view what) {
    if (ignored) {
      inform(notes, NoteCode::option_ignored,
             fmt::format("Compute capability {} has no {}, so that setting changes nothing",
                         text::capability(arch.compute_capability), what));
    }
  };
  ignore_if(kernel.carveout_percent != default_carveout &&
                arch.shared_sizing == SharedSizing::cache_preference,
            "carveout");
  ignore_if(kernel.cache_preference != CachePreference::none && arch.shared_sizes_kib.size == 1,
            "choice between L1 and shared memory");
  ignore_if(kernel.partitioned_caching != PartitionedCaching::off && !arch.partitioned_caching,
            "partitioned global caching");
  ignore_if(kernel.virtual_resources > 0 && arch.virtual_resources_per_sm == 0, "tensor memory");
  if (kernel.virtual_resources > 0 && arch.virtual_resources_per_sm > 0) {
    inform(notes, NoteCode::tensor_memory,
           "A kernel that allocates tensor memory counts as one block per SM. That is inferred "
           "from compiled code; more can be resident once a block gives up its allocation permit");
  }
}

/// What to change so that fewer threads lie outside the problem.
std::string_view grid_source(const Query& query) {
  if (query.launch.grid) {
    return "grid";
  }
  return query.work && query.work->tile ? "tile" : "block";
}

void add_waste_warnings(const Device& device, const Query& query, const Report& report,
                        Notes& notes) {
  // With code, the only other launch that is named is one that the checker has passed.
  const auto advice = [&](std::string_view change) {
    return query.code.analysis ? "" : fmt::format("; {}, if the kernel allows that", change);
  };
  const std::int64_t threads = volume(report.block);
  if (threads % warp_size != 0) {
    const std::int64_t warps = detail::divide_up(threads, warp_size);
    warn(notes, NoteCode::partial_warp,
         fmt::format("A block of {} takes {} and leaves {} idle{}", text::count(threads, "thread"),
                     text::count(warps, "warp"), text::count(warps * warp_size - threads, "lane"),
                     advice("use a multiple of 32")));
  }
  if (report.sms_used &&
      *report.sms_used < *device.sm_count - report.sms_unused_by_clusters.value_or(0)) {
    warn(notes, NoteCode::idle_sms,
         fmt::format("The grid has only {}, so {} of {} SMs stay idle{}",
                     text::count(volume(*report.grid), "block"),
                     *device.sm_count - *report.sms_used, *device.sm_count,
                     query.work && query.work->tile ? advice("use smaller tiles")
                     : threads > warp_size          ? advice("use more, smaller blocks")
                                                    : ""));
  }
  const double waves = report.waves.value_or(0);
  if (waves > 1 && waves / std::ceil(waves) < 1 - tolerated_waste) {
    warn(notes, NoteCode::large_tail,
         fmt::format("The last of {:.0f} waves is only {} full, so up to {} of the time is lost; "
                     "a grid-stride loop over {} has no tail",
                     std::ceil(waves), text::percent(waves - std::floor(waves)),
                     text::percent(1 - waves / std::ceil(waves)),
                     text::count(*report.max_cooperative_grid, "block")));
  }
  if (report.useful_thread_fraction.value_or(1) < 1 - tolerated_waste) {
    warn(notes, NoteCode::idle_threads,
         fmt::format("{} of the threads are idle, as they lie outside the problem{}",
                     text::percent(1 - *report.useful_thread_fraction),
                     advice(fmt::format("choose a {} that fits it better", grid_source(query)))));
  }
  if (query.work && report.grid && !query.code.analysis &&
      cover(*query.work, report.block, *report.grid).is_taken_as_flat) {
    inform(notes, NoteCode::taken_as_flat,
           fmt::format("The launch has one axis, so the problem is taken as one row of {}",
                       text::count(volume(query.work->size), "element")));
  }
  if (report.coverage.value_or(1) < 1) {
    warn(notes, NoteCode::incomplete_coverage,
         fmt::format("The grid reaches only {} of the problem; the kernel must loop over the rest",
                     text::percent(*report.coverage)));
  }
}

void add_cluster_notes(const Device& device, const Dim3& cluster, const Report& report,
                       Notes& notes) {
  if (!report.max_active_clusters) {
    return;
  }
  if (!report.sms_unused_by_clusters || device.architecture.max_clustered_blocks_per_sm == 0) {
    inform(notes, NoteCode::cluster_upper_bound,
           "The cluster count is only an upper bound: how this GPU packs clusters is not known. "
           "`smfit devices --detect` measures a card's GPC layout");
  } else if (needs_gpc_layout(volume(cluster))) {
    inform(notes, NoteCode::cluster_layout_typical,
           "The cluster count rests on a typical GPC layout; cards of one model may differ. "
           "`smfit devices --detect` measures a card's own");
  }
  if (report.sms_unused_by_clusters.value_or(0) > 0) {
    warn(notes, NoteCode::cluster_unused_sms,
         fmt::format("Clusters of {} leave {} of {} SMs unused", volume(cluster),
                     *report.sms_unused_by_clusters, *device.sm_count));
  }
}

void add_verdict_if_dynamic(const Architecture& arch, Query query, Notes& notes) {
  if (query.kernel.static_shared_bytes <= static_shared_limit(arch, query.kernel)) {
    return;
  }
  query.launch.dynamic_shared = {shared_bytes_of(query)};
  query.kernel.static_shared_bytes = 0;
  query.kernel.shared_opt_in = true;
  const Occupancy filled = block_occupancy(arch, query);
  inform(notes, NoteCode::static_as_dynamic,
         filled.blocks_per_sm == 0
             ? "As dynamic shared memory, the block still could not launch"
             : fmt::format("As dynamic shared memory it would launch, with {} per SM ({})",
                           text::count(filled.blocks_per_sm, "block"),
                           text::percent(filled.fraction())));
}

}  // namespace

void add_residency_notes(const Architecture& arch, const Query& query, const Occupancy& filled,
                         Notes& notes) {
  const int resident = filled.resident_blocks_per_sm;
  const char* cause = query.launch.cluster ? "In a cluster launch" : "With this preference";
  if (const int probable = detail::uncounted_barrier_limit(arch, query.kernel);
      probable < filled.blocks_per_sm) {
    warn(notes, NoteCode::residency_unmeasured,
         fmt::format("With {} barriers a block, an SM very probably holds only {}: Nsight Compute "
                     "gives it {} barriers, which the occupancy API ignores before 9.0. That was "
                     "not measured",
                     query.kernel.barriers, text::count(probable, "block"),
                     arch.uncounted_barriers_per_sm));
  } else if (resident == unknown_count) {
    inform(notes, NoteCode::residency_unmeasured,
           fmt::format("{} the hardware may hold another number of blocks than the occupancy API "
                       "says; that was not measured on this architecture",
                       cause));
  } else if (resident != filled.blocks_per_sm) {
    inform(notes, NoteCode::residency_differs,
           fmt::format("{} an SM really holds {}, though the occupancy API says {}", cause,
                       text::count(resident, "block"), filled.blocks_per_sm));
  }
}

void add_device_assumptions(const Device& device, Notes& notes) {
  if (!device.other_sm_counts.empty() && device.sm_count) {
    std::vector<std::string> others;
    others.reserve(device.other_sm_counts.size());
    for (const int count : device.other_sm_counts) {
      others.push_back(text::number(count));
    }
    inform(notes, NoteCode::sm_count_ambiguous,
           fmt::format("Took {}, but GPUs that report the name {} also come with {}",
                       text::count(*device.sm_count, "SM"),
                       device.reported_name.empty() ? short_name(device) : device.reported_name,
                       text::list(others, "or")));
  }
  if (!device.assumed.empty()) {
    inform(notes, NoteCode::assumed_device_facts,
           "Assumed for this device, not documented or measured: " +
               text::list(device.assumed, "and"));
  }
}

void add_assumptions(const Device& device, const Query& query, Notes& notes) {
  add_kernel_assumptions(device.architecture, query.kernel, notes);
  if (query.work && !is_flat(query.work->size) && !query.code.analysis) {
    inform(notes, NoteCode::contiguous_axis,
           fmt::format("x, with {}, is taken as the contiguous axis: a C array's last index",
                       text::count(query.work->size.x, "element")));
  }
  add_device_assumptions(device, notes);
}

void put_warnings_first(Notes& notes) {
  std::ranges::stable_partition(
      notes, [](const Note& note) { return note.severity == Severity::warning; });
}

void add_launch_duties(const Architecture& arch, const Query& query, Notes& notes) {
  const std::optional<Dim3> grid = grid_of(query);
  if (const Dim3 cluster = query.launch.cluster.value_or(Dim3{});
      query.kernel.grid_counts_clusters && cluster != Dim3{}) {
    warn(notes, NoteCode::grid_counts_clusters,
         fmt::format(
             "The kernel is declared __block_size__, so its launch counts clusters of {}, not "
             "blocks{}",
             text::dims(cluster),
             grid ? ": pass a grid of " + text::dims(grid_argument(query.kernel, *grid)) : ""));
  }
  if (is_triton(query.kernel)) {
    return;  // it opts in by itself
  }
  if (query.kernel.static_shared_bytes > arch.default_shared_bytes_per_block) {
    inform(notes, NoteCode::opt_in_assumed,
           fmt::format("Static shared memory above {} compiles only for an sm_XYa target. It then "
                       "needs no opt-in, as measured on 9.0",
                       text::bytes(arch.default_shared_bytes_per_block)));
  } else if (shared_bytes_of(query) > arch.default_shared_bytes_per_block) {
    inform(notes, NoteCode::opt_in_assumed,
           fmt::format("Shared memory above {} is assumed opted in: call {}",
                       text::bytes(arch.default_shared_bytes_per_block),
                       opt_in_call(shared_bytes_of(query) - query.kernel.static_shared_bytes)));
  }
}

Notes notes_on(const Device& device, const Query& query, const Report& report) {
  Notes notes;
  if (report.launchable()) {
    add_waste_warnings(device, query, report, notes);
    add_residency_notes(device.architecture, query, report.occupancy, notes);
    add_launch_duties(device.architecture, query, notes);
  }
  if (query.launch.cluster && report.max_active_clusters > 0) {
    add_cluster_notes(device, *query.launch.cluster, report, notes);
  }
  add_verdict_if_dynamic(device.architecture, query, notes);
  if (!device.sm_count && (report.grid || query.launch.cluster || query.launch.cooperative)) {
    inform(
        notes, NoteCode::sm_count_unknown,
        "This device has no SM count, so waves, clusters and the cooperative limit are not known; "
        "name a GPU or give the count");
  }
  add_assumptions(device, query, notes);
  put_warnings_first(notes);
  add_build_notes(query.kernel, notes);
  add_tuning_hint(query.kernel, report.cliffs.gain, notes);
  return notes;
}

}  // namespace smfit

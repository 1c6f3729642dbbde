#include "builds/profiled.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "devices/names.hpp"
#include "model/rules.hpp"
#include "support/text.hpp"

namespace smfit {
namespace {

void add_near_cliff(const Query& query, const Report& report, std::vector<Note>& notes) {
  constexpr int near_registers = 8;
  constexpr double near_shared_share = 0.9;
  const std::optional<Gain>& gain = report.cliffs.gain;
  const int registers = query.kernel.registers_per_thread;
  const std::int64_t bytes = shared_bytes_of(query);
  if (!gain || gain->futile ||
      registers - gain->registers_per_thread.value_or(registers) > near_registers ||
      static_cast<double>(gain->shared_bytes_per_block.value_or(bytes)) <
          near_shared_share * static_cast<double>(bytes)) {
    return;
  }
  std::vector<std::string> cuts;
  if (gain->registers_per_thread) {
    cuts.push_back(text::count(registers - *gain->registers_per_thread, "register") + " fewer");
  }
  if (gain->shared_bytes_per_block) {
    cuts.push_back(text::bytes(bytes - *gain->shared_bytes_per_block) + " less shared memory");
  }
  notes.push_back(
      {NoteCode::near_cliff, Severity::info,
       fmt::format("With {}, an SM would hold {} in place of {}{}", text::list(cuts, "and"),
                   text::count(gain->blocks_per_sm, "block"), report.occupancy.blocks_per_sm,
                   gain->registers_per_thread ? "; `smfit bounds` tells whether that pays" : "")});
}

std::string tuned_text(const TunedLaunch& best) {
  return fmt::format(
      "Tuning found a launch that is {}: block {}, grid {}{}{}",
      best.speedup ? fmt::format("{:.2f} times as fast", *best.speedup) : "faster",
      text::dims(best.block), text::dims(best.grid),
      best.dynamic_shared_bytes > 0
          ? ", " + text::bytes(best.dynamic_shared_bytes) + " of dynamic shared memory"
          : "",
      best.min_blocks
          ? fmt::format(", with __launch_bounds__({}, {})", volume(best.block), *best.min_blocks)
          : "");
}

void add_disagreement(const ProfiledLaunch& launch, const Architecture& arch, const Query& query,
                      const Occupancy& filled, std::vector<Note>& notes) {
  constexpr double rounding = 0.006;  // PyTorch gives whole percents
  if (!launch.occupancy || std::abs(*launch.occupancy - filled.fraction()) < rounding ||
      launch.compute_capability.value_or(arch.compute_capability) != arch.compute_capability) {
    return;
  }
  const std::int64_t wanted_bytes =
      filled.blocks_per_sm * (shared_bytes_of(query) + arch.reserved_shared_bytes_per_block);
  notes.push_back(
      {NoteCode::profiler_disagrees, Severity::warning,
       fmt::format(
           "The profiler gives an occupancy of {}, and smfit {}. {}",
           text::percent(*launch.occupancy), text::percent(filled.fraction()),
           launch.sm_shared_bytes.value_or(wanted_bytes) < wanted_bytes
               ? fmt::format(
                     "The SM had only {} of shared memory, as under a carveout or cache preference",
                     text::bytes(*launch.sm_shared_bytes))
               : "A profile shows neither barriers nor a carveout, and the binary shows the "
                 "first")});
}

}  // namespace

Device with_profiled_sms(Device gpu, const ProfiledLaunch& launch) {
  const ComputeCapability own = gpu.architecture.compute_capability;
  return !gpu.sm_count && launch.sm_count && launch.compute_capability.value_or(own) == own
             ? with_sm_count(std::move(gpu), *launch.sm_count)
             : gpu;
}

std::optional<Device> profiled_gpu(const ProfiledLaunch& launch, const DeviceDatabase& database) {
  std::optional<Device> gpu = database.find(launch.gpu_name);
  if (launch.compute_capability &&
      (!gpu || gpu->architecture.compute_capability != launch.compute_capability)) {
    gpu = database.find(text::capability(*launch.compute_capability));
  }
  return gpu && launch.sm_count ? with_sm_count(*gpu, *launch.sm_count) : gpu;
}

void add_other_gpu_note(const ProfiledLaunch& launch, const Device& device,
                        std::vector<Note>& notes) {
  const std::optional<Device> own = profiled_gpu(launch, DeviceDatabase());
  const std::optional<int> sms = own ? own->sm_count : launch.sm_count;
  if ((own && own->architecture.compute_capability != device.architecture.compute_capability) ||
      (sms && sms != device.sm_count)) {
    notes.push_back({NoteCode::profiled_launch, Severity::warning,
                     fmt::format("It ran on {}, and is judged on {}",
                                 own ? title_of(*own) : "a GPU with " + text::count(*sms, "SM"),
                                 title_of(device))});
  }
}

Launch launch_of(const CompiledKernel& profiled, const Architecture* arch) {
  const ProfiledLaunch& seen = profiled.profile.value();
  Launch launch{seen.block,
                seen.grid,
                {seen.dynamic_shared_bytes},
                seen.cluster ? seen.cluster : profiled.required_cluster,
                seen.cooperative,
                true};
  // A profiler states only the cluster's size, so it is laid along the grid wherever that divides.
  if (std::int64_t left = seen.cluster_blocks; left > 0 && !launch.cluster) {
    const std::int64_t x = std::gcd(left, seen.grid.x);
    const std::int64_t y = std::gcd(left /= x, seen.grid.y);
    launch.cluster = Dim3{x, y, left / y};
  }
  if (arch != nullptr) {
    const std::int64_t excess_bytes =
        profiled.static_shared_bytes + seen.dynamic_shared_bytes - arch->max_shared_bytes_per_block;
    launch.dynamic_shared.bytes -= std::clamp<std::int64_t>(
        excess_bytes, 0, std::min(2 * seen.rounding_bytes, seen.dynamic_shared_bytes));
  }
  return launch;
}

void add_profile_notes(const ProfiledLaunch& launch, const Device& device, const Query& query,
                       const Report& report, std::vector<Note>& notes) {
  if (launch.best) {
    notes.push_back({NoteCode::faster_block, Severity::info, tuned_text(*launch.best)});
  }
  for (const std::string& message : launch.tuning_notes) {
    notes.push_back({NoteCode::profiled_launch, Severity::info, message});
  }
  std::ranges::copy_if(report.notes, std::back_inserter(notes), is_worth_fixing);
  add_near_cliff(query, report, notes);
  add_disagreement(launch, device.architecture, query, report.occupancy, notes);
  if (launch.rounding_bytes >= device.architecture.shared_allocation_unit_bytes) {
    notes.push_back({NoteCode::shared_memory_rounded, Severity::info,
                     "The profile rounds shared memory to about a kilobyte, so an SM may hold "
                     "another number of blocks"});
  }
}

bool is_worth_fixing(const Note& note) {
  return note.code == NoteCode::idle_sms || note.code == NoteCode::large_tail ||
         note.code == NoteCode::near_cliff || note.code == NoteCode::faster_block;
}

}  // namespace smfit

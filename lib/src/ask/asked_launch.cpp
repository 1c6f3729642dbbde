#include "ask/asked_launch.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "model/geometry.hpp"
#include "model/input_checks.hpp"
#include "model/rules.hpp"
#include "summary/analysis.hpp"
#include "support/text.hpp"

namespace smfit {

std::optional<Work> work_of(const LaunchOptions& launch) {
  if (launch.items_per_thread && launch.tile) {
    throw InputError(
        "--items-per-thread and --tile both say what a block covers; give one of them");
  }
  if (launch.threads_per_item && (!launch.problem || launch.items_per_thread || launch.tile)) {
    throw InputError(
        "--threads-per-item needs --problem, and goes with neither --items-per-thread nor --tile");
  }
  if (launch.problem) {
    return Work{*launch.problem, launch.items_per_thread.value_or(Dim3{}), launch.tile,
                launch.threads_per_item.value_or(1)};
  }
  if (launch.items_per_thread || launch.tile) {
    throw InputError(
        fmt::format("{} needs --problem", launch.tile ? "--tile" : "--items-per-thread"));
  }
  return std::nullopt;
}

std::optional<Dim3> block_for(const std::optional<Dim3>& given, const KernelSource& source) {
  const Kernel& kernel = source.kernel;
  if (!given && source.profiled) {
    return source.profiled->block;
  }
  if (given || required_block(kernel)) {
    return given ? given : required_block(kernel);
  }
  const int bound = kernel.max_threads_per_block;
  return bound > 0 ? std::optional(Dim3{bound}) : std::nullopt;
}

Query query_for(const LaunchOptions& launch, const KernelSource& source, const KernelCode& code) {
  const std::optional<Dim3> block = block_for(launch.block, source);
  if (!block) {
    throw InputError("--block is needed, such as --block 256; `smfit recommend` chooses one");
  }
  Query query{source.kernel,
              {*block, launch.grid, source.dynamic_shared, launch.cluster, launch.cooperative,
               launch.non_portable_cluster},
              work_of(launch),
              code};
  if (const std::optional<Launch>& real = source.profiled; real && real->block == *block) {
    query.launch.grid = launch.grid || launch.problem ? launch.grid : real->grid;
    query.launch.cooperative |= real->cooperative;
    query.launch.cluster = launch.cluster ? launch.cluster : real->cluster;
    query.launch.non_portable_cluster |= !launch.cluster && real->cluster;
  }
  return checked(source.device, query);
}

std::optional<Launch> old_launch_for(const OldLaunchOptions& old, const KernelSource& source,
                                     const Launch& like) {
  if (!old.block && !source.profiled) {
    if (old.is_given()) {
      throw InputError("--old-grid and --old-dyn-smem need --old-block");
    }
    return std::nullopt;
  }
  const bool is_profiled =
      source.profiled && old.block.value_or(source.profiled->block) == source.profiled->block;
  Launch launch = is_profiled ? *source.profiled : like;
  launch.block = old.block.value_or(launch.block);
  launch.grid = old.grid || !is_profiled ? old.grid : launch.grid;
  launch.dynamic_shared =
      old.dynamic_shared_bytes ? DynamicShared{*old.dynamic_shared_bytes} : launch.dynamic_shared;
  return launch;
}

void add_thousands_note(const Device& device, Query query, const KernelOptions& options,
                        std::vector<Note>& notes) {
  const auto fits = [&] { return block_occupancy(device.architecture, query).blocks_per_sm > 0; };
  if (fits()) {
    return;
  }
  std::int64_t& static_bytes = query.kernel.static_shared_bytes;
  std::int64_t& dynamic_bytes = query.launch.dynamic_shared.bytes;

  static_bytes = options.static_bytes_in_thousands.value_or(static_bytes);
  dynamic_bytes = options.dynamic_bytes_in_thousands.value_or(dynamic_bytes);
  if (fits()) {
    notes.insert(notes.begin(), {NoteCode::fits_as_thousands, Severity::warning,
                                 fmt::format("K is 1,024 here. If yours is 1,000, as Nsight's is, "
                                             "the {} bytes of shared memory fit: write Kbyte",
                                             text::number(shared_bytes_of(query)))});
  }
}

void add_source_notes(const KernelSource& source, std::vector<Note>& notes) {
  notes.insert(std::ranges::find(notes, NoteCode::tuning_hint, &Note::code), source.notes.begin(),
               source.notes.end());
}

void drop_settled_assumptions(const KernelCode& code, bool was_sized, std::vector<Note>& notes) {
  if (code.analysis && (was_sized || !code.analysis->program.has_dynamic_shared())) {
    std::erase_if(notes,
                  [](const Note& note) { return note.code == NoteCode::dynamic_shared_assumed; });
  }
}

}  // namespace smfit

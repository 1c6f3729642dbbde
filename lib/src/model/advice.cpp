#include "model/advice.hpp"

#include <fmt/format.h>

#include "support/text.hpp"

namespace smfit {
namespace {

constexpr const char* grid_assumption =
    ". Other BLOCK sizes assume a grid that is computed from them";

std::string fewer_stages(const Kernel& kernel) {
  return kernel.triton_num_stages > 1
             ? fmt::format("lower num_stages from {} or use smaller BLOCK sizes",
                           kernel.triton_num_stages)
             : "use smaller BLOCK sizes";
}

}  // namespace

std::string spill_remedy(const Kernel& kernel) {
  if (is_triton(kernel)) {
    return "use smaller BLOCK sizes or more num_warps, or raise maxnreg";
  }
  return kernel.register_cap > 0
             ? fmt::format("keep fewer values live, or raise __maxnreg__ or -maxrregcount from {}",
                           kernel.register_cap)
             : "keep fewer values live, or loosen __launch_bounds__ or -maxrregcount";
}

std::string register_cap_declaration(const Kernel& kernel, std::int64_t threads, int blocks_per_sm,
                                     int registers) {
  if (is_triton(kernel)) {
    return fmt::format("maxnreg={}", registers);
  }
  // nvcc refuses __launch_bounds__ beside __maxnreg__ or __block_size__.
  if (kernel.register_cap > 0 || kernel.required_block.x > 0) {
    return fmt::format("__maxnreg__({})", registers);
  }
  return kernel.max_cluster_blocks > 0
             ? fmt::format("__launch_bounds__({}, {}, {})", threads, blocks_per_sm,
                           kernel.max_cluster_blocks)
             : fmt::format("__launch_bounds__({}, {})", threads, blocks_per_sm);
}

void add_build_notes(const Kernel& kernel, std::vector<Note>& notes) {
  if (kernel.spills) {
    const std::string amount =
        kernel.spill_store_bytes > 0 || kernel.spill_load_bytes > 0
            ? fmt::format(" ({} stored, {} loaded)", text::bytes(kernel.spill_store_bytes),
                          text::bytes(kernel.spill_load_bytes))
            : "";
    notes.push_back({NoteCode::spills, Severity::warning,
                     fmt::format("Spills registers{}: {}", amount, spill_remedy(kernel))});
  }
  if (kernel.bound_ignored) {
    notes.push_back(
        {NoteCode::bound_ignored, Severity::warning,
         "ptxas ignored the second argument of its __launch_bounds__, which asks for more blocks "
         "than an SM of this architecture holds. Lower it for this target"});
  }
  if (kernel.debug_build) {
    notes.push_back({NoteCode::debug_build, Severity::warning,
                     "A debug build (-G), which is not optimised: neither its resources nor its "
                     "speed are those of a release build. -lineinfo keeps the optimiser on"});
  }
  if (kernel.provisional) {
    notes.push_back({NoteCode::provisional_resources, Severity::warning,
                     "Not device-linked yet (-rdc), so its resources are only lower bounds: "
                     "inspect the linked library or program"});
  }
}

std::string triton_fix(ProblemCode code, const Architecture& arch, const Kernel& kernel) {
  if (!is_triton(kernel)) {
    return "";
  }
  switch (code) {
    case ProblemCode::shared_memory_too_large:
      return fmt::format("To avoid Triton's OutOfResources, {}, until it needs at most {}{}",
                         fewer_stages(kernel), text::bytes(arch.max_shared_bytes_per_block),
                         grid_assumption);
    case ProblemCode::too_many_threads:
    case ProblemCode::launch_bounds:
      return fmt::format("The block is num_warps x 32: change num_warps from {}, to at most {}",
                         kernel.triton_num_warps, arch.max_threads_per_block / warp_size);
    case ProblemCode::registers_per_block:
      return fmt::format("Lower num_warps from {}, or set maxnreg", kernel.triton_num_warps);
    case ProblemCode::cluster_unsupported:
    case ProblemCode::cluster_too_large: return "Lower num_ctas";
    default: return "";
  }
}

void add_tuning_hint(const Kernel& kernel, const std::optional<Gain>& gain,
                     std::vector<Note>& notes) {
  if (!is_triton(kernel) || !gain || gain->drastic) {
    return;
  }
  std::vector<std::string> steps;
  if (gain->shared_bytes_per_block) {
    steps.push_back(fmt::format("{}, down to {} of shared memory", fewer_stages(kernel),
                                text::bytes(*gain->shared_bytes_per_block)));
  }
  if (gain->registers_per_thread) {
    steps.push_back(
        fmt::format("set maxnreg={} and check for spills", *gain->registers_per_thread));
  }
  notes.push_back(
      {NoteCode::tuning_hint, Severity::info,
       fmt::format("For {} per SM ({}), {}{}", text::count(gain->blocks_per_sm, "block"),
                   text::percent(gain->occupancy), text::list(steps, "and"),
                   gain->shared_bytes_per_block ? grid_assumption : "")});
}

}  // namespace smfit

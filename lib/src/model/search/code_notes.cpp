#include "model/search/code_notes.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "model/check/wording.hpp"
#include "model/geometry.hpp"
#include "support/text.hpp"

namespace smfit::search {
namespace {

using timing::sector_bytes;
using timing::Slope;
using timing::Stream;
using timing::WarpRequest;
using Notes = std::vector<Note>;

std::string describe_access(const ptx::Program& program, const Stream& stream) {
  const ptx::Instruction& in = program.instructions[stream.pc];
  const std::optional<std::string> source = checking::source_of(program, stream.pc);
  const std::string kind = fmt::format("{}-byte {}", stream.bytes,
                                       in.op == ptx::Op::atomic ? "atomic"
                                       : stream.is_store        ? "store"
                                                                : "load");
  return source ? fmt::format("The {} at {}", kind, *source)
                : fmt::format("A {} (build with -lineinfo to see its line)", kind);
}

/// The sectors that a stream fetches beyond what a warp's worth of its elements would fill.
double wasted_sectors(const Stream& stream, const WarpRequest& request) {
  const double coalesced_sectors =
      std::max(1.0, static_cast<double>(stream.bytes) * warp_size / sector_bytes);
  // A structure read field by field uses all of it, and a broadcast takes one sector.
  const auto stride_bytes = static_cast<double>(std::abs(stream.slopes[0].stride_bytes));
  const bool is_filled =
      stride_bytes > 0 && stride_bytes < sector_bytes && 2 * stream.run_bytes >= stride_bytes;
  const bool wastes_most = request.used_bytes < 0.45 * request.sectors * sector_bytes &&
                           request.sectors > 1.9 * coalesced_sectors;
  return stream.is_shared || is_filled || !wastes_most
             ? 0
             : stream.count * (request.sectors - coalesced_sectors);
}

void add_costly_access(Subject& subject, const timing::Fill& option, Notes& notes) {
  const Stream* costliest = nullptr;
  double most_wasted = 0;
  double all_sectors = 0;
  for (const Stream& stream : subject.estimator.profile_at(option).streams) {
    const WarpRequest request = request_of(stream, option.block, subject.mapping);
    all_sectors += stream.is_shared ? 0 : stream.count * request.sectors;
    if (const double wasted = wasted_sectors(stream, request); wasted > most_wasted) {
      most_wasted = wasted;
      costliest = &stream;
    }
  }
  constexpr double least_noted_share = 0.2;
  if (costliest == nullptr || most_wasted < least_noted_share * all_sectors) {
    return;
  }
  const WarpRequest request = request_of(*costliest, option.block, subject.mapping);
  // The first axis that a warp spans and along which the address does not just move on.
  std::size_t axis = 0;
  const auto is_harmless = [&](std::size_t one) {
    return along(option.block, one) == 1 ||
           (costliest->slopes.at(one).is_even() &&
            std::abs(costliest->slopes.at(one).stride_bytes) <= costliest->bytes);
  };
  while (axis < 2 && is_harmless(axis)) {
    ++axis;
  }
  const Slope& slope = costliest->slopes.at(axis);
  const std::string stride =
      slope.is_even() ? fmt::format("strides {} from one thread to the next in {}",
                                    text::count(std::abs(slope.stride_bytes), "byte"), "xyz"[axis])
      : costliest->is_data_dependent
          ? "has an address that depends on data, taken to be scattered"
          : fmt::format("jumps unevenly from one thread to the next in {}", "xyz"[axis]);
  notes.push_back(
      {NoteCode::uncoalesced_access,
       costliest->is_data_dependent ? Severity::info : Severity::warning,
       fmt::format("{} {}. At a block of {}, a warp fetches {:.0f} sectors for it and uses {} of "
                   "their bytes",
                   describe_access(subject.request.code.analysis->program, *costliest), stride,
                   text::dims(option.block), request.sectors,
                   text::percent(request.used_bytes / (request.sectors * sector_bytes)))});
}

void add_exchanged_axes(Subject& subject, Notes& notes) {
  if (!subject.request.code.analysis->indexing.is_shape_free) {
    return;
  }
  const auto sectors_along = [&](std::size_t axis) {
    double sectors = 0;
    for (const Stream& stream : subject.estimator.profile_at({}).streams) {
      const Slope& slope = stream.slopes.at(axis);
      sectors += stream.count *
                 (slope.is_even()
                      ? std::clamp(static_cast<double>(std::abs(slope.stride_bytes)), 1.0, 32.0)
                      : warp_size);
    }
    return sectors;
  };
  for (const std::size_t axis : {1U, 2U}) {
    if (subject.mapping.fixed_block.x == 0 && subject.mapping.thread_extent(axis) != INT64_MAX &&
        subject.mapping.thread_extent(axis) >= warp_size / 2 &&
        sectors_along(0) > 3 * sectors_along(axis)) {
      notes.push_back(
          {NoteCode::axes_exchanged, Severity::warning,
           fmt::format(
               "Neighbouring addresses lie along {0}, not x. A narrow block makes up for that, but "
               "the cure is to exchange x and {0} in the kernel's indexing and in its grid",
               "xyz"[axis])});
      return;
    }
  }
}

void add_grid_notes(const Subject& subject, Notes& notes) {
  const Mapping& mapping = subject.mapping;
  const Request& request = subject.request;
  std::vector<std::string> reaches;
  bool is_plain = true;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const MappedAxis& mapped = mapping.axes.at(axis);
    is_plain &= mapped.extent == along(mapping.problem, axis) &&
                (!mapped.is_used || mapped.block_axis == axis || mapped.tile > 1);
    if (mapped.is_used) {
      reaches.push_back(fmt::format("{} along {}",
                                    text::count(mapped.extent, mapped.block_axis ? "thread"
                                                               : mapped.tile > 1 ? "element"
                                                                                 : "block"),
                                    "xyz"[axis]));
    }
  }
  if (request.work && !request.grid && !is_plain && !request.work->tile &&
      request.work->items_per_thread == Dim3{}) {
    notes.push_back(
        {NoteCode::grid_follows_code, Severity::info,
         fmt::format("As the kernel indexes a problem of {}, it needs {}{}",
                     text::dims(mapping.problem),
                     reaches.empty() ? "one block" : text::list(reaches, "and"),
                     mapping.shares_rows ? ", since several threads share each row" : "")});
  }
  if (subject.request.code.analysis->indexing.stores_by_block) {
    notes.push_back({NoteCode::result_per_block, Severity::warning,
                     "Each block stores a result of its own, so size that array, and whatever "
                     "reads it, by the grid"});
  }
}

Note written_for(const Dim3& block, Severity severity) {
  return {NoteCode::block_shape_fixed, severity,
          fmt::format("The code seems written for a block of {}. If that is a constant of "
                      "the build, `smfit tune --try` rebuilds the program with others",
                      text::dims(block))};
}

void add_guess_note(const Subject& subject, Notes& notes) {
  if (subject.estimator.used_guess()) {
    notes.push_back({NoteCode::arguments_assumed, Severity::info,
                     "Addresses or loops depend on arguments that were guessed from the problem's "
                     "size; --args gives them"});
  }
}

}  // namespace

std::optional<Note> fixed_block_note(const Subject& subject, const Vetted& vetted) {
  const Proposal& best = vetted.offered.at(0);
  const Dim3& block = best.launch.block;
  const bool has_no_other = std::ranges::all_of(
      vetted.offered, [&](const Proposal& other) { return other.launch.block == block; });
  const bool had_choice = best.is_old || subject.request.max_candidates > 1;
  const bool is_fixed =
      !subject.request.block && best.verdict != Verdict::wrong &&
      (block == subject.mapping.fixed_block ||
       (had_choice && has_no_other && vetted.turned_down > 0 && vetted.unproved.empty()));
  return is_fixed ? std::optional(written_for(block, Severity::info)) : std::nullopt;
}

void add_recommendation_notes(Subject& subject, const Vetted& vetted, Notes& notes) {
  const Proposal& best = vetted.offered.at(0);
  if (!vetted.doubt.empty()) {
    notes.push_back({NoteCode::block_shape_unchecked, Severity::warning, vetted.doubt});
  } else if (const std::optional<Note> note = fixed_block_note(subject, vetted)) {
    notes.push_back(*note);
  }
  if (best.blocks_per_sm == 0) {
    return;
  }
  add_costly_access(subject, best.fill, notes);
  add_exchanged_axes(subject, notes);
  if (!subject.request.old_launch) {
    add_grid_notes(subject, notes);
  }
  add_guess_note(subject, notes);
  const bool is_whole = subject.estimator.profile_at(best.fill).is_finished;
  notes.push_back(
      {NoteCode::code_read, Severity::info,
       fmt::format("Ranked by {}. The model was timed on Hopper only",
                   is_whole ? "what the kernel's PTX does"
                            : "the start of the kernel's PTX, which is too long to follow whole")});
}

std::optional<Note> faster_launch_note(Subject& subject, const Launch& launch,
                                       double relative_time) {
  constexpr double least_noted_ratio = 1.1;
  const Proposal own = subject.weigh(launch);
  const auto is_clearly_faster = [&](const Proposal& other) {
    return relative_time * sure_gain(own, other) > 1 &&
           least_noted_ratio * other.cost.total() <= own.cost.total();
  };
  if (own.blocks_per_sm == 0 ||
      std::ranges::none_of(propose(subject, Breadth::usual), is_clearly_faster)) {
    return std::nullopt;
  }
  Request request = subject.request;
  request.old_launch = launch;
  request.max_candidates = 1;
  Subject rival(subject.device, request);
  const Proposal best = vet(rival).offered.at(0);
  if (best.is_old || !is_clearly_faster(best)) {
    return std::nullopt;
  }
  return Note{NoteCode::faster_block, Severity::warning,
              fmt::format("This launch is expected to take {:.1f}x as long as block {}, grid {}, "
                          "which gives the same result",
                          own.cost.total() / best.cost.total(), text::dims(best.launch.block),
                          text::dims(*best.launch.grid))};
}

void add_query_notes(Subject& subject, const Launch& launch, bool may_change_grid, Notes& notes) {
  const Proposal own = subject.weigh(launch);
  if (own.blocks_per_sm == 0) {
    return;
  }
  // Without its sizes, the checker sees only faults within a block.
  const Dim3 meant = subject.mapping.block_like(launch.block);
  if (meant != launch.block && subject.checker->has_made_up_sizes()) {
    notes.push_back(written_for(meant, Severity::warning));
  }
  const std::size_t earlier_notes = notes.size();
  add_costly_access(subject, own.fill, notes);
  add_exchanged_axes(subject, notes);
  if (const auto note = may_change_grid || !subject.checker->has_made_up_sizes()
                            ? faster_launch_note(subject, launch)
                            : std::nullopt) {
    notes.push_back(*note);
  }
  if (notes.size() > earlier_notes) {
    add_guess_note(subject, notes);
  }
}

Note limit_note(Subject& subject, const Launch& launch, double time_us) {
  const auto note = [](std::string message) {
    return Note{NoteCode::kernel_limit, Severity::info, std::move(message)};
  };
  const Device& device = subject.device;
  const Proposal own = subject.weigh(launch);
  const timing::Traffic& traffic = own.traffic;
  // Bytes are not known where data steers, and need not come from DRAM where they fit in L2.
  const bool is_counted = traffic.scattered_share == 0 && traffic.doubt == 0 && device.l2_kib &&
                          traffic.total_bytes > 2048.0 * *device.l2_kib;
  const double bandwidth_share =
      is_counted ? traffic.total_bytes / time_us / 1e3 / device.memory_gb_per_s.value_or(HUGE_VAL)
                 : 0;
  if (constexpr double near_limit = 0.7; bandwidth_share >= near_limit && bandwidth_share <= 1) {
    return note(fmt::format(
        "It moves about {:.0f} MB a launch, at {:.0f}% of the GPU's memory bandwidth. To be much "
        "faster it has to move fewer bytes",
        traffic.total_bytes / 1e6, 100 * bandwidth_share));
  }
  if (constexpr double short_us = 6; time_us < short_us) {
    return note(fmt::format(
        "A launch takes only {}, much of which any launch would. Fewer and larger ones would help",
        text::duration(time_us)));
  }
  const double waves =
      real_volume(*launch.grid) / (std::max(own.blocks_per_sm, 1) * timing::sm_count_of(device));
  if (constexpr double few_waves = 0.6; waves < few_waves) {
    const std::int64_t threads = volume(launch.block);
    return note(fmt::format(
        "Its {} {} only {} of the GPU, so it needs more threads. If a constant of the build sets "
        "the launch, try others: `smfit tune --try BLOCK={},{},{} --build 'make -B "
        "NVCCFLAGS=-DBLOCK=$BLOCK' -- PROGRAM`",
        text::count(volume(*launch.grid), "block"), volume(*launch.grid) == 1 ? "fills" : "fill",
        text::percent(waves), threads, threads <= 512 ? 2 * threads : threads / 2,
        threads <= 256 ? 4 * threads : threads / 4));
  }
  Notes costly;
  own.blocks_per_sm > 0 ? add_costly_access(subject, own.fill, costly) : void();
  return note(costly.empty()
                  ? "Neither its grid nor any one access stands out as the limit; Nsight "
                    "Compute can show what its warps wait for"
                  : costly[0].message);
}

std::string grid_formula(const Subject& subject) {
  const Mapping& mapping = subject.mapping;
  const bool is_one_axis = !mapping.axes[1].is_used && !mapping.axes[2].is_used;
  std::string formula;
  for (std::size_t axis = 0; axis < (mapping.axes[2].is_used ? 3U
                                     : is_one_axis           ? 1U
                                                             : 2U);
       ++axis) {
    const MappedAxis& mapped = mapping.axes.at(axis);
    const ptx::GridAxis& indexed = subject.request.code.analysis->indexing.grid_axes.at(axis);
    const std::string size = !is_one_axis          ? std::string("n") + "xyz"[axis]
                             : mapping.shares_rows ? "rows"
                                                   : "n";
    std::string per_block = mapped.block_axis ? std::string("block.") + "xyz"[*mapped.block_axis]
                                              : std::to_string(mapped.tile);
    if (mapped.block_axis && (indexed.is_by_warps || indexed.items_per_thread > 1)) {
      per_block = fmt::format(
          "({}{})", per_block,
          indexed.is_by_warps ? " / 32" : fmt::format(" * {}", indexed.items_per_thread));
    }
    formula += axis == 0 ? "" : ", ";
    formula += !mapped.is_used    ? "1"
               : per_block == "1" ? size
                                  : fmt::format("({0} + {1} - 1) / {1}", size, per_block);
  }
  return formula;
}

}  // namespace smfit::search

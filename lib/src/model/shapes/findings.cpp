#include "model/shapes/findings.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "model/geometry.hpp"
#include "support/text.hpp"

namespace smfit::shapes {
namespace {

using Notes = std::vector<Note>;

std::string describe_access(const ptx::Program& program, const Stream& stream) {
  const ptx::Instruction& in = program.instructions[stream.place];
  const auto file = program.files.find(in.file);
  const std::string kind = fmt::format("{}-byte {}", stream.bytes,
                                       in.op == ptx::Op::atomic ? "atomic"
                                       : stream.is_store        ? "store"
                                                                : "load");
  return in.line > 0 && file != program.files.end()
             ? fmt::format("The {} at {}:{}", kind,
                           file->second.substr(file->second.find_last_of("/\\") + 1), in.line)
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

void add_costly_access(Study& study, const LaunchOption& option, Notes& notes) {
  const Stream* costliest = nullptr;
  double most_wasted = 0;
  double all_sectors = 0;
  for (const Stream& stream : study.profile_at(option).streams) {
    const WarpRequest request = request_of(stream, option.block, study.mapping());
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
  const WarpRequest request = request_of(*costliest, option.block, study.mapping());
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
                   describe_access(study.analysis().program, *costliest), stride,
                   text::dims(option.block), request.sectors,
                   text::percent(request.used_bytes / (request.sectors * sector_bytes)))});
}

void add_exchanged_axes(Study& study, Notes& notes) {
  const std::optional<Weighed> spanning =
      study.analysis().indexing.is_shape_free ? study.weigh({warp_size}) : std::nullopt;
  if (!spanning) {
    return;
  }
  const auto sectors_along = [&](std::size_t axis) {
    double sectors = 0;
    for (const Stream& stream : study.profile_at(spanning->option).streams) {
      const Slope& slope = stream.slopes.at(axis);
      sectors += stream.count *
                 (slope.is_even()
                      ? std::clamp(static_cast<double>(std::abs(slope.stride_bytes)), 1.0, 32.0)
                      : warp_size);
    }
    return sectors;
  };
  for (const std::size_t axis : {1U, 2U}) {
    if (study.mapping().fixed_block.x == 0 && study.mapping().thread_extent(axis) != INT64_MAX &&
        study.mapping().thread_extent(axis) >= warp_size / 2 &&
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

void add_grid_notes(const Study& study, Notes& notes) {
  const Mapping& mapping = study.mapping();
  const Request& request = study.request();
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
  if (study.analysis().indexing.stores_by_block) {
    notes.push_back({NoteCode::result_per_block, Severity::warning,
                     "Each block stores a result of its own, so size that array, and whatever "
                     "reads it, by the grid"});
  }
}

void add_guess_note(const Study& study, Notes& notes) {
  if (study.used_guess()) {
    notes.push_back({NoteCode::arguments_assumed, Severity::info,
                     "Addresses or loops depend on arguments that were guessed from the problem's "
                     "size; --args gives them"});
  }
}

}  // namespace

void add_recommendation_notes(Study& study, const LaunchOption& best, Notes& notes) {
  const std::string objection = study.request().block ? study.objection_to(best.block) : "";
  if (!study.doubt().empty() || !objection.empty()) {
    notes.push_back({NoteCode::block_shape_unchecked, Severity::warning,
                     objection.empty()
                         ? study.doubt() + ". Check the kernel's results at this launch"
                         : "The kernel may be wrong at this block: " + objection});
  } else if (study.only_block()) {
    notes.push_back(
        {NoteCode::block_shape_fixed, Severity::info,
         fmt::format("The code is right only at a block of {}", text::dims(*study.only_block()))});
  }
  add_costly_access(study, best, notes);
  add_exchanged_axes(study, notes);
  add_grid_notes(study, notes);
  add_guess_note(study, notes);
  const bool is_whole = study.profile_at(best).is_finished;
  notes.push_back(
      {NoteCode::code_read, Severity::info,
       fmt::format("Ranked by {}. The model was timed on Hopper only",
                   is_whole ? "what the kernel's PTX does"
                            : "the start of the kernel's PTX, which is too long to follow whole")});
}

void add_query_notes(const Device& device, const Query& query, Notes& notes) {
  Request request = request_for(query);
  if (!query.work && query.launch.grid) {
    request.grid = query.launch.grid;
  }
  Study study(device, request);
  const std::vector<Weighed> all = study.weigh_all();
  const Dim3& block = query.launch.block;
  const std::optional<Weighed> own = study.weigh(block);
  if (const std::string objection = study.objection_to(block); !objection.empty()) {
    const bool is_fixed =
        study.only_block() && study.doubt().empty() && study.only_block() != block;
    notes.push_back({is_fixed ? NoteCode::block_shape_fixed : NoteCode::block_shape_unchecked,
                     Severity::warning,
                     is_fixed
                         ? fmt::format("The code is right only at a block of {}. At this one, {}",
                                       text::dims(*study.only_block()), objection)
                         : "The kernel may be wrong at this block: " + objection});
    return;
  }
  if (!own || all.empty()) {
    return;
  }
  const std::size_t earlier_notes = notes.size();
  add_costly_access(study, own->option, notes);
  add_exchanged_axes(study, notes);
  const Weighed& best =
      *std::ranges::min_element(all, {}, [](const Weighed& one) { return one.cost.total(); });
  constexpr double least_noted_ratio = 1.1;  // closer calls are within the model's error
  // With only a grid given, another block would do another amount of work.
  if (const double ratio = own->cost.total() / best.cost.total();
      ratio >= least_noted_ratio && study.doubt().empty() && !request.grid) {
    notes.push_back({NoteCode::faster_block, Severity::warning,
                     fmt::format("This block is expected to take {:.1f}x as long as {}; `smfit "
                                 "recommend` gives that launch",
                                 ratio, text::dims(best.option.block))});
  }
  if (notes.size() > earlier_notes) {
    add_guess_note(study, notes);
  }
}

Request request_for(const Query& query) {
  return {.kernel = query.kernel,
          .dynamic_shared = query.launch.dynamic_shared,
          .work = query.work,
          .cluster = query.launch.cluster,
          .non_portable_cluster = query.launch.non_portable_cluster,
          .cooperative = query.launch.cooperative,
          .code = query.code};
}

Query with_mapped_grid(Query query) {
  if (!query.code.analysis || !query.work) {
    return query;
  }
  ptx::Prober prober(*query.code.analysis);
  const Mapping mapping = map_problem(request_for(query), prober);
  const Dim3 grid = mapping.grid_for(query.launch.block);
  if (query.work->threads_per_item > 1 || grid != covering_grid(*query.work, query.launch.block)) {
    query.launch.grid =
        query.launch.grid.value_or(round_up_to_clusters(grid, query.launch.cluster));
    query.work.reset();  // the plain figures of coverage would be wrong
  }
  return query;
}

std::string grid_formula(const Study& study) {
  const Mapping& mapping = study.mapping();
  const bool is_one_axis = !mapping.axes[1].is_used && !mapping.axes[2].is_used;
  std::string formula;
  for (std::size_t axis = 0; axis < (mapping.axes[2].is_used ? 3U
                                     : is_one_axis           ? 1U
                                                             : 2U);
       ++axis) {
    const MappedAxis& mapped = mapping.axes.at(axis);
    const ptx::GridAxis& indexed = study.analysis().indexing.grid_axes.at(axis);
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

}  // namespace smfit::shapes

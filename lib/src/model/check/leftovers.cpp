#include "model/check/leftovers.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "model/check/reach.hpp"
#include "model/check/work_end.hpp"
#include "model/geometry.hpp"

namespace smfit::checking {
namespace {

class LeftoverFinder {
 public:
  LeftoverFinder(Sampler& sampler, const Geometry& geometry, Survey& seen)
      : sampler_(sampler), geometry_(geometry), seen_(seen) {}

  /// At most one for each.
  std::vector<Leftover> along_axes(bool needs_guard) {
    std::array ones{along_axis(0, needs_guard), along_axis(1, needs_guard),
                    along_axis(2, needs_guard)};
    std::vector<Leftover> found;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      std::optional<Leftover>& one = ones.at(axis);
      const bool has_any =
          std::ranges::any_of(ones, [](const auto& other) { return other.has_value(); });
      if (needs_guard && (one ? one->ray.level == &Thread::block : !(joins_axes() && has_any))) {
        one = at_far_end(axis, one);
      }
      if (one) {
        found.push_back(*one);
      }
    }
    return found;
  }

  std::optional<Leftover> along_axis(std::size_t axis, bool needs_guard) {
    const ptx::AxisUse& use = sampler_.analysis.shape_use.axes.at(axis);
    std::array levels{std::pair(&Thread::block, use.block || use.global_index),
                      std::pair(&Thread::index, use.thread)};
    if (!needs_guard) {  // more blocks always seem to have work then, so a gap says more
      std::ranges::reverse(levels);
    }
    for (const auto& [level, is_read] : levels) {
      for (Thread start : {Thread{}, middle_of(geometry_), Thread{seen_.last_at_work.block}}) {
        along(start.index, axis) = 0;
        if (auto one = is_read ? along_ray({start, level, axis}, needs_guard) : std::nullopt) {
          return one;
        }
      }
    }
    return std::nullopt;
  }

  /// Work may lie further on than a straight line has shown, or where none has shown any.
  std::optional<Leftover> at_far_end(std::size_t axis, std::optional<Leftover> nearer) {
    const std::int64_t extent = along(geometry_.grid, axis);
    const std::optional<FarWork> work =
        far_work(sampler_, geometry_, {axis}, nearer ? nearer->end.value_or(extent) : extent);
    if (!work) {
      return nearer;
    }
    Leftover far{{work->witness, &Thread::block, axis}, 0, {}, along(work->last.block, axis) + 1};
    if (!is_left_undone(far, along(work->witness.block, axis))) {
      return nearer;
    }
    far.offset_parameter = nearer ? nearer->offset_parameter : far.offset_parameter;
    return far;
  }

  std::optional<Leftover> along_ray(const Ray& ray, bool needs_guard) {
    const std::int64_t extent = ray.extent_in(geometry_);
    if (sampler_.activity(geometry_, ray.at(extent)) == 0) {
      return std::nullopt;
    }
    Leftover found{ray, 0, {}, end_of_work(sampler_, geometry_, ray, extent)};
    return (found.end || !needs_guard) && is_left_undone(found, extent) ? std::optional(found)
                                                                        : std::nullopt;
  }

  /// Whether no thread of the launch does the work at `first` along the ray. If so, fills in the
  /// rest.
  bool is_left_undone(Leftover& found, std::int64_t first) {
    if (ends_flat_index(found)) {
      return false;
    }
    const Ray& ray = found.ray;
    const std::int64_t extent = ray.extent_in(geometry_);
    std::set<std::size_t> idle_pcs;
    if (found.end) {
      trace_of(ray.at(*found.end)).global.for_each([&](auto /*address*/, const ptx::Cell& cell) {
        idle_pcs.insert(cell.pc);
      });
    }
    const Trace outside = trace_of(ray.at(first));
    seen_.trace.is_finished &= !outside.has(ptx::Event::out_of_steps);
    const ptx::ShapeUse& use = sampler_.analysis.shape_use;
    if (use.threads_are_independent && !seen_.is_whole) {
      take_in(trace_of(ray.at(first % extent)));  // which a loop would bring there
    }
    if (!find_new_work(outside, idle_pcs, found)) {
      return false;
    }
    // Without a loop over the grid, a thread that knows only its global index has work of its own.
    if (!use.threads_are_independent ||
        std::ranges::any_of(
            use.axes, [](const ptx::AxisUse& axis) { return axis.span || axis.sees_blocks(); }) ||
        seen_.block_steps <= whole_block_steps) {
      run_neighbours(ray);
    }
    if (find_new_work(outside, idle_pcs, found) && found.cell.is_written()) {
      run_writer_of(found.address);
    }
    if (!seen_.trace.is_finished || !find_new_work(outside, idle_pcs, found) ||
        !is_work_of_longer_grid(found, first)) {
      return false;
    }
    if (found.end) {
      measure(extent, found);
    }
    found.offset_parameter = offset_parameter(extent, found);
    found.loose_parameter = loose_parameter(extent, found);
    found.may_be_rectangle = may_be_rectangle(found);
    return true;
  }

  /// The end of a flat problem, where the kernel takes only whole packs of items.
  std::optional<Leftover> partial_pack(const Work& work, bool is_guessed) {
    const std::int64_t items = work.items_per_thread.x;
    const std::int64_t packs = work.size.x / items;
    const auto thread = [&](std::int64_t index) {
      return Thread{{index / geometry_.block.x, 0, 0}, {index % geometry_.block.x, 0, 0}};
    };
    if (!is_flat(work.size) || packs == 0 || work.size.x % items == 0 ||
        sampler_.activity(geometry_, thread(packs)) > 0) {
      return std::nullopt;
    }
    std::optional<Leftover> found;
    const Trace last_pack = trace_of(thread(packs - 1));
    std::map<std::uint64_t, std::int64_t> written_bytes;  // by buffer
    last_pack.global.for_each([&](std::uint64_t address, const ptx::Cell& cell) {
      written_bytes[address >> ptx::buffer_shift] +=
          cell.is_written() ? last_pack.global.cell_bytes() : 0;
    });
    last_pack.global.for_each([&](std::uint64_t address, const ptx::Cell& cell) {
      const std::uint64_t next = address + ptx::at(seen_.trace.global.cell_bytes());
      const ptx::Extent extent =
          extent_of(sampler_.analysis.program, sampler_.inputs, ptx::Space::global, next);
      const std::int64_t offset = extent.offset;
      // The packs fill the buffer from its start, so the rest of the problem follows them.
      const std::int64_t item_bytes = offset / (packs * items);
      // A thread may as well take two far elements, or make one of two, and be meant to leave the
      // rest.
      const ptx::Type type = sampler_.analysis.program.instructions[cell.pc].type;
      const bool is_pack =
          !is_guessed || (written_bytes[address >> ptx::buffer_shift] == items * item_bytes &&
                          (!type.is_real() || item_bytes >= type.bytes()));
      if (cell.is_written() && !cell.is_doubtful && !cell.is_atomic && is_pack &&
          offset % (packs * items) == 0 && offset < extent.size.value_or(INT64_MAX) &&
          !seen_.trace.global.find(next).is_written()) {
        found = {
            .ray = {thread(packs), &Thread::index},
            .address = next,
            .cell = cell,
            .reached_share = static_cast<double>(packs * items) / static_cast<double>(work.size.x),
            .is_partial_pack = true};
      }
    });
    return found;
  }

 private:
  /// By gridDim, into one index. One axis then stands for all.
  [[nodiscard]] bool joins_axes() const {
    return std::ranges::any_of(sampler_.analysis.shape_use.axes,
                               [](const ptx::AxisUse& use) { return use.grid_size || use.span; });
  }

  Trace trace_of(const Thread& thread) { return sampler_.trace_of(geometry_, thread); }

  /// A guard on a flat index, as `y * width + x` or a global one, ends the ray just one extent
  /// sooner for each step to the next row or block. It asks for no more along the ray.
  bool ends_flat_index(const Leftover& found) {
    const Ray& ray = found.ray;
    const auto ends_sooner = [&](std::size_t axis, std::int64_t steps, std::int64_t extents) {
      Ray beside = ray;
      if (ray.level == &Thread::index) {
        along(beside.start.block, axis) += steps;
      } else {
        const std::int64_t row = GridLine{axis, axis}.position_of(ray.start, geometry_);
        beside.start = thread_at(geometry_, ray.start, axis, row + steps);
      }
      const std::int64_t end = *found.end - extents * ray.extent_in(geometry_);
      return end > 0 ? end_of_work(sampler_, geometry_, beside, 0) == end
                     : sampler_.activity(geometry_, beside.at(0)) ==
                           sampler_.activity(geometry_, ray.at(*found.end));
    };
    return found.end && std::ranges::any_of(std::array{0U, 1U, 2U}, [&](std::size_t axis) {
             if (ray.level == &Thread::index) {
               const std::int64_t step = along(ray.start.block, axis) > 0 ? -1 : 1;
               return ends_sooner(axis, step, 1) || ends_sooner(axis, step, -1);
             }
             // One row may do so by chance, as where only a border has work.
             return axis != ray.axis && along(threads_of(geometry_), axis) > 1 &&
                    ends_sooner(axis, 1, 1) && ends_sooner(axis, 2, 2);
           });
  }

  /// A block past the end sees a gridDim that no launch could give it. A grid that does have the
  /// block has to lead to that work too.
  bool is_work_of_longer_grid(const Leftover& found, std::int64_t first) {
    if (found.ray.level != &Thread::block ||
        !sampler_.analysis.shape_use.axes.at(found.ray.axis).grid_size) {
      return true;
    }
    Geometry longer = geometry_;
    along(longer.grid, found.ray.axis) = first + 1;
    const Trace trace = sampler_.trace_of(longer, found.ray.at(first));
    bool leads_there = false;
    trace.global.for_each([&](std::uint64_t address, const ptx::Cell& cell) {
      leads_there |= cell.is_written() == found.cell.is_written() && address <= found.address &&
                     address >> ptx::buffer_shift == found.address >> ptx::buffer_shift;
    });
    return leads_there;
  }

  /// A causal mask's `y < x && x < columns` does not say that there are as many rows as columns.
  [[nodiscard]] bool may_be_rectangle(const Leftover& found) const {
    const auto& axes = sampler_.analysis.indexing.grid_axes;
    if (!found.end || found.ray.level != &Thread::block || axes.at(found.ray.axis).is_bounded ||
        std::ranges::none_of(axes, &ptx::GridAxis::is_bounded) ||
        extent_of(sampler_.analysis.program, sampler_.inputs, ptx::Space::global, found.address)
            .size) {
      return false;
    }
    const std::set<std::uint64_t> touched = addresses_in(seen_.trace);
    const auto next = touched.upper_bound(found.address);
    return next == touched.end() ||
           *next >> ptx::buffer_shift != found.address >> ptx::buffer_shift;
  }

  std::optional<std::size_t> loose_parameter(std::int64_t extent, const Leftover& found) {
    const Dim3& block = geometry_.block;
    const std::array shares{std::int64_t{1}, block.x, block.y, block.z, volume(block) / warp_size};
    for (std::size_t index = 0; index < sampler_.inputs.fields.size(); ++index) {
      std::uint64_t& bits = sampler_.inputs.fields[index].bits;
      if (found.ray.level == &Thread::block && found.end == extent + 1 &&
          std::ranges::any_of(
              shares, [&](std::int64_t share) { return extent * share == ptx::as_signed(bits); })) {
        --bits;
        const bool is_idle = sampler_.activity(geometry_, found.ray.at(extent)) ==
                             sampler_.activity(geometry_, found.ray.at(extent + 1));
        ++bits;
        if (is_idle) {
          return sampler_.analysis.program.fields[index].parameter;
        }
      }
    }
    return std::nullopt;
  }

  /// A store that no thread makes; or, where results are gathered, an input that none reads.
  bool find_new_work(const Trace& outside, const std::set<std::size_t>& idle_pcs,
                     Leftover& found) const {
    using enum ptx::Event;
    const bool strays = outside.has(guess) || outside.has(outside_shared) || outside.has(trap);
    // An output with an element for each block is as short as the grid, so it does not show that
    // an input ends there.
    const bool overruns_only_block_results =
        std::ranges::all_of(outside.findings, [&](const auto& entry) {
          const auto& [event, pc] = entry.first;
          return event != outside_buffer ||
                 (idle_pcs.contains(pc) &&
                  sampler_.analysis.program.instructions[pc].op == ptx::Op::store);
        });
    std::optional<std::pair<bool, std::uint64_t>> first;
    bool has_own_store = false;
    outside.global.for_each([&](std::uint64_t address, const ptx::Cell& cell) {
      const ptx::Cell inside = seen_.trace.global.find(address);
      if (cell.is_doubtful || idle_pcs.contains(cell.pc)) {
        return;
      }
      has_own_store |= cell.is_written() && !cell.is_atomic;
      if (cell.is_written() ? !inside.is_written() : !inside.is_touched()) {
        first =
            std::min(first.value_or(std::pair(true, UINT64_MAX)), {!cell.is_written(), address});
      }
    });
    if (strays || !first || (first->first && has_own_store) ||
        (outside.has(outside_buffer) && !(first->first && overruns_only_block_results))) {
      return false;
    }
    found.address = first->second;
    found.cell = outside.global.find(found.address);
    return true;
  }

  /// Those that would do the same work, in a loop or as the next row of blocks.
  void run_neighbours(const Ray& ray) {
    Coordinates coordinates;
    for (std::size_t axis = 0; axis < 3 && !seen_.is_whole; ++axis) {
      const std::int64_t own = along(ray.start.block, axis);
      const std::int64_t extent = along(geometry_.grid, axis);
      coordinates.at(axis) = axis == ray.axis
                                 ? within(extent, {0, own - 1, own, own + 1, extent - 1})
                                 : within(extent, {0, own, own + 1});
    }
    for (const Dim3& block : points_of(coordinates)) {
      // Apart, or a block that is run twice would collide with itself.
      take_in(sampler_.trace_of(geometry_, std::array{block}));
    }
  }

  /// Any block may be the one, as where blocks are numbered in another order.
  void run_writer_of(std::uint64_t address) {
    if (const std::optional<Thread> writer =
            Writers(sampler_, geometry_, {0, 0, 0}, geometry_.grid).of(address).thread) {
      take_in(sampler_.trace_of(geometry_, std::array{writer->block}));
    }
  }

  void take_in(const Trace& more) {
    more.global.for_each([&](std::uint64_t address, const ptx::Cell& cell) {
      ptx::Cell& known = seen_.trace.global[address];
      known = known.is_written() ? known : cell;
    });
    seen_.trace.is_finished &= more.is_finished;
  }

  std::optional<std::size_t> offset_parameter(std::int64_t extent, const Leftover& found) {
    const std::int64_t span =
        detail::capped_product(extent, along(geometry_.block, found.ray.axis));
    // The start of a thread's work mostly tells it from another's, unless all read a table first.
    const auto start_of = [&](std::int64_t position) {
      return addresses_in(sampler_.run_briefly(geometry_, found.ray.at(position)));
    };
    const bool starts_alike = start_of(extent) == start_of(0);
    const auto touched_by = [&](std::int64_t position) {
      return starts_alike ? addresses_in(trace_of(found.ray.at(position))) : start_of(position);
    };
    const std::set<std::uint64_t> outside = touched_by(extent);
    std::vector shifts{extent, span};
    // One that is subtracted counts too, but in `n - 1 - i` it is the size, and addresses fall.
    if (outside > touched_by(0)) {
      shifts.insert(shifts.end(), {-extent, -span});
    }
    for (std::size_t index = 0; index < sampler_.inputs.fields.size() && !outside.empty();
         ++index) {
      for (const std::int64_t shift : shifts) {
        const ptx::Value given = sampler_.inputs.fields[index];
        sampler_.inputs.fields[index].bits += static_cast<std::uint64_t>(shift);
        const bool moves =
            !sampler_.analysis.indexing.fields[index].is_pointer && touched_by(0) == outside;
        sampler_.inputs.fields[index] = given;
        if (moves) {
          return sampler_.analysis.program.fields[index].parameter;
        }
      }
    }
    return std::nullopt;
  }

  void measure(std::int64_t extent, Leftover& found) {
    const Ray& ray = found.ray;
    Thread last = ray.at(*found.end - 1);
    auto needed = static_cast<double>(*found.end);
    if (const std::int64_t threads = along(geometry_.block, ray.axis);
        ray.level == &Thread::block) {
      const std::int64_t used =
          end_between(sampler_, geometry_, {last, &Thread::index, ray.axis}, 0, threads - 1)
              .value_or(threads);
      along(last.index, ray.axis) = used - 1;
      needed -= sampler_.analysis.shape_use.axes.at(ray.axis).global_index
                    ? 1 - static_cast<double>(used) / static_cast<double>(threads)
                    : 0;
      trace_of(last).global.for_each([&](std::uint64_t address, const ptx::Cell& cell) {
        if (cell.pc == found.cell.pc) {
          found.last_address = std::max(found.last_address.value_or(0), address);
        }
      });
    }
    found.reached_share = static_cast<double>(extent) / needed;
  }

  Sampler& sampler_;
  const Geometry& geometry_;
  Survey& seen_;
};

}  // namespace

std::vector<Leftover> find_leftovers(Sampler& sampler, const Geometry& geometry,
                                     const std::optional<Work>& work, Sizes sizes, Survey& seen) {
  const bool trusts_guards = sizes != Sizes::from_problem;
  LeftoverFinder finder(sampler, geometry, seen);
  std::vector<Leftover> found = finder.along_axes(true);
  if (!trusts_guards && !found.empty() &&
      most_elements_reached(sampler, geometry, found[0].address) >=
          real_volume(work.value().size)) {
    return {};
  }
  const bool is_declared = work && (work->tile || work->items_per_thread != Dim3{});
  if (work && found.empty() &&
      (!is_declared || cover(*work, geometry.block, geometry.grid).reached_fraction != 1) &&
      real_volume(unrepeated_blocks(sampler, geometry, geometry.grid)) *
              real_volume(geometry.block) <
          real_volume(work->size)) {
    if (const double share = most_elements_reached(sampler, geometry) / real_volume(work->size);
        share < 1) {
      found = finder.along_axes(false);
      found.erase(found.begin() + (found.empty() ? 0 : 1), found.end());
      std::ranges::for_each(found, [&](Leftover& one) { one.reached_share = share; });
      seen.guess_falls_short =
          !trusts_guards && found.empty() && !is_declared &&
          std::ranges::any_of(sampler.analysis.indexing.grid_axes,
                              [](const ptx::GridAxis& axis) { return axis.items_per_thread > 1; });
    }
  }
  if (const auto tail = work && found.empty()
                            ? finder.partial_pack(*work, sizes == Sizes::work_guessed)
                            : std::nullopt) {
    found.push_back(*tail);
  }
  return found;
}

}  // namespace smfit::checking

#include <algorithm>
#include <bit>
#include <utility>

#include "model/check/checker.hpp"
#include "model/geometry.hpp"

namespace smfit::checking {
namespace {

constexpr std::int64_t largest_size = std::int64_t{1} << 44;

bool overflows(const Trace& trace) {
  return trace.has(ptx::Event::overflow) || trace.has(ptx::Event::outside_buffer);
}

/// How much of the last block at work is run.
enum class Depth { starts, threads, block };

/// Tries other values of one argument, each with the grid that the kernel's guards then admit.
class Stretcher {
 public:
  Stretcher(Sampler& sampler, const Geometry& geometry, const Dim3& max_grid, std::size_t field)
      : sampler_(sampler),
        geometry_(geometry),
        max_grid_(max_grid),
        value_(sampler.inputs.fields[field].bits) {}

  /// Along the axes on which a guard ends the work.
  [[nodiscard]] std::array<std::optional<std::int64_t>, 3> ends_at(std::int64_t size) {
    value_ = static_cast<std::uint64_t>(size);
    std::array<std::optional<std::int64_t>, 3> ends;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      ends.at(axis) = sampler_.end_of_work(geometry_, ray(axis), 0);
    }
    return ends;
  }

  [[nodiscard]] std::optional<SizeCause> failure_at(std::int64_t size,
                                                    const std::array<bool, 3>& grows, Depth depth) {
    value_ = static_cast<std::uint64_t>(size);
    Geometry covering = geometry_;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      if (const std::optional<SizeCause> cause =
              grows.at(axis) ? cover(axis, covering) : std::nullopt) {
        return cause;
      }
    }
    const Thread last = sampler_.last_at_work(covering);
    const auto fails = [&](const Thread& thread) {
      Trace trace =
          depth == Depth::starts ? sampler_.run_briefly(covering, thread) : sampler_.new_trace();
      if (depth == Depth::threads) {
        sampler_.run_threads(covering, {&thread, 1}, trace);
      } else if (depth == Depth::block) {
        sampler_.run_blocks(covering, {&thread.block, 1}, trace);
      }
      return overflows(trace);
    };
    const Thread corner{last.block, per_axis(covering.block, {}, std::minus{})};
    const Thread end{per_axis(covering.grid, {}, std::minus{})};
    if (fails(last) ||
        (depth == Depth::block ? end.block != last.block && fails(end) : fails(corner))) {
      return SizeCause::index_overflow;
    }
    return std::nullopt;
  }

  /// What a thread past the end still does.
  void learn_idle(std::size_t axis, std::int64_t end) {
    idle_accesses_.at(axis) = sampler_.activity(geometry_, ray(axis).at(end));
  }

 private:
  [[nodiscard]] Ray ray(std::size_t axis) const {
    // A guard may leave out the border.
    const Thread start =
        sampler_.activity(geometry_, {}) > 0 ? Thread{} : middle_of({geometry_.block, {}});
    return {start, &Thread::block, axis};
  }

  std::optional<SizeCause> cover(std::size_t axis, Geometry& covering) {
    const Ray line = ray(axis);
    // The first access tells a thread at work, and comes before any step of a loop.
    const auto works = [&](const Thread& thread) {
      const Trace trace = sampler_.run_briefly(geometry_, thread, idle_accesses_.at(axis));
      return !trace.is_finished && !overflows(trace);
    };
    const std::int64_t limit = along(max_grid_, axis);
    if (!works(line.at(0))) {
      return SizeCause::index_overflow;
    }
    std::int64_t high = 1;
    while (high < limit && works(line.at(high))) {
      high = std::min(2 * high, limit);
    }
    if (works(line.at(high))) {
      return SizeCause::grid_dimension;
    }
    const std::int64_t end =
        first_failing(high / 2, high, [&](std::int64_t block) { return works(line.at(block)); });
    along(covering.grid, axis) = end;
    Thread last = line.at(end - 1);
    along(last.index, axis) = along(geometry_.block, axis) - 1;
    return works(last) &&
                   overflows(sampler_.run_briefly(geometry_, line.at(end), idle_accesses_.at(axis)))
               ? std::optional(SizeCause::index_overflow)
               : std::nullopt;
  }

  Sampler& sampler_;
  const Geometry& geometry_;
  Dim3 max_grid_;
  std::uint64_t& value_;
  std::array<std::int64_t, 3> idle_accesses_{};
};

std::optional<SizeLimit> limit_of(Sampler& sampler, const Geometry& geometry, const Dim3& max_grid,
                                  std::size_t index) {
  const ptx::Field& field = sampler.analysis.program.fields[index];
  const auto given = static_cast<std::int64_t>(sampler.inputs.fields[index].bits);
  const int value_bits =
      field.type.bits - (sampler.analysis.indexing.fields[index].is_signed ? 1 : 0);
  const std::int64_t most =
      field.type.bits < 64 ? (std::int64_t{1} << value_bits) - 1 : largest_size;
  if (given < 1 || given > most) {
    return std::nullopt;
  }
  Stretcher stretcher(sampler, geometry, max_grid, index);
  const auto other = stretcher.ends_at(given > 4096 ? given / 2 : 4 * given + 2048);
  const auto own = stretcher.ends_at(given);
  std::array<bool, 3> grows{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    grows.at(axis) = own.at(axis) && other.at(axis) &&
                     (given > 4096 ? other.at(axis) < own.at(axis) : other.at(axis) > own.at(axis));
    if (grows.at(axis)) {
      stretcher.learn_idle(axis, *own.at(axis));
    }
  }
  if (grows == std::array<bool, 3>{}) {
    return std::nullopt;
  }
  Depth depth = Depth::starts;
  const auto is_right = [&](std::int64_t size) {
    return sampler.steps_left > 0 && size <= most && !stretcher.failure_at(size, grows, depth);
  };
  std::int64_t low = given;
  while (is_right(2 * low)) {
    low *= 2;
  }
  std::int64_t broken = first_failing(low, 2 * low, is_right);
  // More is slow to run, and mostly breaks at or just below the size at which less does.
  for (const Depth deeper : {Depth::threads, Depth::block}) {
    depth = deeper;
    low = broken - 1;
    for (std::int64_t step = 1; low > 0 && !is_right(low); step *= 8) {
      broken = std::exchange(low, std::max<std::int64_t>(low - step, 0));
    }
    broken = first_failing(low, broken, is_right);
  }
  const bool outgrows_grid = broken <= most && stretcher.failure_at(broken, grows, Depth::starts) ==
                                                   SizeCause::grid_dimension;
  const SizeCause cause = outgrows_grid ? SizeCause::grid_dimension : SizeCause::index_overflow;
  // A loop over this launch's grid takes one more step after its last element.
  for (std::size_t axis = 0; axis < 3 && !outgrows_grid; ++axis) {
    if (grows.at(axis) && sampler.analysis.shape_use.axes.at(axis).span) {
      const auto type_end =
          std::max(static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(broken - 1))),
                   std::int64_t{1} << 31);
      broken = std::min(broken, std::max(type_end - along(threads_of(geometry), axis), given + 1));
    }
  }
  return sampler.steps_left > 0 && broken > 1 && broken <= largest_size
             ? std::optional(SizeLimit{field.parameter, broken - 1, cause})
             : std::nullopt;
}

}  // namespace

std::vector<SizeLimit> Checker::size_limits(const Launch& launch, std::int64_t steps) const {
  const ptx::Analysis& analysis = sampler_.analysis;
  std::vector<SizeLimit> limits;
  std::int64_t steps_left = steps;
  for (std::size_t index = 0; index < analysis.program.fields.size() && steps_left > 0; ++index) {
    const ptx::Field& field = analysis.program.fields[index];
    const ptx::FieldUse& use = analysis.indexing.fields[index];
    if (use.is_pointer || use.is_real || sampler_.inputs.fields[index].traits != 0 ||
        analysis.program.parameters[field.parameter].is_struct ||
        !analysis.flow.deciding_registers[ptx::at(field.reg)]) {
      continue;
    }
    Sampler sampler(analysis, sampler_.inputs);
    std::ranges::for_each(sampler.inputs.buffers,
                          [](ptx::KnownBuffer& buffer) { buffer.bytes.reset(); });
    const std::int64_t share = sampler.steps_left = std::min(steps / 2, steps_left);
    if (const auto limit =
            limit_of(sampler, geometry_of(launch), device_.architecture.max_grid, index)) {
      limits.push_back(*limit);
    }
    steps_left -= share - sampler.steps_left;
  }
  std::ranges::sort(limits, {}, &SizeLimit::argument);
  return limits;
}

}  // namespace smfit::checking

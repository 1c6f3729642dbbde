#include "model/check/reach.hpp"

#include <algorithm>
#include <cmath>

#include "model/check/work_end.hpp"
#include "model/geometry.hpp"

namespace smfit::checking {

Dim3 unrepeated_blocks(Sampler& sampler, const Geometry& geometry, Dim3 blocks) {
  std::set<std::int64_t> periods{1, geometry.grid.x, geometry.grid.y, geometry.grid.z};
  for (const ptx::Value& field : sampler.inputs.fields) {
    periods.insert(ptx::as_signed(field.bits));
  }
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const Ray ray{middle_of(geometry), &Thread::block, axis};
    const std::int64_t last = along(blocks, axis) - 1;
    const auto of_thread = [&](std::int64_t position) {
      return addresses_in(sampler.run_briefly(geometry, ray.at(position)));
    };
    const auto of_block = [&](std::int64_t position) {
      const Trace trace = sampler.trace_of(geometry, std::array{ray.at(position).block});
      return trace.is_finished && trace.stored_buffers.any() ? addresses_in(trace)
                                                             : std::set<std::uint64_t>();
    };
    const auto are_alike = [&](std::int64_t one, std::int64_t other) {
      const std::set<std::uint64_t> own =
          of_thread(one) == of_thread(other) ? of_block(one) : std::set<std::uint64_t>();
      return !own.empty() && own == of_block(other);
    };
    const auto period = std::ranges::find_if(periods, [&](std::int64_t one) {
      return one > 0 && one <= last && are_alike(0, one) && are_alike(last % one, last);
    });
    along(blocks, axis) = period == periods.end() ? last + 1 : *period;
  }
  return blocks;
}

double most_elements_reached(Sampler& sampler, const Geometry& geometry,
                             std::optional<std::uint64_t> address) {
  const int cell_bytes = sampler.analysis.layout.global_cell_bytes;
  int narrowest_bytes = cell_bytes;
  for (const ptx::Instruction& in : sampler.analysis.program.instructions) {
    if (in.may_access_global()) {
      narrowest_bytes = std::min(narrowest_bytes, in.type.bytes());
    }
  }
  double most_cells = 0;
  for (const Dim3& block : {Dim3{0, 0, 0}, middle_of(geometry).block}) {
    const Trace trace = sampler.trace_of(geometry, std::array{block});
    if (!trace.is_finished) {
      return HUGE_VAL;
    }
    std::map<std::uint64_t, double> cells;  // by buffer
    for (const std::uint64_t one : addresses_in(trace)) {
      if (address.value_or(one) >> ptx::buffer_shift == one >> ptx::buffer_shift) {
        most_cells = std::max(most_cells, ++cells[one >> ptx::buffer_shift]);
      }
    }
  }
  // Threads that do less on made-up data are not idle.
  const Thread last{last_of(geometry.grid)};
  const Thread at_work =
      sampler.run_briefly(geometry, last).data_steers ? last : last_at_work(sampler, geometry);
  return most_cells * cell_bytes / narrowest_bytes *
         real_volume(unrepeated_blocks(sampler, geometry, count_up_to(at_work.block)));
}

}  // namespace smfit::checking

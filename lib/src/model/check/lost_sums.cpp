#include "model/check/lost_sums.hpp"

#include <algorithm>
#include <utility>

#include "model/geometry.hpp"

namespace smfit::checking {
namespace {

using ptx::Event;

/// Sums past the end that an argument gives are padding, if none is lost once it spans the block.
bool is_padding(Sampler& sampler, const Geometry& geometry, const Thread& loser) {
  return std::ranges::any_of(sampler.inputs.fields, [&](ptx::Value& field) {
    if (field.traits != 0 || field.bits == 0 || std::cmp_greater(field.bits, loser.index.x)) {
      return false;
    }
    const std::uint64_t given = std::exchange(field.bits, volume(geometry.block));
    const Trace fuller = sampler.trace_of(geometry, std::array{loser.block});
    field.bits = given;
    return fuller.is_finished && !fuller.has(Event::lost_shared);
  });
}

/// Of the threads that left something in global memory.
std::vector<Dim3> writers_in(const Trace& trace, const Geometry& geometry) {
  std::vector<Dim3> indices;
  trace.global.for_each([&](std::uint64_t /*address*/, const ptx::Cell& cell) {
    if (cell.is_written()) {
      indices.push_back(trace.thread_of(cell.writes[0], geometry.block).index);
    }
  });
  return indices;
}

/// The other block reads some of the values that this one reads from a buffer, but not all.
bool shares_halo(const Trace& own, const Trace& other) {
  std::map<std::uint64_t, std::set<bool>> are_shared;  // by buffer
  own.global.for_each([&](std::uint64_t address, const ptx::Cell& cell) {
    if ((cell.readings & ptx::reading_as_value) != 0 && !cell.is_atomic) {
      are_shared[address >> ptx::buffer_shift].insert(other.global.find(address).is_touched());
    }
  });
  return std::ranges::any_of(are_shared, [](const auto& one) { return one.second.size() > 1; });
}

/// Tiles that overlap leave the sums at their rims to one another.
bool has_halo(Sampler& sampler, const Geometry& geometry, const Dim3& block, const Trace& own) {
  // A reduction's inputs may overlap too, but one thread of a row stores its result.
  const std::vector<Dim3> writers = writers_in(own, geometry);
  if (std::ranges::adjacent_find(writers, std::not_equal_to{}, &Dim3::x) == writers.end()) {
    return false;
  }
  return std::ranges::any_of(std::array{0U, 1U, 2U}, [&](std::size_t axis) {
    Dim3 beside = block;
    along(beside, axis) += along(block, axis) > 0 ? -1 : 1;
    return along(geometry.grid, axis) > 1 &&
           shares_halo(own, sampler.trace_of(geometry, std::array{beside}));
  });
}

enum class Loss { meant, perhaps_meant, fault };

Loss judge_loss(Sampler& sampler, const Geometry& geometry, std::span<const Dim3> blocks,
                const Thread& loser) {
  const Trace own = sampler.trace_of(geometry, std::array{loser.block});
  if (has_halo(sampler, geometry, loser.block, own) || is_padding(sampler, geometry, loser)) {
    return Loss::meant;
  }
  const auto has_result = [&](const Trace& trace) {
    return std::ranges::count(writers_in(trace, geometry), loser.index) > 0;
  };
  // Its like in another block stores a result, so here a bounds check may have held one back.
  const bool is_held_back = std::ranges::any_of(blocks, [&](const Dim3& block) {
    const Trace other = sampler.trace_of(geometry, std::array{block});
    return !other.has(Event::lost_shared) && has_result(other);
  });
  return !is_held_back ? Loss::fault : has_result(own) ? Loss::perhaps_meant : Loss::meant;
}

}  // namespace

void excuse_lost_sums(Sampler& sampler, const Geometry& geometry, std::span<const Dim3> blocks,
                      Trace& trace) {
  for (auto entry = trace.findings.lower_bound({Event::lost_shared, 0});
       entry != trace.findings.end() && entry->second.event == Event::lost_shared;) {
    const Loss loss = judge_loss(sampler, geometry, blocks, entry->second.thread);
    entry->second.is_certain &= loss == Loss::fault;
    entry = loss == Loss::meant ? trace.findings.erase(entry) : std::next(entry);
  }
}

}  // namespace smfit::checking

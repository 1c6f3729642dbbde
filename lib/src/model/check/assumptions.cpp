#include "model/check/assumptions.hpp"

#include <fmt/format.h>

#include "support/text.hpp"

namespace smfit::checking {
namespace {

/// The parameters, counted from 1, of the buffers whose indices pass the test.
template <class Test>
std::vector<std::string> arguments_where(const ptx::Inputs& inputs, const Test& test) {
  std::set<std::size_t> parameters;
  for (std::size_t index = 0; index < inputs.buffers.size(); ++index) {
    if (test(index)) {
      parameters.insert(inputs.buffers[index].parameter + 1);
    }
  }
  std::vector<std::string> numbers;
  std::ranges::transform(parameters, std::back_inserter(numbers),
                         [](std::size_t one) { return std::to_string(one); });
  return numbers;
}

std::string named(const std::vector<std::string>& numbers) {
  return fmt::format("argument{} {}", numbers.size() == 1 ? "" : "s", text::list(numbers, "and"));
}

/// Those along which each block has work of its own, and nothing in the code says how many are due.
std::vector<std::string> unguarded_axes(const ptx::Indexing& indexing) {
  std::vector<std::string> names;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (const ptx::GridAxis& one = indexing.grid_axes.at(axis);
        one.is_used && !one.is_bounded && !one.loops) {
      names.emplace_back(1, "xyz"[axis]);
    }
  }
  return names;
}

}  // namespace

std::vector<std::string> assumptions_of(const Sampler& sampler, const Survey& seen, bool is_proved,
                                        Known known) {
  const Trace& trace = seen.trace;
  const auto is_in = [](const std::bitset<64>& buffers, std::size_t index) {
    return buffers[(ptx::base_address(index, ptx::buffer_shift) >> ptx::buffer_shift) %
                   buffers.size()];
  };
  const auto unsized = arguments_where(
      sampler.inputs, [&](std::size_t index) { return !sampler.inputs.buffers[index].bytes; });
  const auto indexed = arguments_where(sampler.inputs, [&](std::size_t index) {
    return is_in(trace.gathered_buffers | trace.scattered_buffers, index);
  });
  const bool may_meet = trace.scatters || (trace.gathered_buffers & trace.stored_buffers).any() ||
                        std::ranges::any_of(trace.findings, [](const auto& one) {
                          return is_meeting(one.first.first);
                        });

  std::vector<std::string> sentences;
  const auto add_if = [&](bool applies, std::string_view sentence) {
    if (applies) {
      sentences.emplace_back(sentence);
    }
  };
  add_if(!unsized.empty(),
         named(unsized) + (unsized.size() == 1 ? " is" : " are") + " large enough");
  add_if(!known.addresses && sampler.inputs.buffers.size() > 1,
         "a buffer that is written overlaps no other");
  const std::vector<std::string> open_axes = unguarded_axes(sampler.analysis.indexing);
  add_if(!known.work && !open_axes.empty(),
         fmt::format("the grid covers your problem along {}, where no bounds check shows its size",
                     text::list(open_axes, "and")));
  if (!is_proved) {
    add_if(!indexed.empty(),
           "the indices into " + named(indexed) + " that come from memory are in range");
    add_if(may_meet, "your data does not make two threads race for one address");
    add_if(trace.trusts.lockstep, "the threads of a warp run in lockstep");
    add_if(trace.trusts.fences,
           "data that is handed over by a fence and an atomic is awaited before it is read");
    add_if(trace.trusts.stale_reads,
           "a read beside another thread's update may have the old value or the new");
    add_if(trace.trusts.parted_barriers,
           "threads may meet at different __syncthreads(), which CUDA does not promise");
    add_if(trace.has_harmless_races,
           "threads that write one address store the same value, on your data too");
    add_if(trace.data_steers, "your data causes no fault; smfit ran the kernel on made-up data");
    add_if(!seen.is_whole, like_the_sample);
    add_if(seen.is_whole && !trace.data_steers && !trace.trusts.any() && !trace.has_harmless_races,
           "another order of its threads, another place for its memory, or other bits in values "
           "that CUDA leaves open, shows no fault");
  }
  return sentences;
}

}  // namespace smfit::checking

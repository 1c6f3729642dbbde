#include "tune/source_lines.hpp"

#include <algorithm>
#include <cstring>

#include <fmt/ranges.h>

#include "model/geometry.hpp"
#include "support/text.hpp"

namespace smfit::tuning {
namespace {

struct AxisFormula {
  std::string text;
  std::string legend;
};

/// The values that the size may have, each with where it is from, the likeliest first. A guard may
/// stop short of the size by a border, and the old launch reach past it.
std::vector<std::pair<std::int64_t, std::string>> sizes_between(const KernelCode& code,
                                                                std::size_t axis,
                                                                std::int64_t guarded,
                                                                std::int64_t launched) {
  std::vector<std::pair<std::int64_t, std::string>> sizes;
  const std::vector<ptx::Field>& fields = code.analysis->program.fields;
  const std::vector<std::vector<std::byte>> all_bytes = ptx::field_bytes(code);
  for (std::size_t index = 0; index < fields.size(); ++index) {
    std::int64_t value = 0;
    if (!all_bytes[index].empty() && code.analysis->indexing.fields[index].bounded_axis == axis) {
      std::memcpy(&value, all_bytes[index].data(), all_bytes[index].size());
    }
    if (value >= guarded && value <= std::max(guarded, launched)) {
      sizes.emplace_back(
          value,
          fmt::format(
              " ({}argument {})",
              code.analysis->program.parameters[fields[index].parameter].is_struct ? "in " : "",
              fields[index].parameter + 1));
    }
  }
  std::ranges::sort(sizes);
  sizes.insert(sizes.end(), {{guarded, " threads"}, {launched, " threads"}});
  return sizes;
}

AxisFormula formula_along(const search::Subject& subject, const Launch& launch, std::size_t axis,
                          const std::string& size) {
  const Launch& old = subject.request.old_launch.value();
  const MappedAxis& mapped = subject.mapping.axes.at(axis);
  const std::int64_t blocks = along(*launch.grid, axis);
  const std::size_t block_axis = mapped.block_axis.value_or(axis);
  const std::int64_t threads = along(launch.block, block_axis);
  const std::int64_t old_threads = along(old.block, block_axis);
  if (blocks == along(*old.grid, axis) && (!mapped.block_axis || threads == old_threads)) {
    return {blocks == 1 ? "1" : fmt::format("old_grid.{}", "xyz"[axis])};
  }
  const std::string extent = fmt::format("block.{}", "xyz"[block_axis]);
  for (const auto& [count, origin] :
       sizes_between(subject.request.code, axis, mapped.extent,
                     detail::capped_product(along(*old.grid, axis), old_threads))) {
    if (detail::divide_up(count, threads) == blocks) {
      const std::string legend = fmt::format("{} = {}{}", size, count, origin);
      return mapped.is_unguarded
                 ? AxisFormula{fmt::format("{} / {}", size, extent),
                               legend + ", which the block must divide"}
                 : AxisFormula{fmt::format("({0} + {1} - 1) / {1}", size, extent), legend};
    }
  }
  return {std::to_string(blocks), fmt::format("{} holds for this problem only", blocks)};
}

std::string grid_line(const search::Subject& subject, const search::Proposal& proposal) {
  const Dim3 grid = proposal.launch.grid.value();
  if (proposal.waves > 0 && grid == Dim3{std::int64_t{proposal.waves} * proposal.blocks_per_sm *
                                         subject.device.sm_count.value_or(0)}) {
    return fmt::format("dim3 grid({} * sm_count);  // the kernel loops over the rest",
                       proposal.waves * proposal.blocks_per_sm);
  }
  const auto& axes = subject.mapping.axes;
  const std::size_t count = grid.z > 1 || axes[2].block_axis   ? 3
                            : grid.y > 1 || axes[1].block_axis ? 2
                                                               : 1;
  std::vector<std::string> texts;
  std::vector<std::string> legends;
  for (std::size_t axis = 0; axis < count; ++axis) {
    const auto [text, legend] = formula_along(subject, proposal.launch, axis,
                                              count == 1 ? "n" : std::string("n") + "xyz"[axis]);
    texts.push_back(text);
    legends.push_back(legend);
  }
  std::erase(legends, "");
  return fmt::format("dim3 grid({});{}{}", fmt::join(texts, ", "), legends.empty() ? "" : "  // ",
                     fmt::join(legends, "; "));
}

}  // namespace

std::vector<std::string> source_lines(const search::Subject& subject,
                                      const search::Proposal& proposal) {
  const Launch& launch = proposal.launch;
  std::vector<std::string> lines{
      fmt::format("dim3 block({});", text::replaced(text::dims(launch.block), "x", ", ")),
      grid_line(subject, proposal)};
  if (const std::int64_t bytes = launch.dynamic_shared.bytes;
      bytes != subject.request.old_launch->dynamic_shared.bytes) {
    lines.push_back(
        fmt::format("size_t shared_bytes = {};  // for this block and these arguments", bytes));
  }
  return lines;
}

}  // namespace smfit::tuning

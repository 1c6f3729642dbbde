#include "tune/same_results.hpp"

#include <limits>

#include <fmt/format.h>

#include "support/text.hpp"

namespace smfit::tuning {
namespace {

using recorder::Result;
using recorder::ResultKind;

/// Threads may copy in any order, so results are matched by their kind and size first.
using ResultSort = std::tuple<ResultKind, std::uint64_t, std::uint64_t>;
using SortedResults = std::map<ResultSort, std::vector<KeptResult>>;

SortedResults sorted_results(const WholeRun& run) {
  SortedResults sorted;
  recorder::Board& board = run.board();
  for (const Result& result :
       std::span(board.results)
           .first(std::min<std::size_t>(board.result_count, recorder::most_results))) {
    sorted[{result.kind, result.row_bytes, result.rows}].push_back(
        {&result, board[result.content]});
  }
  return sorted;
}

std::multiset<std::uint64_t> hashes_of(std::span<const KeptResult> results) {
  std::multiset<std::uint64_t> hashes;
  std::ranges::for_each(results, [&](const KeptResult& one) { hashes.insert(one.facts->hash); });
  return hashes;
}

std::string result_text(const Result& result) {
  const auto size = [](std::uint64_t bytes) {
    return text::bytes(static_cast<std::int64_t>(bytes));
  };
  return result.kind == ResultKind::copy
             ? fmt::format("a copy of {} from the GPU", size(result.row_bytes * result.rows))
             : fmt::format(
                   "a buffer of {} in {} memory", size(result.allocation.bytes),
                   result.kind == ResultKind::device_memory ? "device" : "managed or pinned");
}

}  // namespace

const BufferTypes& ResultComparer::types_of(const Result& result) {
  const recorder::Span& allocation = result.allocation;
  const std::string variable(reference_.board().text(result.variable));
  const auto [known, is_new] = types_.try_emplace({allocation.address, allocation.bytes, variable});
  const auto is_it = [&](const recorder::Span& buffer) {
    return buffer.address == allocation.address && buffer.bytes == allocation.bytes;
  };
  for (ProgramKernel& kernel : kernels_.first(is_new ? kernels_.size() : 0)) {
    if (!variable.empty() && kernel.code().analysis &&
        kernel.stores().by_variable.contains(variable)) {
      known->second.add_pointer(0, kernel.stores().by_variable.at(variable));
    }
    for (const Recorded& recorded : kernel.launches) {
      if (std::ranges::any_of(recorded.buffers, is_it) && kernel.code().analysis) {
        for (const ptx::PointerArgument& pointer : kernel.pointers_of(recorded)) {
          if (pointer.address - allocation.address < allocation.bytes) {
            known->second.add_pointer(pointer.address, pointer.stores);
          }
        }
      }
    }
  }
  return known->second;
}

Mismatch ResultComparer::mismatch_of(const KeptResult& expected, const KeptResult& found,
                                     double tolerance, std::int64_t enough) {
  const Result& facts = *expected.facts;
  const std::uint64_t bytes = facts.rows * facts.row_bytes;
  if (facts.hash == found.facts->hash) {
    return {};
  }
  if (expected.content.size() != bytes || found.content.size() != bytes) {
    return {static_cast<std::int64_t>(bytes), std::numeric_limits<double>::infinity()};
  }
  Mismatch mismatch;
  for (std::size_t row = 0; row < facts.rows && mismatch.count < enough; ++row) {
    const std::size_t start = row * facts.row_bytes;
    mismatch.add(types_of(facts).compare(
        facts.address + row * facts.pitch, expected.content.subspan(start, facts.row_bytes),
        found.content.subspan(start, facts.row_bytes), tolerance, enough));
  }
  return mismatch;
}

void ResultComparer::compare_result(const KeptResult& expected, std::span<const KeptResult> plain,
                                    const KeptResult& found, Likeness& likeness) {
  // Two draws of noise are seldom further apart than this.
  constexpr std::int64_t count_margin = 8;
  constexpr double size_margin = 10;
  likeness.is_identical &= expected.facts->hash == found.facts->hash;
  if (mismatch_of(expected, found, tolerance_, 1).count == 0) {
    return;
  }
  Mismatch noise;
  for (const KeptResult& other : plain) {
    noise.add(mismatch_of(expected, other, tolerance_, INT64_MAX));
  }
  const std::int64_t most_count = count_margin * noise.count;
  if (const Mismatch own = mismatch_of(expected, found, tolerance_, most_count + 1);
      own.count <= most_count && own.largest <= size_margin * noise.largest) {
    ++likeness.varying_count;
    return;
  }
  constexpr double loose_tolerance = 0.1;
  likeness.difference =
      result_text(*expected.facts) + " differs" +
      (expected.content.empty() || found.content.empty()
           ? ", and past the first GiB of results only equal bytes count as the same"
       : mismatch_of(expected, found, loose_tolerance, 1).count == 0
           ? ", though only a little. If that is rounding which has built up, raise --tolerance"
           : "");
}

Likeness ResultComparer::compare_data(std::span<const WholeRun> plain, const WholeRun& run) {
  SortedResults expected = sorted_results(reference_);
  SortedResults found = sorted_results(run);
  std::vector<SortedResults> others;
  std::ranges::transform(plain, std::back_inserter(others), sorted_results);
  std::ranges::for_each(found, [&](const auto& entry) { expected.try_emplace(entry.first); });
  Likeness likeness;
  for (const auto& entry : expected) {
    const ResultSort& sort = entry.first;
    const std::vector<KeptResult>& results = entry.second;
    const std::vector<KeptResult>& own = found[sort];
    if (!likeness.difference.empty() || hashes_of(results) == hashes_of(own)) {
      continue;
    }
    if (std::ranges::any_of(
            others, [&](SortedResults& other) { return other[sort].size() != results.size(); })) {
      likeness.varying_count += std::ssize(own);
      likeness.is_identical = false;
    } else if (own.size() != results.size()) {
      likeness.difference = fmt::format("{} is seen {}, against {}",
                                        result_text(*(own.empty() ? results : own).front().facts),
                                        text::count(std::ssize(own), "time"), results.size());
    } else {
      for (std::size_t index = 0; index < results.size() && likeness.difference.empty(); ++index) {
        std::vector<KeptResult> alike;
        std::ranges::transform(others, std::back_inserter(alike),
                               [&](SortedResults& other) { return other[sort][index]; });
        compare_result(results[index], alike, own[index], likeness);
      }
    }
  }
  return likeness;
}

}  // namespace smfit::tuning

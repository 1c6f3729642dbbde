// Problem 5: every thread sums thousands of entries of a read-only table, in one of six patterns.
#include "workloads/accuracy.hpp"
#include "workloads/buffers.hpp"
#include "workloads/random.hpp"
#include "workloads/table_kernels.hpp"

namespace smfit::workloads {
namespace table {
namespace {

/// Whole numbers from 1 to 63, so that a float holds every sum exactly and in any order.
std::vector<float> random_entries(std::int64_t count) {
  std::vector<float> entries;
  entries.reserve(static_cast<std::size_t>(count));
  for (std::int64_t entry = 0; entry < count; ++entry) {
    entries.push_back(static_cast<float>(1 + random_bits(entry) % 63));
  }
  return entries;
}

double expected_sum(const TableCase& sizes, const std::vector<float>& entries, std::int64_t lookups,
                    std::uint32_t thread) {
  const std::uint64_t lane = thread % warp_size;
  const std::uint64_t unit = sizes.lanes == Lanes::consecutive ? warp_size : 1;
  std::uint32_t state = first_state(sizes.lanes == Lanes::scattered ? thread : thread / warp_size);
  const auto draw = [&] {
    state = next_state(state);
    return (state * (entries.size() / unit) >> 32) * unit;
  };

  // In sequence, the walk is whole turns through the table, so where it starts does not matter.
  std::uint64_t position = draw() + (sizes.lanes == Lanes::consecutive ? lane : 0);
  std::uint64_t stride = unit;
  auto sum = static_cast<double>(lane);
  for (std::int64_t done = 0; done < lookups; ++done) {
    if (sizes.order == Order::random && done % lookups_per_stride == 0) {
      stride = draw();
    }
    position = (position + stride) % entries.size();
    sum += entries[position];
  }
  return sum;
}

Pattern pattern_of(const TableCase& sizes) {
  const bool random = sizes.order == Order::random;
  if (sizes.lanes == Lanes::same) {
    return random ? Pattern::same_random : Pattern::same_sequential;
  }
  if (sizes.lanes == Lanes::consecutive) {
    return random ? Pattern::consecutive_random : Pattern::consecutive_sequential;
  }
  return random ? Pattern::scattered_random : Pattern::scattered_sequential;
}

int warps_in_full_gpu() {
  return device_attribute(cudaDevAttrMultiProcessorCount) *
         device_attribute(cudaDevAttrMaxThreadsPerMultiProcessor) / warp_size;
}

std::vector<Form> forms_of(Pattern pattern, std::int64_t lookups,
                           const gpu::DeviceBuffer<float>& entries,
                           const RotatedBuffer<float>& sums) {
  const Kernels kernel = kernels();
  const auto rows = static_cast<int>(entries.size() / warp_size);
  const auto arguments = [=](const Run& /*run*/) {
    return Arguments{entries.data(),
                     rows,
                     static_cast<int>(lookups),
                     pattern,
                     sums.for_run(0),
                     static_cast<int>(sums.size())};
  };
  std::vector<Form> forms;
  const auto add = [&](const char* name, KernelFunction<Arguments> function,
                       std::vector<Dim3> blocks) {
    forms.push_back({.name = name,
                     .kernel = address_of(function),
                     .extent = {sums.size()},
                     .blocks = std::move(blocks),
                     .enqueue = once(function, arguments)});
  };
  if (rows <= most_register_rows) {
    add("registers", rows <= few_register_rows ? kernel.few_registers : kernel.most_registers,
        {{128}, {256}});
  }
  if (rows <= most_constant_rows) {
    add("constant", kernel.constant, {{128}, {256}, {512}, {1024}});
    forms.back().prepare = [=](const LaunchShape&) { upload_constant(entries.data(), rows); };
  }
  add("shared", kernel.shared, {{128}, {256}, {1024}});
  forms.back().dynamic_shared.bytes = rows * TableCase::row_bytes;
  if (pattern == Pattern::same_sequential || pattern == Pattern::consecutive_sequential) {
    add("shared_tiled", kernel.shared_tiled, {{256}, {1024}});
    forms.back().dynamic_shared.bytes_per_thread = bytes_in<float>;
  }
  add("global", kernel.global, {{256}, {1024}});
  return forms;
}

}  // namespace
}  // namespace table

// Staying in a cache is what a table is for, so it is not rotated.
Workload make_workload(const TableCase& sizes, std::int64_t /*cache_bytes*/) {
  using namespace table;
  require_memory(sizes.bytes);
  const std::int64_t count = divide_up(sizes.bytes, TableCase::row_bytes) * warp_size;
  const std::int64_t lookups = divide_up(sizes.least_lookups, count) * count;
  const std::int64_t threads = std::int64_t{warp_size} * sizes.warps.value_or(warps_in_full_gpu());
  const std::vector<float> drawn = random_entries(count);
  const gpu::DeviceBuffer<float> entries(drawn);
  const RotatedBuffer<float> sums(threads);
  Reference reference{.indices = sample_indices(threads)};
  for (const std::int64_t thread : reference.indices) {
    reference.values.push_back(
        expected_sum(sizes, drawn, lookups, static_cast<std::uint32_t>(thread)));
  }
  return {.metric = {Unit::lookups, static_cast<double>(threads * lookups), 0},
          .forms = forms_of(pattern_of(sizes), lookups, entries, sums),
          .reset = [=] { sums.poison(); },
          .output = [=] { return sums.first_copy(); },
          .relative_error = std::bind_front(largest_error, std::move(reference))};
}

}  // namespace smfit::workloads

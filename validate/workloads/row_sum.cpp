// Problem 3: the sum of each row of a square matrix of floats.
#include "workloads/accuracy.hpp"
#include "workloads/buffers.hpp"
#include "workloads/cub_form.hpp"
#include "workloads/random.hpp"
#include "workloads/row_sum_kernels.hpp"

namespace smfit::workloads {
namespace row_sum {
namespace {

std::vector<Form> forms_of(const RotatedBuffer<float>& matrix, const RotatedBuffer<float>& sums) {
  const Kernels kernel = kernels();
  const Dim3 rows{sums.size()};
  const auto arguments = [=](const Run& run) {
    return Arguments{matrix.for_run(run.index), sums.for_run(0), static_cast<int>(rows.x)};
  };
  std::vector<Form> forms{
      {.name = "in-place",
       .kernel = address_of(kernel.in_place),
       .mapping = Mapping::fixed_grid,
       .extent = rows,
       .blocks = {{128}, {256}, {512}, {1024}},
       .enqueue = once(kernel.in_place, arguments)},
      {.name = "thread-per-row",
       .kernel = address_of(kernel.thread_per_row),
       .mapping = Mapping::fixed_grid,
       .extent = {1},
       .blocks = {{256}, {512}, {1024}},
       .enqueue = once(kernel.thread_per_row, arguments)},
      {.name = "shared-tree",
       .kernel = address_of(kernel.shared_tree),
       .mapping = Mapping::fixed_grid,
       .extent = rows,
       .dynamic_shared = {.bytes_per_thread = bytes_in<float>},
       .blocks = {{32}, {64}, {128}, {256}, {512}, {1024}},
       .enqueue = once(kernel.shared_tree, arguments)},
      {.name = "transpose",
       .kernel = address_of(kernel.transpose),
       .extent = rows,
       .dynamic_shared = {.bytes_per_thread = tile_pitch * bytes_in<float>},
       .blocks = {{32}, {64}, {128}, {256}},
       .enqueue = once(kernel.transpose, arguments)},
      {.name = "shuffle",
       .role = Role::tuned,
       .kernel = address_of(kernel.shuffle),
       .mapping = Mapping::fixed_grid,
       .extent = rows,
       .blocks = {{32}, {64}, {128}, {256}, {512}, {1024}},
       .enqueue = once(kernel.shuffle, arguments)},
  };
  if (matrix.size() <= max_cub_elements) {
    forms.push_back(cub_form<CubRowSums>(static_cast<int>(rows.x), matrix, sums));
  }
  return forms;
}

}  // namespace
}  // namespace row_sum

Workload make_workload(const RowSumCase& sizes, std::int64_t cache_bytes) {
  const std::int64_t rows = sizes.rows;
  const int copies = copies_to_rotate(rows * rows * bytes_in<float>, cache_bytes);
  const RotatedBuffer<float> matrix(rows * rows, copies);
  const RotatedBuffer<float> sums(rows);
  Reference reference;
  for (std::int64_t row = 0; row < rows; ++row) {
    double sum = 0;
    for (std::int64_t column = 0; column < rows; ++column) {
      sum += double{random_float(row * rows + column)};
    }
    reference.values.push_back(sum);
  }
  const auto reset = [=] {
    for (int copy = 0; copy < copies; ++copy) {
      fill_random(matrix.for_run(copy), matrix.size());
    }
    sums.poison();
  };
  const std::int64_t bytes = (matrix.size() + sums.size()) * bytes_in<float>;
  return {.metric = {Unit::bytes, static_cast<double>(bytes), 2e-4, copies},
          .forms = row_sum::forms_of(matrix, sums),
          .reset = reset,
          .output = [=] { return sums.first_copy(); },
          .relative_error = std::bind_front(largest_error, std::move(reference))};
}

}  // namespace smfit::workloads

// A warp sums a row, at two counts of rows. No argument is the number of threads, and the smaller
// launch is the more frequent.
#include "common.cuh"

__global__ void sum_rows(float* sums, const float* matrix, int rows, int columns) {
  const int row = static_cast<int>((blockIdx.x * blockDim.x + threadIdx.x) / 32);
  const int lane = static_cast<int>(threadIdx.x % 32);
  if (row >= rows) {
    return;
  }
  float sum = 0;
  for (int column = lane; column < columns; column += 32) {
    sum += matrix[static_cast<std::size_t>(row) * columns + column];
  }
  for (int distance = 16; distance != 0; distance /= 2) {
    sum += __shfl_down_sync(~0U, sum, distance);
  }
  if (lane == 0) {
    sums[row] = sum;
  }
}

void launch(float* sums, const float* matrix, int rows, int columns) {
  const dim3 block(32);
  const dim3 grid(rows);
  sum_rows<<<grid, block>>>(sums, matrix, rows, columns);
}

int main() {
  const int rows = 200000;
  const int columns = 64;
  auto* sums = device_zeros<float>(rows);
  const float* matrix = to_device(std::vector<float>(std::size_t{rows} * columns, 1));
  for (int step = 0; step < 40; ++step) {
    launch(sums, matrix, rows / 2, columns);
  }
  for (int step = 0; step < 10; ++step) {
    launch(sums, matrix, rows, columns);
  }
  std::printf("sum %.0f\n", sum_on_host(sums, rows));
  return cuda_exit_status();
}

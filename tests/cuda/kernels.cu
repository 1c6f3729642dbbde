#include "cuda/kernels.hpp"

namespace smfit::test {
namespace {

__global__ void plain(unsigned* count) {
  atomicAdd(count, 1);
}

__global__ void __block_size__((128, 1, 1)) block_128(unsigned* count) {
  atomicAdd(count, 1);
}

__global__ void __block_size__((5, 3, 2)) block_5x3x2(unsigned* count) {
  atomicAdd(count, 1);
}

__global__ void __block_size__((64, 1, 1), (2, 1, 1)) block_64_in_pairs(unsigned* count) {
  atomicAdd(count, 1);
}

__global__ void __cluster_dims__(2, 1, 1) in_pairs(unsigned* count) {
  atomicAdd(count, 1);
}

__global__ void __launch_bounds__(64, 1, 4) clusters_up_to_4(unsigned* count) {
  atomicAdd(count, 1);
}

__global__ void rows_along_x(float* matrix, int rows, int columns) {
  const unsigned row = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned column = blockIdx.y * blockDim.y + threadIdx.y;
  if (row < rows && column < columns) {
    matrix[row * columns + column] += 1;
  }
}

__device__ unsigned launch_count;

__global__ void counted_rows_along_x(float* matrix, int rows, int columns) {
  const unsigned row = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned column = blockIdx.y * blockDim.y + threadIdx.y;
  if (row < rows && column < columns) {
    matrix[row * columns + column] += 1;
  }
  if (row == 0 && column == 0) {
    ++launch_count;
  }
}

__global__ void wired(float* matrix, int rows, int columns) {
  const unsigned column = blockIdx.x * 16 + threadIdx.x;
  const unsigned row = blockIdx.y * 16 + threadIdx.y;
  if (row < rows && column < columns) {
    matrix[row * columns + column] += 1;
  }
}

}  // namespace

MatrixKernel kernel_with_rows_along_x() {
  return rows_along_x;
}

MatrixKernel kernel_that_counts_launches() {
  return counted_rows_along_x;
}

MatrixKernel kernel_wired_to_16x16() {
  return wired;
}

CountingKernels counting_kernels() {
  return {plain, block_128, block_5x3x2, block_64_in_pairs, in_pairs, clusters_up_to_4};
}

}  // namespace smfit::test

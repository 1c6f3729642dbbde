#pragma once

namespace smfit::test {

/// Each adds its threads to the counter.
using CountingKernel = void (*)(unsigned*);

struct CountingKernels {
  CountingKernel plain;
  CountingKernel block_128;
  CountingKernel block_5x3x2;
  CountingKernel block_64_in_pairs;
  CountingKernel in_pairs;
  CountingKernel clusters_up_to_4;
};

CountingKernels counting_kernels();

/// Each adds 1 to a matrix of rows x columns.
using MatrixKernel = void (*)(float* matrix, int rows, int columns);

MatrixKernel kernel_with_rows_along_x();
/// Likewise, and it adds to a __device__ variable.
MatrixKernel kernel_that_counts_launches();
MatrixKernel kernel_wired_to_16x16();

}  // namespace smfit::test

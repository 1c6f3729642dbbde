// Kernels that give wrong results at most blocks or grids. cases.toml gives a right launch of each.
#define KERNEL extern "C" __global__ void

KERNEL wired_index(float* out, const float* in, int width, int height) {
  const unsigned x = blockIdx.x * 16 + threadIdx.x;
  const unsigned y = blockIdx.y * 16 + threadIdx.y;
  if (x < width && y < height) {
    out[y * width + x] = 2 * in[y * width + x];
  }
}

KERNEL tiled_product(float* out, const float* a, const float* b, int n) {
  __shared__ float left[16][16];
  __shared__ float right[16][16];
  const unsigned column = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned row = blockIdx.y * blockDim.y + threadIdx.y;
  float sum = 0;
  for (unsigned start = 0; start < n; start += 16) {
    left[threadIdx.y][threadIdx.x] = a[row * n + start + threadIdx.x];
    right[threadIdx.y][threadIdx.x] = b[(start + threadIdx.y) * n + column];
    __syncthreads();
    for (int k = 0; k < 16; ++k) {
      sum += left[threadIdx.y][k] * right[k][threadIdx.x];
    }
    __syncthreads();
  }
  out[row * n + column] = sum;
}

KERNEL tiled_transpose(float* out, const float* in, int n) {
  __shared__ float tile[32][33];
  for (unsigned j = 0; j < 32; j += 8) {
    tile[threadIdx.y + j][threadIdx.x] =
        in[(blockIdx.y * 32 + threadIdx.y + j) * n + blockIdx.x * 32 + threadIdx.x];
  }
  __syncthreads();
  for (unsigned j = 0; j < 32; j += 8) {
    out[(blockIdx.x * 32 + threadIdx.y + j) * n + blockIdx.y * 32 + threadIdx.x] =
        tile[threadIdx.x][threadIdx.y + j];
  }
}

KERNEL sum_within_256(float* total, const float* in, int n) {
  __shared__ float partial[256];
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  partial[threadIdx.x] = i < n ? in[i] : 0;
  __syncthreads();
  for (unsigned half = blockDim.x / 2; half > 0; half >>= 1) {
    if (threadIdx.x < half) {
      partial[threadIdx.x] += partial[threadIdx.x + half];
    }
    __syncthreads();
  }
  if (threadIdx.x == 0) {
    atomicAdd(total, partial[0]);
  }
}

KERNEL sum_of_exactly_128(float* total, const float* in, int n) {
  __shared__ float partial[128];
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  partial[threadIdx.x] = i < n ? in[i] : 0;
  __syncthreads();
  for (unsigned half = 64; half > 0; half >>= 1) {
    if (threadIdx.x < half) {
      partial[threadIdx.x] += partial[threadIdx.x + half];
    }
    __syncthreads();
  }
  if (threadIdx.x == 0) {
    atomicAdd(total, partial[0]);
  }
}

KERNEL sum_two_a_thread(float* total, const float* in, int n) {
  extern __shared__ float sums[];
  const unsigned i = blockIdx.x * blockDim.x * 2 + threadIdx.x;
  sums[threadIdx.x] = (i < n ? in[i] : 0) + (i + blockDim.x < n ? in[i + blockDim.x] : 0);
  __syncthreads();
  for (unsigned step = 1; step < blockDim.x; step *= 2) {
    if (threadIdx.x % (2 * step) == 0) {
      sums[threadIdx.x] += sums[threadIdx.x + step];
    }
    __syncthreads();
  }
  if (threadIdx.x == 0) {
    atomicAdd(total, sums[0]);
  }
}

KERNEL halo_stencil(float* out, const float* in, int n) {
  __shared__ float line[128 + 6];
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  line[threadIdx.x + 3] = in[i + 3];
  if (threadIdx.x < 3) {
    line[threadIdx.x] = in[i];
    line[threadIdx.x + 128 + 3] = in[i + 128 + 3];
  }
  __syncthreads();
  float sum = 0;
  for (unsigned k = 0; k < 7; ++k) {
    sum += line[threadIdx.x + k];
  }
  if (i < n) {
    out[i] = sum;
  }
}

KERNEL histogram(float* counts, const float* in, int n) {
  __shared__ unsigned bins[256];
  bins[threadIdx.x] = 0;
  __syncthreads();
  for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    atomicAdd(&bins[static_cast<int>(in[i] * 256)], 1);
  }
  __syncthreads();
  atomicAdd(&counts[threadIdx.x], static_cast<float>(bins[threadIdx.x]));
}

KERNEL flat_image(float* out, const float* in, int width, int height) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < width * height) {
    const unsigned row = i / width;
    out[i] = in[i] + static_cast<float>(row);
  }
}

KERNEL no_bounds_check(float* out, const float* in) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = in[i] + 1;
}

KERNEL four_a_thread(float* out, const float* in, int n) {
  const unsigned first = 4 * (blockIdx.x * blockDim.x + threadIdx.x);
  for (unsigned i = first; i < first + 4 && i < n; ++i) {
    out[i] = in[i] + 1;
  }
}

KERNEL thread_a_column(float* out, const float* in, int columns) {
  out[blockIdx.x * columns + threadIdx.x] = in[blockIdx.x * columns + threadIdx.x] + 1;
}

KERNEL one_warp_a_block(float* out, const float* in, int columns) {
  float sum = 0;
  for (unsigned k = threadIdx.x; k < columns; k += blockDim.x) {
    sum += in[blockIdx.x * columns + k];
  }
  for (int step = 16; step > 0; step /= 2) {
    sum += __shfl_down_sync(~0U, sum, step);
  }
  if (threadIdx.x == 0) {
    out[blockIdx.x] = sum;
  }
}

KERNEL wired_row_step(float* out, const float* in, int columns) {
  for (unsigned k = threadIdx.x; k < columns; k += 128) {
    out[blockIdx.x * columns + k] += in[blockIdx.x * columns + k];
  }
}

KERNEL plane_a_block(float* out, const float* in, int width, int height) {
  const unsigned x = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < width && y < height) {
    out[(blockIdx.z * height + y) * width + x] += in[(blockIdx.z * height + y) * width + x];
  }
}

KERNEL warp_rows_along_y(float* out, const float* in, int rows, int columns) {
  const unsigned row = blockIdx.x * blockDim.y + threadIdx.y;
  if (row >= rows) {
    return;
  }
  float sum = 0;
  for (unsigned k = threadIdx.x; k < columns; k += 32) {
    sum += in[row * columns + k];
  }
  for (int step = 16; step > 0; step /= 2) {
    sum += __shfl_xor_sync(~0U, sum, step);
  }
  out[row] = sum;
}

KERNEL loops_in_2d(float* out, const float* in, int width, int height) {
  for (unsigned y = blockIdx.y * blockDim.y + threadIdx.y; y < height;
       y += gridDim.y * blockDim.y) {
    for (unsigned x = blockIdx.x * blockDim.x + threadIdx.x; x < width;
         x += gridDim.x * blockDim.x) {
      out[y * width + x] += in[y * width + x];
    }
  }
}

KERNEL sum_with_unrolled_warp(float* total, const float* in, unsigned n) {
  extern __shared__ float sums[];
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  sums[threadIdx.x] = i < n ? in[i] : 0;
  __syncthreads();
  for (unsigned half = blockDim.x / 2; half > 32; half >>= 1) {
    if (threadIdx.x < half) {
      sums[threadIdx.x] += sums[threadIdx.x + half];
    }
    __syncthreads();
  }
  if (threadIdx.x < 32) {
    float sum = sums[threadIdx.x] + sums[threadIdx.x + 32];
    for (int step = 16; step > 0; step /= 2) {
      sum += __shfl_down_sync(~0U, sum, step);
    }
    if (threadIdx.x == 0) {
      atomicAdd(total, sum);
    }
  }
}

// No launch can be vouched for these, and cases.toml has none.

KERNEL shrinking_tile(float* out, const float* in, int n, int halo) {
  const int i =
      static_cast<int>(blockIdx.x) * (256 - 2 * halo) - halo + static_cast<int>(threadIdx.x);
  if (i >= 0 && i < n) {
    out[i] = in[i];
  }
}

KERNEL two_tasks(float* out, const float* in, float* sum) {
  if (threadIdx.x < 64) {
    out[blockIdx.x * 64 + threadIdx.x] = in[blockIdx.x * 64 + threadIdx.x];
  } else {
    atomicAdd(sum, in[blockIdx.x * 64 + threadIdx.x - 64]);
  }
}

KERNEL block_size_as_argument(float* out, const float* in, unsigned columns, unsigned block_size) {
  for (unsigned k = threadIdx.x; k < columns; k += block_size) {
    atomicAdd(&out[blockIdx.x], in[blockIdx.x * columns + k]);
  }
}

KERNEL takes_a_ticket(float* out, unsigned* next) {
  out[atomicAdd(next, 1)] = 1;
}

// Kernels whose faults, or whose dependence on the launch, show only on some data or in some
// blocks.
#include <cfloat>

#include <cooperative_groups.h>
#include <cuda_fp16.h>

// Their conversions are the ones that users write, and are under test.
// NOLINTBEGIN(bugprone-narrowing-conversions, bugprone-implicit-widening-*)

#define KERNEL extern "C" __global__ void
#define INDEX static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x)

// Most data stores nothing, so threads that are left out seem idle.
KERNEL rare_store(int* flag, const float* a, const float* b) {
  if (a[INDEX] > b[INDEX] + 100) {
    flag[INDEX] = 1;
  }
}

// In these two, a sample of the threads finds nothing.
KERNEL find_key(int* found, unsigned hash) {
  if ((INDEX * 2654435761U ^ INDEX >> 7) == hash) {
    *found = INDEX;
  }
}

KERNEL count_keys(int* count, int n) {
  const int key = blockIdx.x * 256 + threadIdx.x;
  const int hits = __syncthreads_count(key < n && key % 1000003 == 777777);
  if (threadIdx.x == 0) {
    atomicAdd(count, hits);
  }
}

// Made-up keys are small, so on them the partition moves nothing.
KERNEL split_by_high_bit(unsigned* out, const unsigned* in) {
  __shared__ unsigned keys[256];
  __shared__ unsigned moved[256];
  keys[threadIdx.x] = in[INDEX];
  __syncthreads();
  unsigned low_before = 0;
  unsigned low = 0;
  for (unsigned other = 0; other < blockDim.x; ++other) {
    low += ~keys[other] >> 12 & 1;
    low_before += other < threadIdx.x ? ~keys[other] >> 12 & 1 : 0;
  }
  const unsigned key = keys[threadIdx.x];
  moved[(key >> 12 & 1) == 0 ? low_before : low + threadIdx.x - low_before] = key;
  __syncthreads();
  out[INDEX] = moved[threadIdx.x];
}

// Rounding makes a few blocks stage one element more than the others.
KERNEL staged_resample(float* out, const float* in, float ratio) {
  extern __shared__ float staged[];
  const int first = static_cast<int>(floorf(static_cast<float>(blockIdx.x * blockDim.x) * ratio));
  const int own = static_cast<int>(floorf(static_cast<float>(INDEX) * ratio));
  staged[own - first] = in[own];
  __syncthreads();
  out[INDEX] = staged[own - first];
}

// Most elements do not change the result.
KERNEL running_max(int* most, const int* in) {
  atomicMax(most, in[INDEX]);
}

// The 32nd warp's result is dropped.
KERNEL max_of_31_warps(float* out, const float* in, int cols) {
  __shared__ float slots[32];
  float most = -FLT_MAX;
  for (int c = threadIdx.x; c < cols; c += blockDim.x) {
    most = fmaxf(most, in[blockIdx.x * cols + c]);
  }
  for (int d = 16; d > 0; d /= 2) {
    most = fmaxf(most, __shfl_xor_sync(~0U, most, d));
  }
  if (threadIdx.x % 32 == 0 && threadIdx.x / 32 < 31) {
    slots[threadIdx.x / 32] = most;
  }
  __syncthreads();
  if (threadIdx.x == 0) {
    for (unsigned w = 1; w < min(blockDim.x / 32, 31U); ++w) {
      most = fmaxf(most, slots[w]);
    }
    out[blockIdx.x] = most;
  }
}

// Among equal values, the block's size decides which index wins.
KERNEL first_of_ties(int* out, const float* in, int cols) {
  __shared__ float values[1024];
  __shared__ int places[1024];
  const float* row = in + blockIdx.x * cols;
  values[threadIdx.x] = row[threadIdx.x];
  places[threadIdx.x] = threadIdx.x;
  for (int c = threadIdx.x + blockDim.x; c < cols; c += blockDim.x) {
    if (row[c] > values[threadIdx.x]) {
      values[threadIdx.x] = row[c];
      places[threadIdx.x] = c;
    }
  }
  for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half && values[threadIdx.x + half] > values[threadIdx.x]) {
      values[threadIdx.x] = values[threadIdx.x + half];
      places[threadIdx.x] = places[threadIdx.x + half];
    }
  }
  if (threadIdx.x == 0) {
    out[blockIdx.x] = places[0];
  }
}

// A block must be as long as the longest segment.
KERNEL segment_a_block(float* out, const int* starts) {
  const int k = starts[blockIdx.x] + threadIdx.x;
  if (k < starts[blockIdx.x + 1]) {
    out[k] = 1;
  }
}

// The table is whole only with 1,024 threads, and small indices do not show that.
KERNEL table_of_1024(float* out, const float* table, const int* in) {
  __shared__ float copy[1024];
  copy[threadIdx.x] = table[threadIdx.x];
  __syncthreads();
  out[INDEX] = copy[in[INDEX]];
}

// One datum decides whether the block matters.
KERNEL rare_mode(int* out, const int* mode) {
  out[INDEX] = 1;
  if (*mode > 5000) {
    atomicAdd(&out[INDEX], threadIdx.x);
  }
}

// With small counts, the block's size never wins.
KERNEL capped_count(int* out, const int* counts) {
  out[INDEX] = min(counts[INDEX] & 0xFFF, static_cast<int>(blockDim.x) << 2);
}

// With 11 digits, the order of a sum is no matter of rounding.
KERNEL half_sum(__half* out, const __half* in, int cols) {
  __shared__ __half sums[1024];
  __half sum = 0;
  for (int c = threadIdx.x; c < cols; c += blockDim.x) {
    sum += in[blockIdx.x * cols + c];
  }
  sums[threadIdx.x] = sum;
  for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) {
      sums[threadIdx.x] += sums[threadIdx.x + half];
    }
  }
  if (threadIdx.x == 0) {
    out[blockIdx.x] = sums[0];
  }
}

// Every block does all the work. The first kernel may be repeated, and the second may not.
KERNEL each_block_copies(float* out, const float* in, int n) {
  for (int k = threadIdx.x; k < n; k += blockDim.x) {
    out[k] = in[k];
  }
  __syncthreads();
}

KERNEL each_block_adds(float* out, const float* in, int n) {
  for (int k = threadIdx.x; k < n; k += blockDim.x) {
    atomicAdd(&out[k], in[k]);
  }
  __syncthreads();
}

// Three blocks of 256 would count as far as two of 384.
KERNEL count_threads(int* count) {
  __syncthreads();
  atomicAdd(count, 1);
}

// A block takes whole groups of five, so its share is no multiple of its size.
KERNEL groups_of_five(int* out, const int* in, int n) {
  const int share = blockDim.x / 5 * 5;
  const int k = blockIdx.x * share + threadIdx.x;
  if (threadIdx.x < share && k < n) {
    out[k] = in[k - threadIdx.x % 5] ^ in[k];
  }
}

// Larger blocks overlap: harmless for a copy, and not for an update.
KERNEL copy_tiles_of_256(float* out, const float* in, int n) {
  if (const int k = blockIdx.x * 256 + threadIdx.x; k < n) {
    out[k] = in[k];
  }
}

KERNEL update_tiles_of_256(float* out, int n) {
  if (const int k = blockIdx.x * 256 + threadIdx.x; k < n) {
    out[k] += 1;
  }
}

// The block shows only after the barrier.
KERNEL block_after_grid_sync(int* out, int* tmp, int n) {
  if (INDEX < n) {
    tmp[INDEX] = INDEX;
  }
  cooperative_groups::this_grid().sync();
  if (INDEX < n) {
    out[INDEX] = tmp[n - 1 - INDEX] + threadIdx.x;
  }
}

// Only the last block shows how long the grid is.
KERNEL last_block_finishes(float* out, const float* in, int n) {
  if (INDEX < n) {
    out[INDEX] = in[INDEX];
  }
  if (blockIdx.x == gridDim.x - 1 && threadIdx.x == 0) {
    out[n] = INDEX;
  }
}

// A random stream for each thread, which is then not the same for each element.
KERNEL stream_a_thread(unsigned* out, int n) {
  unsigned state = INDEX;
  for (int k = INDEX; k < n; k += gridDim.x * blockDim.x) {
    out[k] = state = state * 1664525 + 1013904223;
  }
}

// Only the last rows need all of a large block.
KERNEL triangle(float* out, int n) {
  const int row = blockIdx.x;
  if (threadIdx.x <= row / 8 && row < n) {
    out[row * n + threadIdx.x] = 1;
  }
}

// The count lies in memory.
KERNEL count_in_memory(float* out, const int* count) {
  if (INDEX < *count) {
    out[INDEX] = 1;
  }
}

// A hash and its table, whose arithmetic is meant to wrap.
KERNEL hashed_slot(int* table, unsigned seed, unsigned mask) {
  const unsigned hash = (INDEX + seed) * seed * 40503;
  atomicAdd(&table[hash & mask], 1);
}

KERNEL step_by_warps(float* out, int n) {
  for (int k = threadIdx.x; k < n; k += blockDim.x / 64 * 64) {
    out[k] = 1;
  }
}

KERNEL wide_load(float4* out, const float* in, int offset) {
  out[INDEX] = *reinterpret_cast<const float4*>(in + offset + 4 * INDEX);
}

KERNEL insists_on_128(float* out) {
  if (blockDim.x != 128) {
    __trap();
  }
  out[INDEX] = 1;
}
// NOLINTEND(bugprone-narrowing-conversions, bugprone-implicit-widening-*)
